/* Three choices here keep the process unharmed, even if mpiq is killed:
 * - PTRACE_SEIZE and PTRACE_INTERRUPT send no signal, and the kernel undoes both when the tracer
 *   ends. It also puts a process that a signal had stopped back into that stop.
 * - Stops are waited for with WNOWAIT. Collecting a signal-delivery-stop would clear its signal,
 *   which would be lost unless we lived to pass it on.
 * - The tracer is a thread of its own, which ends when the process resumes. PTRACE_DETACH works
 * only on a stopped thread, so nothing else can let go of one that is in uninterruptible sleep. */
#include "debugger_shim/process/tracer.h"

#include "debugger_shim/process/procfs.h"
#include "debugger_shim/process/threads_outside.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* How long to wait: for a thread in uninterruptible sleep, for one that gets no processor time,
 * and for another mpiq to let the process go. */
static const double SLEEPER_SECONDS = 0.1, STARVED_SECONDS = 10, OTHER_MPIQ_SECONDS = 3;

enum tracee_state {
    TRACEE_ASKED,
    TRACEE_STOPPED,
    TRACEE_IN_KERNEL, /* it will stop before it runs any more of the program */
    TRACEE_GONE,
};

struct tracee {
    pid_t id;
    enum tracee_state state;
    int signal; /* that it was about to take */
};

