/* Collectives on communicators: blocking, nonblocking and persistent. */
#include "recorder/records.h"

static int root_of(const struct function *function, const word *arguments)
{
    return function->root ? plain_rank((int)ARGUMENT(function, arguments, root)) : MPIDBG_UNKNOWN;
}

/* This process's share of the data. Only arguments that count on this rank may be looked at. */
static int64_t share_of(struct frame *frame, const struct function *function, const word *arguments)
{
    if (!function->count)
        return 0;
    records_open();
    const struct comm *comm = comm_find(ARGUMENT(function, arguments, object));
    int rank = comm && !comm->record.remote_group.size ? comm->record.rank : -1;
    records_close();
    if (rank < 0)
        return 0;
    bool as_root = function->root_count && root_of(function, arguments) == rank;
    const word *data = &arguments[(as_root ? function->root_count : function->count) - 1];
    int64_t count = count_of(function, data[0]);
    return count ? bytes_of(datatype_of(frame->thread, data[1]), count) : 0;
}

struct comm *collective_enter(struct frame *frame, word handle, enum mpiq_collective_kind kind,
                              int root, int64_t bytes)
{
    records_open();
    struct comm *comm = comm_find(handle);
    if (comm) {
        comm->references++;
        frame->call.sequence = mpiq_collective_begin(&comm->record, kind, frame->call.name, root);
        frame->call.root = root;
        frame->call.bytes = bytes;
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
                                   int root, int64_t bytes)
{
    struct comm *comm = comm_find(handle);
    struct request *request = comm ? request_create(frame, MPIDBG_REQUEST_COLLECTIVE, comm) : NULL;
    if (!request)
        return NULL;
    request->collective = kind;
    request->record.sequence = mpiq_collective_begin(&comm->record, kind, frame->call.name, root);
    request->record.peer = root;
    request->record.bytes = bytes;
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
    struct comm *comm =
        collective_enter(frame, ARGUMENT(function, arguments, object), function->kind,
                         root_of(function, arguments), share_of(frame, function, arguments));
    int result = check(forward(function, arguments), comm);
    records_open();
    collective_leave(frame, comm, function->kind);
    records_close();
    return result;
}

int record_icollective(struct frame *frame, const struct function *function, word *arguments)
{
    int64_t bytes = share_of(frame, function, arguments);
    records_open();
    struct request *request =
        collective_request(frame, ARGUMENT(function, arguments, object), function->kind,
                           root_of(function, arguments), bytes);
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
    struct comm *comm = collective_enter(frame, ARGUMENT(function, arguments, object),
                                         MPIQ_OTHER_COLLECTIVE, root_of(function, arguments), 0);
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
