#include "snapshot/query/handle.h"

#include "snapshot/query/private.h"
#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const struct handle_kind handle_kinds[] = {
    [MPIDBG_OBJECT_COMM] = {"comm", "communicator", "MPI_Comm", "communicators"},
    [MPIDBG_OBJECT_REQUEST] = {"request", "request", "MPI_Request", "requests"},
    [MPIDBG_OBJECT_STATUS] = {"status", "status", "MPI_Status", NULL},
    [MPIDBG_OBJECT_ERRHANDLER] = {"errhandler", "error handler", "MPI_Errhandler", "errhandlers"},
};

bool handle_kind_parse(const char *word, enum mpidbg_object_kind_t *kind)
{
    for (*kind = 0; *kind < COUNT_OF(handle_kinds); ++*kind)
        if (strcmp(word, handle_kinds[*kind].word) == 0)
            return true;
    return false;
}

/* Decimal or hex. A negative number, or one widened with its sign, is an int, as MPICH's handles
 * are. */
static bool parse_number(const char *text, uint64_t *number)
{
    const char *digits = text + (*text == '-');
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(digits, "0x", 2) == 0 ? 16 : 10);
    if (!isdigit((unsigned char)*digits) || *end || errno)
        return false;
    if ((int64_t)*number < 0 && (int64_t)*number >= INT32_MIN)
        *number = (uint32_t)*number;
    return true;
}

static void set_not_found(json_t *record, const struct error *reason)
{
    set_member(record, "object", NULL);
    set_member(record, "not_found", text_json(reason->message));
}

static void set_object(json_t *record, enum mpidbg_object_kind_t kind, json_t *members)
{
    json_t *object = json_pack("{ss}", "type", handle_kinds[kind].word);
    json_object_update_new(object, json_deep_copy(members));
    json_object_del(object, "sequence");
    if (kind == MPIDBG_OBJECT_COMM)
        comm_keep(object, PART_QUEUES | PART_COMM_DETAILS);
    set_member(record, "object", object);
}

/* ---- Looking in a record ---- */

static bool is_sought(const json_t *object, const struct handle_query *query,
                      const uint64_t *number)
{
    if (!number)
        return member_flag(object, "predefined") &&
               strcmp(member_text(object, "name"), query->value) == 0;
    if (query->fortran)
        return *number <= UINT32_MAX &&
               member_integer(object, "fortran_handle", INT64_MIN) == (int32_t)*number;
    return strcmp(member_text(object, "handle"), address_text(*number).text) == 0;
}

/* By its number if there is one, and otherwise by its predefined name. */
static bool find_in_record(json_t *record, const struct handle_query *query, const uint64_t *number)
{
    const struct handle_kind *kind = &handle_kinds[query->kind];
    json_t *list = json_object_get(record, kind->list), *object;
    size_t i;
    json_array_foreach (list, i, object)
        if (is_sought(object, query, number)) {
            set_object(record, query->kind, object);
            return true;
        }
    const char *name, *found_name = NULL;
    json_t *found = NULL;
    json_object_foreach (json_object_get(record, "predefined_names"), name, object) {
        bool sought = number ? is_sought(object, query, number) : strcmp(name, query->value) == 0;
        /* MPI_COMM_PARENT may be another name of MPI_COMM_NULL. */
        if (sought && strcmp(member_text(object, "type"), kind->word) == 0 &&
            (!found || strstr(name, "_NULL"))) {
            found = object;
            found_name = name;
        }
    }
    if (!found)
        return false;
    json_t *listed = item_with(list, "handle", member_text(found, "handle"));
    set_object(record, query->kind, listed ? listed : found);
    if (!json_object_get(json_object_get(record, "object"), "name"))
        set_member(json_object_get(record, "object"), "name", json_string(found_name));
    return true;
}

/* A name that the program gave a communicator, if only one has it. */
static bool find_by_given_name(json_t *record, const struct handle_query *query)
{
    json_t *comm, *found = NULL;
    size_t i, count = 0;
    json_array_foreach (json_object_get(record, "communicators"), i, comm)
        if (*query->value && strcmp(member_text(comm, "name"), query->value) == 0) {
            found = comm;
            count++;
        }
    if (query->kind != MPIDBG_OBJECT_COMM || count != 1)
        return false;
    set_object(record, query->kind, found);
    return true;
}

const char *handle_doubt(const json_t *record, enum mpidbg_object_kind_t kind)
{
    const char *problem = member_text(record, "problem"), *list = handle_kinds[kind].list;
    if (json_object_get(record, "plugin"))
        return "this plugin knows no handles; leave out --plugin";
    if (!list_is_whole(record, list ? list : "communicators"))
        return *problem ? problem : "the plugin does not list them all";
    if (list && member_flag(record, "unmodelled"))
        return "it is not recorded, but the program has made calls that the recorder does not "
               "follow";
    return list && member_flag(record, "changing") ? "the rank was changing its records" : NULL;
}

