/* The shm provider. A sender puts a command into a ring in its receiver's shared memory. The data
 * of a large message stay with the sender until a receive matches it. */
#include "readers/ofi/reading.h"

enum { FIRST_RELEASE = 200, FIRST_RELEASE_WITH_COMMANDS = 206 };

/* struct smr_ep. The members are given by their distance from the pointer to the matcher. */
enum { ENDPOINT_WINDOW = 128, TO_REGION = -8, TO_PEERS = 8, TO_TRANSFERS = 32 };

/* struct smr_region and its rings */
enum { REGION_VERSION = 0, REGION_BASE = 48, REGION_INBOUND = 128, REGION_RETURNS = 152 };
enum { REGION_SIZE = 160, KNOWN_REGION_VERSION = 10 };
enum { RING_WRITTEN = 0, RING_READ = 64, RING_CAPACITY = 128, RING_MASK = 132, RING_SIZE = 136 };

/* struct smr_cmd_hdr */
enum { COMMAND_KIND = 8, COMMAND_PEER = 14, COMMAND_BYTES = 16, COMMAND_TAG = 32 };
enum { COMMAND_TRANSFER = 48, COMMAND_SIZE = 64, KIND_TAGGED = 1 };

/* struct smr_cmd_ctx, the provider's record of an unexpected message */
enum { RECORD_ENTRY = 16, RECORD_ENDPOINT = 24, RECORD_COMMAND = 40, RECORD_COPY = 48 };

/* struct smr_pend_entry */
enum { TRANSFER_IS_RECEIVE = 40, TRANSFER_COMMAND = 48, TRANSFER_BUFFERS = 56 };
enum { TRANSFER_BUFFER_COUNT = 120, TRANSFER_DONE = 160, TRANSFER_CONTEXT = 168 };
enum { TRANSFER_SIZE = 176 };

/* struct smr_map and its struct smr_peer */
enum { MAP_PEERS = 80, MOST_PEERS = 256, PEER_IS_USED = 256, PEER_ADDRESS = 264, PEER_SIZE = 288 };

/* The provider copies a command once it has taken the data, and otherwise points to the sender's.
 * That lies in shared memory, which a core may lack; the message then only has no token. */
static enum problem read_message(struct ofi_reading *reading, mqs_taddr_t entry,
                                 mqs_taddr_t address, struct network_operation *message)
{
    if (reading->release < FIRST_RELEASE_WITH_COMMANDS)
        return PROBLEM_NONE;
    struct view record = ofi_pool_entry(reading, address, RECORD_COPY);
    view_require(&record, ofi_points_to_entry(&record, RECORD_ENTRY, entry));
    view_require(&record, view_pointer(&record, RECORD_ENDPOINT) == reading->endpoint.receiver);
    mqs_taddr_t original = view_pointer(&record, RECORD_COMMAND);
    if (record.error || original == address + RECORD_COPY)
        return record.error;
    message->flags |= MPIDBG_OP_INFO_SENDER_WAITS;
    struct view command = view_at(reading->target, original, COMMAND_SIZE);
    if (view_size(&command, COMMAND_TAG) == message->tag)
        message->token = view_size(&command, COMMAND_TRANSFER);
    return PROBLEM_NONE;
}

static void read_send(struct ofi_reading *reading, struct view *transfer, bool is_marked,
                      void *context)
{
    if (!is_marked)
        return;
    network_operation_list *sends = &reading->network->sends;
    network_digest(reading->network, view_size(transfer, TRANSFER_DONE));
    if (view_bool(transfer, TRANSFER_IS_RECEIVE))
        return;
    struct view command =
        view_at(reading->target, view_pointer(transfer, TRANSFER_COMMAND), COMMAND_SIZE);
    view_require(&command, view_pointer(&command, COMMAND_TRANSFER) == transfer->address);
    uint64_t id = view_unsigned(&command, COMMAND_PEER, 2);
    view_require(&command, id < MOST_PEERS);
    if (command.error || view_unsigned(&command, COMMAND_KIND, 1) != KIND_TAGGED) {
        ofi_limit(reading, sends, command.error);
        return;
    }
    const mqs_taddr_t *map = context;
    struct view peer = view_at(reading->target, *map + MAP_PEERS + id * PEER_SIZE, PEER_SIZE);
    view_require(&peer, view_unsigned(&peer, PEER_IS_USED, 1) == 1);
    struct network_operation send =
        ofi_message(view_size(&command, COMMAND_TAG), 0, view_size(&peer, PEER_ADDRESS));
    ofi_read_buffers(transfer, TRANSFER_BUFFERS, view_size(transfer, TRANSFER_BUFFER_COUNT), &send);
    view_require(transfer, (uint64_t)send.bytes == view_size(&command, COMMAND_BYTES));
    send.request = view_pointer(transfer, TRANSFER_CONTEXT);
    send.token = transfer->address;
    ofi_limit(reading, sends, peer.error ? peer.error : transfer->error);
    if (!peer.error && !transfer->error)
        ofi_add(reading, sends, &send);
}

