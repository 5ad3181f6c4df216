/* The life of a communicator, and the calls that ask about one. */
#include "sample_runtime/comm.h"

#include "sample_runtime/errors.h"
#include "sample_runtime/matching.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t comm_propose_id(void)
{
    static uint64_t proposals;
    return ++proposals * mpiq_registry.world_size + mpiq_registry.world_rank;
}

static struct mpiq_group copy_group(struct mpiq_group group)
{
    group.ranks = duplicate(group.ranks, group.size * sizeof *group.ranks);
    return group;
}

struct comm *comm_create(const struct comm *parent, uint64_t id, struct mpiq_group group,
                         struct mpiq_group remote)
{
    static int next_fortran_handle = 1;
    struct comm *comm = allocate(sizeof *comm);
    comm->handle = (MPI_Comm)comm;
    comm->references = 1;

    struct mpiq_comm *record = &comm->record;
    mpiq_comm_init(record);
    record->handle = (uintptr_t)comm->handle;
    record->fortran_handle = next_fortran_handle++;
    record->id = id;
    record->group = copy_group(group);
    record->rank = group_rank_of(&group, mpiq_registry.world_rank);
    if (remote.size) {
        record->remote_group = copy_group(remote);
        record->flags = MPIDBG_COMM_INFO_INTERCOMM;
    }
    errors_assign(comm, parent ? parent->record.errhandler : (uintptr_t)MPI_ERRORS_ARE_FATAL);
    mpiq_append(&mpiq_registry.comms, &record->link);
    matching_open(comm);
    return comm;
}

static struct comm *predefine(MPI_Comm handle, const char *name, uint64_t id, const int32_t *ranks,
                              int size)
{
    struct mpiq_group group = {.ranks = ranks, .size = size};
    struct comm *comm = comm_create(NULL, id, group, (struct mpiq_group){0});
    comm->handle = handle;
    comm->record.handle = (uintptr_t)handle;
    comm->record.flags = MPIDBG_COMM_INFO_PREDEFINED;
    snprintf(comm->record.name, MPI_MAX_OBJECT_NAME, "%s", name);
    return comm;
}

void comm_init_predefined(void)
{
    int size = mpiq_registry.world_size;
    int32_t *everyone = allocate(size * sizeof *everyone);
    for (int rank = 0; rank < size; rank++)
        everyone[rank] = rank;
    attributes_init_predefined(predefine(MPI_COMM_WORLD, "MPI_COMM_WORLD", 0, everyone, size));
    predefine(MPI_COMM_SELF, "MPI_COMM_SELF", comm_propose_id(), &mpiq_registry.world_rank, 1);
    free(everyone);
}

static void comm_destroy(struct comm *comm)
{
    mpiq_comm_deinit(&comm->record);
    matching_close(comm);
    topology_free(comm);
    free((void *)comm->record.group.ranks);
    free((void *)comm->record.remote_group.ranks);
    free(comm);
}

/* The latest freed communicators stay listed, and go on counting what arrives. A peer may still
 * wait on one, and only these counters can show that nothing is on its way. */
void comm_release(struct comm *comm)
{
    enum { KEPT = 16 };
    static struct comm *kept[KEPT];
    static unsigned oldest;
    if (--comm->references > 0)
        return;
    comm->record.flags |= MPIDBG_COMM_INFO_FREED_OBJECT;
    comm->record.fortran_handle = MPIDBG_UNKNOWN;
    errors_assign(comm, 0);
    if (kept[oldest])
        comm_destroy(kept[oldest]);
    kept[oldest] = comm;
    oldest = (oldest + 1) % KEPT;
}

struct comm *comm_lookup(MPI_Comm handle)
{
    FOR_EACH (comm, comm, mpiq_registry.comms)
        if (comm->handle == handle && !(comm->record.flags & MPIDBG_COMM_INFO_FREED_HANDLE))
            return comm;
    return NULL;
}

