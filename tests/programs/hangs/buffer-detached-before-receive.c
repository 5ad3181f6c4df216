/* ranks: 2
 * lacking on: libfabric tcp
 * verdict: deadlock
 * verdict on sample: stalled; its stack does not show that the call waits
 * finding: buffer-detached
 * behind: none
 * rank 0: blocked in MPI_Buffer_detach
 * rank 1: blocked in MPI_Barrier on MPI_COMM_WORLD
 * cause: Rank 0 detaches its send buffer, which waits for delivery, before a barrier after which rank 1 receives. */
#include <mpi.h>

enum { BYTES = 1 << 22 };
static char data[BYTES], space[BYTES + MPI_BSEND_OVERHEAD];

int main(int argc, char **argv)
{
    int rank, size;
    void *buffer;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        MPI_Buffer_attach(space, sizeof space);
        MPI_Bsend(data, BYTES, MPI_CHAR, 1, 6, MPI_COMM_WORLD);
        MPI_Buffer_detach(&buffer, &size);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(data, BYTES, MPI_CHAR, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
