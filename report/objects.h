/* The pieces that the reports of report.h are made of. */
#ifndef MPIQ_REPORT_OBJECTS_H
#define MPIQ_REPORT_OBJECTS_H

#include "report/phrases.h"
#include "report/sheet.h"
#include "snapshot/record.h"

/* ---- overview.c ---- */

/* Prints the first line: the job, and then `summary` if it is not empty. */
void print_overview(FILE *out, const json_t *records, const char *summary);

/* Prints the ranks that could not be read, every rank's warnings and, if `list` names a
 * member, the ranks where it is incomplete. */
void print_troubles(FILE *out, const json_t *records, const char *list,
                    const struct report_options *options);

/* One of a record's lists, or else NULL after adding an entry that says why it is missing. A rank
 * that could not be read at all is left to print_troubles. */
const json_t *list_or_explain(struct sheet *sheet, const json_t *records, size_t index,
                              const char *key, const char *plural);

/* Adds a line if only a part of that list could be read. */
void add_if_incomplete(struct sheet *sheet, int depth, const json_t *object, const char *key,
                       const char *plural);

/* The record's communicators by one of their members, as a new object. */
json_t *comms_by(const json_t *record, const char *key);

/* ---- queues.c ---- */

/* Columns for an operation's peer, tag and size, and then one that its notes have begun. */
void add_envelope(struct sheet *sheet, const json_t *operation, bool sending);
void add_operation_notes(struct sheet *sheet, const json_t *operation);
/* Lines for a communicator's three queues; `silent` names those whose absence is already said. */
void add_queues(struct sheet *sheet, int depth, const json_t *comm, unsigned silent);

/* ---- An entry's text for one object ---- */

void add_comm(struct sheet *sheet, const json_t *comm);
void add_request(struct sheet *sheet, const json_t *request, const json_t *comms_by_id);
void add_generalized(struct sheet *sheet, int depth, const json_t *generalized);
void add_errhandler(struct sheet *sheet, const json_t *errhandler, const json_t *comms_by_handle,
                    bool with_handles);

/* Begins a line of an entry with a label, and moves to the column of its value. */
void add_field(struct sheet *sheet, const char *label);
/* A line with the C and Fortran handles. */
void add_handles(struct sheet *sheet, const json_t *object);

/* ---- The same in a few words ---- */

struct phrase comm_summary(const json_t *comm);
struct phrase errhandler_summary(const json_t *errhandler);
struct phrase status_summary(const json_t *status);

#endif
