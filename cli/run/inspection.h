/* Decides from rounds (cli/round.h) whether one job is deadlocked. No single round is believed: a
 * second must find the same ranks deadlocked, with no progress between the two. */
#ifndef MPIQ_CLI_RUN_INSPECTION_H
#define MPIQ_CLI_RUN_INSPECTION_H

#include "cli/round.h"
#include "cli/run/run.h"

/* How long a job has stood still, and what rounds of all its ranks have found meanwhile. */
struct standstill {
    double since;
    struct rank_set probable; /* as the latest round that had a probable deadlock found it */
    bool missed;              /* the round after that had none */
    bool is_reported;
};

/* What is remembered of a job from tick to tick. Set the first four members and zero the rest. */
struct inspection {
    const struct run_options *options;
    struct watch_state *state;
    const struct rank_guard *guard;
    struct file_cache *files;

    /* An earlier round. Ranks that have not moved since have had a pause of its age. */
    struct round baseline;
    struct standstill standstill;
    double next_round;         /* when ranks that have not changed are worth another */
    int failed_rounds;         /* in a row */
    int waiting_rounds;        /* in a row since it last moved, that found it merely waiting */
    bool has_had_second_round; /* on a cluster, since it last moved */
};

void inspection_deinit(struct inspection *inspection);

/* Tells it that the job has moved, or may have. */
void inspection_note_movement(struct inspection *inspection);

/* Whether the latest rounds have found that the job merely waits for a busy rank. */
bool inspection_shows_waiting(const struct inspection *inspection);

/* Whether the job has stood still for so long that all its ranks must be read, even those outside
 * MPI, to see whether it is in a probable deadlock. */
bool inspection_needs_all_ranks(const struct inspection *inspection);

/* Runs a round of the chosen ranks, and more rounds if it finds something. Gives true once it has
 * reported a deadlock that ends the job. */
bool inspect(struct inspection *inspection, const struct job_choice *choice, bool spans_hosts);

/* Reads all ranks and reports them, whatever they do. */
void inspection_report_stall(struct inspection *inspection, const struct job_choice *choice);

#endif
