/* Taking in one record. Nothing in it is trusted: what is missing or malformed is unknown. */
#ifndef MPIQ_DIAGNOSIS_INTAKE_H
#define MPIQ_DIAGNOSIS_INTAKE_H

#include "diagnosis/job.h"
#include "snapshot/record.h"

struct intake {
    struct job *job;
    struct rank *rank;
    const json_t *record;
    struct table handles; /* request handle: operation */
    bool has_derived;     /* a window or a file */
};

/* ---- intake.c ---- */

const char *intake_text(struct intake *intake, const json_t *object, const char *key);
/* 0 unless the value is a hex string. */
uint64_t hex_value(const json_t *value);
/* See rank.mark. */
uint64_t mark_of(const json_t *record);
/* NONE if the rank has no such request. */
int operation_with_handle(const struct intake *intake, const json_t *handle);
/* The rank's view of a communicator or, if `object` is not NULL, of a window or file on it. */
int member_with_id(struct intake *intake, const char *id, const json_t *object);
struct step intake_step(struct intake *intake, const json_t *object, const char *sequence_key);
void note_step(struct job *job, int member, const struct step *step);

/* ---- intake_calls.c ---- */

void intake_calls(struct intake *intake);
void await(struct job *job, struct call *call, int operation, bool likely);

/* ---- intake_stacks.c ---- */

/* Whether a thread was caught while the MPI was matching, so that queues and counters disagree. */
bool thread_is_matching(const json_t *thread);
/* Works out what a call waits for where the runtime does not say. */
void infer_wait(struct intake *intake, struct call *call, const json_t *thread);
/* Keeps the stacks as text, and where a rank outside MPI is. */
void intake_stacks(struct intake *intake);

#endif
