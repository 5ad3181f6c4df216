/* Requests. Every kind comes from the same pools, one for each VCI, so the list is whole. */
#include "readers/mpich/mpich.h"

/* MPIR_Request */
enum { REQUEST_KIND = 8, REQUEST_COUNTER_POINTER = 16, REQUEST_COUNTER = 24, TYPE_OWN_MESSAGE = 1 };

/* Counted from layout.request.by_kind. */
enum { PERSISTENT_CURRENT = 0, PARTITIONED_IS_ACTIVE = 4, GENERALIZED_FUNCTIONS = 0 };

/* MPIDI_prequest_t, counted from layout.request.device, and MPIDI_ptype */
enum { CALL_MODE = 0, CALL_BUFFER = 8, CALL_COUNT = 16, CALL_RANK = 24, CALL_TAG = 28 };
enum { CALL_DATATYPE = 36, MODE_BUFFERED = 2, MODE_SYNCHRONOUS = 3 };

/* struct MPIR_Grequest_fns */
enum { ON_CANCEL = 0, ON_FREE = 8, ON_QUERY = 16, EXTRA_STATE = 40, FUNCTIONS_SIZE = 48 };

/* MPI_Status */
enum { STATUS_COUNT_LOW = 0, STATUS_COUNT_HIGH = 4, STATUS_SOURCE = 8, STATUS_TAG = 12 };
enum { STATUS_ERROR = 16 };

/* Operations that end at once share predefined requests, which are numbered from this handle. */
enum { FIRST_FINISHED_REQUEST = 0x6c000000, FINISHED_REQUESTS = 0x11 };

enum { MAX_POOLS = 64 };

int mpich_public_rank(int rank)
{
    enum { PROC_NULL = -1, ANY_SOURCE = -2 };
    return rank == PROC_NULL ? MPIDBG_PROC_NULL : rank == ANY_SOURCE ? MPIDBG_ANY : rank;
}

struct mpidbg_status_t mpich_status(struct view *view, int offset)
{
    uint64_t high = view_unsigned(view, offset + STATUS_COUNT_HIGH, 4);
    return (struct mpidbg_status_t){
        .bytes = (int64_t)(high >> 1 << 32 | view_unsigned(view, offset + STATUS_COUNT_LOW, 4)),
        .source = mpich_public_rank(view_int(view, offset + STATUS_SOURCE)),
        .tag = view_int(view, offset + STATUS_TAG),
        .error = view_int(view, offset + STATUS_ERROR),
        .flags = high & 1 ? MPIDBG_STATUS_INFO_CANCELLED : 0,
    };
}

struct mpich_request *mpich_request_at(const struct mpich *mpi, mqs_taddr_t address)
{
    ptrdiff_t position = address_map_find(&mpi->request_at, address);
    return position < 0 ? NULL : &mpi->requests.items[position];
}

struct mpich_request *mpich_request_containing(const struct mpich *mpi, mqs_taddr_t address)
{
    const struct address_entry *entries = mpi->request_at.items;
    size_t low = 0, high = mpi->request_at.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || address - entries[low - 1].address >= (mqs_taddr_t)mpi->layout.request.size)
        return NULL;
    return &mpi->requests.items[entries[low - 1].position];
}

struct mpich_request *mpich_request_of_ucx(const struct mpich *mpi, mqs_taddr_t ucx_request)
{
    ptrdiff_t position = address_map_find(&mpi->request_network, ucx_request);
    return position < 0 ? NULL : &mpi->requests.items[position];
}

/* The longest chain leads from a twin, through its any-source receive, to a persistent request. */
struct mpich_request *mpich_shown_request(struct mpich_request *request)
{
    for (int step = 0; step < 2 && request->shown_as; step++)
        request = request->shown_as;
    return request;
}

bool mpich_is_own_message(const struct mpich *mpi, struct mpich_request *request)
{
    return mpi->layout.request.type != LAYOUT_ABSENT &&
           view_int(&request->view, mpi->layout.request.type) == TYPE_OWN_MESSAGE;
}

