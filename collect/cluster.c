#include "collect/cluster.h"

#include "collect/child.h"
#include "collect/remote.h"
#include "collect/slurm.h"
#include "snapshot/file/lines.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void srun_command(const struct cluster *cluster, const struct host_group *group,
                         const word_list *remote, word_list *words)
{
    /* Without --label, srun mixes the long lines of different tasks. */
    static const char *const fixed[] = {
        "srun",        "--overlap",       "--ntasks-per-node=1",  "--label",      "--quiet",
        "--mpi=none",  "--input=none",    "--kill-on-bad-exit=0", "--wait=0",     "--chdir=/",
        "--gres=none", "--cpu-bind=none", "--job-name=mpiq",      "--export=ALL",
    };
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        words_add(words, fixed[i]);
    *vector_append(words) =
        xasprintf("--jobid=%.*s", (int)strcspn(cluster->slurm_job, "."), cluster->slurm_job);
    if (group->het_group >= 0)
        *vector_append(words) = xasprintf("--het-group=%d", group->het_group);
    *vector_append(words) = xasprintf("--nodelist=%s", group->nodeset);
    *vector_append(words) = xasprintf("--nodes=%zu", group->count);
    *vector_append(words) = xasprintf("--ntasks=%zu", group->count);
    for (size_t i = 0; i < remote->count; i++)
        words_add(words, remote->items[i]);
}

static bool add_components(struct cluster *cluster, const struct slurm_job *job, double timeout,
                           struct error *error)
{
    FOR_EACH_ITEM (component, job->components) {
        char *names = tool_output(
            (char *[]){"scontrol", "show", "hostnames", component->nodeset, NULL}, timeout, error);
        if (!names)
            return false;
        *vector_append(&cluster->parts) =
            (struct cluster_part){component->nodeset, names, component->het_group};
    }
    return true;
}

/* A job's own processes mean its last element by an array's number, but a user may not. */
static void tell_of_element(struct collection *collection, const struct slurm_job *job)
{
    struct slurm_place own;
    own_slurm_place(&own);
    struct error note;
    fail(&note, "Slurm job %s is an array. Reading its element %s, which has that id", job->id,
         job->element);
    if (*job->element && strcmp(own.job, job->id) != 0)
        collection_warn(collection, note.message);
}

static bool check_owner(const struct slurm_job *job, struct error *error)
{
    if (geteuid() == 0 || job->user == geteuid())
        return true;
    char *owner = user_name(job->user);
    fail(error, "it belongs to %s. Run mpiq as that user, or with sudo", owner);
    free(owner);
    return false;
}

bool collect_slurm(struct collection *collection, const char *job_and_step, struct error *error)
{
    double timeout = collection->choice->node_timeout;
    char *description = xasprintf("the nodes of Slurm job %.60s", job_and_step);
    struct cluster cluster = {.description = description, .command = srun_command};
    struct slurm_job job;
    bool done = slurm_job_find(&job, job_and_step, timeout, error) && check_owner(&job, error) &&
                add_components(&cluster, &job, timeout, error);
    if (done) {
        char *id = xasprintf("%s%s%s", job.id, *job.step ? "." : "", job.step);
        cluster.slurm_job = id;
        /* Slurm lets only a job's own user start a step in it. */
        cluster.run_as = job.user == geteuid() ? NULL : &job.user;
        tell_of_element(collection, &job);
        done = collect_remotely(collection, &cluster, error);
        free(id);
    } else {
        fail(error,
             "cannot read Slurm job %.60s: %s\n`squeue --me --steps` lists your jobs and their "
             "steps",
             job_and_step, error->message);
    }
    FOR_EACH_ITEM (part, cluster.parts)
        free(part->names);
    free(cluster.parts.items);
    slurm_job_deinit(&job);
    free(description);
    return done;
}

/* clush gives its command to a shell. */
static void clush_command(const struct cluster *cluster, const struct host_group *group,
                          const word_list *remote, word_list *words)
{
    (void)cluster;
    struct byte_buffer command = {0};
    for (size_t i = 0; i < remote->count; i++) {
        byte_buffer_append(&command, "'", 1);
        for (const char *letter = remote->items[i]; *letter; letter++)
            byte_buffer_append(&command, *letter == '\'' ? "'\\''" : letter,
                               *letter == '\'' ? 4 : 1);
        byte_buffer_append(&command, i + 1 < remote->count ? "' " : "'", 2);
    }
    const char *const fixed[] = {"clush", "--nostdin", "--color=never", "-w", group->nodeset};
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
    struct cluster cluster = {.description = nodeset, .command = clush_command};
    *vector_append(&cluster.parts) = (struct cluster_part){nodeset, names, -1};
    bool done = collect_remotely(collection, &cluster, error);
    free(cluster.parts.items);
    free(names);
    return done;
}
