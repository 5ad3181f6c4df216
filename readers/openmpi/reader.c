/* The reader for Open MPI 4.1 and 5.0: decides what a process can show, then reads each part. */
#include "readers/reader.h"
#include "readers/openmpi/objects.h"
#include "readers/openmpi/over_ucx.h"

#include <stdio.h>
#include <string.h>

#define USE_THE_RECORDER "relaunch the job under `mpiq run`, which records them for any MPI"

/* ompi_mpi_state_t */
enum { STATE_NEW, STATE_STARTING, STATE_RUNNING, STATE_ENDING, STATE_PAST_CALLBACKS, STATE_ENDED };

static bool is_present(const struct target *target)
{
    return target_symbol(target, "ompi_mpi_communicators") != 0;
}

static struct view global(struct target *target, const char *symbol, size_t size)
{
    return view_at(target, target_symbol(target, symbol), size);
}

static void read_version(struct target *target, struct model *model)
{
    char version[32];
    target_string(target, target_symbol(target, "ompi_version_string"), version, sizeof version);
    snprintf(model->runtime, sizeof model->runtime, "Open MPI%s%s", version[0] ? " " : "", version);
}

/* Open MPI 5 counts MPI_Init among its sessions. A count that cannot be read may be any. */
static bool has_open_session(struct target *target, int state)
{
    struct view count = global(target, "ompi_instance_count", 4);
    int of_init = state > STATE_NEW && state < STATE_ENDED;
    return count.address && (view_int(&count, 0) > of_init || count.error);
}

static void explain_uninitialized(struct target *target, struct model *model, int state)
{
    bool only_sessions = state != STATE_STARTING && has_open_session(target, state);
    model->phase = only_sessions ? MPIDBG_PHASE_UNKNOWN : MPIDBG_PHASE_UNINITIALIZED;
    model_note_problem(model, PROBLEM_UNINITIALIZED,
                       only_sessions
                           ? "the process uses MPI sessions without MPI_Init, and its queues "
                             "cannot be read; `mpiq stacks` still works"
                           : NULL);
}

/* A later release may keep its structures' sizes and change their meaning. A packager can replace
 * the version string, so the layout is checked against the components' versions too. */
static bool is_later_release(struct target *target)
{
    char version[8];
    target_string(target, target_symbol(target, "ompi_version_string"), version, sizeof version);
    return version[0] >= '6' && version[0] <= '9' && version[1] == '.';
}

/* Finds the layout and the world. On failure, the model says why. */
static bool begin(struct openmpi *mpi, struct target *target, struct model *model)
{
    *mpi = (struct openmpi){.opal.target = target, .target = target, .model = model};
    mpi->layout = &mpi->opal.layout;
    if (is_later_release(target)) {
        model->phase = MPIDBG_PHASE_UNKNOWN;
        model_note_problem(
            model, PROBLEM_UNKNOWN_BUILD,
            "mpiq reads the structures of Open MPI 4.1 and 5.0, and not those of "
            "Open MPI 6 or later. `mpiq stacks` still works; to see the queues, " USE_THE_RECORDER);
        return false;
    }
    struct view state_view = global(target, "ompi_mpi_state", 4);
    int state = view_int(&state_view, 0);
    view_require(&state_view, state >= STATE_NEW && state <= STATE_ENDED);
    bool has_session = has_open_session(target, state);
    if (state_view.address && !state_view.error &&
        (state < STATE_RUNNING || (state == STATE_ENDED && has_session))) {
        explain_uninitialized(target, model, state);
        return false;
    }
    if (state_view.address && state_view.error) {
        model_note_problem(model, state_view.error, NULL);
        return false;
    }

    bool fits = state != STATE_ENDED && openmpi_find_layout(mpi);
    enum problem problem = fits ? openmpi_read_world(mpi) : PROBLEM_UNKNOWN_BUILD;
    /* After its wait for the other ranks, MPI_Finalize takes the structures apart. */
    if (problem && (state == STATE_ENDED || (state == STATE_PAST_CALLBACKS && fits)))
        problem = PROBLEM_FINALIZED;
    model->phase = problem == PROBLEM_FINALIZED ? MPIDBG_PHASE_FINALIZED
                   : state_view.address         ? MPIDBG_PHASE_INITIALIZED
                                                : MPIDBG_PHASE_UNKNOWN;
    /* A session outlives MPI_Finalize, and may have been granted a higher thread level than the
     * one that Open MPI keeps. Without one, every call that communicates is refused from here on,
     * also in the callbacks that are still to run. */
    if (has_session)
        model->flags |= MPIDBG_PROCESS_INFO_THREAD_MULTIPLE;
    else if (state == STATE_PAST_CALLBACKS)
        model->flags |= MPIDBG_PROCESS_INFO_FINALIZING;
    model_note_problem(
        model, problem,
        problem == PROBLEM_UNKNOWN_BUILD
            ? "no known layout fits this Open MPI: it is not 4.1 or 5.0, or is a stripped "
              "build with unusual options, or its memory is damaged. Install its debug "
              "information or, to see the queues, " USE_THE_RECORDER
            : NULL);
    return !problem;
}

