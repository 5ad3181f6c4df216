#include "cli/run/end_job.h"

#include "collect/child.h"
#include "collect/host_processes.h"
#include "debugger_shim/process/procfs.h"

#include <signal.h>
#include <stdlib.h>

/* A process that a debugger holds, or that is in uninterruptible sleep, may never end. */
static const double KILL_SECONDS = 5, POLL_SECONDS = 0.02;

/* For a launcher to notice that ranks have died, even on a busy host. */
static const double REACTION_SECONDS = 10;

typedef VECTOR_OF(pid_t) pid_vector;

/* Listed in advance, since an orphan no longer shows whose it was. */
static pid_vector processes_of_job(pid_t command, pid_t launcher)
{
    pid_vector found = {0};
    struct host_processes processes;
    host_processes_init(&processes);
    FOR_EACH_ITEM (process, processes.all) {
        if (host_process_is_below(&processes, process, launcher) &&
            host_process_is_below(&processes, process, command))
            *vector_append(&found) = process->pid;
    }
    host_processes_deinit(&processes);
    return found;
}

/* A pid is dropped as soon as it has ended, before the kernel can give it to another process. */
static void drop_ended(pid_vector *pids)
{
    size_t kept = 0;
    FOR_EACH_ITEM (pid, *pids) {
        if (!process_has_ended(*pid))
            pids->items[kept++] = *pid;
    }
    pids->count = kept;
}

static void signal_all(const pid_vector *pids, int number)
{
    FOR_EACH_ITEM (pid, *pids)
        kill(*pid, number);
}

/* Waits for one of the processes to end or, if `awaited` is 0, for all. */
static void wait_for_end(pid_vector *pids, pid_t awaited, double deadline)
{
    do {
        sleep_until(monotonic_seconds() + POLL_SECONDS);
        drop_ended(pids);
    } while (pids->count && !(awaited && process_has_ended(awaited)) &&
             monotonic_seconds() < deadline);
}

/* Hydra may exit with status 0 after a SIGTERM, and a hung test would then pass. So may a rank that
 * catches the signal. Gives whether there was a rank to kill. */
static bool kill_ranks(const pid_vector *pids, const struct local_job *job)
{
    bool has_killed = false;
    FOR_EACH_ITEM (rank, job->ranks) {
        FOR_EACH_ITEM (pid, *pids)
            has_killed |= *pid == rank->process->pid && kill(*pid, SIGKILL) == 0;
    }
    return has_killed;
}

void end_job(pid_t command, pid_t launcher, const struct local_job *job)
{
    pid_vector pids = processes_of_job(command, launcher);
    if (!pids.count)
        return;
    if (job && kill_ranks(&pids, job))
        wait_for_end(&pids, launcher, monotonic_seconds() + REACTION_SECONDS);
    double deadline = monotonic_seconds() + GRACE_SECONDS;
    /* A launcher takes a second SIGTERM as a reason not to clean up. */
    if (!process_has_ended(launcher))
        kill(launcher, SIGTERM);
    wait_for_end(&pids, launcher, deadline);
    if (monotonic_seconds() < deadline) {
        signal_all(&pids, SIGTERM);
        wait_for_end(&pids, 0, deadline);
    }
    signal_all(&pids, SIGKILL);
    wait_for_end(&pids, 0, monotonic_seconds() + KILL_SECONDS);
    free(pids.items);
}
