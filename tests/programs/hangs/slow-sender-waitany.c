/* ranks: 3
 * verdict: waiting
 * waiting for: rank 2
 * rank 0: blocked in MPI_Waitany on MPI_COMM_WORLD
 * rank 1: blocked in MPI_Recv on MPI_COMM_WORLD, source 0, tag 2
 * rank 2: outside MPI, sleeping
 * cause: Ranks 0 and 1 look like a cycle, but rank 2 completes the other request after ten minutes. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, value = 0, in[2];
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        for (int i = 0; i < 2; i++)
            MPI_Irecv(&in[i], 1, MPI_INT, i + 1, 1, MPI_COMM_WORLD, &requests[i]);
        MPI_Waitany(2, requests, &value, MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);
        MPI_Waitany(2, requests, &value, MPI_STATUS_IGNORE);
    } else {
        if (rank == 1)
            MPI_Recv(&value, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            sleep(600);
        MPI_Send(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
