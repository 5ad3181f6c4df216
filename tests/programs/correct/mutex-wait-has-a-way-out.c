/* ranks: 3
 * cases: timed, process-shared, holder-sleeps
 * trap on: ob1 stock, mpich recorded
 * probable: allowed; nothing shows who holds a mutex that is shared with other processes
 * rank 0: blocked in MPI_Recv; another thread waits for a mutex, and will then send
 * rank 1: blocked in MPI_Recv
 * rank 2: outside MPI, sleeping
 * cause: None. The wait has a time limit; or the holder is rank 2, or a thread that is not in MPI. */
#define _GNU_SOURCE
#include "hold.h"

#include <time.h>

static pthread_mutex_t *mutex;
static const char *way_out;
static sem_t locked;

static int is(const char *name)
{
    return !strcmp(way_out, name);
}

static void *lock_and_ask(void *unused)
{
    if (is("timed")) {
        say("holding");
        while (!exists("go"))
            pthread_mutex_timedlock(mutex, &(struct timespec){time(NULL) + 2, 0});
    } else {
        pthread_mutex_lock(mutex);
    }
    send_to(1, QUESTION, MPI_COMM_WORLD);
    return unused;
}

static void *hold_mutex(void *unused)
{
    pthread_mutex_lock(mutex);
    sem_post(&locked);
    hold_asleep();
    pthread_mutex_unlock(mutex);
    return unused;
}

static void create_mutex(int rank)
{
    int file = open("mutex", O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, sizeof *mutex) != 0)
        abort();
    mutex = mmap(NULL, sizeof *mutex, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (is("process-shared"))
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    if (rank == 0)
        pthread_mutex_init(mutex, &attributes);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    pthread_t asker, holder;
    int rank = start(MPI_THREAD_MULTIPLE);
    way_out = argv[argc - 1];
    create_mutex(rank);
    int holds = is("process-shared") ? rank == 2 : is("holder-sleeps") && rank == 0;
    sem_init(&locked, 0, 0);
    if (holds) {
        pthread_create(&holder, NULL, hold_mutex, NULL);
        sem_wait(&locked);
    } else if (is("timed") && rank == 0) {
        pthread_mutex_lock(mutex);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        pthread_create(&asker, NULL, lock_and_ask, NULL);
        receive_from(1, ANSWER, MPI_COMM_WORLD);
        pthread_join(asker, NULL);
    } else if (rank == 1) {
        answer_rank_0(MPI_COMM_WORLD);
    } else {
        await_file("go", TEN_MINUTES);
    }
    if (holds)
        pthread_join(holder, NULL);
    return MPI_Finalize();
}
