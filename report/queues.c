#include "report/objects.h"

#include "report/fold.h"
#include "snapshot/comm_description.h"

#include <inttypes.h>
#include <stdlib.h>

/* In the order in which they are shown. A set of queues has a bit for each place in this table. */
static const struct queue {
    mqs_op_class which;
    const char *label;
    const char *singular;
    const char *plural;
} queues[QUEUE_COUNT] = {
    {mqs_pending_sends, "send", "send", "sends"},
    {mqs_pending_receives, "receive", "receive", "receives"},
    {mqs_unexpected_messages, "unexpected", "unexpected message", "unexpected messages"},
};

enum { ALL_QUEUES = (1 << QUEUE_COUNT) - 1 };

void add_peer(struct text_table *table, struct number peer, struct number world_peer)
{
    int64_t local = number_or(peer, MPIDBG_UNKNOWN), world = number_or(world_peer, MPIDBG_UNKNOWN);
    if (world >= 0) {
        text_table_add(table, "rank ");
        text_table_peer(table, world);
        text_table_detail(table, "%s",
                          local < 0 || local == world ? ""
                                                      : phrase(" (local %" PRId64 ")", local).text);
    } else if (local >= 0) {
        text_table_add(table, "local rank %" PRId64, local);
    } else {
        text_table_add(table, "%s",
                       local == MPIDBG_ANY         ? "any rank"
                       : local == MPIDBG_PROC_NULL ? "MPI_PROC_NULL"
                                                   : "an unknown rank");
    }
}

void add_envelope(struct text_table *table, const struct operation_record *operation, bool sending)
{
    text_table_column(table);
    text_table_add(table, sending ? "to " : "from ");
    add_peer(table, operation->peer, operation->world_peer);
    text_table_column(table);
    text_table_add(table, "%s", tag_phrase(operation->tag).text);
    text_table_column(table);
    if (!operation->probe)
        text_table_add(table, "%s", bytes_phrase(operation->bytes).text);
    text_table_column(table);
}

void add_operation_notes(struct text_table *table, const struct operation_record *operation)
{
    int64_t count = number_or(operation->count, -1);
    if (count >= 0 && *or_empty(operation->datatype) && !operation->probe)
        text_table_note(table, "%" PRId64 " x %s", count, operation->datatype);
    else if (count >= 0 && *or_empty(operation->datatype_description) && !operation->probe)
        text_table_note(table, "%" PRId64 " x (%s)", count, operation->datatype_description);
    if (operation->blocking)
        text_table_note(table, "blocking");
    if (operation->synchronous)
        text_table_note(table, "synchronous");
    if (operation->buffered)
        text_table_note(table, "buffered");
    if (operation->sender_waits)
        text_table_note(table, "its sender waits");
    const struct envelope_record *actual = operation->actual;
    if (actual) {
        text_table_note(table, "got %s with %s from ", bytes_phrase(actual->bytes).text,
                        tag_phrase(actual->tag).text);
        add_peer(table, actual->peer, actual->world_peer);
    }
    if (*or_empty(operation->location))
        text_table_note(table, "at %s", operation->location);
}

static void add_operation(struct text_table *table, int depth,
                          const struct operation_record *operation, const struct queue *queue)
{
    text_table_line(table, depth);
    text_table_add(table, "%s", operation->probe ? "probe" : queue->label);
    add_envelope(table, operation, queue->which == mqs_pending_sends);
    if (operation->state == STATE_MATCHED)
        text_table_note(table, "matched and still moving");
    else if (operation->state == STATE_COMPLETE)
        text_table_note(table, "complete but not yet waited for");
    add_operation_notes(table, operation);
    if (operation->text.count)
        text_table_column(table);
    for (size_t i = 0; i < operation->text.count; i++)
        text_table_detail(table, "%s[%s]", i ? " " : "", or_empty(operation->text.items[i]));
}

/* `said_unknown` is the set of queues that the entry has already called unknown. */
static void add_queue_lines(struct text_table *table, int depth, const struct comm_record *comm,
                            unsigned said_unknown)
{
    for (size_t q = 0; q < QUEUE_COUNT; q++) {
        const struct queue *queue = &queues[q];
        operation_list list = comm->queues[queue->which];
        for (size_t i = 0; i < list.count; i++) {
            text_table_item(table, i, list.count, depth, queue->plural);
            add_operation(table, depth, &list.items[i], queue);
        }
        add_if_partial(table, depth, list.presence, queue->plural);
        if (!is_known(list) && !(said_unknown & 1U << q)) {
            text_table_line(table, depth);
            text_table_add(table, "%s: cannot tell", queue->plural);
        }
    }
}

void add_queues(struct text_table *table, int depth, const struct comm_record *comm)
{
    add_queue_lines(table, depth, comm, 0);
}

static unsigned unknown_queues(const struct comm_record *comm)
{
    unsigned unknown = 0;
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        if (!is_known(comm->queues[queues[q].which]))
            unknown |= 1U << q;
    return unknown;
}

