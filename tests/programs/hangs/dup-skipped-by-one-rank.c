/* ranks: 3
 * lacking on: libfabric tcp; version 1.18 stops reading at its messages
 * verdict: deadlock
 * verdict on ch4 recorded: probable; the call need not wait for all, and nothing counts its messages
 * finding: collective-mismatch
 * behind: none
 * rank 0: blocked in MPI_Barrier on MPI_COMM_WORLD
 * rank 1: blocked in MPI_Comm_dup on MPI_COMM_WORLD
 * rank 2: blocked in MPI_Comm_dup on MPI_COMM_WORLD
 * cause: Only the workers set up a library, which duplicates the communicator of all ranks. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm library;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank > 0)
        MPI_Comm_dup(MPI_COMM_WORLD, &library);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
