/* ranks: 2
 * trap on: ucx stock, ob1 stock
 * lacking on: sample
 * probable: never
 * rank 0: computing, in the program's own MPI_Recv
 * rank 1: blocked in MPI_Recv
 * cause: None. A profiling layer holds back messages, and packs and sends them before it receives. A receive from rank 1 is posted meanwhile. */
#include "hold.h"

static int held_back;

__attribute__((noinline)) int MPI_Recv(void *buffer, int count, MPI_Datatype type, int source,
                                       int tag, MPI_Comm comm, MPI_Status *status)
{
    if (held_back) {
        hold_computing();
        send_to(1, QUESTION, comm);
    }
    return PMPI_Recv(buffer, count, type, source, tag, comm, status);
}

int main(void)
{
    int value;
    MPI_Request request;
    if (start(MPI_THREAD_SINGLE) == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, OTHER, MPI_COMM_WORLD, &request);
        held_back = 1;
        receive_from(1, ANSWER, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        answer_rank_0(MPI_COMM_WORLD);
        send_to(0, OTHER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
