/* The sockets provider, which MPICH chooses where it finds no better one. It takes in every
 * message whole, matched or not, so no send waits for a match. It does not number its receives. */
#include "readers/ofi/reading.h"

/* struct sock_rx_ctx */
enum { CONTEXT_COMPLETIONS = 152, CONTEXT_POSTED = 304, CONTEXT_UNEXPECTED = 320 };
enum { CONTEXT_SIZE = 336 };

/* struct sock_rx_entry */
enum {
    ENTRY_IS_UNEXPECTED = 8,
    ENTRY_IS_BUSY = 9,
    ENTRY_IS_CLAIMED = 10,
    ENTRY_IS_COMPLETE = 11,
    ENTRY_IS_TAGGED = 12,
    ENTRY_DONE = 16,
    ENTRY_BYTES = 24,
    ENTRY_FLAGS = 32,
    ENTRY_CONTEXT = 40,
    ENTRY_PEER = 48,
    ENTRY_IMMEDIATE = 56,
    ENTRY_TAG = 64,
    ENTRY_IGNORE = 72,
    ENTRY_BUFFER = 88,
    ENTRY_FIRST_LENGTH = 96,
    ENTRY_LINKS = 280,
    ENTRY_SIZE = 296
};

/* The ring of source addresses in a struct sock_cq, which grows with each success. */
enum { QUEUE_CAPACITY = 96, QUEUE_MASK = 104, QUEUE_WRITTEN = 120, QUEUE_SIZE = 128 };

static struct view entry_of(struct ofi_reading *reading, mqs_taddr_t links, bool is_unexpected)
{
    struct view entry = ofi_heap_entry(reading, links - ENTRY_LINKS, ENTRY_SIZE);
    view_require(&entry, view_unsigned(&entry, ENTRY_IS_UNEXPECTED, 1) == is_unexpected);
    network_digest(reading->network, view_size(&entry, ENTRY_DONE));
    return entry;
}

/* A receive stays in the list while its message is being copied. */
static void read_receives(struct ofi_reading *reading, struct ofi_list queue)
{
    network_operation_list *posted = &reading->network->posted;
    while (queue.node) {
        struct view entry = entry_of(reading, queue.node, false);
        struct network_operation receive =
            ofi_receive(view_size(&entry, ENTRY_TAG), view_size(&entry, ENTRY_IGNORE),
                        view_size(&entry, ENTRY_PEER), view_pointer(&entry, ENTRY_CONTEXT));
        receive.bytes = view_signed(&entry, ENTRY_BYTES, 8);
        view_require(&entry, receive.bytes >= 0);
        if (view_signed(&entry, ENTRY_FIRST_LENGTH, 8) == receive.bytes)
            receive.buffer = view_pointer(&entry, ENTRY_BUFFER);
        bool is_waiting =
            !view_bool(&entry, ENTRY_IS_BUSY) && !view_bool(&entry, ENTRY_IS_COMPLETE);
        if (ofi_list_step(&queue, &entry, ENTRY_LINKS) && view_bool(&entry, ENTRY_IS_TAGGED) &&
            is_waiting)
            ofi_add(reading, posted, &receive);
    }
    ofi_limit(reading, posted, queue.error);
}

/* A message can be matched only once all of it has arrived. */
static void read_messages(struct ofi_reading *reading, struct ofi_list queue)
{
    network_operation_list *unexpected = &reading->network->unexpected;
    while (queue.node) {
        struct view entry = entry_of(reading, queue.node, true);
        struct network_operation message =
            ofi_message(view_size(&entry, ENTRY_TAG), view_size(&entry, ENTRY_BYTES),
                        view_size(&entry, ENTRY_PEER));
        if (view_size(&entry, ENTRY_FLAGS) & OFI_HAS_IMMEDIATE)
            message.immediate = view_signed(&entry, ENTRY_IMMEDIATE, 8);
        if (!ofi_list_step(&queue, &entry, ENTRY_LINKS))
            break;
        if (!view_bool(&entry, ENTRY_IS_COMPLETE))
            reading->network->inbound = NETWORK_INBOUND_PENDING;
        else if (view_bool(&entry, ENTRY_IS_TAGGED) && !view_bool(&entry, ENTRY_IS_CLAIMED))
            ofi_add(reading, unexpected, &message);
    }
    ofi_limit(reading, unexpected, queue.error);
}

enum problem ofi_read_sockets(struct ofi_reading *reading)
{
    struct view context = view_at(reading->target, reading->endpoint.receiver, CONTEXT_SIZE);
    struct view queue = view_at(reading->target, reading->endpoint.completions, QUEUE_SIZE);
    if (context.error || queue.error)
        return context.error ? context.error : queue.error;
    if (view_size(&context, 0) != OFI_CLASS_RECEIVE_CONTEXT ||
        view_pointer(&context, CONTEXT_COMPLETIONS) != queue.address ||
        view_size(&queue, QUEUE_MASK) + 1 != view_size(&queue, QUEUE_CAPACITY))
        return PROBLEM_UNKNOWN_BUILD;
    ofi_begin_lists(reading);
    read_receives(reading, ofi_dlist(&context, CONTEXT_POSTED));
    read_messages(reading, ofi_dlist(&context, CONTEXT_UNEXPECTED));
    network_digest(reading->network, view_size(&queue, QUEUE_WRITTEN));
    /* The bytes that a send has put on the wire are not seen. */
    reading->network->progress_is_partial = true;
    return PROBLEM_NONE;
}
