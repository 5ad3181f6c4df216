/* usage: shapes halo|barrier|wildcard
 * Hangs in one of three ways at any number of ranks from 4, by a mistake of the middle rank.
 * halo: in an exchange with both neighbours, it sends to the right with the wrong tag.
 * barrier: it waits for a message from rank 0 while the others are in a barrier.
 * wildcard: all wait for a message from any rank, and it has not sent the first.
 * Each rank prints "ready" first. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void exchange(int rank, int size, int tag_to_right)
{
    static double edges[4][8];
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    MPI_Request requests[4];
    MPI_Irecv(edges[0], 8, MPI_DOUBLE, left, 7, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(edges[1], 8, MPI_DOUBLE, right, 7, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(edges[2], 8, MPI_DOUBLE, left, 7, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(edges[3], 8, MPI_DOUBLE, right, tag_to_right, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, size, token;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    puts("ready");
    fflush(stdout);
    if (strcmp(argv[1], "halo") == 0)
        exchange(rank, size, rank == size / 2 ? 9 : 7);
    else if (strcmp(argv[1], "wildcard") == 0)
        MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (rank == size / 2)
        MPI_Recv(&token, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
