/* Searching a process for one object. Beyond what its record has, a process has variables, statuses
 * and objects that are in no list. */
#include "snapshot/query/private.h"
#include "snapshot/query/search_record.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool find_predefined(const struct plugin_query *query,
                            struct mpidbg_process_handle_t *reading,
                            const struct handle_query *sought, uint64_t *value)
{
    int count = 0;
    struct mpidbg_name_map_t *names = NULL;
    query->mpidbg->process_query_predefined(reading, sought->kind, &count, &names);
    bool found = false;
    for (int i = 0; names && i < count && !found; i++)
        if ((found = strcmp(names[i].map_name, sought->value) == 0))
            *value = names[i].map_handle;
    plugin_free(names);
    return found;
}

/* -1 for a status of unknown size. */
static int variable_size(const struct plugin_query *query, const struct handle_query *sought)
{
    const struct debuggee *debuggee = query->debuggee;
    if (sought->fortran && sought->kind != MPIDBG_OBJECT_STATUS)
        return sizeof(int32_t);
    void *type =
        debuggee->calls->find_type(debuggee->context, handle_kind_of(sought->kind)->c_type);
    int size = type ? debuggee->calls->type_size(debuggee->context, type) : -1;
    if (sought->kind == MPIDBG_OBJECT_STATUS || size == sizeof(int32_t) || size == sizeof(int64_t))
        return size;

    /* Without debug information: handles are pointers if MPI_COMM_WORLD points at something. A
     * file's is a pointer even in MPICH. */
    if (sought->kind == MPIDBG_OBJECT_FILE)
        return debuggee->pointer_size;
    int count = 0;
    mqs_taddr_t *comms = NULL;
    char byte;
    query->mpidbg->process_query_objects(query->handle, MPIDBG_OBJECT_COMM, &count, &comms);
    bool pointers = comms && debuggee->calls->read(debuggee->context, comms[0], 1, &byte);
    plugin_free(comms);
    return pointers ? debuggee->pointer_size : (int)sizeof(int32_t);
}

/* Finds `name` or `name[3]`. If there is no such variable, it fails without setting the error. */
static bool find_variable(const struct plugin_query *query, const struct handle_query *sought,
                          uint64_t *address, struct error *error)
{
    const char *text = sought->value;
    size_t length = strcspn(text, "[");
    char *name = xasprintf("%.*s", (int)length, text);
    bool found = query->debuggee->calls->find_symbol(query->debuggee->context, name, address);
    free(name);
    if (!found || !text[length])
        return found;

    char *end;
    unsigned long index = strtoul(text + length + 1, &end, 10);
    if (!isdigit((unsigned char)text[length + 1]) || strcmp(end, "]") != 0 || index > INT_MAX)
        return fail(error, "%s is neither a variable nor one with a number in brackets", text);
    int size = variable_size(query, sought);
    if (size <= 0)
        return fail(error, "%s needs the size of MPI_Status; compile with -g", text);
    *address += index * size;
    return true;
}

static bool read_variable(const struct plugin_query *query, const struct handle_query *sought,
                          uint64_t address, uint64_t *value, struct error *error)
{
    const struct debuggee *debuggee = query->debuggee;
    unsigned char bytes[sizeof *value];
    int size = variable_size(query, sought);
    if (!debuggee->calls->read(debuggee->context, address, size, bytes))
        return fail(error, "the variable %s cannot be read", sought->value);
    *value = 0;
    for (int i = 0; i < size; i++)
        *value = *value << 8 | bytes[debuggee->big_endian ? i : size - 1 - i];
    return true;
}

static void read_status(struct plugin_query *query, uint64_t address, struct error *error)
{
    mqs_process *process = query->process;
    struct mpidbg_status_handle_t *handle;
    struct mpidbg_status_t given;
    int code = query->mpidbg->status_query(&process->image, process->image.info, process,
                                           process->info, address, &handle);
    if (code == MPIDBG_SUCCESS) {
        code = query->mpidbg->status_query_basic(handle, &given);
        query->mpidbg->status_handle_free(handle);
    }
    if (code != MPIDBG_SUCCESS) {
        fail(error, "%s holds no status: %s", address_text(address).text,
             code == MPIDBG_ERR_NOT_FOUND ? "no MPI call could have written it"
                                          : query->mpidbg->error_string(code));
        return;
    }
    struct status_record *status = new_in_record(query, struct status_record);
    *status = (struct status_record){
        .presence = VALUE_KNOWN, .type = OBJECT_STATUS, .address = known_address(address)};
    if (given.flags & MPIDBG_STATUS_INFO_PREDEFINED) {
        status->name = "MPI_STATUS_IGNORE";
        status->predefined = true;
    } else {
        fill_status(&given, status);
    }
    query->record->object = (struct any_object){.presence = VALUE_KNOWN, .status = status};
}

