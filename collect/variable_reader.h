/* Reads the variables that a request names, of one rank after another. */
#ifndef MPIQ_COLLECT_VARIABLE_READER_H
#define MPIQ_COLLECT_VARIABLE_READER_H

#include "collect/collect.h"

struct stacks;

/* Zero it to begin. It remembers what it has found in files, and must not outlive them. */
struct variable_reader {
    struct call_sites *call_sites;
    struct global_index *globals;
};

void variable_reader_deinit(struct variable_reader *reader);

/* Before the first rank is stopped for its reading, this has the debug information loaded, which
 * may take long. It stops the rank only to see its stacks. For later ranks it does nothing. */
void variable_reader_warm_up(struct variable_reader *reader, struct process *process,
                             const expression_list *expressions);

/* Sets the record's `variables`. `stacks` is NULL if the process could not be stopped. */
void variable_reader_read(struct variable_reader *reader, struct process *process,
                          const struct stacks *stacks, const expression_list *expressions,
                          struct rank_record *record);

#endif
