/* ranks: 10
 * Each rank blocks for ever in its own way. A comment gives the rank, whether the innermost thing
 * on its stack is an MPI call or a callback from one, and that call. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))
#define WORLD MPI_COMM_WORLD

static int data, rank;
static volatile int spins;

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

SEPARATE int synchronise(MPI_Comm comm)
{
    return MPI_Barrier(comm); /* 2 mpi_call MPI_Barrier */
}

SEPARATE int finish(MPI_Request *request)
{
    if (!request)
        return MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE);
    return MPI_Wait(request, MPI_STATUS_IGNORE); /* 3 mpi_call MPI_Wait */
}

SEPARATE int finish_all(MPI_Request *request)
{
    spins++;
    return finish(request);
}

static inline __attribute__((always_inline)) void mpi_inlined_helper(void)
{
    MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE); /* 4 mpi_call MPI_Probe */
}

static void on_error(MPI_Comm *comm, int *code, ...)
{
    ready();
    for (;;)
        spins++;
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    ready();
    MPI_Recv(&data, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE); /* 6 mpi_call MPI_Recv */
    return MPI_SUCCESS;
}

static void on_signal(int number)
{
    for (;;)
        pause();
}

/* Its name looks like that of a Fortran binding. */
SEPARATE void mpi_exchange_(void)
{
    int (*volatile send)(const void *, int, MPI_Datatype, int, int, MPI_Comm) = MPI_Ssend;
    send(&data, 1, MPI_INT, 0, 2, WORLD); /* 8 mpi_call MPI_Ssend */
    spins++;
}

int main(int argc, char **argv)
{
    MPI_Request request;
    MPI_Errhandler handler;
    MPI_Comm copy;
    int key;

    signal(SIGUSR1, on_signal);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    if (rank == 1 || rank == 3)
        MPI_Irecv(&data, 1, MPI_INT, 0, 1, WORLD, &request);
    if (rank != 5 && rank != 6)
        ready();

    switch (rank) {
    case 0:
        MPI_Recv(&data, 1, MPI_INT, 1, 3, WORLD, MPI_STATUS_IGNORE); /* 0 mpi_call MPI_Recv */
        break;
    case 1:
        MPI_Waitany(1, &request, &key, MPI_STATUS_IGNORE); /* 1 mpi_call MPI_Waitany */
        break;
    case 2:
        synchronise(WORLD);
        break;
    case 3:
        finish_all(&request);
        break;
    case 4:
        mpi_inlined_helper();
        break;
    case 5:
        MPI_Comm_create_errhandler(on_error, &handler);
        MPI_Comm_set_errhandler(copy, handler);
        MPI_Send(&data, 1, MPI_INT, 99, 0, copy); /* 5 in_callback MPI_Send */
        break;
    case 6:
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
        MPI_Comm_set_attr(copy, key, NULL);
        MPI_Comm_free(&copy);
        break;
    case 7:                                                         /* the test sends it SIGUSR1 */
        MPI_Recv(&key, 1, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE); /* 7 mpi_call MPI_Recv */
        break;
    case 8:
        mpi_exchange_();
        break;
    default:
        MPI_Finalize(); /* 9 mpi_call MPI_Finalize */
        pause();
    }
    return finish(NULL) + 1;
}
