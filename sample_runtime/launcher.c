/* mpiq-sample-run: starts the ranks, each with a socket to every other, and sees them out. */
#include "sample_runtime/launch.h"
#include "support/children.h"
#include "support/memory.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, GRACE_SECONDS = 2 };

static const char usage[] =
    "Usage: mpiq-sample-run [OPTION...] PROGRAM [ARGUMENT...]\n"
    "Runs a program that mpiq-sample-cc has built, as an MPI job on this host.\n\n"
    "  -n, -np RANKS        how many ranks to start (1)\n"
    "  --eager-limit BYTES  a longer MPI_Send waits for its receive (4096)\n"
    "  --keep-going         leave the other ranks running when one fails\n";

struct socket_pair {
    int reader, writer;
};

struct job {
    char **command;
    int size;
    bool keep_going;
    struct socket_pair control; /* the launcher reads, and all ranks write */
    struct socket_pair *inboxes;
    pid_t *pids; /* 0 once reaped */
    int running;
    bool interrupted; /* the ranks have been given a signal that asks them to end */
    bool ending;
    int status;
};

static int number_option(const char *name, int low, int high)
{
    char *end;
    long value = strtol(optarg, &end, 10);
    if (end == optarg || *end || value < low || value > high)
        errx(EXIT_USAGE, "%s takes a number from %d to %d, not '%s'", name, low, high, optarg);
    return value;
}

static void set_variable(const char *name, char *value)
{
    setenv(name, value, true);
    free(value);
}

static void parse_options(struct job *job, int argc, char **argv)
{
    static const struct option options[] = {
        {"np", required_argument, NULL, 'n'},   {"eager-limit", required_argument, NULL, 'e'},
        {"keep-going", no_argument, NULL, 'k'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},    {0}};
    for (int option; (option = getopt_long_only(argc, argv, "+n:h", options, NULL)) != -1;) {
        switch (option) {
        case 'n':
            job->size = number_option("-n", 1, MAX_RANKS);
            break;
        case 'e':
            set_variable(EAGER_LIMIT_VARIABLE,
                         xasprintf("%d", number_option("--eager-limit", 0, INT_MAX)));
            break;
        case 'k':
            job->keep_going = true;
            break;
        case 'h':
        case 'v':
            fputs(option == 'h' ? usage : "mpiq-sample-run " PACKAGE_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_USAGE, "see 'mpiq-sample-run --help'");
        }
    }
    if (optind == argc)
        errx(EXIT_USAGE, "name a program to run, as in: mpiq-sample-run -n 4 ./app");
    job->command = argv + optind;
}

/* Only the writing end survives exec. */
static struct socket_pair open_socket_pair(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        err(EXIT_FAILURE, "cannot connect the ranks (start fewer, or raise 'ulimit -n')");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    return (struct socket_pair){ends[0], ends[1]};
}

static char *socket_list(const struct job *job, int rank)
{
    char *text = xcalloc(job->size + 2, sizeof "2147483647 ");
    char *end = text + sprintf(text, "%d %d", job->control.writer, job->inboxes[rank].reader);
    for (int peer = 0; peer < job->size; peer++)
        end += sprintf(end, " %d", job->inboxes[peer].writer);
    return text;
}

static _Noreturn void become_rank(const struct job *job, int rank, pid_t launcher)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher)
        _exit(EXIT_FAILURE);
    if (rank > 0)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    fcntl(job->inboxes[rank].reader, F_SETFD, 0);
    set_variable(RANK_VARIABLE, xasprintf("%d", rank));
    set_variable(SOCKETS_VARIABLE, socket_list(job, rank));
    execvp(job->command[0], job->command);
    int status = errno == ENOENT ? 127 : 126;
    warn("cannot run %s", job->command[0]);
    _exit(status);
}

static void name_plugin(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (self)
        set_variable(PLUGIN_VARIABLE, xasprintf("%s/../lib/mpiq/libmpiq_dll.so", dirname(self)));
    free(self);
}