static bool is_message(const struct mpich_request *request)
{
    return request->kind == MPICH_REQUEST_SEND || request->kind == MPICH_REQUEST_RECEIVE;
}

static bool is_persistent(const struct mpich_request *request)
{
    return request->kind == MPICH_REQUEST_PERSISTENT_SEND ||
           request->kind == MPICH_REQUEST_PERSISTENT_RECEIVE ||
           request->kind == MPICH_REQUEST_PERSISTENT_COLLECTIVE;
}

/* ---- Listing them ---- */

static enum mpich_request_kind kind_of(const struct mpich *mpi, unsigned number)
{
    enum { FIRST_ADDED_IN_4_1 = 9 };
    static const enum mpich_request_kind kinds[] = {
        [1] = MPICH_REQUEST_SEND,
        [2] = MPICH_REQUEST_RECEIVE,
        [3] = MPICH_REQUEST_PERSISTENT_SEND,
        [4] = MPICH_REQUEST_PERSISTENT_RECEIVE,
        [5] = MPICH_REQUEST_PERSISTENT_COLLECTIVE,
        [6] = MPICH_REQUEST_PARTITIONED,
        [7] = MPICH_REQUEST_PARTITIONED,
        [10] = MPICH_REQUEST_GENERALIZED,
        [11] = MPICH_REQUEST_COLLECTIVE,
        [12] = MPICH_REQUEST_MATCHED_PROBE,
        [13] = MPICH_REQUEST_WINDOW,
    };
    if (mpi->layout.series < 41 && number >= FIRST_ADDED_IN_4_1)
        number++;
    return number < sizeof kinds / sizeof *kinds ? kinds[number] : MPICH_REQUEST_OTHER;
}

static enum problem list_request(struct mpich *mpi, struct view view)
{
    struct mpich_request *request = list_append(&mpi->target->scratch, &mpi->requests);
    if (!request)
        return PROBLEM_NO_MEMORY;
    size_t position = mpi->requests.count - 1;
    request->handle = view_unsigned(&view, MPICH_OBJECT_HANDLE, 4);
    request->kind = kind_of(mpi, view_unsigned(&view, REQUEST_KIND, 4));
    request->operation = model_blank_operation();
    request->operation.request = request->handle;
    request->comm = mpich_comm_at(mpi, view_pointer(&view, mpi->layout.request.comm));
    if (request->comm)
        request->comm->holders++;
    /* A persistent request borrows the counter of its current operation. */
    struct view counter = view_at(mpi->target, view_pointer(&view, REQUEST_COUNTER_POINTER), 4);
    int outstanding = counter.error ? view_int(&view, REQUEST_COUNTER) : view_int(&counter, 0);
    request->is_complete = outstanding == 0;
    request->view = view;
    address_map_add(&mpi->target->scratch, &mpi->request_at, view.address, position);
    if (is_message(request) && !request->is_complete && !mpich_is_own_message(mpi, request))
        address_map_add(&mpi->target->scratch, &mpi->request_network,
                        view_pointer(&view, mpi->layout.request.device), position);

    mpich_digest(mpi, (uint64_t)request->handle << 32 | (uint32_t)outstanding);
    mpich_digest(mpi, request->kind);
    mpich_digest(mpi, view_unsigned(&view, mpi->layout.request.status + STATUS_COUNT_LOW, 8));
    mpich_digest(mpi, view_unsigned(&view, mpi->layout.request.status + STATUS_SOURCE, 8));
    return view.error;
}

static mqs_taddr_t current_operation(const struct mpich *mpi, struct mpich_request *request)
{
    return view_pointer(&request->view, mpi->layout.request.by_kind + PERSISTENT_CURRENT);
}