/* ob1 matches messages in Open MPI's own memory, and the ucx layer in UCX's. */
static bool has_queues(struct openmpi *mpi)
{
    const struct openmpi_layout *layout = mpi->layout;
    char name[OPENMPI_NAME_WIDTH];
    struct view pml =
        global(mpi->target, "mca_pml_base_selected_component", layout->component.size);
    view_text(&pml, layout->component.name, sizeof name, name, sizeof name);
    model_add_pair(mpi->model, &mpi->model->vendor, "pml", "%s", name);
    mpi->is_over_ucx = strcmp(name, "ucx") == 0;
    if (mpi->is_over_ucx)
        return openmpi_fits_ucx(mpi);
    if (strcmp(name, "ob1") == 0 && openmpi_fits_ob1(mpi))
        return true;
    if (strcmp(name, "ob1") == 0)
        model_note_problem(
            mpi->model, PROBLEM_UNKNOWN_BUILD,
            "this Open MPI's ob1 layer is damaged, or was built with another matching "
            "engine; to see the queues, " USE_THE_RECORDER);
    else
        model_note_problem(
            mpi->model, PROBLEM_HIDDEN_QUEUES,
            "Open MPI uses its CM layer here, or another that leaves the queues to the "
            "network library; " USE_THE_RECORDER ", or with `--mca pml ob1`");
    return false;
}

static void add_predefined_from(struct openmpi *mpi, struct opal_array table,
                                enum mpidbg_object_kind_t kind, const char *const *names)
{
    for (size_t i = 0; names[i]; i++)
        if (opal_array_item(&table, i))
            model_add_predefined(mpi->model, kind, names[i], opal_array_item(&table, i));
}

/* The objects' own symbols may name a copy that the executable has replaced; the tables do not. */
static void read_predefined(struct openmpi *mpi)
{
    static const char *const comms[] = {"MPI_COMM_WORLD", "MPI_COMM_SELF", "MPI_COMM_NULL", NULL};
    static const char *const requests[] = {"MPI_REQUEST_NULL", NULL};
    const char *const errhandlers[] = {
        "MPI_ERRHANDLER_NULL", "MPI_ERRORS_ARE_FATAL", "MPI_ERRORS_RETURN",
        is_openmpi_5(mpi->layout) ? "MPI_ERRORS_ABORT" : "MPI::ERRORS_THROW_EXCEPTIONS", NULL};
    struct view parent = global(mpi->target, "ompi_mpi_comm_parent", mpi->target->pointer_size);
    add_predefined_from(mpi, mpi->comm_table, MPIDBG_OBJECT_COMM, comms);
    if (view_pointer(&parent, 0))
        model_add_predefined(mpi->model, MPIDBG_OBJECT_COMM, "MPI_COMM_PARENT",
                             view_pointer(&parent, 0));
    add_predefined_from(mpi, opal_array(&mpi->opal, "ompi_request_f_to_c_table"),
                        MPIDBG_OBJECT_REQUEST, requests);
    add_predefined_from(mpi, opal_array(&mpi->opal, "ompi_errhandler_f_to_c_table"),
                        MPIDBG_OBJECT_ERRHANDLER, errhandlers);
    model_add_predefined(mpi->model, MPIDBG_OBJECT_STATUS, "MPI_STATUS_IGNORE", 0);
}

static void state_capabilities(struct openmpi *mpi, bool with_queues)
{
    struct model *model = mpi->model;
    struct view threaded = global(mpi->target, "ompi_mpi_thread_multiple", 1);
    if (view_bool(&threaded, 0) || threaded.error)
        model->flags |= MPIDBG_PROCESS_INFO_THREAD_MULTIPLE;
    /* With fault tolerance, any rank can end every wait by revoking a communicator. */
    struct view tolerant = global(mpi->target, "ompi_ftmpi_enabled", 1);
    if (tolerant.address && view_bool(&tolerant, 0))
        model->flags |= MPIDBG_PROCESS_INFO_UNMODELLED;
    if (with_queues)
        model->flags |= (mpi->is_over_ucx ? MPIDBG_PROCESS_INFO_SEES_QUEUES
                                          : MPIDBG_PROCESS_INFO_SEES_MATCHING) |
                        MPIDBG_PROCESS_INFO_SEES_COLLECTIVE_MESSAGES;
    model->capabilities[MPIDBG_OBJECT_COMM] =
        MPIDBG_COMM_CAP_BASIC | MPIDBG_COMM_CAP_STRING_NAMES | MPIDBG_COMM_CAP_WINDOW_LIST |
        MPIDBG_COMM_CAP_FILE_LIST | (with_queues ? MPIDBG_COMM_CAP_REQUEST_LIST : 0) |
        (with_queues && !mpi->is_over_ucx ? MPIDBG_COMM_CAP_FREED_HANDLE : 0);
    model->capabilities[MPIDBG_OBJECT_REQUEST] = with_queues ? MPIDBG_REQUEST_CAP_BASIC : 0;
    model->capabilities[MPIDBG_OBJECT_STATUS] = MPIDBG_STATUS_CAP_BASIC;
    model->capabilities[MPIDBG_OBJECT_ERRHANDLER] =
        MPIDBG_ERRH_CAP_BASIC | MPIDBG_ERRH_CAP_STRING_NAMES | MPIDBG_ERRH_CAP_FREED_HANDLE |
        MPIDBG_ERRH_CAP_HANDLE_LIST;
}

