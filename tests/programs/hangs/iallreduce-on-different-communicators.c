/* ranks: 2
 * tested on: mpich ucx recorded, ob1 shared-memory without-sessions
 * verdict: deadlock
 * finding: collective-communicator-mismatch
 * behind: none
 * rank 0: blocked in MPI_Wait for MPI_Iallreduce on MPI_COMM_WORLD
 * rank 1: blocked in MPI_Wait for MPI_Iallreduce on "solver"
 * cause: Both ranks call the same nonblocking collective, but on different communicators. Nobody skips it. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, total;
    MPI_Comm solver;
    MPI_Request sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &solver);
    MPI_Comm_set_name(solver, "solver");
    MPI_Iallreduce(&rank, &total, 1, MPI_INT, MPI_SUM, rank ? solver : MPI_COMM_WORLD, &sum);
    MPI_Wait(&sum, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
