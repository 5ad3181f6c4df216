/* Operations, calls, requests, statuses and error handlers, through the handles interface. */
#include "snapshot/query/private.h"

/* ---- Operations ---- */

static enum transfer_state state_of(int state)
{
    static const enum transfer_state states[] = {[MPIDBG_STATE_PENDING] = STATE_PENDING,
                                                 [MPIDBG_STATE_MATCHED] = STATE_MATCHED,
                                                 [MPIDBG_STATE_COMPLETE] = STATE_COMPLETE,
                                                 [MPIDBG_STATE_INACTIVE] = STATE_INACTIVE};
    return word_from(states, state);
}

/* Sets the members that an operation has both in a queue and in a request. */
static void fill_transfer(struct plugin_query *query, const struct mpidbg_operation_t *given,
                          mqs_op_class queue, struct operation_record *operation)
{
    operation->peer = plugin_number(given->peer);
    operation->world_peer = plugin_number(given->world_peer);
    operation->tag = plugin_number(given->tag);
    operation->bytes = plugin_number(given->bytes);
    if (queue != mqs_unexpected_messages) {
        operation->count = plugin_number(given->count);
        const char *datatype = shared_name(query, given->datatype, sizeof given->datatype);
        bool is_described = given->flags & MPIDBG_OP_INFO_DATATYPE_DESCRIBED;
        operation->datatype = is_described ? UNKNOWN_TEXT : datatype;
        operation->datatype_description = is_described ? datatype : NULL;
        /* 0 is MPI_BOTTOM only in an operation whose data is known. */
        bool has_buffer = given->buffer || given->bytes != MPIDBG_UNKNOWN;
        operation->buffer = has_buffer ? known_address(given->buffer) : UNKNOWN_ADDRESS;
    }
    if (queue != mqs_pending_receives) {
        operation->sequence = plugin_number(given->sequence);
    } else if (given->actual_peer != MPIDBG_UNKNOWN) {
        operation->actual = new_in_record(query, struct envelope_record);
        *operation->actual =
            (struct envelope_record){.presence = VALUE_KNOWN,
                                     .peer = plugin_number(given->actual_peer),
                                     .world_peer = plugin_number(given->actual_world_peer),
                                     .tag = plugin_number(given->actual_tag),
                                     .bytes = plugin_number(given->actual_bytes)};
    }
    operation->probe = given->flags & MPIDBG_OP_INFO_PROBE;
    operation->synchronous = given->flags & MPIDBG_OP_INFO_SYNCHRONOUS;
    operation->buffered = given->flags & MPIDBG_OP_INFO_BUFFERED;
    operation->blocking = given->flags & MPIDBG_OP_INFO_BLOCKING;
    operation->sender_waits = given->flags & MPIDBG_OP_INFO_SENDER_WAITS;
    operation->location = location_of(query, given->call_site);
}

void fill_operation(struct plugin_query *query, const struct mpidbg_operation_t *given,
                    mqs_op_class queue, struct operation_record *operation)
{
    operation->presence = VALUE_KNOWN;
    operation->state = state_of(given->state);
    fill_transfer(query, given, queue, operation);
    if (queue != mqs_unexpected_messages)
        operation->request = given->request ? known_address(given->request) : UNKNOWN_ADDRESS;
}

/* ---- Calls ---- */

void fill_origin(struct plugin_query *query, const struct mpidbg_call_t *given, bool collective,
                 struct call_record *call)
{
    call->presence = VALUE_KNOWN;
    call->name = shared_name(query, given->name, sizeof given->name);
    call->location = location_of(query, given->call_site);
    if (collective) {
        call->sequence = plugin_number(given->sequence);
        call->root = plugin_number(given->root);
        call->bytes = plugin_number(given->bytes);
    }
}

