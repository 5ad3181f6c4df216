/* One object of any kind, and the lists of the kinds that are read on demand. */
#include "report/objects.h"

#include "report/comm_index.h"
#include "snapshot/kinds.h"

#include <string.h>

static void add_null_handle(struct text_table *table, const char *name, struct address handle,
                            struct number fortran_handle)
{
    text_table_add(table, "%s", *or_empty(name) ? name : "the null handle");
    add_handles(table, handle, fortran_handle);
}

static void add_vendor(struct text_table *table, vendor_list vendor)
{
    text_table_part(table);
    FOR_EACH_ITEM (pair, vendor) {
        add_field(table, or_empty(pair->key));
        text_table_address(table, or_empty(pair->value));
    }
}

static void add_whole_comm(struct text_table *table, const struct any_object *object,
                           const struct comm_index *comms)
{
    (void)comms;
    const struct comm_record *comm = object->comm;
    if (comm->null) {
        add_null_handle(table, comm->name, comm->handle, comm->fortran_handle);
    } else {
        add_comm(table, comm);
        text_table_part(table);
        add_queues(table, 1, comm);
    }
    add_vendor(table, comm->vendor);
}

static void add_request_details(struct text_table *table, const struct request_record *request)
{
    add_handles(table, request->handle, request->fortran_handle);
    if (is_known(request->operation.buffer)) {
        add_field(table, "buffer");
        text_table_address(table, address_phrase(request->operation.buffer).text);
    }
    if (request->status) {
        add_field(table, "status");
        text_table_add(table, "%s", status_summary(request->status).text);
    }
    add_generalized(table, 1, request->generalized);
}

static void add_whole_request(struct text_table *table, const struct any_object *object,
                              const struct comm_index *comms)
{
    const struct request_record *request = object->request;
    if (request->null) {
        add_null_handle(table, request->name, request->handle, request->fortran_handle);
    } else {
        add_request(table, request, comms);
        add_request_details(table, request);
    }
    add_vendor(table, request->vendor);
}

static void add_whole_errhandler(struct text_table *table, const struct any_object *object,
                                 const struct comm_index *comms)
{
    const struct errhandler_record *errhandler = object->errhandler;
    if (strcmp(or_empty(errhandler->name), "MPI_ERRHANDLER_NULL") == 0)
        add_null_handle(table, errhandler->name, errhandler->handle, errhandler->fortran_handle);
    else
        add_errhandler(table, errhandler, comms, true);
    add_vendor(table, errhandler->vendor);
}

static void add_whole_status(struct text_table *table, const struct any_object *object,
                             const struct comm_index *comms)
{
    (void)comms;
    text_table_add(table, "%s", status_summary(object->status).text);
}

/* A kind has either `add_whole`, or else the other two, of which the last may be NULL. */
static const struct formatter {
    void (*add_whole)(struct text_table *, const struct any_object *, const struct comm_index *);
    object_line *add_line;
    object_details *add_details;
} formatters[HANDLE_KIND_COUNT] = {
    [MPIDBG_OBJECT_COMM] = {.add_whole = add_whole_comm},
    [MPIDBG_OBJECT_REQUEST] = {.add_whole = add_whole_request},
    [MPIDBG_OBJECT_STATUS] = {.add_whole = add_whole_status},
    [MPIDBG_OBJECT_ERRHANDLER] = {.add_whole = add_whole_errhandler},
    [MPIDBG_OBJECT_WINDOW] = {NULL, add_window, add_window_details},
    [MPIDBG_OBJECT_FILE] = {NULL, add_file, add_file_details},
    [MPIDBG_OBJECT_DATATYPE] = {NULL, add_datatype, add_datatype_details},
    [MPIDBG_OBJECT_GROUP] = {NULL, add_group_object, NULL},
    [MPIDBG_OBJECT_OP] = {NULL, add_op, NULL},
    [MPIDBG_OBJECT_INFO] = {NULL, add_info, add_info_details},
    [MPIDBG_OBJECT_SESSION] = {NULL, add_session, add_session_details},
    [MPIDBG_OBJECT_MESSAGE] = {NULL, add_message, NULL},
};

static void add_other_object(struct text_table *table, const struct formatter *formatter,
                             const struct object_record *object, const struct comm_index *comms)
{
    if (object->null) {
        add_null_handle(table, object->name, object->handle, object->fortran_handle);
        return;
    }
    formatter->add_line(table, object, comms);
    if (object->freed)
        text_table_note(table, "freed but still in use");
    if (object->internal)
        text_table_note(table, "the MPI's own");
    add_handles(table, object->handle, object->fortran_handle);
    if (*or_empty(object->location)) {
        add_field(table, "made at");
        text_table_add(table, "%s", object->location);
    }
    if (formatter->add_details)
        formatter->add_details(table, object);
    add_vendor(table, object->vendor);
}