/* Open MPI keeps some kinds of request in no list; only a query by value finds them. */
static void read_unlisted_request(const struct plugin_query *query, struct process_search *search)
{
    mqs_process *process = query->process;
    struct mpidbg_request_handle_t *handle;
    if (query->mpidbg->process_open_request(query->handle, search->value, &handle) ==
        MPIDBG_SUCCESS)
        query->mpidbg->request_handle_free(handle);
    else if (query->mpidbg->request_query(&process->image, process->image.info, process,
                                          process->info, search->value, &handle) == MPIDBG_SUCCESS)
        search->unlisted_request = handle;
}

/* ---- The on-demand kinds, which are sought in the plugin's reading and not in the record ---- */

/* Finds the one object to which the program gave this name. */
static bool find_named(const struct plugin_query *query, struct mpidbg_process_handle_t *reading,
                       const struct handle_query *sought, uint64_t *value)
{
    int count = 0, found = 0;
    mqs_taddr_t *values = NULL;
    query->mpidbg->process_query_objects(reading, sought->kind, &count, &values);
    for (int i = 0; values && i < count; i++) {
        struct mpidbg_object_handle_t *handle;
        char *name = NULL;
        if (query->mpidbg->process_open_object(reading, sought->kind, values[i], &handle) !=
            MPIDBG_SUCCESS)
            continue;
        query->mpidbg->object_query_name(handle, &name);
        if (name && *name && strcmp(name, sought->value) == 0 && found++ == 0)
            *value = values[i];
        plugin_free(name);
        query->mpidbg->object_handle_free(handle);
    }
    plugin_free(values);
    return found == 1;
}

/* Gives the plugin's code, and the C handle that the user's words stand for. */
static int find_value(const struct plugin_query *query, struct mpidbg_process_handle_t *reading,
                      struct process_search *search, mqs_taddr_t *value, struct error *error)
{
    const struct handle_query *sought = search->sought;
    uint64_t address;
    search->has_value = parse_handle_number(sought->value, &search->value);
    if (!search->has_value && find_predefined(query, reading, sought, value))
        return MPIDBG_SUCCESS;
    if (!search->has_value)
        search->has_value = find_variable(query, sought, &address, error) &&
                            read_variable(query, sought, address, &search->value, error);
    if (!search->has_value) {
        int capabilities = 0;
        query->mpidbg->process_query_capabilities(reading, sought->kind, &capabilities);
        return handle_kinds[sought->kind].can_be_named && find_named(query, reading, sought, value)
                   ? MPIDBG_SUCCESS
               : capabilities & MPIDBG_OBJECT_CAP_BASIC ? MPIDBG_ERR_NOT_FOUND
                                                        : MPIDBG_ERR_UNAVAILABLE;
    }
    *value = search->value;
    if (!sought->fortran)
        return MPIDBG_SUCCESS;
    return *value > UINT32_MAX ? MPIDBG_ERR_NOT_FOUND
                               : query->mpidbg->process_query_fortran(reading, sought->kind,
                                                                      (int32_t)*value, value);
}

