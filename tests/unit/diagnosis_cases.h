/* Builds jobs out of records, for the tests of the diagnosis. JSON is written with ' for ". */
#ifndef MPIQ_TESTS_DIAGNOSIS_CASES_H
#define MPIQ_TESTS_DIAGNOSIS_CASES_H

#include "report/why.h"

#include <jansson.h>

/* The first three have counters. UCX has its own queues and no counters, and shows that its inbound
 * channels are drained. With STACKS there are no queues at all. */
enum evidence { OPEN_MPI, SAMPLE, RECORDER, UCX, UCX_AND_RECORDER, STACKS };

/* Begins a job whose ranks are all outside MPI, and were sampled twice together. */
void job_begin(enum evidence evidence, int size);
void job_end(void);

json_t *parse(const char *format, ...) __attribute__((format(printf, 1, 2)));
json_t *record_of(int rank);
json_t *world_of(int rank);
/* The rank's newest call, or on Open MPI its main thread. */
json_t *call_of(int rank);
/* Takes `members`, and copies them into `object`. */
void update(json_t *object, json_t *members);

enum { WILDCARD = -1 };
/* These give the operation. `arrives` says whether the message has reached the receiver. */
json_t *post_receive(int rank, int from, int tag);
json_t *post_send(int rank, int to, int tag, int64_t bytes, bool arrives);
/* A send that has returned, and that has been received or not. */
void sent(int rank, int to, int tag, bool received);

/* Puts a rank in a call on up to two operations. */
void enter(int rank, const char *name, json_t *first, json_t *second);
void receive(int rank, int from, int tag);
/* Under the recorder, a rank's collective number `sequence`. A negative root is none. */
void enter_collective(int rank, const char *name, int sequence, int root, int64_t bytes);
void finalize(int rank);

/* The record as mpiq would read it from a file. */
struct rank_record *typed_record(int rank);

/* Diagnoses the job as it stands. The result lasts until the next call, or job_end. */
const struct diagnosis *diagnose(void);
/* The same, as a second round after the latest. */
const struct diagnosis *diagnose_again(void);
/* The verdict, then any deadlocked or awaited ranks: "deadlock 0-1"; or else "probable 0-1". */
const char *outcome(void);
/* Of the latest diagnosis: the kinds of its findings, and a call's "any 1-2". */
const char *finding_kinds(void);
const char *waits_for(int rank);
/* The kinds of its assumptions. */
const char *assumption_kinds(void);

#define expect(text) assert_string_equal(outcome(), text)

enum { LARGE = 1 << 22 };

/* Begins a job in which ranks 0 and 1 receive from each other. */
void begin_cycle(enum evidence evidence, int size);
/* Changes members of a rank's `looks`, and takes `members`. */
void update_samples(int rank, json_t *members);
void read_apart(int rank);

#endif
