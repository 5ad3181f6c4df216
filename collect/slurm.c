#include "collect/slurm.h"

#include "collect/child.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Jobs, from squeue ---- */

struct job_row {
    char name[SLURM_ID_SIZE]; /* "7", "7_3" or "7+1" */
    char id[SLURM_ID_SIZE];   /* a number that no other running job has */
    char state[SLURM_ID_SIZE];
    uid_t user;
    char *nodeset; /* NULL unless it runs */
};
typedef VECTOR_OF(struct job_row) job_rows;

static void job_rows_deinit(job_rows *rows)
{
    FOR_EACH_ITEM (row, *rows)
        free(row->nodeset);
    free(rows->items);
    *rows = (job_rows){0};
}

/* While a running job is being signalled or resized, squeue shows that in place of its state. */
static bool is_running(const struct job_row *row)
{
    return !strcmp(row->state, "RUNNING") || !strcmp(row->state, "SIGNALING") ||
           !strcmp(row->state, "RESIZING");
}

/* An array's number gives all its elements, and a heterogeneous job's all its components. */
static bool list_jobs(const char *job, double timeout, job_rows *rows, struct error *error)
{
    char *option = xasprintf("--jobs=%s", job);
    char *answer = tool_output(
        (char *[]){"squeue", "--noheader", "--all", option, "--format=%A %T %U %i %N", NULL},
        timeout, error);
    free(option);
    if (!answer)
        return false;
    for (char *rest = answer, *line; (line = strsep(&rest, "\n"));) {
        struct job_row row = {0};
        char user[SLURM_ID_SIZE];
        if (sscanf(line, "%47s %47s %47s %47s %ms", row.id, row.state, user, row.name,
                   &row.nodeset) < 4)
            continue;
        row.user = (uid_t)strtoul(user, NULL, 10);
        if (!is_running(&row)) {
            free(row.nodeset);
            row.nodeset = NULL;
        }
        *vector_append(rows) = row;
    }
    free(answer);
    if (!rows->items)
        fail(error, "it has ended");
    return rows->items != NULL;
}

static int het_group_of(const struct job_row *row)
{
    const char *plus = strchr(row->name, '+');
    return plus ? (int)strtol(plus + 1, NULL, 10) : -1;
}

/* ---- Steps, from scontrol. squeue leaves them out where the nodes manage their own. ---- */

/* The value of " KEY=" in a line of `scontrol --oneliner`, or NULL. The caller frees it. */
static char *field_of(const char *line, const char *key)
{
    const char *value = strstr(line, key);
    if (!value)
        return NULL;
    value += strlen(key);
    return xasprintf("%.*s", (int)strcspn(value, " \n"), value);
}

/* A line for each step of a job, or of all jobs if that is NULL. The caller frees the text. */
static char *list_steps(const char *job, double timeout, struct error *error)
{
    char *steps = tool_output(
        (char *[]){"scontrol", "--oneliner", "show", "step", (char *)job, NULL}, timeout, error);
    /* scontrol also fails where there is no such step, but it then prints no error. */
    return !steps && error->code == ERROR_FAILED_SILENTLY ? xstrdup("") : steps;
}

/* scontrol takes an array's number for the whole array, and "7+1" for "7". */
static const char *name_for_scontrol(const struct job_row *row)
{
    return het_group_of(row) < 0 ? row->name : row->id;
}

static bool add_step_nodes(struct slurm_job *job, const struct job_row *row, double timeout,
                           struct error *error)
{
    char *name = xasprintf("%s.%s", name_for_scontrol(row), job->step);
    char *steps = list_steps(name, timeout, error);
    /* It may list the job's other steps too, and the parts of one step as "7.0+1". */
    for (char *rest = steps, *line; (line = strsep(&rest, "\n"));) {
        char *listed = field_of(line, "StepId=");
        size_t length = strlen(name);
        bool fits = listed && !strncmp(listed, name, length) && strchr("+", listed[length]);
        char *nodeset = fits ? field_of(line, " NodeList=") : NULL;
        if (nodeset)
            *vector_append(&job->components) = (struct slurm_component){het_group_of(row), nodeset};
        free(listed);
    }
    bool answered = steps != NULL;
    free(steps);
    free(name);
    return answered;
}

