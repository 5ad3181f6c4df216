/* ranks: 2
 * cases: timer, io, user
 * trap on: ob1 stock
 * probable: allowed; nothing shows what the handler will do
 * rank 0: blocked in MPI_Recv; it holds a mutex for which another thread waits, which will then send
 * rank 1: blocked in MPI_Recv
 * cause: None. A signal's handler unlocks the mutex, in the thread that holds it. */
#define _GNU_SOURCE
#include "signals.h"

#include <sys/time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void unlock_when_told(int number)
{
    (void)number;
    if (is_time_to_go())
        pthread_mutex_unlock(&mutex); /* NOLINT(bugprone-signal-handler): that is the case. */
}

static void *lock_and_ask(void *unused)
{
    say("holding");
    pthread_mutex_lock(&mutex);
    send_to(1, QUESTION, MPI_COMM_WORLD);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t asker;
    if (start(MPI_THREAD_MULTIPLE) == 1) {
        answer_rank_0(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
    pthread_mutex_lock(&mutex);
    if (!strcmp(argv[argc - 1], "timer")) {
        signal(SIGALRM, unlock_when_told);
        setitimer(ITIMER_REAL, &(struct itimerval){{1, 0}, {1, 0}}, NULL);
    } else {
        signal_on_new_files(!strcmp(argv[argc - 1], "io") ? SIGIO : SIGUSR1, unlock_when_told);
    }
    pthread_create(&asker, NULL, lock_and_ask, NULL);
    receive_from(1, ANSWER, MPI_COMM_WORLD);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    pthread_join(asker, NULL);
    return MPI_Finalize();
}
