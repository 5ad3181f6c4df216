/* MPICH's messages in libfabric. From the lowest bit up, a tag holds MPI's tag, the sender's rank
 * (unless that travels as immediate data), the context id, and bits for MPICH's protocols. */
#include "readers/mpich/over_ofi.h"

/* The protocols. One bit marks an acknowledgement. Two others, which receives ignore, say how the
 * message is sent. Any further bit marks traffic that belongs to no operation of MPI's. */
enum { PROTOCOL_ACKNOWLEDGEMENT = 1, MODE_MASK = 3, MODE_SYNCHRONOUS = 1, MODE_RENDEZVOUS = 2 };

enum { IMMEDIATE_RANK_BITS = 30, IMMEDIATE_BYTES_SHIFT = 32 };

/* The record behind a receive for an acknowledgement, counted from libfabric's context, which it
 * begins with. Only from 4.3 on does it have the last two members. */
enum { AWAITED_SEND = 72, AWAITED_PEER = 104, AWAITED_TAG = 112, AWAITED_SIZE = 120 };

struct over_ofi {
    struct mpich *mpi;
    struct network network;
    struct mpich_ofi_peers peers;
    int tag_bits, rank_bits, context_bits;
    int mode_shift; /* among the protocol bits */
};

static const char several_channels[] =
    "MPICH uses several channels (VCIs) or adapters of libfabric, and mpiq reads only jobs that "
    "use one; relaunch the job under `mpiq run` to record its calls";
static const char unknown_tags[] =
    "the way in which this MPICH divides libfabric's tags is unknown; relaunch the job under "
    "`mpiq run` to record its calls";
static const char unknown_addresses[] =
    "the layout of this MPICH's table of libfabric addresses is unknown, so the peers of its "
    "operations cannot be told";

/* Notes that operations are missing or lack their peers. That outweighs unread messages. */
static void note_loss(struct over_ofi *ofi, enum problem problem, const char *reason)
{
    if (!problem)
        return;
    if (ofi->network.problem == PROBLEM_UNREAD_MESSAGES)
        ofi->network.problem = PROBLEM_NONE;
    network_note_problem(&ofi->network, problem, reason);
    ofi->network.posted.extent = EXTENT_PARTIAL;
}

static uint64_t low_bits(int count)
{
    return (UINT64_C(1) << count) - 1;
}

static int protocol_shift(const struct over_ofi *ofi)
{
    return ofi->tag_bits + ofi->rank_bits + ofi->context_bits;
}

/* The value of one of MPICH's settings if the user gave it, and otherwise the default. */
static int setting(struct over_ofi *ofi, const char *name, int otherwise)
{
    mqs_taddr_t address = target_symbol(ofi->mpi->target, name);
    if (!address)
        return otherwise;
    struct view variable = view_at(ofi->mpi->target, address, 4);
    int value = view_int(&variable, 0);
    return variable.error ? MPIDBG_UNKNOWN : value == -1 ? otherwise : value;
}

/* MPICH has one division for providers that carry the rank as immediate data, and one for the
 * others. The width of MPI's tag, which the process states, tells them apart. */
static bool choose_tag_format(struct over_ofi *ofi)
{
    int series = ofi->mpi->layout.series, tag_bits = ofi->mpi->tag_bits;
    bool has_rank = tag_bits != 31 && setting(ofi, "MPIR_CVAR_CH4_OFI_TAG_BITS", 0) == 0;
    ofi->tag_bits = setting(ofi, "MPIR_CVAR_CH4_OFI_TAG_BITS",
                            !has_rank     ? 31
                            : series < 43 ? 20
                                          : 19);
    ofi->rank_bits = setting(ofi, "MPIR_CVAR_CH4_OFI_RANK_BITS",
                             !has_rank     ? 0
                             : series < 42 ? 24
                                           : 23);
    ofi->context_bits = setting(ofi, "MPIR_CVAR_CH4_OFI_CONTEXT_ID_BITS", has_rank ? 16 : 20);
    ofi->mode_shift = series < 42 ? 2 : 3;
    return ofi->tag_bits == tag_bits && tag_bits >= 15 && tag_bits <= 31 && ofi->rank_bits >= 0 &&
           ofi->rank_bits <= 31 && ofi->context_bits >= 16 && ofi->context_bits <= 31 &&
           protocol_shift(ofi) + ofi->mode_shift + 2 <= 64;
}

static int mode_of(const struct over_ofi *ofi, const struct network_operation *operation)
{
    return (int)(operation->tag >> protocol_shift(ofi) >> ofi->mode_shift & MODE_MASK);
}

static uint64_t protocol_of(const struct over_ofi *ofi, const struct network_operation *operation)
{
    return operation->tag >> protocol_shift(ofi) & ~((uint64_t)MODE_MASK << ofi->mode_shift);
}

