#include "sample_runtime/matching.h"

#include "sample_runtime/launch.h"
#include "sample_runtime/transport.h"

#include <stdlib.h>
#include <string.h>

enum message_kind { EAGER, OFFER, ACCEPT, DATA };

/* A message for a communicator that its sender has finished making before this process has. */
struct early {
    struct early *next;
    struct header header;
    void *payload;
};

static struct early *early_messages, **early_end = &early_messages;
static int64_t eager_limit = DEFAULT_EAGER_LIMIT;
static bool synchronous_sends;

static struct request *request_at(uint64_t address)
{
    return (struct request *)(uintptr_t)address;
}

static int world_rank(const struct mpiq_request *request, int peer)
{
    return comm_peers((const struct comm *)request->comm)->ranks[peer];
}

static bool matches(int source, int tag, const struct request *message)
{
    return (source == MPI_ANY_SOURCE || source == message->record.peer) &&
           (tag == MPI_ANY_TAG ? is_tag(message->record.tag) : tag == message->record.tag);
}

struct request *matching_peek(const struct comm *comm, int source, int tag)
{
    FOR_EACH (request, message, comm->record.unexpected)
        if (matches(source, tag, message))
            return message;
    return NULL;
}

static void free_message(struct request *message)
{
    mpiq_unlink(&message->record.link);
    free(message->copy);
    free(message);
}

static void set_status(struct request *request, int source, int tag, int64_t bytes)
{
    request->record.actual_peer = source;
    request->record.actual_tag = tag;
    request->record.actual_bytes = bytes;
}

static void complete_probe(struct request *probe, const struct request *message)
{
    set_status(probe, message->record.peer, message->record.tag, message->record.bytes);
    request_complete(probe);
}

static void complete_receive(struct request *receive, const void *data)
{
    data_unpack(receive->data, data, receive->record.actual_bytes);
    request_complete(receive);
}

/* Gives a message to the receive that matches it, and frees it. */
static void pair(struct request *receive, struct request *message)
{
    const struct mpiq_request *envelope = &message->record;
    bool fits = envelope->bytes <= receive->record.bytes;
    mpiq_unlink(&message->record.link);
    set_status(receive, envelope->peer, envelope->tag,
               fits ? envelope->bytes : receive->record.bytes);
    receive->record.error = fits ? MPI_SUCCESS : MPI_ERR_TRUNCATE;
    if (message->remote_send) {
        mpiq_order();
        receive->record.state = MPIDBG_STATE_MATCHED;
        struct header accept = {
            .kind = ACCEPT, .send = message->remote_send, .receive = (uintptr_t)receive};
        transport_send(world_rank(envelope, envelope->peer), accept, NULL, NULL);
    } else {
        complete_receive(receive, message->copy);
    }
    free_message(message);
}

/* ---- Starting ---- */

static void start_send(struct request *send)
{
    struct mpiq_request *record = &send->record;
    struct mpiq_comm *comm = record->comm;
    enum { NOT_STANDARD = MPIDBG_OP_INFO_INTERNAL | MPIDBG_OP_INFO_BUFFERED };
    if (synchronous_sends && !(record->operation_flags & NOT_STANDARD))
        record->operation_flags |= MPIDBG_OP_INFO_SYNCHRONOUS;
    bool eager =
        record->bytes <= eager_limit && !(record->operation_flags & MPIDBG_OP_INFO_SYNCHRONOUS);

    if (!data_is_packed(send->data) || record->operation_flags & MPIDBG_OP_INFO_BUFFERED) {
        free(send->copy); /* A persistent send has the one from its last start. */
        send->copy = data_pack(send->data);
    }

    record->sequence = mpiq_count_sent(comm, record->peer, record->tag);
    struct header header = {.kind = eager ? EAGER : OFFER,
                            .comm_id = comm->id,
                            .source = comm->rank,
                            .tag = record->tag,
                            .message_bytes = record->bytes,
                            .payload_bytes = eager ? record->bytes : 0,
                            .send = eager ? 0 : (uintptr_t)send};
    transport_send(world_rank(record, record->peer), header,
                   send->copy ? send->copy : record->buffer, eager ? send : NULL);
}

static void start_receive(struct request *receive)
{
    const struct mpiq_request *record = &receive->record;
    struct request *message = matching_peek((struct comm *)record->comm, record->peer, record->tag);
    if (message && record->kind == MPIDBG_REQUEST_PROBE)
        complete_probe(receive, message);
    else if (message)
        pair(receive, message);
}

