/* ranks: 1
 * usage: phases before|after
 * Stands still before MPI_Init or after MPI_Finalize. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "after") == 0) {
        MPI_Init(&argc, &argv);
        MPI_Finalize();
    }
    puts("ready");
    fflush(stdout);
    pause();
    return 0;
}
