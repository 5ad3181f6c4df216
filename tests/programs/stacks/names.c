/* ranks: 5
 * Functions that are named like MPI's. With -DLIBRARY this is a profiling tool, to be preloaded.
 * A comment gives the rank and the call that its stack must show, at that line. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))
#define WORLD MPI_COMM_WORLD

static volatile int calls;

#ifdef LIBRARY

int MPI_Recv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    MPI_Request request;
    PMPI_Irecv(data, count, type, source, tag, comm, &request);
    for (int done = 0; !done;)
        PMPI_Test(&request, &done, status); /* 2 mpi_call MPI_Test */
    return MPI_SUCCESS;
}

SEPARATE static void timed_send(const void *data, int count, MPI_Datatype type, int peer, int tag)
{
    PMPI_Ssend(data, count, type, peer, tag, WORLD);
    calls++;
}

int MPI_Ssend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    timed_send(data, count, type, peer, tag);
    return MPI_SUCCESS;
}

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    calls++;
    return PMPI_Probe(source, tag, comm, status);
}

#else

SEPARATE void mpi_wait(MPI_Request *request)
{
    for (int done = 0; !done;)
        MPI_Test(request, &done, MPI_STATUS_IGNORE); /* 0 mpi_call MPI_Test */
}

SEPARATE void mpi_barrier_(void)
{
    MPI_Ssend(NULL, 0, MPI_INT, 0, 2, WORLD); /* 1 mpi_call MPI_Ssend */
    calls++;
}

SEPARATE void MPI_Wait_timeout(void)
{
    MPI_Ssend(NULL, 0, MPI_INT, 0, 2, WORLD); /* 3 mpi_call MPI_Ssend */
    calls++;
}

int main(int argc, char **argv)
{
    int rank, data;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Irecv(&data, 1, MPI_INT, 0, 1, WORLD, &request);
    puts("ready");
    fflush(stdout);
    if (rank == 0)
        mpi_wait(&request);
    else if (rank == 1)
        mpi_barrier_();
    else if (rank == 2)
        MPI_Recv(&data, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    else if (rank == 3)
        MPI_Wait_timeout();
    else
        MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE); /* 4 mpi_call MPI_Probe */
    return MPI_Finalize();
}

#endif
