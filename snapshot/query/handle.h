/* Finds the one object that a user names, and puts it in a record's `object` member, or else
 * says why not in `not_found`. */
#ifndef MPIQ_SNAPSHOT_HANDLE_H
#define MPIQ_SNAPSHOT_HANDLE_H

#include "mpihandles_interface.h"
#include "snapshot/record.h"

struct handle_query {
    enum mpidbg_object_kind_t kind; /* a communicator, request, status or error handler */
    const char *value;              /* a number, a predefined name or a global variable */
    bool fortran;                   /* the number, or the variable, is a Fortran integer */
};

/* What finding any object takes. */
enum { HANDLE_PARTS = PART_ALL & ~PART_THREADS };

struct handle_kind {
    const char *word; /* on the command line, and as an object's `type` */
    const char *noun;
    const char *c_type;
    const char *list; /* the member of a record that lists them, or NULL */
};

/* By enum mpidbg_object_kind_t. */
extern const struct handle_kind handle_kinds[MPIDBG_OBJECT_ERRHANDLER + 1];

/* From "comm", "request", "status" or "errhandler"; false for any other word. */
bool handle_kind_parse(const char *word, enum mpidbg_object_kind_t *kind);

/* Why an object that a record of HANDLE_PARTS lacks may exist all the same; NULL if it cannot. */
const char *handle_doubt(const json_t *record, enum mpidbg_object_kind_t kind);

/* For a saved record. reading_fill does the same for a process, where variables and statuses can
 * be read too. */
void handle_find_saved(json_t *record, const struct handle_query *query);

#endif
