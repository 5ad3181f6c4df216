/* The paths by which the ranks' code has reached its calls, kept as one tree for the whole job. */
#ifndef MPIQ_DIAGNOSIS_CALLERS_H
#define MPIQ_DIAGNOSIS_CALLERS_H

#include "diagnosis/text_builder.h"
#include "snapshot/record.h"
#include "support/text_pool.h"

/* A function at one of its lines, as reached from its parent. Texts are "" if unknown. */
struct code_frame {
    int parent; /* 0 for an outermost frame */
    bool user;
    const char *function, *location, *source;
    const char *place; /* the location or, lacking that, the function's short name */
    int64_t built;     /* 0 if unknown */
};

struct frame_key {
    int parent, function, location;
};

/* Frames are numbered from 1. Zero it to begin, and end with hash_deinit of `frames`. */
struct frame_tree {
    HASH_TABLE_OF(struct frame_key, struct code_frame) frames;
};

/* Where a thread is. It is all zero if nothing is known. */
struct caller {
    int frame;           /* the innermost of the user's own */
    int innermost;       /* the one that called MPI; outside MPI, the user's own again */
    const char *through; /* the library function that `frame` called; "" if none, NULL if unnamed */
};

/* Frame 0 is one of which nothing is known. */
const struct code_frame *frame_numbered(const struct frame_tree *tree, int number);

/* Adds a thread's path to the tree, and its texts to the pool. */
struct caller find_caller(struct frame_tree *tree, struct text_pool *texts,
                          const struct thread_record *thread);

/* The innermost of the user's own frames from an index outwards, or NULL. If none is marked, as in
 * the first release's records, it is the innermost that has a line. */
const struct frame_record *user_frame_from(const struct thread_record *thread, size_t first);

/* Outermost first, a line a frame, without start-up code and Python's interpreter. */
void say_stack(struct words *words, const struct thread_record *thread);

/* A function's name, without the types that a C++ one has. */
void say_short_name(struct words *words, const char *function);

#endif