static uint64_t rank_mask(const struct over_ofi *ofi)
{
    return low_bits(ofi->rank_bits) << ofi->tag_bits;
}

static int rank_in_tag(const struct over_ofi *ofi, const struct network_operation *operation)
{
    return (int)((operation->tag & rank_mask(ofi)) >> ofi->tag_bits);
}

/* A receive ignores the mode, and all or none of the tag and of the rank. */
static bool fits_tag_format(const struct over_ofi *ofi, const struct network_operation *receive)
{
    uint64_t ignored = ~receive->mask, tag = low_bits(ofi->tag_bits), rank = rank_mask(ofi);
    uint64_t mode = (uint64_t)MODE_MASK << ofi->mode_shift << protocol_shift(ofi);
    return ignored == (mode | (ignored & tag ? tag : 0) | (ignored & rank ? rank : 0));
}

static struct mpich_envelope envelope_of(struct over_ofi *ofi,
                                         const struct network_operation *operation)
{
    uint64_t context = operation->tag >> (ofi->tag_bits + ofi->rank_bits);
    return (struct mpich_envelope){
        .context = (int)(context & low_bits(ofi->context_bits)),
        .rank = MPIDBG_UNKNOWN,
        .world_rank = MPIDBG_UNKNOWN,
        .tag = operation->mask & 1 ? (int)(operation->tag & low_bits(ofi->tag_bits)) : MPIDBG_ANY,
        .request =
            operation->request ? mpich_request_containing(ofi->mpi, operation->request) : NULL,
    };
}

static void add_receive(struct over_ofi *ofi, const struct network_operation *receive)
{
    struct mpich_envelope envelope = envelope_of(ofi, receive);
    if (ofi->rank_bits)
        envelope.rank = receive->mask & rank_mask(ofi) ? rank_in_tag(ofi, receive) : MPIDBG_ANY;
    else if (receive->endpoint == MPIDBG_ANY)
        envelope.rank = envelope.world_rank = MPIDBG_ANY;
    else
        envelope.world_rank = mpich_ofi_world_rank(&ofi->peers, receive->endpoint);
    mpich_add_operation(ofi->mpi, MPICH_POSTED, receive, &envelope);
}

/* Of a rendezvous only the announcement or the first part has come. From 5.0 on its immediate
 * data have the message's length, if that fits. */
static void add_message(struct over_ofi *ofi, struct network_operation message)
{
    struct mpich_envelope envelope = envelope_of(ofi, &message);
    bool has_immediate = message.immediate != MPIDBG_UNKNOWN;
    if (ofi->rank_bits)
        envelope.rank = rank_in_tag(ofi, &message);
    else if (has_immediate)
        envelope.rank = (int)((uint64_t)message.immediate & low_bits(IMMEDIATE_RANK_BITS));
    else
        envelope.world_rank = mpich_ofi_world_rank(&ofi->peers, message.endpoint);

    int mode = mode_of(ofi, &message);
    if (mode)
        message.flags |= MPIDBG_OP_INFO_SENDER_WAITS;
    if (mode == MODE_SYNCHRONOUS)
        message.flags |= MPIDBG_OP_INFO_SYNCHRONOUS;
    if (mode & MODE_RENDEZVOUS) {
        uint64_t bytes = (uint64_t)message.immediate >> IMMEDIATE_BYTES_SHIFT;
        bool is_stated = ofi->mpi->layout.series >= 50 && has_immediate && bytes;
        message.bytes = is_stated ? (int64_t)bytes : MPIDBG_UNKNOWN;
    }
    mpich_add_operation(ofi->mpi, MPICH_UNEXPECTED, &message, &envelope);
}

/* A send that must wait for its match first posts a receive for the acknowledgement, with the tag
 * and the peer of the message. Once the message has left, nothing else says what it was. */
static struct mpich_request *awaiting_send(struct over_ofi *ofi,
                                           const struct network_operation *receive,
                                           struct mpich_envelope *envelope)
{
    bool has_peer = ofi->mpi->layout.series >= 43;
    struct view record =
        view_at(ofi->mpi->target, receive->request, has_peer ? AWAITED_SIZE : AWAITED_SEND + 8);
    view_require(&record, !has_peer || view_size(&record, AWAITED_TAG) == receive->tag);
    struct mpich_request *send = mpich_request_at(ofi->mpi, view_pointer(&record, AWAITED_SEND));
    view_require(&record, send && send->kind == MPICH_REQUEST_SEND);
    if (record.error) {
        note_loss(ofi, record.error, NULL);
        return NULL;
    }
    *envelope = envelope_of(ofi, receive);
    envelope->request = send;
    if (ofi->rank_bits && ofi->mpi->layout.series == 42)
        envelope->rank = rank_in_tag(ofi, receive);
    else
        envelope->world_rank = mpich_ofi_world_rank(
            &ofi->peers, has_peer ? view_signed(&record, AWAITED_PEER, 8) : receive->endpoint);
    return send;
}

