/* ranks: 2
 * trap on: mpich recorded
 * probable: allowed; nothing shows that the input will come
 * rank 0: blocked in MPI_Recv; another thread waits for input, and will then send
 * rank 1: blocked in MPI_Recv
 * cause: None. The thread is idle, but something outside the job will wake it. */
#include "hold.h"

static void *ask_later(void *unused)
{
    say("holding");
    await_file("go", NO_TIMEOUT);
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
