/* Another profiling tool, to be preloaded beside the recorder. */
#include <mpi.h>
#include <stdio.h>

int MPI_Barrier(MPI_Comm comm)
{
    puts("the tool saw a barrier");
    int result = fflush(stdout);
    return result + PMPI_Barrier(comm);
}
