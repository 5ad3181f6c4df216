#include "collect/cluster.h"

#include "collect/child.h"
#include "collect/remote.h"
#include "snapshot/file/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void srun_command(const struct cluster *cluster, const char *nodeset, size_t count,
                         const word_list *remote, word_list *words)
{
    /* Without --label, srun mixes the long lines of different tasks. */
    static const char *const fixed[] = {
        "srun",        "--overlap",       "--ntasks-per-node=1",  "--label",  "--quiet",
        "--mpi=none",  "--input=none",    "--kill-on-bad-exit=0", "--wait=0", "--chdir=/",
        "--gres=none", "--cpu-bind=none", "--job-name=mpiq",
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        words_add(words, fixed[i]);
    *vector_append(words) =
        xasprintf("--jobid=%.*s", (int)strcspn(cluster->slurm_job, "."), cluster->slurm_job);
    *vector_append(words) = xasprintf("--nodelist=%s", nodeset);
    *vector_append(words) = xasprintf("--nodes=%zu", count);
    *vector_append(words) = xasprintf("--ntasks=%zu", count);
    for (size_t i = 0; i < remote->count; i++)
        words_add(words, remote->items[i]);
}

/* Gives the job's plain number, which an element of an array has too, with the step if there is
 * one; and the nodes. The caller frees both. */
static bool ask_slurm(const char *given, double timeout, char **id, char **nodeset,
                      struct error *error)
{
    if (!isdigit((unsigned char)*given) || given[strspn(given, "0123456789._+")])
        return fail(error, "it is not of the form JOBID or JOBID.STEP");
    const char *step = given + strcspn(given, ".");
    char *job = xasprintf("--jobs=%.*s", (int)(step - given), given), number[24], state[24];
    char *answer =
        tool_output((char *[]){"squeue", "--noheader", "--all", job, "--format=%A %T %N", NULL},
                    timeout, error);
    free(job);
    if (!answer)
        return false;
    int fields = sscanf(answer, "%23s %23s %ms", number, state, nodeset);
    bool several = strchr(answer, '\n') != strrchr(answer, '\n');
    free(answer);
    if (fields < 2)
        return fail(error, "it has ended");
    if (several)
        return fail(error,
                    "it is an array or a heterogeneous job; name one part, as in 7_0 or 7+0");
    if (fields < 3 || strcmp(state, "RUNNING") != 0)
        return fail(error, "it is %s, not running", state);
    *id = xasprintf("%s%s", number, step);
    if (!*step)
        return true;

    char *steps = xasprintf("--steps=%s", *id);
    free(*nodeset);
    *nodeset =
        tool_output((char *[]){"squeue", "--noheader", steps, "--format=%N", NULL}, timeout, error);
    free(steps);
    if (!*nodeset)
        return false;
    (*nodeset)[strcspn(*nodeset, " \n")] = '\0';
    return **nodeset || fail(error, "it has no such step");
}

bool collect_slurm(struct collection *collection, const char *job_and_step, struct error *error)
{
    double timeout = collection->choice->node_timeout;
    char *id = NULL, *nodeset = NULL, *names = NULL;
    char *description = xasprintf("the nodes of Slurm job %.60s", job_and_step);
    if (ask_slurm(job_and_step, timeout, &id, &nodeset, error))
        names =
            tool_output((char *[]){"scontrol", "show", "hostnames", nodeset, NULL}, timeout, error);
    struct cluster cluster = {description, nodeset, names, id, srun_command};
    bool done = names ? collect_remotely(collection, &cluster, error)
                      : fail(error,
                             "cannot read Slurm job %.60s: %s\n`squeue --me --steps` lists your "
                             "jobs and their steps",
                             job_and_step, error->message);
    free(description);
    free(names);
    free(nodeset);
    free(id);
    return done;
}

static bool is_this_host(const char *name, size_t length)
{
    char own[NAME_SIZE];
    host_name(own, &(struct slurm_place){0});
    size_t short_length = strcspn(own, ".");
    return length >= short_length && !strncmp(name, own, short_length) &&
           (length == short_length || name[short_length] == '.');
}

/* Slurm's daemons start the ranks, so they are not below their srun; only Slurm links the two. */
bool slurm_find_step(const struct host_processes *processes, pid_t ancestor, double timeout,
                     char **step, struct error *error)
{
    struct host_process *srun = NULL;
    for (size_t i = 0; i < processes->all.count; i++) {
        struct host_process *process = &processes->all.items[i];
        if (!strcmp(process->name, "srun") && !process->forked &&
            host_process_is_below(processes, process, ancestor))
            srun = process;
    }
    if (!srun)
        return true;
    char *job = (char *)host_process_inspect(srun)->slurm.job;
    char *steps =
        tool_output((char *[]){"scontrol", "--oneliner", "show", "step", *job ? job : NULL, NULL},
                    timeout, error);
    /* scontrol also fails for a job that has no step yet, but it then prints no error. */
    if (!steps && error->code != ERROR_FAILED_SILENTLY)
        return fail(error, "cannot ask Slurm for the step of srun (pid %d): %s", srun->pid,
                    error->message);
    for (char *rest = steps, *line; !*step && (line = strsep(&rest, "\n"));) {
        const char *host = strstr(line, " SrunHost:Pid=");
        host = host ? strchr(host, '=') + 1 : "";
        const char *colon = strchr(host, ':');
        if (colon && is_this_host(host, colon - host) && strtol(colon + 1, NULL, 10) == srun->pid)
            sscanf(line, "StepId=%ms", step);
    }
    free(steps);
    return true;
}

/* clush gives its command to a shell. */
static void clush_command(const struct cluster *cluster, const char *nodeset, size_t count,
                          const word_list *remote, word_list *words)
{
    (void)cluster, (void)count;
    struct byte_buffer command = {0};
    for (size_t i = 0; i < remote->count; i++) {
        byte_buffer_append(&command, "'", 1);
        for (const char *letter = remote->items[i]; *letter; letter++)
            byte_buffer_append(&command, *letter == '\'' ? "'\\''" : letter,
                               *letter == '\'' ? 4 : 1);
        byte_buffer_append(&command, i + 1 < remote->count ? "' " : "'", 2);
    }
    const char *const fixed[] = {"clush", "--nostdin", "--color=never", "-w", nodeset};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        words_add(words, fixed[i]);
    *vector_append(words) = command.bytes;
}

bool collect_hosts(struct collection *collection, struct error *error)
{
    char *nodeset = (char *)collection->choice->cluster;
    char *names = tool_output((char *[]){"cluset", "--expand", "--", nodeset, NULL},
                              collection->choice->node_timeout, error);
    if (!names)
        return fail(error,
                    "cannot list the hosts %.200s: %s\n--hosts needs ClusterShell, and takes a set "
                    "such as node[1-4],gpu7",
                    nodeset, error->message);
    struct cluster cluster = {nodeset, nodeset, names, NULL, clush_command};
    bool done = collect_remotely(collection, &cluster, error);
    free(names);
    return done;
}
