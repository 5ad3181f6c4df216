/* ranks: 2
 * trap on: ucx stock, ch4 stock
 * lacking on: sample
 * probable: allowed; the transfer stands still
 * rank 0: in MPI_Finalize, or gone
 * rank 1: blocked in MPI_Recv; unpacking the message
 * cause: None. Rank 0 will send nothing more, but it has sent what rank 1 waits for. */
#include "hold.h"

enum { COUNT = 100 };

int main(void)
{
    static int data[COUNT];
    if (start(MPI_THREAD_FUNNELED) == 0)
        MPI_Send(data, COUNT, MPI_INT, 1, OTHER, MPI_COMM_WORLD);
    else
        MPI_Recv(slow_memory(), 1, every_other_int(COUNT), 0, OTHER, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
