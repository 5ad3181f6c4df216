/* usage: turns DIRECTORY TURNS
 * Two ranks pass a token. Before turn N, from 0, the rank that holds it prints "turn N" and
 * stays outside MPI until the file DIRECTORY/N exists. The other rank is then in MPI_Recv. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, token = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int turn = 0; turn < atoi(argv[2]); turn++) {
        if (turn % 2 != rank) {
            MPI_Recv(&token, 1, MPI_INT, 1 - rank, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            continue;
        }
        char path[4096];
        snprintf(path, sizeof path, "%s/%d", argv[1], turn);
        printf("turn %d\n", turn);
        fflush(stdout);
        while (access(path, F_OK) != 0)
            usleep(10000);
        MPI_Send(&token, 1, MPI_INT, 1 - rank, 5, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