struct comm *comm_find(struct call *call, MPI_Comm handle)
{
    struct comm *comm = comm_lookup(handle);
    if (!require(call, comm, MPI_ERR_COMM))
        return NULL;
    call->error_comm = handle;
    return comm;
}

struct comm *comm_find_intra(struct call *call, MPI_Comm handle)
{
    struct comm *comm = comm_find(call, handle);
    return comm && require(call, !comm->record.remote_group.size, MPI_ERR_COMM) ? comm : NULL;
}

struct comm *comm_find_inter(struct call *call, MPI_Comm handle)
{
    struct comm *comm = comm_find(call, handle);
    return comm && require(call, comm->record.remote_group.size, MPI_ERR_COMM) ? comm : NULL;
}

int MPI_Comm_free(MPI_Comm *handle)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, *handle);
    if (comm && require(call, !(comm->record.flags & MPIDBG_COMM_INFO_PREDEFINED), MPI_ERR_COMM)) {
        attributes_delete_all(call, comm);
        comm->record.flags |= MPIDBG_COMM_INFO_FREED_HANDLE;
        comm_release(comm);
        *handle = MPI_COMM_NULL;
    }
    return leave(call);
}

int MPI_Comm_rank(MPI_Comm handle, int *rank)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm)
        *rank = comm->record.rank;
    return leave(call);
}

int MPI_Comm_size(MPI_Comm handle, int *size)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm)
        *size = comm->record.group.size;
    return leave(call);
}

int MPI_Comm_remote_size(MPI_Comm handle, int *size)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find_inter(call, handle);
    if (comm)
        *size = comm->record.remote_group.size;
    return leave(call);
}

int MPI_Comm_test_inter(MPI_Comm handle, int *flag)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm)
        *flag = comm->record.remote_group.size > 0;
    return leave(call);
}

static int compare_groups(const struct mpiq_group *first, const struct mpiq_group *second)
{
    int result = first->size == second->size ? MPI_CONGRUENT : MPI_UNEQUAL;
    for (int rank = 0; rank < first->size && result != MPI_UNEQUAL; rank++) {
        int other = group_rank_of(second, first->ranks[rank]);
        if (other != rank)
            result = other == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    }
    return result;
}

int MPI_Comm_compare(MPI_Comm first_handle, MPI_Comm second_handle, int *result)
{
    struct call *call = ENTER();
    struct comm *first = comm_find(call, first_handle), *second = comm_find(call, second_handle);
    if (first && second) {
        int local = compare_groups(&first->record.group, &second->record.group);
        int remote = compare_groups(&first->record.remote_group, &second->record.remote_group);
        *result = first == second ? MPI_IDENT : local > remote ? local : remote;
    }
    return leave(call);
}

int MPI_Comm_set_name(MPI_Comm handle, const char *name)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm)
        snprintf(comm->record.name, MPI_MAX_OBJECT_NAME, "%s", name);
    return leave(call);
}

int MPI_Comm_get_name(MPI_Comm handle, char *name, int *length)
{
    struct call *call = ENTER();
    struct comm *comm = comm_find(call, handle);
    if (comm) {
        *length = strlen(comm->record.name);
        memcpy(name, comm->record.name, *length + 1);
    }
    return leave(call);
}

MPI_Fint MPI_Comm_c2f(MPI_Comm handle)
{
    struct call *call = ENTER();
    struct comm *comm = comm_lookup(handle);
    MPI_Fint number = comm ? comm->record.fortran_handle : 0;
    leave(call);
    return number;
}

MPI_Comm MPI_Comm_f2c(MPI_Fint number)
{
    struct call *call = ENTER();
    MPI_Comm handle = MPI_COMM_NULL;
    FOR_EACH (comm, comm, mpiq_registry.comms)
        if (comm->record.fortran_handle == number)
            handle = comm->handle;
    leave(call);
    return handle;
}
