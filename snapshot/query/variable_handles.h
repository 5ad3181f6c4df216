/* The MPI handles among a record's `variables`. */
#ifndef MPIQ_SNAPSHOT_QUERY_VARIABLE_HANDLES_H
#define MPIQ_SNAPSHOT_QUERY_VARIABLE_HANDLES_H

#include "snapshot/query/query.h"

/* Asks the plugin about each, and gives it an `object`. The process must not have run since the
 * variables were read. */
void record_describe_handles(struct rank_record *record, const struct plugin *plugin,
                             const struct debuggee *debuggee);

/* The record's variable for an expression, whatever its blanks; or NULL. */
const struct variable_record *record_find_variable(const struct rank_record *record,
                                                   const char *expression);

enum variable_handle {
    VARIABLE_IS_NO_HANDLE, /* the record has no such variable, or the word means something else */
    VARIABLE_IS_UNKNOWN,   /* the record's `not_found` now says why */
    VARIABLE_IS_HANDLE,
};

/* Where `sought` names one of the record's variables, changes it to that variable's value, whose
 * text lives in the record. An array stands for its first element. */
enum variable_handle handle_query_take_variable(struct handle_query *sought,
                                                struct rank_record *record);

#endif
