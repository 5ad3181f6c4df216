/* Operations, calls, requests, statuses and error handlers, through the handles interface. */
#include "snapshot/query/private.h"

#include "support/memory.h"
#include "support/text.h"

static void add_operation(const struct reading *reading, json_t *json,
                          const struct mpidbg_operation_t *operation, mqs_op_class queue)
{
    json_object_update_new(json, envelope_json(operation->peer, operation->world_peer,
                                               operation->tag, operation->bytes));
    if (queue != mqs_unexpected_messages) {
        set_member(json, "count", number_json(operation->count));
        set_member(json, "datatype", name_json(operation->datatype, sizeof operation->datatype));
        set_member(json, "buffer", address_json(operation->buffer));
    }
    if (queue != mqs_pending_receives)
        set_member(json, "sequence", number_json(operation->sequence));
    else if (operation->actual_peer != MPIDBG_UNKNOWN)
        set_member(json, "actual",
                   envelope_json(operation->actual_peer, operation->actual_world_peer,
                                 operation->actual_tag, operation->actual_bytes));
    set_flag(json, "probe", operation->flags & MPIDBG_OP_INFO_PROBE);
    set_flag(json, "synchronous", operation->flags & MPIDBG_OP_INFO_SYNCHRONOUS);
    set_flag(json, "buffered", operation->flags & MPIDBG_OP_INFO_BUFFERED);
    set_flag(json, "blocking", operation->flags & MPIDBG_OP_INFO_BLOCKING);
    set_flag(json, "sender_waits", operation->flags & MPIDBG_OP_INFO_SENDER_WAITS);
    set_location(reading, json, operation->call_site);
}

json_t *operation_json(const struct reading *reading, const struct mpidbg_operation_t *operation,
                       mqs_op_class queue)
{
    json_t *json = json_object();
    set_member(json, "state", state_json(operation->state));
    add_operation(reading, json, operation, queue);
    if (queue != mqs_unexpected_messages)
        set_member(json, "request", operation->request ? address_json(operation->request) : NULL);
    return json;
}

json_t *origin_json(const struct reading *reading, const struct mpidbg_call_t *call,
                    bool collective)
{
    json_t *json = json_pack("{so}", "name", name_json(call->name, sizeof call->name));
    set_location(reading, json, call->call_site);
    if (collective) {
        set_member(json, "sequence", number_json(call->sequence));
        set_member(json, "root", rank_json(call->root));
        set_member(json, "bytes", number_json(call->bytes));
    }
    return json;
}

json_t *call_json(const struct reading *reading, const struct mpidbg_call_t *call)
{
    static const char *const kinds[] = {"other",      "wait-all", "wait-any", "poll",
                                        "collective", "window",   "file",     "finalize"};
    json_t *json = origin_json(
        reading, call, call->kind >= MPIDBG_CALL_COLLECTIVE && call->kind <= MPIDBG_CALL_FILE);
    set_member(json, "kind", word_json(kinds, COUNT_OF(kinds), call->kind));
    set_member(json, "thread", call->thread > 0 ? json_integer(call->thread) : NULL);
    if (call->stack_address)
        set_member(json, "stack_address", address_json(call->stack_address));
    json_t *requests = set_list(json, "requests",
                                call->num_requests < 0 ? MPIDBG_ERR_UNAVAILABLE : MPIDBG_SUCCESS);
    for (int i = 0; i < call->num_requests; i++)
        json_array_append_new(requests, address_json(call->requests[i]));
    if (call->comm)
        set_member(json, "communicator", id_of(reading, call->comm));
    if (call->object)
        set_member(json, "object", id_of(reading, call->object));
    return json;
}

json_t *status_json(const struct mpidbg_status_t *status)
{
    return json_pack("{so so so so sb}", "source", rank_json(status->source), "tag",
                     tag_json(status->tag), "error", number_json(status->error), "bytes",
                     number_json(status->bytes), "cancelled",
                     (status->flags & MPIDBG_STATUS_INFO_CANCELLED) != 0);
}

static void add_request_details(const struct reading *reading, json_t *json,
                                struct mpidbg_request_handle_t *handle,
                                enum mpidbg_request_kind_t kind)
{
    const struct handle_exports *mpidbg = reading->mpidbg;
    struct mpidbg_operation_t operation;
    if (mpidbg->request_query_operation(handle, &operation) == MPIDBG_SUCCESS)
        add_operation(reading, json, &operation,
                      kind == MPIDBG_REQUEST_SEND ? mqs_pending_sends : mqs_pending_receives);
    struct mpidbg_call_t call;
    if (mpidbg->request_query_origin(handle, &call) == MPIDBG_SUCCESS)
        set_member(json, "origin", origin_json(reading, &call, kind == MPIDBG_REQUEST_COLLECTIVE));
    struct mpidbg_status_t status;
    if (mpidbg->request_query_status(handle, &status) == MPIDBG_SUCCESS)
        set_member(json, "status", status_json(&status));
    mqs_taddr_t query, release, cancel, extra_state;
    if (mpidbg->request_query_generalized(handle, &query, &release, &cancel, &extra_state) ==
        MPIDBG_SUCCESS)
        set_member(json, "generalized",
                   json_pack("{so so so so}", "query", function_json(reading, query), "free",
                             function_json(reading, release), "cancel",
                             function_json(reading, cancel), "extra_state",
                             address_json(extra_state)));
    int count = 0;
    struct mpidbg_vendor_pair_t *pairs = NULL;
    mpidbg->request_query_vendor(handle, &count, &pairs);
    set_vendor(json, count, pairs);
}

