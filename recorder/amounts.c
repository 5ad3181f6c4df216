/* What a member gives to a collective and expects from it. The MPI ignores some arguments on some
 * members, where they may be garbage, so only those that count on this member are looked at. */
#include "recorder/catalog.h"
#include "recorder/records.h"

#include <stdlib.h>

/* How one side's share is given: by a count, by counts, or by counts and datatypes. */
enum form { ONE_COUNT, COUNTS, COUNTS_AND_TYPES };

/* One side's arguments. */
struct side {
    enum form form;
    word buffer, count, datatype;
    int peers;
    int only; /* the one of `counts` that applies to every peer, or -1 */
};

/* A buffer and a count come first, then any displacements, then the datatype. */
static const word *take_side(struct side *side, enum form form, const word *arguments)
{
    const word *datatype = arguments + (form == ONE_COUNT ? 2 : 3);
    *side = (struct side){form, arguments[0], arguments[1], *datatype, 0, -1};
    return datatype + 1;
}

static void find_sides(enum data_form data, const word *arguments, struct side *send,
                       struct side *receive)
{
    if (data == DATA_BROADCAST) {
        take_side(send, ONE_COUNT, arguments);
        *receive = *send;
    } else if (data == DATA_REDUCE || data == DATA_REDUCE_SCATTER) {
        enum form form = data == DATA_REDUCE ? ONE_COUNT : COUNTS;
        *send = *receive = (struct side){form, 0, arguments[2], arguments[3], 0, -1};
    } else {
        enum form varying = data == DATA_EACH_TYPE_VARIES ? COUNTS_AND_TYPES : COUNTS;
        bool sends_vary = data != DATA_EQUAL && data != DATA_RECEIVES_VARY;
        bool receives_vary = data != DATA_EQUAL && data != DATA_SENDS_VARY;
        take_side(receive, receives_vary ? varying : ONE_COUNT,
                  take_side(send, sends_vary ? varying : ONE_COUNT, arguments));
    }
}

/* -1 if the topology is not known. */
static int count_neighbours(const struct mpiq_comm *comm, bool sources)
{
    const struct mpiq_topology *topology = &comm->topology;
    if (comm->unknown & MPIQ_UNKNOWN_TOPOLOGY)
        return -1;
    if (comm->flags & MPIDBG_COMM_INFO_CARTESIAN)
        return 2 * topology->dims.count;
    if (comm->flags & MPIDBG_COMM_INFO_DIST_GRAPH)
        return sources ? topology->sources.count : topology->destinations.count;
    if (!(comm->flags & MPIDBG_COMM_INFO_GRAPH) || comm->rank >= topology->index.count)
        return -1;
    const int32_t *end = &topology->index.items[comm->rank];
    return comm->rank ? end[0] - end[-1] : end[0];
}

static int64_t count_at(const struct function *function, word counts, int index)
{
    return function->large ? AS(const int64_t *, counts)[index] : AS(const int *, counts)[index];
}

static void set_datatype(struct thread *thread, struct mpiq_amount *amount, word handle)
{
    const struct datatype *datatype = datatype_of(thread, handle);
    amount->datatype = datatype->name;
    amount->type_size = datatype->size;
}

static void describe_counts(struct thread *thread, const struct function *function,
                            const struct side *side, struct scratch *room,
                            struct mpiq_amount *amount)
{
    /* One more, so that no counts at all have an address too. */
    int64_t *counts = scratch_room(room, (side->peers + 1) * sizeof *counts);
    if (!counts)
        return;
    bool has_items = false;
    for (int i = 0; i < side->peers; i++) {
        counts[i] = count_at(function, side->count, i);
        has_items |= counts[i] > 0;
        if (counts[i] > 0 && side->form == COUNTS_AND_TYPES)
            counts[i] = bytes_of(datatype_of(thread, AS(const handle_bits *, side->datatype)[i]),
                                 counts[i]);
    }
    amount->counts = counts;
    amount->peers = side->peers;
    amount->type_size = has_items;
    if (has_items && side->form == COUNTS)
        set_datatype(thread, amount, side->datatype);
}

