/* ranks: 4
 * tested on: mpich ucx recorded, ob1 shared-memory without-sessions
 * verdict: deadlock
 * finding: intercomm-leader-mismatch
 * behind: 1
 * rank 0: blocked in MPI_Intercomm_create; names rank 3 as the remote leader
 * rank 1: blocked in MPI_Intercomm_create
 * rank 2: blocked in MPI_Intercomm_create; is the leader of its half
 * rank 3: blocked in MPI_Intercomm_create
 * cause: The first half names a remote leader that is not the leader of the second half. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm half, bridge;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 3 : 0, 11, &bridge);
    MPI_Finalize();
    return 0;
}
