#include "collect/identity.h"

#include "support/rank_set.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A launcher that runs under another inherits its variables, so the innermost kinds come first. */
static const struct launcher_variables {
    const char *rank, *size, *local_size, *job;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
     "PMIX_NAMESPACE"},
    {"PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_SIZE", "PALS_APID"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL, "FLUX_JOB_ID"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", "PMI_JOBID"},
    {"PMI_ID", NULL, NULL, "PMI_PORT"},
    {"PMIX_RANK", NULL, NULL, "PMIX_NAMESPACE"},
};

static bool read_text(variable_reader *read, void *source, const char *name, char *text,
                      size_t size)
{
    char *value = name ? read(source, name) : NULL;
    snprintf(text, size, "%s", value ? value : "");
    free(value);
    return *text;
}

/* -1 unless the variable is a number that a rank or a job's size can be. */
static int read_number(variable_reader *read, void *source, const char *name)
{
    char text[24], *end;
    if (!read_text(read, source, name, text, sizeof text))
        return -1;
    long number = strtol(text, &end, 10);
    return *end || number < 0 || number >= RANK_LIMIT ? -1 : (int)number;
}

static void read_slurm_task(struct identity *identity, variable_reader *read, void *source)
{
    struct slurm_place place;
    char from_slurm[NAME_SIZE];
    slurm_place_read(&place, read, source);
    int task = read_number(read, source, "SLURM_PROCID");
    int length = snprintf(from_slurm, sizeof from_slurm, "slurm.pmix.%s.%s", place.job, place.step);
    const char *step_name = from_slurm + strlen("slurm.pmix.");
    bool own_step = identity->rank < 0 || !strcmp(identity->job, step_name) ||
                    !strncmp(identity->job, from_slurm, length);
    if (!*place.step || task < 0 || !own_step)
        return;
    identity->rank = task;
    identity->size = read_number(read, source, "SLURM_STEP_NUM_TASKS");
    identity->all_here = read_number(read, source, "SLURM_STEP_NUM_NODES") == 1;
    snprintf(identity->job, sizeof identity->job, "%s", step_name);
}

void identity_read(struct identity *identity, variable_reader *read, void *source)
{
    *identity = (struct identity){.rank = -1};
    if (read_text(read, source, "MPIQ_SAMPLE_JOB", identity->job, sizeof identity->job)) {
        identity->rank = read_number(read, source, "PMI_RANK");
        identity->size = read_number(read, source, "PMI_SIZE");
        identity->all_here = true;
    }
    for (size_t i = 0; i < COUNT_OF(launchers) && identity->rank < 0; i++) {
        identity->rank = read_number(read, source, launchers[i].rank);
        if (identity->rank < 0)
            continue;
        identity->size = read_number(read, source, launchers[i].size);
        identity->all_here = read_number(read, source, launchers[i].local_size) == identity->size;
        read_text(read, source, launchers[i].job, identity->job, sizeof identity->job);
    }
    read_slurm_task(identity, read, source);
    if (identity->rank < 0 || identity->size <= identity->rank) {
        identity->size = 0;
        identity->all_here = false;
    }
}

void slurm_place_read(struct slurm_place *place, variable_reader *read, void *source)
{
    const unsigned long first_special_step = 0xfffffff0;
    char terminal[8];
    read_text(read, source, "SLURM_JOB_ID", place->job, sizeof place->job);
    read_text(read, source, "SLURM_STEP_ID", place->step, sizeof place->step);
    read_text(read, source, "SLURMD_NODENAME", place->node, sizeof place->node);
    if (strtoul(place->step, NULL, 10) >= first_special_step ||
        read_text(read, source, "SLURM_PTY_PORT", terminal, sizeof terminal))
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
    slurm_place_read(place, own_variable, NULL);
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
