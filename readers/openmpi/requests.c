/* What all of Open MPI's requests have in common, and the kinds that are not ob1's. */
#include "readers/openmpi/openmpi.h"

#include <stdio.h>

/* ompi_request_type_t and ompi_request_state_t */
enum {
    TYPE_PML,
    TYPE_FILE,
    TYPE_GENERALIZED,
    TYPE_WINDOW,
    TYPE_COLLECTIVE,
    TYPE_NULL,
    TYPE_NO_OPERATION,
    TYPE_COMM,
    TYPE_PARTITIONED
};
enum { STATE_INVALID, STATE_INACTIVE, STATE_ACTIVE, STATE_CANCELLED };

/* req_complete; any larger value is the address of a waiter. */
enum { REQUEST_COMPLETED = 1 };

/* In ompi_request_f_to_c_table */
enum { NULL_REQUEST_INDEX, EMPTY_REQUEST_INDEX };

struct mpidbg_status_t openmpi_status(const struct openmpi *mpi, struct view *view, int offset)
{
    const struct openmpi_layout *layout = mpi->layout;
    return (struct mpidbg_status_t){
        .bytes = (int64_t)view_size(view, offset + layout->status.bytes),
        .source = view_int(view, offset + layout->status.source),
        .tag = view_int(view, offset + layout->status.tag),
        .error = view_int(view, offset + layout->status.error),
        .flags =
            view_int(view, offset + layout->status.cancelled) ? MPIDBG_STATUS_INFO_CANCELLED : 0,
    };
}

/* A request that is not persistent is inactive only while it is being filled in. */
bool openmpi_request_is_live(struct openmpi *mpi, struct view *request)
{
    int state = view_int(request, mpi->layout->request.state);
    view_require(request, state >= STATE_INVALID && state <= STATE_CANCELLED);
    if (request->error || state == STATE_INVALID)
        return false;
    return state != STATE_INACTIVE || view_bool(request, mpi->layout->request.persistent);
}

struct model_request *openmpi_add_request(struct openmpi *mpi, struct view *view)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct model_request *request = model_add_request(mpi->model, view->address);
    if (!request)
        return NULL;
    int fortran_handle = view_int(view, layout->request.fortran);
    request->fortran_handle = fortran_handle < 0 ? MPIDBG_UNKNOWN : fortran_handle;
    if (view_bool(view, layout->request.persistent))
        request->flags |= MPIDBG_REQUEST_INFO_PERSISTENT;

    if (view_int(view, layout->request.state) == STATE_INACTIVE) {
        request->operation.state = MPIDBG_STATE_INACTIVE;
    } else if (view_pointer(view, layout->request.complete) == REQUEST_COMPLETED) {
        request->operation.state = MPIDBG_STATE_COMPLETE;
        request->has_status = true;
        request->status = openmpi_status(mpi, view, layout->request.status);
        if (request->status.flags & MPIDBG_STATUS_INFO_CANCELLED)
            request->flags |= MPIDBG_REQUEST_INFO_CANCELLED;
    } else {
        request->operation.state = MPIDBG_STATE_PENDING;
    }
    openmpi_count_progress(mpi, view->address, request->operation.state);
    return request;
}

void openmpi_note_wait(struct openmpi *mpi, struct view *request)
{
    mqs_taddr_t waiter = view_pointer(request, mpi->layout->request.complete);
    if (waiter > REQUEST_COMPLETED)
        address_map_add(&mpi->target->scratch, &mpi->waited, waiter,
                        mpi->model->requests.count - 1);
}

