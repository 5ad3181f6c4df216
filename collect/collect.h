/* The one path from any target to rank records (docs/records.md). */
#ifndef MPIQ_COLLECT_COLLECT_H
#define MPIQ_COLLECT_COLLECT_H

#include "collect/users.h"
#include "snapshot/record.h"
#include "support/rank_set.h"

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

/* What the user chose to read. `mpiq run` copies its invocation's, and sets source and
 * launcher. */
struct job_choice {
    enum job_source source;
    pid_t launcher;
    VECTOR_OF(pid_t) pids;
    VECTOR_OF(char *) files; /* cores or snapshots */
    const char *executable;
    const char *sysroot;
    const char *cluster; /* the value of --slurm or --hosts */
    const char *job;     /* only ranks whose `job` is this, or NULL */
    struct user_choice users;
    struct rank_set ranks; /* empty for all */
    const char *plugin;    /* a path, "target", or NULL for mpiq's own */
    bool this_host;        /* other hosts are someone else's task: neither read nor missed */
    double interval;       /* seconds between two samples */
    double rank_timeout;   /* seconds that one rank may take */
    double node_timeout;   /* seconds that another host may stay silent */
};

struct file_cache;
struct process; /* the debugger's view of a live process or a core */

/* A rank in the hands of the child process that does all attaching. A live one is stopped. */
struct stopped_rank {
    struct process *process;
    const char *plugin; /* the path of the plugin that the user chose; not loaded for you */
    int rank;           /* from its environment, or -1 */
    struct variable_reader *variables; /* warmed up for the request's `expressions` */
};

/* A command's own way to read a rank, in place of collecting `parts`. For processes and cores only.
 */
struct rank_work {
    /* Runs in the child, where its changes to `context` stay. It may add members to the blank
     * `record`, and fill the zeroed `result`. If it fails, crashes or hangs, the rank's record gets
     * an `error`, and there is no result. */
    bool (*perform)(const struct stopped_rank *rank, struct rank_record *record, void *result,
                    void *context, struct error *error);

    /* What is no part of a rank record travels as a result: a value of this size that holds no
     * pointers. It is lent to take_result just before its record is delivered. 0 for none. */
    size_t result_size;
    void (*take_result)(const struct rank_record *record, const void *result, void *context);
    void *context;
};

/* Encloses each read of a live rank. */
struct rank_guard {
    /* Fails if the rank is to be left alone. `stops_rank` is false for a read of progress. */
    bool (*begin)(pid_t pid, int rank, bool stops_rank, struct error *error);
    void (*end)(void);
};

/* As debugger_shim/variables/expression.h takes them. The texts are borrowed. */
typedef VECTOR_OF(const char *) expression_list;

struct collect_request {
    unsigned parts; /* of enum record_part */
    /* The variables to read, with PART_VARIABLES. A snapshot gives all that it has instead. */
    expression_list expressions;
    bool two_samples; /* gives records of live ranks their `samples` */
    /* With two samples: a rank that has made progress is never stopped, and its record has only its
     * identity, `progress` and `samples`. */
    bool spare_moving;
    /* For a caller that must itself be the tracer, because Yama allows only ancestors; or NULL.
     * There is then no worker, and a crash or an endless loop is the guard's to handle. */
    const struct rank_guard *guard;
    const struct rank_work *work; /* or NULL */
    struct file_cache *files; /* the caller's, to use from one collection to the next; or NULL */

    /* Gives the path of mpiq's own plugin, which its caller frees. */
    char *(*find_own_plugin)(void);

    /* Unless `quiet` is set, `warn` hears of absent ranks and lost hosts, and standard error gets
     * the progress on a cluster and the table of jobs to choose from. */
    void (*warn)(const char *message);
    bool quiet;

    /* Gets each rank's record once, in no set order, and with it the duty to destroy the record. */
    void (*deliver)(struct rank_record *record, void *context);
    /* If not NULL, it is called ten times a second while a rank on this host is slow to read. */
    void (*while_waiting)(void *context);
    void *context;
};

struct collect_totals {
    int size;      /* of the job, or 0 if unknown */
    int delivered; /* records */
    int unread;    /* of those, the ones with an `error` that have not `exited` */
    int absent;    /* chosen ranks of the job that have no record, such as those on other hosts */
};

/* Fails when there is no job to read (ERROR_NO_JOB), or no rank of it could be read; records may
 * have been delivered even so. A rank's own `error` is for the caller to show. Leaves no child, and
 * reaps none but its own. */
bool collect(const struct job_choice *choice, const struct collect_request *request,
             struct collect_totals *totals, struct error *error);

/* The same, for a command that wants every record at once. It ignores `deliver`, and fills
 * `records` in rank order, trimmed to `parts`. On failure it leaves them empty. */
bool collect_all(const struct job_choice *choice, const struct collect_request *request,
                 record_vector *records, struct collect_totals *totals, struct error *error);

void records_sort_by_rank(record_vector *records);

/* Whether the choice gives only records that another mpiq has made, and no process or core. */
bool job_is_read_elsewhere(const struct job_choice *choice);

#endif
