/* The count of operations that a struct util_cq has completed. */
#include "readers/ofi/reading.h"

/* The pointer to the ring follows locks, whose size depends on the processor. */
enum { QUEUE_RING_FROM = 160, QUEUE_SIZE = 288 };
enum { RING_SIZE, RING_MASK = 8, RING_READ = 16, RING_WRITTEN = 24, RING_ENTRIES = 32 };
enum { ENTRY_FLAGS = 8, ENTRY_SIZE = 48 }; /* struct fi_cq_tagged_entry */

static const uint64_t NO_SUCCESS = UINT64_C(3) << 60; /* UTIL_FLAG_ERROR and UTIL_FLAG_AUX */

static bool is_ring(struct view *ring)
{
    uint64_t size = view_size(ring, RING_SIZE);
    return size > 1 && size <= 1 << 24 && !(size & (size - 1)) &&
           view_size(ring, RING_MASK) == size - 1 &&
           view_size(ring, RING_WRITTEN) - view_size(ring, RING_READ) <= size;
}

/* A probe that finds nothing is written to the ring as an error. So after an error the count may
 * be rising while the process merely polls, and cannot be used. */
static bool digest_ring(struct ofi_reading *reading, struct view *ring)
{
    uint64_t written = view_size(ring, RING_WRITTEN);
    uint64_t last = (written - 1) & view_size(ring, RING_MASK);
    struct view entry =
        view_at(reading->target, ring->address + RING_ENTRIES + last * ENTRY_SIZE, ENTRY_SIZE);
    if ((view_size(&entry, ENTRY_FLAGS) & NO_SUCCESS) || entry.error)
        return false;
    if (written != view_size(ring, RING_READ))
        reading->network->inbound = NETWORK_INBOUND_PENDING;
    network_digest(reading->network, written);
    return true;
}

void ofi_digest_completions(struct ofi_reading *reading)
{
    struct view queue = view_at(reading->target, reading->endpoint.completions, QUEUE_SIZE);
    bool is_counted = false;
    for (int offset = QUEUE_RING_FROM; offset < QUEUE_SIZE; offset += 8) {
        mqs_taddr_t address = view_pointer(&queue, offset);
        if (!ofi_could_be_object(address))
            continue;
        struct view ring = view_at(reading->target, address, RING_ENTRIES);
        if (is_ring(&ring)) {
            is_counted = digest_ring(reading, &ring);
            break;
        }
    }
    reading->network->progress_is_partial |= !is_counted;
}