static void read_persistent_call(struct mpich *mpi, struct mpich_request *request)
{
    int at = mpi->layout.request.device;
    struct view *view = &request->view;
    struct mpidbg_operation_t *operation = &request->operation;
    struct mpich_envelope envelope = {MPIDBG_UNKNOWN,
                                      mpich_public_rank(view_int(view, at + CALL_RANK)),
                                      MPIDBG_UNKNOWN, view_int(view, at + CALL_TAG), NULL};
    mpich_set_envelope(mpi, operation, request->comm, envelope);
    operation->buffer = view_pointer(view, at + CALL_BUFFER);
    mpich_set_data(mpi, operation, view_signed(view, at + CALL_COUNT, 8),
                   view_unsigned(view, at + CALL_DATATYPE, 4));
    int mode = view_int(view, at + CALL_MODE);
    operation->flags |= mode == MODE_SYNCHRONOUS ? MPIDBG_OP_INFO_SYNCHRONOUS
                        : mode == MODE_BUFFERED  ? MPIDBG_OP_INFO_BUFFERED
                                                 : 0;
}

static void link_request(struct mpich *mpi, struct mpich_request *request)
{
    const struct mpich_layout *layout = &mpi->layout;
    if (is_persistent(request)) {
        struct mpich_request *current = mpich_request_at(mpi, current_operation(mpi, request));
        if (current && !is_persistent(current))
            current->shown_as = request;
        if (request->kind != MPICH_REQUEST_PERSISTENT_COLLECTIVE)
            read_persistent_call(mpi, request);
    } else if (request->kind == MPICH_REQUEST_RECEIVE && layout->request.partner != LAYOUT_ABSENT &&
               !view_int(&request->view, layout->request.is_local)) {
        struct mpich_request *receive =
            mpich_request_at(mpi, view_pointer(&request->view, layout->request.partner));
        if (receive && receive != request && receive->kind == MPICH_REQUEST_RECEIVE) {
            request->shown_as = receive;
            receive->has_twin = true;
        }
    }
}

void mpich_list_requests(struct mpich *mpi)
{
    enum extent *extent = &mpi->model->requests.extent;
    size_t step = mpi->layout.pool.size;
    struct view pools = view_array(mpi->target, mpi->request_pools, MAX_POOLS, step);
    view_list objects = {0};
    *extent = EXTENT_WHOLE;
    mpi->channels = 1;
    for (int i = 0; i < MAX_POOLS; i++) {
        mqs_taddr_t pool = mpi->request_pools + i * step;
        view_require(&pools, view_int(&pools, (int64_t)(i * step) + mpi->layout.pool.kind) ==
                                 MPICH_REQUEST);
        if (!pools.error && mpich_pool_was_used(mpi, pool)) {
            mpi->channels += i > 0;
            mpich_limit(mpi, extent, mpich_live_objects(mpi, pool, &objects));
        }
    }
    mpich_limit(mpi, extent, pools.error);
    for (size_t i = 0; i < objects.count; i++)
        mpich_limit(mpi, extent, list_request(mpi, objects.items[i]));
    address_map_seal(&mpi->request_at);
    address_map_seal(&mpi->request_network);
    for (size_t i = 0; i < mpi->requests.count; i++)
        link_request(mpi, &mpi->requests.items[i]);
}

/* ---- Adding them to the model ---- */

static enum mpidbg_state_t state_of(const struct mpich *mpi, struct mpich_request *request)
{
    bool is_inactive =
        request->kind == MPICH_REQUEST_PARTITIONED
            ? !view_int(&request->view, mpi->layout.request.by_kind + PARTITIONED_IS_ACTIVE)
            : is_persistent(request) && !current_operation(mpi, request);
    if (is_inactive)
        return MPIDBG_STATE_INACTIVE;
    if (request->kind == MPICH_REQUEST_MATCHED_PROBE)
        return MPIDBG_STATE_MATCHED;
    if (request->is_complete)
        return MPIDBG_STATE_COMPLETE;
    /* A receive that is in no list has matched, provided that every list was seen. */
    if (request->kind == MPICH_REQUEST_RECEIVE || request->kind == MPICH_REQUEST_PERSISTENT_RECEIVE)
        return mpi->queues == EXTENT_WHOLE ? MPIDBG_STATE_MATCHED : MPIDBG_STATE_UNOBSERVED;
    return MPIDBG_STATE_PENDING;
}

