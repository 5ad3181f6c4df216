/* Whether the code that lies ahead of two ranks has the other half of a send or a receive. That
 * tells a call which is missing, or has a wrong argument, from one which only comes too late. */
#ifndef MPIQ_DIAGNOSIS_OUTLOOKS_H
#define MPIQ_DIAGNOSIS_OUTLOOKS_H

#include "diagnosis/strays.h"
#include "diagnosis/text_builder.h"

/* A greater value makes it likelier that the other half will come. */
enum outlook_kind {
    OUTLOOK_NEVER = 0,   /* the rank has ended, or no call that it can reach would match */
    OUTLOOK_UNKNOWN = 1, /* not all of its code could be followed */
    OUTLOOK_SHARED = 2,  /* a call may match, but may be meant for a later one or a later turn */
    OUTLOOK_SPARE = 3,   /* a call may match, and the waiting rank has no later one that needs it */
};

struct outlook {
    enum outlook_kind kind;
    int rank;                   /* whose code it is */
    bool of_send;               /* the other half is a send */
    bool names_tag, names_peer; /* that call has a constant that fits, or no other choice */
    bool takes_any_tag, is_in_this_turn;
    const char *name, *location; /* of that call, or "" */
};

struct outlook outlook_of_send(const struct job *job, int sender, const struct operation *receive);
struct outlook outlook_of_receive(const struct job *job, const struct stray *stray);

/* "MPI_Send at halo.c:20" */
void say_later_call(struct words *words, const struct outlook *outlook);
/* A sentence on what the rank's code has ahead. */
void say_outlook(struct words *words, const struct job *job, const struct outlook *outlook);

#endif
