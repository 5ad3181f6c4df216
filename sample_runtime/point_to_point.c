/* The calls that send, receive and probe. Each describes a request, and then blocks on it, starts
 * it, or leaves it for MPI_Start. */
#include "sample_runtime/matching.h"
#include "sample_runtime/transport.h"

#include <stdlib.h>

enum { STANDARD = 0, SYNCHRONOUS = MPIDBG_OP_INFO_SYNCHRONOUS };

/* Buffered messages are copied to the heap, so the attached buffer only limits their size. */
static void *attached_buffer;
static int attached_bytes;

struct operation {
    enum mpidbg_request_kind_t kind;
    const void *data;
    int count;
    MPI_Datatype type;
    int peer;
    int tag;
    MPI_Comm comm;
    int flags;
};

#define SEND(...) ((struct operation){MPIDBG_REQUEST_SEND, __VA_ARGS__})
#define RECEIVE(...) ((struct operation){MPIDBG_REQUEST_RECEIVE, __VA_ARGS__, 0})
#define PROBE(...)                                                                                 \
    ((struct operation){MPIDBG_REQUEST_PROBE, NULL, 0, MPI_BYTE, __VA_ARGS__, MPIDBG_OP_INFO_PROBE})

/* The operation's communicator, or NULL if an argument is wrong. */
static struct comm *check(struct call *call, struct operation op)
{
    bool wildcards = op.kind != MPIDBG_REQUEST_SEND;
    struct comm *comm = comm_find(call, op.comm);
    struct data data = data_describe(call, op.data, op.count, op.type);
    bool has_place = op.data || data_bytes(data) == 0 || data.type->map.true_lower != 0;
    require(call, has_place || op.peer == MPI_PROC_NULL, MPI_ERR_BUFFER);
    require(call, is_tag(op.tag) || (wildcards && op.tag == MPI_ANY_TAG), MPI_ERR_TAG);
    bool special = op.peer == MPI_PROC_NULL || (wildcards && op.peer == MPI_ANY_SOURCE);
    return comm && require(call, special || is_peer(comm, op.peer), MPI_ERR_RANK) ? comm : NULL;
}

static struct request *describe(struct call *call, struct comm *comm, struct operation op)
{
    struct request *request = request_create(call, op.kind, comm);
    struct mpiq_request *record = &request->record;
    record->peer = op.peer;
    record->tag = op.tag;
    record->operation_flags = op.flags;
    request_set_data(request, data_describe(call, op.data, op.count, op.type));
    if (op.kind != MPIDBG_REQUEST_PROBE) {
        record->count = op.count;
        record->datatype = request->data.type->label.name;
    }
    return request;
}

/* Starts one operation or two, and waits for them. The status is that of the last. */
static int block_on(struct call *call, const struct operation *ops, int count, MPI_Status *status)
{
    struct comm *comm = NULL;
    for (int i = 0; i < count; i++)
        comm = check(call, ops[i]);
    if (comm) {
        struct request *requests[2];
        call->record.comm = &comm->record;
        call_show(call, MPIDBG_CALL_WAIT_ALL);
        for (int i = 0; i < count; i++) {
            requests[i] = describe(call, comm, ops[i]);
            requests[i]->record.operation_flags |= MPIDBG_OP_INFO_BLOCKING;
            matching_start(requests[i]);
        }
        request_finish_all(call, requests, count, status);
    }
    return leave(call);
}

static int start_now(struct call *call, struct operation op, MPI_Request *handle)
{
    struct comm *comm = check(call, op);
    if (comm) {
        struct request *request = describe(call, comm, op);
        *handle = (MPI_Request)request;
        matching_start(request);
    }
    return leave(call);
}

static int make_persistent(struct call *call, struct operation op, MPI_Request *handle)
{
    struct comm *comm = check(call, op);
    if (comm) {
        struct request *request = describe(call, comm, op);
        *handle = (MPI_Request)request;
        request->record.flags = MPIDBG_REQUEST_INFO_PERSISTENT;
        mpiq_append(&mpiq_registry.requests, &request->record.link);
    }
    return leave(call);
}

int MPI_Send(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)
{
    return block_on(ENTER(), &SEND(data, count, type, dest, tag, comm, STANDARD), 1, NULL);
}

int MPI_Rsend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)
{
    return block_on(ENTER(), &SEND(data, count, type, dest, tag, comm, STANDARD), 1, NULL);
}

int MPI_Ssend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)
{
    return block_on(ENTER(), &SEND(data, count, type, dest, tag, comm, SYNCHRONOUS), 1, NULL);
}

