#include "sample_runtime/collectives.h"

#include "sample_runtime/op.h"

#include <stdlib.h>
#include <sys/param.h>

/* Tags count down from these: by the kind of collective, and by the program's tag. */
enum { FINALIZE_TAG = -15, FIRST_COLLECTIVE_TAG = -16, FIRST_LEADER_TAG = -64 };

static const struct blocks nothing;

static struct comm *comm_of(const struct call *call)
{
    return (struct comm *)call->record.comm;
}

void collective_begin(struct call *call, struct comm *comm, enum mpiq_collective_kind kind,
                      int root, int64_t bytes)
{
    mpiq_change_begin();
    call->tag = FIRST_COLLECTIVE_TAG - (int)kind;
    call->record.comm = &comm->record;
    call->record.root = root;
    call->record.bytes = bytes;
    call->record.sequence = mpiq_collective_begin(&comm->record, kind, call->record.name, root);
    call_show(call, MPIDBG_CALL_COLLECTIVE);
    mpiq_change_end();
}

void collective_end(struct call *call, enum mpiq_collective_kind kind)
{
    mpiq_collective_end(&comm_of(call)->record, kind);
}

/* ---- Moving blocks ---- */

static struct data block_for(struct blocks blocks, int peer)
{
    if (blocks.counts)
        return data_slice(blocks.first, blocks.offsets[peer], blocks.counts[peer]);
    return data_slice(blocks.first, peer * blocks.stride, blocks.first.count);
}

static struct request *post(const struct call *call, struct comm *comm,
                            enum mpidbg_request_kind_t kind, int peer, int tag, struct data block)
{
    struct request *request = request_create(call, kind, comm);
    struct mpiq_request *record = &request->record;
    record->flags = MPIDBG_REQUEST_INFO_INTERNAL;
    record->operation_flags = MPIDBG_OP_INFO_INTERNAL | MPIDBG_OP_INFO_BLOCKING;
    record->peer = peer;
    record->tag = tag;
    request_set_data(request, block);
    matching_start(request);
    return request;
}

static void copy_block(struct call *call, struct data from, struct data to)
{
    if (require(call, data_bytes(from) <= data_bytes(to), MPI_ERR_TRUNCATE))
        data_copy(from, to);
}

void exchange(struct call *call, struct blocks out, int to, struct blocks in, int from)
{
    struct comm *comm = comm_of(call);
    int peers = comm_peers(comm)->size, count = 0;
    struct request **requests = allocate(2 * peers * sizeof *requests);
    for (int peer = 0; peer < peers; peer++) {
        bool sends = to == EVERYONE || to == peer, receives = from == EVERYONE || from == peer;
        if (comm_peers(comm)->ranks[peer] == mpiq_registry.world_rank) {
            if (sends && receives)
                copy_block(call, block_for(out, peer), block_for(in, peer));
            continue;
        }
        if (receives)
            requests[count++] =
                post(call, comm, MPIDBG_REQUEST_RECEIVE, peer, call->tag, block_for(in, peer));
        if (sends)
            requests[count++] =
                post(call, comm, MPIDBG_REQUEST_SEND, peer, call->tag, block_for(out, peer));
    }
    request_finish_all(call, requests, count, MPI_STATUS_IGNORE);
    free(requests);
}

void exchange_with_leader(struct call *call, struct comm *bridge, int leader, int tag,
                          const void *out, void *in, int64_t bytes)
{
    tag = FIRST_LEADER_TAG - tag;
    struct request *both[] = {
        post(call, bridge, MPIDBG_REQUEST_RECEIVE, leader, tag, (struct data){in, bytes, NULL}),
        post(call, bridge, MPIDBG_REQUEST_SEND, leader, tag, (struct data){out, bytes, NULL})};
    request_finish_all(call, both, 2, MPI_STATUS_IGNORE);
}

/* Who a gather receives from, and a scatter sends to. */
static int everyone_at(const struct call *call, int root)
{
    return call->record.comm->rank == root ? EVERYONE : NOBODY;
}

static void broadcast_data(struct call *call, struct data data, int root)
{
    exchange(call, same_block(data), everyone_at(call, root), same_block(data), root);
}

void broadcast(struct call *call, void *data, int64_t bytes, int root)
{
    broadcast_data(call, (struct data){data, bytes, NULL}, root);
}

static void barrier(struct call *call)
{
    if (comm_of(call)->record.remote_group.size) {
        exchange(call, nothing, EVERYONE, nothing, EVERYONE);
    } else {
        exchange(call, nothing, 0, nothing, everyone_at(call, 0));
        broadcast(call, NULL, 0, 0);
    }
}

void collective_finalize(struct call *call, struct comm *world)
{
    call->tag = FINALIZE_TAG;
    call->record.comm = &world->record;
    call_show(call, MPIDBG_CALL_FINALIZE);
    mpiq_registry.flags |= MPIDBG_PROCESS_INFO_FINALIZING;
    barrier(call);
}

