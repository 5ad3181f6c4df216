#include "cli/run/gaps.h"

#include <stdarg.h>
#include <stdio.h>

static const char RECORDER_ADVICE[] =
    "If the recorder is the wrong one or did not reach it, see --recorder in `man mpiq`.";

void tell_of_gap(struct watch_state *state, enum watch_gap gap, const char *format, ...)
{
    if (state->told_gaps & gap)
        return;
    state->told_gaps |= gap;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    complain("%s", message);
}

void tell_of_missing_progress(struct watch_state *state, int rank, const char *reason)
{
    tell_of_gap(state, GAP_NO_PROGRESS,
                "cannot watch rank %d, so a deadlock may go unnoticed: %.1500s\n%s", rank, reason,
                RECORDER_ADVICE);
}

void tell_of_partial_progress(const struct run_options *options, struct watch_state *state,
                              int rank)
{
    tell_of_gap(
        state, GAP_PARTIAL_PROGRESS,
        "cannot watch rank %d fully: it runs without the recorder, and its MPI does not count "
        "every message. A deadlock can at most be probable%s.\n%s",
        rank, options->stall_timeout > 0 ? ", and --stall-timeout will not end the job" : "",
        RECORDER_ADVICE);
}
