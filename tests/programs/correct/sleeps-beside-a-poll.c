/* ranks: 2
 * cases: works, checks-file, sleeps-in-inner-loop, never-polls
 * trap on: ob1 stock
 * probable: never
 * rank 0: outside MPI, in a loop with a sleep and an MPI_Test
 * rank 1: blocked in MPI_Recv
 * cause: None. The loop does not just poll: it computes, or ends when a file appears, or has a sleep that waits for something else, or a poll that it never makes. */
#define _GNU_SOURCE
#include "signals.h"

static volatile sig_atomic_t may_go;
static MPI_Request request;
static int done;

static void note_when_told(int number)
{
    (void)number;
    may_go |= is_time_to_go();
}

/* Its work calls nothing, so only the processor time that it takes gives it away. */
static void works(void)
{
    while (!may_go) {
        compute(15000000); /* several milliseconds, even on a fast processor */
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        usleep(20000);
    }
}

static void checks_file(void)
{
    while (!exists("go")) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        usleep(20000);
    }
}

static void sleeps_in_inner_loop(void)
{
    for (volatile int step = 0; step < 3; step++) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        while (!may_go)
            usleep(20000);
    }
}

static void never_polls(void)
{
    static volatile int polls;
    while (!may_go) {
        if (polls)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        else
            usleep(20000);
    }
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    void (*volatile loop)(void) = *name == 'w'   ? works
                                  : *name == 'c' ? checks_file
                                  : *name == 'n' ? never_polls
                                                 : sleeps_in_inner_loop;
    int answer;
    if (start(MPI_THREAD_SINGLE) == 1) {
        answer_rank_0(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
    signal_on_new_files(SIGIO, note_when_told);
    MPI_Irecv(&answer, 1, MPI_INT, 1, ANSWER, MPI_COMM_WORLD, &request);
    say("holding");
    loop();
    send_to(1, QUESTION, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
