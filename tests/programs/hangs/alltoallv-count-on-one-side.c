/* ranks: 2
 * tested on: mpich ucx recorded; Open MPI 4 sends empty messages, and the job ends
 * verdict: deadlock
 * finding: collective-count-mismatch
 * behind: none
 * rank 0: blocked in MPI_Alltoallv on MPI_COMM_WORLD; expects data from rank 1
 * rank 1: blocked in MPI_Alltoallv on MPI_COMM_WORLD; expects data from rank 0
 * cause: Send counts are 0 where the peer's receive counts are not. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, out[2] = {0}, in[2], sends[2] = {0}, receives[2] = {0}, offsets[2] = {0, 1};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    receives[1 - rank] = 1;
    MPI_Alltoallv(out, sends, offsets, MPI_INT, in, receives, offsets, MPI_INT, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