static void note_match(struct mpich *mpi, struct mpich_request *request)
{
    struct mpidbg_status_t status = mpich_status(&request->view, mpi->layout.request.status);
    if (status.flags & MPIDBG_STATUS_INFO_CANCELLED)
        return;
    struct mpidbg_operation_t match = model_blank_operation();
    struct mpich_envelope envelope = {MPIDBG_UNKNOWN, status.source, MPIDBG_UNKNOWN, status.tag,
                                      NULL};
    mpich_set_envelope(mpi, &match, request->comm, envelope);
    request->operation.actual_peer = match.peer;
    request->operation.actual_world_peer = match.world_peer;
    request->operation.actual_tag = match.tag;
    request->operation.actual_bytes = status.bytes;
}

static void explain(struct mpich *mpi, struct mpich_request *request)
{
    if (!request->is_explained) {
        request->operation.state = state_of(mpi, request);
        if (mpich_is_own_message(mpi, request))
            mpich_explain_own_message(mpi, request);
        if (request->comm && request->comm->is_inner)
            request->operation.flags |= MPIDBG_OP_INFO_INTERNAL;
    }
    if (request->kind == MPICH_REQUEST_RECEIVE && request->is_complete)
        note_match(mpi, request);
}

static enum mpidbg_request_kind_t public_kind(enum mpich_request_kind kind)
{
    static const enum mpidbg_request_kind_t kinds[] = {
        [MPICH_REQUEST_OTHER] = MPIDBG_REQUEST_OTHER,
        [MPICH_REQUEST_SEND] = MPIDBG_REQUEST_SEND,
        [MPICH_REQUEST_RECEIVE] = MPIDBG_REQUEST_RECEIVE,
        [MPICH_REQUEST_PERSISTENT_SEND] = MPIDBG_REQUEST_SEND,
        [MPICH_REQUEST_PERSISTENT_RECEIVE] = MPIDBG_REQUEST_RECEIVE,
        [MPICH_REQUEST_PERSISTENT_COLLECTIVE] = MPIDBG_REQUEST_COLLECTIVE,
        [MPICH_REQUEST_PARTITIONED] = MPIDBG_REQUEST_PARTITIONED,
        [MPICH_REQUEST_GENERALIZED] = MPIDBG_REQUEST_GENERALIZED,
        [MPICH_REQUEST_COLLECTIVE] = MPIDBG_REQUEST_COLLECTIVE,
        [MPICH_REQUEST_MATCHED_PROBE] = MPIDBG_REQUEST_PROBE,
        [MPICH_REQUEST_WINDOW] = MPIDBG_REQUEST_WINDOW,
    };
    return kinds[kind];
}

static void read_generalized(struct mpich *mpi, struct view *request, struct model_request *shown)
{
    mqs_taddr_t address =
        view_pointer(request, mpi->layout.request.by_kind + GENERALIZED_FUNCTIONS);
    struct view functions = view_at(mpi->target, address, FUNCTIONS_SIZE);
    shown->generalized.query = view_pointer(&functions, ON_QUERY);
    shown->generalized.free = view_pointer(&functions, ON_FREE);
    shown->generalized.cancel = view_pointer(&functions, ON_CANCEL);
    shown->generalized.state = view_pointer(&functions, EXTRA_STATE);
    model_note_problem(mpi->model, functions.error, NULL);
}

