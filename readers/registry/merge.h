/* Joins the recorder's model of a process, `recorded`, to the model of the MPI's own structures,
 * `own`. docs/recorder.md says which of the two each fact comes from.
 *
 * Each step rewrites the `handle` of the recorded objects that it joins to the handle that they
 * have in `own`. The index of `recorded` is left as it was, so looking an object up by its recorded
 * handle translates that handle. */
#ifndef MPIQ_READERS_REGISTRY_MERGE_H
#define MPIQ_READERS_REGISTRY_MERGE_H

#include "readers/reader.h"

/* If the MPI counts its own messages, its ids, counters and queues are complete without the
 * recorder's. If it does not, the recorder's are added. */
static inline bool merge_adds_counters(const struct model *own)
{
    return !(own->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING);
}

/* The handle in `own` of a recorded communicator; 0 stays 0. */
static inline mqs_taddr_t merged_comm_handle(const struct model *recorded, mqs_taddr_t handle)
{
    const struct model_comm *comm = model_find_comm(recorded, handle);
    return comm ? comm->handle : handle;
}

/* Both need `own` finished, and leave it unfinished. Communicators come first. A recorded request
 * that has no place in `own` gets the handle 0. */
void merge_comms(struct model *own, struct model *recorded);
void merge_requests(struct model *own, struct model *recorded);

#endif
