/* ranks: 2
 * Short-lived threads exchange messages at once, so that the MPI hands one thread's handles to the
 * next. Then one thread of each rank waits for tag 99 while the main one is in a barrier that only
 * rank 0 enters. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 3, ROUNDS = 200, BATCH = 8 };
static int rank;

static void *exchange(void *argument)
{
    int tag = *(int *)argument, in[BATCH];
    MPI_Request requests[2 * BATCH];
    for (int round = 0; round < ROUNDS; round++) {
        /* To itself, mostly: on a busy machine each trip to the other rank takes a time slice. */
        int peer = round % 50 ? rank : 1 - rank;
        for (int i = 0; i < BATCH; i++) {
            MPI_Irecv(&in[i], 1, MPI_INT, peer, tag, MPI_COMM_WORLD, &requests[i]);
            MPI_Isend(&tag, 1, MPI_INT, peer, tag, MPI_COMM_WORLD, &requests[BATCH + i]);
        }
        MPI_Waitall(2 * BATCH, requests, MPI_STATUSES_IGNORE);
        if (in[BATCH - 1] != tag)
            abort();
    }
    return NULL;
}

static void *hang(void *argument)
{
    MPI_Recv(argument, 1, MPI_INT, 1 - rank, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

int main(int argc, char **argv)
{
    int level, tags[THREADS] = {0, 1, 2};
    pthread_t threads[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, exchange, &tags[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_create(&threads[0], NULL, hang, tags);
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    return pthread_join(threads[0], NULL);
}
