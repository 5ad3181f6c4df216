#include "cli/command.h"
#include "report/why.h"
#include "snapshot/record.h"

static void add_record(const json_t *record, void *diagnosis)
{
    diagnosis_add(diagnosis, record);
}

static void print(const struct diagnosis *diagnosis, const struct invocation *invocation)
{
    struct report_options options = {.colour = wants_colour(), .all = invocation->all};
    switch (invocation->format) {
    case FORMAT_TEXT:
        why_print_text(stdout, diagnosis, &options);
        break;
    case FORMAT_JSON:
        why_print_json(stdout, diagnosis);
        break;
    case FORMAT_DOT:
        why_print_dot(stdout, diagnosis);
        break;
    case FORMAT_HTML:
        why_print_html(stdout, diagnosis);
        break;
    }
}

/* Besides those that gather misses, a rank is unread if it is stopped under the recorder. */
static bool some_were_unread(const struct diagnosis *diagnosis)
{
    for (int rank = 0; diagnosis->unread.count && rank < diagnosis->size; rank++) {
        struct rank_summary summary = diagnosis_rank(diagnosis, rank);
        if (summary.state == RANK_UNREAD && *summary.error)
            return true;
    }
    return false;
}

static int run_why(const struct invocation *invocation)
{
    struct diagnosis *diagnosis = diagnosis_create();
    struct gather_request request = {
        .parts = PART_ALL, .two_looks = true, .deliver = add_record, .context = diagnosis};
    struct gather_totals totals;
    struct error error;
    int status;
    if (gather(&invocation->job, &request, &totals, &error)) {
        diagnosis_finish(diagnosis);
        print(diagnosis, invocation);
        status = diagnosis->verdict == VERDICT_DEADLOCK ? STATUS_DEADLOCK
                 : some_were_unread(diagnosis)          ? STATUS_PARTIAL
                                                        : gather_status(&totals);
    } else {
        status = complain("%s", error.message);
    }
    diagnosis_destroy(diagnosis);
    return status;
}

const struct command why_command = {
    .name = "why",
    .summary = "Say why the job hangs: who waits for whom, and the likely cause",
    .takes = TAKES_ANY_TARGET | TAKES_INTERVAL | TAKES_FORMAT | TAKES_PICTURES,
    .run = run_why,
};
