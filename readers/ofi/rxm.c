/* The rxm provider, which matches tagged messages above the connections of tcp or verbs. A large
 * message is announced by a packet, and its data stay with the sender until a receive matches. */
#include "readers/ofi/reading.h"

enum { FIRST_RELEASE_WITH_SHARED_MATCHER = 200 };

/* struct rxm_ep. The matcher, or from libfabric 2 on a pointer to it, comes after an index of the
 * connections. The pointer to the pool of sends is given by its distance from that. */
enum { CONNECTION_INDEX_SIZE = 12288, ENDPOINT_WINDOW = 448, OWN_MATCHER_WINDOW = 576 };
enum { SHARED_MATCHER_TO_SENDS = 128, OWN_MATCHER_TO_SENDS = -136 };

/* libfabric 1's struct rxm_recv_queue, its struct rxm_recv_entry, and its struct rxm_rx_buf */
enum { OWN_ENDPOINT = 0, OWN_KIND = 8, OWN_POSTED = 24, OWN_UNEXPECTED = 40, OWN_KIND_TAGGED = 2 };
enum { POSTED_BUFFERS = 16, POSTED_BUFFER_COUNT = 112, POSTED_PEER = 120, POSTED_CONTEXT = 128 };
enum { POSTED_TAG = 144, POSTED_IGNORE = 152, POSTED_MATCHER = 176, POSTED_SIZE = 184 };
enum { ARRIVED_LINKS = 96, ARRIVED_PEER = 112, ARRIVED_TAG = 120, ARRIVED_PACKET = 232 };

/* struct rxm_pkt */
enum { PACKET_TYPE = 1, PACKET_SEGMENT = 4, PACKET_ID = 16, PACKET_KIND = 34, PACKET_FLAGS = 36 };
enum { PACKET_BYTES = 40, PACKET_IMMEDIATE = 48, PACKET_TAG = 56, PACKET_SIZE = 64 };
enum { TYPE_SEGMENT = 1, TYPE_ANNOUNCEMENT = 2, KIND_TAGGED = 1 };

/* struct rxm_rx_buf, the provider's record of an unexpected message */
enum { RECORD_ENDPOINT = 48, RECORD_ENTRY = 104, RECORD_PACKET = 224 };

/* struct rxm_tx_buf */
enum { SEND_STATE = 32, SEND_CONTEXT = 48, SEND_FLAGS = 56, SEND_PACKET = 400 };
enum { STATE_ANNOUNCING = 6, STATE_AWAITING_READ = 7, STATE_AWAITING_ADDRESS = 8 };

/* A packet's id is the index of its send in the sender's pool, and a token must not be 0. */
static uint64_t token_of(struct view *record, int packet)
{
    return view_size(record, packet + PACKET_ID) + 1;
}

static bool is_announcement(struct view *record, int packet)
{
    return view_unsigned(record, packet + PACKET_TYPE, 1) == TYPE_ANNOUNCEMENT &&
           view_unsigned(record, packet + PACKET_KIND, 1) == KIND_TAGGED;
}

static void note_announcement(struct view *record, int packet, struct network_operation *message)
{
    if (is_announcement(record, packet)) {
        message->flags |= MPIDBG_OP_INFO_SENDER_WAITS;
        message->token = token_of(record, packet);
    }
}

static enum problem read_message(struct ofi_reading *reading, mqs_taddr_t entry,
                                 mqs_taddr_t address, struct network_operation *message)
{
    struct view record = ofi_pool_entry(reading, address, RECORD_PACKET + PACKET_SIZE);
    view_require(&record, view_pointer(&record, RECORD_ENDPOINT) == reading->endpoint.receiver);
    view_require(&record, ofi_points_to_entry(&record, RECORD_ENTRY, entry));
    view_require(&record, view_size(&record, RECORD_PACKET + PACKET_TAG) == message->tag);
    note_announcement(&record, RECORD_PACKET, message);
    return record.error;
}

/* Only a send in use is in one of these states. The provider does not keep its destination. */
static void read_send(struct ofi_reading *reading, struct view *record, bool is_marked,
                      void *context)
{
    (void)is_marked;
    (void)context;
    int state = view_int(record, SEND_STATE);
    bool awaits_match = state == STATE_ANNOUNCING || state == STATE_AWAITING_READ ||
                        state == STATE_AWAITING_ADDRESS;
    if (!awaits_match || !is_announcement(record, SEND_PACKET))
        return;
    struct network_operation send =
        ofi_message(view_size(record, SEND_PACKET + PACKET_TAG),
                    view_size(record, SEND_PACKET + PACKET_BYTES), UINT64_MAX);
    send.request = view_pointer(record, SEND_CONTEXT);
    send.token = token_of(record, SEND_PACKET);
    ofi_add(reading, &reading->network->sends, &send);
}

