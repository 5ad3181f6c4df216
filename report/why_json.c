/* The diagnosis as JSON, written a rank at a time so that its memory does not grow with the job. */
#include "report/why_words.h"
#include "support/text.h"

#include <stdlib.h>

enum { DIAGNOSIS_FORMAT = 1 };

static json_t *text_or_null(const char *text)
{
    return text && *text ? text_json(text) : json_null();
}

static json_t *taken_text(char *text)
{
    json_t *value = text_json(text);
    free(text);
    return value;
}

static json_t *findings_json(const struct diagnosis *diagnosis)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const struct finding *finding = &diagnosis->findings.items[i];
        json_array_append_new(findings,
                              json_pack("{ss so so ss sb}", "kind", finding->kind, "ranks",
                                        taken_text(rank_set_text(&finding->ranks)), "text",
                                        taken_text(why_finding_words(finding)), "fix", finding->fix,
                                        "cause", finding->role == FINDING_CAUSE));
    }
    return findings;
}

static json_t *cycle_json(const struct rank_set *cycle)
{
    json_t *array = json_array();
    int *ranks = rank_set_expand(cycle);
    for (int i = 0; i < cycle->count; i++)
        json_array_append_new(array, json_integer(ranks[i]));
    free(ranks);
    return array;
}

static json_t *summary_json(const struct diagnosis *diagnosis)
{
    json_t *cycles = json_array();
    for (size_t i = 0; i < diagnosis->cycles.count; i++)
        json_array_append_new(cycles, cycle_json(&diagnosis->cycles.items[i]));
    json_t *summary = json_pack("{ss si ss}", "type", "diagnosis", "format", DIAGNOSIS_FORMAT,
                                "verdict", verdict_name(diagnosis->verdict));
    json_object_set_new(summary, "deadlocked", taken_text(rank_set_text(&diagnosis->deadlocked)));
    json_object_set_new(summary, "waiting_for", taken_text(rank_set_text(&diagnosis->waiting_for)));
    json_object_set_new(summary, "behind", taken_text(rank_set_text(&diagnosis->behind)));
    json_object_set_new(summary, "unread", taken_text(rank_set_text(&diagnosis->unread)));
    json_object_set_new(summary, "cycles", cycles);
    json_object_set_new(summary, "job", text_or_null(diagnosis->job));
    json_object_set_new(summary, "size", json_integer(diagnosis->size));
    json_object_set_new(summary, "runtime", text_or_null(diagnosis->runtime));
    if (diagnosis->relaunch)
        json_object_set_new(summary, "relaunch", text_json(diagnosis->relaunch));
    json_object_set_new(summary, "findings", findings_json(diagnosis));
    return summary;
}

static json_t *call_json(struct call_summary call)
{
    json_t *waits_for = call.waits_for ? json_pack("{ss so}", "mode", call.any ? "any" : "all",
                                                   "ranks", taken_text(call.waits_for))
                                       : json_null();
    return json_pack("{so so so so so}", "thread",
                     call.thread ? json_integer(call.thread) : json_null(), "name",
                     text_or_null(call.name), "location", text_or_null(call.location),
                     "communicator", text_or_null(call.communicator), "waits_for", waits_for);
}

static json_t *rank_json(const struct diagnosis *diagnosis, int number)
{
    struct rank_summary rank = diagnosis_rank(diagnosis, number);
    json_t *calls = rank.state == RANK_UNREAD ? json_null() : json_array();
    for (int i = 0; i < rank.call_count; i++)
        json_array_append_new(calls, call_json(diagnosis_call(diagnosis, number, i)));
    return json_pack("{si ss so so*}", "rank", number, "state", rank_state_name(rank.state),
                     "calls", calls, "error", *rank.error ? text_json(rank.error) : NULL);
}

static void print_value(FILE *out, json_t *value, size_t flags)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | flags);
    fputs(text ? text : "null", out);
    free(text);
    json_decref(value);
}

void why_print_json(FILE *out, const struct diagnosis *diagnosis)
{
    fputc('{', out);
    print_value(out, summary_json(diagnosis), JSON_EMBED);
    fputs(",\"ranks\":[", out);
    for (int number = 0; number < diagnosis->size; number++) {
        fputs(number ? ",\n" : "\n", out);
        print_value(out, rank_json(diagnosis, number), 0);
    }
    fputs("]}\n", out);
}
