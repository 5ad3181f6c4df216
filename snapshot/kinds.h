/* The kinds of object that a user can name. A kind is one row of this table, one function in each
 * reader and one formatter in report/handle.c. */
#ifndef MPIQ_SNAPSHOT_KINDS_H
#define MPIQ_SNAPSHOT_KINDS_H

#include "snapshot/record.h"

struct handle_kind {
    enum mpidbg_object_kind_t kind;
    enum object_type type; /* whose word names the kind on the command line */
    const char *noun;      /* "error handler" */
    const char *plural;
    const char *c_type; /* "MPI_Errhandler" */
    bool listed;        /* a record has a list of these objects */
    unsigned part;      /* of a record, which has that list */
    /* Where a rank record has the list, and where a `struct any_object` points to one object. */
    size_t list_offset, item_size, pointer_offset;
    bool can_be_named; /* by the program, and then be sought by that name */
};

extern const struct handle_kind handle_kinds[HANDLE_KIND_COUNT]; /* by kind */

/* NULL for what is no kind. */
const struct handle_kind *handle_kind_of(enum mpidbg_object_kind_t kind);

/* From a word such as "comm" or "datatype"; false for any other. */
bool handle_kind_parse(const char *word, enum mpidbg_object_kind_t *kind);

/* "comm, request, ... or message". */
const char *handle_kind_words(void);

/* Whether its objects are `struct object_record`, which are read only if their part is wanted. */
static inline bool is_on_demand_kind(enum mpidbg_object_kind_t kind)
{
    return kind >= MPIDBG_OBJECT_WINDOW;
}

/* Whether a record has the list of a kind, and whether all of it. */
enum presence listed_presence(const struct rank_record *record, enum mpidbg_object_kind_t kind);

/* Gives the object at `index` in that list; false past its end. */
bool listed_at(const struct rank_record *record, enum mpidbg_object_kind_t kind, size_t index,
               struct any_object *object);

/* The kind of a known object that stands alone; NULL if there is none. */
const struct handle_kind *handle_kind_of_object(const struct any_object *object);

#endif
