/* What a rank does outside MPI, whether it has failed, and what changed over several samples. */
#ifndef MPIQ_DIAGNOSIS_ACTIVITY_H
#define MPIQ_DIAGNOSIS_ACTIVITY_H

#include "diagnosis/diagnosis.h"

/* A text is NULL, and an id 0, if it does not apply or is unknown. */
struct rank_activity {
    /* WORD_ABSENT for a rank in MPI that is neither stopped nor crashed, or that was not read. */
    enum activity_kind kind;
    struct number cpu_percent; /* of all its threads outside MPI; 100 is one processor */
    int32_t thread;            /* that the rest describes */
    int32_t other_thread;      /* that holds the mutex, or is joined */
    int32_t child;
    bool wants_mutex;
    bool has_exception;
    const char *file, *program;
    const char *signal, *fault_function, *fault_location;
    const char *exception_type, *exception_message;
};

const struct rank_activity *diagnosis_activity(const struct diagnosis *diagnosis, int rank);

/* Between any two of the samples that diagnosis_compare has been given. */
struct rank_changes {
    enum truth stack, messages; /* WORD_ABSENT without such samples */
};

struct rank_changes diagnosis_changes(const struct diagnosis *diagnosis, int rank);

/* Adds to `later` what has changed since `earlier`, and what had changed before that. Both must be
 * finished, and `earlier` may be destroyed afterwards. `seconds` passed between the two. */
void diagnosis_compare(struct diagnosis *later, const struct diagnosis *earlier, double seconds);

/* Whether some rank was seen to make progress. */
bool diagnosis_has_movement(const struct diagnosis *diagnosis);

/* Whether nothing moved, and every rank is outside MPI and hardly uses a processor. */
bool diagnosis_is_idle(const struct diagnosis *diagnosis);

#endif
