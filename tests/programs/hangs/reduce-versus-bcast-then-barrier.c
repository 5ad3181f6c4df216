/* ranks: 2
 * verdict: deadlock
 * finding: collective-mismatch
 * behind: none
 * rank 0: blocked in MPI_Barrier on MPI_COMM_WORLD; has left its MPI_Bcast
 * rank 1: blocked in MPI_Reduce on MPI_COMM_WORLD, root 1
 * cause: Rank 0 broadcasts where rank 1 reduces, and a small broadcast lets its root go on. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    else
        MPI_Reduce(&rank, &value, 1, MPI_INT, MPI_SUM, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
