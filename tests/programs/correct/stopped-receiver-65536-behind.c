/* ranks: 2
 * trap on: ob1 tcp
 * lacking on: sample, shared-memory, mpich, ucx
 * probable: allowed; a stopped rank cannot show that its counters have not wrapped
 * rank 0: blocked in MPI_Recv
 * rank 1: stopped, in MPI_Recv
 * cause: None. Exactly 65,536 messages are on their way, so Open MPI's 16-bit counters balance. */
#include "hold.h"

#include <signal.h>
#include <time.h>

enum { MESSAGES = 1 << 16 };
static int receiver;

static void *continue_receiver(void *unused)
{
    await_file("go", NO_TIMEOUT);
    kill(receiver, SIGCONT);
    return unused;
}

static double processor_seconds(int pid)
{
    clockid_t clock;
    struct timespec time;
    clock_getcpuclockid(pid, &clock);
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int is_stopped(int pid)
{
    char path[32], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "r");
    int fields = fscanf(file, "%*d %*s %c", &state);
    fclose(file);
    return fields == 1 && state == 'T';
}

/* The receiver is in MPI_Recv once it has spun for a while. */
static void stop_receiver(void)
{
    await_file("ready", NO_TIMEOUT);
    for (double from = processor_seconds(receiver); processor_seconds(receiver) < from + 0.005;)
        usleep(1000);
    kill(receiver, SIGSTOP);
    while (!is_stopped(receiver))
        usleep(1000);
}

int main(void)
{
    pthread_t thread;
    int rank = start(MPI_THREAD_FUNNELED);
    receiver = getpid();
    MPI_Bcast(&receiver, 1, MPI_INT, 1, MPI_COMM_WORLD);
    if (rank == 0) {
        stop_receiver();
        pthread_create(&thread, NULL, continue_receiver, NULL);
        for (int i = 0; i < MESSAGES; i++)
            send_to(1, QUESTION, MPI_COMM_WORLD);
        say("holding");
        receive_from(1, ANSWER, MPI_COMM_WORLD);
    } else {
        create_file("ready");
        for (int i = 0; i < MESSAGES; i++)
            receive_from(0, QUESTION, MPI_COMM_WORLD);
        send_to(0, ANSWER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
