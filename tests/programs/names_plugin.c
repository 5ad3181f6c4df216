/* Usage: names_plugin PATH
 * Names that file as the plugin with which a debugger should read it, and then hangs. */
#include <mpi.h>
#include <stdio.h>

extern char MPIR_dll_name[];

int main(int argc, char **argv)
{
    int value;
    MPI_Init(&argc, &argv);
    snprintf(MPIR_dll_name, 256, "%s", argv[1]);
    puts("ready");
    fflush(stdout);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
