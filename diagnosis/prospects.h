/* What a blocked rank's machine code says about the calls that it has made, and has yet to make.
 * This is evidence for causes, and never for a proof. */
#ifndef MPIQ_DIAGNOSIS_PROSPECTS_H
#define MPIQ_DIAGNOSIS_PROSPECTS_H

#include "diagnosis/job.h"

enum prospect_kind {
    PROSPECT_UNKNOWN, /* no such call was found, but not all of its code could be followed */
    PROSPECT_NEVER,   /* its code cannot reach such a call any more */
    PROSPECT_MAYBE,   /* it can, but only in a later turn of a loop that it is in, or after that */
    PROSPECT_SOON,    /* it can within this turn, though perhaps only under some condition */
};

struct prospect {
    enum prospect_kind kind;
    const char *name, *location; /* of the nearest such call, past any others; or "" */
};

struct prospect prospect_of_send(const struct job *job, int rank);
struct prospect prospect_of_receive(const struct job *job, int rank);
/* Of a call to the step's function, on whatever object. */
struct prospect prospect_of_function(const struct job *job, int rank, const struct step *step);

/* Whether the `later_calls` of the rank's calls are all that it can still make. */
bool knows_all_later_calls(const struct job *job, const struct rank *rank);
bool function_sends(const char *name);
bool function_receives(const char *name);

/* Whether the rank cannot have got to where it is without making a call from the step's line. */
bool has_passed(const struct job *job, int rank, const struct step *step);

#endif