static void read_result(struct mpich *mpi, struct mpich_request *request,
                        struct model_request *shown)
{
    struct mpich_request *operation =
        is_persistent(request) ? mpich_request_at(mpi, current_operation(mpi, request)) : request;
    if (!operation || !is_message(operation))
        return;
    struct mpidbg_status_t status = mpich_status(&operation->view, mpi->layout.request.status);
    if (status.flags & MPIDBG_STATUS_INFO_CANCELLED)
        shown->flags |= MPIDBG_REQUEST_INFO_CANCELLED;
    /* A send, or a receive that was cancelled, sets only the error and that flag. */
    if (operation->kind == MPICH_REQUEST_SEND || status.flags)
        status.bytes = status.source = status.tag = MPIDBG_UNKNOWN;
    shown->has_status = true;
    shown->status = status;
}

static void show(struct mpich *mpi, struct mpich_request *request)
{
    struct model_request *shown = model_add_request(mpi->model, request->operation.request);
    const struct model_comm *comm = mpich_owner(mpi, request->comm);
    if (!shown)
        return;
    shown->address = request->view.address;
    shown->fortran_handle = (int)request->handle;
    shown->kind = public_kind(request->kind);
    shown->comm = comm ? comm->handle : 0;
    shown->operation = request->operation;
    if (is_persistent(request) || request->kind == MPICH_REQUEST_PARTITIONED)
        shown->flags |= MPIDBG_REQUEST_INFO_PERSISTENT;
    if (request->kind == MPICH_REQUEST_OTHER ||
        (request->operation.flags & MPIDBG_OP_INFO_INTERNAL))
        shown->flags |= MPIDBG_REQUEST_INFO_INTERNAL;
    /* A send or a receive in progress has one reference for the program, and one for MPICH. On a
     * communicator of one rank it has only one. */
    if (comm && comm->size > 1 && request->is_explained && !request->is_complete &&
        request->operation.state == MPIDBG_STATE_PENDING &&
        view_int(&request->view, MPICH_OBJECT_REFERENCES) == 1)
        shown->flags |= MPIDBG_REQUEST_INFO_FREED_HANDLE;
    if (request->kind == MPICH_REQUEST_GENERALIZED)
        read_generalized(mpi, &request->view, shown);
    if (request->operation.state == MPIDBG_STATE_COMPLETE)
        read_result(mpi, request, shown);
}

static void add_predefined(struct mpich *mpi, uint32_t handle, enum mpidbg_state_t state, int flags)
{
    struct model_request *request = model_add_request(mpi->model, handle);
    if (request) {
        request->fortran_handle = (int)handle;
        request->flags = MPIDBG_REQUEST_INFO_PREDEFINED | flags;
        request->operation.state = state;
    }
}

void mpich_add_requests(struct mpich *mpi)
{
    struct mpich_request *requests = mpi->requests.items;
    list_reserve(&mpi->model->arena, &mpi->model->requests,
                 mpi->requests.count + FINISHED_REQUESTS + 1);
    mpich_enqueue_own_posted(mpi, mpi->own_posted.count);
    for (size_t i = 0; i < mpi->requests.count; i++)
        if (!requests[i].is_unexpected && !requests[i].is_queued)
            explain(mpi, &requests[i]);
    for (size_t i = 0; i < mpi->requests.count; i++) {
        struct mpich_request *request = &requests[i];
        bool is_twin = request->shown_as && !is_persistent(request->shown_as);
        if (is_message(request) && !request->is_unexpected && !is_twin)
            mpich_enqueue_request(mpi, request);
    }
    for (size_t i = 0; i < mpi->requests.count; i++)
        if (!requests[i].is_unexpected && !requests[i].shown_as)
            show(mpi, &requests[i]);
    add_predefined(mpi, MPICH_REQUEST_NULL, MPIDBG_STATE_INACTIVE,
                   MPIDBG_REQUEST_INFO_REQUEST_NULL);
    for (uint32_t i = 0; i < FINISHED_REQUESTS; i++)
        add_predefined(mpi, FIRST_FINISHED_REQUEST + i, MPIDBG_STATE_COMPLETE, 0);
}