static void read_details(struct openmpi *mpi)
{
    struct model *model = mpi->model;
    openmpi_read_other_requests(mpi);
    if (model->requests.extent == EXTENT_WHOLE && !openmpi_may_hide_requests(mpi))
        model->flags |= MPIDBG_PROCESS_INFO_SEES_ALL_REQUESTS;
    if (openmpi_may_hide_collectives(mpi))
        model->flags &= ~MPIDBG_PROCESS_INFO_SEES_COLLECTIVE_MESSAGES;
    openmpi_read_waits(mpi);
    openmpi_mark_freed_comms(mpi);
    openmpi_read_errhandlers(mpi);
    for (size_t i = 0; i < model->comms.count; i++) {
        struct model_comm *comm = &model->comms.items[i];
        openmpi_read_topology(mpi, comm);
        openmpi_read_attributes(mpi, comm);
        model_add_pair(model, &comm->vendor, "context_index", "%u", mpi->notes.items[i].index);
    }
}

static void read_model(struct target *target, enum depth depth, struct model *model)
{
    struct openmpi mpi;
    read_version(target, model);
    if (!begin(&mpi, target, model))
        return;
    bool with_queues = has_queues(&mpi);
    state_capabilities(&mpi, with_queues);
    if (depth != DEPTH_QUEUES)
        read_predefined(&mpi);
    if (depth <= DEPTH_PROCESS)
        return;
    openmpi_read_comms(&mpi);
    openmpi_read_windows_and_files(&mpi);
    if (with_queues && mpi.is_over_ucx)
        openmpi_read_over_ucx(&mpi);
    else if (with_queues)
        ob1_read_requests(&mpi);
    if (depth == DEPTH_ALL)
        read_details(&mpi);
    model->has_progress = with_queues && !model->problem;
    openmpi_read_objects(&mpi);
}

static void read_request(struct target *target, mqs_taddr_t handle, struct model *model)
{
    struct openmpi mpi;
    if (!begin(&mpi, target, model))
        return;
    for (size_t i = 0; i < model->comms.count; i++)
        address_map_add(&target->scratch, &mpi.comms, model->comms.items[i].handle, i);
    address_map_seal(&mpi.comms);
    mpi.is_over_ucx = model->flags & MPIDBG_PROCESS_INFO_SEES_QUEUES;
    openmpi_read_request_at(&mpi, handle);
}

/* Only the list of datatypes can be partial without damage. */
static enum problem read_object(struct target *target, enum mpidbg_object_kind_t kind,
                                mqs_taddr_t handle, struct model *model)
{
    struct openmpi mpi;
    if (kind != MPIDBG_OBJECT_DATATYPE || !begin(&mpi, target, model))
        return PROBLEM_DAMAGED;
    return openmpi_read_datatype_at(&mpi, handle);
}

static enum problem decode_status(struct openmpi *mpi, mqs_taddr_t address,
                                  struct mpidbg_status_t *status)
{
    if (!address) {
        *status = (struct mpidbg_status_t){MPIDBG_UNKNOWN, MPIDBG_UNKNOWN, MPIDBG_UNKNOWN,
                                           MPIDBG_UNKNOWN, MPIDBG_STATUS_INFO_PREDEFINED};
        return PROBLEM_NONE;
    }
    struct view view = view_at(mpi->target, address, mpi->layout->status.size);
    *status = openmpi_status(mpi, &view, 0);
    /* Calls that give one status leave MPI_ERROR alone, so it proves nothing. */
    bool plausible = status->source >= MPIDBG_PROC_NULL && status->source < MODEL_MAX_RANKS &&
                     status->tag >= MPIDBG_ANY && status->bytes >> 46 == 0 &&
                     view_unsigned(&view, mpi->layout->status.cancelled, 4) <= 1;
    return view.error ? view.error : plausible ? PROBLEM_NONE : PROBLEM_NOT_FOUND;
}

static enum problem read_status_at(struct target *target, mqs_taddr_t address,
                                   struct mpidbg_status_t *status)
{
    struct openmpi mpi;
    struct model model = {0}; /* only to hear of a problem */
    return begin(&mpi, target, &model) ? decode_status(&mpi, address, status) : model.problem;
}

const struct reader openmpi_reader = {is_present, read_model, read_status_at, read_request,
                                      read_object};
