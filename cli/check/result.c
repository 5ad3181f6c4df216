#include "cli/check/result.h"

#include "cli/command.h"
#include "report/objects.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const fault_words[] = {
#define X(name, word) [name] = (word),
    FAULTS(X)
#undef X
};

/* The plugin ran with `conduct` mapped, and a wild write may have hit it. */
void check_result_fill(struct check_result *result, const char *plugin)
{
    snprintf(result->plugin, sizeof result->plugin, "%s", plugin);
    memcpy(result->version, conduct->version, sizeof conduct->version);
    for (size_t i = 0; i < conduct->finding_count && i < FINDING_LIMIT; i++) {
        const struct finding *finding = &conduct->findings[i];
        struct reported_finding *reported = &result->findings[result->finding_count++];
        reported->fault = finding->fault % COUNT_OF(fault_words);
        reported->count = finding->count;
        memcpy(reported->text, finding->text, sizeof finding->text);
    }
    result->has_usage = conduct->finished;
    result->usage = conduct->plain;
    for (size_t i = 0; i < CALLBACK_COUNT; i++)
        result->failures_tried += conduct->failures_tried[i];
}

static const struct check_result *result_at(const struct checked_job *job, size_t index)
{
    struct check_result *const *result = hash_find(&job->results, job->records.items[index]);
    return result ? *result : NULL;
}

bool checked_job_has_passed(const struct checked_job *job)
{
    FOR_EACH_ITEM (entry, job->results) {
        if (entry->value->finding_count)
            return false;
    }
    return true;
}

void checked_job_deinit(struct checked_job *job)
{
    FOR_EACH_ITEM (entry, job->results)
        free(entry->value);
    hash_deinit(&job->results);
    record_vector_deinit(&job->records);
}

/* ---- Text ---- */

static void add_usage(struct text_table *table, const struct check_result *result)
{
    const struct pass *usage = &result->usage;
    text_table_add(table, "%s and %s", count_phrase(usage->communicators, "communicator").text,
                   count_phrase(usage->operations, "operation").text);
    text_table_add(table, " in %" PRIu64 " fetches of %s; %s tried", usage->calls[CALLBACK_FETCH],
                   size_text(usage->fetched_bytes).text,
                   count_phrase(result->failures_tried, "failing callback").text);
    const char *separator = "; no information on ";
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        if (usage->hidden[queue]) {
            text_table_add(table, "%s%s", separator, queue_word(queue));
            separator = ", ";
        }
    }
}

static const char *as_utf8(struct arena *arena, const char *text)
{
    return text_as_utf8(arena, text, strlen(text));
}

void checked_job_print_text(const struct checked_job *job, const struct report_options *options)
{
    struct arena arena = {0};
    const struct check_result *first = NULL;
    struct text_table *faults = text_table_create(&job->records, options);
    struct text_table *usage = text_table_create(&job->records, options);
    for (size_t i = 0; i < job->records.count; i++) {
        const struct check_result *result = result_at(job, i);
        if (!result)
            continue;
        if (!first)
            first = result;
        for (size_t k = 0; k < result->finding_count; k++) {
            const struct reported_finding *finding = &result->findings[k];
            text_table_entry(faults, i);
            text_table_add(faults, "%s: %s", fault_words[finding->fault],
                           as_utf8(&arena, finding->text));
        }
        if (result->has_usage) {
            text_table_entry(usage, i);
            add_usage(usage, result);
        }
    }
    const char *verdict = checked_job_has_passed(job) ? "PASSED" : "FAILED";
    text_print(stdout, phrase("%s: %s", verdict, first ? as_utf8(&arena, first->plugin) : "").text);
    if (first && *first->version) {
        putchar('\n');
        text_print(stdout, as_utf8(&arena, first->version));
    }
    putchar('\n');
    text_table_finish(faults, stdout);
    text_table_finish(usage, stdout);
    print_troubles(stdout, &job->records, NULL, options);
    arena_deinit(&arena);
}

/* ---- JSON ---- */

static void write_text_member(struct json_writer *writer, const char *key, const char *text)
{
    if (text)
        json_write_text(writer, key, text_is_known(text) ? text : NULL);
}

static void write_number_member(struct json_writer *writer, const char *key, struct number number)
{
    if (is_known(number))
        json_write_integer(writer, key, number.value);
    else if (is_present(number))
        json_write_null(writer, key);
}

static void write_usage(struct json_writer *writer, const struct check_result *result)
{
    const struct pass *usage = &result->usage;
    json_begin_object(writer, "usage");
    json_write_integer(writer, "communicators", usage->communicators);
    json_write_integer(writer, "operations", usage->operations);
    json_write_integer(writer, "fetches", usage->calls[CALLBACK_FETCH]);
    json_write_integer(writer, "fetched_bytes", usage->fetched_bytes);
    json_write_integer(writer, "allocations", usage->calls[CALLBACK_MALLOC]);
    json_begin_array(writer, "no_information");
    for (int queue = 0; queue < QUEUE_COUNT; queue++) {
        if (usage->hidden[queue])
            json_write_text(writer, NULL, queue_word(queue));
    }
    json_end_array(writer);
    json_write_integer(writer, "failures_tried", result->failures_tried);
    json_end_object(writer);
}

static void write_result(struct json_writer *writer, const struct check_result *result)
{
    json_write_text(writer, "plugin", result->plugin);
    json_write_text(writer, "version", result->version);
    json_begin_array(writer, "findings");
    for (size_t i = 0; i < result->finding_count; i++) {
        const struct reported_finding *finding = &result->findings[i];
        json_begin_object(writer, NULL);
        json_write_text(writer, "kind", fault_words[finding->fault]);
        json_write_text(writer, "text", finding->text);
        json_write_integer(writer, "count", finding->count);
        json_end_object(writer);
    }
    json_end_array(writer);
    if (result->has_usage)
        write_usage(writer, result);
    else
        json_write_null(writer, "usage");
}

/* This is no rank record, though it names the rank with the same members. */
static void write_rank(struct json_writer *writer, const struct rank_record *record,
                       const struct check_result *result)
{
    json_begin_object(writer, NULL);
    write_text_member(writer, "job", record->job);
    write_number_member(writer, "rank", record->rank);
    write_number_member(writer, "size", record->size);
    write_text_member(writer, "host", record->host);
    write_number_member(writer, "pid", record->pid);
    write_text_member(writer, "program", record->program);
    write_number_member(writer, "launcher", record->launcher);
    write_text_member(writer, "error", record->error);
    if (record->exited)
        json_write_bool(writer, "exited", true);
    if (result)
        write_result(writer, result);
    if (record->warnings.count) {
        json_begin_array(writer, "warnings");
        FOR_EACH_ITEM (warning, record->warnings)
            json_write_text(writer, NULL, *warning);
        json_end_array(writer);
    }
    json_end_object(writer);
}

void checked_job_print_json(const struct checked_job *job)
{
    struct json_writer *writer = begin_json_document("plugin-check");
    json_write_bool(writer, "passed", checked_job_has_passed(job));
    json_begin_array(writer, "ranks");
    for (size_t i = 0; i < job->records.count; i++)
        write_rank(writer, job->records.items[i], result_at(job, i));
    json_end_array(writer);
    end_json_document(writer);
}
