/* Journals: what the program has done on each communicator, window and file. They serve to name
 * the cause of a hang, never to prove one, so without memory they are just shorter. */
#ifndef MPIQ_RECORDER_JOURNALS_H
#define MPIQ_RECORDER_JOURNALS_H

#include "recorder/calls.h"

enum { JOURNAL_SLOTS = 32 };

/* The recorder's own part of a journal. */
struct journal_state {
    int site_capacity;
    int last_site; /* where the latest call was counted */
};

/* The counts of one call whose shares differ between peers. */
struct kept_counts {
    struct scratch sent, received;
};

/* A communicator keeps the counts of this many calls, for at most this many peers. */
enum { KEPT_COUNTS = 4, MAX_COUNTED_PEERS = 4096 };

/* A call that has no data, no root and no sequence number. */
INLINE struct mpiq_past_call plain_call(void)
{
    return (struct mpiq_past_call){.sequence = MPIDBG_UNKNOWN, .root = MPIDBG_UNKNOWN};
}

/* Needs the records open. Adds the frame's call, of which `details` has all but its name, site,
 * thread and order. Gives its entry, which is reused after JOURNAL_SLOTS more; or NULL. */
struct mpiq_past_call *journal_add(struct mpiq_journal *journal, struct journal_state *state,
                                   const struct frame *frame, const struct mpiq_past_call *details);

/* Call it before the journal can be read. */
void journal_set_origin(struct mpiq_journal *journal, const struct frame *frame);

/* For a journal that can be read no longer. */
void journal_deinit(struct mpiq_journal *journal);

#endif
