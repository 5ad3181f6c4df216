/* ranks: 6
 * Callbacks that end in a jump at -O2, so that they leave no frame. None of them returns. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int data, result, silent_pipe[2];

static void announce(const char *what)
{
    printf("%s %d\n", what, getpid());
    fflush(stdout);
}

static void reduce_by_sleeping(void *in, void *out, int *count, MPI_Datatype *type)
{
    announce("reducing");
    sleep(3600);
}

static void reduce_by_reading(void *in, void *out, int *count, MPI_Datatype *type)
{
    announce("reducing");
    read(silent_pipe[0], &data, 1);
}

static void on_error(MPI_Comm *comm, int *code, ...)
{
    static sigset_t none;
    announce("ready");
    sigsuspend(&none);
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    announce("ready");
    return state ? MPI_Probe(0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE) : pause();
}

static int on_query(void *state, MPI_Status *status)
{
    announce("ready");
    return pause();
}

static int on_free(void *state)
{
    return MPI_SUCCESS;
}

static int on_cancel(void *state, int complete)
{
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int rank, key;
    MPI_Comm comm;
    MPI_Op op;
    MPI_Errhandler handler;
    MPI_Request request;

    pipe(silent_pipe);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2 ? 0 : rank, rank, &comm);
    if (rank < 2) { /* the MPI reduces from its progress function, on one member or both */
        MPI_Op_create(argc > 1 ? reduce_by_reading : reduce_by_sleeping, 1, &op);
        MPI_Iallreduce(&data, &result, 1, MPI_INT, op, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 2) {
        MPI_Comm_create_errhandler(on_error, &handler);
        MPI_Comm_set_errhandler(comm, handler);
        MPI_Send(&data, 1, MPI_INT, 99, 0, comm);
    } else if (rank == 3) {
        MPI_Grequest_start(on_query, on_free, on_cancel, NULL, &request);
        MPI_Grequest_complete(request);
        MPI_Wait(&request, &(MPI_Status){0});
    } else {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, rank == 5 ? &key : NULL);
        MPI_Comm_set_attr(comm, key, NULL);
        MPI_Comm_free(&comm);
    }
    return MPI_Finalize();
}
