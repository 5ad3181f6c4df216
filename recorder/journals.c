#include "recorder/journals.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SITES = 4, MAX_SITES = 256 };

/* Not realloc, since a debugger may read the old table until the new one is in place. */
static bool grow_sites(struct mpiq_journal *journal, struct journal_state *state)
{
    int capacity = state->site_capacity ? 2 * state->site_capacity : FIRST_SITES;
    struct mpiq_call_site *old = journal->sites;
    struct mpiq_call_site *sites = capacity <= MAX_SITES ? calloc(capacity, sizeof *sites) : NULL;
    if (!sites)
        return false;
    if (old)
        memcpy(sites, old, journal->site_count * sizeof *sites);
    mpiq_order();
    journal->sites = sites;
    mpiq_order();
    free(old);
    state->site_capacity = capacity;
    return true;
}

/* A loop visits its sites in the order in which they were added, so the search starts at the last.
 */
static void count_at_site(struct mpiq_journal *journal, struct journal_state *state,
                          const struct mpiq_past_call *call)
{
    int count = journal->site_count, at = state->last_site;
    for (int tried = 0; tried < count; tried++, at = at + 1 < count ? at + 1 : 0) {
        struct mpiq_call_site *site = &journal->sites[at];
        if (site->call_site == call->call_site && site->name == call->name) {
            site->calls++;
            site->last = call->sequence;
            state->last_site = at;
            return;
        }
    }
    /* A site that has been missed once must not be listed later with too few calls. */
    if (journal->flags & MPIDBG_JOURNAL_INFO_SITES_PARTIAL ||
        (count == state->site_capacity && !grow_sites(journal, state))) {
        journal->flags |= MPIDBG_JOURNAL_INFO_SITES_PARTIAL;
        return;
    }
    journal->sites[count] =
        (struct mpiq_call_site){call->name, call->call_site, 1, call->sequence, call->sequence};
    state->last_site = count;
    mpiq_order();
    journal->site_count++;
}

struct mpiq_past_call *journal_add(struct mpiq_journal *journal, struct journal_state *state,
                                   const struct frame *frame, const struct mpiq_past_call *details)
{
    if (UNLIKELY(!journal->calls)) {
        journal->call_slots = JOURNAL_SLOTS;
        if (!(journal->calls = malloc(JOURNAL_SLOTS * sizeof *journal->calls))) {
            journal->flags |= MPIDBG_JOURNAL_INFO_SITES_PARTIAL;
            return NULL;
        }
    }
    struct mpiq_past_call *call = &journal->calls[(uint64_t)journal->call_count % JOURNAL_SLOTS];
    *call = *details;
    call->name = frame->call.name;
    call->call_site = frame->call.call_site;
    call->thread = frame->thread->record.id;
    call->order = (int64_t)mpiq_registry.progress;
    mpiq_order();
    journal->call_count++;
    count_at_site(journal, state, call);
    return call;
}

void journal_set_origin(struct mpiq_journal *journal, const struct frame *frame)
{
    journal->origin = frame->call.name;
    journal->origin_site = frame->call.call_site;
}

void journal_deinit(struct mpiq_journal *journal)
{
    free(journal->calls);
    free(journal->sites);
}