static enum mpidbg_request_kind_t kind_of(const struct openmpi *mpi, int type)
{
    static const enum mpidbg_request_kind_t kinds[] = {
        [TYPE_PML] = MPIDBG_REQUEST_OTHER, /* of another layer than ob1 */
        [TYPE_FILE] = MPIDBG_REQUEST_FILE,     [TYPE_GENERALIZED] = MPIDBG_REQUEST_GENERALIZED,
        [TYPE_WINDOW] = MPIDBG_REQUEST_WINDOW, [TYPE_COLLECTIVE] = MPIDBG_REQUEST_COLLECTIVE,
        [TYPE_NULL] = MPIDBG_REQUEST_NONE,     [TYPE_NO_OPERATION] = MPIDBG_REQUEST_NONE,
        [TYPE_COMM] = MPIDBG_REQUEST_OTHER,
    };
    if (type == TYPE_PARTITIONED && is_openmpi_5(mpi->layout))
        return MPIDBG_REQUEST_PARTITIONED;
    return (unsigned)type < sizeof kinds / sizeof *kinds ? kinds[type] : MPIDBG_REQUEST_OTHER;
}

/* With --enable-grequest-extensions, a poll function comes before the state. */
static void read_generalized(struct openmpi *mpi, struct model_request *request)
{
    struct opal extended = mpi->opal;
    extended.layout.generalized.state += mpi->target->pointer_size;
    extended.layout.generalized.size += mpi->target->pointer_size;
    extended.verified[CLASS_GENERALIZED] = 0;
    struct opal *opal = &mpi->opal;
    if (opal_object(opal, request->handle, CLASS_GENERALIZED).error)
        opal = &extended;

    struct view view = opal_object(opal, request->handle, CLASS_GENERALIZED);
    request->generalized.query = view_pointer(&view, opal->layout.generalized.query);
    request->generalized.free = view_pointer(&view, opal->layout.generalized.free);
    request->generalized.cancel = view_pointer(&view, opal->layout.generalized.cancel);
    request->generalized.state = view_pointer(&view, opal->layout.generalized.state);
    request->has_status = false; /* only its query function knows */
    model_note_problem(mpi->model, view.error, NULL);
}

static mqs_taddr_t context_of(struct openmpi *mpi, mqs_taddr_t request)
{
    struct view view = opal_object(&mpi->opal, request, CLASS_COMM_REQUEST);
    return view_pointer(&view, mpi->layout->comm_request.context);
}

/* Open MPI agrees on a communicator's id in steps, each of which is a request of its own. */
static bool is_step_of_agreement(struct openmpi *mpi, mqs_taddr_t request)
{
    mqs_taddr_t context = context_of(mpi, request);
    return !opal_object(&mpi->opal, context, CLASS_ID_CONTEXT).error ||
           !opal_object(&mpi->opal, context, CLASS_REDUCTION_CONTEXT).error;
}

/* MPI_Isendrecv has this type of request too. Only the context tells them apart. */
static void read_comm_request(struct openmpi *mpi, struct model_request *request)
{
    struct view context =
        opal_object(&mpi->opal, context_of(mpi, request->handle), CLASS_IDUP_CONTEXT);
    mqs_taddr_t parent = view_pointer(&context, mpi->layout->idup_context.comm);
    if (context.error)
        return;
    request->origin = plugin_arena_allocate(&mpi->model->arena, 1, sizeof *request->origin);
    if (!request->origin)
        return;
    request->kind = MPIDBG_REQUEST_COLLECTIVE;
    request->comm = openmpi_comm(mpi, parent) ? parent : 0;
    *request->origin = model_blank_call();
    request->origin->comm = request->comm;
    snprintf(request->origin->name, sizeof request->origin->name, "MPI_Comm_idup");
}

static void read_window_request(struct openmpi *mpi, struct model_request *request,
                                mqs_taddr_t window)
{
    struct view rdma = opal_object(&mpi->opal, request->handle, CLASS_RDMA_REQUEST);
    struct view pt2pt = opal_object(&mpi->opal, request->handle, CLASS_PT2PT_REQUEST);
    if (view_bool(&rdma, mpi->layout->rdma_request.internal) ||
        view_bool(&pt2pt, mpi->layout->pt2pt_request.internal))
        request->flags |= MPIDBG_REQUEST_INFO_INTERNAL;
    model_add_pair(mpi->model, &request->vendor, "window", "0x%lx", window);
}

