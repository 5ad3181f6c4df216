#include "cli/command.h"
#include "cli/round.h"
#include "report/why.h"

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

static int run_why(const struct invocation *invocation)
{
    struct round_plan plan = {.job = &invocation->job,
                              .request = request_for_parts(DIAGNOSED_PARTS)};
    struct round round;
    if (!round_run(&round, &plan))
        return complain("%s", round.error.message);
    round_run_second_if_useful(&round);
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
    .takes = TAKES_ANY_TARGET | TAKES_INTERVAL | TAKES_FORMAT | TAKES_PICTURES,
    .run = run_why,
};
