#include "collect/child.h"

#include "collect/users.h"
#include "snapshot/file/lines.h"
#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_until(double moment)
{
    for (double left; (left = moment - monotonic_seconds()) > 0;)
        usleep(left > 0.5 ? 500000 : (useconds_t)(left * 1e6) + 1);
}

void child_detach(pid_t parent, int farewell)
{
    static const int handled[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGCHLD};
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        signal(handled[i], SIG_DFL);
    signal(SIGTTOU, SIG_IGN);
    setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, farewell);
    if (getppid() != parent)
        _exit(1);
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing > STDIN_FILENO) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
}

/* It is left to be reaped, so that its pid and process group stay its own. */
static void wait_for_end(pid_t child, double deadline)
{
    for (useconds_t pause = 50; monotonic_seconds() < deadline; pause += pause / 8) {
        siginfo_t info = {0};
        if (waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid)
            return;
        usleep(pause);
    }
}

int child_kill(pid_t child)
{
    int status = 0;
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    wait_for_end(child, monotonic_seconds() + 5);
    waitpid(child, &status, WNOHANG);
    return status;
}

static bool begins_with_one_of(const char *entry, const char *const *beginnings)
{
    while (*beginnings && strncmp(entry, *beginnings, strlen(*beginnings)) != 0)
        beginnings++;
    return *beginnings;
}

/* The variables of the user's allocation would give our step the job's own task counts and
 * bindings, so only those that say how to reach Slurm are kept. Root's own may hold secrets, such
 * as its token for Slurm, and must not reach another user's processes. */
static bool is_kept(const char *entry, bool is_for_other_user)
{
    static const char *const reaching_slurm[] = {"SLURM_CONF",
                                                 "SLURM_CLUSTERS=", "SLURM_SACK_SOCKET=", NULL};
    static const char *const slurms[] = {"SLURM_",  "SLURMD_",   "SRUN_",
                                         "SQUEUE_", "SCONTROL_", NULL};
    static const char *const finding_programs[] = {"PATH=", "LD_LIBRARY_PATH=", NULL};
    if (begins_with_one_of(entry, reaching_slurm))
        return true;
    if (is_for_other_user)
        return begins_with_one_of(entry, finding_programs);
    return !begins_with_one_of(entry, slurms) || !strncmp(entry, "SLURM_JWT=", 10);
}

static void clean_environment(bool is_for_other_user)
{
    size_t kept = 0;
    for (size_t i = 0; environ[i]; i++) {
        if (is_kept(environ[i], is_for_other_user))
            environ[kept++] = environ[i];
    }
    environ[kept] = NULL;
    /* What clush has buffered would be lost if it had to be killed. */
    setenv("PYTHONUNBUFFERED", "1", 1);
}

bool tool_start(struct tool *tool, char *const *words, const uid_t *user, struct error *error)
{
    int output[2] = {-1, -1}, messages[2] = {-1, -1};
    pid_t parent = getpid();
    tool->pid = pipe2(output, O_CLOEXEC) || pipe2(messages, O_CLOEXEC) ? -1 : fork();
    if (tool->pid == 0) {
        child_detach(parent, SIGTERM);
        dup2(output[1], STDOUT_FILENO);
        dup2(messages[1], STDERR_FILENO);
        clean_environment(user != NULL);
        if (user && !user_become(*user, KEEP_NOTHING, error)) {
            dprintf(STDERR_FILENO, "%s\n", error->message);
            _exit(127);
        }
        execvp(words[0], words);
        dprintf(STDERR_FILENO, "cannot run %s (%s); is it installed, and on PATH?\n", words[0],
                strerror(errno));
        _exit(127);
    }
    if (tool->pid < 0) {
        fail(error, "cannot run %s: %s", words[0], strerror(errno));
        close(output[0]);
        close(messages[0]);
    }
    close(output[1]);
    close(messages[1]);
    tool->streams[TOOL_OUTPUT] = output[0];
    tool->streams[TOOL_MESSAGES] = messages[0];
    return tool->pid > 0;
}

size_t tool_read(struct tool *tool, int stream, char *bytes, size_t size)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(tool->streams[stream], bytes, size));
    if (count > 0)
        return count;
    close(tool->streams[stream]);
    tool->streams[stream] = -1;
    return 0;
}

bool tool_has_ended(const struct tool *tool)
{
    return tool->streams[TOOL_OUTPUT] < 0 && tool->streams[TOOL_MESSAGES] < 0;
}

void tool_interrupt(const struct tool *tool)
{
    if (!tool_has_ended(tool))
        kill(tool->pid, SIGTERM);
}

int tool_stop(struct tool *tool, double deadline)
{
    wait_for_end(tool->pid, deadline);
    for (int stream = 0; stream < TOOL_STREAMS; stream++) {
        if (tool->streams[stream] >= 0)
            close(tool->streams[stream]);
    }
    return child_kill(tool->pid);
}

char *tool_output(char *const *words, double timeout, struct error *error)
{
    const size_t limit = 64 << 20;
    struct tool tool;
    if (!tool_start(&tool, words, NULL, error))
        return NULL;
    struct byte_buffer texts[TOOL_STREAMS] = {{0}};
    double deadline = monotonic_seconds() + (timeout > 10 ? timeout : 10);
    while (!tool_has_ended(&tool) && monotonic_seconds() < deadline &&
           texts[TOOL_OUTPUT].size + texts[TOOL_MESSAGES].size < limit) {
        struct pollfd watched[] = {{tool.streams[0], POLLIN, 0}, {tool.streams[1], POLLIN, 0}};
        poll(watched, TOOL_STREAMS, 100);
        for (int stream = 0; stream < TOOL_STREAMS; stream++) {
            char bytes[4096];
            if (watched[stream].revents)
                byte_buffer_append(&texts[stream], bytes,
                                   tool_read(&tool, stream, bytes, sizeof bytes));
        }
    }
    bool ended = tool_has_ended(&tool);
    bool succeeded = tool_stop(&tool, ended ? deadline : 0) == 0 && ended;
    for (int stream = 0; stream < TOOL_STREAMS; stream++)
        byte_buffer_append(&texts[stream], "", 1);
    const char *message = texts[TOOL_MESSAGES].bytes;
    if (!ended)
        fail(error, "%s gave no answer in time", words[0]);
    else if (!succeeded && *message)
        fail(error, "%.*s", (int)strcspn(message, "\n"), message);
    else if (!succeeded)
        fail_with(error, ERROR_FAILED_SILENTLY, "%s failed", words[0]);
    free(texts[TOOL_MESSAGES].bytes);
    if (succeeded)
        return texts[TOOL_OUTPUT].bytes;
    free(texts[TOOL_OUTPUT].bytes);
    return NULL;
}