static void explain_absence(json_t *record, const struct handle_query *query,
                            const uint64_t *number, bool saved)
{
    const struct handle_kind *kind = &handle_kinds[query->kind];
    const char *doubt = handle_doubt(record, query->kind);
    struct error reason;
    if (doubt)
        fail(&reason, "cannot tell: %s", doubt);
    else if (number && query->fortran)
        fail(&reason, "no live %s has the Fortran handle %d", kind->noun, (int32_t)*number);
    else if (number)
        fail(&reason, "%s is no live %s", address_text(*number).text, kind->noun);
    else if (saved)
        fail(&reason, "no %s has the name %s, and a snapshot holds no variables; give its value",
             kind->noun, query->value);
    else
        fail(&reason, "%s is no global variable, and not the name of one %s", query->value,
             kind->noun);
    set_not_found(record, &reason);
}

void handle_find_saved(json_t *record, const struct handle_query *query)
{
    uint64_t value;
    const uint64_t *number = parse_number(query->value, &value) ? &value : NULL;
    if (json_object_get(record, "error"))
        return;
    if (query->kind == MPIDBG_OBJECT_STATUS)
        set_not_found(record, &(struct error){"a snapshot holds no status variables; look at the "
                                              "job or at a core, or at the request"});
    else if (!find_in_record(record, query, number) && !find_by_given_name(record, query))
        explain_absence(record, query, number, true);
}

/* ---- Looking in a process ---- */

static bool find_predefined(const struct reading *reading, const char *name, uint64_t *value)
{
    int count = 0;
    struct mpidbg_name_map_t *names = NULL;
    reading->mpidbg->process_query_predefined(reading->handle, reading->wanted.handle->kind, &count,
                                              &names);
    bool found = false;
    for (int i = 0; names && i < count && !found; i++)
        if ((found = strcmp(names[i].map_name, name) == 0))
            *value = names[i].map_handle;
    plugin_free(names);
    return found;
}

/* -1 for a status of unknown size. */
static int variable_size(const struct reading *reading)
{
    const struct handle_query *query = reading->wanted.handle;
    const struct debuggee *debuggee = reading->debuggee;
    if (query->fortran && query->kind != MPIDBG_OBJECT_STATUS)
        return sizeof(int32_t);
    void *type = debuggee->calls->find_type(debuggee->context, handle_kinds[query->kind].c_type);
    int size = type ? debuggee->calls->type_size(debuggee->context, type) : -1;
    if (query->kind == MPIDBG_OBJECT_STATUS || size == sizeof(int32_t) || size == sizeof(int64_t))
        return size;

    /* Without debug information: handles are pointers if MPI_COMM_WORLD points at something. */
    int count = 0;
    mqs_taddr_t *comms = NULL;
    char byte;
    reading->mpidbg->process_query_objects(reading->handle, MPIDBG_OBJECT_COMM, &count, &comms);
    bool pointers = comms && debuggee->calls->read(debuggee->context, comms[0], 1, &byte);
    plugin_free(comms);
    return pointers ? debuggee->pointer_size : (int)sizeof(int32_t);
}

/* Of `name` or `name[3]`. Fails with no message if there is no such variable. */
static bool find_variable(const struct reading *reading, uint64_t *address, struct error *error)
{
    const char *text = reading->wanted.handle->value;
    size_t length = strcspn(text, "[");
    char *name = xasprintf("%.*s", (int)length, text);
    bool found = reading->debuggee->calls->find_symbol(reading->debuggee->context, name, address);
    free(name);
    if (!found || !text[length])
        return found;

    char *end;
    unsigned long index = strtoul(text + length + 1, &end, 10);
    if (!isdigit((unsigned char)text[length + 1]) || strcmp(end, "]") != 0 || index > INT_MAX)
        return fail(error, "%s is neither a variable nor one with a number in brackets", text);
    int size = variable_size(reading);
    if (size <= 0)
        return fail(error, "%s needs the size of MPI_Status; compile with -g", text);
    *address += index * size;
    return true;
}

static bool read_variable(struct reading *reading, uint64_t address, struct error *error)
{
    const struct debuggee *debuggee = reading->debuggee;
    unsigned char bytes[sizeof reading->value];
    int size = variable_size(reading);
    if (!debuggee->calls->read(debuggee->context, address, size, bytes))
        return fail(error, "the variable %s cannot be read", reading->wanted.handle->value);
    for (int i = 0; i < size; i++)
        reading->value = reading->value << 8 | bytes[debuggee->big_endian ? i : size - 1 - i];
    return true;
}