static int read_on_demand(struct plugin_query *query, struct process_search *search,
                          struct error *error)
{
    const struct handle_exports *mpidbg = query->mpidbg;
    mqs_process *process = query->process;
    enum mpidbg_object_kind_t kind = search->sought->kind;
    struct mpidbg_process_handle_t *reading =
        query->kinds >> kind & 1 ? query->handle : query->further_readings[kind];
    int code = mpidbg->process_query_kinds ? MPIDBG_SUCCESS : MPIDBG_ERR_NOT_SUPPORTED;
    if (code == MPIDBG_SUCCESS && !reading)
        code = mpidbg->process_query_kinds(&process->image, process->image.info, process,
                                           process->info, 1U << kind, &reading);
    if (code != MPIDBG_SUCCESS)
        return code;
    if (reading != query->handle)
        query->further_readings[kind] = reading;
    mqs_taddr_t value = 0;
    code = find_value(query, reading, search, &value, error);
    if (code == MPIDBG_SUCCESS) {
        code = mpidbg->process_open_object(reading, kind, value, &search->object);
        if (code != MPIDBG_SUCCESS && code != MPIDBG_ERR_NOT_FOUND)
            code = mpidbg->object_query(&process->image, process->image.info, process,
                                        process->info, kind, value, &search->object);
    }
    if (code != MPIDBG_SUCCESS)
        search->object = NULL;
    return code;
}

static void finish_on_demand(struct plugin_query *query, const struct process_search *search,
                             struct record_search *in_record)
{
    if (search->object) {
        struct any_object object = {VALUE_KNOWN,
                                    .other = new_in_record(query, struct object_record)};
        fill_opened_object(query, search->sought->kind, search->object, object.other);
        set_found(in_record, &object);
    } else {
        in_record->has_seen_all = search->code == MPIDBG_ERR_NOT_FOUND;
        explain_absence(in_record);
    }
}

/* ---- Any kind ---- */

void process_search_read(struct plugin_query *query, struct process_search *search)
{
    const struct handle_query *sought = search->sought;
    struct error error = {0};
    uint64_t address;
    if (is_on_demand_kind(sought->kind)) {
        search->code = read_on_demand(query, search, &error);
    } else if (sought->kind == MPIDBG_OBJECT_STATUS) {
        if (parse_handle_number(sought->value, &address) ||
            find_predefined(query, query->handle, sought, &address) ||
            find_variable(query, sought, &address, &error))
            read_status(query, address, &error);
        else if (error.code == ERROR_NONE)
            fail(&error, "%s is neither a global variable nor an address", sought->value);
    } else if (parse_handle_number(sought->value, &search->value)) {
        search->has_value = true;
    } else if (!find_predefined(query, query->handle, sought, &address)) {
        search->has_value = find_variable(query, sought, &address, &error) &&
                            read_variable(query, sought, address, &search->value, &error);
    }
    if (search->has_value && sought->kind == MPIDBG_OBJECT_REQUEST && !sought->fortran)
        read_unlisted_request(query, search);
    if (error.code != ERROR_NONE)
        set_not_found(query->record, error.message);
}

/* An object that is in no list, such as the request that stands for any finished send. */
static struct any_object unlisted_object(struct plugin_query *query,
                                         const struct process_search *search)
{
    if (search->unlisted_request) {
        struct request_record *request = new_in_record(query, struct request_record);
        fill_opened_request(query, search->unlisted_request, request);
        return (struct any_object){.presence = VALUE_KNOWN, .request = request};
    }
    enum mpidbg_object_kind_t kind = search->sought->kind;
    mqs_taddr_t value = search->value;
    if (search->sought->fortran &&
        (value > UINT32_MAX || query->mpidbg->process_query_fortran(
                                   query->handle, kind, (int32_t)value, &value) != MPIDBG_SUCCESS))
        return (struct any_object){0};
    return query_object(query, kind, value);
}

void process_search_finish(struct plugin_query *query, const struct process_search *search,
                           struct rank_record *storage)
{
    if (is_present(query->record->object))
        return;
    struct record_search in_record = {.record = query->record,
                                      .storage = storage,
                                      .sought = search->sought,
                                      .number = search->has_value ? &search->value : NULL};
    if (is_on_demand_kind(search->sought->kind)) {
        finish_on_demand(query, search, &in_record);
        return;
    }
    if (find_in_record(&in_record))
        return;
    if (search->has_value) {
        struct any_object object = unlisted_object(query, search);
        if (is_known(object))
            set_found(&in_record, &object);
        else
            explain_absence(&in_record);
    } else if (!find_by_given_name(&in_record)) {
        explain_absence(&in_record);
    }
}

void process_search_deinit(const struct plugin_query *query, struct process_search *search)
{
    if (search->unlisted_request)
        query->mpidbg->request_handle_free(search->unlisted_request);
    if (search->object)
        query->mpidbg->object_handle_free(search->object);
    search->unlisted_request = NULL;
    search->object = NULL;
}
