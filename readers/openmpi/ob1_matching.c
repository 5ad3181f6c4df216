/* ob1's matching state: per communicator, the wildcard receives and, for each peer that has been
 * contacted, its posted receives, its unexpected messages and the counters of both directions. */
#include "readers/openmpi/openmpi.h"

/* hdr_type */
enum { HEADER_EAGER = 0x41, HEADER_RENDEZVOUS = 0x42, HEADER_RENDEZVOUS_GET = 0x43 };

enum { SEQUENCE_BITS = 16, SEQUENCE_MASK = (1 << SEQUENCE_BITS) - 1 };

/* Probes keep their request on the stack, so only these lists lead to them. */
static enum problem note_posted(struct openmpi *mpi, struct view *owner, int offset)
{
    struct opal_list list = opal_list(&mpi->opal, owner, offset);
    if (!mpi->posted.capacity && list.stated_length <= MODEL_MAX_OBJECTS)
        list_reserve(&mpi->target->scratch, &mpi->posted, list.stated_length);
    for (struct view request; opal_list_has_item(&list); opal_list_advance(&list, &request)) {
        request = opal_object(&mpi->opal, list.item, CLASS_OB1_RECEIVE);
        if (!request.error)
            address_map_add(&mpi->target->scratch, &mpi->posted, list.item, 0);
    }
    return list.error;
}

/* A failure is left in the fragment's view. */
static void add_message(struct openmpi *mpi, struct model_comm *comm, int peer,
                        struct view *fragment)
{
    const struct openmpi_layout *layout = mpi->layout;
    int header = layout->ob1_fragment.header;
    int type = (int)view_unsigned(fragment, header + layout->ob1_header.type, 1);
    struct mpidbg_operation_t message = model_blank_operation();
    message.state = MPIDBG_STATE_PENDING;
    message.peer = view_int(fragment, header + layout->ob1_header.source);
    message.world_peer = model_world_rank(comm, peer);
    message.tag = view_int(fragment, header + layout->ob1_header.tag);
    if (!openmpi_notes(mpi, comm)->may_overtake)
        message.sequence =
            (int64_t)view_unsigned(fragment, header + layout->ob1_header.sequence, 2);
    if (type == HEADER_EAGER) {
        uint64_t stored = view_unsigned(fragment, layout->ob1_fragment.stored_bytes, 8);
        message.bytes = (int64_t)(stored - layout->ob1_header.eager_size);
    } else {
        message.bytes = view_signed(fragment, header + layout->ob1_header.message_bytes, 8);
        message.flags = MPIDBG_OP_INFO_SENDER_WAITS;
    }
    if (message.tag < 0 || (comm->flags & MPIDBG_COMM_INFO_INTERNAL))
        message.flags |= MPIDBG_OP_INFO_INTERNAL;
    view_require(fragment, type >= HEADER_EAGER && type <= HEADER_RENDEZVOUS_GET &&
                               message.peer == peer && message.bytes >= 0);
    if (fragment->error)
        return;
    struct mpidbg_operation_t *entry =
        list_append(&mpi->model->arena, &comm->queues[mqs_unexpected_messages]);
    if (entry)
        *entry = message;
}

/* A walk notices a loop only after going round it, so some messages may be listed twice. */
static void drop_repeats(operation_list *queue, size_t first)
{
    unsigned char seen[(SEQUENCE_MASK + 1) / 8] = {0};
    for (size_t i = first; i < queue->count; i++) {
        unsigned sequence = queue->items[i].sequence & SEQUENCE_MASK;
        if (seen[sequence / 8] & 1 << sequence % 8)
            queue->count = i;
        seen[sequence / 8] |= 1 << sequence % 8;
    }
}

static enum problem read_unexpected(struct openmpi *mpi, struct model_comm *comm, int peer,
                                    struct view *owner)
{
    struct opal_list list = opal_list(&mpi->opal, owner, mpi->layout->ob1_peer.unexpected);
    for (struct view fragment; opal_list_has_item(&list); opal_list_advance(&list, &fragment)) {
        fragment = opal_object(&mpi->opal, list.item, CLASS_OB1_FRAGMENT);
        add_message(mpi, comm, peer, &fragment);
    }
    return list.error;
}

/* Messages that overtook an earlier one wait in a ring, in order. Each begins a run of
 * consecutive messages, whose other members form a ring of their own. */
