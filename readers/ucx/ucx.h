/* UCX's queues, for the reader of any MPI above it. */
#ifndef MPIQ_READERS_UCX_UCX_H
#define MPIQ_READERS_UCX_UCX_H

#include "readers/network.h"

/* A worker has one matcher. An MPI makes its workers from one context; other libraries in the
 * process may have contexts of their own. */
struct ucx_worker {
    mqs_taddr_t context;
    mqs_taddr_t address;
};

typedef LIST_OF(struct ucx_worker) ucx_worker_list;

/* Lists every worker of the process, which has none if it has not loaded UCX. */
enum problem ucx_find_workers(struct target *target, ucx_worker_list *workers);

/* Where `data` holds the worker's context directly followed by the worker, as MPIs keep them: the
 * offset of the context, or -1. */
int64_t ucx_worker_offset(struct view *data, struct ucx_worker worker);

/* How an MPI uses its worker. */
struct ucx_use {
    /* The size of the MPI's own part of each request, which follows UCX's. An operation's `request`
     * is the address of that part. */
    int request_size;
    /* Whose stacks may hold the request of a blocking call. */
    enum { UCX_NO_STACK, UCX_ONE_STACK, UCX_EVERY_STACK } stacks;
    mqs_taddr_t thread; /* the pthread_t, for UCX_ONE_STACK */
};

/* Fills a zeroed network. Unless `with_operations`, it only finds out whether the worker can be
 * read. A worker that cannot be read leaves the extent of every list EXTENT_UNKNOWN. */
void ucx_read(struct target *target, struct ucx_worker worker, const struct ucx_use *use,
              bool with_operations, struct network *network);

/* Reads a message that a probe has taken out of the worker's queue, from its ucp_tag_message_h. */
enum problem ucx_read_probed(struct target *target, struct ucx_worker worker,
                             const struct ucx_use *use, mqs_taddr_t handle,
                             struct network_operation *message);

/* The worker that an endpoint belongs to, or 0 if the address cannot be read. */
mqs_taddr_t ucx_worker_of_endpoint(struct target *target, mqs_taddr_t endpoint);

#endif
