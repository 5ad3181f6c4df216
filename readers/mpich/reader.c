/* The reader for MPICH 4.0 to 5.0 and MVAPICH 4: decides what a process can show, then reads each
 * part. */
#include "readers/reader.h"
#include "readers/mpich/objects.h"
#include "readers/mpich/process.h"

#include <stdio.h>
#include <string.h>

#define USE_THE_RECORDER "relaunch the job under `mpiq run`, which records them for any MPI"

enum { STATUS_IGNORE = 1, THREAD_MULTIPLE = 3 };

static bool is_present(const struct target *target)
{
    return mpich_exported_function(target) != 0;
}

static void read_version(struct mpich *mpi)
{
    struct target *target = mpi->target;
    target_string(target, target_symbol(target, "MPII_Version_string"), mpi->version,
                  sizeof mpi->version);
    const char *name =
        target_symbol(target, "MPIDI_POSIX_eager_mvp_shm_global") ? "MVAPICH" : "MPICH";
    snprintf(mpi->model->runtime, sizeof mpi->model->runtime, "%s%s%s", name,
             mpi->version[0] ? " " : "", mpi->version);
}

static const char *advice_for_unknown_build(struct mpich *mpi)
{
    if (mpi->has_standard_abi)
        return "the program uses MPICH's library for the standard ABI, libmpi_abi, whose queues "
               "cannot be read; " USE_THE_RECORDER;
    char device[8];
    target_string(mpi->target, target_symbol(mpi->target, "MPII_Version_device"), device,
                  sizeof device);
    if (strncmp(device, "ch3", 3) == 0)
        return "this MPICH was built with the ch3 device, and only ch4's queues can be read; to "
               "see the queues, " USE_THE_RECORDER;
    if (mpi->target->pointer_size == 8 &&
        (mpi->version[0] == '4' || !strncmp(mpi->version, "5.0", 3)))
        return "no known layout fits this MPICH: it was built with unusual options, or its memory "
               "is damaged. Install its debug information or, to see the queues, " USE_THE_RECORDER;
    return "this MPI is of the MPICH family, but no known layout fits it: only 64-bit MPICH 4.0 to "
           "5.0 and MVAPICH 4 can be read, and not Intel MPI or Cray MPICH. To see the "
           "queues, " USE_THE_RECORDER;
}

/* MPI_Finalize runs the callbacks of MPI_COMM_SELF and MPI_COMM_WORLD, forgets both, and only then
 * waits for the other ranks. At its very end it resets the state. */
static enum problem read_phase(struct mpich *mpi)
{
    struct model *model = mpi->model;
    struct view process = mpich_process(mpi);
    int state = view_int(&process, PROCESS_STATE);
    if (state != PROCESS_STATE_RUNNING)
        return state == PROCESS_STATE_NONE && mpi->world ? PROBLEM_FINALIZED
                                                         : PROBLEM_UNINITIALIZED;
    if (mpi->world && !view_pointer(&process, mpi->layout.process.world))
        model->flags |= MPIDBG_PROCESS_INFO_FINALIZING;
    model->world_rank = view_int(&process, PROCESS_RANK);
    model->world_size = view_int(&process, PROCESS_JOB_SIZE);
    mpi->tag_bits = view_int(&process, mpi->layout.process.attributes + PROCESS_TAG_BITS);
    mpi->tag_ub = view_int(&process, mpi->layout.process.attributes + PROCESS_TAG_UB);
    return process.error;
}

/* Finds the layout and the phase. On failure, the model says why. */
static bool begin(struct mpich *mpi, struct target *target, struct model *model)
{
    *mpi = (struct mpich){.target = target, .model = model, .queues = EXTENT_WHOLE};
    read_version(mpi);
    enum problem problem = mpich_find_layout(mpi);
    if (!problem)
        problem = read_phase(mpi);
    model->phase = !problem                           ? MPIDBG_PHASE_INITIALIZED
                   : problem == PROBLEM_UNINITIALIZED ? MPIDBG_PHASE_UNINITIALIZED
                   : problem == PROBLEM_FINALIZED     ? MPIDBG_PHASE_FINALIZED
                                                      : MPIDBG_PHASE_UNKNOWN;
    model_note_problem(model, problem,
                       problem == PROBLEM_UNKNOWN_BUILD ? advice_for_unknown_build(mpi) : NULL);
    return !problem;
}

/* MPIR_ThreadInfo has the level, and then the main thread's pthread_t. In a stripped library it is
 * the only such pair just before MPIR_Process, which the same source file defines. */
int mpich_thread_level(struct mpich *mpi)
{
    enum { INFO_LEVEL = 0, INFO_MAIN_THREAD = 8, INFO_SIZE = 24 };
    mqs_taddr_t address = target_symbol(mpi->target, "MPIR_ThreadInfo");
    struct view info = view_at(
        mpi->target, address ? address : mpi->process - mpi->thread_info_distance, INFO_SIZE);
    if (!address)
        view_require(&info, !view_at(mpi->target, view_pointer(&info, INFO_MAIN_THREAD), 8).error);
    uint64_t level = view_unsigned(&info, INFO_LEVEL, 8);
    return level > THREAD_MULTIPLE || info.error ? MPIDBG_UNKNOWN : (int)level;
}

