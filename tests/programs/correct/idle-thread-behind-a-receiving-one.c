/* ranks: 3
 * trap on: ucx stock
 * probable: never
 * rank 0: blocked in MPI_Recv, and in a second thread blocked in MPI_Recv from rank 2; a third is idle
 * rank 1: blocked in MPI_Recv
 * rank 2: outside MPI, sleeping
 * cause: None. Rank 2 releases the second thread, which wakes the third, which sends to rank 1. */
#include "hold.h"

static sem_t news;

static void *listen_to_rank_2(void *unused)
{
    receive_from(2, OTHER, MPI_COMM_WORLD);
    sem_post(&news);
    return unused;
}

static void *ask_on_news(void *unused)
{
    sem_wait(&news);
    send_to(1, QUESTION, MPI_COMM_WORLD);
    return unused;
}

int main(void)
{
    pthread_t listener, asker;
    int rank = start(MPI_THREAD_MULTIPLE);
    if (rank == 0) {
        sem_init(&news, 0, 0);
        pthread_create(&listener, NULL, listen_to_rank_2, NULL);
        pthread_create(&asker, NULL, ask_on_news, NULL);
        receive_from(1, ANSWER, MPI_COMM_WORLD);
        pthread_join(listener, NULL);
        pthread_join(asker, NULL);
    } else if (rank == 1) {
        answer_rank_0(MPI_COMM_WORLD);
    } else {
        hold_asleep();
        send_to(0, OTHER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
