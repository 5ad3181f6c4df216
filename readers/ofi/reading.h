/* One reading of a libfabric endpoint, and what the providers' readers share. All offsets are
 * those of a 64-bit build without debugging members; any other fails the checks. */
#ifndef MPIQ_READERS_OFI_READING_H
#define MPIQ_READERS_OFI_READING_H

#include "readers/ofi/ofi.h"

/* Bits of libfabric's capabilities and of an operation's flags. */
enum { OFI_TAGGED = 1 << 3, OFI_SEND = 1 << 11, OFI_HAS_IMMEDIATE = 1 << 17 };

/* The entries of one block of an ofi_bufpool. */
struct ofi_region {
    mqs_taddr_t first;
    size_t stride, count;
};

struct ofi_numbered_receive {
    uint64_t number;
    struct network_operation operation;
};

struct ofi_reading {
    struct target *target;
    struct network *network;
    struct ofi_endpoint endpoint;
    int release; /* 206 for libfabric 2.6 */

    LIST_OF(struct ofi_region) regions; /* those in which entries have been met */
    size_t entries_read;
    size_t bytes_read_ahead;
    LIST_OF(struct ofi_numbered_receive) receives; /* from several queues, in no order yet */
};

/* ---- The providers ----
 * Each gives a problem if it cannot find its matcher. Otherwise it calls ofi_begin_lists, and notes
 * later problems with ofi_limit. */
enum problem ofi_read_tcp(struct ofi_reading *reading);
enum problem ofi_read_shm(struct ofi_reading *reading);
enum problem ofi_read_rxm(struct ofi_reading *reading);
enum problem ofi_read_sockets(struct ofi_reading *reading);

/* ---- The lists that are being built ---- */

void ofi_begin_lists(struct ofi_reading *reading);

/* Notes that a problem has cut a list short. PROBLEM_NONE is ignored. */
void ofi_limit(struct ofi_reading *reading, network_operation_list *list, enum problem problem);

/* Appends a copy, and mixes it into the progress. */
void ofi_add(struct ofi_reading *reading, network_operation_list *list,
             const struct network_operation *operation);

/* A posted receive. Its ignored bits and its source are as libfabric keeps them. */
struct network_operation ofi_receive(uint64_t tag, uint64_t ignore, uint64_t source,
                                     mqs_taddr_t context);

/* An unexpected message or a send. Its peer is as libfabric keeps it. */
struct network_operation ofi_message(uint64_t tag, uint64_t bytes, uint64_t peer);

/* Sets an operation's room from an array of struct iovec, and its buffer if it has but one. */
void ofi_read_buffers(struct view *entry, int offset, uint64_t count,
                      struct network_operation *operation);

/* For a matcher that has a queue for each source and numbers its receives: hold them all, then add
 * them in the order of their numbers. */
void ofi_hold_receive(struct ofi_reading *reading, uint64_t number,
                      const struct network_operation *receive);
void ofi_add_held_receives(struct ofi_reading *reading);

/* ---- libfabric's containers ---- */

/* A walk along an slist, which has a head and a tail, or a dlist, which is a ring. */
struct ofi_list {
    mqs_taddr_t node; /* the current one, or 0 once the walk has ended */
    mqs_taddr_t previous, end;
    bool is_ring;
    struct walk walk;
    enum problem error; /* why it ended early */
};

struct ofi_list ofi_slist(struct view *owner, int offset);
struct ofi_list ofi_dlist(struct view *owner, int offset);

/* Moves on from the current node, whose links lie at `offset` in the view. It gives true if the
 * view was read without error and its links are sound, so that its values can be used. */
bool ofi_list_step(struct ofi_list *list, struct view *node, int offset);

/* An ofi_dyn_arr is a table of pointers to chunks, followed by the size of an item. */
enum { OFI_CHUNKS = 1024, OFI_CHUNK_ITEMS = 1024, OFI_ARRAY_ITEM_SIZE = 8 * OFI_CHUNKS };

/* Calls `visit` for each slist that is not empty in an ofi_dyn_arr of them. */
enum problem ofi_visit_queues(struct ofi_reading *reading, struct view *owner, int offset,
                              void (*visit)(struct ofi_reading *, struct ofi_list, uint64_t index));

/* The first bytes of an entry of any ofi_bufpool. It is an error if no entry begins there. In a
 * long list, neighbouring entries are fetched together. */
struct view ofi_pool_entry(struct ofi_reading *reading, mqs_taddr_t address, size_t size);

/* The same for entries that merely lie side by side on the heap. Nothing is checked. */
struct view ofi_heap_entry(struct ofi_reading *reading, mqs_taddr_t address, size_t size);

/* Only libfabric 2 marks the entries of a pool that are in use. */
typedef void ofi_entry_visitor(struct ofi_reading *reading, struct view *entry, bool is_marked,
                               void *context);

/* Visits the entries of a pool that were ever used. The word at `trace` must be 0 only in an entry
 * that never was, since the first such entry ends the search. */
enum problem ofi_visit_pool(struct ofi_reading *reading, mqs_taddr_t pool, size_t size, int trace,
                            ofi_entry_visitor *visit, void *context);

/* ---- libfabric's utility code, on which several providers are built ---- */

/* A provider's own members follow a struct util_ep, which is at least this long. */
enum { OFI_UTIL_ENDPOINT_SIZE = 352 };

/* Mixes the count of a struct util_cq's completions into the progress, or calls that partial. */
void ofi_digest_completions(struct ofi_reading *reading);

/* The offset in `endpoint` of its pointer to a struct util_srx_ctx, or -1. */
int ofi_find_shared_matcher(struct ofi_reading *reading, struct view *endpoint);

/* Adds to an unexpected message what only the provider's own record of it says. */
typedef enum problem ofi_message_reader(struct ofi_reading *reading, mqs_taddr_t entry,
                                        mqs_taddr_t record, struct network_operation *message);

/* Whether such a record points back to the matcher's entry. */
bool ofi_points_to_entry(struct view *record, int offset, mqs_taddr_t entry);

/* Begins the lists, and reads the posted receives and unexpected messages. */
enum problem ofi_read_shared_matcher(struct ofi_reading *reading, mqs_taddr_t matcher,
                                     ofi_message_reader *read_message);

#endif
