/* Builds the network's lists from what the providers' readers find. */
#include "readers/ofi/reading.h"
#include "readers/sort.h"

/* An address vector holds no more; FI_ADDR_UNSPEC and FI_ADDR_NOTAVAIL are all ones. */
enum { MOST_ADDRESSES = OFI_CHUNKS * OFI_CHUNK_ITEMS, MOST_BUFFERS = 4 };

void ofi_begin_lists(struct ofi_reading *reading)
{
    struct network *network = reading->network;
    network->posted.extent = network->unexpected.extent = network->sends.extent = EXTENT_WHOLE;
}

void ofi_limit(struct ofi_reading *reading, network_operation_list *list, enum problem problem)
{
    if (problem)
        list->extent = EXTENT_PARTIAL;
    network_note_problem(reading->network, problem, NULL);
}

void ofi_add(struct ofi_reading *reading, network_operation_list *list,
             const struct network_operation *operation)
{
    struct network *network = reading->network;
    if (!network_add(reading->target, network, list, operation))
        list->extent = EXTENT_PARTIAL;
    network_digest(network, operation->tag);
    network_digest(network, operation->request);
    network_digest(network, operation->endpoint);
    network_digest(network, operation->bytes);
    network_digest(network, operation->state);
}

struct network_operation ofi_message(uint64_t tag, uint64_t bytes, uint64_t peer)
{
    struct network_operation message = network_blank_operation();
    message.has_tag = true;
    message.tag = tag;
    message.bytes = bytes <= INT64_MAX ? (int64_t)bytes : MPIDBG_UNKNOWN;
    message.endpoint = peer < MOST_ADDRESSES ? (int64_t)peer : MPIDBG_UNKNOWN;
    return message;
}

struct network_operation ofi_receive(uint64_t tag, uint64_t ignore, uint64_t source,
                                     mqs_taddr_t context)
{
    struct network_operation receive = ofi_message(tag, UINT64_MAX, source);
    receive.mask = ~ignore;
    receive.request = context;
    if (source == UINT64_MAX)
        receive.endpoint = MPIDBG_ANY;
    return receive;
}

void ofi_read_buffers(struct view *entry, int offset, uint64_t count,
                      struct network_operation *operation)
{
    view_require(entry, count <= MOST_BUFFERS);
    operation->bytes = 0;
    for (int i = 0; !entry->error && (uint64_t)i < count; i++) {
        uint64_t length = view_size(entry, offset + 16 * i + 8);
        view_require(entry, length <= INT64_MAX / MOST_BUFFERS);
        operation->bytes += entry->error ? 0 : (int64_t)length;
    }
    operation->buffer = count == 1 ? view_pointer(entry, offset) : 0;
}

void ofi_hold_receive(struct ofi_reading *reading, uint64_t number,
                      const struct network_operation *receive)
{
    struct ofi_numbered_receive *held = list_append(&reading->target->scratch, &reading->receives);
    if (held)
        *held = (struct ofi_numbered_receive){number, *receive};
    else
        ofi_limit(reading, &reading->network->posted, PROBLEM_NO_MEMORY);
}

static int by_number(const void *left, const void *right)
{
    const struct ofi_numbered_receive *a = left, *b = right;
    return COMPARE(a->number, b->number);
}

/* A walk that loops is noticed only after some laps, which leave the same number several times. */
void ofi_add_held_receives(struct ofi_reading *reading)
{
    struct ofi_numbered_receive *held = reading->receives.items;
    sort_items(held, reading->receives.count, sizeof *held, by_number);
    for (size_t i = 0; i < reading->receives.count; i++) {
        if (i > 0 && held[i].number == held[i - 1].number) {
            ofi_limit(reading, &reading->network->posted, PROBLEM_DAMAGED);
            continue;
        }
        network_digest(reading->network, held[i].number);
        ofi_add(reading, &reading->network->posted, &held[i].operation);
    }
}
