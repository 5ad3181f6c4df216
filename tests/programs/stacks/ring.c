/* ranks: any number from 2
 * Each rank posts three receives and waits for the second: by MPI_Wait on even ranks, and in
 * MPI_Recv on odd ones. No rank sends. The awaited one has tag 2, on the communicator "ring". */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, size, data[3];
    MPI_Request requests[3];
    MPI_Comm ring;

    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &ring);
    MPI_Comm_set_name(ring, "ring");
    MPI_Comm_rank(ring, &rank);
    MPI_Comm_size(ring, &size);
    int next = (rank + 1) % size;
    MPI_Irecv(&data[0], 1, MPI_INT, next, 1, ring, &requests[0]);
    if (rank % 2 == 0)
        MPI_Irecv(&data[1], 1, MPI_INT, next, 2, ring, &requests[1]);
    MPI_Irecv(&data[2], 1, MPI_INT, next, 3, ring, &requests[2]);
    puts("ready");
    fflush(stdout);
    if (rank % 2 == 0)
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    else
        MPI_Recv(&data[1], 1, MPI_INT, next, 2, ring, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
