/* Searching a record for one object, whether the record was saved or has just been filled. */
#ifndef MPIQ_SNAPSHOT_QUERY_SEARCH_RECORD_H
#define MPIQ_SNAPSHOT_QUERY_SEARCH_RECORD_H

#include "snapshot/query/handle.h"

struct record_search {
    struct rank_record *record;
    struct rank_record *storage; /* whose arena takes the copy of what is found */
    const struct handle_query *sought;
    const uint64_t *number; /* what the user's words stand for; NULL if they are a name */
    bool saved;             /* there is no process whose variables could have been read */
    bool has_seen_all; /* the plugin has said that there is no such object, whatever the list */
};

/* Decimal or hex. A negative number, or one widened with its sign, is an int, as MPICH's handles
 * are. */
bool parse_handle_number(const char *text, uint64_t *number);

/* Each sets the record's `object` if it finds one. The first goes by the number if there is one,
 * and otherwise by a predefined name. The second goes by a name that the program gave to exactly
 * one communicator, datatype, window or file. */
bool find_in_record(const struct record_search *search);
bool find_by_given_name(const struct record_search *search);

/* The ways in which a search ends. */
void set_found(const struct record_search *search, const struct any_object *object);
void explain_absence(const struct record_search *search);
void set_not_found(struct rank_record *record, const char *reason);

/* The object with this handle in the record's list of that kind; absent if there is none. */
struct any_object listed_with_handle(const struct rank_record *record,
                                     enum mpidbg_object_kind_t kind, struct address handle);
bool has_predefined_name(const struct any_object *object, const char *name);

#endif
