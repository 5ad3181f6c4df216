/* The reasons why something that looks stuck may yet go on. docs/proof.md explains each. */
#ifndef MPIQ_DIAGNOSIS_DOUBTS_H
#define MPIQ_DIAGNOSIS_DOUBTS_H

#include <stdbool.h>
#include <stddef.h>

/* A doubt's value is also its node in the wait-for graph. */
enum doubt {
    DOUBT_UNNAMED, /* nothing is known: a rank is unread, or a rule does not apply */
    DOUBT_NO_QUEUES,
    DOUBT_STARTING,
    DOUBT_ONE_SAMPLE,
    DOUBT_NOT_RUN,
    DOUBT_MOVED,
    DOUBT_UNSTEADY,
    DOUBT_CHANGING,
    DOUBT_BYPASSED,
    DOUBT_UNMODELLED,
    DOUBT_BUSY_THREADS,
    DOUBT_IDLE_THREADS,
    DOUBT_POLLING,
    DOUBT_NOT_WAITING,
    DOUBT_OPAQUE_CALL,
    DOUBT_OPAQUE_REQUEST,
    DOUBT_ARGUMENTS,
    DOUBT_IN_TRANSIT,
    DOUBT_MATCHED,
    DOUBT_SHORT_HISTORY,
    DOUBT_APART,
    DOUBT_ALL_ARRIVED,
    DOUBT_TOO_COMPLEX,
    DOUBT_NARROW_COUNTERS,
    DOUBT_NO_COUNTERS,
    DOUBT_ON_THE_WIRE,
    DOUBT_OTHER_JOB,
    DOUBT_BUFFERING,
    DOUBT_UNSEEN_TRANSFER,
    DOUBT_UNSEEN_COLLECTIVE,
    DOUBT_UNSEEN_WINDOW_CALL,
    DOUBT_COUNT
};

typedef unsigned doubt_set;
_Static_assert(DOUBT_COUNT <= 32, "a doubt_set has a bit for each");

/* The set that has only DOUBT_name. */
#define DOUBT(name) ((doubt_set)1 << DOUBT_##name)

static inline doubt_set set_of_doubt(enum doubt doubt)
{
    return (doubt_set)1 << doubt;
}

/* The doubts that a probable deadlock may set aside: those that have an `assumption`. */
doubt_set assumable_doubts(void);

/* Whether a set has a doubt that cannot be set aside. */
bool has_firm_doubt(doubt_set doubts);

/* The doubts to report when either of two arguments would do: those of the stronger. */
doubt_set doubts_of_both(doubt_set first, doubt_set second);

/* What the report says about a doubt. */
struct doubt_words {
    enum doubt doubt;
    const char *kind, *title, *advice;
    const char *evidence;   /* follows "Rank 3 is in MPI_Recv." */
    const char *assumption; /* NULL if the doubt is never set aside */
};

/* Every named doubt, in the order in which they are reported. */
extern const struct doubt_words doubt_words[DOUBT_COUNT - 1];

/* The advice that comes with a command to relaunch the job. */
extern const char USE_RECORDER[], USE_RECORDER_FOR_QUEUES[];

#endif
