/* The diagnosis as JSON, written a rank at a time so that its memory does not grow with the job. */
#include "diagnosis/places.h"
#include "report/why_activity.h"
#include "report/why_shared_sets.h"
#include "report/why_words.h"
#include "support/json_writer.h"

#include <stdlib.h>

enum { DIAGNOSIS_FORMAT = 1 };

static void write_text_or_null(struct json_writer *writer, const char *key, const char *text)
{
    json_write_text(writer, key, text && *text ? text : NULL);
}

static void write_and_free_text(struct json_writer *writer, const char *key, char *text)
{
    json_write_text(writer, key, text);
    free(text);
}

static void write_finding(struct json_writer *writer, const struct diagnosis *diagnosis,
                          size_t index)
{
    const struct finding *finding = &diagnosis->findings.items[index];
    json_begin_object(writer, NULL);
    json_write_text(writer, "kind", finding->kind);
    write_and_free_text(writer, "ranks", rank_set_text(&finding->ranks));
    write_and_free_text(writer, "text", why_finding_words(finding));
    json_write_text(writer, "fix", finding->fix);
    json_write_bool(writer, "cause", finding->role == FINDING_CAUSE);
    why_write_evidence(writer, diagnosis, index);
    json_end_object(writer);
}

static void write_assumption(struct json_writer *writer, const struct finding *finding)
{
    json_begin_object(writer, NULL);
    json_write_text(writer, "kind", finding->kind);
    write_and_free_text(writer, "ranks", rank_set_text(&finding->ranks));
    json_write_text(writer, "text", finding->assumption);
    json_end_object(writer);
}

static void write_cycle(struct json_writer *writer, const struct rank_set *cycle)
{
    int *ranks = rank_set_expand(cycle);
    json_begin_array(writer, NULL);
    for (int i = 0; i < cycle->count; i++)
        json_write_integer(writer, NULL, ranks[i]);
    json_end_array(writer);
    free(ranks);
}

/* Every member but `ranks`. */
static void write_summary(struct json_writer *writer, const struct diagnosis *diagnosis)
{
    json_write_text(writer, "type", "diagnosis");
    json_write_integer(writer, "format", DIAGNOSIS_FORMAT);
    json_write_text(writer, "verdict", verdict_name(diagnosis->verdict));
    write_and_free_text(writer, "deadlocked", rank_set_text(&diagnosis->deadlocked));
    write_and_free_text(writer, "waiting_for", rank_set_text(&diagnosis->waiting_for));
    write_and_free_text(writer, "behind", rank_set_text(&diagnosis->behind));
    write_and_free_text(writer, "unread", rank_set_text(&diagnosis->unread));
    json_begin_array(writer, "cycles");
    FOR_EACH_ITEM (cycle, diagnosis->cycles)
        write_cycle(writer, cycle);
    json_end_array(writer);
    write_text_or_null(writer, "job", diagnosis->job);
    json_write_integer(writer, "size", diagnosis->size);
    write_text_or_null(writer, "runtime", diagnosis->runtime);
    if (diagnosis->relaunch)
        json_write_text(writer, "relaunch", diagnosis->relaunch);
    write_and_free_text(writer, "probable", rank_set_text(&diagnosis->probable));
    why_write_samples(writer, diagnosis);
    json_begin_array(writer, "assumptions");
    FOR_EACH_ITEM (finding, diagnosis->findings) {
        if (finding->assumption)
            write_assumption(writer, finding);
    }
    json_end_array(writer);
    json_begin_array(writer, "findings");
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        write_finding(writer, diagnosis, i);
    json_end_array(writer);
}

static void write_caller(struct json_writer *writer, struct caller_summary caller)
{
    json_begin_object(writer, "caller");
    write_text_or_null(writer, "function", caller.function);
    write_text_or_null(writer, "location", caller.location);
    json_write_text(writer, "through", caller.through);
    json_end_object(writer);
    if (*caller.function || caller.outer.count) {
        json_begin_array(writer, "outer_callers");
        FOR_EACH_ITEM (frame, caller.outer) {
            json_begin_object(writer, NULL);
            write_text_or_null(writer, "function", (*frame)->function);
            write_text_or_null(writer, "location", (*frame)->location);
            json_end_object(writer);
        }
        json_end_array(writer);
    } else {
        json_write_null(writer, "outer_callers");
    }
    free((void *)caller.outer.items);
}

static void write_process(struct json_writer *writer, struct rank_process process)
{
    write_text_or_null(writer, "host", process.host);
    if (process.pid)
        json_write_integer(writer, "pid", process.pid);
    else
        json_write_null(writer, "pid");
}

static void write_call(struct json_writer *writer, const struct diagnosis *diagnosis, int rank,
                       int index)
{
    struct call_summary call = diagnosis_call(diagnosis, rank, index);
    struct caller_summary caller = diagnosis_caller(diagnosis, rank, index);
    json_begin_object(writer, NULL);
    if (call.thread)
        json_write_integer(writer, "thread", call.thread);
    else
        json_write_null(writer, "thread");
    write_text_or_null(writer, "name", call.name);
    write_text_or_null(writer, "location", call.location);
    write_caller(writer, caller);
    write_text_or_null(writer, "communicator", call.communicator);
    if (call.waits_for) {
        json_begin_object(writer, "waits_for");
        json_write_text(writer, "mode", call.any ? "any" : "all");
        write_and_free_text(writer, "ranks", call.waits_for);
        why_write_sets_of_call(writer, diagnosis, rank, index, call.any);
        json_end_object(writer);
    } else {
        json_write_null(writer, "waits_for");
    }
    json_end_object(writer);
}

static void write_rank(struct json_writer *writer, const struct diagnosis *diagnosis, int number)
{
    struct rank_summary rank = diagnosis_rank(diagnosis, number);
    json_begin_object(writer, NULL);
    json_write_integer(writer, "rank", number);
    write_process(writer, diagnosis_process(diagnosis, number));
    json_write_text(writer, "state", rank_state_name(rank.state));
    if (rank.state == RANK_UNREAD) {
        json_write_null(writer, "calls");
    } else {
        json_begin_array(writer, "calls");
        for (int i = 0; i < rank.call_count; i++)
            write_call(writer, diagnosis, number, i);
        json_end_array(writer);
    }
    why_write_activity(writer, diagnosis, number);
    if (*rank.error)
        json_write_text(writer, "error", rank.error);
    json_end_object(writer);
}

void why_print_json(FILE *out, const struct diagnosis *diagnosis)
{
    struct json_writer *writer = json_writer_create(out);
    json_begin_object(writer, NULL);
    write_summary(writer, diagnosis);
    why_write_shared_sets(writer, diagnosis);
    json_begin_array(writer, "ranks");
    for (int number = 0; number < diagnosis->size; number++)
        write_rank(writer, diagnosis, number);
    json_end_array(writer);
    json_end_object(writer);
    json_writer_destroy(writer);
    fputc('\n', out);
}
