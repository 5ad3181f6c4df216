/* The commands that list one part of each rank's record. */
#include "cli/list_ranks.h"
#include "snapshot/kinds.h"

static bool has_queues(const struct rank_record *record)
{
    FOR_EACH_ITEM (comm, record->communicators) {
        if (is_known(comm->queues[mqs_pending_receives]))
            return true;
    }
    return false;
}

/* A rank that was reached, but whose runtime or snapshot would not show what was asked for. */
static bool lacks_part(const struct rank_record *record, unsigned part)
{
    if (part == PART_QUEUES)
        return text_is_known(record->problem) && !has_queues(record);
    bool was_saved = false;
    for (int kind = 0; kind < HANDLE_KIND_COUNT; kind++) {
        if (!handle_kinds[kind].listed || handle_kinds[kind].part & ~part)
            continue;
        enum presence list = listed_presence(record, kind);
        if (list == VALUE_KNOWN || list == VALUE_PARTIAL)
            return false;
        was_saved |= list != VALUE_ABSENT || !is_on_demand_kind(kind);
    }
    return text_is_known(record->problem) || (!was_saved && !record->error);
}

static int list(const struct invocation *invocation, unsigned part, text_report *report)
{
    return list_ranks(invocation, (struct rank_listing){part, lacks_part, .report = report});
}

static int list_queues(const struct invocation *invocation)
{
    return list_ranks(invocation,
                      (struct rank_listing){PART_QUEUES, lacks_part, .folding = &queues_report});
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

static bool is_kind(const char *word)
{
    enum mpidbg_object_kind_t kind;
    return handle_kind_parse(word, &kind);
}

static int list_objects(const struct invocation *invocation)
{
    static text_report *const own_reports[HANDLE_KIND_COUNT] = {
        [MPIDBG_OBJECT_COMM] = report_comms,
        [MPIDBG_OBJECT_REQUEST] = report_requests,
        [MPIDBG_OBJECT_ERRHANDLER] = report_errhandlers};
    const char *word = invocation->operands.items[0];
    enum mpidbg_object_kind_t kind;
    if (!word)
        return list(invocation, PART_OBJECTS, report_objects);
    if (!handle_kind_parse(word, &kind)) {
        complain("%s is no kind of handle: use %s", word, handle_kind_words());
        return STATUS_USAGE;
    }
    if (!handle_kinds[kind].listed) {
        complain("no MPI keeps a list of %s; show one with `mpiq handle %s VARIABLE`",
                 handle_kinds[kind].plural, word);
        return STATUS_USAGE;
    }
    return list(invocation, handle_kinds[kind].part,
                own_reports[kind] ? own_reports[kind] : report_objects);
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

const struct command objects_command = {
    .name = "objects",
    .operands = "[KIND]",
    .summary = "Show the program's datatypes, groups, ops, infos, windows, files and more",
    .takes = TAKES_ANY_TARGET | TAKES_FORMAT,
    .is_optional_operand = is_kind,
    .run = list_objects,
};
