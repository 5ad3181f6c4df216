/* ranks: 2
 * verdict: deadlock
 * finding: wrong-communicator
 * behind: none
 * rank 0: blocked in MPI_Recv on MPI_COMM_WORLD, source 1, tag 5
 * rank 1: blocked in MPI_Barrier on "library"; sent tag 5 to rank 0 on "library" (unexpected there)
 * cause: A library sends on its own communicator, and its caller receives on MPI_COMM_WORLD. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Comm library;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &library);
    MPI_Comm_set_name(library, "library");
    if (rank == 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(&value, 1, MPI_INT, 0, 5, library);
    MPI_Barrier(library);
    MPI_Finalize();
    return 0;
}