/* `unsent` maps requests to the provider's sends. One that is used here is struck out. */
static void add_awaiting_send(struct over_ofi *ofi, const struct network_operation *receive,
                              const address_map *unsent)
{
    struct mpich_envelope envelope;
    struct mpich_request *request = awaiting_send(ofi, receive, &envelope);
    if (!request)
        return;
    struct network_operation send = network_blank_operation();
    ptrdiff_t position = address_map_find(unsent, request->view.address);
    if (position >= 0) {
        send = ofi->network.sends.items[position];
        ofi->network.sends.items[position].has_tag = false;
    }
    /* The answer to a rendezvous has a header, and the one to a synchronous send is empty. */
    if (receive->bytes == 0)
        send.flags |= MPIDBG_OP_INFO_SYNCHRONOUS;
    mpich_add_operation(ofi->mpi, MPICH_SENDS, &send, &envelope);
}

static void add_sends(struct over_ofi *ofi)
{
    const network_operation_list *posted = &ofi->network.posted, *sends = &ofi->network.sends;
    address_map unsent = {0};
    for (size_t i = 0; i < sends->count; i++) {
        struct mpich_request *request = envelope_of(ofi, &sends->items[i]).request;
        if (request && protocol_of(ofi, &sends->items[i]) == 0)
            address_map_add(&ofi->mpi->target->scratch, &unsent, request->view.address, i);
    }
    address_map_seal(&unsent);
    for (size_t i = 0; i < posted->count; i++)
        if (protocol_of(ofi, &posted->items[i]) == PROTOCOL_ACKNOWLEDGEMENT)
            add_awaiting_send(ofi, &posted->items[i], &unsent);

    for (size_t i = 0; i < sends->count; i++) {
        struct network_operation send = sends->items[i];
        if (!send.has_tag || protocol_of(ofi, &send) != 0)
            continue;
        struct mpich_envelope envelope = envelope_of(ofi, &send);
        envelope.world_rank = mpich_ofi_world_rank(&ofi->peers, send.endpoint);
        if (mode_of(ofi, &send) & MODE_RENDEZVOUS)
            send.bytes = MPIDBG_UNKNOWN;
        /* An announcement that is held at the sender stands for a send that was added above. */
        if (envelope.request || mode_of(ofi, &send) == 0)
            mpich_add_operation(ofi->mpi, MPICH_SENDS, &send, &envelope);
    }
}

static bool has_known_tags(struct over_ofi *ofi)
{
    const network_operation_list *posted = &ofi->network.posted;
    if (!choose_tag_format(ofi))
        return false;
    for (size_t i = 0; i < posted->count; i++) {
        const struct network_operation *receive = &posted->items[i];
        if (receive->mask != UINT64_MAX && !fits_tag_format(ofi, receive))
            return false;
    }
    return true;
}

static void add_operations(struct over_ofi *ofi)
{
    struct network *network = &ofi->network;
    for (size_t i = 0; i < network->posted.count; i++)
        if (protocol_of(ofi, &network->posted.items[i]) == 0)
            add_receive(ofi, &network->posted.items[i]);
    for (size_t i = 0; i < network->unexpected.count; i++)
        if (protocol_of(ofi, &network->unexpected.items[i]) == 0)
            add_message(ofi, network->unexpected.items[i]);
    add_sends(ofi);
    note_loss(ofi, ofi->peers.problem,
              ofi->peers.problem == PROBLEM_UNKNOWN_BUILD ? unknown_addresses : NULL);
    /* The MPICH reader takes the extent of its queues from that of the posted receives. */
    if (network->sends.extent != EXTENT_WHOLE)
        network->posted.extent = EXTENT_PARTIAL;
}

static void read_endpoint(struct over_ofi *ofi, const struct ofi_endpoint *endpoint)
{
    struct network *network = &ofi->network;
    ofi_read(ofi->mpi->target, endpoint, network);
    if (network->posted.extent == EXTENT_UNKNOWN)
        return;
    if (!has_known_tags(ofi)) {
        note_loss(ofi, PROBLEM_UNKNOWN_BUILD, unknown_tags);
        network->posted.extent = network->unexpected.extent = EXTENT_UNKNOWN;
        return;
    }
    add_operations(ofi);
}

bool mpich_read_over_ofi(struct mpich *mpi)
{
    struct over_ofi ofi = {.mpi = mpi, .peers = {.mpi = mpi}};
    struct network *network = &ofi.network;
    struct ofi_endpoint endpoint;
    enum problem problem = mpich_find_ofi_endpoint(mpi, &endpoint);
    if (problem == PROBLEM_NOT_FOUND)
        return false;
    network_note_problem(network, problem,
                         problem == PROBLEM_HIDDEN_QUEUES ? several_channels : NULL);
    if (!problem)
        read_endpoint(&ofi, &endpoint);
    mpich_add_network(mpi, network);
    return true;
}
