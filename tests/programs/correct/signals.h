/* Ways to be told by a signal, and with no thread, that the file "go" may exist. */
#ifndef SIGNALS_H
#define SIGNALS_H

#include "hold.h"

#include <signal.h>

static int signalling_watch;

/* The calling thread gets the signal whenever a file is created. */
static inline void signal_on_new_files(int number, void (*handler)(int))
{
    struct f_owner_ex owner = {F_OWNER_TID, gettid()};
    signal(number, handler);
    signalling_watch = inotify_init1(IN_NONBLOCK);
    fcntl(signalling_watch, F_SETOWN_EX, &owner);
    fcntl(signalling_watch, F_SETSIG, number);
    fcntl(signalling_watch, F_SETFL, O_ASYNC | O_NONBLOCK);
    inotify_add_watch(signalling_watch, ".", IN_CREATE);
}

/* For a handler: true once. */
static inline int is_time_to_go(void)
{
    static volatile sig_atomic_t has_gone;
    return !has_gone && exists("go") && (has_gone = 1);
}

#endif