/* A step has the same number in each component that it spans. */
static bool have_common_step(const char *steps, const char *others)
{
    bool found = false;
    for (const char *at = steps; !found && (at = strstr(at, "StepId=")); at++) {
        const char *number = at + strcspn(at, ". ");
        if (*number != '.' || !isdigit((unsigned char)number[1]))
            continue;
        char *wanted = xasprintf(".%ld UserId=", strtol(number + 1, NULL, 10));
        found = strstr(others, wanted);
        free(wanted);
    }
    return found;
}

/* ---- Choosing among the rows ---- */

static void add_job_nodes(struct slurm_job *job, const struct job_row *row)
{
    *vector_append(&job->components) =
        (struct slurm_component){het_group_of(row), xstrdup(row->nodeset)};
}

/* `named` is the one component that the user has asked for, or NULL. */
static bool add_components(struct slurm_job *job, const job_rows *rows, const struct job_row *named,
                           double timeout, struct error *error)
{
    char *own_steps = named && !*job->step ? list_steps(named->id, timeout, error) : xstrdup("");
    bool answered = own_steps != NULL;
    for (size_t i = 0; i < rows->count && answered; i++) {
        const struct job_row *row = &rows->items[i];
        if (!row->nodeset)
            continue;
        if (*job->step) {
            answered = add_step_nodes(job, row, timeout, error);
        } else if (!named || row == named) {
            add_job_nodes(job, row);
        } else {
            char *steps = list_steps(row->id, timeout, error);
            answered = steps != NULL;
            if (steps && have_common_step(own_steps, steps))
                add_job_nodes(job, row);
            free(steps);
        }
    }
    free(own_steps);
    return answered;
}

static bool choose_components(struct slurm_job *job, const char *given, job_rows *rows,
                              double timeout, struct error *error)
{
    snprintf(job->id, sizeof job->id, "%ld", strtol(rows->items[0].name, NULL, 10));
    bool is_whole = !strcmp(given, job->id);
    if (!is_whole && !strchr(given, '+')) { /* a component's own number lists only that one */
        job_rows_deinit(rows);
        if (!list_jobs(job->id, timeout, rows, error))
            return false;
    }
    const struct job_row *named = NULL;
    FOR_EACH_ITEM (row, *rows) {
        if (!is_whole && (!strcmp(row->name, given) || !strcmp(row->id, given)))
            named = row;
    }
    if (!is_whole && !named)
        return fail(error, "it has no such component");
    const struct job_row *first = named ? named : &rows->items[0];
    job->user = first->user;
    return first->nodeset ? add_components(job, rows, named, timeout, error)
                          : fail(error, "it is %s, not running", first->state);
}

/* The last element of an array has the array's own number as its id. */
static bool choose_job(struct slurm_job *job, const char *given, const job_rows *rows,
                       double timeout, struct error *error)
{
    const struct job_row *exact = NULL, *running = NULL;
    size_t count = 0;
    FOR_EACH_ITEM (row, *rows) {
        if (!row->nodeset)
            continue;
        running = row;
        exact = strcmp(row->id, given) ? exact : row;
        count++;
    }
    if (!running)
        return fail(error, "it is %s, not running", rows->items[0].state);
    if (!exact && count > 1)
        return fail(error, "it is an array, of which %zu elements run; name one, as in %s", count,
                    running->name);
    const struct job_row *row = exact ? exact : running;
    memcpy(job->id, row->id, sizeof job->id);
    if (count > 1)
        memcpy(job->element, row->name, sizeof job->element);
    job->user = row->user;
    if (*job->step)
        return add_step_nodes(job, row, timeout, error);
    add_job_nodes(job, row);
    return true;
}