static void start_ranks(struct job *job, const sigset_t *rank_mask)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < 2 * (rlim_t)job->size + 256)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    job->control = open_socket_pair();
    job->pids = xcalloc(job->size, sizeof *job->pids);
    job->inboxes = xcalloc(job->size, sizeof *job->inboxes);
    for (int rank = 0; rank < job->size; rank++)
        job->inboxes[rank] = open_socket_pair();

    pid_t launcher = getpid();
    set_variable(SIZE_VARIABLE, xasprintf("%d", job->size));
    set_variable(JOB_VARIABLE, xasprintf("%d-%llx", launcher, (long long)time(NULL)));
    for (; job->running < job->size; job->running++) {
        int rank = job->running;
        job->pids[rank] = fork();
        if (job->pids[rank] < 0)
            err(EXIT_FAILURE, "cannot start rank %d", rank);
        if (job->pids[rank] == 0) {
            sigprocmask(SIG_SETMASK, rank_mask, NULL);
            become_rank(job, rank, launcher);
        }
        close(job->inboxes[rank].reader);
    }
}

static void signal_ranks(const struct job *job, int number)
{
    for (int rank = 0; rank < job->size; rank++)
        if (job->pids[rank] > 0)
            kill(job->pids[rank], number);
}

/* Asks the ranks to end. SIGALRM says that their time is up. */
static void begin_ending(struct job *job)
{
    job->ending = true;
    if (!job->interrupted)
        signal_ranks(job, SIGTERM);
    alarm(GRACE_SECONDS);
}

static void note_exit(struct job *job, int rank, int wait_status)
{
    int status = children_shell_status(wait_status);
    job->pids[rank] = 0;
    job->running--;
    if (status == 0 || job->ending)
        return;
    if (!job->interrupted && WIFSIGNALED(wait_status))
        warnx("rank %d was ended by a signal: %s", rank, strsignal(WTERMSIG(wait_status)));
    else if (!job->interrupted)
        warnx("rank %d exited with status %d", rank, status);
    if (job->status == 0)
        job->status = status;
    if (!job->keep_going)
        begin_ending(job);
}

static void reap_ranks(struct job *job)
{
    int wait_status;
    for (pid_t pid; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;)
        for (int rank = 0; rank < job->size; rank++)
            if (job->pids[rank] == pid)
                note_exit(job, rank, wait_status);
}

static void supervise(struct job *job, int signals)
{
    struct pollfd events[] = {{job->control.reader, POLLIN, 0}, {signals, POLLIN, 0}};
    while (job->running > 0) {
        poll(events, COUNT_OF(events), -1);
        int code;
        if (recv(job->control.reader, &code, sizeof code, MSG_DONTWAIT) > 0 && !job->ending) {
            job->status = code;
            begin_ending(job);
        }
        struct signalfd_siginfo caught;
        if (read(signals, &caught, sizeof caught) != sizeof caught)
            continue;
        int number = caught.ssi_signo;
        if (number == SIGCHLD) {
            reap_ranks(job);
        } else if (number == SIGALRM && job->ending) {
            return;
        } else {
            job->interrupted |= number != SIGUSR1 && number != SIGUSR2;
            if (caught.ssi_code != SI_KERNEL || number == SIGALRM || number == SIGHUP)
                signal_ranks(job, number); /* a key at the terminal reaches them by itself */
        }
    }
}

int main(int argc, char **argv)
{
    struct job job = {.size = 1};
    parse_options(&job, argc, argv);

    static const int watched[] = {SIGCHLD, SIGALRM, SIGHUP,  SIGINT,
                                  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t mask, rank_mask;
    sigemptyset(&mask);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&mask, watched[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &mask, &rank_mask);
    int signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0)
        err(EXIT_FAILURE, "cannot watch for signals");

    name_plugin();
    children_adopt_orphans();
    start_ranks(&job, &rank_mask);
    supervise(&job, signals);
    children_end_all(0);
    free(job.pids);
    free(job.inboxes);
    return job.status;
}
