/* ranks: 2
 * trap on: ob1 stock
 * probable: never
 * rank 0: blocked in MPI_Recv; another thread sleeps in poll, with a timeout, and will send
 * rank 1: blocked in MPI_Recv
 * cause: None. The thread never runs while mpiq watches, but it is not idle: a timer will wake it. */
#include "hold.h"

static void *ask_later(void *unused)
{
    say("holding");
    await_file("go", TEN_MINUTES);
    send_to(1, QUESTION, MPI_COMM_WORLD);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (start(MPI_THREAD_MULTIPLE) == 0) {
        pthread_create(&thread, NULL, ask_later, NULL);
        receive_from(1, ANSWER, MPI_COMM_WORLD);
        pthread_join(thread, NULL);
    } else {
        answer_rank_0(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
