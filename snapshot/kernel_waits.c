#include "snapshot/kernel_waits.h"

#include "debugger_shim/stacks/sibling_waits.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct wait {
    struct rank_record *record;
    struct process *process;
    const struct stack *stack;
    const uint64_t *arguments;
    struct activity_record activity;
};

static bool is_live(const struct wait *wait)
{
    return !process_facts(wait->process)->is_core;
}

/* ---- Children ---- */

/* The first child that a thread has started, or 0. */
static pid_t first_child(pid_t thread)
{
    char name[48];
    snprintf(name, sizeof name, "task/%d/children", thread);
    char *text = procfs_read(thread, name, NULL);
    pid_t child = text ? (pid_t)strtol(text, NULL, 10) : 0;
    free(text);
    return child;
}

static bool is_shell(const char *name)
{
    return !strcmp(name, "sh") || !strcmp(name, "dash") || !strcmp(name, "bash");
}

/* system() and popen() start a shell, whose own child tells more. A command's arguments may hold
 * secrets, so only its name is kept. */
static void name_child(struct wait *wait)
{
    struct task_status status;
    pid_t child = is_live(wait) ? first_child(wait->stack->thread) : 0;
    wait->activity.child = UNKNOWN_NUMBER;
    for (int depth = 0; depth < 4 && child > 0 && procfs_status(child, &status); depth++) {
        wait->activity.child = known_number(child);
        wait->activity.program = record_text(wait->record, status.name);
        child = is_shell(status.name) ? first_child(child) : 0;
    }
}

/* ---- Files ---- */

static void name_file(struct wait *wait, enum activity_kind kind, int descriptor)
{
    static const char *const standard[] = {"standard input", "standard output", "standard error"};
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/fd/%d", wait->stack->thread, descriptor);
    wait->activity.kind = kind;
    if (descriptor >= 0 && descriptor <= STDERR_FILENO)
        wait->activity.file = standard[descriptor];
    else if (is_live(wait) && readlink(link, path, sizeof path - 1) > 0)
        wait->activity.file = record_text(wait->record, path);
    else
        wait->activity.file = UNKNOWN_TEXT;
}

/* A disk, a timer, a child or a person at a terminal will answer sooner or later. */
static void describe_read(struct wait *wait)
{
    name_file(wait, ACTIVITY_READING, (int)wait->arguments[0]);
    const char *file = wait->activity.file;
    bool is_channel = !strncmp(file, "pipe:", 5) || !strncmp(file, "socket:", 7) ||
                      !strcmp(file, "anon_inode:[eventfd]");
    wait->activity.untimed = is_channel && !first_child(wait->stack->thread);
}

static void describe_open(struct wait *wait)
{
    char path[PATH_MAX];
    wait->activity.kind = ACTIVITY_OPENING;
    wait->activity.file = UNKNOWN_TEXT;
    for (size_t i = 0; i < sizeof path; i++) {
        if (!process_read(wait->process, wait->arguments[1] + i, &path[i], 1))
            return;
        if (!path[i]) {
            wait->activity.file = record_text(wait->record, path);
            return;
        }
    }
}

/* ---- Waits for several things ---- */

static void describe_pause(struct wait *wait, bool has_time_limit)
{
    wait->activity.kind = ACTIVITY_SLEEPING;
    wait->activity.untimed = !has_time_limit && !catches_timer_signals(wait->process);
}

static void describe_poll(struct wait *wait, bool has_time_limit)
{
    struct pollfd watched[256];
    uint64_t count = wait->arguments[1];
    if (count == 0) {
        describe_pause(wait, has_time_limit);
        return;
    }
    if (count > COUNT_OF(watched) ||
        !process_read(wait->process, wait->arguments[0], watched, count * sizeof *watched))
        return;
    for (size_t i = 0; i < count; i++) {
        if (watched[i].fd == STDIN_FILENO) {
            name_file(wait, ACTIVITY_READING, STDIN_FILENO);
            return;
        }
    }
    wait->activity.untimed = !has_time_limit;
    if (count == 1)
        name_file(wait, watched->events & POLLOUT ? ACTIVITY_WRITING : ACTIVITY_READING,
                  watched->fd);
}

