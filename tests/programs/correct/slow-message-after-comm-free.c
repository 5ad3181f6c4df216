/* ranks: 2
 * trap on: mpich recorded
 * lacking on: sample, ob1 shared-memory; there the send waits for the receive
 * probable: allowed; the transfer stands still
 * rank 0: blocked in MPI_Barrier
 * rank 1: blocked in MPI_Recv; unpacking the message
 * cause: None. Rank 0 has sent and then freed the communicator, whose counters went with it. */
#include "hold.h"

enum { COUNT = 100 };

int main(void)
{
    static int data[COUNT];
    MPI_Comm comm;
    int rank = start(MPI_THREAD_FUNNELED);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (rank == 0)
        MPI_Send(data, COUNT, MPI_INT, 1, OTHER, comm);
    else
        MPI_Recv(slow_memory(), 1, every_other_int(COUNT), 0, OTHER, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
