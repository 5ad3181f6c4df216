/* The commands that list one part of each rank's record. */
#include "cli/command.h"
#include "report/report.h"
#include "snapshot/record.h"

typedef void text_report(FILE *out, const record_vector *records,
                         const struct report_options *options);

static bool has_queues(const struct rank_record *record)
{
    FOR_EACH_ITEM (comm, record->communicators) {
        if (is_known(comm->queues[mqs_pending_receives]))
            return true;
    }
    return false;
}

/* A rank that was reached, but whose runtime would not show what was asked for. */
static bool lacks_part(const struct rank_record *record, enum record_part part)
{
    if (!text_is_known(record->problem))
        return false;
    switch (part) {
    case PART_QUEUES:
        return !has_queues(record);
    case PART_REQUESTS:
        return !is_known(record->requests);
    case PART_ERRHANDLERS:
        return !is_known(record->errhandlers);
    default:
        return !is_known(record->communicators);
    }
}

static int list(const struct invocation *invocation, enum record_part part, text_report *report)
{
    struct collect_request request = request_for_parts(part);
    record_vector records;
    struct collect_totals totals;
    struct error error;
    if (!collect_all(&invocation->job, &request, &records, &totals, &error))
        return complain("%s", error.message);
    for (size_t i = 0; i < records.count; i++)
        totals.unread += lacks_part(records.items[i], part);
    if (invocation->format == FORMAT_JSON)
        report_json(stdout, &records);
    else
        report(stdout, &records, &(struct report_options){wants_colour(), invocation->all});
    record_vector_deinit(&records);
    return status_of_totals(&totals);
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
