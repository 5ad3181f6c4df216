/* What the files that take in a record share. Each section uses only those above it. */
#ifndef MPIQ_DIAGNOSIS_INTAKE_PARTS_H
#define MPIQ_DIAGNOSIS_INTAKE_PARTS_H

#include "diagnosis/job.h"

struct intake {
    struct job *job;
    struct rank *rank;
    const struct rank_record *record;
    HASH_TABLE_OF(uint64_t, int) operations_by_handle;
    HASH_TABLE_OF(uint64_t, int) views_by_handle;
    int threads_in_mpi;
};

/* ---- intake_values.c ---- */

/* The job's own copy; empty for a text that is absent or unknown. */
const char *intake_text(struct intake *intake, const char *text);
__attribute__((format(printf, 2, 3))) const char *intake_printf(struct intake *intake,
                                                                const char *format, ...);
/* A peer or a root, and a tag: a number, ANY, NOBODY or UNTOLD. */
int intake_peer(struct number peer);
int intake_tag(struct number tag);
/* Remembers which collective a view has had under the step's number. */
void note_step(struct job *job, int view, const struct step *step);
/* NONE if the rank has no such request. */
int operation_with_handle(const struct intake *intake, struct address handle);
/* The id of a window or file, from that of its communicator and its own. */
const char *derived_id(struct intake *intake, const char *id, const char *object);
/* The rank's view of a communicator or, if `object` is known, of a window or file on it; or NONE.
 */
int view_with_id(struct intake *intake, const char *id, const char *object);
bool is_on_stack(const struct thread_record *thread, struct address address);

/* ---- intake_collectives.c ---- */

struct step intake_step(struct intake *intake, const struct call_record *call);
/* Gives none unless all are known. */
struct span intake_sites(struct intake *intake, const call_site_list *sites);
void intake_neighbours(struct intake *intake, struct view *view, const struct comm_record *comm);
void intake_calls_around(struct intake *intake, struct call *call,
                         const struct stack_call_record *seen);

/* ---- intake_stacks.c ---- */

/* Sets where a new call was made. Its `location` comes in as the runtime or the stack gave it. */
void intake_caller(struct intake *intake, struct call *call, const struct thread_record *thread);

/* Keeps the stacks as text, and where a rank outside MPI is. */
void intake_stacks(struct intake *intake);

/* ---- intake_comms.c ---- */

/* Gives the new view's index. */
int add_view(struct intake *intake, struct view view);
struct operation *add_operation(struct intake *intake, int view, enum operation_kind kind,
                                const struct operation_record *listed, struct address handle);
void intake_communicator(struct intake *intake, const struct comm_record *comm);
/* An MPI may carry a window or a file on a communicator of its own, which then has the object's id.
 * This gives it the object's label too. */
void name_private_communicators(struct intake *intake);
/* Adds a request that is in no queue, or what only the list of requests tells of one that is. */
void intake_request(struct intake *intake, const struct request_record *request);

/* ---- intake_arguments.c ---- */

/* Adds what a call's arguments say, where the runtime has not: a collective's communicator and
 * root, which of the `awaited` operations are the call's own, or operations that no queue has. */
void intake_arguments(struct intake *intake, struct call *call,
                      const struct arguments_record *arguments);

/* ---- infer_wait.c ---- */

/* Works out what a call waits for where the runtime does not say. */
void infer_wait(struct intake *intake, struct call *call, const struct thread_record *thread);

/* Lets a call that polls wait for any request that the program has pending. */
void infer_poll(struct intake *intake, struct call *call);

/* ---- intake_activity.c ---- */

/* Why a thread outside MPI may yet call it. */
doubt_set doubts_about_thread(const struct intake *intake, const struct thread_record *thread);
/* Of the threads outside MPI, the one that tells most about the rank; or NULL. */
const struct thread_record *telling_thread(const struct rank_record *record);
/* A thread that is between two polls, as it will be in the next. The caller frees the frames. */
struct thread_record thread_in_next_poll(const struct thread_record *thread);
/* Follows intake_calls. */
void intake_activity(struct intake *intake);

/* ---- intake_calls.c ---- */

void intake_calls(struct intake *intake);

/* ---- intake_messages.c ---- */

/* The rank's calls must have been taken in. */
void intake_messages(struct intake *intake);

/* ---- intake_stacks.c ---- */

/* Keeps the stacks as text, and where a rank outside MPI is. */
void intake_stacks(struct intake *intake);

#endif