bool slurm_job_find(struct slurm_job *job, const char *given, double timeout, struct error *error)
{
    *job = (struct slurm_job){0};
    char name[SLURM_ID_SIZE];
    size_t length = strspn(given, "0123456789_+");
    const char *step = given + length + (given[length] == '.');
    if (!isdigit((unsigned char)*given) || strlen(given) >= sizeof name ||
        step[strspn(step, "0123456789+")] || (given[length] && !isdigit((unsigned char)*step)))
        return fail(error, "it is not of the form JOBID or JOBID.STEP");
    snprintf(name, sizeof name, "%.*s", (int)length, given);
    /* "7.0+1" is a part of step 7.0. */
    snprintf(job->step, sizeof job->step, "%.*s", (int)strcspn(step, "+"), step);

    job_rows rows = {0};
    bool found =
        list_jobs(name, timeout, &rows, error) &&
        (het_group_of(&rows.items[0]) >= 0 ? choose_components(job, name, &rows, timeout, error)
                                           : choose_job(job, name, &rows, timeout, error));
    job_rows_deinit(&rows);
    return found && (job->components.count || fail(error, "it has no such step"));
}

void slurm_job_deinit(struct slurm_job *job)
{
    FOR_EACH_ITEM (component, job->components)
        free(component->nodeset);
    free(job->components.items);
}

/* ---- The step of an srun ---- */

static bool is_this_host(const char *name, size_t length)
{
    char own[NAME_SIZE];
    host_name(own, &(struct slurm_place){0});
    size_t short_length = strcspn(own, ".");
    return length >= short_length && !strncmp(name, own, short_length) &&
           (length == short_length || name[short_length] == '.');
}

static bool find_step_in(const char *job, pid_t srun, double timeout, char **step,
                         struct error *error)
{
    char *steps = list_steps(job, timeout, error);
    if (!steps)
        return false;
    for (char *rest = steps, *line; !*step && (line = strsep(&rest, "\n"));) {
        char *host = field_of(line, " SrunHost:Pid=");
        const char *colon = host ? strchr(host, ':') : NULL;
        if (colon && is_this_host(host, colon - host) && strtol(colon + 1, NULL, 10) == srun)
            *step = field_of(line, "StepId=");
        free(host);
    }
    free(steps);
    return true;
}

/* Two kinds of step show only if their own job is named: one in a later component of a
 * heterogeneous job, and one that its nodes manage. An srun outside any allocation has made its
 * job itself, and so has the session that Slurm notes for it. */
static bool find_step_job_by_job(const struct host_process *srun, double timeout, char **step,
                                 struct error *error)
{
    const char *own = srun->details->slurm.job;
    char *choice = *own ? xasprintf("--jobs=%s", own) : xasprintf("--user=%u", srun->user);
    char *jobs = tool_output((char *[]){"squeue", "--noheader", "--all", "--states=running", choice,
                                        "--Format=JobID,AllocSid", NULL},
                             timeout, error);
    free(choice);
    bool answered = jobs != NULL;
    for (char *rest = jobs, *line; answered && !*step && (line = strsep(&rest, "\n"));) {
        char job[SLURM_ID_SIZE], session[SLURM_ID_SIZE];
        if (sscanf(line, "%47s %47s", job, session) == 2 &&
            (*own ? strcmp(job, own) != 0 : strtol(session, NULL, 10) == getsid(srun->pid)))
            answered = find_step_in(job, srun->pid, timeout, step, error);
    }
    free(jobs);
    return answered;
}

/* Slurm's daemons start the ranks, so they are not below their srun; only Slurm links the two. */
bool slurm_find_step(const struct host_processes *processes, pid_t ancestor, double timeout,
                     char **step, struct error *error)
{
    struct host_process *srun = NULL;
    FOR_EACH_ITEM (process, processes->all) {
        if (!strcmp(process->name, "srun") && !process->forked &&
            host_process_is_below(processes, process, ancestor))
            srun = process;
    }
    if (!srun)
        return true;
    const char *job = host_process_inspect(srun)->slurm.job;
    /* Asked for all steps, scontrol fails if every job that it knows is of an array. */
    bool answered = (find_step_in(*job ? job : NULL, srun->pid, timeout, step, error) || !*job) &&
                    (*step || find_step_job_by_job(srun, timeout, step, error));
    return answered || fail(error, "cannot ask Slurm for the step of srun (pid %d): %s", srun->pid,
                            error->message);
}
