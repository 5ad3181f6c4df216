/* Members that disagree on who sends how much to whom in a collective. */
#include "diagnosis/collective_search.h"

#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct cause_kind edge_mismatch = {
    "graph-edge-mismatch", "the ends of a graph edge disagree",
    "List each edge at both ends: as a destination of its sender, and as a source of its receiver.",
    NULL};

bool is_among_neighbours(const struct step *step)
{
    return strcasestr(step->name, "neighbor_") != NULL;
}

/* The members by their positions. */
typedef HASH_TABLE_OF(int, const struct view *) view_table;

static view_table by_position(const view_vector *members)
{
    view_table table = {0};
    FOR_EACH_ITEM (member, *members)
        *hash_insert(&table, NULL, (*member)->position) = *member;
    return table;
}

static const struct view *member_at(const view_table *table, int position)
{
    const struct view *const *found = position >= 0 ? hash_find(table, position) : NULL;
    return found ? *found : NULL;
}

/* ---- Edges ---- */

static int count_edges(const struct job *job, struct span neighbours, int position)
{
    int count = 0;
    FOR_SPAN (i, neighbours)
        count += job->numbers.items[i] == position;
    return count;
}

static void say_edge(struct words *words, const struct job *job, const struct view *from,
                     const struct view *to)
{
    int outgoing = count_edges(job, from->destinations, to->position);
    int incoming = count_edges(job, to->sources, from->position);
    say(words, "In the topology of %s, ", from->label);
    if (!outgoing)
        say(words,
            "rank %d lists rank %d as a source, but rank %d does not list rank %d as a "
            "destination.",
            to->rank, from->rank, from->rank, to->rank);
    else if (!incoming)
        say(words,
            "rank %d lists rank %d as a destination, but rank %d does not list rank %d as a "
            "source.",
            from->rank, to->rank, to->rank, from->rank);
    else
        say(words,
            "the edges from rank %d to rank %d number %d at their sender and %d at their receiver.",
            from->rank, to->rank, outgoing, incoming);
}

bool find_missing_edge(struct search *search, const view_vector *members, enum support support)
{
    const struct job *job = search->job;
    HASH_TABLE_OF(struct pair_key, int) balances = {0};
    view_table positions = by_position(members);
    bool found = false;
    FOR_EACH_ITEM (member, *members) {
        FOR_SPAN (i, (*member)->destinations)
            ++*hash_insert(&balances, NULL, {(*member)->position, job->numbers.items[i]});
        FOR_SPAN (i, (*member)->sources)
            --*hash_insert(&balances, NULL, {job->numbers.items[i], (*member)->position});
    }
    FOR_EACH_ITEM (edge, balances) {
        const struct view *from = member_at(&positions, edge->key.from);
        const struct view *to = member_at(&positions, edge->key.to);
        if (!edge->value || !from || !to || !from->knows_neighbours || !to->knows_neighbours)
            continue;
        found = true;
        struct words *words = propose_case(search, &edge_mismatch, support, from->rank, to->rank);
        if (words)
            say_edge(words, job, from, to);
    }
    hash_deinit(&balances);
    hash_deinit(&positions);
    return found;
}

/* ---- Sizes ---- */

enum side { SENT, RECEIVED };

/* Summing the edges between two neighbours takes a walk over all of one's. */
enum { NEIGHBOUR_LIMIT = 256 };

/* NULL if the member has no part on that side, or that is not known. */
static const struct amount *amount_in(const struct job *job, const struct view *view,
                                      int64_t sequence, enum side side)
{
    const struct step *step = step_of(job, view, sequence);
    if (!step || step->details == NONE)
        return NULL;
    const struct step_details *details = &job->details.items[step->details];
    const struct amount *amount = side == SENT ? &details->sent : &details->received;
    return amount->exists ? amount : NULL;
}

static int64_t count_at(const struct job *job, const struct amount *amount, int index)
{
    if (!amount->counts.count)
        return amount->count;
    return index >= 0 && index < amount->counts.count
               ? job->numbers.items[amount->counts.first + index]
               : -1;
}

/* The items that `view` sends to `peer`, or expects from it; negative if unknown. Of several edges
 * between two neighbours, it is their sum. */
static int64_t count_between(const struct job *job, const struct view *view,
                             const struct view *peer, int64_t sequence, enum side side)
{
    const struct amount *amount = amount_in(job, view, sequence, side);
    if (!amount)
        return -1;
    if (!is_among_neighbours(step_of(job, view, sequence)))
        return count_at(job, amount, peer->position);
    struct span neighbours = side == SENT ? view->destinations : view->sources;
    if (!view->knows_neighbours || neighbours.count > NEIGHBOUR_LIMIT)
        return -1;
    int64_t sum = 0;
    FOR_SPAN (i, neighbours) {
        int64_t count = job->numbers.items[i] == peer->position
                            ? count_at(job, amount, i - neighbours.first)
                            : 0;
        sum = sum < 0 || count < 0 || sum + count > INT32_MAX ? -1 : sum + count;
    }
    return sum;
}

