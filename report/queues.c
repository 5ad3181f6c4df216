#include "report/objects.h"

#include <inttypes.h>
#include <string.h>

static const struct queue {
    const char *key;
    const char *label;
    const char *singular;
    const char *plural;
} queues[] = {
    {"sends", "send", "send", "sends"},
    {"receives", "receive", "receive", "receives"},
    {"unexpected", "unexpected", "unexpected message", "unexpected messages"},
};

enum { QUEUE_COUNT = COUNT_OF(queues), ALL_QUEUES = (1 << QUEUE_COUNT) - 1 };

static void add_peer(struct sheet *sheet, const json_t *operation)
{
    int64_t local = member_integer(operation, "peer", -1);
    int64_t world = member_integer(operation, "world_peer", -1);
    const char *word = member_text(operation, "peer");
    if (world >= 0) {
        sheet_add(sheet, "rank ");
        sheet_peer(sheet, world);
        sheet_detail(sheet, "%s",
                     local < 0 || local == world ? "" : phrase(" (local %" PRId64 ")", local).text);
    } else if (local >= 0) {
        sheet_add(sheet, "local rank %" PRId64, local);
    } else {
        sheet_add(sheet, "%s",
                  strcmp(word, "any") == 0    ? "any rank"
                  : strcmp(word, "null") == 0 ? "MPI_PROC_NULL"
                                              : "an unknown rank");
    }
}

void add_envelope(struct sheet *sheet, const json_t *operation, bool sending)
{
    sheet_column(sheet);
    sheet_add(sheet, sending ? "to " : "from ");
    add_peer(sheet, operation);
    sheet_column(sheet);
    sheet_add(sheet, "%s", tag_phrase(operation).text);
    sheet_column(sheet);
    if (!member_flag(operation, "probe"))
        sheet_add(sheet, "%s", bytes_phrase(operation).text);
    sheet_column(sheet);
}

void add_operation_notes(struct sheet *sheet, const json_t *operation)
{
    static const char *const flags[][2] = {{"blocking", "blocking"},
                                           {"synchronous", "synchronous"},
                                           {"buffered", "buffered"},
                                           {"sender_waits", "its sender waits"}};
    int64_t count = member_integer(operation, "count", -1);
    if (count >= 0 && *member_text(operation, "datatype") && !member_flag(operation, "probe"))
        sheet_note(sheet, "%" PRId64 " x %s", count, member_text(operation, "datatype"));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (member_flag(operation, flags[i][0]))
            sheet_note(sheet, "%s", flags[i][1]);
    const json_t *actual = json_object_get(operation, "actual");
    if (json_is_object(actual)) {
        sheet_note(sheet, "got %s with %s from ", bytes_phrase(actual).text,
                   tag_phrase(actual).text);
        add_peer(sheet, actual);
    }
    if (*member_text(operation, "location"))
        sheet_note(sheet, "at %s", member_text(operation, "location"));
}

static void add_operation(struct sheet *sheet, int depth, const json_t *operation,
                          const struct queue *queue)
{
    sheet_line(sheet, depth);
    sheet_add(sheet, "%s", member_flag(operation, "probe") ? "probe" : queue->label);
    add_envelope(sheet, operation, queue == &queues[0]);
    const char *state = member_text(operation, "state");
    if (strcmp(state, "matched") == 0)
        sheet_note(sheet, "matched and still moving");
    else if (strcmp(state, "complete") == 0)
        sheet_note(sheet, "complete but not yet waited for");
    add_operation_notes(sheet, operation);
    size_t i;
    json_t *line;
    if (json_array_size(json_object_get(operation, "text")))
        sheet_column(sheet);
    json_array_foreach (json_object_get(operation, "text"), i, line)
        sheet_detail(sheet, "%s[%s]", i ? " " : "",
                     json_is_string(line) ? json_string_value(line) : "");
}

void add_queues(struct sheet *sheet, int depth, const json_t *comm, unsigned silent)
{
    for (const struct queue *queue = queues; queue < queues + QUEUE_COUNT; queue++) {
        json_t *list = json_object_get(comm, queue->key), *operation;
        size_t i;
        json_array_foreach (list, i, operation) {
            sheet_item(sheet, i, json_array_size(list), depth, queue->plural);
            add_operation(sheet, depth, operation, queue);
        }
        add_if_incomplete(sheet, depth, comm, queue->key, queue->plural);
        if (!json_is_array(list) && !(silent & 1U << (queue - queues))) {
            sheet_line(sheet, depth);
            sheet_add(sheet, "%s: cannot tell", queue->plural);
        }
    }
}

