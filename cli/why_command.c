#include "cli/command.h"
#include "cli/round.h"
#include "diagnosis/activity.h"
#include "report/why.h"

#include <string.h>

enum { DIAGNOSED_PARTS = PART_ALL & ~PART_PREDEFINED_NAMES };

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

/* Besides those that collect() misses, a rank is unread if it is stopped under the recorder. */
static bool some_were_unread(const struct diagnosis *diagnosis)
{
    for (int rank = 0; diagnosis->unread.count && rank < diagnosis->size; rank++) {
        struct rank_summary summary = diagnosis_rank(diagnosis, rank);
        if (summary.state == RANK_UNREAD && *summary.error)
            return true;
    }
    return false;
}

/* Each round pauses for the interval before it reads the stacks. A job that ends meanwhile leaves
 * the latest round in place. */
static void take_further_samples(struct round *round, int count)
{
    struct round_plan plan = round->plan;
    plan.request.quiet = true; /* the first round has warned */
    for (int taken = 1; taken < count; taken++) {
        struct round next;
        if (!round_run(&next, &plan) || strcmp(next.diagnosis->job, round->diagnosis->job) != 0) {
            complain("only %d of the %d samples could be taken: %s", taken, count,
                     next.diagnosis ? "the job has ended" : next.error.message);
            round_deinit(&next);
            return;
        }
        if (taken + 1 == count)
            round_run_second_if_useful(&next);
        diagnosis_compare(next.diagnosis, round->diagnosis, next.ended - round->ended);
        round_deinit(round);
        *round = next;
    }
}

static int run_why(const struct invocation *invocation)
{
    struct round_plan plan = {.job = &invocation->job,
                              .request = request_for_parts(DIAGNOSED_PARTS)};
    struct round round;
    if (!round_run(&round, &plan))
        return complain("%s", round.error.message);
    if (invocation->samples > 1)
        take_further_samples(&round, invocation->samples);
    else
        round_run_second_if_useful(&round);
    round.diagnosis->shares_sets = invocation->shares_sets && invocation->format == FORMAT_JSON;
    print(round.diagnosis, invocation);
    int status = round.diagnosis->verdict == VERDICT_DEADLOCK ? STATUS_DEADLOCK
                 : some_were_unread(round.diagnosis)          ? STATUS_PARTIAL
                                                              : status_of_totals(&round.totals);
    round_deinit(&round);
    return status;
}

const struct command why_command = {
    .name = "why",
    .summary = "Say why the job hangs: who waits for whom, and the likely cause",
    .takes = TAKES_ANY_TARGET | TAKES_INTERVAL | TAKES_SAMPLES | TAKES_FORMAT | TAKES_PICTURES,
    .run = run_why,
};
