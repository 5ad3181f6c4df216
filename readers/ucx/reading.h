/* One reading of a UCX worker, shared by the parts of its reader. UCX has only 64-bit targets. */
#ifndef MPIQ_READERS_UCX_READING_H
#define MPIQ_READERS_UCX_READING_H

#include "readers/address_map.h"
#include "readers/ucx/layout.h"
#include "readers/ucx/ucx.h"

enum { UCX_WORD = 8 };

/* ucp_request_t.flags. These bits are the same in every release. */
enum {
    UCX_COMPLETED = 1 << 0,
    UCX_RELEASED = 1 << 1,
    UCX_PROTOCOL_SEND = 1 << 2, /* by the protocols that are the default from UCX 1.16 */
    UCX_ACKNOWLEDGED = 1 << 5,
    UCX_HAS_CALLBACK = 1 << 6,
    UCX_SYNCHRONOUS = 1 << 8,
    UCX_OFFLOADED = 1 << 10,
    UCX_NOT_FOR_OFFLOAD = 1 << 11,
    UCX_TAG_SEND = 1 << 14, /* by the older protocols */
    UCX_FRAGMENT = 1 << 15,
    UCX_TAG_RECEIVE = 1 << 17
};

/* One of the worker's transports. */
struct ucx_interface {
    mqs_taddr_t address; /* of the transport's own record */
    uint64_t capabilities;
    char name[16];
};

struct ucx {
    struct target *target;
    struct network *network;
    struct ucx_use use;
    struct ucx_layout layout;
    mqs_taddr_t context;
    struct view worker, matcher, pool;
    LIST_OF(struct ucx_interface) interfaces;

    address_map pooled;                  /* the pool's requests that are in use */
    address_map posted;                  /* the requests that are in the matcher's queues */
    mqs_taddr_t announce_step, put_step; /* functions of the older rendezvous protocol, or 0 */
};

/* Notes a problem of a list that is read in several parts. The list starts as EXTENT_WHOLE. */
static inline void ucx_limit(struct ucx *ucx, network_operation_list *list, enum problem problem)
{
    if (problem)
        list->extent = EXTENT_PARTIAL;
    network_note_problem(ucx->network, problem, NULL);
}

/* build.c: finds a layout that agrees with the worker; sets the views and the interfaces. */
bool ucx_find_layout(struct ucx *ucx, mqs_taddr_t worker);

/* transports.c */
bool ucx_list_interfaces(struct ucx *ucx);
bool ucx_matches_in_hardware(const struct ucx *ucx);
void ucx_read_inbound(struct ucx *ucx);

/* matcher.c */
bool ucx_fits_matcher(struct ucx *ucx);
void ucx_read_posted(struct ucx *ucx);
void ucx_read_unexpected(struct ucx *ucx);

/* requests.c. The first fills `pooled`; the last lists those of them that are not posted. */
enum problem ucx_list_pool(struct ucx *ucx);
struct network_operation ucx_receive(struct ucx *ucx, struct view *request);
void ucx_read_requests(struct ucx *ucx);

/* Lists a request that lies on a stack, if these bytes are an incomplete one of this worker's. */
bool ucx_read_stack_request(struct ucx *ucx, struct view *request);

/* stacks.c: finds the requests of blocking calls that are in no queue. */
void ucx_search_stacks(struct ucx *ucx);

#endif
