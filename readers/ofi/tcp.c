/* The tcp provider, from libfabric 1.18 on. It has one matcher, and a connection to each peer that
 * it has talked to. It saves only so many unexpected messages from a peer. Of the next one it reads
 * the header, and then nothing more from that socket until a receive matches. */
#include "readers/address_map.h"
#include "readers/ofi/reading.h"

/* struct xnet_rdm, whose index of connections follows its pointer to the matcher */
enum { ENDPOINT_WINDOW = 128, INDEX_CHUNK_ITEMS = 1024 };

/* struct xnet_srx */
enum {
    MATCHER_UNTAGGED = 88,
    MATCHER_ANY_SOURCE = 104,
    MATCHER_BY_SOURCE = 120,
    MATCHER_SAVED = 8328,
    MATCHER_NEXT_NUMBER = 16544,
    MATCHER_ENDPOINT = 16568,
    MATCHER_SIZE = 16576
};

/* struct xnet_saved_msg, counted from its links. In 1.18 a pointer comes before those. */
enum { SAVED_QUEUE = 16, SAVED_COUNT = 32, SAVED_SIZE = 40 };

/* struct xnet_xfer_entry */
enum {
    ENTRY_BUFFER_COUNT = 16,
    ENTRY_BUFFERS = 24,
    ENTRY_COMPLETIONS = 112,
    ENTRY_NUMBER = 128,
    ENTRY_TAG = 136,
    ENTRY_IGNORE = 144,
    ENTRY_PEER = 152,
    ENTRY_FLAGS = 160,
    ENTRY_CONTROL = 168,
    ENTRY_CONTEXT = 176,
    ENTRY_HEADER = 192,
    ENTRY_SIZE = 232
};
enum { CONTROL_SAVED = 1 << 8, CONTROL_AWAITS_MATCH = 1 << 11 };

/* The header of a message on the wire. The immediate data, the tag and, in an announcement, the
 * length of the message follow it. */
enum { HEADER_KIND = 1, HEADER_FLAGS = 2, HEADER_LENGTH = 6, HEADER_TOTAL = 8, HEADER_SIZE = 16 };
enum { HEADER_HAS_IMMEDIATE = 1, LONGEST_HEADER = 120 };
enum { KIND_TAGGED = 1, KIND_ANNOUNCEMENT = 5, KIND_ANNOUNCED_DATA = 7 };

/* struct xnet_conn, and struct util_peer_addr */
enum { CONNECTION_STREAM = 0, CONNECTION_ENDPOINT = 8, CONNECTION_PEER = 16, CONNECTION_SIZE = 24 };
enum { PEER_ADDRESS = 8, PEER_SIZE = 16 };

/* The part of a struct xnet_ep that begins with the header which is being received. It follows
 * two buffers of 9,000 bytes, and is found from its pointer to the matcher. */
enum {
    STREAM_HEADER_LENGTH = 120,
    STREAM_HEADER_DONE = 128,
    STREAM_LEFT_TO_RECEIVE = 136,
    STREAM_CLAIM = 160,
    STREAM_LEFT_TO_SEND = 168,
    STREAM_SENDING = 176,
    STREAM_STALLED = 184,
    STREAM_TO_SEND = 216,
    STREAM_AWAITING_RECEIPT = 248,
    STREAM_AWAITING_KERNEL = 264,
    STREAM_ANNOUNCED = 296,
    STREAM_MATCHER_WITHOUT_ANNOUNCEMENTS = 312,
    STREAM_MATCHER = 344
};
enum { STREAM_SEARCH_FROM = OFI_UTIL_ENDPOINT_SIZE + 18000, STREAM_SEARCH_SIZE = 640 };

/* An ofi_byte_idx has this many slots, each a pointer and a number that is -1 while it is used. */
enum { ANNOUNCED_SLOTS = 256, SLOT_SIZE = 16 };

struct tcp {
    struct ofi_reading *reading;
    struct view matcher;
    int stream_start;   /* of the part above in a struct xnet_ep, or 0 until it is known */
    int stream_matcher; /* one of the two STREAM_MATCHER offsets */
    bool is_stalled;    /* It has stopped reading from some peer. */
};