static struct comm *find_rooted(struct call *call, MPI_Comm handle, int root)
{
    struct comm *comm = comm_find_intra(call, handle);
    return comm && require(call, is_peer(comm, root), MPI_ERR_ROOT) ? comm : NULL;
}

int MPI_Barrier(MPI_Comm handle)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm) {
        collective_begin(call, comm, MPIQ_BARRIER, MPIDBG_UNKNOWN, 0);
        barrier(call);
        collective_end(call, MPIQ_BARRIER);
    }
    return leave(call);
}

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm handle)
{
    struct call *call = ENTER();
    struct comm *comm = find_rooted(call, handle, root);
    struct data block = data_describe(call, data, count, type);
    if (comm && !call->error) {
        collective_begin(call, comm, MPIQ_BCAST, root, data_bytes(block));
        broadcast_data(call, block, root);
        collective_end(call, MPIQ_BCAST);
    }
    return leave(call);
}

/* ---- Reductions ---- */

static void reduce_to(struct call *call, int root, struct data own, struct data result, MPI_Op op)
{
    int parts = everyone_at(call, root) == EVERYONE ? call->record.comm->group.size : 0;
    struct blocks all = {.first = {NULL, parts * own.count, own.type}, .stride = own.count};
    void *memory = data_allocate(&all.first);
    all.first.count = own.count;
    exchange(call, same_block(own), root, all, everyone_at(call, root));
    for (int i = 1; i < parts; i++)
        op_apply(call, op, block_for(all, i - 1), block_for(all, i));
    if (parts > 0)
        copy_block(call, block_for(all, parts - 1), result);
    free(memory);
}

static void scan(struct call *call, struct data own, struct data result, MPI_Op op)
{
    int rank = call->record.comm->rank;
    copy_block(call, own, result);
    if (rank > 0) {
        struct data before = own;
        void *memory = data_allocate(&before);
        exchange(call, nothing, NOBODY, same_block(before), rank - 1);
        op_apply(call, op, before, result);
        free(memory);
    }
    exchange(call, same_block(result), rank + 1, nothing, NOBODY);
}

static int reduce(struct call *call, enum mpiq_collective_kind kind, const void *out, void *in,
                  int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm handle)
{
    struct comm *comm = find_rooted(call, handle, root);
    struct data own = data_describe(call, out == MPI_IN_PLACE ? in : out, count, type);
    struct data result = {in, own.count, own.type};
    if (comm && own.type && op_require(call, op, own.type)) {
        collective_begin(call, comm, kind, kind == MPIQ_REDUCE ? root : MPIDBG_UNKNOWN,
                         data_bytes(own));
        if (kind == MPIQ_SCAN)
            scan(call, own, result, op);
        else
            reduce_to(call, root, own, result, op);
        if (kind == MPIQ_ALLREDUCE)
            broadcast_data(call, result, root);
        collective_end(call, kind);
    }
    return leave(call);
}

int MPI_Reduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm)
{
    return reduce(ENTER(), MPIQ_REDUCE, out, in, count, type, op, root, comm);
}

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    return reduce(ENTER(), MPIQ_ALLREDUCE, out, in, count, type, op, 0, comm);
}

int MPI_Scan(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    return reduce(ENTER(), MPIQ_SCAN, out, in, count, type, op, 0, comm);
}

/* ---- Gathers, scatters and all-to-alls ---- */

/* A buffer as the program describes it. MPI lets it pass anything for one that is not used. */
struct buffer {
    const void *data;
    MPI_Datatype type;
    int count;
    const int *counts, *offsets;
};

#define EQUAL(data, count, type) ((struct buffer){data, type, count, NULL, NULL})
#define VARYING(data, counts, offsets, type) ((struct buffer){data, type, 1, counts, offsets})

static struct data block_of(struct call *call, struct buffer buffer)
{
    return data_describe(call, buffer.data, buffer.count, buffer.type);
}

static struct blocks blocks_of(struct call *call, struct buffer buffer)
{
    return (struct blocks){block_of(call, buffer), buffer.count, buffer.counts, buffer.offsets};
}

static int move_rooted(struct call *call, enum mpiq_collective_kind kind, struct buffer own,
                       struct buffer all, int root, MPI_Comm handle)
{
    struct comm *comm = find_rooted(call, handle, root);
    bool at_root = comm && comm->record.rank == root;
    bool in_place = at_root && own.data == MPI_IN_PLACE;
    struct blocks whole = at_root ? blocks_of(call, all) : nothing;
    struct data part = in_place ? block_for(whole, root) : block_of(call, own);
    if (comm && !call->error) {
        collective_begin(call, comm, kind, root, data_bytes(part));
        if (kind == MPIQ_GATHER || kind == MPIQ_GATHERV)
            exchange(call, same_block(part), root, whole, everyone_at(call, root));
        else
            exchange(call, whole, everyone_at(call, root), same_block(part), root);
        collective_end(call, kind);
    }
    return leave(call);
}

