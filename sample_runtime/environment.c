/* Starting and ending. MPI_Init shows all that a runtime tells the registry about itself. */
#include "sample_runtime/catalog.h"
#include "sample_runtime/collectives.h"
#include "sample_runtime/errors.h"
#include "sample_runtime/launch.h"
#include "sample_runtime/op.h"
#include "sample_runtime/transport.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int thread_level;
static pthread_t main_thread;

static void describe_runtime(void)
{
#define PREDEFINED(name, kind, fortran_handle)                                                     \
    {                                                                                              \
#name, (uintptr_t)(name), kind, fortran_handle                                             \
    }
    static const struct mpiq_predefined predefined[] = {
        PREDEFINED(MPI_COMM_NULL, MPIDBG_OBJECT_COMM, 0),
        PREDEFINED(MPI_COMM_WORLD, MPIDBG_OBJECT_COMM, 1),
        PREDEFINED(MPI_COMM_SELF, MPIDBG_OBJECT_COMM, 2),
        PREDEFINED(MPI_REQUEST_NULL, MPIDBG_OBJECT_REQUEST, 0),
        PREDEFINED(MPI_ERRHANDLER_NULL, MPIDBG_OBJECT_ERRHANDLER, 0),
        PREDEFINED(MPI_ERRORS_ARE_FATAL, MPIDBG_OBJECT_ERRHANDLER, 1),
        PREDEFINED(MPI_ERRORS_RETURN, MPIDBG_OBJECT_ERRHANDLER, 2),
        PREDEFINED(MPI_STATUS_IGNORE, MPIDBG_OBJECT_STATUS, MPIDBG_UNKNOWN)};
    mpiq_registry.predefined = predefined;
    mpiq_registry.predefined_count = sizeof predefined / sizeof *predefined;

    mpiq_registry.status =
        (struct mpiq_status_layout){.source = MPIQ_STATUS_MEMBER(MPI_Status, MPI_SOURCE),
                                    .tag = MPIQ_STATUS_MEMBER(MPI_Status, MPI_TAG),
                                    .error = MPIQ_STATUS_MEMBER(MPI_Status, MPI_ERROR),
                                    .cancelled = MPIQ_STATUS_MEMBER(MPI_Status, private_cancelled),
                                    .bytes = MPIQ_STATUS_MEMBER(MPI_Status, private_bytes),
                                    .ignore = (uintptr_t)MPI_STATUS_IGNORE,
                                    .size = sizeof(MPI_Status),
                                    .any_source = MPI_ANY_SOURCE,
                                    .any_tag = MPI_ANY_TAG,
                                    .proc_null = MPI_PROC_NULL};

    int32_t *capabilities = mpiq_registry.capabilities;
    capabilities[MPIDBG_OBJECT_COMM] = MPIDBG_COMM_CAP_BASIC | MPIDBG_COMM_CAP_STRING_NAMES |
                                       MPIDBG_COMM_CAP_FREED_HANDLE | MPIDBG_COMM_CAP_FREED_OBJECT |
                                       MPIDBG_COMM_CAP_REQUEST_LIST;
    capabilities[MPIDBG_OBJECT_REQUEST] = MPIDBG_REQUEST_CAP_BASIC;
    capabilities[MPIDBG_OBJECT_STATUS] = MPIDBG_STATUS_CAP_BASIC;
    capabilities[MPIDBG_OBJECT_ERRHANDLER] = MPIDBG_ERRH_CAP_BASIC | MPIDBG_ERRH_CAP_STRING_NAMES |
                                             MPIDBG_ERRH_CAP_FREED_HANDLE |
                                             MPIDBG_ERRH_CAP_HANDLE_LIST;

    mpiq_registry.flags = MPIDBG_PROCESS_INFO_SEES_MATCHING | MPIDBG_PROCESS_INFO_SEES_CALLS |
                          MPIDBG_PROCESS_INFO_SEES_COLLECTIVE_MESSAGES;
    if (thread_level == MPI_THREAD_MULTIPLE)
        mpiq_registry.flags |= MPIDBG_PROCESS_INFO_THREAD_MULTIPLE;
    snprintf(mpiq_registry.runtime, sizeof mpiq_registry.runtime, "mpiq sample runtime");
    mpiq_locate_plugin(getenv(PLUGIN_VARIABLE));
}

static int initialize(int level)
{
    if (mpiq_registry.phase != MPIDBG_PHASE_UNINITIALIZED)
        fatal("MPI was initialized twice");
    thread_level = level;
    main_thread = pthread_self();
    describe_runtime();
    matching_init();
    errors_init();
    catalog_init();
    datatypes_init();
    groups_init();
    ops_init();
    comm_init_predefined();
    mpiq_order();
    mpiq_registry.phase = MPIDBG_PHASE_INITIALIZED;
    return MPI_SUCCESS;
}

int MPI_Init(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return initialize(MPI_THREAD_SINGLE);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    (void)argc, (void)argv;
    *provided = required; /* the lock makes every level safe */
    return initialize(required);
}

int MPI_Finalize(void)
{
    struct call *call = ENTER();
    attributes_delete_all(call, comm_lookup(MPI_COMM_SELF));
    /* No other attribute is deleted, so no callback of the program's runs from here on. */
    collective_finalize(call, comm_lookup(MPI_COMM_WORLD));
    mpiq_registry.phase = MPIDBG_PHASE_FINALIZED;
    transport_close();
    return leave(call);
}

int MPI_Abort(MPI_Comm comm, int code)
{
    (void)comm;
    fprintf(stderr, "mpiq sample runtime, rank %d: MPI_Abort was called with code %d\n",
            mpiq_registry.world_rank, code);
    transport_abort(code);
}

int MPI_Initialized(int *flag)
{
    *flag = mpiq_registry.phase != MPIDBG_PHASE_UNINITIALIZED;
    return MPI_SUCCESS;
}

int MPI_Finalized(int *flag)
{
    *flag = mpiq_registry.phase == MPIDBG_PHASE_FINALIZED;
    return MPI_SUCCESS;
}

int MPI_Query_thread(int *provided)
{
    *provided = thread_level;
    return MPI_SUCCESS;
}

int MPI_Is_thread_main(int *flag)
{
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
}

int MPI_Get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int MPI_Get_processor_name(char *name, int *length)
{
    gethostname(name, MPI_MAX_PROCESSOR_NAME);
    *length = strlen(name);
    return MPI_SUCCESS;
}

double MPI_Wtime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double MPI_Wtick(void)
{
    return 1e-9;
}
