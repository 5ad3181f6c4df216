/* Ranks whose state only repeated sampling can tell. Usage: sampled CASE... Each rank takes the
 * case at its own place, or the last one, and never ends. */
#define _GNU_SOURCE
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, value, other_value, quiet_pipe[2];
static sem_t started, never;

static void compute(void)
{
    for (volatile int i = 0; i < 2000000; i++)
        continue;
}

static void wait_in_epoll(int milliseconds)
{
    struct epoll_event event = {.events = EPOLLIN};
    int set = epoll_create1(0);
    epoll_ctl(set, EPOLL_CTL_ADD, quiet_pipe[0], &event);
    for (;;)
        epoll_wait(set, &event, 1, milliseconds);
}

static void wait_for_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        close(quiet_pipe[1]);
        _exit(read(quiet_pipe[0], &value, 1) < 0);
    }
    waitpid(child, NULL, 0);
}

static void *wait_as_named(void *argument)
{
    const char *name = argument;
    struct pollfd quiet = {quiet_pipe[0], POLLIN, 0}, input = {STDIN_FILENO, POLLIN, 0};
    printf("thread %s %d\n", name, gettid());
    sem_post(&started);
    for (;;) {
        if (!strcmp(name, "futex"))
            sem_wait(&never);
        else if (!strcmp(name, "poll"))
            poll(&quiet, 1, -1);
        else if (!strcmp(name, "epoll"))
            wait_in_epoll(-1);
        else if (!strcmp(name, "pause"))
            pause();
        else if (!strcmp(name, "timed-futex"))
            sem_timedwait(&never, &(struct timespec){time(NULL) + 3600, 0});
        else if (!strcmp(name, "timed-poll"))
            poll(&quiet, 1, 3600000);
        else if (!strcmp(name, "timed-epoll"))
            wait_in_epoll(3600000);
        else if (!strcmp(name, "sleep"))
            sleep(3600);
        else if (!strcmp(name, "poll-input"))
            poll(&input, 1, -1);
        else if (!strcmp(name, "child"))
            wait_for_child();
        else if (read(STDIN_FILENO, &other_value, 1) < 0)
            return NULL;
    }
}

static void start_threads(void)
{
    static char *const names[] = {"futex",       "poll",       "epoll",       "pause",
                                  "timed-futex", "timed-poll", "timed-epoll", "sleep",
                                  "poll-input",  "child",      "read",        NULL};
    if (pipe(quiet_pipe) != 0 || dup2(quiet_pipe[0], STDIN_FILENO) < 0)
        abort();
    sem_init(&started, 0, 0);
    sem_init(&never, 0, 0);
    for (char *const *name = names; *name; name++) {
        pthread_t thread;
        pthread_create(&thread, NULL, wait_as_named, *name);
        sem_wait(&started);
    }
}

static void test_for_ever(int computes)
{
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, (rank + 1) % size, 1, WORLD, &request);
    for (;;) {
        if (computes)
            compute();
        MPI_Test(&request, &other_value, MPI_STATUS_IGNORE);
    }
}

/* The healthy loops count nothing and send the same bytes each time, so they leave few traces. */
static void run(const char *name)
{
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    if (!strcmp(name, "test") || !strcmp(name, "compute-and-test"))
        test_for_ever(*name == 'c');
    if (!strcmp(name, "iprobe"))
        for (;;)
            MPI_Iprobe(next, 1, WORLD, &value, MPI_STATUS_IGNORE);
    if (!strcmp(name, "ring"))
        for (;;)
            MPI_Sendrecv(&value, 1, MPI_INT, next, 1, &other_value, 1, MPI_INT, previous, 1, WORLD,
                         MPI_STATUS_IGNORE);
    if (!strcmp(name, "allreduce"))
        for (;;)
            MPI_Allreduce(&value, &other_value, 1, MPI_INT, MPI_SUM, WORLD);
    if (!strcmp(name, "ping-pong")) {
        if (rank % 2)
            MPI_Send(&value, 1, MPI_INT, rank ^ 1, 1, WORLD);
        for (;;) {
            MPI_Recv(&value, 1, MPI_INT, rank ^ 1, 1, WORLD, MPI_STATUS_IGNORE);
            MPI_Send(&value, 1, MPI_INT, rank ^ 1, 1, WORLD);
        }
    }
    if (!strcmp(name, "sleep"))
        sleep(3600);
    MPI_Recv(&value, 1, MPI_INT, next, 1, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    const char *name = argv[rank + 1 < argc ? rank + 1 : argc - 1];
    MPI_Barrier(WORLD);
    if (!strcmp(name, "threads"))
        start_threads();
    puts("ready");
    fflush(stdout);
    run(name);
    return 1;
}
