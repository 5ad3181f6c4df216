/* ranks: 3
 * trap on: ch4 stock, ucx stock
 * lacking on: sample
 * probable: never
 * rank 0: blocked in MPI_Wait; for an MPI_Iallreduce
 * rank 1: blocked in MPI_Recv; from rank 0, with its own MPI_Iallreduce under way
 * rank 2: outside MPI, sleeping
 * cause: None. Rank 0 may wait for a message from rank 1, but rank 1's MPI sends that from inside MPI_Recv once rank 2 has come. */
#include "hold.h"

int main(void)
{
    int rank = start(MPI_THREAD_SINGLE), sum;
    MPI_Request request;
    if (rank == 2)
        hold_asleep();
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    if (rank == 1)
        receive_from(0, OTHER, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0)
        send_to(1, OTHER, MPI_COMM_WORLD);
    return MPI_Finalize();
}
