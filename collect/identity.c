#include "collect/identity.h"

#include "support/rank_set.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The names of the variables that one launcher gives to a rank. Any but `rank` may be NULL. */
struct launcher_variables {
    const char *name;   /* for records and messages */
    const char *marker; /* tells it from launchers that use the same `rank` */
    const char *rank, *size, *local_size, *job;
    const char *spawned; /* set in a job that MPI_Comm_spawn has started */
    bool is_one_host;
    bool may_be_slurms; /* one of srun's --mpi plugins sets these too */
};

/* A launcher that runs under another passes that one's variables on to its ranks. Hydra's proxies,
 * for one, are tasks of an srun. So the kinds that run innermost come first. */
static const struct launcher_variables launchers[] = {
    {.name = "mpiq-sample-run",
     .marker = "MPIQ_SAMPLE_JOB",
     .rank = "PMI_RANK",
     .size = "PMI_SIZE",
     .job = "MPIQ_SAMPLE_JOB",
     .is_one_host = true},
    {.name = "Open MPI's mpirun",
     .rank = "OMPI_COMM_WORLD_RANK",
     .size = "OMPI_COMM_WORLD_SIZE",
     .local_size = "OMPI_COMM_WORLD_LOCAL_SIZE",
     .job = "PMIX_NAMESPACE",
     .spawned = "OMPI_PARENT_PORT"},
    {.name = "Intel MPI's mpiexec",
     .marker = "I_MPI_HYDRA_UUID",
     .rank = "PMI_RANK",
     .size = "PMI_SIZE",
     .local_size = "MPI_LOCALNRANKS",
     .job = "I_MPI_HYDRA_UUID",
     .spawned = "PMI_SPAWNED"},
    /* With -pmi-port. Any PMI_RANK and PMI_SIZE are then those of the proxy. */
    {.name = "MPICH's mpiexec",
     .marker = "MPI_LOCALNRANKS",
     .rank = "PMI_ID",
     .local_size = "MPI_LOCALNRANKS"},
    {.name = "MPICH's mpiexec",
     .marker = "MPI_LOCALNRANKS",
     .rank = "PMI_RANK",
     .size = "PMI_SIZE",
     .local_size = "MPI_LOCALNRANKS",
     .spawned = "PMI_SPAWNED"},
    {.name = "Flux", .rank = "FLUX_TASK_RANK", .size = "FLUX_JOB_SIZE", .job = "FLUX_JOB_ID"},
    {.name = "PALS",
     .rank = "PALS_RANKID",
     .size = "PMI_SIZE",
     .local_size = "PALS_LOCAL_SIZE",
     .job = "PALS_APID",
     .may_be_slurms = true},
    {.name = "a PMI launcher",
     .rank = "PMI_RANK",
     .size = "PMI_SIZE",
     .job = "PMI_JOBID",
     .spawned = "PMI_SPAWNED",
     .may_be_slurms = true},
    {.name = "a PMI launcher", .rank = "PMI_ID", .job = "PMI_PORT"},
    {.name = "a PMIx launcher",
     .rank = "PMIX_RANK",
     .job = "PMIX_NAMESPACE",
     .may_be_slurms = true},
};

static bool read_text(const struct variables *variables, const char *name, char *text, size_t size)
{
    char *value = name ? variables->read(variables->source, name) : NULL;
    snprintf(text, size, "%s", value ? value : "");
    free(value);
    return *text;
}

static bool is_set(const struct variables *variables, const char *name)
{
    char text[4];
    return read_text(variables, name, text, sizeof text) && strcmp(text, "0") != 0;
}

/* -1 unless the variable is a number that a rank or a job's size can be. */
static int read_number(const struct variables *variables, const char *name)
{
    char text[24], *end;
    if (!read_text(variables, name, text, sizeof text))
        return -1;
    long number = strtol(text, &end, 10);
    return *end || number < 0 || number >= RANK_LIMIT ? -1 : (int)number;
}

