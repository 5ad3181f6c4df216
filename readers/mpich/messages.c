/* Messages that a matched probe has taken out of a queue. Each is a request of a kind of its own,
 * and the layer that matched it keeps its envelope. */
#include "readers/mpich/objects.h"

/* Values of mpi.h. */
enum { MESSAGE_NULL = MPICH_REQUEST_NULL, MESSAGE_NO_PROC = 0x6c000000 };

static void add_predefined(struct mpich *mpi)
{
    mpich_add_predefined(mpi, MPIDBG_OBJECT_MESSAGE, MESSAGE_NULL, "MPI_MESSAGE_NULL",
                         MPIDBG_OBJECT_INFO_NULL);
    struct model_object *none =
        mpich_add_predefined(mpi, MPIDBG_OBJECT_MESSAGE, MESSAGE_NO_PROC, "MPI_MESSAGE_NO_PROC", 0);
    if (none)
        none->message = (struct mpidbg_matched_message_t){
            .source = MPIDBG_PROC_NULL, .world_source = MPIDBG_PROC_NULL, .tag = MPIDBG_ANY};
}

/* ch4's own lists and libfabric leave the envelope in the request's status. */
static enum problem read_envelope(struct mpich *mpi, struct mpich_request *probe,
                                  struct mpich_envelope *envelope, int64_t *bytes)
{
    const struct mpich_comm *comm = probe->comm;
    if (comm && !comm->is_inter && comm->group.count == 1)
        return mpich_read_probed_from_self(mpi, probe, envelope, bytes);
    enum problem problem = mpich_is_own_message(mpi, probe)
                               ? PROBLEM_NOT_FOUND
                               : mpich_read_probed_over_ucx(mpi, probe, envelope, bytes);
    if (problem != PROBLEM_NOT_FOUND)
        return problem;
    struct mpidbg_status_t status = mpich_status(&probe->view, mpi->layout.request.status);
    envelope->rank = status.source;
    envelope->tag = status.tag;
    *bytes = status.bytes;
    return comm ? probe->view.error : PROBLEM_DAMAGED;
}

static void read_message(struct mpich *mpi, struct mpich_request *probe)
{
    struct model_object *object = mpich_add_object(mpi, MPIDBG_OBJECT_MESSAGE, probe->handle);
    struct mpich_envelope envelope = {.context = MPIDBG_UNKNOWN};
    int64_t bytes = MPIDBG_UNKNOWN;
    if (!object || read_envelope(mpi, probe, &envelope, &bytes) || envelope.rank < 0 ||
        envelope.tag < 0 || bytes < 0)
        return;
    const struct mpich_comm *comm =
        probe->comm ? probe->comm : mpich_comm_of_context(mpi, envelope.context);
    const struct model_comm *shown = mpich_owner(mpi, comm);
    object->message = (struct mpidbg_matched_message_t){
        .bytes = bytes,
        .comm = shown ? shown->handle : 0,
        .source = envelope.rank,
        .world_source = mpich_world_rank(comm, envelope.rank),
        .tag = envelope.tag,
    };
}

/* Each try of a probe over libfabric has a request, which gains a reference if it finds one. */
static bool is_still_probing(struct mpich *mpi, struct mpich_request *probe)
{
    const struct mpich_comm *comm = probe->comm;
    return comm && (comm->is_inter || comm->group.count > 1) && !mpich_is_own_message(mpi, probe) &&
           view_int(&probe->view, MPICH_OBJECT_REFERENCES) == 1;
}

void mpich_read_messages(struct mpich *mpi)
{
    mpi->model->capabilities[MPIDBG_OBJECT_MESSAGE] =
        MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_CONTENTS;
    mpi->model->objects[MPIDBG_OBJECT_MESSAGE].extent = mpi->model->requests.extent;
    add_predefined(mpi);
    for (size_t i = 0; i < mpi->requests.count; i++) {
        struct mpich_request *request = &mpi->requests.items[i];
        if (request->kind == MPICH_REQUEST_MATCHED_PROBE && !is_still_probing(mpi, request))
            read_message(mpi, request);
    }
}