static enum network_inbound read_ring(struct ofi_reading *reading, struct view *region, int offset)
{
    struct view ring =
        view_at(reading->target, region->address + view_size(region, offset), RING_SIZE);
    uint64_t written = view_size(&ring, RING_WRITTEN), read = view_size(&ring, RING_READ);
    uint64_t capacity = view_unsigned(&ring, RING_CAPACITY, 4);
    if (region->error || capacity == 0 || view_unsigned(&ring, RING_MASK, 4) != capacity - 1 ||
        written - read > capacity)
        return NETWORK_INBOUND_UNKNOWN;
    network_digest(reading->network, written);
    network_digest(reading->network, read);
    return written == read ? NETWORK_INBOUND_DRAINED : NETWORK_INBOUND_PENDING;
}

/* Commands arrive in one ring, and in another a sender gets back those that have been handled. */
static void read_rings(struct ofi_reading *reading, mqs_taddr_t address)
{
    struct network *network = reading->network;
    struct view region = view_at(reading->target, address, REGION_SIZE);
    view_require(&region, view_unsigned(&region, REGION_VERSION, 1) == KNOWN_REGION_VERSION);
    view_require(&region, view_pointer(&region, REGION_BASE) == address);
    enum network_inbound commands = read_ring(reading, &region, REGION_INBOUND);
    enum network_inbound returns = read_ring(reading, &region, REGION_RETURNS);
    if (commands == NETWORK_INBOUND_PENDING || returns == NETWORK_INBOUND_PENDING)
        network->inbound = NETWORK_INBOUND_PENDING;
    if (commands == NETWORK_INBOUND_UNKNOWN || returns == NETWORK_INBOUND_UNKNOWN)
        network->progress_is_partial = true;
    /* Only the completion queue shows whether the MPI has taken all that the provider finished. */
    if (network->inbound != NETWORK_INBOUND_PENDING && !network->progress_is_partial)
        network->inbound = NETWORK_INBOUND_DRAINED;
}

enum problem ofi_read_shm(struct ofi_reading *reading)
{
    struct view endpoint = view_at(
        reading->target, reading->endpoint.receiver + OFI_UTIL_ENDPOINT_SIZE, ENDPOINT_WINDOW);
    int matcher =
        reading->release < FIRST_RELEASE ? -1 : ofi_find_shared_matcher(reading, &endpoint);
    if (matcher < 0)
        return endpoint.error ? endpoint.error : PROBLEM_UNKNOWN_BUILD;
    enum problem problem =
        ofi_read_shared_matcher(reading, view_pointer(&endpoint, matcher), read_message);
    if (problem)
        return problem;
    ofi_digest_completions(reading);
    if (reading->release < FIRST_RELEASE_WITH_COMMANDS) {
        reading->network->progress_is_partial = true;
        return PROBLEM_NONE;
    }
    read_rings(reading, view_pointer(&endpoint, matcher + TO_REGION));
    mqs_taddr_t peers = view_pointer(&endpoint, matcher + TO_PEERS);
    ofi_limit(reading, &reading->network->sends,
              ofi_visit_pool(reading, view_pointer(&endpoint, matcher + TO_TRANSFERS),
                             TRANSFER_SIZE, TRANSFER_COMMAND, read_send, &peers));
    return PROBLEM_NONE;
}
