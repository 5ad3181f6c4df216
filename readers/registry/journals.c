/* The journals of a communicator and of its windows and files. */
#include "readers/registry/reading.h"

/* Far more than a runtime keeps. They bound what a damaged record can cost. */
enum { MAX_CALL_SLOTS = 1 << 10, MAX_SITES = 1 << 12, MAX_COUNTS = 1 << 16 };

/* Room in the model for `count` items, or NULL if there are none or the model is full. */
static void *allocate(struct reading *reading, int64_t count, size_t size)
{
    return count > 0 ? plugin_arena_allocate(&reading->model->arena, count, size) : NULL;
}

static bool read_ranks(struct reading *reading, struct view *record, int at, int **ranks, int *size)
{
    int_list group = {0};
    if (!registry_read_group(reading, record, at, &group) || record->error)
        return false;
    *ranks = group.items;
    *size = (int)group.count;
    return true;
}

static bool read_amount(struct reading *reading, struct view *ring, int at,
                        struct mpidbg_amount_t *amount)
{
    const struct registry_layout *layout = &reading->layout;
    amount->count = view_signed(ring, at + layout->amount.count, 8);
    amount->type_size = view_signed(ring, at + layout->amount.type_size, 8);
    amount->num_counts = MPIDBG_UNKNOWN;
    registry_text(reading, ring, at + layout->amount.datatype, amount->datatype,
                  sizeof amount->datatype);
    mqs_taddr_t address = view_pointer(ring, at + layout->amount.counts);
    int peers = view_int(ring, at + layout->amount.peers);
    if (!address)
        return true;
    if (peers < 0 || peers > MAX_COUNTS)
        return false;
    if (peers == 0) {
        amount->num_counts = 0;
        return true;
    }
    struct view counts = view_array(reading->target, address, peers, sizeof(int64_t));
    if (counts.error || !(amount->counts = allocate(reading, peers, sizeof(int64_t))))
        return false;
    amount->num_counts = peers;
    for (int i = 0; i < peers; i++)
        amount->counts[i] = view_signed(&counts, (int64_t)i * 8, 8);
    return true;
}

static mqs_taddr_t handle_with_id(const struct reading *reading, int64_t id)
{
    const struct model_comm *comm = registry_comm_with_id(reading, id);
    return comm ? comm->handle : 0;
}

static bool read_past_call(struct reading *reading, struct view *ring, int at,
                           struct mpidbg_past_call_t *past)
{
    const struct registry_layout *layout = &reading->layout;
    struct mpidbg_call_t *call = &past->call;
    registry_text(reading, ring, at + layout->past_call.name, call->name, sizeof call->name);
    call->call_site = view_pointer(ring, at + layout->past_call.call_site);
    call->thread = view_signed(ring, at + layout->past_call.thread, 8);
    call->sequence = view_signed(ring, at + layout->past_call.sequence, 8);
    call->bytes = view_signed(ring, at + layout->past_call.bytes, 8);
    call->root = view_int(ring, at + layout->past_call.root);
    past->order = view_signed(ring, at + layout->past_call.order, 8);
    past->flags = view_int(ring, at + layout->past_call.flags);
    past->tag = view_int(ring, at + layout->past_call.tag);
    past->local_leader = view_int(ring, at + layout->past_call.local_leader);
    past->remote_leader = view_int(ring, at + layout->past_call.remote_leader);
    past->world_remote_leader = view_int(ring, at + layout->past_call.world_remote_leader);
    registry_text(reading, ring, at + layout->past_call.operation, past->operation,
                  sizeof past->operation);
    if (past->flags & MPIDBG_PAST_CALL_INFO_LEADS)
        past->peer_comm =
            handle_with_id(reading, view_signed(ring, at + layout->past_call.peer_comm, 8));
    mqs_taddr_t address = view_pointer(ring, at + layout->past_call.group);
    if (address) {
        struct view group = view_at(reading->target, address, layout->group.record_size);
        if (!read_ranks(reading, &group, 0, &past->group, &past->group_size))
            return false;
    }
    return (!(past->flags & MPIDBG_PAST_CALL_INFO_SENDS) ||
            read_amount(reading, ring, at + layout->past_call.sent, &past->sent)) &&
           (!(past->flags & MPIDBG_PAST_CALL_INFO_RECEIVES) ||
            read_amount(reading, ring, at + layout->past_call.received, &past->received)) &&
           !ring->error;
}

static bool read_calls(struct reading *reading, struct view *record, int at,
                       struct mpidbg_journal_t *journal)
{
    const struct registry_layout *layout = &reading->layout;
    int64_t end = view_signed(record, at + layout->journal.call_count, 8);
    int slots = view_int(record, at + layout->journal.call_slots);
    int size = layout->past_call.record_size;
    if (end == 0)
        return true;
    if (end < 0 || slots < 2 || slots > MAX_CALL_SLOTS)
        return false;
    int count = end < slots ? (int)end : slots - 1;
    struct view ring = view_array(reading->target, view_pointer(record, at + layout->journal.calls),
                                  end < slots ? end : slots, size);
    if (ring.error || !(journal->calls = allocate(reading, count, sizeof *journal->calls)))
        return false;
    journal->num_calls = count;
    for (int i = 0; i < count; i++)
        if (!read_past_call(reading, &ring, (int)((end - count + i) % slots) * size,
                            &journal->calls[i]))
            return false;
    return true;
}

