#include "collect/idle_threads.h"

#include "debugger_shim/process/procfs.h"
#include "profiles/profile.h"

#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A thread that a stop has just woken needs less than this to go back to sleep. */
enum { SETTLING_NANOSECONDS = 500000 };

struct system_call {
    long number;
    uint64_t arguments[6], stack_pointer;
};

/* The line is "NUMBER ARGUMENT... SP PC" for a thread that sleeps in a system call. */
static bool read_system_call(pid_t thread, struct system_call *call)
{
    char *text = procfs_read(thread, "syscall", NULL), *field;
    if (!text)
        return false;
    call->number = strtol(text, &field, 10);
    bool is_in_call = field != text && call->number >= 0;
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = strtoull(field, &field, 16);
    call->stack_pointer = strtoull(field, NULL, 16);
    free(text);
    return is_in_call;
}

/* /proc does not show whether an alarm is set, only whether the program expects one. */
static bool catches_alarms(pid_t thread)
{
    char *text = procfs_read(thread, "status", NULL);
    const char *mask = text ? strstr(text, "\nSigCgt:") : NULL;
    bool catches = !mask || strtoull(strchr(mask, ':') + 1, NULL, 16) >> (SIGALRM - 1) & 1;
    free(text);
    return catches;
}

/* For a call of poll or ppoll. One that has no descriptors waits for a signal. */
static bool may_poll_input_or_alarm(pid_t thread, const struct system_call *call)
{
    struct pollfd watched[256];
    size_t count = call->arguments[1];
    if (count == 0)
        return catches_alarms(thread);
    if (count > COUNT_OF(watched))
        return true;
    struct iovec local = {watched, count * sizeof *watched};
    struct iovec remote = {(void *)(uintptr_t)call->arguments[0], local.iov_len};
    if (process_vm_readv(thread, &local, 1, &remote, 1, 0) != (ssize_t)local.iov_len)
        return true;
    for (size_t i = 0; i < count; i++)
        if (watched[i].fd == STDIN_FILENO)
            return true;
    return false;
}

static bool waits_without_end(pid_t thread, const struct system_call *call)
{
    const uint64_t *arguments = call->arguments;
    switch (call->number) {
    case SYS_futex: {
        int operation = (int)arguments[1] & FUTEX_CMD_MASK;
        return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && !arguments[3];
    }
#ifdef SYS_poll /* newer kinds of processor have only the later forms of these three */
    case SYS_pause:
        return !catches_alarms(thread);
    case SYS_restart_syscall: /* how poll goes on after any stop, with the same arguments */
    case SYS_poll:
        return (int)arguments[2] < 0 && !may_poll_input_or_alarm(thread, call);
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return (int)arguments[3] < 0;
    case SYS_ppoll:
        return !arguments[2] && !may_poll_input_or_alarm(thread, call);
    default:
        return false;
    }
}

static bool has_slept(const struct thread_usage *then, const struct thread_usage *now)
{
    uint64_t allowed = then->state == 'R' ? SETTLING_NANOSECONDS : 0;
    return now->state == 'S' && now->run_nanoseconds <= then->run_nanoseconds + allowed;
}

sleeper_list sleepers_find(const struct process_usage *before, const struct process_usage *after)
{
    sleeper_list sleepers = {0};
    FOR_EACH_ITEM (now, after->threads) {
        const struct thread_usage *then = process_usage_find(before, now->id);
        struct system_call call;
        if (then && has_slept(then, now) && read_system_call(now->id, &call) &&
            waits_without_end(now->id, &call))
            *vector_append(&sleepers) =
                (struct sleeper){now->id, call.stack_pointer, call.number == SYS_restart_syscall};
    }
    return sleepers;
}

static bool is_in_poll(const struct thread_record *thread)
{
    FOR_EACH_ITEM (frame, thread->frames) {
        if (!is_c_library(frame->module))
            break;
        const char *name = strrchr(or_empty(frame->function), '_');
        if (!strcmp(name ? name + 1 : or_empty(frame->function), "poll"))
            return true;
    }
    return false;
}

/* A process of another machine numbers its system calls otherwise, but has no stacks here. */
void sleepers_mark_idle(const sleeper_list *sleepers, struct rank_record *record)
{
    FOR_EACH_ITEM (thread, record->threads) {
        if (is_present(thread->mpi_call) || is_present(thread->in_callback))
            continue;
        FOR_EACH_ITEM (sleeper, *sleepers) {
            if (sleeper->id == thread->id.value && is_known(thread->stack.low) &&
                sleeper->stack_pointer == thread->stack.low.value)
                thread->idle = !sleeper->only_if_in_poll || is_in_poll(thread);
        }
    }
}
