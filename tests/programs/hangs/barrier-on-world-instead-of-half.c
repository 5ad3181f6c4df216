/* ranks: 4
 * verdict: deadlock
 * finding: collective-communicator-mismatch
 * behind: 0-1
 * rank 0: blocked in MPI_Barrier on MPI_COMM_WORLD
 * rank 1: blocked in MPI_Barrier on MPI_COMM_WORLD
 * rank 2: blocked in MPI_Barrier on its half
 * rank 3: blocked in MPI_Barrier on MPI_COMM_WORLD
 * cause: Rank 3 leaves out the barrier of its half. With four ranks, Open MPI's barrier receives from any source. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm half;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    if (rank != 3)
        MPI_Barrier(half);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
