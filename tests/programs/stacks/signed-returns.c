/* For the stand-in MPI of arguments/. Threads whose stacks depend on the processor: through a
 * signal handler, a large frame and one of varying size. The main thread joins one. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline, noclone))

int MPI_Sendrecv(void *, int, int, int, int, void *, int, int, int, int, int, void *);

static volatile int returns;

SEPARATE static void exchange(void *buffer, int tag)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler): the stack must pass through a handler. */
    MPI_Sendrecv(buffer, 1, 0, 0, tag, buffer, 1, 0, 0, 7, 0x44000000, 0);
    returns += tag;
}

SEPARATE static void on_signal(int number)
{
    exchange(0, 1);
    returns++;
}

SEPARATE static void *signalled(void *unused)
{
    raise(SIGUSR1);
    returns++;
    return unused;
}

SEPARATE static void varying_frame(int size)
{
    exchange(__builtin_alloca(size), 2);
    returns++;
}

SEPARATE static void *large_frame(void *unused)
{
    volatile char room[100000];
    room[returns] = 64;
    varying_frame(room[returns]);
    returns++;
    return unused;
}

int main(void)
{
    pthread_t thread;
    signal(SIGUSR1, on_signal);
    pthread_create(&thread, 0, signalled, 0);
    pthread_create(&thread, 0, large_frame, 0);
    pthread_join(thread, 0);
    return returns;
}