static enum problem read_other(struct openmpi *mpi, mqs_taddr_t address)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view view = opal_object(&mpi->opal, address, CLASS_REQUEST);
    int type = view_int(&view, layout->request.type);
    if (!openmpi_request_is_live(mpi, &view) || view_int(&view, layout->object.references) <= 0)
        return view.error;
    /* Those that UCX has in use are listed already; the others in its pool still look active. */
    if (type == TYPE_PML && mpi->is_over_ucx)
        return PROBLEM_NONE;
    if (type == TYPE_COMM && is_step_of_agreement(mpi, address))
        return PROBLEM_NONE;
    struct model_request *request = openmpi_add_request(mpi, &view);
    if (!request)
        return PROBLEM_NO_MEMORY;
    request->kind = kind_of(mpi, type);
    mqs_taddr_t object = view_pointer(&view, layout->request.object);
    const struct model_comm *comm = openmpi_comm(mpi, object);
    if (type == TYPE_GENERALIZED) {
        read_generalized(mpi, request);
    } else if (type == TYPE_COMM) {
        read_comm_request(mpi, request);
    } else if (type == TYPE_WINDOW) {
        read_window_request(mpi, request, object);
    } else if (comm && type != TYPE_FILE) {
        request->comm = object;
        if (comm->flags & MPIDBG_COMM_INFO_INTERNAL)
            request->flags |= MPIDBG_REQUEST_INFO_INTERNAL;
    }
    /* These cannot be cancelled, and leave most of their status unset. */
    if (request->kind == MPIDBG_REQUEST_COLLECTIVE || type == TYPE_WINDOW || type == TYPE_FILE) {
        request->has_status = false;
        request->flags &= ~MPIDBG_REQUEST_INFO_CANCELLED;
    }
    openmpi_note_wait(mpi, &view);
    return PROBLEM_NONE;
}

void openmpi_read_request_at(struct openmpi *mpi, mqs_taddr_t address)
{
    /* Whatever ob1 has in use is listed already; this one has gone back to its pool. */
    if (opal_object(&mpi->opal, address, CLASS_OB1_SEND).error &&
        opal_object(&mpi->opal, address, CLASS_OB1_RECEIVE).error)
        read_other(mpi, address);
}

/* MPI_REQUEST_NULL, and the request that stands for every operation that ended at once. */
static void add_predefined(struct openmpi *mpi, struct opal_array *table, int index)
{
    struct view view = opal_object(&mpi->opal, opal_array_item(table, index), CLASS_REQUEST);
    struct model_request *request = view.error ? NULL : openmpi_add_request(mpi, &view);
    openmpi_limit(mpi, &mpi->model->requests.extent, view.error);
    if (request)
        request->flags = MPIDBG_REQUEST_INFO_PREDEFINED |
                         (index == NULL_REQUEST_INDEX ? MPIDBG_REQUEST_INFO_REQUEST_NULL : 0);
}

void openmpi_read_other_requests(struct openmpi *mpi)
{
    struct model *model = mpi->model;
    address_map listed = {0}, found = {0};
    struct opal_array table = opal_array(&mpi->opal, "ompi_request_f_to_c_table");
    openmpi_limit(mpi, &model->requests.extent, table.items.error);
    add_predefined(mpi, &table, NULL_REQUEST_INDEX);
    add_predefined(mpi, &table, EMPTY_REQUEST_INDEX);
    for (size_t i = 0; i < model->requests.count; i++)
        address_map_add(&mpi->target->scratch, &listed, model->requests.items[i].handle, i);
    address_map_seal(&listed);

    for (size_t i = 0; i < table.length; i++)
        if (opal_array_item(&table, i))
            address_map_add(&mpi->target->scratch, &found, opal_array_item(&table, i), 0);
    openmpi_find_requests(mpi, &found);
    address_map_seal(&found);
    for (size_t i = 0; i < found.count; i++) {
        mqs_taddr_t address = found.items[i].address;
        bool is_repeat = i > 0 && address == found.items[i - 1].address;
        if (!is_repeat && address_map_find(&listed, address) < 0)
            openmpi_limit(mpi, &model->requests.extent, read_other(mpi, address));
    }
}