static void describe_side(struct thread *thread, const struct function *function,
                          const struct side *side, struct scratch *room, struct mpiq_amount *amount)
{
    *amount = (struct mpiq_amount){.count = MPIDBG_UNKNOWN, .type_size = MPIDBG_UNKNOWN};
    if (side->form != ONE_COUNT && side->peers && (!side->count || !side->datatype))
        return;
    if (side->form == ONE_COUNT || side->only >= 0) {
        amount->count = side->form == ONE_COUNT ? count_of(function, side->count)
                                                : count_at(function, side->count, side->only);
        if (amount->count > 0 && side->peers)
            set_datatype(thread, amount, side->datatype);
        else if (amount->count == 0)
            amount->type_size = 0;
    } else if (side->peers >= 0 && side->peers <= MAX_COUNTED_PEERS) {
        describe_counts(thread, function, side, room, amount);
    }
}

/* Takes the room of the oldest call that has its counts kept. */
static struct kept_counts *take_kept_counts(struct comm *comm)
{
    struct mpiq_journal *journal = &comm->journal.journal;
    struct kept_counts *kept = &comm->kept_counts[comm->kept_counts_taken++ % KEPT_COUNTS];
    records_open();
    for (int64_t i = 0; i < journal->call_count && i < JOURNAL_SLOTS; i++) {
        struct mpiq_past_call *call = &journal->calls[i];
        if (call->sent.counts == kept->sent.memory)
            call->sent.counts = NULL;
        if (call->received.counts == kept->received.memory)
            call->received.counts = NULL;
    }
    records_close();
    return kept;
}

/* MPIDBG_PAST_CALL_INFO_SENDS and _RECEIVES, as this member's role gives them. */
static int directions_of(const struct function *function, const struct comm *comm, int root)
{
    enum { SENDS = MPIDBG_PAST_CALL_INFO_SENDS, RECEIVES = MPIDBG_PAST_CALL_INFO_RECEIVES };
    if (!function->root)
        return SENDS | RECEIVES;
    enum mpiq_collective_kind kind = (uint8_t)function->kind;
    int as_root =
        kind == MPIQ_BCAST || kind == MPIQ_SCATTER || kind == MPIQ_SCATTERV ? SENDS : RECEIVES;
    int as_other = (SENDS | RECEIVES) & ~as_root;
    if (comm->record.remote_group.size)
        return root == MPIDBG_ROOT ? as_root : root >= 0 ? as_other : 0;
    if (root == comm->record.rank)
        return kind == MPIQ_BCAST ? as_root : as_root | as_other;
    return root >= 0 && root < comm->peers ? as_other : 0;
}

void describe_amounts(struct thread *thread, const struct function *function, const word *arguments,
                      struct comm *comm, struct mpiq_past_call *call)
{
    enum data_form data = function->data & ~DATA_OF_NEIGHBOURS;
    if (data == DATA_NONE)
        return;
    struct side send, receive;
    find_sides(data, arguments, &send, &receive);
    if (data == DATA_REDUCE || data == DATA_REDUCE_SCATTER)
        call->operation = op_name(HANDLE(arguments[4]));
    int directions = directions_of(function, comm, call->root), rank = comm->record.rank;
    bool of_neighbours = function->data & DATA_OF_NEIGHBOURS;
    send.peers = of_neighbours ? count_neighbours(&comm->record, false) : comm->peers;
    receive.peers = of_neighbours ? count_neighbours(&comm->record, true) : comm->peers;
    if (data == DATA_REDUCE_SCATTER) {
        send.peers = comm->record.group.size;
        receive.only = rank;
    }
    /* A side that is in place has its share given by the other. Where that is an error, as on a
     * member that has no other side, nothing is recorded. */
    if (send.buffer == (word)MPI_IN_PLACE || receive.buffer == (word)MPI_IN_PLACE) {
        struct side *own = send.buffer == (word)MPI_IN_PLACE ? &send : &receive;
        bool has_one_share = own->form == ONE_COUNT;
        if (of_neighbours || comm->record.remote_group.size ||
            directions != (MPIDBG_PAST_CALL_INFO_SENDS | MPIDBG_PAST_CALL_INFO_RECEIVES))
            return;
        *own = own == &send ? receive : send;
        own->only = has_one_share ? rank : -1;
    }
    bool sends = directions & MPIDBG_PAST_CALL_INFO_SENDS;
    bool receives = directions & MPIDBG_PAST_CALL_INFO_RECEIVES;
    bool has_counts = (sends && send.form != ONE_COUNT) || (receives && receive.form != ONE_COUNT);
    struct kept_counts *kept = has_counts ? take_kept_counts(comm) : comm->kept_counts;
    if (sends)
        describe_side(thread, function, &send, &kept->sent, &call->sent);
    if (receives)
        describe_side(thread, function, &receive, &kept->received, &call->received);
    call->flags |= directions;
}