/* A bit for each queue that is not known. */
static unsigned unknown_queues(const json_t *comm)
{
    unsigned unknown = 0;
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        if (!json_is_array(json_object_get(comm, queues[q].key)))
            unknown |= 1U << q;
    return unknown;
}

static bool is_worth_showing(const json_t *comm, unsigned silent)
{
    bool worth = (unknown_queues(comm) & ~silent) != 0;
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        worth |= json_array_size(json_object_get(comm, queues[q].key)) ||
                 member_lists(comm, "incomplete", queues[q].key);
    return worth && !member_flag(comm, "internal");
}

static struct phrase queues_phrase(unsigned which, const char *conjunction)
{
    struct phrase words = {""};
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        if (which & 1U << q)
            words = phrase("%s%s%s", words.text,
                           !*words.text       ? ""
                           : which >> (q + 1) ? ", "
                                              : conjunction,
                           queues[q].plural);
    return words;
}

static void add_rank(struct sheet *sheet, const json_t *record, const json_t *comms)
{
    unsigned never_known = ALL_QUEUES;
    size_t i, count = 0, index = 0;
    json_t *comm;
    json_array_foreach (comms, i, comm)
        never_known &= unknown_queues(comm);
    json_array_foreach (comms, i, comm)
        count += is_worth_showing(comm, never_known);

    bool partial = member_lists(record, "incomplete", "communicators");
    if (!count && !partial && never_known != ALL_QUEUES)
        sheet_add(sheet, "%s",
                  never_known
                      ? phrase("no %s", queues_phrase(~never_known & ALL_QUEUES, " or ").text).text
                      : "nothing pending");
    if (never_known)
        sheet_note(sheet, "cannot tell its %s", queues_phrase(never_known, " or ").text);
    json_array_foreach (comms, i, comm) {
        if (!is_worth_showing(comm, never_known))
            continue;
        sheet_item(sheet, index++, count, 1, "communicators");
        sheet_line(sheet, 1);
        sheet_add(sheet, "%s%s", comm_phrase(comm).text,
                  member_flag(comm, "freed") ? ", freed" : "");
        add_queues(sheet, 2, comm, never_known);
    }
    add_if_incomplete(sheet, 1, record, "communicators", "communicators");
    if (*member_text(record, "problem")) {
        sheet_line(sheet, 1);
        sheet_add(sheet, "note: %s", member_text(record, "problem"));
    }
}

struct tally {
    int64_t count;
    bool some_known;
    bool some_unknown;
    bool unobserved; /* some operation's state cannot be seen */
};

static struct tally tally_queue(const json_t *records, const char *key)
{
    struct tally tally = {0};
    size_t i, k, n;
    json_t *record, *comm, *operation;
    json_array_foreach (records, i, record) {
        const json_t *comms = json_object_get(record, "communicators");
        tally.some_unknown |= (!json_is_array(comms) && !member_flag(record, "exited")) ||
                              member_lists(record, "incomplete", "communicators");
        json_array_foreach (comms, k, comm) {
            const json_t *list = json_object_get(comm, key);
            if (member_flag(comm, "internal"))
                continue;
            tally.some_known |= json_is_array(list);
            tally.some_unknown |= !json_is_array(list) || member_lists(comm, "incomplete", key);
            tally.count += (int64_t)json_array_size(list);
            json_array_foreach (list, n, operation)
                tally.unobserved |= !*member_text(operation, "state");
        }
    }
    return tally;
}

void report_queues(FILE *out, const json_t *records, const struct report_options *options)
{
    struct phrase summary = {""};
    bool unobserved = false;
    for (size_t q = 0; q < QUEUE_COUNT; q++) {
        struct tally tally = tally_queue(records, queues[q].key);
        struct phrase part = !tally.count && (!tally.some_known || tally.some_unknown)
                                 ? phrase("%s unknown", queues[q].plural)
                                 : phrase("%s%s", tally.some_unknown ? "at least " : "",
                                          count_phrase(tally.count, queues[q].singular).text);
        summary = phrase("%s%s%s", summary.text, q ? ", " : "", part.text);
        unobserved |= tally.unobserved;
    }
    print_overview(out, records, summary.text);

    struct sheet *sheet = sheet_create(records, options);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *comms = list_or_explain(sheet, records, i, "communicators", "queues");
        if (comms) {
            sheet_entry(sheet, i);
            add_rank(sheet, json_array_get(records, i), comms);
        }
    }
    sheet_finish(sheet, out);
    if (unobserved)
        fputs("\nMatching cannot be seen in this job: an operation is listed until the program "
              "finds it complete.\n",
              out);
    print_troubles(out, records, NULL, options);
}
