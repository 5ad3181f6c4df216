/* Usage: many-receives COUNT. Rank 0 posts that many receives, and then waits for rank 1. Rank 1
 * stays outside MPI until the file "go" exists, and then waits for rank 0, which is a deadlock. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, value;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int count = rank == 0 ? atoi(argv[1]) : 0;
    MPI_Request *requests = calloc(count + 1, sizeof(MPI_Request));
    for (int i = 0; i < count; i++)
        MPI_Irecv(&value, 1, MPI_INT, 1, 2, MPI_COMM_WORLD, &requests[i]);
    puts("ready");
    fflush(stdout);
    while (rank == 1 && access("go", F_OK) != 0)
        usleep(100000);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(requests);
    MPI_Finalize();
    return 0;
}
