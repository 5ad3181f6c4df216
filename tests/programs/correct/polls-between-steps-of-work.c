/* ranks: 2
 * trap on: ob1 stock, mpich recorded
 * probable: never
 * rank 0: computing, with an MPI_Test after each step
 * rank 1: blocked in MPI_Recv
 * cause: None. Rank 0 polls for a message that cannot come yet, but it spends its time on work, and sends when that is done. */
#include "hold.h"

int main(void)
{
    int answer, done;
    MPI_Request request;
    if (start(MPI_THREAD_SINGLE) == 0) {
        MPI_Irecv(&answer, 1, MPI_INT, 1, ANSWER, MPI_COMM_WORLD, &request);
        say("holding");
        while (!exists("go")) {
            compute(300000);
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        send_to(1, QUESTION, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        answer_rank_0(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
