/* The words that every report uses for the same things. Results are not yet printable text. */
#ifndef MPIQ_REPORT_PHRASES_H
#define MPIQ_REPORT_PHRASES_H

#include "snapshot/record.h"
#include "support/rank_set.h"

#include <stdint.h>

/* Use the result within the statement, as in printf("%s", comm_phrase(comm).text). */
struct phrase {
    char text[640];
};

struct phrase phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* "rank 3" or "ranks 0-2,5". Unless `all`, a long set is cut and counted. The caller frees it. */
char *ranks_phrase(const struct rank_set *ranks, bool all);

/* "1 send", "2 sends". */
struct phrase count_phrase(int64_t count, const char *singular);

/* MPI_COMM_WORLD, "halo" with its quotes, or communicator 7. NULL is an unknown one. */
struct phrase comm_phrase(const struct comm_record *comm);

/* "tag 7" or "any tag", and "2 MiB". */
struct phrase tag_phrase(struct number tag);
struct phrase bytes_phrase(struct number bytes);

/* "7", or "unknown". */
struct phrase number_phrase(struct number number);

/* "0x55b8", or "" if it is not known. */
struct address_text address_phrase(struct address address);

/* "yes", "no" or "cannot tell". */
const char *truth_phrase(enum truth truth);

/* "shared lock on its rank 2". */
struct phrase lock_phrase(const struct lock_record *lock);

/* "on_error at app.c:12". */
struct phrase function_phrase(const struct function_record *function);

#endif
