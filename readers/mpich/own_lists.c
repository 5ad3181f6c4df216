/* What ch4 matches by itself: messages from the same node, and those on a communicator of one
 * process. MPICH reuses requests without clearing them, so a member is believed only where the
 * request's list, or its state, shows that the present operation has set it. */
#include "readers/mpich/mpich.h"

/* MPIDIG_req_t, counted from layout.message.extension. A send has its destination where a receive
 * has its envelope. From 4.3 that holds only the context id, and the status has the rest. */
enum { MESSAGE_BUFFER = 16, MESSAGE_COUNT = 24, MESSAGE_DATATYPE = 32, MESSAGE_ENVELOPE = 36 };
enum { OLD_ENVELOPE_CONTEXT = 4, OLD_ENVELOPE_TAG = 8 };

/* MPIDIG_req_ext_t: the bits of its status, and members counted from the status and the sender. */
enum { IS_SYNCHRONOUS = 0x02, IS_UNEXPECTED = 0x04, IS_MATCHED = 0x40, IS_RENDEZVOUS = 0x80 };
enum { SENT_DATATYPE = -72, SENT_BYTES_LEFT = -64, SENT_BYTES = -56, RECEIVE_FROM_SENDER = 8 };

/* MPIDI_self_request_t, counted from layout.request.device. */
enum { SELF_BUFFER = 0, SELF_COUNT = 8, SELF_DATATYPE = 16, SELF_TAG = 20, SELF_CONTEXT = 24 };
enum { SELF_PROBED_SEND = 32 };

enum { PAGE = 4096 };

/* Enough of MPIDI_global to hold the lists of 64 VCIs. */
enum { GLOBAL_SIZE = 0x4300 };

/* Extensions come from a pool, so fetching the pages around one brings many. */
static struct view extension_of(struct mpich *mpi, struct mpich_request *request)
{
    mqs_taddr_t address = view_pointer(&request->view, mpi->layout.message.extension);
    size_t size = (size_t)mpi->layout.extension.status + 8;
    if (address % PAGE + size <= PAGE && address >= PAGE)
        view_at(mpi->target, address - address % PAGE, PAGE);
    return view_at(mpi->target, address, size);
}

/* From 5.0 the envelope shares its place with pointers, and so is aligned like them. */
static int envelope_offset(const struct mpich *mpi)
{
    return mpi->layout.message.extension + MESSAGE_ENVELOPE + (mpi->layout.series >= 50 ? 4 : 0);
}

static struct mpich_envelope envelope_of(const struct mpich *mpi, struct mpich_request *request)
{
    int at = envelope_offset(mpi);
    struct view *view = &request->view;
    struct mpich_envelope envelope = {.world_rank = MPIDBG_UNKNOWN};
    if (mpi->layout.series >= 43) {
        struct mpidbg_status_t status = mpich_status(view, mpi->layout.request.status);
        envelope.context = (int)view_signed(view, at, mpi->layout.series >= 50 ? 4 : 2);
        envelope.rank = status.source;
        envelope.tag = status.tag;
    } else {
        envelope.context = (int)view_signed(view, at + OLD_ENVELOPE_CONTEXT, 2);
        envelope.rank = mpich_public_rank(view_int(view, at));
        envelope.tag = view_int(view, at + OLD_ENVELOPE_TAG);
    }
    if (mpi->layout.series < 50)
        envelope.context &= 0xffff;
    return envelope;
}

static void read_data(struct mpich *mpi, struct mpich_request *request)
{
    int at = mpi->layout.message.extension;
    struct view *view = &request->view;
    request->operation.buffer = view_pointer(view, at + MESSAGE_BUFFER);
    mpich_set_data(mpi, &request->operation, view_signed(view, at + MESSAGE_COUNT, 8),
                   view_unsigned(view, at + MESSAGE_DATATYPE, 4));
}

static enum problem keep_posted(struct mpich *mpi, struct mpich_request *request)
{
    struct mpich_request **kept = list_append(&mpi->target->scratch, &mpi->own_posted);
    if (!kept)
        return PROBLEM_NO_MEMORY;
    *kept = request;
    request->own_position = mpi->own_posted.count - 1;
    request->is_in_own_list = request->is_explained = true;
    request->operation.state = MPIDBG_STATE_PENDING;
    return PROBLEM_NONE;
}

static bool is_sound(const struct mpich_comm *comm, struct mpich_envelope envelope)
{
    size_t peers = comm->is_inter ? comm->remote_group.count : comm->group.count;
    return envelope.tag >= MPIDBG_ANY && envelope.rank >= MPIDBG_ANY &&
           envelope.rank < (int64_t)peers;
}

static enum problem read_posted(struct mpich *mpi, struct mpich_request *request)
{
    struct mpich_envelope envelope = envelope_of(mpi, request);
    if (!request->comm || request->comm != mpich_comm_of_context(mpi, envelope.context) ||
        !is_sound(request->comm, envelope))
        return PROBLEM_DAMAGED;
    /* A network layer that cannot match leaves that to this list, twins included. */
    if (request->shown_as && request->shown_as->kind == MPICH_REQUEST_RECEIVE) {
        request->shown_as->is_posted_in_network = true;
        return PROBLEM_NONE;
    }
    mpich_set_envelope(mpi, &request->operation, request->comm, envelope);
    read_data(mpi, request);
    return keep_posted(mpi, request);
}

