/* The rxm provider, which matches tagged messages above the connections of tcp or verbs. A large
 * message is announced by a packet, and its data stay with the sender until a receive matches. */
#include "readers/ofi/reading.h"

enum { FIRST_RELEASE = 200 };

/* struct rxm_ep. The pointer to the matcher comes after an index of the connections. */
enum { CONNECTION_INDEX_SIZE = 12288, ENDPOINT_WINDOW = 448, TO_SEND_POOL = 128 };

/* struct rxm_pkt */
enum { PACKET_TYPE = 1, PACKET_ID = 16, PACKET_KIND = 34, PACKET_BYTES = 40, PACKET_TAG = 56 };
enum { PACKET_SIZE = 64, TYPE_ANNOUNCEMENT = 2, KIND_TAGGED = 1 };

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

static enum problem read_message(struct ofi_reading *reading, mqs_taddr_t entry,
                                 mqs_taddr_t address, struct network_operation *message)
{
    struct view record = ofi_pool_entry(reading, address, RECORD_PACKET + PACKET_SIZE);
    view_require(&record, view_pointer(&record, RECORD_ENDPOINT) == reading->endpoint.receiver);
    view_require(&record, ofi_points_to_entry(&record, RECORD_ENTRY, entry));
    view_require(&record, view_size(&record, RECORD_PACKET + PACKET_TAG) == message->tag);
    if (is_announcement(&record, RECORD_PACKET)) {
        message->flags |= MPIDBG_OP_INFO_SENDER_WAITS;
        message->token = token_of(&record, RECORD_PACKET);
    }
    return record.error;
}

/* The provider does not keep the destination of such a send. */
static void read_send(struct ofi_reading *reading, struct view *record, void *context)
{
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

enum problem ofi_read_rxm(struct ofi_reading *reading)
{
    mqs_taddr_t window =
        reading->endpoint.receiver + OFI_UTIL_ENDPOINT_SIZE + CONNECTION_INDEX_SIZE;
    if (reading->release < FIRST_RELEASE)
        return PROBLEM_UNKNOWN_BUILD;
    struct view endpoint = view_at(reading->target, window, ENDPOINT_WINDOW);
    int matcher = ofi_find_shared_matcher(reading, &endpoint);
    if (matcher < 0)
        return endpoint.error ? endpoint.error : PROBLEM_UNKNOWN_BUILD;
    enum problem problem =
        ofi_read_shared_matcher(reading, view_pointer(&endpoint, matcher), read_message);
    if (problem)
        return problem;
    ofi_limit(reading, &reading->network->sends,
              ofi_visit_pool(reading, view_pointer(&endpoint, matcher + TO_SEND_POOL),
                             SEND_PACKET + PACKET_SIZE, SEND_FLAGS, read_send, NULL));
    ofi_digest_completions(reading);
    /* The bytes that move on the connections below are not seen. */
    reading->network->progress_is_partial = true;
    return PROBLEM_NONE;
}
