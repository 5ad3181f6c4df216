/* The job's facts in plain words. */
#ifndef MPIQ_DIAGNOSIS_WORDS_H
#define MPIQ_DIAGNOSIS_WORDS_H

#include "diagnosis/job.h"
#include "diagnosis/text_builder.h"

/* "rank 3" or "ranks 0-3,7", cut short if long. */
void say_ranks(struct words *words, const struct rank_set *ranks);
/* "tag 7" or "any tag" */
void say_tag(struct words *words, int tag);
/* "rank 3" or "any rank" */
void say_peer(struct words *words, int peer);

/* "MPI_COMM_WORLD", "communicator 3". Accepts NONE. */
const char *view_label(const struct job *job, int view);
/* "from rank 1, tag 7, on MPI_COMM_WORLD", with `peers` in place of its own unless that is NULL. */
void say_envelope(struct words *words, const struct job *job, const struct operation *operation,
                  const char *peers);

enum detail { DETAIL_EXACT, DETAIL_WITHOUT_PEERS, DETAIL_NAME_ONLY };

/* `peers` stands for those of its first operation, at DETAIL_WITHOUT_PEERS. */
void say_call(struct words *words, const struct job *job, const struct call *call,
              enum detail detail, const char *peers);
/* What a rank with no call is doing. */
void say_state(struct words *words, const struct rank *rank, enum detail detail);
/* "is in MPI_Recv at halo.c:41", "is outside MPI", "has exited" */
void say_whereabouts(struct words *words, const struct job *job, int rank);

/* The first of the program's operations that hold a call up, or NULL. Accepts NULL. */
const struct operation *first_shown(const struct job *job, const struct call *call);
/* NULL if the rank is neither blocked nor polling. */
const struct call *first_blocked_call(const struct job *job, int rank);

#endif
