/* ranks: 3
 * verdict: waiting
 * waiting for: rank 2
 * rank 0: blocked in MPI_Wait on MPI_COMM_WORLD, source 2, tag 1
 * rank 1: blocked in MPI_Waitall on MPI_COMM_WORLD, source 0, tag 2; its small send is complete, though unreceived
 * rank 2: outside MPI, sleeping
 * cause: Rank 0 has a receive from rank 1 posted too, but waits for the one that rank 2 completes after ten minutes. */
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
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_INT, 1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    } else {
        if (rank == 1) {
            MPI_Isend(&value, 1, MPI_INT, 0, 3, MPI_COMM_WORLD, &requests[0]);
            MPI_Irecv(in, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        } else {
            sleep(600);
        }
        MPI_Send(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
