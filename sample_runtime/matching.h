/* Pairs messages with receives. The three queues are the lists in the communicator's record.
 *
 *   eager:       sender  EAGER + data ---------------------------> receiver
 *   rendezvous:  sender  OFFER --->  (matched)  <--- ACCEPT,  DATA ---> receiver
 *
 * An eager send is complete once its data has left. Longer and synchronous sends take the
 * rendezvous, so they wait for their receive. */
#ifndef MPIQ_SAMPLE_MATCHING_H
#define MPIQ_SAMPLE_MATCHING_H

#include "sample_runtime/request.h"

/* The runtime's own messages have tags below MPI_ANY_TAG, which that wildcard does not match. */
enum { TAG_LIMIT = (1 << 30) - 1 };

static inline bool is_tag(int tag)
{
    return tag >= 0 && tag <= TAG_LIMIT;
}

static inline bool is_peer(const struct comm *comm, int rank)
{
    return rank >= 0 && rank < comm_peers(comm)->size;
}

/* Joins the job, and sets the world rank and size in the registry. */
void matching_init(void);

/* For a new communicator, whose first messages may be here already; and for one that has ended. */
void matching_open(struct comm *comm);
void matching_close(struct comm *comm);

/* Starts an inactive send, receive or probe. */
void matching_start(struct request *request);

/* The first unexpected message that a receive with this envelope would take, or NULL. */
struct request *matching_peek(const struct comm *comm, int source, int tag);

#endif