json_t *opened_request_json(const struct reading *reading, struct mpidbg_request_handle_t *handle)
{
    static const char *const kinds[] = {"none",        "send",        "receive", "probe",
                                        "collective",  "generalized", "window",  "file",
                                        "partitioned", "other"};
    enum mpidbg_request_kind_t kind = MPIDBG_REQUEST_OTHER;
    enum mpidbg_state_t state = MPIDBG_STATE_UNOBSERVED;
    enum mpidbg_request_info_bitmap_t flags = 0;
    mqs_taddr_t comm = 0;
    int fortran = MPIDBG_UNKNOWN;
    reading->mpidbg->request_query_basic(handle, &kind, &state, &flags, &comm, &fortran);

    json_t *json = json_object();
    set_member(json, "handle", address_json(handle->c_request));
    set_member(json, "fortran_handle", number_json(fortran));
    set_member(json, "kind", word_json(kinds, COUNT_OF(kinds), kind));
    set_member(json, "state", state_json(state));
    if (comm)
        set_member(json, "communicator", id_of(reading, comm));
    set_flag(json, "persistent", flags & MPIDBG_REQUEST_INFO_PERSISTENT);
    set_flag(json, "cancelled", flags & MPIDBG_REQUEST_INFO_CANCELLED);
    set_flag(json, "freed", flags & MPIDBG_REQUEST_INFO_FREED_HANDLE);
    set_flag(json, "internal", flags & MPIDBG_REQUEST_INFO_INTERNAL);
    set_flag(json, "predefined", flags & MPIDBG_REQUEST_INFO_PREDEFINED);
    set_flag(json, "null", flags & MPIDBG_REQUEST_INFO_REQUEST_NULL);
    add_request_details(reading, json, handle, kind);
    return json;
}

json_t *request_json(const struct reading *reading, mqs_taddr_t value)
{
    struct mpidbg_request_handle_t *handle;
    if (reading->mpidbg->process_open_request(reading->handle, value, &handle) != MPIDBG_SUCCESS)
        return NULL;
    json_t *json = opened_request_json(reading, handle);
    reading->mpidbg->request_handle_free(handle);
    return json;
}

static json_t *errhandler_kind_json(enum mpidbg_errhandler_info_bitmap_t flags)
{
    switch (flags &
            (MPIDBG_ERRH_INFO_COMMUNICATOR | MPIDBG_ERRH_INFO_WINDOW | MPIDBG_ERRH_INFO_FILE)) {
    case MPIDBG_ERRH_INFO_COMMUNICATOR:
        return json_string("communicator");
    case MPIDBG_ERRH_INFO_WINDOW:
        return json_string("window");
    case MPIDBG_ERRH_INFO_FILE:
        return json_string("file");
    default:
        return flags & MPIDBG_ERRH_INFO_PREDEFINED ? json_string("any") : json_null();
    }
}

json_t *errhandler_json(const struct reading *reading, mqs_taddr_t value)
{
    const struct handle_exports *mpidbg = reading->mpidbg;
    struct mpidbg_errhandler_handle_t *handle;
    if (mpidbg->process_open_errhandler(reading->handle, value, &handle) != MPIDBG_SUCCESS)
        return NULL;
    char name[MPIDBG_MAX_OBJECT_NAME] = "";
    enum mpidbg_errhandler_info_bitmap_t flags = 0;
    int fortran = MPIDBG_UNKNOWN, count = 0;
    mqs_taddr_t cxx, callback = 0, *users = NULL;
    mpidbg->errhandler_query_basic(handle, name, &flags, &fortran, &cxx);

    json_t *json = json_pack("{so so so so}", "handle", address_json(value), "fortran_handle",
                             number_json(fortran), "name", text_json(name), "kind",
                             errhandler_kind_json(flags));
    set_flag(json, "predefined", flags & MPIDBG_ERRH_INFO_PREDEFINED);
    set_flag(json, "freed",
             flags & (MPIDBG_ERRH_INFO_FREED_HANDLE | MPIDBG_ERRH_INFO_FREED_OBJECT));
    if (!(flags & MPIDBG_ERRH_INFO_PREDEFINED)) {
        set_member(json, "language",
                   flags & MPIDBG_ERRH_INFO_C_CALLBACK         ? json_string("C")
                   : flags & MPIDBG_ERRH_INFO_FORTRAN_CALLBACK ? json_string("Fortran")
                   : flags & MPIDBG_ERRH_INFO_CXX_CALLBACK     ? json_string("C++")
                                                               : NULL);
        mpidbg->errhandler_query_callback(handle, &callback);
        set_member(json, "callback", function_json(reading, callback));
    }
    int code = mpidbg->errhandler_query_handles(handle, &count, &users);
    set_handles(json, "users", code, count, users);
    struct mpidbg_vendor_pair_t *pairs = NULL;
    mpidbg->errhandler_query_vendor(handle, &count, &pairs);
    set_vendor(json, count, pairs);
    mpidbg->errhandler_handle_free(handle);
    return json;
}
