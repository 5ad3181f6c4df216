#include "debugger_shim/process/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *read_file(const char *path, size_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    size_t used = 0, capacity = 4096;
    char *text = xreallocarray(NULL, capacity, 1);
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, text + used, capacity - used - 1))) > 0) {
        used += got;
        if (capacity - used < capacity / 4)
            text = xreallocarray(text, capacity *= 2, 1);
    }
    int reason = errno;
    close(fd);
    if (got < 0) {
        free(text);
        errno = reason;
        return NULL;
    }
    text[used] = '\0';
    if (size)
        *size = used;
    return text;
}

char *procfs_read(pid_t pid, const char *name, size_t *size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return read_file(path, size);
}

static const char *field(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : "";
}

bool procfs_status(pid_t pid, struct task_status *status)
{
    char *text = procfs_read(pid, "status", NULL);
    *status = (struct task_status){.state = 'X'};
    if (!text)
        return false;
    const char *name = field(text, "Name:\t");
    snprintf(status->name, sizeof status->name, "%.*s", (int)strcspn(name, "\n"), name);
    status->state = *field(text, "\nState:\t");
    status->process = strtol(field(text, "\nTgid:\t"), NULL, 10);
    status->tracer = strtol(field(text, "\nTracerPid:\t"), NULL, 10);
    status->user = strtoul(field(text, "\nUid:\t"), NULL, 10);
    status->blocked_signals = strtoull(field(text, "\nSigBlk:\t"), NULL, 16);
    status->caught_signals = strtoull(field(text, "\nSigCgt:\t"), NULL, 16);
    status->sleeps = strtoull(field(text, "\nvoluntary_ctxt_switches:\t"), NULL, 10);
    free(text);
    return true;
}

pid_list procfs_threads(pid_t pid)
{
    pid_list threads = {0};
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *directory = opendir(path);
    if (!directory)
        return threads;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            *vector_append(&threads) = strtol(entry->d_name, NULL, 10);
    closedir(directory);
    return threads;
}

bool procfs_state_is_dead(char state)
{
    return state == 'Z' || state == 'X';
}

pid_t procfs_living_thread(pid_t pid)
{
    pid_list threads = procfs_threads(pid);
    pid_t living = 0;
    struct task_status status;
    for (size_t i = 0; i < threads.count && !living; i++)
        if (procfs_status(threads.items[i], &status) && !procfs_state_is_dead(status.state))
            living = threads.items[i];
    free(threads.items);
    return living;
}

bool process_has_ended(pid_t pid)
{
    return procfs_living_thread(pid) == 0;
}

static int yama_scope(void)
{
    char *text = read_file("/proc/sys/kernel/yama/ptrace_scope", NULL);
    int scope = text ? strtol(text, NULL, 10) : 0;
    free(text);
    return scope;
}

static bool explain_permission(const struct task_status *status, struct error *error)
{
    int scope = yama_scope();
    if (geteuid() != 0 && status->user != geteuid())
        return fail(error,
                    "no permission: it belongs to user %u. Run mpiq as that user, or with sudo",
                    status->user);
    if (scope >= 3)
        return fail(error, "no permission: Yama's ptrace_scope is 3, which forbids all tracing "
                           "until a reboot. Have the job dump cores, and read them with --core");
    if (scope > 0 && geteuid() == 0)
        return fail(error,
                    "no permission: Yama's ptrace_scope is %d, and root lacks CAP_SYS_PTRACE here. "
                    "Give the container that capability",
                    scope);
    if (scope == 2)
        return fail(error, "no permission: Yama's ptrace_scope is 2, so only root may read a "
                           "process. Run `sudo mpiq` on the job's host");
    if (scope == 1)
        return fail(error,
                    "no permission: Yama's ptrace_scope is 1, so only its ancestors and root "
                    "may read it. Start the job with `mpiq run --allow-attach`, or run "
                    "`sudo mpiq` on the job's host");
    return fail(error, "no permission to trace it: it is set-id or not dumpable, or a container or "
                       "security policy forbids ptrace. Run mpiq with sudo, or give the container "
                       "CAP_SYS_PTRACE");
}

bool procfs_explain_refusal(pid_t pid, int number, struct error *error)
{
    struct task_status status, tracer;
    if (!procfs_status(pid, &status))
        return fail(error, "no such process. `mpiq jobs` lists the running jobs");
    if (process_has_ended(pid) || number == ESRCH)
        return fail(error, "it has exited%s. `mpiq jobs` lists the running jobs",
                    status.state == 'Z' ? ", and is a zombie" : "");
    if (number != EPERM && number != EACCES)
        return fail(error, "%s", strerror(number));
    if (status.tracer && (geteuid() == 0 || status.user == geteuid()) &&
        procfs_status(status.tracer, &tracer))
        return fail_with(
            error, strcmp(tracer.name, "mpiq") ? ERROR_OTHER : ERROR_TRACED_BY_MPIQ,
            "it is already traced by %s (pid %d). Detach that debugger or, in GDB, run "
            "`source …/share/mpiq/mpiq-gdb.py` and `mpi queues`",
            tracer.name, tracer.process);
    return explain_permission(&status, error);
}
