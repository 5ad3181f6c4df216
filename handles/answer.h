/* Arrays for the host: each is one block from its allocator, with any strings inside. */
#ifndef MPIQ_HANDLES_ANSWER_H
#define MPIQ_HANDLES_ANSWER_H

#include "handles/handle.h"

/* An array being made. `tail` is the unused room after its items. */
struct answer {
    int code;
    size_t count;
    void *items; /* NULL if there are none, or on an error */
    char *tail;
};

/* Zeroed room for a list of this extent, and for `extra` more bytes. */
struct answer answer_begin(const struct handle *handle, enum extent extent, size_t count,
                           size_t size, size_t extra);

/* Copies bytes or a string to the tail. Copy what needs alignment before any string. */
void *answer_attach(struct answer *answer, const void *bytes, size_t size);
char *answer_attach_text(struct answer *answer, const char *text);

/* Sets the host's count, which may be NULL, and the pointer at `result`; gives the code. */
int answer_give(const struct answer *answer, int *count, void *result);

struct answer answer_copy(const struct handle *handle, enum extent extent, const void *items,
                          size_t count, size_t size);
#define ANSWER_LIST(handle, list)                                                                  \
    answer_copy((handle), (list).extent, (list).items, (list).count, sizeof *(list).items)

/* For accessors with several arrays: the worst code. If it is an error, all become empty. */
int answers_settle(const struct handle *handle, struct answer *answers, size_t count);

int answer_pairs(const struct handle *handle, const pair_list *pairs, int *count,
                 struct mpidbg_vendor_pair_t **result);

/* Writes only the name and its NUL, since some hosts' buffers are shorter than the limit. */
void answer_name(char *buffer, const char *name);

#endif
