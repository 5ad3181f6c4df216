/* struct util_srx_ctx, the matcher that shm and rxm share from libfabric 2 on. */
#include "readers/ofi/reading.h"

enum {
    MATCHER_CONTEXT = 8,
    MATCHER_NEXT_NUMBER = 152,
    MATCHER_ANY_SOURCE = 176,
    MATCHER_UNTAGGED_BY_SOURCE = 192,
    MATCHER_BY_SOURCE = 8400,
    MATCHER_FROM_UNKNOWN = 16624,
    MATCHER_SENDERS = 16640,
    MATCHER_SENDER_ARRAY = 16656,
    MATCHER_SIZE = MATCHER_SENDER_ARRAY + OFI_ARRAY_ITEM_SIZE + 8
};

/* struct util_unexp_peer */
enum { SENDER_MESSAGES = 32, SENDER_SIZE = 56 };

/* struct util_rx_entry, which its first four buffers follow */
enum {
    ENTRY_LINKS_SIZE = 16,
    ENTRY_PEER = 24,
    ENTRY_BYTES = 32,
    ENTRY_TAG = 40,
    ENTRY_IMMEDIATE = 48,
    ENTRY_FLAGS = 56,
    ENTRY_CONTEXT = 64,
    ENTRY_BUFFER_COUNT = 72,
    ENTRY_RECORD = 88,
    ENTRY_BUFFER_POINTER = 104,
    ENTRY_NUMBER = 112,
    ENTRY_IGNORE = 120,
    ENTRY_BUFFERS = 136,
    ENTRY_SIZE = 200
};

int ofi_find_shared_matcher(struct ofi_reading *reading, struct view *endpoint)
{
    for (int offset = 0; offset + 8 <= (int)endpoint->size && !endpoint->error; offset += 8) {
        mqs_taddr_t address = view_pointer(endpoint, offset);
        if (!ofi_is_object(reading->target, address, OFI_CLASS_SHARED_RECEIVE_CONTEXT))
            continue;
        struct view object = view_at(reading->target, address, MATCHER_CONTEXT + 8);
        if (view_pointer(&object, MATCHER_CONTEXT) == address)
            return offset;
    }
    return -1;
}

/* Providers know an entry by its public part, which from 2.3 on no longer includes the links. */
bool ofi_points_to_entry(struct view *record, int offset, mqs_taddr_t entry)
{
    mqs_taddr_t pointer = view_pointer(record, offset);
    return pointer == entry || pointer == entry + ENTRY_LINKS_SIZE;
}

static struct view entry_at(struct ofi_reading *reading, mqs_taddr_t address)
{
    struct view entry = ofi_pool_entry(reading, address, ENTRY_SIZE);
    view_require(&entry, view_pointer(&entry, ENTRY_BUFFER_POINTER) == address + ENTRY_BUFFERS);
    view_require(&entry, view_size(&entry, ENTRY_FLAGS) & OFI_TAGGED);
    return entry;
}

static void read_receives(struct ofi_reading *reading, struct ofi_list queue, uint64_t source)
{
    while (queue.node) {
        struct view entry = entry_at(reading, queue.node);
        view_require(&entry, view_size(&entry, ENTRY_PEER) == source);
        struct network_operation receive =
            ofi_receive(view_size(&entry, ENTRY_TAG), view_size(&entry, ENTRY_IGNORE), source,
                        view_pointer(&entry, ENTRY_CONTEXT));
        ofi_read_buffers(&entry, ENTRY_BUFFERS, view_size(&entry, ENTRY_BUFFER_COUNT), &receive);
        if (ofi_list_step(&queue, &entry, 0))
            ofi_hold_receive(reading, view_size(&entry, ENTRY_NUMBER), &receive);
    }
    ofi_limit(reading, &reading->network->posted, queue.error);
}

static void read_messages(struct ofi_reading *reading, struct ofi_list queue,
                          ofi_message_reader *read_message)
{
    network_operation_list *unexpected = &reading->network->unexpected;
    while (queue.node) {
        struct view entry = entry_at(reading, queue.node);
        struct network_operation message =
            ofi_message(view_size(&entry, ENTRY_TAG), view_size(&entry, ENTRY_BYTES),
                        view_size(&entry, ENTRY_PEER));
        if (view_size(&entry, ENTRY_FLAGS) & OFI_HAS_IMMEDIATE)
            message.immediate = view_signed(&entry, ENTRY_IMMEDIATE, 8);
        if (!entry.error)
            entry.error =
                read_message(reading, entry.address, view_pointer(&entry, ENTRY_RECORD), &message);
        if (ofi_list_step(&queue, &entry, 0))
            ofi_add(reading, unexpected, &message);
    }
    ofi_limit(reading, unexpected, queue.error);
}

enum problem ofi_read_shared_matcher(struct ofi_reading *reading, mqs_taddr_t address,
                                     ofi_message_reader *read_message)
{
    struct network *network = reading->network;
    struct view matcher = view_at(reading->target, address, MATCHER_SIZE);
    if (matcher.error)
        return matcher.error;
    if (view_size(&matcher, MATCHER_UNTAGGED_BY_SOURCE + OFI_ARRAY_ITEM_SIZE) != 16 ||
        view_size(&matcher, MATCHER_BY_SOURCE + OFI_ARRAY_ITEM_SIZE) != 16 ||
        view_size(&matcher, MATCHER_SENDER_ARRAY + OFI_ARRAY_ITEM_SIZE) != SENDER_SIZE)
        return PROBLEM_UNKNOWN_BUILD;
    ofi_begin_lists(reading);
    network_digest(network, view_size(&matcher, MATCHER_NEXT_NUMBER));

    read_receives(reading, ofi_slist(&matcher, MATCHER_ANY_SOURCE), UINT64_MAX);
    ofi_limit(reading, &network->posted,
              ofi_visit_queues(reading, &matcher, MATCHER_BY_SOURCE, read_receives));
    ofi_add_held_receives(reading);

    /* An any-source receive searches them in this order. */
    read_messages(reading, ofi_dlist(&matcher, MATCHER_FROM_UNKNOWN), read_message);
    struct ofi_list senders = ofi_dlist(&matcher, MATCHER_SENDERS);
    while (senders.node) {
        struct view sender = view_at(reading->target, senders.node, SENDER_SIZE);
        if (ofi_list_step(&senders, &sender, 0))
            read_messages(reading, ofi_slist(&sender, SENDER_MESSAGES), read_message);
    }
    ofi_limit(reading, &network->unexpected, senders.error);
    return PROBLEM_NONE;
}
