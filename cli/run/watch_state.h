/* What must outlast one life of the watcher (cli/run/recovery.h). It lies in memory that the
 * supervisor shares, and holds no pointers. Times are by monotonic_seconds(). */
#ifndef MPIQ_CLI_RUN_WATCH_STATE_H
#define MPIQ_CLI_RUN_WATCH_STATE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* One way of reading one rank. */
struct rank_read {
    pid_t pid; /* 0 for none */
    int rank;
    bool stops_rank; /* or else it reads only its progress */
};

/* A read that has crashed or run out of time. */
struct failed_read {
    struct rank_read read;
    int failures;
    int signal;      /* of the latest */
    double retry_at; /* 0 once a later try has succeeded */
};

enum { FAILED_READ_LIMIT = 1024 };

struct watch_state {
    int descriptor; /* of this memory */
    pid_t launcher;
    double started;

    double last_movement;
    uint64_t local_digest, cluster_digest; /* of all ranks' progress */
    bool is_reporting_stall;
    unsigned told_gaps; /* bits of enum watch_gap */

    char process_name[16];
    int fatal_signal; /* that has ended the latest life, or 0 */
    int unexplained_crashes;
    struct rank_read current_read;
    struct failed_read failed_reads[FAILED_READ_LIMIT]; /* the oldest is overwritten */
    unsigned failed_read_count;

    /* Jobs that the watcher has ended while the command went on. */
    int ended_jobs;
    bool has_ended_deadlock; /* or else only stalls */
    bool is_ending_job;
    char ended_verdict[400];

    char verdict[400]; /* for the supervisor's last line */
};

/* NULL and errno on failure. The state lasts as long as the process. */
struct watch_state *watch_state_create(void);
struct watch_state *watch_state_open(int descriptor);

/* Whether the latest try at some rank has crashed or run out of time. */
bool has_failed_reads(const struct watch_state *state);

#endif
