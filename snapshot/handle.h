/* Finds the one object that a user names, and puts it in a record's `object` member. */
#ifndef MPIQ_SNAPSHOT_HANDLE_H
#define MPIQ_SNAPSHOT_HANDLE_H

#include "mpihandles_interface.h"

#include <jansson.h>
#include <stdbool.h>

struct handle_query {
    enum mpidbg_object_kind_t kind; /* a communicator, request, status or error handler */
    const char *value;              /* a number, a predefined name or a global variable */
    bool fortran;                   /* the number, or the variable, is a Fortran integer */
};

/* From "comm", "request", "status" or "errhandler"; false for any other word. */
bool handle_kind_parse(const char *word, enum mpidbg_object_kind_t *kind);

/* For a saved record. reading_fill does the same for a process, where variables and statuses can
 * be read too. */
void handle_find_saved(json_t *record, const struct handle_query *query);

#endif