static const char saved_too_many[] =
    "libfabric's tcp provider has stopped reading from a peer whose unexpected messages are too "
    "many or too large to save, so that peer's later messages cannot be seen";

static int kind_of(struct view *view, int header)
{
    return (int)view_unsigned(view, header + HEADER_KIND, 1);
}

static bool is_tagged(struct view *view, int header)
{
    return kind_of(view, header) == KIND_TAGGED || kind_of(view, header) == KIND_ANNOUNCEMENT;
}

static struct network_operation read_header(struct view *view, int header, uint64_t peer)
{
    bool has_immediate = view_unsigned(view, header + HEADER_FLAGS, 2) & HEADER_HAS_IMMEDIATE;
    int tag = header + HEADER_SIZE + (has_immediate ? 8 : 0);
    uint64_t bytes =
        view_size(view, header + HEADER_TOTAL) - view_unsigned(view, header + HEADER_LENGTH, 1);
    if (kind_of(view, header) == KIND_ANNOUNCEMENT)
        bytes = view_size(view, tag + 8);
    struct network_operation message = ofi_message(view_size(view, tag), bytes, peer);
    if (has_immediate)
        message.immediate = view_signed(view, header + HEADER_SIZE, 8);
    return message;
}

static struct network_operation read_message(struct view *view, int header, uint64_t peer)
{
    struct network_operation message = read_header(view, header, peer);
    view_require(view, is_tagged(view, header));
    if (kind_of(view, header) == KIND_ANNOUNCEMENT)
        message.flags |= MPIDBG_OP_INFO_SENDER_WAITS;
    return message;
}

static void read_receives(struct ofi_reading *reading, struct ofi_list queue, uint64_t source)
{
    while (queue.node) {
        struct view entry = ofi_pool_entry(reading, queue.node, ENTRY_SIZE);
        view_require(&entry, view_size(&entry, ENTRY_FLAGS) & OFI_TAGGED);
        view_require(&entry, source == UINT64_MAX || view_size(&entry, ENTRY_PEER) == source);
        struct network_operation receive =
            ofi_receive(view_size(&entry, ENTRY_TAG), view_size(&entry, ENTRY_IGNORE), source,
                        view_pointer(&entry, ENTRY_CONTEXT));
        ofi_read_buffers(&entry, ENTRY_BUFFERS, view_size(&entry, ENTRY_BUFFER_COUNT), &receive);
        if (ofi_list_step(&queue, &entry, 0))
            ofi_hold_receive(reading, view_size(&entry, ENTRY_NUMBER), &receive);
    }
    ofi_limit(reading, &reading->network->posted, queue.error);
}

/* An entry joins the queue before its header is copied, and gets its completion queue afterwards.
 * One that has a context belongs to a matched probe, and no receive can match it. */
static void read_saved(struct ofi_reading *reading, struct view *saved)
{
    network_operation_list *unexpected = &reading->network->unexpected;
    struct ofi_list queue = ofi_slist(saved, SAVED_QUEUE);
    int count = 0;
    for (; queue.node; count++) {
        struct view entry = ofi_pool_entry(reading, queue.node, ENTRY_SIZE);
        struct network_operation message =
            read_message(&entry, ENTRY_HEADER, view_size(&entry, ENTRY_PEER));
        view_require(&entry, view_unsigned(&entry, ENTRY_CONTROL, 4) & CONTROL_SAVED);
        view_require(&entry, view_pointer(&entry, ENTRY_COMPLETIONS) != 0);
        view_require(&entry, view_size(&entry, ENTRY_TAG) == message.tag);
        if (ofi_list_step(&queue, &entry, 0) && !view_pointer(&entry, ENTRY_CONTEXT))
            ofi_add(reading, unexpected, &message);
    }
    ofi_limit(reading, unexpected, queue.error);
    if (count != view_int(saved, SAVED_COUNT))
        ofi_limit(reading, unexpected, PROBLEM_DAMAGED);
}

