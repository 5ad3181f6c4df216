/* Usage: manager [child]
 * Rank 0 waits for a result from any worker, and the others for an order from rank 0. With "child",
 * each rank waits instead for a copy of this program, which has MPI loaded and sleeps. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, value;
    if (argc > 1 && !strcmp(argv[1], "copy")) {
        puts("ready");
        fflush(stdout);
        return pause();
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1) {
        if (fork() == 0)
            execl(argv[0], argv[0], "copy", NULL);
        wait(NULL);
    }
    puts("ready");
    fflush(stdout);
    MPI_Recv(&value, 1, MPI_INT, rank ? 0 : MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
