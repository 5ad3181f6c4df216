/* ranks: 2
 * verdict: deadlock
 * finding: tag-mismatch
 * behind: none
 * rank 0: blocked in MPI_Sendrecv on MPI_COMM_WORLD, source 1, tag 0
 * rank 1: blocked in MPI_Sendrecv on MPI_COMM_WORLD, source 0, tag 1
 * cause: Each rank uses its own rank as the tag of both halves of the exchange. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, rank, &value, 1, MPI_INT, 1 - rank, rank,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