static void read_status(struct reading *reading, uint64_t address)
{
    mqs_process *process = reading->process;
    struct mpidbg_status_handle_t *handle;
    struct mpidbg_status_t status;
    int code = reading->mpidbg->status_query(&process->image, process->image.info, process,
                                             process->info, address, &handle);
    if (code == MPIDBG_SUCCESS) {
        code = reading->mpidbg->status_query_basic(handle, &status);
        reading->mpidbg->status_handle_free(handle);
    }
    if (code != MPIDBG_SUCCESS) {
        struct error reason;
        fail(&reason, "%s holds no status: %s", address_text(address).text,
             code == MPIDBG_ERR_NOT_FOUND ? "no MPI call could have written it"
                                          : reading->mpidbg->error_string(code));
        set_not_found(reading->members, &reason);
        return;
    }
    json_t *object = json_pack("{ss so}", "type", "status", "address", address_json(address));
    if (status.flags & MPIDBG_STATUS_INFO_PREDEFINED)
        json_object_update_new(object,
                               json_pack("{ss sb}", "name", "MPI_STATUS_IGNORE", "predefined", 1));
    else
        json_object_update_new(object, status_json(&status));
    set_member(reading->members, "object", object);
}

/* Open MPI keeps some kinds of request in no list; only a query by value finds them. */
static void read_unlisted_request(struct reading *reading)
{
    mqs_process *process = reading->process;
    struct mpidbg_request_handle_t *handle;
    if (reading->mpidbg->process_open_request(reading->handle, reading->value, &handle) ==
        MPIDBG_SUCCESS)
        reading->mpidbg->request_handle_free(handle);
    else if (reading->mpidbg->request_query(&process->image, process->image.info, process,
                                            process->info, reading->value,
                                            &handle) == MPIDBG_SUCCESS)
        reading->unlisted_request = handle;
}

void handle_read(struct reading *reading)
{
    const struct handle_query *query = reading->wanted.handle;
    struct error error = {""};
    uint64_t address;
    if (query->kind == MPIDBG_OBJECT_STATUS) {
        if (parse_number(query->value, &address) ||
            find_predefined(reading, query->value, &address) ||
            find_variable(reading, &address, &error))
            read_status(reading, address);
        else if (!*error.message)
            fail(&error, "%s is neither a global variable nor an address", query->value);
    } else if (parse_number(query->value, &reading->value)) {
        reading->has_value = true;
    } else if (!find_predefined(reading, query->value, &address)) {
        reading->has_value =
            find_variable(reading, &address, &error) && read_variable(reading, address, &error);
    }
    if (reading->has_value && query->kind == MPIDBG_OBJECT_REQUEST && !query->fortran)
        read_unlisted_request(reading);
    if (*error.message)
        set_not_found(reading->members, &error);
}

/* An object that is in no list, such as the request that stands for any finished send. */
static bool find_unlisted(const struct reading *reading, json_t *record)
{
    const struct handle_query *query = reading->wanted.handle;
    mqs_taddr_t value = reading->value;
    if (query->fortran && (value > UINT32_MAX || reading->mpidbg->process_query_fortran(
                                                     reading->handle, query->kind, (int32_t)value,
                                                     &value) != MPIDBG_SUCCESS))
        return false;
    json_t *object = reading->unlisted_request
                         ? opened_request_json(reading, reading->unlisted_request)
                         : object_json(reading, query->kind, value);
    if (object)
        set_object(record, query->kind, object);
    json_decref(object);
    return object;
}

void handle_fill(const struct reading *reading, json_t *record)
{
    const struct handle_query *query = reading->wanted.handle;
    if (json_object_get(record, "object"))
        return;
    if (query->kind == MPIDBG_OBJECT_STATUS) {
        explain_absence(record, query, NULL, false);
        return;
    }
    const uint64_t *number = reading->has_value ? &reading->value : NULL;
    if (!find_in_record(record, query, number) &&
        !(number ? find_unlisted(reading, record) : find_by_given_name(record, query)))
        explain_absence(record, query, number, false);
}

void reading_find(const struct reading *reading, const struct handle_query *query, json_t *record)
{
    json_object_del(record, "object");
    json_object_del(record, "not_found");
    struct reading search = *reading;
    search.wanted.handle = query;
    search.members = record;
    if (search.handle)
        handle_read(&search);
    handle_fill(&search, record);
    if (search.unlisted_request)
        search.mpidbg->request_handle_free(search.unlisted_request);
}