static bool may_have_thread_multiple(struct mpich *mpi)
{
    int level = mpich_thread_level(mpi);
    if (level == THREAD_MULTIPLE || level == MPIDBG_UNKNOWN)
        return true;
    /* A session may have asked for more than MPI_Init did. */
    mqs_taddr_t sessions = mpich_find_pool(mpi, "MPIR_Session_mem", MPICH_SESSION, 0);
    return mpich_pool_was_used(mpi, sessions);
}

static void state_capabilities(struct mpich *mpi)
{
    struct model *model = mpi->model;
    if (may_have_thread_multiple(mpi))
        model->flags |= MPIDBG_PROCESS_INFO_THREAD_MULTIPLE;
    model->capabilities[MPIDBG_OBJECT_COMM] =
        MPIDBG_COMM_CAP_BASIC | MPIDBG_COMM_CAP_STRING_NAMES | MPIDBG_COMM_CAP_REQUEST_LIST |
        (mpi->layout.series >= 41 ? MPIDBG_COMM_CAP_FREED_HANDLE : 0);
    model->capabilities[MPIDBG_OBJECT_REQUEST] = MPIDBG_REQUEST_CAP_BASIC;
    model->capabilities[MPIDBG_OBJECT_STATUS] = MPIDBG_STATUS_CAP_BASIC;
    model->capabilities[MPIDBG_OBJECT_ERRHANDLER] =
        MPIDBG_ERRH_CAP_BASIC | MPIDBG_ERRH_CAP_STRING_NAMES;
}

static void name_predefined(struct mpich *mpi)
{
    struct model *model = mpi->model;
    struct view process = mpich_process(mpi);
    struct view parent =
        view_at(mpi->target, view_pointer(&process, mpi->layout.process.world + PROCESS_PARENT), 4);
    model_add_predefined(model, MPIDBG_OBJECT_COMM, "MPI_COMM_WORLD", MPICH_COMM_WORLD);
    model_add_predefined(model, MPIDBG_OBJECT_COMM, "MPI_COMM_SELF", MPICH_COMM_SELF);
    model_add_predefined(model, MPIDBG_OBJECT_COMM, "MPI_COMM_NULL", MPICH_COMM_NULL);
    if (!parent.error)
        model_add_predefined(model, MPIDBG_OBJECT_COMM, "MPI_COMM_PARENT",
                             view_unsigned(&parent, MPICH_OBJECT_HANDLE, 4));
    model_add_predefined(model, MPIDBG_OBJECT_REQUEST, "MPI_REQUEST_NULL", MPICH_REQUEST_NULL);
    model_add_predefined(model, MPIDBG_OBJECT_STATUS, "MPI_STATUS_IGNORE", STATUS_IGNORE);
    mpich_name_errhandlers(mpi);
}

static bool has_foreign_member(const int_list *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->items[i] == MPIDBG_UNKNOWN)
            return true;
    return false;
}

/* A job on one node leaves its network layer idle, so it can be read whichever layer that is. */
static bool uses_network(struct mpich *mpi, int ranks_on_node)
{
    if (ranks_on_node < mpi->model->world_size || mpi->layout.request.is_local == LAYOUT_ABSENT)
        return true;
    for (size_t i = 0; i < mpi->comms.count; i++) {
        const struct mpich_comm *comm = &mpi->comms.items[i];
        if (has_foreign_member(&comm->remote_group) ||
            (comm->group.items != mpi->world_group.items && has_foreign_member(&comm->group)))
            return true;
    }
    for (size_t i = 0; i < mpi->request_network.count; i++) {
        struct mpich_request *request =
            &mpi->requests.items[mpi->request_network.items[i].position];
        if (!request->is_explained && !(request->shown_as && request->shown_as->has_twin))
            return true;
    }
    return false;
}

static void read_network(struct mpich *mpi)
{
    struct model *model = mpi->model;
    if (!mpich_read_over_ucx(mpi) && !mpich_read_over_ofi(mpi)) {
        mpi->queues = EXTENT_UNKNOWN;
        model_note_problem(model, PROBLEM_HIDDEN_QUEUES,
                           "MPICH leaves its queues to a network library here, in which they were "
                           "not found; " USE_THE_RECORDER);
    }
    if (mpi->network_name[0]) {
        size_t length = strlen(model->runtime);
        snprintf(model->runtime + length, sizeof model->runtime - length, " over %s",
                 mpi->network_name);
    }
    model->flags |= mpi->network_flags;
}

