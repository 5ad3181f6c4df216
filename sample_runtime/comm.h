/* Communicators. */
#ifndef MPIQ_SAMPLE_COMM_H
#define MPIQ_SAMPLE_COMM_H

#include "sample_runtime/call.h"
#include "sample_runtime/records.h"

/* It owns the arrays of its groups and its topology. */
struct comm {
    struct mpiq_comm record;
    MPI_Comm handle;
    int references; /* the program's handle, and each request */
};

void comm_init_predefined(void);

/* NULL unless the program holds this handle. The comm_find functions also note the error, and give
 * NULL too if the call has one already. */
struct comm *comm_lookup(MPI_Comm handle);
struct comm *comm_find(struct call *call, MPI_Comm handle);
struct comm *comm_find_intra(struct call *call, MPI_Comm handle);
struct comm *comm_find_inter(struct call *call, MPI_Comm handle);

/* The group whose ranks name the peers of sends and receives. */
static inline const struct mpiq_group *comm_peers(const struct comm *comm)
{
    return comm->record.remote_group.size ? &comm->record.remote_group : &comm->record.group;
}

/* A number that no other call gives, in any process. Members agree on one of theirs. */
uint64_t comm_propose_id(void);

/* Copies the groups. `remote` is of size 0 for an intracommunicator. */
struct comm *comm_create(const struct comm *parent, uint64_t id, struct mpiq_group group,
                         struct mpiq_group remote);

/* A whole collective call on `parent`. Sets *made, and gives NULL for MPI_UNDEFINED. */
struct comm *comm_split(struct call *call, struct comm *parent, int color, int key, MPI_Comm *made);

void comm_release(struct comm *comm);

void groups_init(void);

/* The position of a world rank in a group, or MPI_UNDEFINED. */
int group_rank_of(const struct mpiq_group *group, int world_rank);
const struct mpiq_group *group_find(struct call *call, MPI_Group handle);

void topology_copy(struct comm *to, const struct comm *from);
void topology_free(struct comm *comm);

void attributes_init_predefined(struct comm *world);
void attributes_copy(struct call *call, struct comm *to, struct comm *from);
void attributes_delete_all(struct call *call, struct comm *comm);

#endif
