/* ranks: 2
 * tested on: mpich ucx recorded, ob1 recorded
 * verdict: deadlock
 * finding: collective-mismatch
 * behind: none
 * rank 0: blocked in MPI_Wait for MPI_Iallgather on MPI_COMM_WORLD
 * rank 1: blocked in MPI_Wait for a nonblocking collective on MPI_COMM_WORLD, having called MPI_Ibcast first
 * cause: The ranks start two nonblocking collectives in opposite orders on one communicator. Neither is skipped. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, everyone[2], seed = 1;
    MPI_Request pending;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int turn = 0; turn < 2; turn++) {
        if (turn == rank)
            MPI_Iallgather(&rank, 1, MPI_INT, everyone, 1, MPI_INT, MPI_COMM_WORLD, &pending);
        else
            MPI_Ibcast(&seed, 1, MPI_INT, 0, MPI_COMM_WORLD, &pending);
        MPI_Wait(&pending, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
