/* The start and the end of MPI, in the world model and with sessions. */
#include "recorder/catalog.h"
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
    recorder.null_request = HANDLE(MPI_REQUEST_NULL);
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
                                       MPIDBG_COMM_CAP_FREED_HANDLE | MPIDBG_COMM_CAP_FREED_OBJECT |
                                       MPIDBG_COMM_CAP_REQUEST_LIST | MPIDBG_COMM_CAP_WINDOW_LIST |
                                       MPIDBG_COMM_CAP_FILE_LIST;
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

void expect_threads(void)
{
    recorder.threaded = true;
    become_careful();
    __atomic_or_fetch(&mpiq_registry.flags, MPIDBG_PROCESS_INFO_THREAD_MULTIPLE, __ATOMIC_RELAXED);
}

/* Takes over `world`. The caller holds changing_users. */
static void add_user(MPI_Group world)
{
    if (users++) {
        MPI(Group_free)(&world);
        return;
    }
    /* A session may start after MPI_Finalize. */
    __atomic_and_fetch(&mpiq_registry.flags, ~MPIDBG_PROCESS_INFO_FINALIZING, __ATOMIC_RELAXED);
    /* A forked child has a copy of the records, and is not the rank that they describe. */
    static bool watches_forks;
    if (!watches_forks)
        watches_forks = pthread_atfork(NULL, NULL, give_up_proofs) == 0;
    MPI(Group_rank)(world, &mpiq_registry.world_rank);
    MPI(Group_size)(world, &mpiq_registry.world_size);
    comms_start(world);
    describe_abi();
    describe_recorder();
    errhandlers_add_predefined();
    catalog_start();
    recorder.recording = true;
}

void set_phase(enum mpidbg_phase_t phase)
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
    if (level == MPI_THREAD_MULTIPLE)
        expect_threads();
    add_user(world);
    comms_add_predefined();
    info_add_environment();
    set_phase(MPIDBG_PHASE_INITIALIZED);
    pthread_mutex_unlock(&changing_users);
    return result;
}

/* info, error handler, new. A session is a handle like any other in both ABIs. It may have been
 * granted MPI_THREAD_MULTIPLE without asking, whatever MPI_Init was. */
int record_session_init(struct frame *frame, const struct function *function, word *arguments)
{
    int (*group_of)(word, const char *, MPI_Group *) =
        library_function("PMPI_Group_from_session_pset");
    int result = forward_locally(frame, function, arguments);
    MPI_Group world;
    if (result != MPI_SUCCESS)
        return result;
    pthread_mutex_lock(&changing_users);
    expect_threads();
    if (group_of && group_of(handle_at(arguments[2]), "mpi://WORLD", &world) == MPI_SUCCESS) {
        add_user(world);
        set_phase(MPIDBG_PHASE_INITIALIZED);
    }
    pthread_mutex_unlock(&changing_users);
    session_add(frame, handle_at(arguments[2]));
    return result;
}

static bool count_down_users(bool mpi_has_ended)
{
    pthread_mutex_lock(&changing_users);
    bool last = users > 0 && --users == 0;
    if (last)
        comms_stop(mpi_has_ended);
    pthread_mutex_unlock(&changing_users);
    return last;
}

bool remove_user(void)
{
    return count_down_users(false);
}

bool remove_user_of_ended_mpi(void)
{
    return count_down_users(true);
}

int record_session_finalize(struct frame *frame, const struct function *function, word *arguments)
{
    bool last = remove_user();
    if (arguments[0])
        object_drop_hold(MPIDBG_OBJECT_SESSION, handle_at(arguments[0]));
    int result = record_other(frame, function, arguments);
    if (last)
        set_phase(MPIDBG_PHASE_FINALIZED);
    return result;
}
