/* Jobs that try the watcher of `mpiq run`, for the sample runtime. The first argument chooses:
 *   restless  two ranks deadlock, but until the file "go" exists, rank 0 counts progress after each
 *             stop by a debugger: every proof is out of date by the next look
 *   polling   two ranks poll for each other's message until "go" exists, and then end
 *   beside    ranks 0 and 1 wait for each other, with an idle thread that might call MPI, while
 *             rank 2, whom neither needs, sleeps
 *   later     rank 0 waits for rank 1, which deadlocks with rank 2 once "go" exists */
#include <errno.h>
#include <mpi.h>
#include <mpiq_registry.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static int rank, value;

static void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

static int may_go(void)
{
    return access("go", F_OK) == 0;
}

static void wait_for_go(void)
{
    while (!may_go())
        usleep(50000);
}

/* epoll_wait fails when a debugger stops and resumes the thread. */
static void *move_after_stops(void *unused)
{
    struct epoll_event event;
    int nothing = epoll_create1(0);
    while (epoll_wait(nothing, &event, 1, -1) < 0 && errno == EINTR && !may_go()) {
        mpiq_note_progress();
        say("moved");
    }
    return unused;
}

static void *stay_idle(void *unused)
{
    pause();
    return unused;
}

static void poll_until_go(void)
{
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    for (int done = 0, polls = 1; !done && (polls % 10000 || !may_go()); polls++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive_from(int source)
{
    MPI_Recv(&value, 1, MPI_INT, source, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const char *job = argv[1];
    int level = strcmp(job, "beside") ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, level, &value);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    say("ready");
    if (!strcmp(job, "restless")) {
        if (rank == 0)
            pthread_create(&thread, NULL, move_after_stops, NULL);
        receive_from(1 - rank);
    } else if (!strcmp(job, "later") && rank == 0) {
        receive_from(1);
    } else if (!strcmp(job, "later")) {
        wait_for_go();
        receive_from(3 - rank);
    } else if (!strcmp(job, "polling")) {
        poll_until_go();
    } else if (rank < 2) {
        pthread_create(&thread, NULL, stay_idle, NULL);
        receive_from(1 - rank);
    } else {
        wait_for_go();
    }
    MPI_Finalize();
    return 0;
}
