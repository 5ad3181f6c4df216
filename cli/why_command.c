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

/* NULL on failure. `earlier` may be NULL. */
static struct diagnosis *diagnose(const struct job_choice *job, const struct diagnosis *earlier,
                                  struct gather_totals *totals, struct error *error)
{
    struct diagnosis *diagnosis = earlier ? diagnosis_create_after(earlier) : diagnosis_create();
    struct gather_request request = {.parts = PART_ALL,
                                     .two_looks = true,
                                     .quiet = earlier != NULL,
                                     .deliver = add_record,
                                     .context = diagnosis};
    if (!gather(job, &request, totals, error)) {
        diagnosis_destroy(diagnosis);
        return NULL;
    }
    diagnosis_finish(diagnosis);
    return diagnosis;
}

static int run_why(const struct invocation *invocation)
{
    const struct job_choice *job = &invocation->job;
    struct gather_totals totals, later_totals;
    struct error error;
    struct diagnosis *diagnosis = diagnose(job, NULL, &totals, &error), *later = NULL;
    if (!diagnosis)
        return complain("%s", error.message);
    /* Hosts are read each in its own time. A second round begins after all of the first, which
     * orders the two without a clock. */
    if (diagnosis->wants_second_reading && job->source != JOB_SNAPSHOTS && job->source != JOB_CORES)
        later = diagnose(job, diagnosis, &later_totals, &error);
    if (later && later->unread.count <= diagnosis->unread.count) {
        diagnosis_destroy(diagnosis);
        diagnosis = later;
        totals = later_totals;
    } else if (later) {
        diagnosis_destroy(later);
    }
    print(diagnosis, invocation);
    int status = diagnosis->verdict == VERDICT_DEADLOCK ? STATUS_DEADLOCK
                 : some_were_unread(diagnosis)          ? STATUS_PARTIAL
                                                        : gather_status(&totals);
    diagnosis_destroy(diagnosis);
    return status;
}

const struct command why_command = {
    .name = "why",
    .summary = "Say why the job hangs: who waits for whom, and the likely cause",
    .takes = TAKES_ANY_TARGET | TAKES_INTERVAL | TAKES_FORMAT | TAKES_PICTURES,
    .run = run_why,
};
