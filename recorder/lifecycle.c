/* The start and the end of MPI, in the world model and with sessions. */
#include "recorder/records.h"

#include <pthread.h>

/* MPI_Init and each open session. Sessions may start and end in any thread. */
static int users;
static pthread_mutex_t changing_users = PTHREAD_MUTEX_INITIALIZER;

static void describe_abi(void)
{
    static struct mpiq_predefined predefined[8];
#define PREDEFINED(name, kind, fortran)                                                            \
    {                                                                                              \
#name, HANDLE(name), MPIDBG_OBJECT_##kind, fortran                                         \
    }
#define COMM(name)                                                                                 \
    {                                                                                              \
#name, HANDLE(name), MPIDBG_OBJECT_COMM, FORTRAN_COMM(HANDLE(name))                        \
    }
#define ERRHANDLER(name)                                                                           \
    {                                                                                              \
#name, HANDLE(name), MPIDBG_OBJECT_ERRHANDLER, FORTRAN_ERRHANDLER(HANDLE(name))            \
    }
    const struct mpiq_predefined all[sizeof predefined / sizeof *predefined] = {
        COMM(MPI_COMM_WORLD),
        COMM(MPI_COMM_SELF),
        COMM(MPI_COMM_NULL),
        ERRHANDLER(MPI_ERRORS_ARE_FATAL),
        ERRHANDLER(MPI_ERRORS_RETURN),
        ERRHANDLER(MPI_ERRHANDLER_NULL),
        PREDEFINED(MPI_REQUEST_NULL, REQUEST, FORTRAN_REQUEST_NULL),
        {"MPI_STATUS_IGNORE", (word)MPI_STATUS_IGNORE, MPIDBG_OBJECT_STATUS, MPIDBG_UNKNOWN},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        predefined[i] = all[i];
    mpiq_registry.predefined = predefined;
    mpiq_registry.predefined_count = sizeof all / sizeof *all;
    mpiq_registry.status = (struct mpiq_status_layout){
        .source = MPIQ_STATUS_MEMBER(MPI_Status, MPI_SOURCE),
        .tag = MPIQ_STATUS_MEMBER(MPI_Status, MPI_TAG),
        .error = MPIQ_STATUS_MEMBER(MPI_Status, MPI_ERROR),
        STATUS_COUNT_MEMBERS,
        .ignore = (word)MPI_STATUS_IGNORE,
        .size = sizeof(MPI_Status),
        .any_source = MPI_ANY_SOURCE,
        .any_tag = MPI_ANY_TAG,
        .proc_null = MPI_PROC_NULL,
    };
}

static void describe_recorder(void)
{
    static const char *vendor[] = {"recorder", PACKAGE_VERSION, NULL, "on", NULL};
    vendor[2] = recorder.sync_sends ? "sync-sends" : NULL;
    mpiq_registry.vendor = vendor;
    int32_t *capabilities = mpiq_registry.capabilities;
    capabilities[MPIDBG_OBJECT_COMM] = MPIDBG_COMM_CAP_BASIC | MPIDBG_COMM_CAP_STRING_NAMES |
                                       MPIDBG_COMM_CAP_FREED_HANDLE | MPIDBG_COMM_CAP_REQUEST_LIST |
                                       MPIDBG_COMM_CAP_WINDOW_LIST | MPIDBG_COMM_CAP_FILE_LIST;
    capabilities[MPIDBG_OBJECT_REQUEST] = MPIDBG_REQUEST_CAP_BASIC;
    capabilities[MPIDBG_OBJECT_STATUS] = MPIDBG_STATUS_CAP_BASIC;
    capabilities[MPIDBG_OBJECT_ERRHANDLER] = MPIDBG_ERRH_CAP_BASIC | MPIDBG_ERRH_CAP_STRING_NAMES |
                                             MPIDBG_ERRH_CAP_FREED_HANDLE |
                                             MPIDBG_ERRH_CAP_HANDLE_LIST;
    mpiq_registry.flags |= MPIDBG_PROCESS_INFO_SEES_CALLS;
    if (!WRAPS_LARGE_COUNTS && library_function("PMPI_Send_c"))
        give_up_proofs();
    mpiq_locate_plugin(NULL); /* Open MPI has just cleared mpidbg_dll_locations */
}

/* Takes over `world`. The caller holds changing_users. */
static void add_user(MPI_Group world, bool threaded)
{
    if (threaded) {
        recorder.threaded = true;
        repeats_forget();
        mpiq_registry.flags |= MPIDBG_PROCESS_INFO_THREAD_MULTIPLE;
    }
    if (users++) {
        MPI(Group_free)(&world);
        return;
    }
    MPI(Group_rank)(world, &mpiq_registry.world_rank);
    MPI(Group_size)(world, &mpiq_registry.world_size);
    comms_start(world);
    describe_abi();
    describe_recorder();
    errhandlers_add_predefined();
    recorder.recording = true;
}

static void set_phase(enum mpidbg_phase_t phase)
{
    records_open();
    mpiq_registry.phase = phase;
    mpiq_note_progress();
    records_close();
}

int record_init(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments), level = MPI_THREAD_MULTIPLE;
    MPI_Group world;
    if (result != MPI_SUCCESS || MPI(Comm_group)(MPI_COMM_WORLD, &world) != MPI_SUCCESS)
        return result;
    MPI(Query_thread)(&level);
    pthread_mutex_lock(&changing_users);
    add_user(world, level == MPI_THREAD_MULTIPLE);
    comms_add_predefined();
    set_phase(MPIDBG_PHASE_INITIALIZED);
    pthread_mutex_unlock(&changing_users);
    return result;
}