static enum problem read_out_of_order(struct openmpi *mpi, struct model_comm *comm, int peer,
                                      mqs_taddr_t first, bool with_runs)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct walk walk = {0};
    for (mqs_taddr_t at = first; first;) {
        struct view fragment = opal_object(&mpi->opal, at, CLASS_OB1_FRAGMENT);
        view_require(&fragment, walk_step(&walk, at));
        add_message(mpi, comm, peer, &fragment);
        mqs_taddr_t run = with_runs ? view_pointer(&fragment, layout->ob1_fragment.run) : 0;
        enum problem problem = read_out_of_order(mpi, comm, peer, run, false);
        at = view_pointer(&fragment, layout->list_item.next);
        if (fragment.error || problem || at == first)
            return fragment.error ? fragment.error : problem;
    }
    return PROBLEM_NONE;
}

static void count_traffic(struct openmpi *mpi, struct model_comm *comm, int peer, struct view *view)
{
    uint64_t sent = view_unsigned(view, mpi->layout->ob1_peer.sent, 4);
    uint64_t arrived = (view_unsigned(view, mpi->layout->ob1_peer.expected, 2) - 1) & SEQUENCE_MASK;
    if (sent == 0 && arrived == 0)
        return;
    openmpi_count_progress(mpi, view->address, sent << SEQUENCE_BITS | arrived);
    struct mpidbg_traffic_t *traffic = list_append(&mpi->model->arena, &comm->traffic);
    if (traffic)
        *traffic = (struct mpidbg_traffic_t){
            .sent = (int64_t)(sent & SEQUENCE_MASK),
            .arrived = (int64_t)arrived,
            .received = MPIDBG_UNKNOWN,
            .peer = peer,
            .world_peer = model_world_rank(comm, peer),
        };
}

static void read_peer(struct openmpi *mpi, struct model_comm *comm, int peer, mqs_taddr_t address)
{
    const struct openmpi_layout *layout = mpi->layout;
    operation_list *unexpected = &comm->queues[mqs_unexpected_messages];
    struct view view = opal_object(&mpi->opal, address, CLASS_OB1_PEER);
    openmpi_limit(mpi, &comm->traffic.extent, view.error);
    if (!view.error)
        count_traffic(mpi, comm, peer, &view);
    openmpi_limit(mpi, &comm->queues[mqs_pending_receives].extent,
                  note_posted(mpi, &view, layout->ob1_peer.receives));

    size_t before = unexpected->count;
    enum problem problem = read_unexpected(mpi, comm, peer, &view);
    mqs_taddr_t out_of_order = view_pointer(&view, layout->ob1_peer.out_of_order);
    if (!problem)
        problem = read_out_of_order(mpi, comm, peer, out_of_order, true);
    if (problem)
        drop_repeats(unexpected, before);
    openmpi_limit(mpi, &unexpected->extent, problem);
    if (unexpected->count > before)
        openmpi_count_progress(mpi, address + 1, unexpected->count - before);
}

static void read_comm_matching(struct openmpi *mpi, struct model_comm *comm)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct comm_notes *notes = openmpi_notes(mpi, comm);
    int word = mpi->target->pointer_size;
    struct view matching =
        opal_object(&mpi->opal, view_pointer(&notes->view, layout->comm.pml), CLASS_OB1_COMM);
    uint64_t count = view_size(&matching, layout->ob1_comm.peer_count);
    const int_list *group =
        comm->flags & MPIDBG_COMM_INFO_INTERCOMM ? &comm->remote_group : &comm->group;
    view_require(&matching,
                 group->extent == EXTENT_WHOLE ? count == group->count : count <= MODEL_MAX_RANKS);
    notes->posted = (uint32_t)view_unsigned(&matching, layout->ob1_comm.posted_count, 4);
    notes->peers = matching.error
                       ? matching
                       : view_array(mpi->target, view_pointer(&matching, layout->ob1_comm.peers),
                                    (int64_t)count, word);

    enum extent extent = openmpi_extent(mpi, notes->peers.error);
    comm->queues[mqs_pending_sends].extent = EXTENT_WHOLE;
    comm->queues[mqs_pending_receives].extent = comm->queues[mqs_unexpected_messages].extent =
        extent;
    comm->traffic.extent = notes->may_overtake ? EXTENT_UNKNOWN : extent;
    comm->counter_bits = SEQUENCE_BITS;
    openmpi_limit(mpi, &comm->queues[mqs_pending_receives].extent,
                  note_posted(mpi, &matching, layout->ob1_comm.wild_receives));
    for (uint64_t peer = 0; peer < count && !notes->peers.error; peer++) {
        mqs_taddr_t address = view_pointer(&notes->peers, (int64_t)peer * word);
        if (address)
            read_peer(mpi, comm, (int)peer, address);
    }
}

void ob1_read_matching(struct openmpi *mpi)
{
    for (size_t i = 0; i < mpi->model->comms.count; i++)
        if (!(mpi->model->comms.items[i].flags & MPIDBG_COMM_INFO_COMM_NULL))
            read_comm_matching(mpi, &mpi->model->comms.items[i]);
    address_map_seal(&mpi->posted);
}
