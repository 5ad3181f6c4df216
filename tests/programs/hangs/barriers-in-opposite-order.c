/* ranks: 2
 * verdict: deadlock
 * finding: collective-communicator-mismatch
 * behind: none
 * rank 0: blocked in MPI_Barrier on MPI_COMM_WORLD
 * rank 1: blocked in MPI_Barrier on "copy"
 * cause: The ranks use two communicators in opposite orders. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm copy;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_set_name(copy, "copy");
    MPI_Barrier(rank == 0 ? MPI_COMM_WORLD : copy);
    MPI_Barrier(rank == 0 ? copy : MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
