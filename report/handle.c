#include "report/objects.h"

#include "report/comm_index.h"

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

static void add_whole_comm(struct text_table *table, const struct comm_record *comm)
{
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

static void add_whole_request(struct text_table *table, const struct request_record *request,
                              const struct comm_index *comms)
{
    if (request->null) {
        add_null_handle(table, request->name, request->handle, request->fortran_handle);
    } else {
        add_request(table, request, comms);
        add_request_details(table, request);
    }
    add_vendor(table, request->vendor);
}

static void add_whole_errhandler(struct text_table *table,
                                 const struct errhandler_record *errhandler,
                                 const struct comm_index *comms)
{
    if (strcmp(or_empty(errhandler->name), "MPI_ERRHANDLER_NULL") == 0)
        add_null_handle(table, errhandler->name, errhandler->handle, errhandler->fortran_handle);
    else
        add_errhandler(table, errhandler, comms, true);
    add_vendor(table, errhandler->vendor);
}

static void add_object(struct text_table *table, const struct rank_record *record)
{
    const struct any_object *object = &record->object;
    struct comm_index comms;
    comm_index_init(&comms, record);
    if (object->comm)
        add_whole_comm(table, object->comm);
    else if (object->request)
        add_whole_request(table, object->request, &comms);
    else if (object->errhandler)
        add_whole_errhandler(table, object->errhandler, &comms);
    else if (object->status)
        text_table_add(table, "%s", status_summary(object->status).text);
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
