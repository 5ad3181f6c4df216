/* ranks: 2
 * verdict: probable
 * assumes: polling
 * finding: missing-send
 * behind: none
 * rank 0: polling in MPI_Iprobe on MPI_COMM_WORLD, source 1, tag 7
 * rank 1: blocked in MPI_Barrier on MPI_COMM_WORLD
 * cause: Rank 0 polls for a result, and rank 1 sends none when it has found nothing. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, found = 0, arrived = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        while (!arrived)
            MPI_Iprobe(1, 7, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
        MPI_Recv(&found, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (found) {
        MPI_Send(&found, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