/* Finds the peers that have saved messages, each by the address of its links. */
static enum problem list_senders(struct tcp *tcp, address_map *senders)
{
    struct target *target = tcp->reading->target;
    int size = (int)view_size(&tcp->matcher, MATCHER_SAVED + OFI_ARRAY_ITEM_SIZE);
    for (int i = 0; i < OFI_CHUNKS; i++) {
        mqs_taddr_t address = view_pointer(&tcp->matcher, MATCHER_SAVED + 8 * i);
        struct view chunk = view_array(target, address, address ? OFI_CHUNK_ITEMS : 0, size);
        if (chunk.error)
            return chunk.error;
        for (int links = size - SAVED_SIZE; links < (int)chunk.size; links += size)
            if (view_pointer(&chunk, links + SAVED_QUEUE) || view_int(&chunk, links + SAVED_COUNT))
                address_map_add(&target->scratch, senders, address + links, senders->count);
    }
    address_map_seal(senders);
    return PROBLEM_NONE;
}

/* Those peers form a ring, in the order in which an any-source receive searches them. Its head is
 * the one link that belongs to no peer. */
static enum problem read_saved_messages(struct tcp *tcp)
{
    struct target *target = tcp->reading->target;
    address_map senders = {0};
    enum problem problem = list_senders(tcp, &senders);
    if (problem || senders.count == 0)
        return problem;
    mqs_taddr_t head = senders.items[0].address;
    for (size_t i = 0; i < senders.count && address_map_find(&senders, head) >= 0; i++) {
        struct view links = view_at(target, head, 16);
        head = view_pointer(&links, 0);
    }
    struct view links = view_at(target, head, 16);
    struct ofi_list ring = ofi_dlist(&links, 0);
    size_t count = 0;
    for (; ring.node; count++) {
        struct view saved = view_at(target, ring.node, SAVED_SIZE);
        view_require(&saved, address_map_find(&senders, ring.node) >= 0);
        if (ofi_list_step(&ring, &saved, 0))
            read_saved(tcp->reading, &saved);
    }
    return ring.error || count == senders.count ? ring.error : PROBLEM_DAMAGED;
}

/* Once an announcement has left, its header is rewritten for the data, but it keeps the tag. */
static void add_send(struct ofi_reading *reading, struct view *entry, uint64_t peer, bool announced)
{
    uint64_t wanted = OFI_TAGGED | OFI_SEND;
    bool awaits_match = view_unsigned(entry, ENTRY_CONTROL, 4) & CONTROL_AWAITS_MATCH;
    if ((view_size(entry, ENTRY_FLAGS) & wanted) != wanted || awaits_match != announced)
        return;
    struct network_operation send = read_header(entry, ENTRY_HEADER, peer);
    send.request = view_pointer(entry, ENTRY_CONTEXT);
    if (kind_of(entry, ENTRY_HEADER) == KIND_ANNOUNCED_DATA && !awaits_match)
        send.state = MPIDBG_STATE_MATCHED;
    ofi_add(reading, &reading->network->sends, &send);
}

static void read_send(struct ofi_reading *reading, mqs_taddr_t address, uint64_t peer,
                      bool announced)
{
    struct view entry = ofi_pool_entry(reading, address, ENTRY_SIZE);
    add_send(reading, &entry, peer, announced);
    ofi_limit(reading, &reading->network->sends, entry.error);
}

static void read_send_queue(struct ofi_reading *reading, struct ofi_list queue, uint64_t peer)
{
    while (queue.node) {
        struct view entry = ofi_pool_entry(reading, queue.node, ENTRY_SIZE);
        if (ofi_list_step(&queue, &entry, 0))
            add_send(reading, &entry, peer, false);
    }
    ofi_limit(reading, &reading->network->sends, queue.error);
}