/* Gives whether the digest of progress covers every way by which messages move. */
static bool read_queues(struct mpich *mpi)
{
    struct model *model = mpi->model;
    struct view process = mpich_process(mpi);
    int ranks_on_node = view_int(&process, PROCESS_LOCAL_SIZE), own_flags = 0;
    bool has_own_transport = mpi->layout.request.is_local != LAYOUT_ABSENT, is_seen = true;
    mpich_list_requests(mpi);
    if (model->requests.extent != EXTENT_WHOLE || model->comms.extent != EXTENT_WHOLE)
        mpi->queues = EXTENT_PARTIAL;
    if (has_own_transport)
        own_flags = mpich_read_shared_memory(mpi, &is_seen);
    mpich_read_own_lists(mpi);
    bool with_network = uses_network(mpi, ranks_on_node);
    if (with_network)
        read_network(mpi);
    mpich_add_requests(mpi);

    /* A rank that is alone on its node gets only its own messages through shared memory. */
    if (has_own_transport && (ranks_on_node > 1 || !with_network))
        own_flags |= MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL;
    if (own_flags)
        model->flags = (model->flags & ~MPIDBG_PROCESS_INFO_INBOUND_DRAINED) | own_flags;
    return is_seen || ranks_on_node == 1;
}

static void state_what_was_seen(struct mpich *mpi)
{
    struct model *model = mpi->model;
    for (size_t i = 0; i < model->comms.count; i++)
        for (int queue = 0; queue < MODEL_QUEUES; queue++)
            model->comms.items[i].queues[queue].extent = queue == mqs_unexpected_messages &&
                                                                 mpi->has_unread_messages &&
                                                                 mpi->queues == EXTENT_WHOLE
                                                             ? EXTENT_PARTIAL
                                                             : mpi->queues;
    if (mpi->queues != EXTENT_UNKNOWN)
        model->flags |=
            MPIDBG_PROCESS_INFO_SEES_QUEUES | MPIDBG_PROCESS_INFO_SEES_COLLECTIVE_MESSAGES;
    if (model->requests.extent == EXTENT_WHOLE)
        model->flags |= MPIDBG_PROCESS_INFO_SEES_ALL_REQUESTS;
    if (mpi->unplaced_messages)
        model_add_pair(model, &model->vendor, "messages_without_communicator", "%d",
                       mpi->unplaced_messages);
}

static void read_details(struct mpich *mpi)
{
    mpich_mark_freed_comms(mpi);
    mpich_mark_windows_comms(mpi);
    mpich_read_errhandlers(mpi);
    for (size_t i = 0; i < mpi->comms.count; i++)
        if (!mpi->comms.items[i].is_inner)
            mpich_read_attributes(mpi, &mpi->comms.items[i]);
    mpich_read_objects(mpi);
}

/* Whether there are queues depends on the requests and the network, so DEPTH_PROCESS reads them. */
static void read_model(struct target *target, enum depth depth, struct model *model)
{
    struct mpich mpi;
    if (!begin(&mpi, target, model))
        return;
    state_capabilities(&mpi);
    name_predefined(&mpi);
    if (depth == DEPTH_SUMMARY)
        return;
    mpich_read_comms(&mpi);
    bool sees_progress = read_queues(&mpi);
    state_what_was_seen(&mpi);
    uint64_t progress = model->progress; /* It must not depend on the depth. */
    if (depth == DEPTH_ALL)
        read_details(&mpi);
    model->progress = progress;
    model->has_progress =
        sees_progress && (!model->problem || (model->problem == PROBLEM_UNREAD_MESSAGES &&
                                              mpi.queues == EXTENT_WHOLE));
}

static enum problem read_status_at(struct target *target, mqs_taddr_t address,
                                   struct mpidbg_status_t *status)
{
    struct mpich mpi;
    struct model *model = model_create(target->host->basic); /* only to hear of a problem */
    enum problem problem = !model                       ? PROBLEM_NO_MEMORY
                           : begin(&mpi, target, model) ? PROBLEM_NONE
                                                        : model->problem;
    model_release(model);
    if (problem)
        return problem;
    if (address == STATUS_IGNORE) {
        *status = (struct mpidbg_status_t){MPIDBG_UNKNOWN, MPIDBG_UNKNOWN, MPIDBG_UNKNOWN,
                                           MPIDBG_UNKNOWN, MPIDBG_STATUS_INFO_PREDEFINED};
        return PROBLEM_NONE;
    }
    struct view view = view_at(target, address, MPICH_STATUS_SIZE);
    *status = mpich_status(&view, 0);
    /* Calls that give one status leave MPI_ERROR alone, so it proves nothing. */
    bool plausible = status->source >= MPIDBG_PROC_NULL && status->source < MODEL_MAX_RANKS &&
                     status->tag >= MPIDBG_ANY && status->bytes >> 46 == 0;
    return view.error ? view.error : plausible ? PROBLEM_NONE : PROBLEM_NOT_FOUND;
}

/* Only files are in no list. Without all the communicators, a file cannot be told from garbage. */
static enum problem read_unlisted_file(struct target *target, enum mpidbg_object_kind_t kind,
                                       mqs_taddr_t handle, struct model *model)
{
    if (kind != MPIDBG_OBJECT_FILE || mpich_read_file(target, handle, model))
        return PROBLEM_NONE;
    return model->comms.extent == EXTENT_WHOLE ? PROBLEM_NOT_FOUND : PROBLEM_NONE;
}

const struct reader mpich_reader = {is_present, read_model, read_status_at, NULL,
                                    read_unlisted_file};