void matching_start(struct request *request)
{
    struct mpiq_request *record = &request->record;
    bool sending = record->kind == MPIDBG_REQUEST_SEND;
    mpiq_change_begin();
    mpiq_note_progress();
    mpiq_unlink(&record->link);
    record->state = MPIDBG_STATE_PENDING;
    mpiq_append(sending ? &record->comm->sends : &record->comm->receives, &record->link);
    if (record->peer == MPI_PROC_NULL) {
        if (!sending)
            set_status(request, MPI_PROC_NULL, MPI_ANY_TAG, 0);
        request_complete(request);
    } else if (sending) {
        start_send(request);
    } else {
        start_receive(request);
    }
    mpiq_change_end();
}

/* ---- Arriving ---- */

static bool waits_for(const struct request *posted, enum mpidbg_request_kind_t kind,
                      const struct request *message)
{
    const struct mpiq_request *record = &posted->record;
    return record->kind == (int)kind && record->state == MPIDBG_STATE_PENDING &&
           matches(record->peer, record->tag, message);
}

static void match_arrival(struct comm *comm, const struct header *header, void *payload)
{
    struct request *message = allocate(sizeof *message);
    message->copy = payload;
    message->remote_send = header->send;

    struct mpiq_request *record = &message->record;
    mpiq_request_init(record);
    record->comm = &comm->record;
    record->peer = header->source;
    record->tag = header->tag;
    record->bytes = header->message_bytes;
    record->operation_flags = (header->kind == OFFER ? MPIDBG_OP_INFO_SENDER_WAITS : 0) |
                              (is_tag(header->tag) ? 0 : MPIDBG_OP_INFO_INTERNAL);
    record->sequence = mpiq_count_arrived(&comm->record, header->source);

    FOR_EACH (request, receive, comm->record.receives) {
        if (waits_for(receive, MPIDBG_REQUEST_RECEIVE, message)) {
            pair(receive, message);
            return;
        }
    }
    mpiq_append(&comm->record.unexpected, &record->link);
    FOR_EACH (request, probe, comm->record.receives)
        if (waits_for(probe, MPIDBG_REQUEST_PROBE, message))
            complete_probe(probe, message);
}

static void route_arrival(const struct header *header, void *payload)
{
    FOR_EACH (comm, comm, mpiq_registry.comms) {
        if (comm->record.id == header->comm_id) {
            match_arrival(comm, header, payload);
            return;
        }
    }
    *early_end = duplicate(&(struct early){NULL, *header, payload}, sizeof(struct early));
    early_end = &(*early_end)->next;
}

static void send_data(const struct header *accept)
{
    struct request *send = request_at(accept->send);
    send->record.state = MPIDBG_STATE_MATCHED;
    struct header data = {
        .kind = DATA, .payload_bytes = send->record.bytes, .receive = accept->receive};
    transport_send(accept->process, data, send->copy ? send->copy : send->record.buffer, send);
}

static void on_arrived(const struct header *header, void *payload)
{
    mpiq_change_begin();
    mpiq_note_progress();
    if (header->kind == EAGER || header->kind == OFFER) {
        route_arrival(header, payload);
    } else {
        if (header->kind == ACCEPT)
            send_data(header);
        else
            complete_receive(request_at(header->receive), payload);
        free(payload);
    }
    mpiq_change_end();
}

static void on_left(void *send)
{
    request_complete(send);
}

void matching_open(struct comm *comm)
{
    for (early_end = &early_messages; *early_end;) {
        struct early *early = *early_end;
        if (early->header.comm_id == comm->record.id) {
            *early_end = early->next;
            match_arrival(comm, &early->header, early->payload);
            free(early);
        } else {
            early_end = &early->next;
        }
    }
}

void matching_close(struct comm *comm)
{
    FOR_EACH (request, message, comm->record.unexpected)
        free_message(message);
}

void matching_init(void)
{
    const char *limit = getenv(EAGER_LIMIT_VARIABLE), *synchronous = getenv("MPIQ_SYNC_SENDS");
    if (limit) {
        char *end;
        eager_limit = strtoll(limit, &end, 10);
        if (end == limit || *end || eager_limit < 0)
            fatal(EAGER_LIMIT_VARIABLE " must be a number of bytes, not '%s'", limit);
    }
    synchronous_sends = synchronous && strcmp(synchronous, "1") == 0;
    transport_open((struct transport_callbacks){on_arrived, on_left}, &mpiq_registry.world_rank,
                   &mpiq_registry.world_size);
}
