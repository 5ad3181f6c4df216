/* A communicator's per-peer counters, and its rings of recent messages. */
#include "readers/registry/reading.h"

static bool read_block(struct reading *reading, mqs_taddr_t address, int first,
                       struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    bool sees_matching = reading->model->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING;
    int size = layout->traffic.record_size, left = registry_peer_count(comm) - first;
    int count = left < MPIQ_TRAFFIC_BLOCK ? left : MPIQ_TRAFFIC_BLOCK;
    struct view block = view_array(reading->target, address, count, size);
    for (int i = 0; i < count; i++) {
        int64_t sent = view_signed(&block, i * size + layout->traffic.sent, 8);
        int64_t taken = view_signed(&block, i * size + layout->traffic.taken, 8);
        if (!sent && !taken)
            continue;
        struct mpidbg_traffic_t *peer = list_append(&reading->model->arena, &comm->traffic);
        if (!peer)
            return false;
        *peer = (struct mpidbg_traffic_t){
            .sent = sent,
            .arrived = sees_matching ? taken : MPIDBG_UNKNOWN,
            .received = sees_matching ? MPIDBG_UNKNOWN : taken,
            .peer = first + i,
            .world_peer = model_world_rank(comm, first + i),
        };
        if (sees_matching)
            continue;
        peer->sent_digest = view_unsigned(&block, i * size + layout->traffic.sent_digest, 8);
        peer->received_digest =
            view_unsigned(&block, i * size + layout->traffic.received_digest, 8);
    }
    return registry_check(reading, &block);
}

static bool read_counters(struct reading *reading, mqs_taddr_t address, struct model_comm *comm)
{
    int width = reading->target->pointer_size;
    int count = (registry_peer_count(comm) + MPIQ_TRAFFIC_BLOCK - 1) / MPIQ_TRAFFIC_BLOCK;
    if (!address)
        return true;
    struct view blocks = view_array(reading->target, address, count, width);
    for (int i = 0; i < count && !blocks.error; i++) {
        mqs_taddr_t block = view_pointer(&blocks, i * width);
        if (block && !read_block(reading, block, i * MPIQ_TRAFFIC_BLOCK, comm))
            return false;
    }
    return registry_check(reading, &blocks);
}

/* The part of a ring that holds messages: those numbered from `begin` up to `end`. */
struct ring {
    struct view messages;
    uint64_t begin, end;
    int64_t slots; /* in use */
};

static struct ring open_ring(struct reading *reading, struct view *owner, int at, uint64_t most)
{
    const struct registry_layout *layout = &reading->layout;
    struct ring ring = {.end = view_unsigned(owner, at + layout->history.count, 8)};
    ring.begin = ring.end > most ? ring.end - most : 0;
    ring.slots = ring.end < MPIQ_HISTORY_SLOTS ? (int64_t)ring.end : MPIQ_HISTORY_SLOTS;
    if (ring.end)
        ring.messages =
            view_array(reading->target, view_pointer(owner, at + layout->history.messages),
                       ring.slots, layout->message.record_size);
    return ring;
}

static bool read_message(struct reading *reading, struct ring *ring, uint64_t number,
                         const struct model_comm *comm, struct mpidbg_message_t *message)
{
    const struct registry_layout *layout = &reading->layout;
    int slot = (int)(number % MPIQ_HISTORY_SLOTS) * layout->message.record_size;
    message->sequence = view_signed(&ring->messages, slot + layout->message.sequence, 8);
    message->bytes = view_signed(&ring->messages, slot + layout->message.bytes, 8);
    message->call_site = view_unsigned(&ring->messages, slot + layout->message.call_site, 8);
    message->peer = view_int(&ring->messages, slot + layout->message.peer);
    message->tag = view_int(&ring->messages, slot + layout->message.tag);
    message->world_peer = model_world_rank(comm, message->peer);
    view_require(&ring->messages, message->peer >= 0 && message->peer < registry_peer_count(comm));
    return registry_check(reading, &ring->messages);
}

static bool read_history(struct reading *reading, struct view *record, int at, bool received,
                         struct model_comm *comm)
{
    struct ring ring = open_ring(reading, record, at, MPIQ_HISTORY_SLOTS - 1);
    for (uint64_t number = ring.begin; number < ring.end; number++) {
        struct mpidbg_message_t message = {.received = received}, *item;
        if (!read_message(reading, &ring, number, comm, &message) ||
            !(item = list_append(&reading->model->arena, &comm->history)))
            return false;
        *item = message;
    }
    return registry_check(reading, record);
}

static bool read_noted(struct reading *reading, struct ring ring, mqs_taddr_t notes_address,
                       struct mpidbg_past_message_t blank, struct model_comm *comm)
{
    if (ring.end == 0)
        return true;
    struct view notes = view_array(reading->target, notes_address, ring.slots, sizeof(uint64_t));
    for (uint64_t number = ring.begin; number < ring.end; number++) {
        struct mpidbg_past_message_t past = blank, *item;
        uint64_t note = view_unsigned(&notes, (int64_t)(number % MPIQ_HISTORY_SLOTS) * 8, 8);
        past.order = (int64_t)(note >> MPIQ_NOTE_SHIFT);
        past.flags |= (int)(note % (1 << MPIQ_NOTE_SHIFT));
        if (!registry_check(reading, &notes) ||
            !read_message(reading, &ring, number, comm, &past.message) ||
            !(item = list_append(&reading->model->arena, &comm->past_messages)))
            return false;
        if (past.flags & MPIDBG_PAST_MESSAGE_INFO_PROBED)
            past.message.sequence = MPIDBG_UNKNOWN;
        *item = past;
    }
    return true;
}

void registry_read_past_messages(struct reading *reading, struct view *record, struct view *journal,
                                 struct model_comm *comm)
{
    enum { MOST_MESSAGES = MPIQ_HISTORY_SLOTS - 1, MOST_PROBES = 16 };
    const struct registry_layout *layout = &reading->layout;
    const struct mpidbg_past_message_t sent = {0}, received = {.message.received = 1};
    const struct mpidbg_past_message_t probed = {.message.received = 1,
                                                 .flags = MPIDBG_PAST_MESSAGE_INFO_PROBED};
    bool whole =
        read_noted(reading, open_ring(reading, record, layout->comm.sent, MOST_MESSAGES),
                   view_pointer(journal, layout->comm_journal.sent_notes), sent, comm) &&
        read_noted(reading, open_ring(reading, record, layout->comm.received, MOST_MESSAGES),
                   view_pointer(journal, layout->comm_journal.received_notes), received, comm) &&
        read_noted(reading, open_ring(reading, journal, layout->comm_journal.probed, MOST_PROBES),
                   view_pointer(journal, layout->comm_journal.probed_notes), probed, comm);
    comm->past_messages.extent =
        whole && !record->error && !journal->error ? EXTENT_WHOLE : EXTENT_PARTIAL;
}

void registry_read_traffic(struct reading *reading, struct view *record, struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    comm->counter_bits = 64;
    /* A peer that is left out counts as silent, so part of the counters would be a false claim. */
    if (read_counters(reading, view_pointer(record, layout->comm.traffic), comm) && !record->error)
        comm->traffic.extent = EXTENT_WHOLE;
    else
        comm->traffic.count = 0;
    if (reading->model->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING)
        return;
    bool whole = read_history(reading, record, layout->comm.sent, false, comm) &&
                 read_history(reading, record, layout->comm.received, true, comm);
    comm->history.extent = whole ? EXTENT_WHOLE : EXTENT_PARTIAL;
}
