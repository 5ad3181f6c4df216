/* ranks: 2
 * verdict: deadlock
 * finding: receive-cycle
 * behind: none
 * rank 0: blocked in MPI_Recv on MPI_COMM_WORLD, source 1, tag 2; in a second thread, which holds the mutex that the main thread waits for
 * rank 1: blocked in MPI_Recv on MPI_COMM_WORLD, source 0, tag 1
 * cause: A relay thread keeps a lock while it waits for a reply, so the main thread cannot send the request. */
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>

enum { REQUEST = 1, REPLY = 2 };
static pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t started;

static void *relay(void *unused)
{
    int reply;
    pthread_mutex_lock(&big_lock);
    sem_post(&started);
    MPI_Recv(&reply, 1, MPI_INT, 1, REPLY, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&big_lock);
    return unused;
}

int main(int argc, char **argv)
{
    int rank, provided, value = 0;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        sem_init(&started, 0, 0);
        pthread_create(&thread, NULL, relay, NULL);
        sem_wait(&started);
        pthread_mutex_lock(&big_lock);
        MPI_Send(&value, 1, MPI_INT, 1, REQUEST, MPI_COMM_WORLD);
        pthread_mutex_unlock(&big_lock);
        pthread_join(thread, NULL);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, REQUEST, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 0, REPLY, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
