/* Moves messages between the processes of a job, and holds the runtime's one lock.
 *
 * Each process has an inbox, a socket to which all the others write. Messages from one process to
 * another arrive in the order in which they were sent. They move only while a thread is in
 * transport_poll or transport_sleep. */
#ifndef MPIQ_SAMPLE_TRANSPORT_H
#define MPIQ_SAMPLE_TRANSPORT_H

#include <stdint.h>

/* The transport reads only `payload_bytes`, and fills in `process`; the rest is for matching.c. */
struct header {
    int32_t kind;
    int32_t process; /* the sender's world rank */
    int32_t source;  /* its rank in the communicator */
    int32_t tag;
    uint64_t comm_id;
    int64_t message_bytes;
    int64_t payload_bytes; /* that follow this header */
    uint64_t send;         /* the addresses of the two requests of a rendezvous */
    uint64_t receive;
};

/* Both are called with the lock held, and may send. */
struct transport_callbacks {
    void (*arrived)(const struct header *header, void *payload); /* owns the malloc'd payload */
    void (*left)(void *token);
};

/* Joins the job that mpiq-sample-run describes in the environment, or makes a job of one rank. */
void transport_open(struct transport_callbacks callbacks, int *rank, int *size);

/* Sends what is still queued first. */
void transport_close(void);

/* Has the launcher end the whole job with this exit status. */
_Noreturn void transport_abort(int status);

/* All functions but transport_abort need the lock. */
void transport_lock(void);
void transport_unlock(void);

/* Never blocks. The payload must stay as it is until `left` is called with the token, which may
 * be at once. A NULL token asks for no call. */
void transport_send(int process, struct header header, const void *payload, void *token);

/* Moves what can be moved now. */
void transport_poll(void);

/* Gives up the lock until a message can move or transport_wake is called, and then polls. */
void transport_sleep(void);

/* Has sleeping threads look again at what they wait for. */
void transport_wake(void);

#endif
