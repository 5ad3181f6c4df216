/* Collectives on communicators: blocking, nonblocking and persistent. */
#include "recorder/records.h"

/* This process's share of the data, where every member has one that is as large. */
static int64_t share_of(const struct function *function, const struct comm *comm,
                        const struct mpiq_past_call *call)
{
    if (!function->count || comm->record.remote_group.size)
        return 0;
    bool is_root = function->root && call->root == comm->record.rank;
    bool is_sent = function->kind == MPIQ_BCAST || function->kind == MPIQ_SCATTER
                       ? is_root
                       : function->root && !is_root;
    const struct mpiq_amount *amount = is_sent ? &call->sent : &call->received;
    return bytes_of(&(struct datatype){.size = amount->type_size}, amount->count);
}

static struct mpiq_past_call describe(struct frame *frame, const struct function *function,
                                      const word *arguments)
{
    struct mpiq_past_call call = plain_call();
    if (function->root)
        call.root = plain_rank((int)ARGUMENT(function, arguments, root));
    if (function->data == DATA_NONE)
        return call;
    records_open();
    struct comm *comm = comm_find(ARGUMENT(function, arguments, object));
    records_close();
    if (comm) {
        describe_amounts(frame->thread, function, arguments, comm, &call);
        call.bytes = share_of(function, comm, &call);
    }
    return call;
}

/* Needs the records open. */
static void begin(struct frame *frame, struct comm *comm, enum mpiq_collective_kind kind,
                  struct mpiq_past_call *details)
{
    details->sequence = mpiq_collective_begin(&comm->record, kind, frame->call.name, details->root);
    journal_add(&comm->journal.journal, &comm->journal_state, frame, details);
}

struct comm *collective_enter(struct frame *frame, word handle, enum mpiq_collective_kind kind,
                              struct mpiq_past_call *details)
{
    struct mpiq_past_call plain;
    if (!details) {
        plain = plain_call();
        details = &plain;
    }
    records_open();
    struct comm *comm = comm_find(handle);
    if (comm) {
        comm->references++;
        begin(frame, comm, kind, details);
        frame->call.sequence = details->sequence;
        frame->call.root = details->root;
        frame->call.bytes = details->bytes;
    }
    show_call(frame, comm && !comm->outside ? MPIDBG_CALL_COLLECTIVE : MPIDBG_CALL_OTHER,
              comm ? &comm->record : NULL, NULL, 0);
    records_close();
    return comm;
}

void collective_leave(struct frame *frame, struct comm *comm, enum mpiq_collective_kind kind)
{
    hide_call(frame);
    mpiq_note_progress();
    if (!comm)
        return;
    mpiq_collective_end(&comm->record, kind);
    comm_release(comm);
}

struct request *collective_request(struct frame *frame, word handle, enum mpiq_collective_kind kind,
                                   struct mpiq_past_call *details)
{
    struct comm *comm = comm_find(handle);
    struct request *request = comm ? request_create(frame, MPIDBG_REQUEST_COLLECTIVE, comm) : NULL;
    if (!request)
        return NULL;
    request->collective = kind;
    details->flags |= MPIDBG_PAST_CALL_INFO_NONBLOCKING;
    begin(frame, comm, kind, details);
    request->record.sequence = details->sequence;
    request->record.peer = details->root;
    request->record.bytes = details->bytes;
    return request;
}

/* A collective that fails on some members leaves their sequence numbers out of step. */
static int check(int result, bool counted)
{
    if (result != MPI_SUCCESS && counted)
        give_up_proofs();
    return result;
}

int record_collective(struct frame *frame, const struct function *function, word *arguments)
{
    struct mpiq_past_call details = describe(frame, function, arguments);
    struct comm *comm =
        collective_enter(frame, ARGUMENT(function, arguments, object), function->kind, &details);
    int result = check(forward(function, arguments), comm);
    records_open();
    collective_leave(frame, comm, function->kind);
    records_close();
    return result;
}

int record_icollective(struct frame *frame, const struct function *function, word *arguments)
{
    struct mpiq_past_call details = describe(frame, function, arguments);
    records_open();
    struct request *request =
        collective_request(frame, ARGUMENT(function, arguments, object), function->kind, &details);
    records_close();
    int result = check(record_other(frame, function, arguments), request);
    if (request) {
        records_open();
        request_publish(request, result, LAST_ARGUMENT(function, arguments));
        records_close();
    }
    return result;
}

/* Making the request is collective. Starting it need not keep the order of the other collectives,
 * so a started one has no sequence number, and nothing is claimed about what it waits for. */
int record_collective_init(struct frame *frame, const struct function *function, word *arguments)
{
    struct mpiq_past_call details = describe(frame, function, arguments);
    details.bytes = 0;
    struct comm *comm = collective_enter(frame, ARGUMENT(function, arguments, object),
                                         MPIQ_OTHER_COLLECTIVE, &details);
    int result = check(forward(function, arguments), comm);
    records_open();
    struct request *request = request_create(frame, MPIDBG_REQUEST_OTHER, comm);
    if (request) {
        request->record.flags = MPIDBG_REQUEST_INFO_PERSISTENT;
        request->record.state = MPIDBG_STATE_INACTIVE;
        request_publish(request, result, LAST_ARGUMENT(function, arguments));
    }
    collective_leave(frame, comm, MPIQ_OTHER_COLLECTIVE);
    records_close();
    return result;
}