void fill_call(struct plugin_query *query, const struct mpidbg_call_t *given,
               struct call_record *call)
{
    static const enum call_kind kinds[] = {
        [MPIDBG_CALL_OTHER] = CALL_KIND_OTHER,
        [MPIDBG_CALL_WAIT_ALL] = CALL_KIND_WAIT_ALL,
        [MPIDBG_CALL_WAIT_ANY] = CALL_KIND_WAIT_ANY,
        [MPIDBG_CALL_POLL] = CALL_KIND_POLL,
        [MPIDBG_CALL_COLLECTIVE] = CALL_KIND_COLLECTIVE,
        [MPIDBG_CALL_WINDOW] = CALL_KIND_WINDOW,
        [MPIDBG_CALL_FILE] = CALL_KIND_FILE,
        [MPIDBG_CALL_FINALIZE] = CALL_KIND_FINALIZE,
    };
    call->kind = word_from(kinds, given->kind);
    bool collective = call->kind == CALL_KIND_COLLECTIVE || call->kind == CALL_KIND_WINDOW ||
                      call->kind == CALL_KIND_FILE;
    fill_origin(query, given, collective, call);
    add_details_of_call(query, given, call);
    call->thread = given->thread > 0 ? known_number(given->thread) : UNKNOWN_NUMBER;
    if (given->stack_address)
        call->stack_address = known_address(given->stack_address);
    int code = given->num_requests < 0 ? MPIDBG_ERR_UNAVAILABLE : MPIDBG_SUCCESS;
    list_for_answer(query, &call->requests, code, given->num_requests);
    for (size_t i = 0; i < call->requests.count; i++)
        call->requests.items[i] = known_address(given->requests[i]);
    if (given->comm)
        call->communicator = id_of(query, given->comm);
    if (given->object)
        call->object = id_of(query, given->object);
}

/* ---- Statuses and requests ---- */

void fill_status(const struct mpidbg_status_t *given, struct status_record *status)
{
    status->presence = VALUE_KNOWN;
    status->source = plugin_number(given->source);
    status->tag = plugin_number(given->tag);
    status->error = plugin_number(given->error);
    status->bytes = plugin_number(given->bytes);
    status->cancelled = truth_of(given->flags & MPIDBG_STATUS_INFO_CANCELLED);
}

static struct generalized_record *generalized_of(struct plugin_query *query,
                                                 struct mpidbg_request_handle_t *handle)
{
    mqs_taddr_t on_query, on_free, on_cancel, extra_state;
    if (query->mpidbg->request_query_generalized(handle, &on_query, &on_free, &on_cancel,
                                                 &extra_state) != MPIDBG_SUCCESS)
        return NULL;
    struct generalized_record *generalized = new_in_record(query, struct generalized_record);
    generalized->presence = VALUE_KNOWN;
    generalized->query = function_at(query, on_query);
    generalized->free = function_at(query, on_free);
    generalized->cancel = function_at(query, on_cancel);
    generalized->extra_state = known_address(extra_state);
    return generalized;
}

static void add_request_details(struct plugin_query *query, struct mpidbg_request_handle_t *handle,
                                struct request_record *request)
{
    const struct handle_exports *mpidbg = query->mpidbg;
    struct mpidbg_operation_t operation;
    if (mpidbg->request_query_operation(handle, &operation) == MPIDBG_SUCCESS)
        fill_transfer(query, &operation,
                      request->kind == REQUEST_SEND ? mqs_pending_sends : mqs_pending_receives,
                      &request->operation);
    struct mpidbg_call_t call;
    if (mpidbg->request_query_origin(handle, &call) == MPIDBG_SUCCESS) {
        request->origin = new_in_record(query, struct call_record);
        fill_origin(query, &call, request->kind == REQUEST_COLLECTIVE, request->origin);
        add_details_of_origin(query, &call, request->origin);
    }
    struct mpidbg_status_t status;
    if (mpidbg->request_query_status(handle, &status) == MPIDBG_SUCCESS) {
        request->status = new_in_record(query, struct status_record);
        fill_status(&status, request->status);
    }
    mqs_taddr_t address;
    if (mpidbg->request_query_address &&
        mpidbg->request_query_address(handle, &address) == MPIDBG_SUCCESS)
        request->address = known_address(address);
    request->generalized = generalized_of(query, handle);
    int count = 0;
    struct mpidbg_vendor_pair_t *pairs = NULL;
    mpidbg->request_query_vendor(handle, &count, &pairs);
    request->vendor = take_vendor(query, count, pairs);
}

