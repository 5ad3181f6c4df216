/* mpiq check-plugin */
#include "cli/command.h"

#include "cli/check/conduct.h"
#include "collect/identity.h"
#include "debugger_shim/process/adapter.h"
#include "report/objects.h"
#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

static json_t *findings_json(void)
{
    static const char *const words[] = {
#define X(name, word) word,
        FAULTS(X)
#undef X
    };
    json_t *list = json_array();
    /* The plugin ran with this memory mapped, and a wild write may have hit it. */
    for (size_t i = 0; i < conduct->finding_count && i < COUNT_OF(conduct->findings); i++) {
        const struct finding *finding = &conduct->findings[i];
        json_array_append_new(
            list, json_pack("{ss so sI}", "kind", words[finding->fault % COUNT_OF(words)], "text",
                            text_json_bounded(finding->text, sizeof finding->text), "count",
                            (json_int_t)finding->count));
    }
    return list;
}

static json_t *usage_json(void)
{
    const struct pass *plain = &conduct->plain;
    json_t *hidden = json_array();
    for (size_t i = 0; i < COUNT_OF(queue_names); i++)
        if (plain->hidden[i])
            json_array_append_new(hidden, json_string(queue_names[i]));
    uint64_t failures = 0;
    for (size_t i = 0; i < CALLBACK_COUNT; i++)
        failures += conduct->failures_tried[i];
    return json_pack("{sI sI sI sI sI so sI}", "communicators", (json_int_t)plain->communicators,
                     "operations", (json_int_t)plain->operations, "fetches",
                     (json_int_t)plain->calls[CALLBACK_FETCH], "fetched_bytes",
                     (json_int_t)plain->fetched_bytes, "allocations",
                     (json_int_t)plain->calls[CALLBACK_MALLOC], "no_information", hidden,
                     "failures_tried", (json_int_t)failures);
}

static char *read_variable(void *process, const char *name)
{
    return process_getenv(process, name);
}

static bool check_rank(const struct stopped_rank *rank, json_t *record, void *timeout,
                       struct error *error)
{
    conduct =
        mmap(NULL, sizeof *conduct, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (conduct == MAP_FAILED)
        return fail(error, "out of memory: %s", strerror(errno));
    struct debuggee debuggee = process_as_debuggee(rank->process);
    debuggee.rank = rank->rank;
    struct identity identity;
    identity_read(&identity, read_variable, rank->process);
    bool ran = run_trials(rank->plugin, &debuggee, identity.size, *(double *)timeout, error);
    if (ran)
        json_object_update_new(
            record,
            json_pack("{so so so so?}", "plugin", text_json(rank->plugin), "version",
                      text_json_bounded(conduct->version, sizeof conduct->version), "findings",
                      findings_json(), "usage", conduct->finished ? usage_json() : NULL));
    munmap(conduct, sizeof *conduct);
    return ran;
}

static void add_usage(struct sheet *sheet, const json_t *usage)
{
    sheet_add(sheet, "%s and %s",
              count_phrase(member_integer(usage, "communicators", 0), "communicator").text,
              count_phrase(member_integer(usage, "operations", 0), "operation").text);
    sheet_add(sheet, " in %" PRId64 " fetches of %s; %s tried", member_integer(usage, "fetches", 0),
              size_text(member_integer(usage, "fetched_bytes", 0)).text,
              count_phrase(member_integer(usage, "failures_tried", 0), "failing callback").text);
    size_t i;
    json_t *queue;
    json_array_foreach (json_object_get(usage, "no_information"), i, queue)
        sheet_add(sheet, "%s%s", i ? ", " : "; no information on ", json_string_value(queue));
}

static void print_text(const json_t *records, const char *verdict,
                       const struct report_options *options)
{
    const json_t *checked = NULL;
    struct sheet *faults = sheet_create(records, options), *usage = sheet_create(records, options);
    size_t i, k;
    json_t *record, *finding;
    json_array_foreach (records, i, record) {
        if (!checked && json_object_get(record, "plugin"))
            checked = record;
        json_array_foreach (json_object_get(record, "findings"), k, finding) {
            sheet_entry(faults, i);
            sheet_add(faults, "%s: %s", member_text(finding, "kind"), member_text(finding, "text"));
        }
        if (json_is_object(json_object_get(record, "usage"))) {
            sheet_entry(usage, i);
            add_usage(usage, json_object_get(record, "usage"));
        }
    }
    const char *version = member_text(checked, "version");
    text_print(stdout, phrase("%s: %s", verdict, member_text(checked, "plugin")).text);
    if (*version) {
        putchar('\n');
        text_print(stdout, version);
    }
    putchar('\n');
    sheet_finish(faults, stdout);
    sheet_finish(usage, stdout);
    print_troubles(stdout, records, NULL, options);
}

static int run(const struct invocation *invocation)
{
    /* The time limit is for each pass through the plugin, of which a rank gets hundreds. */
    struct job_choice choice = invocation->job;
    double timeout = choice.rank_timeout;
    choice.rank_timeout *= 30;
    struct gather_request request = {.work = check_rank, .context = &timeout};
    struct gather_totals totals;
    struct error error;
    json_t *records = gather_all(&choice, &request, &totals, &error), *record;
    if (!records)
        return complain("%s", error.message);

    bool passed = true;
    size_t i;
    json_array_foreach (records, i, record) {
        passed &= json_array_size(json_object_get(record, "findings")) == 0;
        json_object_del(record, "type"); /* these are no rank records */
        json_object_del(record, "format");
    }
    if (invocation->format == FORMAT_JSON)
        print_json(json_pack("{ss si sb sO}", "type", "plugin-check", "format", 1, "passed", passed,
                             "ranks", records));
    else
        print_text(records, passed ? "PASSED" : "FAILED",
                   &(struct report_options){wants_colour(), invocation->all});
    json_decref(records);
    return passed ? gather_status(&totals) : STATUS_FAILED;
}

const struct command check_plugin_command = {
    .name = "check-plugin",
    .summary = "Run a message-queue plugin against a job and report its faults",
    .takes = TAKES_PROCESSES | TAKES_PLUGIN | TAKES_FORMAT,
    .run = run,
};