static enum problem read_unexpected(struct mpich *mpi, struct mpich_request *request)
{
    struct mpich_envelope envelope = envelope_of(mpi, request);
    const struct mpich_comm *comm = mpich_comm_of_context(mpi, envelope.context);
    struct view extension = extension_of(mpi, request);
    uint64_t status = view_unsigned(&extension, mpi->layout.extension.status, 8);
    struct mpidbg_operation_t message = model_blank_operation();
    message.state = MPIDBG_STATE_PENDING;
    message.bytes = view_signed(&request->view, mpi->layout.message.extension + MESSAGE_COUNT, 8);
    view_require(&extension, (status & IS_UNEXPECTED) && message.bytes >= 0 && envelope.rank >= 0 &&
                                 envelope.tag >= 0 && (!comm || is_sound(comm, envelope)));
    if (status & (IS_SYNCHRONOUS | IS_RENDEZVOUS)) {
        message.flags = MPIDBG_OP_INFO_SENDER_WAITS;
        message.sequence = (int64_t)view_pointer(&extension, mpi->layout.extension.sender);
    }
    if (status & IS_SYNCHRONOUS)
        message.flags |= MPIDBG_OP_INFO_SYNCHRONOUS;
    if (extension.error)
        return extension.error;
    request->is_unexpected = true;
    mpich_set_envelope(mpi, &message, comm, envelope);
    mpich_enqueue(mpi, comm, mqs_unexpected_messages, &message);
    return PROBLEM_NONE;
}

/* A send to oneself is not buffered: its request is also the unexpected message. */
static enum problem read_self(struct mpich *mpi, struct mpich_request *request)
{
    int at = mpi->layout.request.device;
    struct view *view = &request->view;
    struct mpidbg_operation_t *operation = &request->operation;
    struct mpich_envelope envelope = {.context = view_int(view, at + SELF_CONTEXT),
                                      .tag = view_int(view, at + SELF_TAG)};
    struct mpich_comm *comm = mpich_comm_of_context(mpi, envelope.context);
    if (!comm || comm->group.count != 1 || !is_sound(comm, envelope))
        return PROBLEM_DAMAGED;
    request->comm = comm;
    mpich_set_envelope(mpi, operation, comm, envelope);
    operation->buffer = view_pointer(view, at + SELF_BUFFER);
    mpich_set_data(mpi, operation, view_signed(view, at + SELF_COUNT, 8),
                   view_unsigned(view, at + SELF_DATATYPE, 4));
    if (request->kind == MPICH_REQUEST_RECEIVE)
        return keep_posted(mpi, request);

    request->is_explained = true;
    operation->state = MPIDBG_STATE_PENDING;
    operation->sequence = (int64_t)view->address;
    struct mpidbg_operation_t message = model_blank_operation();
    message.state = MPIDBG_STATE_PENDING;
    message.flags = MPIDBG_OP_INFO_SENDER_WAITS;
    message.bytes = operation->bytes;
    message.sequence = operation->sequence;
    mpich_set_envelope(mpi, &message, comm, envelope);
    mpich_enqueue(mpi, comm, mqs_unexpected_messages, &message);
    return PROBLEM_NONE;
}

enum problem mpich_read_probed_from_self(struct mpich *mpi, struct mpich_request *probe,
                                         struct mpich_envelope *envelope, int64_t *bytes)
{
    int at = mpi->layout.request.device;
    struct mpich_request *send =
        mpich_request_at(mpi, view_pointer(&probe->view, at + SELF_PROBED_SEND));
    if (!send || send->kind != MPICH_REQUEST_SEND)
        return PROBLEM_DAMAGED;
    struct mpidbg_operation_t sent = model_blank_operation();
    mpich_set_data(mpi, &sent, view_signed(&send->view, at + SELF_COUNT, 8),
                   view_unsigned(&send->view, at + SELF_DATATYPE, 4));
    envelope->rank = 0;
    envelope->tag = view_int(&send->view, at + SELF_TAG);
    *bytes = sent.bytes;
    return send->view.error;
}

typedef enum problem request_reader(struct mpich *mpi, struct mpich_request *request);

/* The reader for the list that a request would be in, or NULL if it can be in none. */
static request_reader *reader_of(struct mpich *mpi, struct mpich_request *request)
{
    if (request->kind != MPICH_REQUEST_SEND && request->kind != MPICH_REQUEST_RECEIVE)
        return NULL;
    if (!mpich_is_own_message(mpi, request)) {
        int context = view_int(&request->view, mpi->layout.request.device + SELF_CONTEXT);
        const struct mpich_comm *comm = mpich_comm_of_context(mpi, context);
        bool is_self = comm && !comm->is_inter && comm->group.count == 1;
        return is_self && !request->is_complete ? read_self : NULL;
    }
    if (request->kind == MPICH_REQUEST_SEND)
        return NULL;
    return view_pointer(&request->view, mpi->layout.request.comm) ? read_posted : read_unexpected;
}

