/* UCX's matcher: the receives that wait for a message, and the messages that wait for a receive. */
#include "readers/model.h"
#include "readers/sort.h"
#include "readers/ucx/reading.h"

/* ucp_request_queue_t. The tail points at the last element's link, or at the head if there is none;
 * neither the last link nor an empty queue's head means anything. */
enum { QUEUE_HEAD = 0, QUEUE_TAIL = 8, QUEUE_SIZE = 24 };

/* Receives with a full mask are spread over queues by their tag. */
enum { EXACT_QUEUES = 1024, HASH_MODULUS = 1021, WILDCARD_QUEUE = -1 };

/* ucp_recv_desc_t: its link in the list of all, and its flags. */
enum { DESCRIPTOR_LINK = 16, LINK_PREVIOUS = 0, LINK_NEXT = 8 };
enum { IS_EAGER = 0x02, IS_WHOLE = 0x04, IS_SYNCHRONOUS = 0x08, IS_RENDEZVOUS = 0x40 };

/* The header that follows a descriptor. Each kind begins with the tag. */
struct header {
    unsigned flags;
    unsigned size;
    int message_bytes; /* where the message's size is; 0 if the whole message follows */
    int token;         /* where the id of the sender's request is; 0 if the sender does not wait */
};

static const struct header headers[] = {
    {IS_EAGER | IS_WHOLE, 8, 0, 0},                    /* ucp_eager_hdr_t */
    {IS_EAGER | IS_WHOLE | IS_SYNCHRONOUS, 24, 0, 16}, /* ucp_eager_sync_hdr_t */
    {IS_EAGER, 24, 8, 0},                              /* ucp_eager_first_hdr_t */
    {IS_EAGER | IS_SYNCHRONOUS, 40, 8, 32},            /* ucp_eager_sync_first_hdr_t */
    {IS_RENDEZVOUS, 41, 32, 16},                       /* ucp_rndv_rts_hdr_t */
};

enum { LONGEST_HEADER = 41 };

struct numbered_receive {
    uint64_t number;
    struct network_operation operation;
};
typedef LIST_OF(struct numbered_receive) numbered_list;

static struct view exact_queues(struct ucx *ucx)
{
    return view_array(ucx->target, view_pointer(&ucx->matcher, ucx->layout.matcher.exact_queues),
                      EXACT_QUEUES, QUEUE_SIZE);
}

/* Nothing else looks like the table of queues, in which each empty one points at itself. A million
 * receives may leave none empty, but then there are as many receives as queues. */
bool ucx_fits_matcher(struct ucx *ucx)
{
    struct view queues = exact_queues(ucx);
    uint64_t in_use = 0;
    for (int64_t at = 0; (size_t)at < queues.size && !queues.error; at += QUEUE_SIZE)
        in_use += view_pointer(&queues, at + QUEUE_TAIL) != queues.address + at;
    return !queues.error &&
           in_use <= view_unsigned(&ucx->matcher, ucx->layout.matcher.posted_count, 4) + 1;
}

static int queue_of(const struct network_operation *receive)
{
    if (receive->mask != UINT64_MAX)
        return WILDCARD_QUEUE;
    return (int)((uint32_t)receive->tag % HASH_MODULUS ^ (receive->tag >> 32) % HASH_MODULUS);
}

static enum problem read_queue(struct ucx *ucx, struct view *owner, int64_t offset, int index,
                               numbered_list *receives)
{
    const struct ucx_layout *layout = &ucx->layout;
    uint64_t limit = view_size(&ucx->matcher, layout->matcher.next_number), lowest = 0;
    mqs_taddr_t link = owner->address + offset, tail = view_pointer(owner, offset + QUEUE_TAIL);
    mqs_taddr_t next = view_pointer(owner, offset + QUEUE_HEAD);
    while (link != tail && !owner->error) {
        link = next;
        struct view request =
            view_at(ucx->target, link - layout->receive.link, layout->request.size);
        struct network_operation operation = ucx_receive(ucx, &request);
        uint64_t number = view_size(&request, layout->receive.number);
        uint64_t flags = view_unsigned(&request, layout->request.flags, 4);
        /* Numbers rise along a queue, which also ends a walk round a loop. */
        view_require(&request, number >= lowest && number < limit &&
                                   queue_of(&operation) == index && (flags & UCX_TAG_RECEIVE) &&
                                   !(flags & (UCX_COMPLETED | UCX_OFFLOADED)));
        next = view_pointer(&request, layout->receive.link);
        if (request.error)
            return request.error;
        if (receives->count >= MODEL_MAX_OBJECTS)
            return PROBLEM_TOO_LARGE;
        struct numbered_receive *receive = list_append(&ucx->target->scratch, receives);
        if (!receive)
            return PROBLEM_NO_MEMORY;
        if (ucx->use.stacks != UCX_NO_STACK && !(flags & UCX_HAS_CALLBACK) &&
            address_map_find(&ucx->pooled, request.address) < 0)
            operation.flags |= MPIDBG_OP_INFO_BLOCKING;
        *receive = (struct numbered_receive){number, operation};
        address_map_add(&ucx->target->scratch, &ucx->posted, request.address, 0);
        lowest = number + 1;
    }
    return owner->error;
}

