/* ob1's sends and receives. It keeps no list of sends, nor of receives that have matched, so they
 * are found among all the items of its two pools. */
#include "readers/openmpi/openmpi.h"
#include "readers/sort.h"

/* mca_pml_base_request_type_t and mca_pml_base_send_mode_t */
enum { PML_SEND = 1, PML_RECEIVE, PML_IPROBE, PML_PROBE, PML_IMPROBE, PML_MPROBE };
enum { MODE_SYNCHRONOUS = 0, MODE_BUFFERED = 2 };

/* Room for the requests that a rank mostly has besides its posted receives. */
enum { SPARE_REQUESTS = 64 };

/* A request's place in its communicator's queue. */
struct place {
    struct model_comm *comm;
    uint32_t request; /* in model->requests */
    mqs_op_class queue;
    int peer;     /* 0 for receives, which have one order */
    uint32_t age; /* how many came after it */
};
typedef LIST_OF(struct place) place_list;

static int64_t read_datatype(struct openmpi *mpi, struct view *request, bool has_reference,
                             struct mpidbg_operation_t *operation)
{
    mqs_taddr_t address = view_pointer(request, mpi->layout->pml_request.datatype);
    if (has_reference && model_wants(mpi->model, MPIDBG_OBJECT_DATATYPE))
        address_map_add(&mpi->target->scratch, &mpi->datatypes_in_use, address, 0);
    return openmpi_describe_datatype(mpi, address, operation);
}

static uint32_t send_age(struct openmpi *mpi, struct model_comm *comm, int peer, uint64_t sequence)
{
    struct view peers = openmpi_notes(mpi, comm)->peers;
    mqs_taddr_t address = view_pointer(&peers, (int64_t)peer * mpi->target->pointer_size);
    struct view state = opal_object(&mpi->opal, address, CLASS_OB1_PEER);
    return (uint16_t)(view_unsigned(&state, mpi->layout->ob1_peer.sent, 4) - sequence);
}

static void read_send(struct openmpi *mpi, struct view *view, struct model_request *request,
                      struct place *place)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct mpidbg_operation_t *send = &request->operation;
    int mode = view_int(view, layout->send.mode);
    request->kind = MPIDBG_REQUEST_SEND;
    send->flags |= (mode == MODE_SYNCHRONOUS ? MPIDBG_OP_INFO_SYNCHRONOUS : 0) |
                   (mode == MODE_BUFFERED ? MPIDBG_OP_INFO_BUFFERED : 0);
    send->bytes = (int64_t)view_size(view, layout->send.bytes);
    view_require(view, send->peer >= 0 && send->bytes >= 0);
    read_datatype(mpi, view, send->count > 0, send); /* that of an empty send may be gone */
    if (send->state == MPIDBG_STATE_INACTIVE)
        return;

    /* A retired send that is still here was buffered, and has yet to be delivered. */
    if (request->flags & MPIDBG_REQUEST_INFO_FREED_HANDLE) {
        send->state = MPIDBG_STATE_PENDING;
        request->has_status = false;
    }
    /* The receiver's acknowledgement names its request. Restarting does not clear that name. */
    if (send->state == MPIDBG_STATE_PENDING && !(request->flags & MPIDBG_REQUEST_INFO_PERSISTENT) &&
        view_pointer(view, layout->ob1_send.remote_receive))
        send->state = MPIDBG_STATE_MATCHED;
    uint64_t sequence = view_unsigned(view, layout->pml_request.sequence, 8);
    if (!openmpi_notes(mpi, place->comm)->may_overtake)
        send->sequence = (uint16_t)sequence;
    place->queue = mqs_pending_sends;
    place->peer = send->peer;
    place->age = send_age(mpi, place->comm, send->peer, sequence);
    openmpi_count_progress(mpi, view->address + 1, view_size(view, layout->ob1_send.delivered));
}

static void read_match(struct openmpi *mpi, struct view *view, struct model_request *request,
                       const struct model_comm *comm)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct mpidbg_operation_t *receive = &request->operation;
    struct mpidbg_status_t status = openmpi_status(mpi, view, layout->request.status);
    bool is_posted = address_map_find(&mpi->posted, view->address) >= 0;
    if (receive->state == MPIDBG_STATE_PENDING && !is_posted) {
        if (status.source >= 0)
            receive->state = MPIDBG_STATE_MATCHED;
        else /* on its way into or out of a list, or in a part of one that is unreadable */
            mpi->model->flags |= MPIDBG_PROCESS_INFO_CHANGING;
    }
    if (receive->state == MPIDBG_STATE_PENDING || status.source < 0)
        return;
    receive->actual_peer = status.source;
    receive->actual_world_peer = model_world_rank(comm, status.source);
    receive->actual_tag = status.tag;
    receive->actual_bytes = receive->state == MPIDBG_STATE_COMPLETE
                                ? status.bytes
                                : (int64_t)view_size(view, layout->receive.matched_bytes);
    openmpi_count_progress(mpi, view->address + 1, view_size(view, layout->ob1_receive.received));
}