static void read_sends(struct tcp *tcp, struct view *stream, uint64_t peer)
{
    struct ofi_reading *reading = tcp->reading;
    if (tcp->stream_matcher == STREAM_MATCHER && view_pointer(stream, STREAM_ANNOUNCED)) {
        struct view slots = view_array(reading->target, view_pointer(stream, STREAM_ANNOUNCED),
                                       ANNOUNCED_SLOTS, SLOT_SIZE);
        for (int slot = 0; slot < (int)slots.size && !slots.error; slot += SLOT_SIZE)
            if (view_int(&slots, slot + 8) == -1 && view_pointer(&slots, slot))
                read_send(reading, view_pointer(&slots, slot), peer, true);
        ofi_limit(reading, &reading->network->sends, slots.error);
    }
    read_send_queue(reading, ofi_slist(stream, STREAM_AWAITING_RECEIPT), peer);
    read_send_queue(reading, ofi_slist(stream, STREAM_AWAITING_KERNEL), peer);
    if (view_pointer(stream, STREAM_SENDING))
        read_send(reading, view_pointer(stream, STREAM_SENDING), peer, false);
    read_send_queue(reading, ofi_slist(stream, STREAM_TO_SEND), peer);
}

static bool is_stream(struct view *stream, int start)
{
    uint64_t length = view_size(stream, start + STREAM_HEADER_LENGTH);
    return length >= HEADER_SIZE && length <= LONGEST_HEADER &&
           view_size(stream, start + STREAM_HEADER_DONE) <= length;
}

static enum problem find_stream_layout(struct tcp *tcp, mqs_taddr_t address)
{
    static const int layouts[] = {STREAM_MATCHER, STREAM_MATCHER_WITHOUT_ANNOUNCEMENTS};
    struct view window =
        view_at(tcp->reading->target, address + STREAM_SEARCH_FROM, STREAM_SEARCH_SIZE);
    for (int offset = STREAM_MATCHER; offset < STREAM_SEARCH_SIZE; offset += 8) {
        for (int i = 0; i < 2 && view_pointer(&window, offset) == tcp->matcher.address; i++) {
            if (is_stream(&window, offset - layouts[i])) {
                tcp->stream_start = STREAM_SEARCH_FROM + offset - layouts[i];
                tcp->stream_matcher = layouts[i];
                return PROBLEM_NONE;
            }
        }
    }
    return window.error ? window.error : PROBLEM_UNKNOWN_BUILD;
}

static enum problem read_stream(struct tcp *tcp, mqs_taddr_t address, uint64_t peer)
{
    struct network *network = tcp->reading->network;
    enum problem problem = tcp->stream_start ? PROBLEM_NONE : find_stream_layout(tcp, address);
    if (problem)
        return problem;
    struct view stream =
        view_at(tcp->reading->target, address + tcp->stream_start, tcp->stream_matcher + 8);
    view_require(&stream, view_pointer(&stream, tcp->stream_matcher) == tcp->matcher.address);
    if (stream.error)
        return stream.error;
    network_digest(network, view_size(&stream, STREAM_HEADER_DONE));
    network_digest(network, view_size(&stream, STREAM_LEFT_TO_RECEIVE));
    network_digest(network, view_size(&stream, STREAM_LEFT_TO_SEND));
    read_sends(tcp, &stream, peer);

    if (view_pointer(&stream, STREAM_STALLED) == stream.address + STREAM_STALLED)
        return PROBLEM_NONE;
    tcp->is_stalled = true;
    if (is_tagged(&stream, 0) && !view_pointer(&stream, STREAM_CLAIM)) {
        struct network_operation message = read_message(&stream, 0, peer);
        ofi_add(tcp->reading, &network->unexpected, &message);
    }
    return PROBLEM_NONE;
}

static enum problem read_connection(struct tcp *tcp, mqs_taddr_t address)
{
    struct target *target = tcp->reading->target;
    struct view connection = view_at(target, address, CONNECTION_SIZE);
    view_require(&connection,
                 view_pointer(&connection, CONNECTION_ENDPOINT) == tcp->reading->endpoint.receiver);
    mqs_taddr_t stream = view_pointer(&connection, CONNECTION_STREAM);
    if (!stream)
        return connection.error;
    struct view peer = view_at(target, view_pointer(&connection, CONNECTION_PEER), PEER_SIZE);
    return peer.error ? peer.error : read_stream(tcp, stream, view_size(&peer, PEER_ADDRESS));
}

/* The index is a table of chunks and one of their counts. The receiving end of a process's
 * connection to itself is kept after it. */