int MPI_Recv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    return block_on(ENTER(), &RECEIVE(data, count, type, source, tag, comm), 1, status);
}

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return block_on(ENTER(), &PROBE(source, tag, comm), 1, status);
}

int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int dest, int out_tag,
                 void *in, int in_count, MPI_Datatype in_type, int source, int in_tag,
                 MPI_Comm comm, MPI_Status *status)
{
    struct operation both[] = {SEND(out, out_count, out_type, dest, out_tag, comm, STANDARD),
                               RECEIVE(in, in_count, in_type, source, in_tag, comm)};
    return block_on(ENTER(), both, 2, status);
}

int MPI_Sendrecv_replace(void *data, int count, MPI_Datatype type, int dest, int out_tag,
                         int source, int in_tag, MPI_Comm comm, MPI_Status *status)
{
    struct call *call = ENTER();
    struct data out = {0};
    if (check(call, RECEIVE(data, count, type, source, in_tag, comm)))
        out = data_describe(call, data, count, type);
    void *copy = data_duplicate(&out);
    struct operation both[] = {SEND(out.base, count, type, dest, out_tag, comm, STANDARD),
                               RECEIVE(data, count, type, source, in_tag, comm)};
    int code = block_on(call, both, 2, status);
    free(copy);
    return code;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return start_now(ENTER(), SEND(data, count, type, dest, tag, comm, STANDARD), request);
}

int MPI_Issend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    return start_now(ENTER(), SEND(data, count, type, dest, tag, comm, SYNCHRONOUS), request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return start_now(ENTER(), RECEIVE(data, count, type, source, tag, comm), request);
}

int MPI_Send_init(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    return make_persistent(ENTER(), SEND(data, count, type, dest, tag, comm, STANDARD), request);
}

int MPI_Ssend_init(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
                   MPI_Request *request)
{
    return make_persistent(ENTER(), SEND(data, count, type, dest, tag, comm, SYNCHRONOUS), request);
}

int MPI_Recv_init(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    return make_persistent(ENTER(), RECEIVE(data, count, type, source, tag, comm), request);
}

int MPI_Iprobe(int source, int tag, MPI_Comm handle, int *flag, MPI_Status *status)
{
    struct call *call = ENTER();
    struct comm *comm = check(call, PROBE(source, tag, handle));
    if (comm) {
        call->record.comm = &comm->record;
        call_show(call, MPIDBG_CALL_POLL);
        transport_poll();
        const struct request *message = matching_peek(comm, source, tag);
        *flag = message || source == MPI_PROC_NULL;
        if (message && status != MPI_STATUS_IGNORE)
            *status = (MPI_Status){message->record.peer, message->record.tag,
                                   .private_bytes = message->record.bytes};
        else if (*flag && status != MPI_STATUS_IGNORE)
            *status = (MPI_Status){.MPI_SOURCE = MPI_PROC_NULL, .MPI_TAG = MPI_ANY_TAG};
    }
    return leave(call);
}

int MPI_Bsend(const void *data, int count, MPI_Datatype type, int dest, int tag, MPI_Comm handle)
{
    struct call *call = ENTER();
    struct operation op = SEND(data, count, type, dest, tag, handle, MPIDBG_OP_INFO_BUFFERED);
    struct comm *comm = check(call, op);
    int64_t bytes = data_bytes(data_describe(call, data, count, type));
    transport_poll();
    if (comm && dest != MPI_PROC_NULL &&
        require(call, bytes <= attached_bytes - request_buffered_bytes, MPI_ERR_BUFFER)) {
        struct request *request = describe(call, comm, op);
        request->record.flags = MPIDBG_REQUEST_INFO_FREED_HANDLE;
        request_buffered_bytes += bytes;
        matching_start(request);
    }
    return leave(call);
}

int MPI_Buffer_attach(void *buffer, int size)
{
    struct call *call = ENTER();
    if (require(call, !attached_buffer && size >= 0, MPI_ERR_BUFFER)) {
        attached_buffer = buffer;
        attached_bytes = size;
    }
    return leave(call);
}

static bool buffer_is_empty(const struct call *call)
{
    (void)call;
    return request_buffered_bytes == 0;
}

int MPI_Buffer_detach(void *buffer_address, int *size)
{
    struct call *call = ENTER();
    call_show(call, MPIDBG_CALL_OTHER);
    call_wait(call, buffer_is_empty);
    *(void **)buffer_address = attached_buffer;
    *size = attached_bytes;
    attached_buffer = NULL;
    attached_bytes = 0;
    return leave(call);
}