static void read_receive(struct openmpi *mpi, struct view *view, struct model_request *request,
                         struct place *place, int type)
{
    struct mpidbg_operation_t *receive = &request->operation;
    if (type == PML_RECEIVE) {
        int64_t size = read_datatype(mpi, view, true, receive);
        request->kind = MPIDBG_REQUEST_RECEIVE;
        view_require(view,
                     size >= 0 && !__builtin_mul_overflow(size, receive->count, &receive->bytes));
    } else {
        request->kind = MPIDBG_REQUEST_PROBE;
        receive->flags |= MPIDBG_OP_INFO_PROBE | MPIDBG_OP_INFO_BLOCKING;
        receive->bytes = 0;
        receive->buffer = 0;
    }
    if (receive->state == MPIDBG_STATE_INACTIVE)
        return;
    read_match(mpi, view, request, place->comm);
    /* A matched probe holds its message, whose data has yet to move, until MPI_Mrecv. */
    if (type != PML_RECEIVE && receive->state == MPIDBG_STATE_COMPLETE)
        receive->state = MPIDBG_STATE_MATCHED;
    place->queue = mqs_pending_receives;
    place->age = openmpi_notes(mpi, place->comm)->posted -
                 (uint32_t)view_unsigned(view, mpi->layout->pml_request.sequence, 8);
}

static void read_envelope(struct openmpi *mpi, struct view *view, struct model_request *request,
                          struct model_comm *comm)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct mpidbg_operation_t *operation = &request->operation;
    int64_t peers = (int64_t)(openmpi_notes(mpi, comm)->peers.size / mpi->target->pointer_size);
    request->comm = comm->handle;
    operation->peer = view_int(view, layout->pml_request.peer);
    operation->world_peer = model_world_rank(comm, operation->peer);
    operation->tag = view_int(view, layout->pml_request.tag);
    operation->count = (int64_t)view_size(view, layout->pml_request.count);
    operation->buffer = view_pointer(view, layout->pml_request.buffer);
    view_require(view,
                 operation->peer >= MPIDBG_ANY && operation->peer < peers && operation->count >= 0);
    if (view_int(view, layout->pml_request.freed))
        request->flags |= MPIDBG_REQUEST_INFO_FREED_HANDLE;
    if (operation->tag < MPIDBG_ANY || (comm->flags & MPIDBG_COMM_INFO_INTERNAL)) {
        request->flags |= MPIDBG_REQUEST_INFO_INTERNAL;
        operation->flags |= MPIDBG_OP_INFO_INTERNAL;
    }
}

/* A pool hands out the same request again and again, so its address says little. */
static void count_request(struct openmpi *mpi, struct view *view,
                          const struct mpidbg_operation_t *operation)
{
    const uint64_t values[] = {
        view_pointer(view, mpi->layout->pml_request.comm),
        view_unsigned(view, mpi->layout->pml_request.sequence, 8),
        (uint64_t)(uint32_t)operation->peer << 32 | (uint32_t)operation->tag,
        operation->buffer,
        (uint64_t)operation->count,
        (uint64_t)operation->state,
    };
    if (operation->flags &
        MPIDBG_OP_INFO_PROBE) /* A probe that polls gets a new number each time. */
        return;
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        openmpi_count_progress(mpi, view->address + 2 + i, values[i]);
}

static enum problem read_request(struct openmpi *mpi, mqs_taddr_t address, enum opal_class class_,
                                 place_list *places)
{
    struct view view = opal_object(&mpi->opal, address, class_);
    int type = view_int(&view, mpi->layout->pml_request.type);
    bool is_send = class_ == CLASS_OB1_SEND;
    if (!openmpi_request_is_live(mpi, &view))
        return view.error;
    /* MPI_Improbe borrows a request for each try, and keeps it only with a message. */
    bool is_try = !is_send && type == PML_IMPROBE &&
                  openmpi_status(mpi, &view, mpi->layout->request.status).source < 0;
    if (is_try)
        return view.error;

    mqs_taddr_t comm = view_pointer(&view, mpi->layout->pml_request.comm);
    struct place place = {.request = mpi->model->requests.count, .comm = openmpi_comm(mpi, comm)};
    if (!place.comm || (!is_send && (type < PML_RECEIVE || type > PML_MPROBE)))
        return PROBLEM_DAMAGED;
    struct model_request *request = openmpi_add_request(mpi, &view);
    if (!request)
        return PROBLEM_NO_MEMORY;
    read_envelope(mpi, &view, request, place.comm);
    if (is_send)
        read_send(mpi, &view, request, &place);
    else
        read_receive(mpi, &view, request, &place, type);
    if (view.error) {
        mpi->model->requests.count--;
        return view.error;
    }

    count_request(mpi, &view, &request->operation);
    openmpi_notes(mpi, place.comm)->holders++;
    openmpi_note_wait(mpi, &view);
    if (request->operation.state != MPIDBG_STATE_INACTIVE) {
        struct place *entry = list_append(&mpi->target->scratch, places);
        if (entry)
            *entry = place;
    }
    return PROBLEM_NONE;
}