struct tracer {
    struct process *process;
    struct error *error;
    VECTOR_OF(struct tracee) tracees;
    bool succeeded;
    pthread_t thread;
    pid_t thread_id;
    sem_t stopped, released;
    sigset_t callers_mask;
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* Sleeps for a quarter of the time waited so far, within bounds, and gives that time. */
static double back_off(double since)
{
    double waited = seconds_now() - since;
    usleep(waited > 0.004 ? 1000 : 10 + waited * 1e6 / 4);
    return waited;
}

static bool is_traced_by_mpiq(const struct task_status *status)
{
    struct task_status tracer, self;
    return procfs_status(status->tracer, &tracer) && procfs_status(getpid(), &self) &&
           !strcmp(tracer.name, self.name);
}

static bool seize(struct tracer *tracer, pid_t id)
{
    struct tracee *tracee = vector_append(&tracer->tracees);
    *tracee = (struct tracee){.id = id, .state = TRACEE_GONE};
    int unexplained = 0;
    for (double start = seconds_now(); ptrace(PTRACE_SEIZE, id, NULL, NULL) != 0;) {
        int reason = errno;
        struct task_status status;
        if (reason == ESRCH || !procfs_status(id, &status) || procfs_state_is_dead(status.state))
            return true;
        /* A tracer that is named no longer may have let go just now. */
        bool may_pass = is_traced_by_mpiq(&status) || ++unexplained < 3;
        if (!may_pass || back_off(start) > OTHER_MPIQ_SECONDS)
            return procfs_explain_refusal(id, reason, tracer->error);
    }
    tracee->state = TRACEE_ASKED;
    ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
    return true;
}

static void poll_tracee(struct tracer *tracer, struct tracee *tracee, double waited)
{
    siginfo_t event = {0};
    struct task_status status;
    if (waitid(P_PID, tracee->id, &event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
        (event.si_pid && event.si_code != CLD_TRAPPED)) {
        tracee->state = TRACEE_GONE;
    } else if (event.si_pid) {
        int signal = event.si_status & 0xff;
        tracee->state = TRACEE_STOPPED;
        if (event.si_status >> 8 != PTRACE_EVENT_STOP)
            tracee->signal = signal;
        if (event.si_status >> 8 == PTRACE_EVENT_STOP ? signal != SIGTRAP : signal == SIGSTOP)
            tracer->process->facts.was_stopped = true;
    } else if (waited > SLEEPER_SECONDS) {
        /* A main thread that ends before the others is not reported to waitid. */
        procfs_status(tracee->id, &status);
        if (procfs_state_is_dead(status.state))
            tracee->state = TRACEE_GONE;
        else if (status.state != 'R' && status.state != 't')
            tracee->state = TRACEE_IN_KERNEL;
    }
}

static bool wait_for_stops(struct tracer *tracer, size_t first)
{
    double start = seconds_now(), waited = 0;
    for (size_t i = first; i < tracer->tracees.count; i++) {
        struct tracee *tracee = &tracer->tracees.items[i];
        while (tracee->state == TRACEE_ASKED) {
            poll_tracee(tracer, tracee, waited);
            if (tracee->state == TRACEE_ASKED && (waited = back_off(start)) > STARVED_SECONDS)
                return fail(tracer->error,
                            "its thread %d did not stop within %g s, as it gets no processor time "
                            "or is busy in the kernel. Try again",
                            tracee->id, STARVED_SECONDS);
        }
    }
    return true;
}

static bool is_known(const struct tracer *tracer, size_t likely_at, pid_t id)
{
    for (size_t i = 0; i < tracer->tracees.count; i++)
        if (tracer->tracees.items[(likely_at + i) % tracer->tracees.count].id == id)
            return true;
    return false;
}

/* A thread may start another until it stops, so look again until there is no new one. */
static bool stop_all_threads(struct tracer *tracer)
{
    for (;;) {
        size_t known = tracer->tracees.count;
        pid_list threads = procfs_threads(tracer->process->facts.pid);
        bool seized = true;
        for (size_t i = 0; i < threads.count && seized; i++)
            if (!is_known(tracer, i, threads.items[i]))
                seized = seize(tracer, threads.items[i]);
        free(threads.items);
        if (!seized || !wait_for_stops(tracer, known))
            return false;
        if (tracer->tracees.count == known)
            return true;
    }
}

static void read_registers(const struct process *process, const struct tracee *tracee,
                           struct registers *registers)
{
    unsigned sets[REGISTER_SET_LIMIT + 1];
    register_sets_of(process->machine, sets);
    for (const unsigned *set = sets; *set; set++) {
        elf_gregset_t words; /* no set that is asked for is larger */
        struct iovec buffer = {&words, sizeof words};
        if (ptrace(PTRACE_GETREGSET, tracee->id, (long)*set, &buffer) == 0)
            registers_from_kernel(registers, process->machine, *set,
                                  (struct bytes){buffer.iov_base, buffer.iov_len});
    }
    /* The kernel still tells where a thread in uninterruptible sleep is. */
    if (!registers->known)
        thread_read_position(process, tracee->id, registers);
}

static bool list_threads(struct tracer *tracer)
{
    struct process *process = tracer->process;
    for (size_t i = 0; i < tracer->tracees.count; i++) {
        const struct tracee *tracee = &tracer->tracees.items[i];
        if (tracee->state == TRACEE_GONE)
            continue;
        struct thread *thread = vector_append(&process->threads);
        *thread = (struct thread){.id = tracee->id};
        read_registers(process, tracee, &thread->registers);
        if (tracee->state == TRACEE_IN_KERNEL)
            process_warn(process,
                         xasprintf("thread %d is in uninterruptible sleep, often a sign of "
                                   "a stuck file system or device",
                                   tracee->id));
    }
    return process->threads.count ||
           procfs_explain_refusal(process->facts.pid, ESRCH, tracer->error);
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *trace(void *argument)
{
    struct tracer *tracer = argument;
    tracer->thread_id = (pid_t)syscall(SYS_gettid);
    tracer->succeeded = stop_all_threads(tracer) && list_threads(tracer);
    sem_post(&tracer->stopped);
    wait_for(&tracer->released);
    for (size_t i = 0; i < tracer->tracees.count; i++) {
        const struct tracee *tracee = &tracer->tracees.items[i];
        if (tracee->state == TRACEE_STOPPED)
            ptrace(PTRACE_DETACH, tracee->id, NULL, (long)tracee->signal);
    }
    return NULL;
}

static void destroy_tracer(struct tracer *tracer)
{
    pthread_sigmask(SIG_SETMASK, &tracer->callers_mask, NULL);
    sem_destroy(&tracer->stopped);
    sem_destroy(&tracer->released);
    free(tracer->tracees.items);
    free(tracer);
}

struct tracer *tracer_stop(struct process *process, struct error *error)
{
    struct tracer *tracer = xcalloc(1, sizeof *tracer);
    tracer->process = process;
    tracer->error = error;
    process->threads.count = 0;
    process->facts.was_stopped = false;
    sem_init(&tracer->stopped, 0, 0);
    sem_init(&tracer->released, 0, 0);

    /* Ctrl-Z must wait, or the process would be suspended along with us. */
    sigset_t suspending;
    sigemptyset(&suspending);
    sigaddset(&suspending, SIGTSTP);
    sigaddset(&suspending, SIGTTIN);
    sigaddset(&suspending, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &suspending, &tracer->callers_mask);

    int reason = pthread_create(&tracer->thread, NULL, trace, tracer);
    if (reason != 0) {
        destroy_tracer(tracer);
        fail(error, "mpiq cannot start a thread: %s. Check `ulimit -u`", strerror(reason));
        return NULL;
    }
    wait_for(&tracer->stopped);
    if (tracer->succeeded)
        return tracer;
    tracer_release(tracer);
    return NULL;
}

void tracer_release(struct tracer *tracer)
{
    sem_post(&tracer->released);
    pthread_join(tracer->thread, NULL);
    /* The kernel lets go of the threads that never stopped a moment after the join returns. */
    bool some_never_stopped = false;
    for (size_t i = 0; i < tracer->tracees.count; i++)
        some_never_stopped |= tracer->tracees.items[i].state != TRACEE_STOPPED;
    for (double start = seconds_now();
         some_never_stopped && syscall(SYS_tgkill, getpid(), tracer->thread_id, 0) == 0;)
        back_off(start);
    destroy_tracer(tracer);
}
