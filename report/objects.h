/* The pieces that the reports of report.h are made of. */
#ifndef MPIQ_REPORT_OBJECTS_H
#define MPIQ_REPORT_OBJECTS_H

#include "report/phrases.h"
#include "report/text_table.h"
#include "snapshot/record.h"

/* ---- overview.c ---- */

/* Prints the first line: the job, and then `summary` if it is not empty. */
void print_overview(FILE *out, const record_vector *records, const char *summary);

/* Prints the ranks that could not be read, and every rank's warnings. `has_partial_list`, unless it
 * is NULL, picks the ranks of which the report could show only a part. */
void print_troubles(FILE *out, const record_vector *records,
                    bool (*has_partial_list)(const struct rank_record *record),
                    const struct report_options *options);

/* Those two, for a report that takes one record at a time. Each `finish` prints, unless `out` is
 * NULL, and frees. Zero an overview to begin. */
struct overview {
    size_t records;
    int64_t read, size;
    struct lowest_ranks_name {
        char *text;
        int64_t rank;
    } program, runtime;
};
void overview_add(struct overview *overview, const struct rank_record *record);
void overview_finish(struct overview *overview, FILE *out, const char *summary);

struct troubles {
    struct text_table *unread, *warnings;
};
struct troubles troubles_create(const struct report_options *options);
void troubles_add(struct troubles *troubles, const struct rank_record *record, bool is_partial);
void troubles_finish(struct troubles *troubles, FILE *out);

/* Whether the record at this index has a list to show, given that list's presence. If not, this
 * adds an entry that says why. A rank that could not be read at all is left to print_troubles. */
bool has_list_or_explain(struct text_table *table, const record_vector *records, size_t index,
                         enum presence list, const char *plural);
bool record_has_list_or_explain(struct text_table *table, const struct rank_record *record,
                                enum presence list, const char *plural);

/* Adds a line if only a part of the list could be read. */
void add_if_partial(struct text_table *table, int depth, enum presence list, const char *plural);

/* Begins a line of an entry with a label, and moves to the column of its value. */
void add_field(struct text_table *table, const char *label);
/* A line with the C and Fortran handles. */
void add_handles(struct text_table *table, struct address handle, struct number fortran_handle);

/* ---- queues.c ---- */

void add_peer(struct text_table *table, struct number peer, struct number world_peer);
/* Columns for an operation's peer, tag and size, and then one that its notes have begun. */
void add_envelope(struct text_table *table, const struct operation_record *operation, bool sending);
void add_operation_notes(struct text_table *table, const struct operation_record *operation);
/* Lines for a communicator's three queues. */
void add_queues(struct text_table *table, int depth, const struct comm_record *comm);

/* ---- An entry's text for one object ---- */

struct comm_index;

void add_comm(struct text_table *table, const struct comm_record *comm);
void add_request(struct text_table *table, const struct request_record *request,
                 const struct comm_index *comms);
/* NULL adds nothing. */
void add_generalized(struct text_table *table, int depth,
                     const struct generalized_record *generalized);
void add_errhandler(struct text_table *table, const struct errhandler_record *errhandler,
                    const struct comm_index *comms, bool with_handles);

/* For an on-demand kind: the first line, which also serves alone, and then any further lines. */
typedef void object_line(struct text_table *table, const struct object_record *object,
                         const struct comm_index *comms);
typedef void object_details(struct text_table *table, const struct object_record *object);
object_line add_datatype, add_group_object, add_op, add_info, add_window, add_file, add_session,
    add_message;
object_details add_datatype_details, add_info_details, add_window_details, add_file_details,
    add_session_details;

/* "contiguous(count 3) of MPI_INT". NULL is an unknown one. */
void add_datatype_summary(struct text_table *table, const struct object_record *type);

/* ---- The same in a few words ---- */

struct phrase comm_summary(const struct comm_record *comm);
struct phrase status_summary(const struct status_record *status);

#endif
