/* What the Linux kernel does differently on each processor: how system calls are made and numbered,
 * and what it puts on the stack for a signal's handler. A port adds one table to kernel_abi.c. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESS_KERNEL_ABI_H
#define MPIQ_DEBUGGER_SHIM_PROCESS_KERNEL_ABI_H

#include "debugger_shim/process/process.h"

/* System calls that a thread may wait in. Those of one kind take the arguments that mpiq reads in
 * the same places. */
enum system_call_kind {
    SYSTEM_CALL_NONE, /* the thread runs the program's code */
    SYSTEM_CALL_OTHER,
    SYSTEM_CALL_READ,  /* (descriptor, ...), also accept */
    SYSTEM_CALL_WRITE, /* (descriptor, ...), also fsync */
    SYSTEM_CALL_OPEN_AT,
    SYSTEM_CALL_FLOCK,
    SYSTEM_CALL_FCNTL,
    SYSTEM_CALL_SLEEP,
    SYSTEM_CALL_PAUSE, /* also sigsuspend */
    SYSTEM_CALL_SIGTIMEDWAIT,
    SYSTEM_CALL_POLL,
    SYSTEM_CALL_PPOLL,
    SYSTEM_CALL_SELECT,
    SYSTEM_CALL_EPOLL_WAIT,
    SYSTEM_CALL_WAIT_FOR_CHILD,
    SYSTEM_CALL_FUTEX,
    /* How a sleep, a poll or a timed futex wait goes on after any stop. Its arguments are still
     * those of the first call. */
    SYSTEM_CALL_RESTART,
};

struct system_call {
    enum system_call_kind kind;
    bool is_unfinished;    /* the stop interrupted it; otherwise it was returning anyway */
    uint64_t arguments[6]; /* UINT64_MAX for one that the result has replaced */
};

struct thread;

/* The call in which the latest stop, or a core, found a thread. */
struct system_call system_call_of(struct process *process, const struct thread *thread);

/* What the kernel saved when it started a signal's handler. */
struct signal_frame {
    uint64_t blocked_before; /* bit n - 1 stands for signal n */
    /* From its siginfo_t. For a handler without SA_SIGINFO these are what the stack held before. */
    int32_t number, error, code;
    /* The signal for the thread's latest fault, which may be an earlier one; or 0. */
    int fault_signal;
};

/* `sp` is that of the trampoline to which the handler returns. Fails unless the memory there names
 * `interrupted_pc`. */
bool signal_frame_read(struct process *process, uint64_t sp, uint64_t interrupted_pc,
                       struct signal_frame *frame);

#endif
