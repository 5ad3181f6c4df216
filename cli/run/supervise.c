/* Starts the processes that run.h describes, and stands in for the launcher until the job ends. */
#include "cli/run/run.h"

#include "cli/run/end_job.h"
#include "support/children.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct supervisor {
    const struct run_options *options;
    const struct launch *launch;
    struct watch_state *state;
    sigset_t signals; /* that it waits for */
    sigset_t original_mask;
    struct sigaction original_child_action;
    pid_t self, watcher, launcher;
    int finding; /* the watcher's result, or 0 */
};

static _Noreturn void become_launcher(const struct supervisor *supervisor)
{
    const struct launch *launch = supervisor->launch;
    for (size_t i = 0; i < launch->variables.count; i++)
        putenv(launch->variables.items[i]);
    sigaction(SIGCHLD, &supervisor->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &supervisor->original_mask, NULL);
    execvp(launch->words.items[0], launch->words.items);
    complain("cannot run %s: %s. The command to run comes after --, as in: mpiq run -- mpirun -n 4 "
             "./app",
             launch->words.items[0], strerror(errno));
    _exit(STATUS_RUN_FAILED);
}

/* Tells both pipes the launcher's pid, and leaves the launcher for the supervisor to reap. */
static _Noreturn void become_keeper(const struct supervisor *supervisor, int first, int second)
{
    pid_t launcher = fork();
    if (launcher == 0)
        become_launcher(supervisor);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (stream != first && stream != second)
            close(stream);
    if (write(first, &launcher, sizeof launcher) > 0 &&
        write(second, &launcher, sizeof launcher) > 0 && launcher > 0)
        waitid(P_PID, launcher, &(siginfo_t){0}, WEXITED | WNOWAIT);
    _exit(0);
}

/* Closes the pipe. 0 if the launcher could not be started. */
static pid_t receive_pid(const int ends[2])
{
    pid_t pid = 0;
    close(ends[1]);
    bool received = read(ends[0], &pid, sizeof pid) == sizeof pid;
    close(ends[0]);
    return received && pid > 0 ? pid : 0;
}

static _Noreturn void become_watcher(const struct supervisor *supervisor, int to_supervisor)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        _exit(STATUS_RUN_FAILED);
    if (fork() == 0)
        become_keeper(supervisor, to_supervisor, ends[1]);
    close(to_supervisor);
    pid_t launcher = receive_pid(ends);

    /* Keys at the terminal are for the job. Ctrl-Z must not suspend us while we hold a rank. */
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &supervisor->signals, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!launcher || getppid() != supervisor->self || !freopen("/dev/null", "r", stdin))
        _exit(STATUS_RUN_FAILED);
    supervisor->state->launcher = launcher;
    exit(watch(supervisor->options, supervisor->state));
}

static bool start(struct supervisor *supervisor)
{
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigemptyset(&supervisor->signals);
    sigaddset(&supervisor->signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&supervisor->signals, passed_on[i]);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
              &supervisor->original_child_action);
    sigprocmask(SIG_BLOCK, &supervisor->signals, &supervisor->original_mask);
    children_adopt_orphans();

    int ends[2];
    supervisor->state = watch_state_create();
    if (!supervisor->state || pipe2(ends, O_CLOEXEC) != 0)
        return false;
    supervisor->watcher = fork();
    if (supervisor->watcher == 0)
        become_watcher(supervisor, ends[1]);
    supervisor->launcher = receive_pid(ends);
    return supervisor->launcher;
}

static void note_watcher_exit(struct supervisor *supervisor, int wait_status)
{
    int status = children_shell_status(wait_status);
    supervisor->watcher = 0;
    if (status == STATUS_DEADLOCK || status == STATUS_STALLED)
        supervisor->finding = status;
    else if (!WIFSIGNALED(wait_status) || WTERMSIG(wait_status) != SIGTERM)
        complain(
            "its watcher ended with status %d, so the job goes on unwatched. If it hangs, run: "
            "mpiq --launcher %d",
            status, supervisor->launcher);
}

/* Gives whether the launcher has ended. */
static bool reap(struct supervisor *supervisor, int *launcher_status)
{
    bool ended = false;
    int wait_status;
    for (pid_t child; (child = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
        if (child == supervisor->watcher) {
            note_watcher_exit(supervisor, wait_status);
        } else if (child == supervisor->launcher) {
            *launcher_status = wait_status;
            ended = true;
        }
    }
    return ended;
}

/* With the helpers that it has started, which share its process group. */
static void stop_watcher(const struct supervisor *supervisor)
{
    if (supervisor->watcher <= 0)
        return;
    kill(-supervisor->watcher, SIGTERM);
    kill(supervisor->watcher, SIGKILL);
    waitpid(supervisor->watcher, NULL, 0);
}

/* So that whoever waits for mpiq sees just what the launcher's own parent would have. */
static int end_like(int wait_status)
{
    if (WIFSIGNALED(wait_status)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(wait_status));
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(wait_status), SIG_DFL);
        raise(WTERMSIG(wait_status));
        sigprocmask(SIG_UNBLOCK, &only, NULL);
    }
    return children_shell_status(wait_status);
}

/* A terminal signals the whole process group, the launcher included, except on hanging up. */
static bool reached_launcher(const siginfo_t *caught)
{
    return caught->si_code == SI_KERNEL &&
           (caught->si_signo == SIGINT || caught->si_signo == SIGQUIT);
}

/* The command has ended by itself, and may have passed over the jobs' failure. */
static int sum_up_ended_jobs(const struct supervisor *supervisor)
{
    const struct watch_state *state = supervisor->state;
    if (state->is_ending_job)
        children_end_all(GRACE_SECONDS);
    if (state->ended_jobs == 1)
        complain("ended the job: %s. The report is above.", state->ended_verdict);
    else
        complain("ended %d jobs. The last: %s. The reports are above.", state->ended_jobs,
                 state->ended_verdict);
    return state->has_ended_deadlock ? supervisor->options->deadlock_status : STATUS_STALLED;
}

int supervise(const struct run_options *options, const struct launch *launch)
{
    struct supervisor supervisor = {.options = options, .launch = launch, .self = getpid()};
    if (!start(&supervisor)) {
        complain("cannot start a process for %s. Check `ulimit -u` and `ulimit -n`.",
                 launch->words.items[0]);
        return STATUS_RUN_FAILED;
    }

    int launcher_status = 0;
    bool ended = false;
    while (!ended && (!supervisor.finding || options->keep)) {
        siginfo_t caught;
        int number = sigwaitinfo(&supervisor.signals, &caught);
        if (number == SIGCHLD)
            ended = reap(&supervisor, &launcher_status);
        else if (number > 0 && !reached_launcher(&caught))
            kill(supervisor.launcher, number);
    }
    stop_watcher(&supervisor);
    if (!supervisor.finding && supervisor.state->ended_jobs)
        return sum_up_ended_jobs(&supervisor);
    if (!supervisor.finding)
        return end_like(launcher_status);

    /* The keeper ignores SIGTERM, and lives as long as the launcher, which so gets only this one.
     */
    if (!ended)
        kill(supervisor.launcher, SIGTERM);
    children_end_all(GRACE_SECONDS);
    /* Only now have the launcher and the ranks finished complaining. */
    if (!ended)
        complain("ended the job: %s. The report is above.", supervisor.state->verdict);
    return supervisor.finding == STATUS_DEADLOCK || supervisor.state->has_ended_deadlock
               ? options->deadlock_status
               : STATUS_STALLED;
}
