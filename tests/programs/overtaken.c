/* ranks: 2
 * Rank 0 starts a large message and then a small one with the same tag, and leaves MPI alone. So
 * rank 1's first receive stays matched, while its second is complete. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static char large[1 << 20], small[4];

int main(int argc, char **argv)
{
    int rank, done = 0;
    MPI_Request first, second;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        MPI_Isend(large, sizeof large, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &first);
        MPI_Isend(small, sizeof small, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &second);
    } else {
        MPI_Irecv(large, sizeof large, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &first);
        MPI_Irecv(small, sizeof small, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &second);
        while (!done)
            MPI_Request_get_status(second, &done, MPI_STATUS_IGNORE);
    }
    puts("ready");
    fflush(stdout);
    pause();
    return 0;
}