static enum problem read_list(struct mpich *mpi, struct mpich_request *request,
                              request_reader *read)
{
    for (;;) {
        if (request->is_explained || request->is_unexpected || request->was_walked)
            return PROBLEM_DAMAGED;
        request->was_walked = true;
        enum problem problem = read(mpi, request);
        mqs_taddr_t next = view_pointer(&request->view, mpi->layout.request.next);
        if (problem || !next)
            return problem;
        request = mpich_request_at(mpi, next);
        if (!request || reader_of(mpi, request) != read)
            return PROBLEM_DAMAGED;
    }
}

/* The heads of the lists are the only static words that point to a send or a receive, apart from
 * those of the pools and their objects. What a head points to tells which list it is. */
static void read_lists_in(struct mpich *mpi, struct view area)
{
    enum { MAX_POOLS = 64 };
    mpich_limit(mpi, &mpi->queues, area.error);
    for (int64_t at = 0; at + 8 <= (int64_t)area.size && !area.error; at += 8) {
        mqs_taddr_t word = view_pointer(&area, at), place = area.address + at;
        struct mpich_request *head = word ? mpich_request_at(mpi, word) : NULL;
        if (!head || head->was_walked || mpich_pool_owns(mpi, mpi->request_pools, place) ||
            place - mpi->request_pools < (mqs_taddr_t)MAX_POOLS * mpi->layout.pool.size)
            continue;
        request_reader *read = reader_of(mpi, head);
        if (read)
            mpich_limit(mpi, &mpi->queues, read_list(mpi, head, read));
    }
}

void mpich_read_own_lists(struct mpich *mpi)
{
    if (mpi->requests.count == 0)
        return;
    read_lists_in(mpi, mpich_symbol_or_statics(mpi, "MPIDI_global", GLOBAL_SIZE));
    if (target_symbol(mpi->target, "MPIDI_global")) {
        read_lists_in(mpi, mpich_symbol_or_statics(mpi, "self_recv_queue", 8));
        read_lists_in(mpi, mpich_symbol_or_statics(mpi, "self_send_queue", 8));
    }
}

/* Only a rendezvous notes its destination and data, and nothing marks one. But an eager send notes
 * what it has sent, which fits in one cell: where no such note can be its own, it is not eager. */
static bool is_rendezvous(struct mpich *mpi, struct view *extension)
{
    int at = mpi->layout.extension.status;
    uint64_t bytes =
        view_size(extension, at + SENT_BYTES) + view_size(extension, at + SENT_BYTES_LEFT);
    bool has_note = view_unsigned(extension, at + SENT_DATATYPE, 4) >> 26 & 0xf;
    return !extension->error && (!has_note || (mpi->cell_size && bytes > (uint64_t)mpi->cell_size));
}

static void explain_send(struct mpich *mpi, struct mpich_request *request)
{
    struct view extension = extension_of(mpi, request);
    struct mpich_envelope envelope = {MPIDBG_UNKNOWN, MPIDBG_UNKNOWN, MPIDBG_UNKNOWN, 0, NULL};
    request->operation.sequence = (int64_t)request->view.address;
    envelope.rank = view_int(&request->view, envelope_offset(mpi));
    if (is_rendezvous(mpi, &extension) && request->comm && envelope.rank >= 0 &&
        is_sound(request->comm, envelope)) {
        envelope.tag = MPIDBG_UNKNOWN;
        mpich_set_envelope(mpi, &request->operation, request->comm, envelope);
        read_data(mpi, request);
    }
}

static void explain_receive(struct mpich *mpi, struct mpich_request *request)
{
    struct mpich_envelope envelope = envelope_of(mpi, request);
    if (request->comm && request->comm == mpich_comm_of_context(mpi, envelope.context) &&
        (envelope.context & MPICH_CONTEXT_COLLECTIVE))
        request->operation.flags |= MPIDBG_OP_INFO_INTERNAL;
    if (request->is_complete)
        return;
    struct view extension = extension_of(mpi, request);
    uint64_t status = view_unsigned(&extension, mpi->layout.extension.status, 8);
    mqs_taddr_t receive =
        view_pointer(&extension, mpi->layout.extension.sender + RECEIVE_FROM_SENDER);
    /* An any-source receive has a request before it meets a message that has one too. */
    if ((status & IS_MATCHED) && !request->shown_as && receive != request->view.address)
        request->shown_as = mpich_request_at(mpi, receive);
    request->is_unexpected =
        (status & IS_UNEXPECTED) && !view_pointer(&request->view, mpi->layout.request.comm);
}

void mpich_explain_own_message(struct mpich *mpi, struct mpich_request *request)
{
    if (request->kind == MPICH_REQUEST_RECEIVE)
        explain_receive(mpi, request);
    else if (request->kind == MPICH_REQUEST_SEND && !request->is_complete)
        explain_send(mpi, request);
}