static void add_object(struct text_table *table, const struct rank_record *record)
{
    const struct handle_kind *kind = handle_kind_of_object(&record->object);
    if (!kind)
        return;
    const struct formatter *formatter = &formatters[kind->kind];
    struct comm_index comms;
    comm_index_init(&comms, record);
    if (formatter->add_whole)
        formatter->add_whole(table, &record->object, &comms);
    else
        add_other_object(table, formatter, record->object.other, &comms);
    comm_index_deinit(&comms);
}

void report_handle(FILE *out, const record_vector *records, const struct report_options *options)
{
    print_overview(out, records, "");
    struct text_table *table = text_table_create(records, options);
    /* An address usually means something on one rank only, and that one comes first. */
    for (size_t i = 0; i < records->count; i++) {
        if (is_known(records->items[i]->object)) {
            text_table_entry(table, i);
            add_object(table, records->items[i]);
        }
    }
    for (size_t i = 0; i < records->count; i++) {
        const struct rank_record *record = records->items[i];
        if (is_present(record->object) && !is_known(record->object)) {
            text_table_entry(table, i);
            text_table_add(table, "%s",
                           text_is_known(record->not_found) ? record->not_found : "cannot tell");
        }
    }
    text_table_finish(table, out);
    print_troubles(out, records, NULL, options);
}

char *report_handle_line(const struct rank_record *record)
{
    if (!is_known(record->object))
        return NULL;
    const struct comm_record *comm = record->object.comm;
    const record_vector no_ranks = {0};
    struct text_table *table = text_table_create(&no_ranks, &(struct report_options){0});
    text_table_entry(table, 0);
    if (comm && !comm->null)
        text_table_add(table, "%s", comm_summary(comm).text);
    else
        add_object(table, record);
    return text_table_finish_line(table);
}

/* ---- The lists ---- */

/* "datatypes, ops or infos": the kinds whose list has this presence and, if whole, no item. */
static struct phrase kinds_phrase(const struct rank_record *record, enum presence presence)
{
    struct phrase words = {""};
    const char *last = "";
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < HANDLE_KIND_COUNT; kind++) {
        object_list list = record->objects[kind];
        if ((list.presence == VALUE_FOREIGN ? VALUE_UNKNOWN : list.presence) != presence ||
            (is_whole(list) && list.count))
            continue;
        words = phrase("%s%s%s", words.text, *words.text ? ", " : "", last);
        last = handle_kinds[kind].plural;
    }
    const char *conjunction = presence == VALUE_KNOWN ? " or " : " and ";
    return phrase("%s%s%s", words.text, *words.text ? conjunction : "", last);
}

static void add_what_is_not_listed(struct text_table *table, const struct rank_record *record,
                                   size_t index)
{
    struct phrase none = kinds_phrase(record, VALUE_KNOWN),
                  partial = kinds_phrase(record, VALUE_PARTIAL),
                  unknown = kinds_phrase(record, VALUE_UNKNOWN);
    bool has_any = false;
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < HANDLE_KIND_COUNT; kind++)
        has_any |= is_present(record->objects[kind]);
    if (!has_any) {
        text_table_entry(table, index);
        text_table_add(table, "cannot tell: the snapshot was saved without --objects");
    }
    if (*none.text) {
        text_table_entry(table, index);
        text_table_add(table, "no %s of the program's own", none.text);
    }
    if (*partial.text) {
        text_table_entry(table, index);
        text_table_add(table, "there may be more %s: not all of them could be found", partial.text);
    }
    if (*unknown.text) {
        const char *reason = *or_empty(record->problem) ? record->problem
                             : record->plugin ? "this plugin lists none; leave out --plugin"
                                              : "mpiq cannot list them for this runtime";
        text_table_entry(table, index);
        text_table_add(table, "cannot tell its %s: %s", unknown.text, reason);
    }
}

/* Each kind has a section, so that many of one do not push the others out of sight. */
static void add_section(struct text_table *table, const record_vector *records, int kind)
{
    for (size_t i = 0; i < records->count; i++) {
        const struct rank_record *record = records->items[i];
        if (!record->objects[kind].count)
            continue;
        struct comm_index comms;
        comm_index_init(&comms, record);
        FOR_EACH_ITEM (object, record->objects[kind]) {
            text_table_entry(table, i);
            add_other_object(table, &formatters[kind], object, &comms);
        }
        comm_index_deinit(&comms);
    }
    text_table_end_section(table);
}

void report_objects(FILE *out, const record_vector *records, const struct report_options *options)
{
    print_overview(out, records, "");
    struct text_table *table = text_table_create(records, options);
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < HANDLE_KIND_COUNT; kind++)
        add_section(table, records, kind);
    for (size_t i = 0; i < records->count; i++)
        if (!records->items[i]->error)
            add_what_is_not_listed(table, records->items[i], i);
    text_table_finish(table, out);
    print_troubles(out, records, NULL, options);
}
