/* ranks: 4
 * verdict: deadlock
 * verdict on ch4 stock, ucx tcp: running; without a proof, nothing is claimed of a job that moves
 * finding: relies-on-buffering
 * behind: none
 * rank 0: blocked in MPI_Ssend on MPI_COMM_WORLD, dest 1, tag 2
 * rank 1: blocked in MPI_Ssend on MPI_COMM_WORLD, dest 0, tag 2
 * rank 2: running
 * rank 3: running
 * cause: Two ranks send synchronously to each other while another pair goes on exchanging. Rank 0 also has a wildcard receive posted, which it is not waiting for. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Request control;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, &control);
    if (rank < 2)
        MPI_Ssend(&rank, 1, MPI_INT, rank ^ 1, 2, MPI_COMM_WORLD);
    while (rank >= 2) {
        MPI_Sendrecv(&rank, 1, MPI_INT, rank ^ 1, 1, &value, 1, MPI_INT, rank ^ 1, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        usleep(1000);
    }
    MPI_Finalize();
    return 0;
}