static int64_t bytes_between(const struct job *job, const struct view *view,
                             const struct view *peer, int64_t sequence, enum side side)
{
    int64_t count = count_between(job, view, peer, sequence, side);
    return count <= 0 ? count : count * amount_in(job, view, sequence, side)->type_size;
}

/* A difference between two members is preferred to one within a member. */
static void compare_sizes(const struct job *job, struct difference *found, const struct view *from,
                          const struct view *to, int64_t sequence)
{
    if (!from || !to || (found->sequence && found->one != found->other))
        return;
    int64_t sent = bytes_between(job, from, to, sequence, SENT);
    int64_t expected = bytes_between(job, to, from, sequence, RECEIVED);
    if (sent >= 0 && expected >= 0 && sent != expected)
        *found = (struct difference){from, to, sequence};
}

struct difference find_unlike_sizes(const struct job *job, const view_vector *members,
                                    int64_t sequence)
{
    struct difference found = {0};
    view_table positions = by_position(members);
    const struct view *sender = NULL, *receiver = NULL;
    for (size_t i = members->count; i-- > 0;) {
        if (amount_in(job, members->items[i], sequence, SENT))
            sender = members->items[i];
        if (amount_in(job, members->items[i], sequence, RECEIVED))
            receiver = members->items[i];
    }
    FOR_EACH_ITEM (member, *members) {
        const struct view *view = *member;
        const struct step *step = step_of(job, view, sequence);
        if (step && is_among_neighbours(step)) {
            FOR_SPAN (i, view->destinations)
                compare_sizes(job, &found, view, member_at(&positions, job->numbers.items[i]),
                              sequence);
            continue;
        }
        /* With one count for all peers, it is enough to compare each member with one of them. */
        compare_sizes(job, &found, view, receiver, sequence);
        compare_sizes(job, &found, sender, view, sequence);
        const struct amount *sent = amount_in(job, view, sequence, SENT);
        const struct amount *received = amount_in(job, view, sequence, RECEIVED);
        for (int i = 0; sent && i < sent->counts.count; i++)
            compare_sizes(job, &found, view, member_at(&positions, i), sequence);
        for (int i = 0; received && i < received->counts.count; i++)
            compare_sizes(job, &found, member_at(&positions, i), view, sequence);
    }
    hash_deinit(&positions);
    return found;
}

static void say_amount(struct words *words, const struct job *job, const struct view *view,
                       const struct view *peer, int64_t sequence, enum side side)
{
    const struct amount *amount = amount_in(job, view, sequence, side);
    int64_t count = count_between(job, view, peer, sequence, side);
    int64_t bytes = bytes_between(job, view, peer, sequence, side);
    if (count == 0)
        say_text(words, "nothing (count 0)");
    else if (*amount->datatype)
        say(words, "%" PRId64 " x %s (%s)", count, amount->datatype, size_text(bytes).text);
    else if (amount->type_size > 1)
        say(words, "%" PRId64 " x %" PRId64 " bytes (%s)", count, amount->type_size,
            size_text(bytes).text);
    else
        say(words, "%" PRId64 " bytes", bytes);
}

static void say_if_gone_on(struct words *words, const struct job *job, const struct view *view,
                           int64_t sequence)
{
    if (view->started > sequence || rank_at(job, view->rank)->finalizing) {
        say(words, " Rank %d has made this call and gone on: it ", view->rank);
        say_whereabouts(words, job, view->rank);
        say_text(words, ".");
    }
}

void propose_unlike_sizes(struct search *search, const struct difference *sizes,
                          enum support support)
{
    const struct job *job = search->job;
    const struct view *from = sizes->one, *to = sizes->other;
    struct candidate *candidate =
        propose(&search->candidates, &count_mismatch, support, from->rank, to->rank);
    if (!candidate)
        return;
    struct words *words = &candidate->seen;
    const struct step *step = step_of(job, from, sizes->sequence);
    const struct step *its = step_of(job, to, sizes->sequence);
    say_text(words, "In ");
    say_collective_call(words, job, from, step);
    say(words, ", rank %d sends ", from->rank);
    say_amount(words, job, from, to, sizes->sequence, SENT);
    say(words, from == to ? " to each member, but itself" : " to rank %d, which", to->rank);
    say_text(words, " expects ");
    say_amount(words, job, to, from, sizes->sequence, RECEIVED);
    if (its->location != step->location)
        say_step_location(words, job, to->rank, its);
    say_text(words, ".");
    say_if_gone_on(words, job, to, sizes->sequence);
    if (from != to)
        say_if_gone_on(words, job, from, sizes->sequence);
    if (support < SUPPORT_LIKELY)
        say_text(evidence_against(candidate), "No rank waits in that call any more.");
}
