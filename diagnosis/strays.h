/* A stray is a message of the program that no posted receive takes. Many are innocent: they are
 * early for a receive that comes later. */
#ifndef MPIQ_DIAGNOSIS_STRAYS_H
#define MPIQ_DIAGNOSIS_STRAYS_H

#include "diagnosis/job.h"

/* It stands for all those with its envelope. */
struct stray {
    int from, to, tag;
    const char *id, *label;         /* of its communicator */
    int from_position, to_position; /* within that; negative if unknown */
    int64_t bytes, copies;
    const char *location; /* of its send, or "" */
    bool holds_sender_up; /* a blocked call waits for its send */
};

struct stray_range {
    const struct stray *items;
    size_t count;
};

struct strays {
    VECTOR_OF(struct stray) by_receiver, by_sender;
};

/* The job's waits must have been built. */
struct strays strays_of(const struct job *job);
void strays_deinit(struct strays *strays);

/* These give only the first few, which keeps the search linear. `from` may be ANY. */
struct stray_range strays_to(const struct strays *strays, int to, int from);
struct stray_range strays_from(const struct strays *strays, int from);
struct stray_range strays_from_any(const struct strays *strays);

/* The message of a pending send whose view and peer are known. */
struct stray stray_of_send(const struct job *job, const struct operation *send);
/* Where it was sent, from the sender's history if need be; or "". */
const char *where_sent(const struct job *job, const struct stray *stray);

#endif
