/* Puts operations in the model's queues, from ch4's own lists and from a network layer's. */
#include "readers/mpich/mpich.h"

#include <stdio.h>

static int rank_among_peers(const int_list *peers, int world_rank)
{
    if (world_rank < 0)
        return world_rank;
    if ((size_t)world_rank < peers->count && peers->items[world_rank] == world_rank)
        return world_rank;
    for (size_t i = 0; i < peers->count; i++)
        if (peers->items[i] == world_rank)
            return (int)i;
    return MPIDBG_UNKNOWN;
}

/* Some calls of the program's, such as MPI_Comm_create_group, make MPICH send messages of its own
 * with the program's context id. They set the first bit above the program's tags. */
static bool is_internal_tag(const struct mpich *mpi, int tag)
{
    return tag > mpi->tag_ub;
}

void mpich_set_envelope(struct mpich *mpi, struct mpidbg_operation_t *operation,
                        const struct mpich_comm *comm, struct mpich_envelope envelope)
{
    const struct model_comm *owner = mpich_owner(mpi, comm);
    bool has_rank = envelope.rank != MPIDBG_UNKNOWN;
    operation->tag = envelope.tag;
    operation->world_peer = has_rank ? mpich_world_rank(comm, envelope.rank) : envelope.world_rank;
    if (comm && comm->is_inner && operation->world_peer == MPIDBG_ANY)
        operation->peer = MPIDBG_ANY;
    else if (has_rank && !(comm && comm->is_inner))
        operation->peer = envelope.rank;
    else if (owner)
        operation->peer = rank_among_peers(
            owner->flags & MPIDBG_COMM_INFO_INTERCOMM ? &owner->remote_group : &owner->group,
            operation->world_peer);
    bool is_collective = envelope.context != MPIDBG_UNKNOWN &&
                         (envelope.context & (MPICH_CONTEXT_COLLECTIVE | MPICH_CONTEXT_INNER));
    if (is_collective || (comm && comm->is_inner) || is_internal_tag(mpi, envelope.tag))
        operation->flags |= MPIDBG_OP_INFO_INTERNAL;
}

void mpich_enqueue(struct mpich *mpi, const struct mpich_comm *comm, mqs_op_class queue,
                   const struct mpidbg_operation_t *operation)
{
    struct model_comm *owner = mpich_owner(mpi, comm);
    struct mpidbg_operation_t *kept =
        owner ? list_append(&mpi->model->arena, &owner->queues[queue]) : NULL;
    if (kept)
        *kept = *operation;
    mpi->unplaced_messages += !owner && queue == mqs_unexpected_messages;
}

/* A persistent request keeps the arguments of its call, which its operation may have lost. */
static void take_over(struct mpich_request *shown, const struct mpich_request *request)
{
    const struct mpidbg_operation_t *current = &request->operation;
    struct mpidbg_operation_t *operation = &shown->operation;
    operation->state = current->state;
    operation->sequence = current->sequence;
    operation->flags |= current->flags;
    operation->actual_peer = current->actual_peer;
    operation->actual_world_peer = current->actual_world_peer;
    operation->actual_tag = current->actual_tag;
    operation->actual_bytes = current->actual_bytes;
}

void mpich_enqueue_request(struct mpich *mpi, struct mpich_request *request)
{
    struct mpich_request *shown = mpich_shown_request(request);
    if (shown->is_queued)
        return;
    shown->is_queued = true;
    if (shown != request)
        take_over(shown, request);
    bool is_send =
        shown->kind == MPICH_REQUEST_SEND || shown->kind == MPICH_REQUEST_PERSISTENT_SEND;
    mpich_enqueue(mpi, shown->comm, is_send ? mqs_pending_sends : mqs_pending_receives,
                  &shown->operation);
}

void mpich_enqueue_own_posted(struct mpich *mpi, size_t count)
{
    for (; mpi->own_posted_added < count; mpi->own_posted_added++) {
        struct mpich_request *request = mpi->own_posted.items[mpi->own_posted_added];
        /* The network layer may have matched its twin, and has yet to withdraw this one. */
        if (mpi->has_network && request->has_twin && !request->is_posted_in_network)
            request->operation.state =
                mpi->queues == EXTENT_WHOLE ? MPIDBG_STATE_MATCHED : MPIDBG_STATE_UNOBSERVED;
        mpich_enqueue_request(mpi, request);
    }
}