static bool read_sites(struct reading *reading, struct view *record, int at,
                       struct mpidbg_journal_t *journal)
{
    const struct registry_layout *layout = &reading->layout;
    int count = view_int(record, at + layout->journal.site_count);
    int size = layout->call_site.record_size;
    if (count == 0)
        return true;
    struct view sites =
        view_array(reading->target, view_pointer(record, at + layout->journal.sites),
                   count <= MAX_SITES ? count : -1, size);
    if (sites.error || !(journal->sites = allocate(reading, count, sizeof *journal->sites)))
        return false;
    journal->num_sites = count;
    for (int i = 0; i < count; i++) {
        struct mpidbg_call_site_t *site = &journal->sites[i];
        site->calls = view_signed(&sites, i * size + layout->call_site.calls, 8);
        site->first = view_signed(&sites, i * size + layout->call_site.first, 8);
        site->last = view_signed(&sites, i * size + layout->call_site.last, 8);
        site->call_site = view_pointer(&sites, i * size + layout->call_site.call_site);
        registry_text(reading, &sites, i * size + layout->call_site.name, site->name,
                      sizeof site->name);
    }
    return !sites.error;
}

/* Reads the mpiq_journal at `at` in the record. */
static bool read_journal(struct reading *reading, struct view *record, int at,
                         struct mpidbg_journal_t *journal)
{
    const struct registry_layout *layout = &reading->layout;
    journal->flags |= view_int(record, at + layout->journal.flags);
    journal->origin = model_blank_call();
    journal->origin.call_site = view_pointer(record, at + layout->journal.origin_site);
    registry_text(reading, record, at + layout->journal.origin, journal->origin.name,
                  sizeof journal->origin.name);
    return read_calls(reading, record, at, journal) && read_sites(reading, record, at, journal) &&
           !record->error;
}

static bool read_journaled(struct reading *reading, mqs_taddr_t address,
                           struct mpidbg_journal_t *journal)
{
    const struct registry_layout *layout = &reading->layout;
    struct view record = view_at(reading->target, address, layout->journaled.record_size);
    journal->fences = view_signed(&record, layout->journaled.fences, 8);
    return registry_read_derived(reading, &record, &journal->object) &&
           read_journal(reading, &record, layout->journaled.journal, journal) &&
           (!(journal->flags & MPIDBG_JOURNAL_INFO_ACCESS) ||
            read_ranks(reading, &record, layout->journaled.access_group, &journal->access_group,
                       &journal->access_group_size)) &&
           (!(journal->flags & MPIDBG_JOURNAL_INFO_EXPOSURE) ||
            read_ranks(reading, &record, layout->journaled.exposure_group, &journal->exposure_group,
                       &journal->exposure_group_size));
}

static void add_journal(struct reading *reading, struct model_comm *comm, bool is_sound,
                        const struct mpidbg_journal_t *journal)
{
    struct mpidbg_journal_t *item;
    if (!is_sound)
        registry_damage(reading, &comm->journals.extent);
    else if ((item = list_append(&reading->model->arena, &comm->journals)))
        *item = *journal;
}

static void add_derived_journals(struct reading *reading, struct view *owner, int list, int flags,
                                 struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    view_list records = registry_list(reading, owner, list, layout->derived.record_size);
    if (records.extent != EXTENT_WHOLE)
        comm->journals.extent = EXTENT_PARTIAL;
    for (size_t i = 0; i < records.count; i++) {
        struct mpidbg_journal_t journal = {.flags = flags};
        if (!view_int(&records.items[i], layout->links.derived_has_journal))
            continue;
        bool is_sound = read_journaled(reading, records.items[i].address, &journal);
        journal.origin.comm = comm->handle;
        add_journal(reading, comm, is_sound, &journal);
    }
}

void registry_read_journals(struct reading *reading, struct view *record, struct model_comm *comm)
{
    const struct registry_layout *layout = &reading->layout;
    mqs_taddr_t address = view_pointer(record, layout->links.comm_journal);
    if (!address)
        return;
    reading->keeps_journals = true;
    struct view own = view_at(reading->target, address, layout->comm_journal.record_size);
    struct mpidbg_journal_t journal = {.object.kind = MPIDBG_OBJECT_COMM};
    bool is_sound = read_journal(reading, &own, layout->comm_journal.journal, &journal);
    journal.origin.comm =
        handle_with_id(reading, view_signed(&own, layout->comm_journal.parent, 8));
    comm->journals.extent = EXTENT_WHOLE;
    add_journal(reading, comm, is_sound, &journal);
    add_derived_journals(reading, record, layout->comm.derived, 0, comm);
    add_derived_journals(reading, &own, layout->comm_journal.freed_derived,
                         MPIDBG_JOURNAL_INFO_FREED, comm);
    if (comm->history.extent != EXTENT_UNKNOWN)
        registry_read_past_messages(reading, record, &own, comm);
}
