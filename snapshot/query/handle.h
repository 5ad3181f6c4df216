/* Finds the one object that a user names, and puts it in a record's `object`. Otherwise `object` is
 * unknown, `not_found` says why, and `may_exist` is set if that reason is "cannot tell". */
#ifndef MPIQ_SNAPSHOT_QUERY_HANDLE_H
#define MPIQ_SNAPSHOT_QUERY_HANDLE_H

#include "snapshot/kinds.h"

struct handle_query {
    enum mpidbg_object_kind_t kind;
    const char *value; /* a number, a predefined name or a global variable */
    bool fortran;      /* the number, or the variable, is a Fortran integer */
};

/* The parts of a record that finding any object in a process takes. A saved record needs the kind's
 * `part` too. */
enum { HANDLE_PARTS = PART_ALL & ~PART_THREADS };

/* Why an object that a record of HANDLE_PARTS lacks may exist all the same; NULL if it cannot. */
const char *handle_doubt(const struct rank_record *record, enum mpidbg_object_kind_t kind);

/* For a saved record. plugin_query_fill does the same for a process, where variables and statuses
 * can be read too. */
void handle_find_saved(struct rank_record *record, const struct handle_query *sought);

#endif
