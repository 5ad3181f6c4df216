/* What the commands share that show one part of every rank's record. */
#ifndef MPIQ_CLI_LIST_RANKS_H
#define MPIQ_CLI_LIST_RANKS_H

#include "cli/command.h"
#include "report/fold.h"

typedef void text_report(FILE *out, const record_vector *records,
                         const struct report_options *options);

struct rank_listing {
    unsigned part; /* of enum record_part */
    /* Whether a rank was reached, but would not show that part. */
    bool (*lacks_part)(const struct rank_record *record, unsigned part);

    /* One of these makes the text. Only the first needs no record kept. */
    const struct folding_report *folding;
    text_report *report;
};

/* Gives the exit status. */
int list_ranks(const struct invocation *invocation, struct rank_listing listing);

#endif