/* A request that cannot be read might belong to any communicator. */
static void read_all(struct openmpi *mpi, address_map *addresses, enum problem problem,
                     mqs_op_class queue, place_list *places)
{
    enum opal_class class_ = queue == mqs_pending_sends ? CLASS_OB1_SEND : CLASS_OB1_RECEIVE;
    for (size_t i = 0; i < addresses->count; i++) {
        mqs_taddr_t address = addresses->items[i].address;
        if (i > 0 && address == addresses->items[i - 1].address)
            continue;
        enum problem in_request = read_request(mpi, address, class_, places);
        problem = problem ? problem : in_request;
    }
    openmpi_limit(mpi, &mpi->model->requests.extent, problem);
    for (size_t i = 0; i < mpi->model->comms.count; i++)
        openmpi_limit(mpi, &mpi->model->comms.items[i].queues[queue].extent, problem);
}

static int compare_places(const void *first, const void *second)
{
    const struct place *a = first, *b = second;
    if (a->peer != b->peer)
        return COMPARE(a->peer, b->peer);
    return a->age != b->age ? COMPARE(b->age, a->age) : COMPARE(a->request, b->request);
}

static void fill_queues(struct openmpi *mpi, place_list *places)
{
    sort_items(places->items, places->count, sizeof *places->items, compare_places);
    for (size_t i = 0; i < places->count; i++)
        openmpi_notes(mpi, places->items[i].comm)->queued[places->items[i].queue]++;
    for (size_t i = 0; i < places->count; i++) {
        const struct place *place = &places->items[i];
        operation_list *queue = &place->comm->queues[place->queue];
        if (!queue->count)
            list_reserve(&mpi->model->arena, queue,
                         openmpi_notes(mpi, place->comm)->queued[place->queue]);
        struct mpidbg_operation_t *entry = list_append(&mpi->model->arena, queue);
        if (entry)
            *entry = mpi->model->requests.items[place->request].operation;
    }
}

static enum problem add_pool(struct openmpi *mpi, const char *symbol, address_map *addresses)
{
    return opal_free_list_items(&mpi->opal, target_symbol(mpi->target, symbol), addresses);
}

void ob1_read_requests(struct openmpi *mpi)
{
    /* The pools come first, so that walking the matching lists finds their slabs fetched. */
    address_map sends = {0}, receives = {0};
    enum problem in_sends = add_pool(mpi, "mca_pml_base_send_requests", &sends);
    enum problem in_receives = add_pool(mpi, "mca_pml_base_recv_requests", &receives);
    ob1_read_matching(mpi);
    address_map_seal(&receives);
    const address_map pooled = receives; /* Additions come after its end. */
    for (size_t i = 0; i < mpi->posted.count; i++)
        if (address_map_find(&pooled, mpi->posted.items[i].address) < 0)
            address_map_add(&mpi->target->scratch, &receives, mpi->posted.items[i].address, 0);
    address_map_seal(&sends);
    address_map_seal(&receives);

    place_list places = {0};
    list_reserve(&mpi->target->scratch, &places, mpi->posted.count + SPARE_REQUESTS);
    list_reserve(&mpi->model->arena, &mpi->model->requests, mpi->posted.count + SPARE_REQUESTS);
    mpi->model->requests.extent = EXTENT_WHOLE;
    read_all(mpi, &sends, in_sends, mqs_pending_sends, &places);
    read_all(mpi, &receives, in_receives, mqs_pending_receives, &places);
    fill_queues(mpi, &places);
}

bool ob1_holds_message(struct openmpi *mpi, mqs_taddr_t address, struct mpidbg_status_t *status)
{
    struct view view = opal_object(&mpi->opal, address, CLASS_OB1_RECEIVE);
    int type = view_int(&view, mpi->layout->pml_request.type);
    *status = openmpi_status(mpi, &view, mpi->layout->request.status);
    return openmpi_request_is_live(mpi, &view) && (type == PML_IMPROBE || type == PML_MPROBE) &&
           status->source >= 0;
}
