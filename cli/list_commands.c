/* The commands that list one part of each rank's record. */
#include "cli/command.h"
#include "report/report.h"
#include "snapshot/record.h"

typedef void text_report(FILE *out, const json_t *records, const struct report_options *options);

static bool lacks_queues(const json_t *record)
{
    size_t i;
    json_t *communicator;
    json_array_foreach (json_object_get(record, "communicators"), i, communicator) {
        if (json_is_array(json_object_get(communicator, "receives")))
            return false;
    }
    return true;
}

/* A rank that was reached, but whose runtime would not show what was asked for. */
static bool lacks_part(const json_t *record, unsigned part)
{
    const char *list = part == PART_REQUESTS      ? "requests"
                       : part == PART_ERRHANDLERS ? "errhandlers"
                                                  : "communicators";
    if (!json_is_string(json_object_get(record, "problem")))
        return false;
    return part == PART_QUEUES ? lacks_queues(record)
                               : !json_is_array(json_object_get(record, list));
}

static int list(const struct invocation *invocation, unsigned part, text_report *report)
{
    struct gather_totals totals;
    struct error error;
    json_t *records =
        gather_all(&invocation->job, &(struct gather_request){.parts = part}, &totals, &error);
    if (!records)
        return complain("%s", error.message);
    for (size_t i = 0; i < json_array_size(records); i++)
        totals.unread += lacks_part(json_array_get(records, i), part);
    if (invocation->format == FORMAT_JSON)
        report_json(stdout, records);
    else
        report(stdout, records, &(struct report_options){wants_colour(), invocation->all});
    json_decref(records);
    return gather_status(&totals);
}

static int list_queues(const struct invocation *invocation)
{
    return list(invocation, PART_QUEUES, report_queues);
}

static int list_comms(const struct invocation *invocation)
{
    return list(invocation, PART_COMM_DETAILS, report_comms);
}

static int list_requests(const struct invocation *invocation)
{
    return list(invocation, PART_REQUESTS, report_requests);
}

static int list_errhandlers(const struct invocation *invocation)
{
    return list(invocation, PART_ERRHANDLERS, report_errhandlers);
}

const struct command queues_command = {
    .name = "queues",
    .summary = "Show pending sends, pending receives and unexpected messages",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .run = list_queues,
};

const struct command comms_command = {
    .name = "comms",
    .summary = "Show every communicator",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .run = list_comms,
};

const struct command requests_command = {
    .name = "requests",
    .summary = "Show every request",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .run = list_requests,
};

const struct command errhandlers_command = {
    .name = "errhandlers",
    .summary = "Show every error handler",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .run = list_errhandlers,
};
