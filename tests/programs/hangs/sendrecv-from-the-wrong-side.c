/* ranks: 3
 * lacking on: libfabric tcp
 * verdict: deadlock
 * finding: wrong-peer
 * behind: none
 * rank 0: blocked in MPI_Sendrecv
 * rank 1: blocked in MPI_Sendrecv
 * rank 2: blocked in MPI_Sendrecv
 * cause: Each rank sends a large halo to the right, and expects one from the right too. */
#include <mpi.h>

enum { N = 1 << 20 };
static int out[N], in[N];

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int right = (rank + 1) % 3;
    MPI_Sendrecv(out, N, MPI_INT, right, 1, in, N, MPI_INT, right, 1, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