static void read_own_receives(struct ofi_reading *reading, struct view *endpoint, int matcher)
{
    struct ofi_list queue = ofi_dlist(endpoint, matcher + OWN_POSTED);
    while (queue.node) {
        struct view entry = ofi_heap_entry(reading, queue.node, POSTED_SIZE);
        view_require(&entry, view_pointer(&entry, POSTED_MATCHER) == endpoint->address + matcher);
        struct network_operation receive =
            ofi_receive(view_size(&entry, POSTED_TAG), view_size(&entry, POSTED_IGNORE),
                        view_size(&entry, POSTED_PEER), view_pointer(&entry, POSTED_CONTEXT));
        ofi_read_buffers(&entry, POSTED_BUFFERS, view_unsigned(&entry, POSTED_BUFFER_COUNT, 1),
                         &receive);
        if (ofi_list_step(&queue, &entry, 0))
            ofi_add(reading, &reading->network->posted, &receive);
    }
    ofi_limit(reading, &reading->network->posted, queue.error);
}

/* Each segment of a message has its own place in this queue. */
static void read_own_messages(struct ofi_reading *reading, struct view *endpoint, int matcher)
{
    enum { PACKET = ARRIVED_PACKET };
    struct ofi_list queue = ofi_dlist(endpoint, matcher + OWN_UNEXPECTED);
    while (queue.node) {
        struct view record =
            ofi_pool_entry(reading, queue.node - ARRIVED_LINKS, PACKET + PACKET_SIZE);
        struct network_operation message =
            ofi_message(view_size(&record, ARRIVED_TAG), view_size(&record, PACKET + PACKET_BYTES),
                        view_size(&record, ARRIVED_PEER));
        view_require(&record, view_pointer(&record, RECORD_ENDPOINT) == reading->endpoint.receiver);
        view_require(&record, view_size(&record, PACKET + PACKET_TAG) == message.tag);
        if (view_unsigned(&record, PACKET + PACKET_FLAGS, 4) & OFI_HAS_IMMEDIATE)
            message.immediate = view_signed(&record, PACKET + PACKET_IMMEDIATE, 8);
        note_announcement(&record, PACKET, &message);
        bool is_continuation = view_unsigned(&record, PACKET + PACKET_TYPE, 1) == TYPE_SEGMENT &&
                               view_int(&record, PACKET + PACKET_SEGMENT) != 0;
        if (ofi_list_step(&queue, &record, ARRIVED_LINKS) && !is_continuation)
            ofi_add(reading, &reading->network->unexpected, &message);
    }
    ofi_limit(reading, &reading->network->unexpected, queue.error);
}

/* Both read the receives and the messages, and give the pool of sends. */
static enum problem read_own_matcher(struct ofi_reading *reading, mqs_taddr_t window,
                                     mqs_taddr_t *sends)
{
    struct view endpoint = view_at(reading->target, window, OWN_MATCHER_WINDOW);
    for (int at = -OWN_MATCHER_TO_SENDS; at + OWN_UNEXPECTED + 16 <= OWN_MATCHER_WINDOW; at += 8) {
        if (view_pointer(&endpoint, at + OWN_ENDPOINT) != reading->endpoint.receiver ||
            view_int(&endpoint, at + OWN_KIND) != OWN_KIND_TAGGED)
            continue;
        ofi_begin_lists(reading);
        read_own_receives(reading, &endpoint, at);
        read_own_messages(reading, &endpoint, at);
        *sends = view_pointer(&endpoint, at + OWN_MATCHER_TO_SENDS);
        return PROBLEM_NONE;
    }
    return endpoint.error ? endpoint.error : PROBLEM_UNKNOWN_BUILD;
}

static enum problem read_shared_matcher(struct ofi_reading *reading, mqs_taddr_t window,
                                        mqs_taddr_t *sends)
{
    struct view endpoint = view_at(reading->target, window, ENDPOINT_WINDOW);
    int at = ofi_find_shared_matcher(reading, &endpoint);
    if (at < 0)
        return endpoint.error ? endpoint.error : PROBLEM_UNKNOWN_BUILD;
    enum problem problem =
        ofi_read_shared_matcher(reading, view_pointer(&endpoint, at), read_message);
    *sends = view_pointer(&endpoint, at + SHARED_MATCHER_TO_SENDS);
    return problem;
}

enum problem ofi_read_rxm(struct ofi_reading *reading)
{
    mqs_taddr_t sends = 0;
    mqs_taddr_t window =
        reading->endpoint.receiver + OFI_UTIL_ENDPOINT_SIZE + CONNECTION_INDEX_SIZE;
    enum problem problem = reading->release < FIRST_RELEASE_WITH_SHARED_MATCHER
                               ? read_own_matcher(reading, window, &sends)
                               : read_shared_matcher(reading, window, &sends);
    if (problem)
        return problem;
    ofi_limit(
        reading, &reading->network->sends,
        ofi_visit_pool(reading, sends, SEND_PACKET + PACKET_SIZE, SEND_FLAGS, read_send, NULL));
    ofi_digest_completions(reading);
    /* The bytes that move on the connections below are not seen. */
    reading->network->progress_is_partial = true;
    return PROBLEM_NONE;
}
