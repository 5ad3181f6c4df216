/* Jobs whose processes do not share one MPI_COMM_WORLD: those that have spawned others, and those
 * that another MPI's launcher has started. docs/launchers.md says how they are numbered. */
#ifndef MPIQ_COLLECT_WORLDS_H
#define MPIQ_COLLECT_WORLDS_H

#include "collect/local_jobs.h"
#include "snapshot/record.h"

/* Where a launcher has put a process. All is zero for one that no launcher has numbered. */
struct world_place {
    const char *launcher; /* as in struct identity */
    int rank, size;       /* in its own job */
    /* Where spawned jobs are read with their parent: the number that rank 0 of its own job gets,
     * and the ranks of all these jobs together. */
    int first_rank, joint_size;
    char spawned_job[NAME_SIZE]; /* the id of its own job, if that is a spawned one */
};

/* Gives a record that has been read its final `rank` and `size`, and its `world` if those are not
 * the ones that its MPI has. `pid` is 0 for a core. */
void world_place_apply(const struct world_place *place, pid_t pid, struct rank_record *record);

/* A job, followed by those that it has spawned, oldest first. */
typedef VECTOR_OF(const struct local_job *) job_family;

/* Whether `jobs` are one job and those that it has spawned, all of them wholly on this host. If so,
 * it fills `family`, whose items the caller frees. */
bool job_family_find(const struct local_jobs *jobs, job_family *family);

/* Whether one of the record's communicators has members in another job. */
bool record_reaches_other_job(const struct rank_record *record);

/* Whether the launcher is seen to run nothing but this family, on any host, while nothing suggests
 * that the program has connected to a job that was launched apart from it. */
bool job_family_is_alone(const struct local_jobs *jobs, const job_family *family);

/* The pid of a process below the rank that has loaded an MPI and inherited the rank's variables, or
 * 0. If a child is only just starting, this waits for up to `patience` seconds. */
pid_t rank_find_mpi_child(const struct local_jobs *jobs, const struct local_rank *rank,
                          double patience);

#endif