/* info, error handler, new. A session is a handle like any other in both ABIs. */
int record_session_init(struct frame *frame, const struct function *function, word *arguments)
{
    int (*group_of)(word, const char *, MPI_Group *) =
        library_function("PMPI_Group_from_session_pset");
    int result = forward_locally(frame, function, arguments);
    MPI_Group world;
    if (result != MPI_SUCCESS)
        return result;
    pthread_mutex_lock(&changing_users);
    if (group_of && group_of(handle_at(arguments[2]), "mpi://WORLD", &world) == MPI_SUCCESS) {
        add_user(world, true);
        set_phase(MPIDBG_PHASE_INITIALIZED);
    }
    pthread_mutex_unlock(&changing_users);
    return result;
}

/* Says whether that was the last. */
static bool remove_user(void)
{
    pthread_mutex_lock(&changing_users);
    bool last = users > 0 && --users == 0;
    if (last)
        comms_stop();
    pthread_mutex_unlock(&changing_users);
    return last;
}

int record_session_finalize(struct frame *frame, const struct function *function, word *arguments)
{
    bool last = remove_user();
    int result = record_other(frame, function, arguments);
    if (last)
        set_phase(MPIDBG_PHASE_FINALIZED);
    return result;
}

/* MPI_Finalize first runs the delete callbacks of MPI_COMM_SELF's attributes, which may still
 * communicate. They run newest first, so an older attribute of ours marks their end. */
static bool has_callbacks;
static struct frame *finalize_frame;
static bool finalize_is_last;

static void begin_finalizing(void)
{
    finalize_is_last = remove_user();
    if (!finalize_is_last)
        return;
    records_open();
    finalize_frame->call.kind = MPIDBG_CALL_FINALIZE;
    mpiq_registry.flags |= MPIDBG_PROCESS_INFO_FINALIZING;
    mpiq_note_progress();
    records_close();
}

static int after_callbacks(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)comm, (void)keyval, (void)value, (void)state;
    if (finalize_frame)
        begin_finalizing();
    return MPI_SUCCESS;
}

static int never_copy(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)keyval, (void)state, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

static void set_marker(void)
{
    int keyval;
    if (MPI(Comm_create_keyval)(never_copy, after_callbacks, &keyval, NULL) != MPI_SUCCESS)
        return;
    has_callbacks = MPI(Comm_set_attr)(MPI_COMM_SELF, keyval, NULL) == MPI_SUCCESS;
    MPI(Comm_free_keyval)(&keyval);
}

void expect_finalize_callbacks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_marker);
}

int record_finalize(struct frame *frame, const struct function *function, word *arguments)
{
    show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    finalize_frame = frame;
    if (!has_callbacks)
        begin_finalizing();
    int result = forward(function, arguments);
    finalize_frame = NULL;
    if (finalize_is_last)
        set_phase(MPIDBG_PHASE_FINALIZED);
    hide_call(frame);
    return result;
}
