/* usage: ring hang|pass
 * hang: every rank receives from its left neighbour before it sends, so all wait in one cycle.
 * pass: a token goes round for ever.
 * Each rank prints "ready" first. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, size, token = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    MPI_Barrier(MPI_COMM_WORLD);
    puts("ready");
    fflush(stdout);
    if (rank == 0 && argc > 1 && strcmp(argv[1], "pass") == 0)
        MPI_Send(&token, 1, MPI_INT, right, 5, MPI_COMM_WORLD);
    for (;;) {
        MPI_Recv(&token, 1, MPI_INT, left, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&token, 1, MPI_INT, right, 5, MPI_COMM_WORLD);
    }
}
