/* One run of collect(): counts the records that its source gives, and passes them on. */
#ifndef MPIQ_COLLECT_COLLECTION_H
#define MPIQ_COLLECT_COLLECTION_H

#include "collect/collect.h"
#include "snapshot/file/file.h"

struct collection {
    const struct job_choice *choice;
    const struct collect_request *request;
    struct collect_totals *totals;
    struct snapshot_consumer consumer; /* takes this run's records and warnings */

    /* Set by a source that should give every rank: what to tell the user if it does not. */
    struct error absence_advice;

    int readable;
    VECTOR_OF(bool) seen;     /* by rank */
    struct error first_error; /* of the ranks that have one */
    struct error newest_loss;
};

void collection_init(struct collection *collection, const struct job_choice *choice,
                     const struct collect_request *request, struct collect_totals *totals);

/* Ends the collection, and gives the result of collect(). If the source has failed, `error` holds
 * its reason already. */
bool collection_finish(struct collection *collection, bool source_succeeded, struct error *error);

bool collection_wants(const struct collection *collection, int rank);

/* Takes a record over. Counts and delivers it, unless --ranks leaves it out. */
void collection_add(struct collection *collection, struct rank_record *record);

/* Warns of something that could not be read and has no rank, and so no record. */
void collection_lose(struct collection *collection, const char *message);

void collection_warn(struct collection *collection, const char *message);

#endif
