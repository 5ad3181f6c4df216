/* Collectives, made of ordinary sends and receives that debuggers see as internal operations. Each
 * kind has a tag of its own, so mismatched calls wait for each other and do not mix their data. */
#ifndef MPIQ_SAMPLE_COLLECTIVES_H
#define MPIQ_SAMPLE_COLLECTIVES_H

#include "sample_runtime/matching.h"

/* Where the data for, or from, each peer lies. */
struct blocks {
    struct data first;           /* the block of peer 0, unless there are `counts` */
    int64_t stride;              /* between blocks, in items */
    const int *counts, *offsets; /* in items; NULL if the blocks are equal */
};

/* The same block for every peer. */
static inline struct blocks same_block(struct data data)
{
    return (struct blocks){.first = data};
}

static inline struct blocks one_block(const void *data, int64_t bytes)
{
    return same_block((struct data){data, bytes, NULL});
}

static inline struct blocks equal_blocks(const void *data, int64_t bytes)
{
    return (struct blocks){.first = {data, bytes, NULL}, .stride = bytes};
}

/* Counts the collective and shows the call. `root` may be MPIDBG_UNKNOWN; for `bytes` see
 * struct mpidbg_call_t. The functions below work between the two, on this communicator. */
void collective_begin(struct call *call, struct comm *comm, enum mpiq_collective_kind kind,
                      int root, int64_t bytes);
void collective_end(struct call *call, enum mpiq_collective_kind kind);

enum { EVERYONE = -1, NOBODY = -2 };

/* Sends to `to` and receives from `from`, each a rank or one of the above, and waits for all. */
void exchange(struct call *call, struct blocks out, int to, struct blocks in, int from);

void broadcast(struct call *call, void *data, int64_t bytes, int root);

/* For MPI_Intercomm_create, whose leaders meet on another communicator. */
void exchange_with_leader(struct call *call, struct comm *bridge, int leader, int tag,
                          const void *out, void *in, int64_t bytes);

/* Shows the call as MPI_Finalize, and waits until all ranks are in it. */
void collective_finalize(struct call *call, struct comm *world);

#endif