static int compare_numbers(const void *first, const void *second)
{
    const struct numbered_receive *a = first, *b = second;
    return COMPARE(a->number, b->number);
}

void ucx_read_posted(struct ucx *ucx)
{
    const struct ucx_layout *layout = &ucx->layout;
    network_operation_list *posted = &ucx->network->posted;
    numbered_list receives = {0};
    ucx_limit(
        ucx, posted,
        read_queue(ucx, &ucx->matcher, layout->matcher.wildcard_queue, WILDCARD_QUEUE, &receives));
    struct view queues = exact_queues(ucx);
    for (int i = 0; i < EXACT_QUEUES; i++)
        ucx_limit(ucx, posted, read_queue(ucx, &queues, (int64_t)i * QUEUE_SIZE, i, &receives));
    if (receives.count != view_unsigned(&ucx->matcher, layout->matcher.posted_count, 4))
        ucx_limit(ucx, posted, PROBLEM_DAMAGED);
    address_map_seal(&ucx->posted);

    sort_items(receives.items, receives.count, sizeof *receives.items, compare_numbers);
    for (size_t i = 0; i < receives.count; i++)
        if (!network_add(ucx->target, ucx->network, posted, &receives.items[i].operation))
            posted->extent = EXTENT_PARTIAL;
}

static const struct header *header_of(const struct ucx *ucx, struct view *descriptor)
{
    uint64_t flags = view_unsigned(descriptor, ucx->layout.descriptor.flags, 2) &
                     (IS_EAGER | IS_WHOLE | IS_SYNCHRONOUS | IS_RENDEZVOUS);
    uint64_t size = view_unsigned(descriptor, ucx->layout.descriptor.header_size, 4);
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        if (headers[i].flags == flags && headers[i].size == size)
            return &headers[i];
    return NULL;
}

static enum problem read_message(struct ucx *ucx, struct view *descriptor)
{
    const struct header *kind = header_of(ucx, descriptor);
    uint64_t length = view_unsigned(descriptor, ucx->layout.descriptor.length, 4);
    if (!kind || length < kind->size)
        return descriptor->error ? descriptor->error : PROBLEM_DAMAGED;
    struct view header = view_at(ucx->target, descriptor->address + descriptor->size, kind->size);
    struct network_operation message = network_blank_operation();
    message.has_tag = true;
    message.tag = view_size(&header, 0);
    message.bytes = (int64_t)(kind->message_bytes ? view_size(&header, kind->message_bytes)
                                                  : length - kind->size);
    message.token = kind->token ? view_size(&header, kind->token) : 0;
    message.flags = (kind->token ? MPIDBG_OP_INFO_SENDER_WAITS : 0) |
                    (kind->flags & IS_SYNCHRONOUS ? MPIDBG_OP_INFO_SYNCHRONOUS : 0);
    view_require(&header, message.bytes >= 0);
    if (header.error)
        return header.error;
    network_digest(ucx->network, descriptor->address);
    return network_add(ucx->target, ucx->network, &ucx->network->unexpected, &message)
               ? PROBLEM_NONE
               : ucx->network->problem;
}

void ucx_read_unexpected(struct ucx *ucx)
{
    int offset = ucx->layout.matcher.unexpected, size = ucx->layout.descriptor.size;
    mqs_taddr_t head = ucx->matcher.address + offset, previous = head;
    mqs_taddr_t link = view_pointer(&ucx->matcher, offset + LINK_NEXT);
    enum problem problem = ucx->matcher.error;
    while (!problem && link != head) {
        view_at(ucx->target, link - DESCRIPTOR_LINK, size + LONGEST_HEADER); /* in one fetch */
        struct view descriptor = view_at(ucx->target, link - DESCRIPTOR_LINK, size);
        /* No loop can satisfy this, since one of its members has two predecessors. */
        view_require(&descriptor,
                     view_pointer(&descriptor, DESCRIPTOR_LINK + LINK_PREVIOUS) == previous);
        problem = read_message(ucx, &descriptor);
        previous = link;
        link = view_pointer(&descriptor, DESCRIPTOR_LINK + LINK_NEXT);
    }
    if (!problem && view_pointer(&ucx->matcher, offset + LINK_PREVIOUS) != previous)
        problem = PROBLEM_DAMAGED;
    ucx_limit(ucx, &ucx->network->unexpected, problem);
}

enum problem ucx_read_probed(struct target *target, struct ucx_worker worker,
                             const struct ucx_use *use, mqs_taddr_t handle,
                             struct network_operation *message)
{
    struct network network = {0};
    struct ucx ucx = {
        .target = target, .network = &network, .use = *use, .context = worker.context};
    if (!ucx_find_layout(&ucx, worker.address))
        return PROBLEM_UNKNOWN_BUILD;
    struct view descriptor = view_at(target, handle, ucx.layout.descriptor.size);
    enum problem problem = read_message(&ucx, &descriptor);
    if (!problem && network.unexpected.count == 0)
        return PROBLEM_NO_MEMORY;
    if (!problem)
        *message = network.unexpected.items[0];
    return problem;
}
