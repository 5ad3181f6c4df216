/* Ranks that stay outside MPI. Usage: outside CASE... Each rank takes the case at its own place, or
 * the last one, and never ends. A comment with a case's name marks the line to be reported. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static sem_t started;
static const char *name;
static int rank, ends[2], *volatile nowhere;
static volatile int zero;

static int is(const char *wanted)
{
    return !strcmp(name, wanted);
}

static void stay(int number)
{
    (void)number;
    for (;;)
        pause();
}

static void stay_with_info(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    stay(number);
}

static void meet_the_others(int number)
{
    (void)number;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void *hold_first(void *unused)
{
    pthread_mutex_lock(&first);
    printf("holder of rank %d: %d\n", rank, gettid());
    fflush(stdout);
    sem_post(&started);
    if (is("mutex-cycle"))
        pthread_mutex_lock(&second);
    sleep(3600);
    return unused;
}

static void wait_for_mutex(void)
{
    pthread_t holder;
    sem_init(&started, 0, 0);
    pthread_mutex_lock(&second);
    if (is("mutex-twice"))
        pthread_mutex_lock(&second); /* mutex-twice */
    pthread_create(&holder, NULL, hold_first, NULL);
    sem_wait(&started);
    pthread_mutex_lock(&first); /* mutex */
}

static void crash(void)
{
    struct sigaction action = {.sa_sigaction = stay_with_info, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    signal(SIGSEGV, is("crash-into-mpi") ? meet_the_others : stay);
    signal(SIGUSR2, stay);
    sigaction(SIGABRT, &action, NULL);
    if (is("crash-abort"))
        abort(); /* crash-abort */
    if (is("crash-not"))
        raise(SIGUSR2);
    *nowhere = 1; /* crash */
}

static long use_files(void)
{
    char path[32], block[4096] = "";
    snprintf(path, sizeof path, "file.%d", rank);
    if (pipe(ends) != 0 || (is("stdin") && dup2(ends[0], STDIN_FILENO) < 0))
        abort();
    if (is("pipe"))
        return read(ends[0], block, 1); /* pipe */
    if (is("stdin"))
        return getchar(); /* stdin */
    while (is("full-pipe") && write(ends[1], block, sizeof block) > 0)
        continue;
    if (is("file-lock"))
        return flock(creat(path, 0600), LOCK_EX) + flock(creat(path, 0600), LOCK_EX);
    mkfifo(path, 0600);
    return read(open(path, is("open") ? O_RDONLY : O_RDWR), block, 1);
}

static long run(void)
{
    int value;
    while (is("compute"))
        zero++;
    if (is("sleep"))
        return sleep(3600); /* sleep */
    while (is("nap") && access("never", F_OK) != 0)
        usleep(2000);
    if (is("child"))
        return system("exec env -i sleep 3600"); /* child */
    if (is("stop"))
        return raise(SIGSTOP);
    if (is("receive"))
        return MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (is("allreduce"))
        return MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (!strncmp(name, "mutex", 5))
        wait_for_mutex();
    if (!strncmp(name, "crash", 5))
        crash();
    return use_files();
}

static void exchange_with_itself(void)
{
    int value = 0;
    for (;;) {
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 1, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        usleep(1000);
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    name = argv[rank + 1 < argc ? rank + 1 : argc - 1];
    MPI_Barrier(MPI_COMM_WORLD);
    puts("ready");
    fflush(stdout);
    if (is("exchange"))
        exchange_with_itself();
    return (int)run() + 1;
}
