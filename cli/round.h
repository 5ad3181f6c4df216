/* A round collects a job's records, with two samples of each live rank, and diagnoses them.
 *
 * The hosts of a cluster are read each in its own time, so one round cannot show that ranks on
 * different hosts stood still together. A second round begins after all of the first, which orders
 * the two without a clock. */
#ifndef MPIQ_CLI_ROUND_H
#define MPIQ_CLI_ROUND_H

#include "collect/collect.h"
#include "diagnosis/diagnosis.h"
#include "snapshot/file/file.h"

struct round_plan {
    const struct job_choice *job;
    struct collect_request request; /* the round sets `two_samples`, `deliver` and `context` */

    /* What becomes of the records, besides being diagnosed. */
    const char *output; /* the path of a snapshot to write them to, or NULL */
    bool keeps_records;

    bool under_run; /* `mpiq run` has started the job */
};

struct round {
    struct round_plan plan;
    struct diagnosis *diagnosis; /* finished; NULL if the job could not be read */
    struct error error;          /* why not */
    struct collect_totals totals;
    double ended;                   /* by monotonic_seconds() */
    record_vector records;          /* in rank order, if the plan keeps them */
    struct snapshot_writer *writer; /* has the records until round_commit, if there is an output */
};

/* Fails if the job cannot be read. The round then has only its `plan` and `error`. */
bool round_run(struct round *round, const struct round_plan *plan);

/* The same, as a second round after `earlier`, which has succeeded or is NULL. The time between the
 * two is added to the pause of the ranks that have not moved. */
bool round_run_after(struct round *round, const struct round_plan *plan,
                     const struct round *earlier);

/* Runs a second round if that may prove more, and puts it in the place of `round` unless it has
 * read fewer ranks. Gives whether it has taken that place. */
bool round_run_second_if_useful(struct round *round);

/* Makes the plan's output appear. */
bool round_commit(struct round *round, struct error *error);

/* Abandons an output that was not committed. A zeroed round is accepted too. */
void round_deinit(struct round *round);

#endif
