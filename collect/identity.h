/* Which rank of which job a process is, by the variables that launchers set. Nothing else of an
 * environment is kept. */
#ifndef MPIQ_COLLECT_IDENTITY_H
#define MPIQ_COLLECT_IDENTITY_H

#include <stdbool.h>

enum { NAME_SIZE = 320 };

struct identity {
    const char *launcher; /* its name in words, or NULL if the process has no rank variable */
    int rank;             /* -1 if the process has no rank variable */
    int size;             /* 0 if unknown */
    bool all_here;        /* the launcher put every rank on this host */
    bool is_spawned;      /* by MPI_Comm_spawn */
    char job[NAME_SIZE];  /* empty where the launcher names no job, as Hydra does not */
};

/* Gives a variable's value, which the caller frees, or NULL. */
typedef char *variable_reader(void *source, const char *name);

/* A process's environment. */
struct variables {
    variable_reader *read;
    void *source;
    int pid_on_terminal; /* its pid if it has a controlling terminal, and otherwise 0 */
};

void identity_read(struct identity *identity, const struct variables *variables);

/* Where in a Slurm cluster a process runs. Members that are unknown are empty. */
struct slurm_place {
    char job[24];
    char step[24]; /* empty in a batch script and in an interactive shell */
    char node[NAME_SIZE];
};

void slurm_place_read(struct slurm_place *place, const struct variables *variables);
void own_slurm_place(struct slurm_place *place);

/* Whether the place is within "JOBID" or "JOBID.STEP". */
bool slurm_place_is_in(const struct slurm_place *place, const char *job_and_step);

/* This host's name; Slurm's name for it in `place`, if it has one. */
void host_name(char name[NAME_SIZE], const struct slurm_place *place);

#endif