/* Slurm's plugins name a job after its step, as "7.0" or "slurm.pmix.7.0". */
static bool is_named_after(const char *job, const char *step_name)
{
    static const char pmix_prefix[] = "slurm.pmix.";
    size_t length = strlen(step_name);
    job += strncmp(job, pmix_prefix, strlen(pmix_prefix)) ? 0 : strlen(pmix_prefix);
    return !strncmp(job, step_name, length) && (job[length] < '0' || job[length] > '9');
}

static void read_slurm_task(struct identity *identity, const struct variables *variables)
{
    struct slurm_place place;
    char step_name[NAME_SIZE];
    slurm_place_read(&place, variables);
    int task = read_number(variables, "SLURM_PROCID");
    snprintf(step_name, sizeof step_name, "%s.%s", place.job, place.step);
    if (!*place.step || task < 0 ||
        (identity->rank >= 0 && !is_named_after(identity->job, step_name)))
        return;
    *identity = (struct identity){
        .launcher = "srun",
        .rank = task,
        .size = read_number(variables, "SLURM_STEP_NUM_TASKS"),
        .all_here = read_number(variables, "SLURM_STEP_NUM_NODES") == 1,
    };
    memcpy(identity->job, step_name, sizeof identity->job);
}

void identity_read(struct identity *identity, const struct variables *variables)
{
    *identity = (struct identity){.rank = -1};
    bool may_be_slurms = true;
    for (size_t i = 0; i < COUNT_OF(launchers) && identity->rank < 0; i++) {
        const struct launcher_variables *names = &launchers[i];
        if (names->marker && !is_set(variables, names->marker))
            continue;
        identity->rank = read_number(variables, names->rank);
        if (identity->rank < 0)
            continue;
        identity->launcher = names->name;
        identity->size = read_number(variables, names->size);
        identity->all_here =
            names->is_one_host || read_number(variables, names->local_size) == identity->size;
        identity->is_spawned = is_set(variables, names->spawned);
        read_text(variables, names->job, identity->job, sizeof identity->job);
        may_be_slurms = names->may_be_slurms;
    }
    if (may_be_slurms)
        read_slurm_task(identity, variables);
    if (identity->rank < 0 || identity->size <= identity->rank) {
        identity->size = 0;
        identity->all_here = false;
    }
}

/* What a user types in the shell of `srun --pty` is no task of that step. The tasks of an srun that
 * is typed there inherit SLURM_PTY_PORT too, but have no terminal. */
static bool is_typed_in_shell(const struct variables *variables)
{
    return variables->pid_on_terminal && is_set(variables, "SLURM_PTY_PORT") &&
           read_number(variables, "SLURM_TASK_PID") != variables->pid_on_terminal;
}

void slurm_place_read(struct slurm_place *place, const struct variables *variables)
{
    const unsigned long first_special_step = 0xfffffff0;
    read_text(variables, "SLURM_JOB_ID", place->job, sizeof place->job);
    read_text(variables, "SLURM_STEP_ID", place->step, sizeof place->step);
    read_text(variables, "SLURMD_NODENAME", place->node, sizeof place->node);
    if (strtoul(place->step, NULL, 10) >= first_special_step || is_typed_in_shell(variables))
        *place->step = '\0';
}

static char *own_variable(void *source, const char *name)
{
    (void)source;
    const char *value = getenv(name);
    return value ? xstrdup(value) : NULL;
}

void own_slurm_place(struct slurm_place *place)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);
    slurm_place_read(place, &(struct variables){own_variable, NULL, terminal >= 0 ? getpid() : 0});
    if (terminal >= 0)
        close(terminal);
}

bool slurm_place_is_in(const struct slurm_place *place, const char *job_and_step)
{
    size_t length = strcspn(job_and_step, ".");
    return strlen(place->job) == length && !strncmp(place->job, job_and_step, length) &&
           (!job_and_step[length] || !strcmp(place->step, job_and_step + length + 1));
}

void host_name(char name[NAME_SIZE], const struct slurm_place *place)
{
    snprintf(name, NAME_SIZE, "%s", place->node);
    if (!*name)
        gethostname(name, NAME_SIZE - 1);
}
