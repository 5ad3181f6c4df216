/* ranks: 3
 * lacking on: libfabric tcp
 * verdict: deadlock
 * finding: tag-mismatch
 * behind: 2
 * rank 0: blocked in MPI_Waitall on MPI_COMM_WORLD, dest 1, tag 2; its receive is complete
 * rank 1: blocked in MPI_Waitall on MPI_COMM_WORLD, source 0, tag 1; its send is complete
 * rank 2: blocked in MPI_Barrier on MPI_COMM_WORLD
 * cause: Rank 0 sends its halo, which is too large to be buffered, with another tag. */
#include <mpi.h>

enum { N = 1 << 20 };
static int out[N], in[N];

int main(int argc, char **argv)
{
    int rank;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Irecv(in, N, MPI_INT, (rank + 2) % 3, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, N, MPI_INT, (rank + 1) % 3, rank == 0 ? 2 : 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
