/* The worker's transports, and whether a message has arrived on one and is yet to be handled. */
#include "readers/ucx/reading.h"

#include <string.h>

enum { MOST_INTERFACES = 256, NAME_WIDTH = 10 }; /* UCT_TL_NAME_MAX */

/* uct_iface_attr_t.cap.flags: active messages, which carry all tagged ones; and tag offload. */
#define CARRIES_MESSAGES UINT64_C(0x7)
#define MATCHES_TAGS (UINT64_C(0xf) << 50)

/* A ring's control block begins with its count of entries written. The top bit asks for a signal.
 */
#define WRITTEN_COUNT (UINT64_MAX >> 1)
enum { LARGEST_CONTROL_BLOCK = 1024, LARGEST_RING = 1 << 30 };

static bool is_transport_name(const char *name)
{
    return name[0] >= 'a' && name[0] <= 'z' && name[1] &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

bool ucx_list_interfaces(struct ucx *ucx)
{
    const struct ucx_layout *layout = &ucx->layout;
    struct target *target = ucx->target;
    int count = view_int(&ucx->worker, layout->worker.interface_count);
    if (count < 1 || count > MOST_INTERFACES)
        return false;
    struct view context = view_at(target, ucx->context + layout->context.resources, UCX_WORD);
    struct view array =
        view_array(target, view_pointer(&ucx->worker, layout->worker.interfaces), count, UCX_WORD);
    ucx->interfaces.count = 0;
    for (int64_t i = 0; i < count; i++) {
        struct view view =
            view_at(target, view_pointer(&array, i * UCX_WORD), layout->interface.resource + 1);
        uint64_t index = view_unsigned(&view, layout->interface.resource, 1);
        struct view name =
            view_at(target, view_pointer(&context, 0) + index * layout->resource.size, NAME_WIDTH);
        struct ucx_interface *interface = list_append(&target->scratch, &ucx->interfaces);
        if (!interface)
            return false;
        interface->address = view_pointer(&view, 0);
        interface->capabilities = view_size(&view, layout->interface.capabilities);
        view_text(&name, 0, NAME_WIDTH, interface->name, sizeof interface->name);
        if (view_pointer(&view, layout->interface.worker) != ucx->worker.address ||
            !is_transport_name(interface->name))
            return false;
    }
    return true;
}

bool ucx_matches_in_hardware(const struct ucx *ucx)
{
    for (size_t i = 0; i < ucx->interfaces.count; i++)
        if (ucx->interfaces.items[i].capabilities & MATCHES_TAGS)
            return true;
    return false;
}

/* Senders count an entry before they fill it, and the owner counts it once its handler has run. So
 * equal counts leave no message in between. */
static enum network_inbound read_ring(struct ucx *ucx, mqs_taddr_t address)
{
    const struct ucx_layout *layout = &ucx->layout;
    int start = layout->ring.control;
    struct view ring =
        view_at(ucx->target, address + start, layout->ring.handled + UCX_WORD - start);
    mqs_taddr_t control = view_pointer(&ring, 0);
    mqs_taddr_t entries = view_pointer(&ring, layout->ring.entries - start);
    mqs_taddr_t next_entry = view_pointer(&ring, layout->ring.next_entry - start);
    uint64_t handled = view_size(&ring, layout->ring.handled - start);
    struct view head = view_at(ucx->target, control, UCX_WORD);
    uint64_t written = view_size(&head, 0) & WRITTEN_COUNT;
    bool is_ring = !ring.error && !head.error && entries > control &&
                   entries - control <= LARGEST_CONTROL_BLOCK &&
                   next_entry - entries < LARGEST_RING && written - handled < LARGEST_RING;
    if (!is_ring)
        return NETWORK_INBOUND_UNKNOWN;
    network_digest(ucx->network, written);
    network_digest(ucx->network, handled);
    return written == handled ? NETWORK_INBOUND_DRAINED : NETWORK_INBOUND_PENDING;
}

/* UCX opens TCP even in a job on one host. A peer sends nothing over it until this process has made
 * an endpoint to answer its greeting, and each endpoint is in one of three containers. */
static bool has_no_connection(struct ucx *ucx, mqs_taddr_t address)
{
    const struct ucx_layout *layout = &ucx->layout;
    struct view tcp = view_at(ucx->target, address, layout->tcp.endpoints + 2 * UCX_WORD);
    mqs_taddr_t head = address + layout->tcp.endpoints;
    return view_pointer(&tcp, layout->tcp.endpoints) == head &&
           view_pointer(&tcp, layout->tcp.endpoints + UCX_WORD) == head &&
           view_int(&tcp, layout->tcp.matched_count) == 0 &&
           view_int(&tcp, layout->tcp.mapped_count) == 0 && !tcp.error;
}

static enum network_inbound inbound_of(struct ucx *ucx, const struct ucx_interface *interface)
{
    /* A message to oneself is handled within the call that sends it. */
    if (!(interface->capabilities & CARRIES_MESSAGES) || strcmp(interface->name, "self") == 0)
        return NETWORK_INBOUND_DRAINED;
    if (strcmp(interface->name, "sysv") == 0 || strcmp(interface->name, "posix") == 0 ||
        strcmp(interface->name, "xpmem") == 0)
        return read_ring(ucx, interface->address);
    if (strcmp(interface->name, "tcp") == 0 && has_no_connection(ucx, interface->address))
        return NETWORK_INBOUND_DRAINED;
    return NETWORK_INBOUND_UNKNOWN;
}

void ucx_read_inbound(struct ucx *ucx)
{
    enum network_inbound all = NETWORK_INBOUND_DRAINED;
    for (size_t i = 0; i < ucx->interfaces.count; i++) {
        enum network_inbound one = inbound_of(ucx, &ucx->interfaces.items[i]);
        if (all != NETWORK_INBOUND_PENDING && one != NETWORK_INBOUND_DRAINED)
            all = one;
    }
    ucx->network->inbound = all;
}