static void describe_select(struct wait *wait)
{
    bool has_time_limit = wait->arguments[4];
    unsigned char lowest = 0; /* a bit for each of the first descriptors to be read */
    if ((int)wait->arguments[0] == 0)
        describe_pause(wait, has_time_limit);
    else if (wait->arguments[1] && !process_read(wait->process, wait->arguments[1], &lowest, 1))
        wait->activity.untimed = false;
    else if (lowest >> STDIN_FILENO & 1)
        name_file(wait, ACTIVITY_READING, STDIN_FILENO);
    else
        wait->activity.untimed = !has_time_limit;
}

/* The thread that the C library starts for timers waits for a real-time signal. */
static void describe_sigwait(struct wait *wait)
{
    uint64_t timers = SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGVTALRM) | SIGNAL_BIT(SIGPROF) |
                      ~(SIGNAL_BIT(32) - 1),
             set;
    wait->activity.untimed = !wait->arguments[2] &&
                             process_read(wait->process, wait->arguments[0], &set, sizeof set) &&
                             !(set & timers);
}

static void describe_futex(struct wait *wait)
{
    int operation = (int)wait->arguments[1] & FUTEX_CMD_MASK;
    wait->activity.untimed = is_in_untimed_futex_wait(wait->stack);
    if (operation == FUTEX_WAKE)
        wait->activity.kind = ACTIVITY_COMPUTING;
    else if (is_in_c_function(wait->stack, "pthread_rwlock_"))
        wait->activity.kind = ACTIVITY_WAITING_FOR_LOCK;
}

static enum system_call_kind restarted_kind(const struct stack *stack)
{
    if (is_in_c_function(stack, "poll"))
        return SYSTEM_CALL_POLL;
    return is_in_c_function(stack, "sleep") ? SYSTEM_CALL_SLEEP : SYSTEM_CALL_FUTEX;
}

static void describe_call(struct wait *wait, enum system_call_kind kind, bool is_unfinished)
{
    const uint64_t *arguments = wait->arguments;
    bool locks_file = kind == SYSTEM_CALL_FLOCK ||
                      (kind == SYSTEM_CALL_FCNTL &&
                       ((int)arguments[1] == F_SETLKW || (int)arguments[1] == F_OFD_SETLKW));
    switch (kind) {
    case SYSTEM_CALL_READ:
        describe_read(wait);
        break;
    case SYSTEM_CALL_WRITE:
        name_file(wait, ACTIVITY_WRITING, (int)arguments[0]);
        break;
    case SYSTEM_CALL_OPEN_AT:
        describe_open(wait);
        break;
    case SYSTEM_CALL_SLEEP:
    case SYSTEM_CALL_PAUSE:
        describe_pause(wait, kind == SYSTEM_CALL_SLEEP);
        break;
    case SYSTEM_CALL_SIGTIMEDWAIT:
        describe_sigwait(wait);
        break;
    case SYSTEM_CALL_POLL:
    case SYSTEM_CALL_PPOLL:
        describe_poll(wait, kind == SYSTEM_CALL_POLL ? (int)arguments[2] >= 0 : arguments[2] != 0);
        break;
    case SYSTEM_CALL_SELECT:
        describe_select(wait);
        break;
    case SYSTEM_CALL_EPOLL_WAIT:
        wait->activity.untimed = (int)arguments[3] < 0;
        break;
    case SYSTEM_CALL_WAIT_FOR_CHILD:
        wait->activity.kind = ACTIVITY_WAITING_FOR_CHILD;
        name_child(wait);
        break;
    case SYSTEM_CALL_FUTEX:
        describe_futex(wait);
        break;
    default:
        if (locks_file)
            name_file(wait, ACTIVITY_WAITING_FOR_LOCK, (int)arguments[0]);
        else if (!is_unfinished)
            wait->activity.kind = ACTIVITY_COMPUTING;
    }
}

struct activity_record describe_kernel_wait(struct rank_record *record, struct process *process,
                                            const struct stack *stack)
{
    const struct system_call *call = &stack->system_call;
    struct wait wait = {record, process, stack, call->arguments,
                        .activity = {.presence = VALUE_KNOWN, .kind = ACTIVITY_WAITING}};
    describe_call(&wait, call->kind == SYSTEM_CALL_RESTART ? restarted_kind(stack) : call->kind,
                  call->is_unfinished);
    wait.activity.untimed &= call->is_unfinished;
    return wait.activity;
}
