/* Two ranks receive from each other under MPI_THREAD_MULTIPLE. The other threads of rank 0 wait at
 * a barrier, and those of rank 1 are idle in the pool. */
#include <mpi.h>
#include <stdio.h>

static void receive(int rank)
{
    int value;
    puts("ready");
    fflush(stdout);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(argc > 1 ? 2 : 3)
    {
#pragma omp master
        if (rank == 0)
            receive(rank);
#pragma omp barrier
    }
    receive(rank);
    return MPI_Finalize();
}
