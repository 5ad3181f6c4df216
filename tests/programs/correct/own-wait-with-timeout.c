/* ranks: 2
 * trap on: ob1 stock
 * probable: allowed; nothing shows that a polling loop will give up
 * rank 0: polling, in a function of the program's that is called mpi_wait
 * rank 1: blocked in MPI_Recv
 * cause: None. The function has the name of Fortran's MPI_Wait, but gives up after a while. */
#include "hold.h"

__attribute__((noinline)) int mpi_wait(MPI_Request *request)
{
    int done = 0;
    for (long polls = 1; !done && (polls % 1000 || !exists("go")); polls++)
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

int main(void)
{
    int answer;
    MPI_Request request;
    if (start(MPI_THREAD_SINGLE) == 0) {
        MPI_Irecv(&answer, 1, MPI_INT, 1, ANSWER, MPI_COMM_WORLD, &request);
        say("holding");
        mpi_wait(&request);
        send_to(1, QUESTION, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        answer_rank_0(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
