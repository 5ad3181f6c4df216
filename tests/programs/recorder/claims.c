/* Two ranks come to rest in a state about which a record could claim too much. The argument names
 * the state. Each rank prints "ready" when only its last call is left. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank, value, cells[2];

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

static void wait_for_ever(void)
{
    ready();
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void sleep_for_ever(void)
{
    ready();
    for (;;)
        pause();
}

/* Rank 1 sends twice on "work". Both free it, and then `others` communicators more. */
static void free_comms(int others, int send_on_others)
{
    MPI_Comm comm;
    for (int i = 0; i <= others; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_set_name(comm, i ? "other" : "work");
        for (int j = 0; j < 2 && (i == 0 || send_on_others); j++)
            if (rank == 1)
                MPI_Send(&value, 1, MPI_INT, 0, 2, comm);
            else
                MPI_Recv(&value, 1, MPI_INT, 1, 2, comm, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
    }
}

static int delete_slowly(MPI_Comm comm, int key, void *is_slow, void *state)
{
    if (is_slow)
        sleep_for_ever();
    return MPI_SUCCESS;
}

static void set_attribute(MPI_Comm comm, void *is_slow)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_slowly, &key, NULL);
    MPI_Comm_set_attr(comm, key, is_slow);
}

static void finalize_rank_1(int is_ready)
{
    if (rank == 0)
        wait_for_ever();
    if (is_ready)
        ready();
    MPI_Finalize();
    for (;;)
        pause();
}

#ifndef SAMPLE
static MPI_Win make_window(void)
{
    MPI_Win window;
    int *base;
    MPI_Win_allocate(sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    return window;
}

/* Rank 0 waits for a receive or for `other`. */
static void wait_for_any(MPI_Request other)
{
    MPI_Request requests[2] = {other};
    if (rank == 1)
        sleep_for_ever();
    MPI_Irecv(&value, 1, MPI_INT, 1, 99, MPI_COMM_WORLD, &requests[1]);
    ready();
    MPI_Waitany(2, requests, &value, MPI_STATUS_IGNORE);
}

static int delete_from_datatype(MPI_Datatype datatype, int key, void *attribute, void *state)
{
    return MPI_SUCCESS;
}

static void handle_slowly(MPI_Comm *comm, int *code, ...)
{
    sleep_for_ever();
}

/* At -O2 this ends in a jump, so that the send returns straight into the MPI. */
static void handle_by_sending(MPI_Comm *comm, int *code, ...)
{
    MPI_Send(&value, 1, MPI_INT, 0, 5, MPI_COMM_WORLD);
}

static void set_handler(MPI_Comm_errhandler_function *function)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(function, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

static void reach_state_of_full_mpi(const char *state)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm copy;
    if (strcmp(state, "waitany") == 0) {
        MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        if (rank == 0)
            MPI_Ibarrier(copy, &request);
        wait_for_any(request);
    } else if (strcmp(state, "waitany-idup") == 0) {
        if (rank == 0)
            MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
        wait_for_any(request);
    } else if (strcmp(state, "waitany-file") == 0) {
        MPI_File file;
        MPI_File_open(MPI_COMM_SELF, "claims.tmp", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                      &file);
        if (rank == 0)
            MPI_File_iwrite(file, cells, 2, MPI_INT, &request);
        wait_for_any(MPI_REQUEST_NULL);
    } else if (strcmp(state, "locks") == 0) {
        MPI_Win window = make_window(), unchecked = make_window();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, MPI_MODE_NOCHECK, unchecked);
        if (rank == 1) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
            MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
            MPI_Win_flush(0, window);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 1)
            wait_for_ever();
        ready();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    } else if (strcmp(state, "datatype-callback") == 0) {
        MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_from_datatype, &value, NULL);
        MPI_Type_set_attr(MPI_INT, value, NULL);
        finalize_rank_1(1);
    } else if (strcmp(state, "late-mrecv") == 0) {
        MPI_Message message;
        MPI_Irecv(cells, 2, MPI_INT, rank, 4, MPI_COMM_WORLD, &request);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(&value, 1, MPI_INT, 0, 5, MPI_COMM_WORLD);
        else
            MPI_Mprobe(1, 5, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    } else if (strcmp(state, "slow-handler") == 0 && rank == 1) {
        set_handler(handle_slowly);
        MPI_Recv(&value, -1, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(state, "sending-handler") == 0 && rank == 1) {
        set_handler(handle_by_sending);
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
    } else if (strcmp(state, "window-loop") == 0) {
        for (ready();;) {
            MPI_Win window = make_window();
            MPI_Win_free(&window);
        }
    }
}
#endif

int main(int argc, char **argv)
{
    const char *state = argv[1];
#if MPI_VERSION >= 4 || defined OPEN_MPI && OMPI_MAJOR_VERSION >= 5
    if (strcmp(state, "session") == 0) {
        MPI_Session session;
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
        MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    }
#endif
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(state, "freed") == 0) {
        free_comms(10, 0);
        set_attribute(MPI_COMM_WORLD, NULL);
        set_attribute(MPI_COMM_SELF, NULL);
        finalize_rank_1(1);
    } else if (strcmp(state, "many-freed") == 0) {
        free_comms(30, 1);
    } else if (strcmp(state, "world-callback") == 0) {
        set_attribute(MPI_COMM_WORLD, &value);
        set_attribute(MPI_COMM_SELF, NULL);
        finalize_rank_1(0);
    }
#ifndef SAMPLE
    reach_state_of_full_mpi(state);
#endif
    wait_for_ever();
    return 0;
}