/* A send travels with the context id on which the other side receives. Only for an
 * intercommunicator is that not our own, and then another communicator of ours may have it too. */
static struct mpich_comm *comm_of_send(const struct mpich *mpi, struct mpich_envelope envelope)
{
    int context = envelope.context & ~MPICH_CONTEXT_COLLECTIVE;
    if (!mpi->has_intercomms)
        return mpich_comm_of_context(mpi, context);
    struct mpich_comm *found = NULL;
    for (size_t i = 0; i < mpi->comms.count; i++) {
        struct mpich_comm *comm = &mpi->comms.items[i];
        const int_list *peers = comm->is_inter ? &comm->remote_group : &comm->group;
        if (comm->send_context != context ||
            (envelope.world_rank >= 0 && rank_among_peers(peers, envelope.world_rank) < 0))
            continue;
        if (found)
            return NULL;
        found = comm;
    }
    return found;
}

static struct mpich_comm *comm_of(const struct mpich *mpi, enum mpich_list list,
                                  const struct mpich_envelope *envelope)
{
    struct mpich_comm *own = envelope->request ? envelope->request->comm : NULL;
    if (envelope->context == MPIDBG_UNKNOWN || (own && list == MPICH_SENDS))
        return own;
    return list == MPICH_SENDS ? comm_of_send(mpi, *envelope)
                               : mpich_comm_of_context(mpi, envelope->context);
}

/* An any-source receive is posted in both layers, which ties their orders together. Between two
 * such receives, those of different layers want different senders, so their order does not matter.
 */
static void add_twin(struct mpich *mpi, struct mpich_request *receive, enum mpich_list list)
{
    receive->is_posted_in_network = list == MPICH_POSTED;
    if (list == MPICH_POSTED && receive->is_in_own_list)
        mpich_enqueue_own_posted(mpi, receive->own_position + 1);
}

void mpich_add_operation(struct mpich *mpi, enum mpich_list list,
                         const struct network_operation *given,
                         const struct mpich_envelope *envelope)
{
    struct mpich_request *request = envelope->request;
    if (request && request->shown_as && request->shown_as->kind == MPICH_REQUEST_RECEIVE) {
        add_twin(mpi, request->shown_as, list);
        return;
    }
    struct mpich_comm *comm = comm_of(mpi, list, envelope);
    struct mpidbg_operation_t operation = model_blank_operation();
    operation.bytes = given->bytes;
    operation.buffer = given->buffer;
    operation.state = given->state;
    operation.flags = given->flags;
    if (given->token)
        operation.sequence = (int64_t)given->token;
    mpich_set_envelope(mpi, &operation, comm, *envelope);

    if (list == MPICH_UNEXPECTED) {
        mpich_enqueue(mpi, comm, mqs_unexpected_messages, &operation);
    } else if (request) {
        operation.request = request->operation.request;
        request->operation = operation;
        request->comm = comm;
        request->is_explained = true;
        if (list == MPICH_POSTED)
            mpich_enqueue_request(mpi, request);
    } else if (list == MPICH_POSTED) {
        /* MPICH is between posting it and noting that in its request. */
        operation.request = given->request;
        mpich_enqueue(mpi, comm, mqs_pending_receives, &operation);
    }
}

void mpich_add_network(struct mpich *mpi, const struct network *network)
{
    int flags = network_process_flags(network);
    if (!mpi->has_network)
        snprintf(mpi->network_name, sizeof mpi->network_name, "%s", network->name);
    else if (!(mpi->network_flags & flags & MPIDBG_PROCESS_INFO_INBOUND_DRAINED))
        flags &= ~MPIDBG_PROCESS_INFO_INBOUND_DRAINED;
    mpi->network_flags = (mpi->network_flags & ~MPIDBG_PROCESS_INFO_INBOUND_DRAINED) | flags;
    mpi->has_network = true;
    mpich_digest(mpi, network->progress);
    model_note_problem(mpi->model, network->problem, network->reason);

    enum extent posted = network->posted.extent, unexpected = network->unexpected.extent;
    mpi->has_unread_messages |= network->problem == PROBLEM_UNREAD_MESSAGES;
    enum extent extent = posted < unexpected || mpi->has_unread_messages ? posted : unexpected;
    if (extent < mpi->queues)
        mpi->queues = extent;
}
