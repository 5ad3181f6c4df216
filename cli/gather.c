#include "cli/gather.h"

#include "cli/command.h"

bool gather(const struct job_choice *choice, const struct gather_request *request,
            struct gather_totals *totals, struct error *error)
{
    (void)choice, (void)request, (void)totals;
    return fail(error, "this build cannot read jobs yet");
}

json_t *gather_all(const struct job_choice *choice, const struct gather_request *request,
                   struct gather_totals *totals, struct error *error)
{
    gather(choice, request, totals, error);
    return NULL;
}

int gather_status(const struct gather_totals *totals)
{
    return totals->unread || totals->absent ? STATUS_PARTIAL : STATUS_DONE;
}
