#include "cli/run/recovery.h"

#include "cli/run/gaps.h"
#include "collect/child.h"
#include "debugger_shim/process/procfs.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static const char STATE_VARIABLE[] = "MPIQ_WATCHER_STATE";

/* A read of progress does not hold the rank up, and --stall-timeout depends on it. */
static const double PROGRESS_LIMIT_SECONDS = 60;

/* How long a rank is left alone after its first failure, at least, and after any, at most. */
static const double SHORTEST_REST_SECONDS = 2, LONGEST_REST_SECONDS = 600;

enum { DOUBLING_LIMIT = 4, UNEXPLAINED_CRASH_LIMIT = 5 };

static const int fatal_signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

/* A signal handler can reach nothing else, and may allocate nothing. */
static struct {
    const struct run_options *options;
    struct watch_state *state;
    char *command_line;
    VECTOR_OF(char *) arguments, environment;
    char variable[sizeof STATE_VARIABLE + 16];
} recovery;

/* ---- Starting again ---- */

/* The thread that executes stays the tracer of whatever it traces, so it must be the main one. */
static void start_again(int number)
{
    if (syscall(SYS_gettid) != getpid()) {
        syscall(SYS_tgkill, getpid(), getpid(), number);
        for (;;)
            pause();
    }
    recovery.state->fatal_signal = number;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    fcntl(recovery.state->descriptor, F_SETFD, 0);
    execve("/proc/self/exe", recovery.arguments.items, recovery.environment.items);
    _exit(128 + number);
}

struct watch_state *recovery_inherited_state(void)
{
    const char *descriptor = getenv(STATE_VARIABLE);
    struct watch_state *state =
        descriptor ? watch_state_open((int)strtol(descriptor, NULL, 10)) : NULL;
    unsetenv(STATE_VARIABLE);
    if (state)
        prctl(PR_SET_NAME, state->process_name);
    return state;
}

static void prepare_command(void)
{
    size_t size = 0;
    recovery.command_line = procfs_read(getpid(), "cmdline", &size);
    for (size_t at = 0; at < size; at += strlen(recovery.command_line + at) + 1)
        *vector_append(&recovery.arguments) = recovery.command_line + at;
    *vector_append(&recovery.arguments) = NULL;

    snprintf(recovery.variable, sizeof recovery.variable, "%s=%d", STATE_VARIABLE,
             recovery.state->descriptor);
    *vector_append(&recovery.environment) = recovery.variable;
    for (char **entry = environ; *entry; entry++)
        *vector_append(&recovery.environment) = *entry;
    *vector_append(&recovery.environment) = NULL;
    prctl(PR_GET_NAME, recovery.state->process_name);
}

static void catch_fatal_signals(void)
{
    static char spare_stack[64 << 10];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_handler = start_again, .sa_flags = SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaddset(&action.sa_mask, fatal_signals[i]);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        signal(fatal_signals[i], SIG_IGN); /* drops one that is left from the previous life */
        sigaction(fatal_signals[i], &action, NULL);
    }
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

/* ---- Ranks that have failed ---- */

static struct failed_read *find_failure(struct rank_read read)
{
    struct failed_read *failures = recovery.state->failed_reads;
    for (size_t i = 0; i < FAILED_READ_LIMIT && i < recovery.state->failed_read_count; i++)
        if (failures[i].read.pid == read.pid && failures[i].read.stops_rank == read.stops_rank)
            return &failures[i];
    return NULL;
}

static double doubled(double seconds, int times)
{
    return seconds * (1 << (times < 20 ? times : 20));
}

/* A limit that the user has set holds. Our own grows, so that a rank with very long queues is read
 * in the end. */
static double time_limit(struct rank_read read, int failures)
{
    double chosen = recovery.options->rank_timeout;
    if (!read.stops_rank)
        return chosen > PROGRESS_LIMIT_SECONDS ? chosen : PROGRESS_LIMIT_SECONDS;
    return chosen > 0 ? chosen
                      : doubled(recovery.options->invocation->job.rank_timeout,
                                failures < DOUBLING_LIMIT ? failures : DOUBLING_LIMIT);
}

static void explain(const struct failed_read *failure, struct error *error)
{
    if (failure->signal == SIGALRM)
        fail_with(error, ERROR_REPORTED,
                  "reading it took more than %g s, as its queues are very long, the plugin loops "
                  "or the host is overloaded. --rank-timeout allows longer",
                  time_limit(failure->read, failure->failures - 1));
    else
        fail_with(error, ERROR_REPORTED, "reading it crashed mpiq (%s). The job is unharmed",
                  strsignal(failure->signal));
}

static void note_failed_read(struct watch_state *state)
{
    struct rank_read read = state->current_read;
    struct failed_read *failure = find_failure(read);
    if (!failure) {
        failure = &state->failed_reads[state->failed_read_count++ % FAILED_READ_LIMIT];
        *failure = (struct failed_read){.read = read};
    }
    failure->signal = state->fatal_signal;
    double rest = failure->signal == SIGALRM ? time_limit(read, 0) : 0;
    rest =
        doubled(rest > SHORTEST_REST_SECONDS ? rest : SHORTEST_REST_SECONDS, failure->failures++);
    failure->retry_at =
        monotonic_seconds() + (rest < LONGEST_REST_SECONDS ? rest : LONGEST_REST_SECONDS);

    struct error reason;
    explain(failure, &reason);
    tell_of_gap(
        state, failure->signal == SIGALRM ? GAP_SLOW_RANK : GAP_CRASH,
        "cannot watch rank %d (pid %d) for now: %s.\nThe other ranks are still watched, and "
        "this one will be tried again.",
        read.rank, read.pid, reason.message);
}

static bool begin_read(pid_t pid, int rank, bool stops_rank, struct error *error)
{
    struct rank_read read = {pid, rank, stops_rank};
    const struct failed_read *failure = find_failure(read);
    if (failure && failure->retry_at > 0 &&
        (recovery.state->is_reporting_stall || monotonic_seconds() < failure->retry_at)) {
        explain(failure, error);
        return false;
    }
    recovery.state->current_read = read;
    int64_t microseconds = (int64_t)(time_limit(read, failure ? failure->failures : 0) * 1e6) + 1;
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
    return true;
}

static void end_read(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    struct failed_read *failure = find_failure(recovery.state->current_read);
    if (failure)
        failure->retry_at = 0;
    recovery.state->current_read.pid = 0;
}

const struct rank_guard *recovery_begin(const struct run_options *options,
                                        struct watch_state *state)
{
    static const struct rank_guard guard = {begin_read, end_read};
    recovery.options = options;
    recovery.state = state;
    if (state->fatal_signal && state->current_read.pid) {
        note_failed_read(state);
    } else if (state->fatal_signal) {
        if (++state->unexplained_crashes > UNEXPLAINED_CRASH_LIMIT)
            return NULL;
        tell_of_gap(state, GAP_CRASH,
                    "its watcher crashed (%s), and has started again. The job is unharmed.",
                    strsignal(state->fatal_signal));
    }
    state->current_read.pid = 0;
    prepare_command();
    catch_fatal_signals();
    return &guard;
}
