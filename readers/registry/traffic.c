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

static bool read_ring(struct reading *reading, struct view *record, int at, bool received,
                      struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    int size = layout->message.record_size;
    uint64_t end = view_unsigned(record, at + layout->history.count, 8);
    if (end == 0)
        return registry_check(reading, record);
    struct view ring =
        view_array(reading->target, view_pointer(record, at + layout->history.messages),
                   end < MPIQ_HISTORY_SLOTS ? (int64_t)end : MPIQ_HISTORY_SLOTS, size);
    for (uint64_t n = end < MPIQ_HISTORY_SLOTS ? 0 : end - (MPIQ_HISTORY_SLOTS - 1); n < end; n++) {
        int slot = (int)(n % MPIQ_HISTORY_SLOTS) * size;
        struct mpidbg_message_t message = {
            .sequence = view_signed(&ring, slot + layout->message.sequence, 8),
            .bytes = view_signed(&ring, slot + layout->message.bytes, 8),
            .call_site = view_unsigned(&ring, slot + layout->message.call_site, 8),
            .received = received,
            .peer = view_int(&ring, slot + layout->message.peer),
            .tag = view_int(&ring, slot + layout->message.tag),
        };
        if (!registry_check(reading, &ring))
            return false;
        if (message.peer < 0 || message.peer >= registry_peer_count(comm)) {
            registry_damage(reading, &comm->history.extent);
            return false;
        }
        message.world_peer = model_world_rank(comm, message.peer);
        struct mpidbg_message_t *item = list_append(&reading->model->arena, &comm->history);
        if (!item)
            return false;
        *item = message;
    }
    return true;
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
    bool whole = read_ring(reading, record, layout->comm.sent, false, comm) &&
                 read_ring(reading, record, layout->comm.received, true, comm);
    comm->history.extent = whole ? EXTENT_WHOLE : EXTENT_PARTIAL;
}