static enum problem read_connections(struct tcp *tcp, mqs_taddr_t address)
{
    enum { LOOPBACK = 12 * OFI_CHUNKS };
    struct target *target = tcp->reading->target;
    struct view index = view_at(target, address, LOOPBACK + 8);
    enum problem problem = index.error;
    for (int i = 0; i < OFI_CHUNKS && !problem; i++) {
        mqs_taddr_t items = view_pointer(&index, 8 * i);
        struct view chunk = view_array(target, items, items ? INDEX_CHUNK_ITEMS : 0, 8);
        problem = chunk.error;
        for (int item = 0; item < (int)chunk.size && !problem; item += 8)
            if (view_pointer(&chunk, item))
                problem = read_connection(tcp, view_pointer(&chunk, item));
    }
    if (!problem && view_pointer(&index, LOOPBACK))
        problem = read_connection(tcp, view_pointer(&index, LOOPBACK));
    return problem;
}

/* Untagged messages, such as MPICH's for windows, use up the buffer at the head of their queue. */
static void digest_untagged(struct tcp *tcp)
{
    struct network *network = tcp->reading->network;
    mqs_taddr_t head = view_pointer(&tcp->matcher, MATCHER_UNTAGGED);
    struct view entry = view_at(tcp->reading->target, head, head ? ENTRY_SIZE : 0);
    network->progress_is_partial |= entry.error != PROBLEM_NONE;
    network_digest(network, head ? view_pointer(&entry, ENTRY_BUFFERS) : 0);
}

/* Gives the address of the endpoint's pointer to the matcher, or 0. */
static mqs_taddr_t find_matcher(struct tcp *tcp, struct view *endpoint)
{
    struct target *target = tcp->reading->target;
    for (int offset = 0; offset < ENDPOINT_WINDOW; offset += 8) {
        mqs_taddr_t address = view_pointer(endpoint, offset);
        if (!ofi_is_object(target, address, OFI_CLASS_SHARED_RECEIVE_CONTEXT))
            continue;
        struct view *matcher = &tcp->matcher;
        *matcher = view_at(target, address, MATCHER_SIZE);
        uint64_t saved_size = view_size(matcher, MATCHER_SAVED + OFI_ARRAY_ITEM_SIZE);
        if (view_pointer(matcher, MATCHER_ENDPOINT) == tcp->reading->endpoint.receiver &&
            view_size(matcher, MATCHER_BY_SOURCE + OFI_ARRAY_ITEM_SIZE) == 16 &&
            (saved_size == SAVED_SIZE || saved_size == SAVED_SIZE + 8))
            return endpoint->address + offset;
    }
    return 0;
}

enum problem ofi_read_tcp(struct ofi_reading *reading)
{
    struct network *network = reading->network;
    struct tcp tcp = {.reading = reading};
    struct view endpoint = view_at(
        reading->target, reading->endpoint.receiver + OFI_UTIL_ENDPOINT_SIZE, ENDPOINT_WINDOW);
    mqs_taddr_t pointer = find_matcher(&tcp, &endpoint);
    if (endpoint.error || tcp.matcher.error)
        return endpoint.error ? endpoint.error : tcp.matcher.error;
    if (!pointer)
        return PROBLEM_UNKNOWN_BUILD;
    ofi_begin_lists(reading);
    network_digest(network, view_size(&tcp.matcher, MATCHER_NEXT_NUMBER));

    read_receives(reading, ofi_slist(&tcp.matcher, MATCHER_ANY_SOURCE), UINT64_MAX);
    ofi_limit(reading, &network->posted,
              ofi_visit_queues(reading, &tcp.matcher, MATCHER_BY_SOURCE, read_receives));
    ofi_add_held_receives(reading);

    ofi_limit(reading, &network->unexpected, read_saved_messages(&tcp));
    enum problem problem = read_connections(&tcp, pointer + 8);
    ofi_limit(reading, &network->unexpected, problem);
    ofi_limit(reading, &network->sends, problem);
    digest_untagged(&tcp);
    ofi_digest_completions(reading);
    if (tcp.is_stalled) {
        network->unexpected.extent = EXTENT_PARTIAL;
        network_note_problem(network, PROBLEM_UNREAD_MESSAGES, saved_too_many);
    }
    return PROBLEM_NONE;
}