static bool is_worth_showing(const struct comm_record *comm, unsigned said_unknown)
{
    bool worth = (unknown_queues(comm) & ~said_unknown) != 0;
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        worth |= comm->queues[q].count || comm->queues[q].presence == VALUE_PARTIAL;
    return worth && !comm->internal && !comm->destroyed;
}

/* "sends, receives or unexpected messages" */
static struct phrase queues_phrase(unsigned set)
{
    struct phrase words = {""};
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        if (set & 1U << q)
            words = phrase("%s%s%s", words.text,
                           !*words.text     ? ""
                           : set >> (q + 1) ? ", "
                                            : " or ",
                           queues[q].plural);
    return words;
}

static void add_rank(struct text_table *table, const struct rank_record *record)
{
    unsigned never_known = ALL_QUEUES;
    size_t count = 0, index = 0;
    FOR_EACH_ITEM (comm, record->communicators)
        never_known &= unknown_queues(comm);
    FOR_EACH_ITEM (comm, record->communicators)
        count += is_worth_showing(comm, never_known);

    if (!count && is_whole(record->communicators) && never_known != ALL_QUEUES)
        text_table_add(table, "%s",
                       never_known
                           ? phrase("no %s", queues_phrase(~never_known & ALL_QUEUES).text).text
                           : "nothing pending");
    if (never_known)
        text_table_note(table, "cannot tell its %s", queues_phrase(never_known).text);
    FOR_EACH_ITEM (comm, record->communicators) {
        if (!is_worth_showing(comm, never_known))
            continue;
        text_table_item(table, index++, count, 1, "communicators");
        text_table_line(table, 1);
        struct comm_description what = comm_describe(comm, number_or(record->size, 0));
        text_table_add(table, *what.text && !*or_empty(comm->name) ? "%s%s (%s)" : "%s%s",
                       comm_phrase(comm).text, comm->freed ? ", freed" : "", what.text);
        add_queue_lines(table, 2, comm, never_known);
    }
    add_if_partial(table, 1, record->communicators.presence, "communicators");
    if (*or_empty(record->problem)) {
        text_table_line(table, 1);
        text_table_add(table, "note: %s", record->problem);
    }
}

/* One kind of queue, over all ranks and communicators. */
struct queue_total {
    int64_t count;
    bool some_known;
    bool some_unknown;
    bool matching_unseen; /* some operation's state cannot be seen */
};

struct folded_queues {
    struct overview overview;
    struct queue_total totals[QUEUE_COUNT]; /* as in `queues` */
    struct text_table *table;
    struct troubles troubles;
};

static void *create_report(const struct report_options *options)
{
    struct folded_queues *report = xcalloc(1, sizeof *report);
    report->table = text_table_create(NULL, options);
    report->troubles = troubles_create(options);
    return report;
}

static void add_to_total(struct queue_total *total, const struct rank_record *record,
                         mqs_op_class which)
{
    total->some_unknown |= (!is_known(record->communicators) && !record->exited) ||
                           record->communicators.presence == VALUE_PARTIAL;
    FOR_EACH_ITEM (comm, record->communicators) {
        if (comm->internal || comm->destroyed)
            continue;
        operation_list list = comm->queues[which];
        total->some_known |= is_known(list);
        total->some_unknown |= !is_whole(list);
        total->count += list.count;
        FOR_EACH_ITEM (operation, list)
            total->matching_unseen |=
                operation->state == WORD_ABSENT || operation->state == WORD_UNKNOWN;
    }
}

static void add_record(void *context, const struct rank_record *record)
{
    struct folded_queues *report = context;
    overview_add(&report->overview, record);
    troubles_add(&report->troubles, record, false);
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        add_to_total(&report->totals[q], record, queues[q].which);
    if (record_has_list_or_explain(report->table, record, record->communicators.presence,
                                   "queues")) {
        text_table_entry_of(report->table, record);
        add_rank(report->table, record);
    }
}

static void finish_report(void *context, FILE *out)
{
    struct folded_queues *report = context;
    struct phrase summary = {""};
    bool matching_unseen = false;
    for (size_t q = 0; q < QUEUE_COUNT; q++) {
        struct queue_total total = report->totals[q];
        struct phrase part = !total.count && (!total.some_known || total.some_unknown)
                                 ? phrase("%s unknown", queues[q].plural)
                                 : phrase("%s%s", total.some_unknown ? "at least " : "",
                                          count_phrase(total.count, queues[q].singular).text);
        summary = phrase("%s%s%s", summary.text, q ? ", " : "", part.text);
        matching_unseen |= total.matching_unseen;
    }
    text_table_set_rank_count(report->table, report->overview.records);
    overview_finish(&report->overview, out, summary.text);
    text_table_finish(report->table, out);
    if (out && matching_unseen)
        fputs("\nMatching cannot be seen in this job: an operation is listed until the program "
              "finds it complete.\n",
              out);
    troubles_finish(&report->troubles, out);
    free(report);
}

const struct folding_report queues_report = {create_report, add_record, finish_report};

void report_queues(FILE *out, const record_vector *records, const struct report_options *options)
{
    report_all(&queues_report, out, records, options);
}
