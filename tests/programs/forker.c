/* usage: forker
 * Each rank forks a child and runs a helper, prints "ready RANK PID", and then waits for ever for
 * a message with tag 100 + its rank. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, value;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 100 + rank, MPI_COMM_WORLD, &request);
    for (int child = 0; child < 2; child++) {
        if (fork() != 0)
            continue;
        if (child == 1)
            execlp("sleep", "sleep", "300", (char *)NULL);
        sleep(300);
        _exit(0);
    }
    printf("ready %d %d\n", rank, (int)getpid());
    fflush(stdout);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
