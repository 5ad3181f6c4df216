/* The one path from any target to rank records (docs/records.md). */
#ifndef MPIQ_CLI_GATHER_H
#define MPIQ_CLI_GATHER_H

#include "support/rank_set.h"

#include <jansson.h>
#include <sys/types.h>

enum job_source {
    JOB_ONLY,     /* the user's only job on this host, or the one in this Slurm allocation */
    JOB_LAUNCHER, /* the job at or below a process */
    JOB_PIDS,
    JOB_CORES,
    JOB_SNAPSHOTS,
    JOB_SLURM,
    JOB_HOSTS,
};

/* What the user chose to look at. `mpiq run` copies its invocation's, and sets source and
 * launcher. */
struct job_choice {
    enum job_source source;
    pid_t launcher;
    VECTOR_OF(pid_t) pids;
    VECTOR_OF(char *) files; /* cores or snapshots */
    const char *executable;
    const char *sysroot;
    const char *cluster;   /* the value of --slurm or --hosts */
    const char *job;       /* only ranks whose `job` is this, or NULL */
    struct rank_set ranks; /* empty for all */
    const char *plugin;    /* a path, "target", or NULL for mpiq's own */
    bool this_host;        /* other hosts are someone else's task: neither read nor missed */
    double interval;       /* seconds between two looks */
    double rank_timeout;   /* seconds that one rank may take */
    double node_timeout;   /* seconds that another host may stay silent */
};

struct process; /* the debugger's view of a live process or a core */

/* A rank in the hands of the child process that does all attaching. A live one is stopped. */
struct stopped_rank {
    struct process *process;
    const char *plugin; /* the path of the plugin that the user chose; not loaded for you */
    int rank;           /* from its environment, or -1 */
};

struct gather_request {
    unsigned parts; /* of snapshot/record.h */
    bool two_looks; /* gives records of live ranks their `looks` */
    bool quiet;     /* print no warnings and no progress */
    /* With two looks: a rank that has made progress is never stopped, and its record has only its
     * identity, `progress` and `looks`. */
    bool spare_moving;
    /* For a caller that is itself a disposable child, and must be the tracer because Yama allows
     * only ancestors: there is no worker, and a rank that takes too long raises SIGALRM. */
    bool in_process;

    /* If set, runs in the child for each rank, in place of collecting `parts`, and adds members to
     * the record, which names the rank already. Its changes to `context` stay in the child. If it
     * fails, crashes or hangs, the record gets an `error`. For processes and cores only. */
    bool (*work)(const struct stopped_rank *rank, json_t *record, void *context,
                 struct error *error);

    /* Gets each rank's record once, in no set order, on the calling thread. The record is only
     * lent: do not change it, and keep a part of it with json_deep_copy, never json_incref. */
    void (*deliver)(const json_t *record, void *context);
    void *context;
};

struct gather_totals {
    int size;      /* of the job, or 0 if unknown */
    int delivered; /* records */
    int unread;    /* of those, the ones with an `error` that have not `exited` */
    int absent;    /* chosen ranks of the job that have no record, such as those on other hosts */
};

/* Fails when there is no job to read, or no rank of it could be read; records may have been
 * delivered even so. Warns on standard error about absent ranks and lost hosts. A rank's own
 * `error` is for the caller to show. Leaves no child, and reaps none but its own. */
bool gather(const struct job_choice *choice, const struct gather_request *request,
            struct gather_totals *totals, struct error *error);

/* The same, for a command that wants every record at once: a new array in rank order, or NULL.
 * It ignores `deliver`, and trims the records to `parts`. */
json_t *gather_all(const struct job_choice *choice, const struct gather_request *request,
                   struct gather_totals *totals, struct error *error);

/* STATUS_DONE, or STATUS_PARTIAL if some ranks are unread or absent. */
int gather_status(const struct gather_totals *totals);

#endif
