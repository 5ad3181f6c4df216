/* usage: bystander signals|threads|vfork|orphans|SYSTEM_CALL
 * Does something that a careless debugger would disturb. It prints "ready", and its result once
 * a line has come on standard input. */
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

static volatile sig_atomic_t signals;
static char line[16];

static void count_signal(int number)
{
    signals++;
}

static void *do_nothing(void *unused)
{
    return NULL;
}

static void *start_threads(void *unused)
{
    for (pthread_t thread;;)
        if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
            pthread_join(thread, NULL);
}

static void *finish_alone(void *unused)
{
    printf("%zd\n", read(0, line, 1));
    exit(0);
}

static long wait_in(const char *call)
{
    enum { HOUR = 3600 };
    if (!strcmp(call, "poll"))
        return poll(&(struct pollfd){0, POLLIN}, 1, HOUR * 1000);
    if (!strcmp(call, "select")) {
        fd_set input;
        FD_ZERO(&input);
        FD_SET(0, &input);
        return select(1, &input, NULL, NULL, &(struct timeval){HOUR});
    }
    if (!strcmp(call, "epoll_wait")) {
        struct epoll_event event = {EPOLLIN};
        int set = epoll_create1(0);
        epoll_ctl(set, EPOLL_CTL_ADD, 0, &event);
        return epoll_wait(set, &event, 1, -1);
    }
    if (!strcmp(call, "nanosleep"))
        return nanosleep(&(struct timespec){HOUR}, NULL);
    return read(0, line, 1);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    pthread_t thread;
    signal(SIGRTMIN, count_signal);
    for (int i = 0; i < 3 && !strcmp(mode, "threads"); i++)
        pthread_create(&thread, NULL, start_threads, NULL);
    if (!strcmp(mode, "orphans"))
        pthread_create(&thread, NULL, finish_alone, NULL);
    puts("ready");
    fflush(stdout);

    if (!strcmp(mode, "orphans"))
        pthread_exit(NULL);
    /* Until the child ends, its parent is in uninterruptible sleep. */
    if (!strcmp(mode, "vfork") && vfork() == 0) /* NOLINT(clang-analyzer-security.*) */
        _exit(read(0, line, 1) != 1);           /* NOLINT(clang-analyzer-unix.Vfork) */
    long result = wait_in(mode);
    printf("%ld\n", !strcmp(mode, "signals") ? signals : result < 0 ? -errno : result);
    return 0;
}
