/* ranks: 3
 * verdict: probable
 * assumes: polling
 * finding: tag-mismatch
 * behind: 2
 * rank 0: polling in MPI_Test on MPI_COMM_WORLD, source 1, tag 7
 * rank 1: blocked in MPI_Recv on MPI_COMM_WORLD, source 0, tag 9; sent tag 8 to rank 0 (unexpected there)
 * rank 2: blocked in MPI_Recv on MPI_COMM_WORLD, source 1, tag 9
 * cause: Rank 0 polls for tag 7, and rank 1 has sent tag 8. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, value = 0, done = 0;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        MPI_Send(&value, 1, MPI_INT, 0, 8, MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, &request);
        while (!done)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(&value, 1, MPI_INT, rank - 1, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank < 2)
        MPI_Send(&value, 1, MPI_INT, rank + 1, 9, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
