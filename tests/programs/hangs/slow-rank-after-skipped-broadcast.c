/* ranks: 3
 * verdict: waiting
 * waiting for: rank 0
 * rank 0: outside MPI, sleeping
 * rank 1: blocked in MPI_Barrier on MPI_COMM_WORLD
 * rank 2: blocked in MPI_Barrier on MPI_COMM_WORLD
 * cause: Rank 2 wrongly skips a small broadcast, so the ranks count their collectives differently. Yet the barrier ends when rank 0 comes, after ten minutes. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 2)
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 0)
        sleep(600);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
