/* ranks: 2
 * trap on: ucx stock, ucx tcp, ch4 stock
 * lacking on: sample, ob1; there the first send ends only when its message has been unpacked
 * probable: allowed; the transfer stands still
 * rank 0: blocked in MPI_Recv; it has sent both messages
 * rank 1: blocked in MPI_Recv; for the second message, while it unpacks the first
 * cause: None. Both receives are still posted and nothing moves, but the wanted message is next in line, however long the first takes. */
#include "hold.h"

enum { COUNT = 100 };

int main(void)
{
    static int data[COUNT];
    MPI_Request request;
    if (start(MPI_THREAD_FUNNELED) == 0) {
        await_file("ready", NO_TIMEOUT);
        MPI_Send(data, COUNT, MPI_INT, 1, OTHER, MPI_COMM_WORLD);
        send_to(1, QUESTION, MPI_COMM_WORLD);
        receive_from(1, ANSWER, MPI_COMM_WORLD);
    } else {
        MPI_Irecv(slow_memory(), 1, every_other_int(COUNT), 0, OTHER, MPI_COMM_WORLD, &request);
        create_file("ready");
        answer_rank_0(MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