static enum request_kind request_kind_of(int kind)
{
    static const enum request_kind kinds[] = {
        [MPIDBG_REQUEST_NONE] = REQUEST_NONE,
        [MPIDBG_REQUEST_SEND] = REQUEST_SEND,
        [MPIDBG_REQUEST_RECEIVE] = REQUEST_RECEIVE,
        [MPIDBG_REQUEST_PROBE] = REQUEST_PROBE,
        [MPIDBG_REQUEST_COLLECTIVE] = REQUEST_COLLECTIVE,
        [MPIDBG_REQUEST_GENERALIZED] = REQUEST_GENERALIZED,
        [MPIDBG_REQUEST_WINDOW] = REQUEST_WINDOW,
        [MPIDBG_REQUEST_FILE] = REQUEST_FILE,
        [MPIDBG_REQUEST_PARTITIONED] = REQUEST_PARTITIONED,
        [MPIDBG_REQUEST_OTHER] = REQUEST_OTHER,
    };
    return word_from(kinds, kind);
}

void fill_freed_request(struct plugin_query *query, const struct mpidbg_freed_request_t *given,
                        struct request_record *request)
{
    *request = (struct request_record){
        .presence = VALUE_KNOWN,
        .handle = known_address(given->operation.request),
        .kind = request_kind_of(given->kind),
        .operation = {.presence = VALUE_KNOWN, .state = state_of(given->operation.state)},
        .communicator = id_of(query, given->origin.comm),
        .persistent = given->flags & MPIDBG_REQUEST_INFO_PERSISTENT,
        .cancelled = given->flags & MPIDBG_REQUEST_INFO_CANCELLED,
        .freed = true,
        .origin = new_in_record(query, struct call_record),
        .freed_location = location_of(query, given->freed_site),
        .awaited = given->awaited};
    fill_origin(query, &given->origin, false, request->origin);
    if (request->kind == REQUEST_SEND || request->kind == REQUEST_RECEIVE)
        fill_transfer(query, &given->operation,
                      request->kind == REQUEST_SEND ? mqs_pending_sends : mqs_pending_receives,
                      &request->operation);
}

void fill_opened_request(struct plugin_query *query, struct mpidbg_request_handle_t *handle,
                         struct request_record *request)
{
    enum mpidbg_request_kind_t kind = MPIDBG_REQUEST_OTHER;
    enum mpidbg_state_t state = MPIDBG_STATE_UNOBSERVED;
    enum mpidbg_request_info_bitmap_t flags = 0;
    mqs_taddr_t comm = 0;
    int fortran = MPIDBG_UNKNOWN;
    query->mpidbg->request_query_basic(handle, &kind, &state, &flags, &comm, &fortran);

    request->presence = VALUE_KNOWN;
    request->handle = known_address(handle->c_request);
    request->fortran_handle = plugin_number(fortran);
    request->kind = request_kind_of(kind);
    request->operation.presence = VALUE_KNOWN;
    request->operation.state = state_of(state);
    if (comm)
        request->communicator = id_of(query, comm);
    request->persistent = flags & MPIDBG_REQUEST_INFO_PERSISTENT;
    request->cancelled = flags & MPIDBG_REQUEST_INFO_CANCELLED;
    request->freed = flags & MPIDBG_REQUEST_INFO_FREED_HANDLE;
    request->internal = flags & MPIDBG_REQUEST_INFO_INTERNAL;
    request->predefined = flags & MPIDBG_REQUEST_INFO_PREDEFINED;
    request->null = flags & MPIDBG_REQUEST_INFO_REQUEST_NULL;
    add_request_details(query, handle, request);
}