/* A copy of the blocks, in memory that the caller frees. */
static void *copy_blocks(struct blocks *blocks, int peers)
{
    int64_t first = 0, end = blocks->counts ? 0 : peers * blocks->stride;
    for (int peer = 0; blocks->counts && peer < peers; peer++) {
        if (blocks->counts[peer] == 0)
            continue;
        first = MIN(first, blocks->offsets[peer]);
        end = MAX(end, (int64_t)blocks->offsets[peer] + blocks->counts[peer]);
    }
    struct data all = data_slice(blocks->first, first, end - first);
    void *copy = data_duplicate(&all);
    blocks->first = data_slice(all, -first, blocks->first.count);
    return copy;
}

static int move_among_all(struct call *call, enum mpiq_collective_kind kind, struct buffer out,
                          struct buffer in, MPI_Comm handle)
{
    struct comm *comm = comm_find_intra(call, handle);
    if (!comm)
        return leave(call);
    bool gathering = kind == MPIQ_ALLGATHER || kind == MPIQ_ALLGATHERV;
    struct blocks received = blocks_of(call, in), sent = received;
    void *copy = NULL;
    if (out.data != MPI_IN_PLACE)
        sent = gathering ? same_block(block_of(call, out)) : blocks_of(call, out);
    else if (gathering)
        sent = same_block(block_for(received, comm->record.rank));
    else if (!call->error)
        copy = copy_blocks(&sent, comm->record.group.size);
    if (!call->error) {
        collective_begin(call, comm, kind, MPIDBG_UNKNOWN,
                         in.counts ? 0 : data_bytes(received.first));
        exchange(call, sent, EVERYONE, received, EVERYONE);
        collective_end(call, kind);
    }
    free(copy);
    return leave(call);
}

int MPI_Gather(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
               MPI_Datatype in_type, int root, MPI_Comm comm)
{
    return move_rooted(ENTER(), MPIQ_GATHER, EQUAL(out, out_count, out_type),
                       EQUAL(in, in_count, in_type), root, comm);
}

int MPI_Gatherv(const void *out, int out_count, MPI_Datatype out_type, void *in,
                const int *in_counts, const int *in_offsets, MPI_Datatype in_type, int root,
                MPI_Comm comm)
{
    return move_rooted(ENTER(), MPIQ_GATHERV, EQUAL(out, out_count, out_type),
                       VARYING(in, in_counts, in_offsets, in_type), root, comm);
}

int MPI_Scatter(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                MPI_Datatype in_type, int root, MPI_Comm comm)
{
    return move_rooted(ENTER(), MPIQ_SCATTER, EQUAL(in, in_count, in_type),
                       EQUAL(out, out_count, out_type), root, comm);
}

int MPI_Scatterv(const void *out, const int *out_counts, const int *out_offsets,
                 MPI_Datatype out_type, void *in, int in_count, MPI_Datatype in_type, int root,
                 MPI_Comm comm)
{
    return move_rooted(ENTER(), MPIQ_SCATTERV, EQUAL(in, in_count, in_type),
                       VARYING(out, out_counts, out_offsets, out_type), root, comm);
}

int MPI_Allgather(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                  MPI_Datatype in_type, MPI_Comm comm)
{
    return move_among_all(ENTER(), MPIQ_ALLGATHER, EQUAL(out, out_count, out_type),
                          EQUAL(in, in_count, in_type), comm);
}

int MPI_Allgatherv(const void *out, int out_count, MPI_Datatype out_type, void *in,
                   const int *in_counts, const int *in_offsets, MPI_Datatype in_type, MPI_Comm comm)
{
    return move_among_all(ENTER(), MPIQ_ALLGATHERV, EQUAL(out, out_count, out_type),
                          VARYING(in, in_counts, in_offsets, in_type), comm);
}

int MPI_Alltoall(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                 MPI_Datatype in_type, MPI_Comm comm)
{
    return move_among_all(ENTER(), MPIQ_ALLTOALL, EQUAL(out, out_count, out_type),
                          EQUAL(in, in_count, in_type), comm);
}

int MPI_Alltoallv(const void *out, const int *out_counts, const int *out_offsets,
                  MPI_Datatype out_type, void *in, const int *in_counts, const int *in_offsets,
                  MPI_Datatype in_type, MPI_Comm comm)
{
    return move_among_all(ENTER(), MPIQ_ALLTOALLV, VARYING(out, out_counts, out_offsets, out_type),
                          VARYING(in, in_counts, in_offsets, in_type), comm);
}
