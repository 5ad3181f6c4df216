/* The kinds of object that a user can name. */
#include "snapshot/query/handle.h"

#include <string.h>

static const struct handle_kind kinds[] = {
    {MPIDBG_OBJECT_COMM, OBJECT_COMM, "communicator", "MPI_Comm", true},
    {MPIDBG_OBJECT_REQUEST, OBJECT_REQUEST, "request", "MPI_Request", true},
    {MPIDBG_OBJECT_STATUS, OBJECT_STATUS, "status", "MPI_Status", false},
    {MPIDBG_OBJECT_ERRHANDLER, OBJECT_ERRHANDLER, "error handler", "MPI_Errhandler", true},
};

const struct handle_kind *handle_kind_of(enum mpidbg_object_kind_t kind)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].kind == kind)
            return &kinds[i];
    return NULL;
}

bool handle_kind_parse(const char *word, enum mpidbg_object_kind_t *kind)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(word, object_type_word(kinds[i].type)) == 0) {
            *kind = kinds[i].kind;
            return true;
        }
    }
    return false;
}
