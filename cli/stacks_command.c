#include "cli/list_ranks.h"
#include "report/stacks.h"

static bool lacks_stacks(const struct rank_record *record, unsigned part)
{
    (void)part;
    return !record->error && !record_has_stacks(record);
}

static int show_stacks(const struct invocation *invocation)
{
    return list_ranks(invocation,
                      (struct rank_listing){PART_THREADS, lacks_stacks, .folding = &stacks_report});
}

const struct command stacks_command = {
    .name = "stacks",
    .summary = "Show the stacks of all ranks, merged into one tree",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .run = show_stacks,
};
