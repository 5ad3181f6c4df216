/* Finds the communicators of one record, which must outlast the index. */
#ifndef MPIQ_REPORT_COMM_INDEX_H
#define MPIQ_REPORT_COMM_INDEX_H

#include "snapshot/record.h"
#include "support/text_pool.h"

struct comm_index {
    struct text_pool ids;
    HASH_TABLE_OF(const char *, const struct comm_record *) by_id;
    HASH_TABLE_OF(uint64_t, const struct comm_record *) by_handle;
};

void comm_index_init(struct comm_index *index, const struct rank_record *record);
void comm_index_deinit(struct comm_index *index);

/* Both give NULL if the key is not known, or no communicator has it. */
const struct comm_record *comm_index_find_id(const struct comm_index *index, const char *id);
const struct comm_record *comm_index_find_handle(const struct comm_index *index,
                                                 struct address handle);

#endif
