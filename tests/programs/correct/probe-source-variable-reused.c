/* ranks: 3
 * trap on: ucx stock
 * build: -O0
 * probable: never
 * rank 0: blocked in MPI_Probe; for rank 2, but the variable that held the source now says 1
 * rank 1: blocked in MPI_Recv
 * rank 2: outside MPI, sleeping
 * cause: None. A probe leaves no trace in most queues, and its argument has changed since the call. */
#include "hold.h"

#include <time.h>

static int source = 2;
static clockid_t prober;

static long nanoseconds_of_prober(void)
{
    struct timespec time;
    clock_gettime(prober, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The main thread is in MPI_Probe once it has spun for a while, or has stopped running at all. */
static void *reuse_variable(void *unused)
{
    long from = nanoseconds_of_prober();
    for (int naps = 0; naps < 1000 && nanoseconds_of_prober() < from + 5000000; naps++)
        usleep(1000);
    source = 1;
    create_file("reused");
    return unused;
}

int main(void)
{
    pthread_t thread;
    int rank = start(MPI_THREAD_FUNNELED);
    if (rank == 0) {
        pthread_getcpuclockid(pthread_self(), &prober);
        pthread_create(&thread, NULL, reuse_variable, NULL);
        MPI_Probe(source, OTHER, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        receive_from(2, OTHER, MPI_COMM_WORLD);
        send_to(1, QUESTION, MPI_COMM_WORLD);
    } else if (rank == 1) {
        receive_from(0, QUESTION, MPI_COMM_WORLD);
    } else {
        await_file("reused", NO_TIMEOUT);
        hold_asleep();
        send_to(0, OTHER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