bool fill_request(struct plugin_query *query, mqs_taddr_t value, struct request_record *request)
{
    struct mpidbg_request_handle_t *handle;
    if (query->mpidbg->process_open_request(query->handle, value, &handle) != MPIDBG_SUCCESS)
        return false;
    fill_opened_request(query, handle, request);
    query->mpidbg->request_handle_free(handle);
    return true;
}

/* ---- Error handlers ---- */

static enum errhandler_kind errhandler_kind_of(enum mpidbg_errhandler_info_bitmap_t flags)
{
    switch (flags &
            (MPIDBG_ERRH_INFO_COMMUNICATOR | MPIDBG_ERRH_INFO_WINDOW | MPIDBG_ERRH_INFO_FILE)) {
    case MPIDBG_ERRH_INFO_COMMUNICATOR:
        return ERRHANDLER_FOR_COMM;
    case MPIDBG_ERRH_INFO_WINDOW:
        return ERRHANDLER_FOR_WINDOW;
    case MPIDBG_ERRH_INFO_FILE:
        return ERRHANDLER_FOR_FILE;
    default:
        return flags & MPIDBG_ERRH_INFO_PREDEFINED ? ERRHANDLER_FOR_ANY : WORD_UNKNOWN;
    }
}

static enum language language_of(enum mpidbg_errhandler_info_bitmap_t flags)
{
    return flags & MPIDBG_ERRH_INFO_C_CALLBACK         ? LANGUAGE_C
           : flags & MPIDBG_ERRH_INFO_FORTRAN_CALLBACK ? LANGUAGE_FORTRAN
           : flags & MPIDBG_ERRH_INFO_CXX_CALLBACK     ? LANGUAGE_CXX
                                                       : WORD_UNKNOWN;
}

bool fill_errhandler(struct plugin_query *query, mqs_taddr_t value,
                     struct errhandler_record *errhandler)
{
    const struct handle_exports *mpidbg = query->mpidbg;
    struct mpidbg_errhandler_handle_t *handle;
    if (mpidbg->process_open_errhandler(query->handle, value, &handle) != MPIDBG_SUCCESS)
        return false;
    char name[MPIDBG_MAX_OBJECT_NAME] = "";
    enum mpidbg_errhandler_info_bitmap_t flags = 0;
    int fortran = MPIDBG_UNKNOWN, count = 0;
    mqs_taddr_t cxx, callback = 0, *users = NULL;
    mpidbg->errhandler_query_basic(handle, name, &flags, &fortran, &cxx);

    errhandler->presence = VALUE_KNOWN;
    errhandler->handle = known_address(value);
    errhandler->fortran_handle = plugin_number(fortran);
    errhandler->name = record_text_bounded(query->record, name, sizeof name);
    errhandler->kind = errhandler_kind_of(flags);
    errhandler->predefined = flags & MPIDBG_ERRH_INFO_PREDEFINED;
    errhandler->freed = flags & (MPIDBG_ERRH_INFO_FREED_HANDLE | MPIDBG_ERRH_INFO_FREED_OBJECT);
    if (!errhandler->predefined) {
        errhandler->language = language_of(flags);
        mpidbg->errhandler_query_callback(handle, &callback);
        errhandler->callback = function_at(query, callback);
    }
    int code = mpidbg->errhandler_query_handles(handle, &count, &users);
    errhandler->users = take_handles(query, code, count, users);
    struct mpidbg_vendor_pair_t *pairs = NULL;
    mpidbg->errhandler_query_vendor(handle, &count, &pairs);
    errhandler->vendor = take_vendor(query, count, pairs);
    mpidbg->errhandler_handle_free(handle);
    return true;
}
