#include "mpi_functions/call_types.h"

#include "support/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct row {
    const char *name; /* without "MPI_" */
    enum call_class class;
    enum data_flow flow;
    bool takes_tag, drains_buffer;
    bool has_identity;
    const char *meets; /* the function whose identity it shares, or NULL */
};

/* ---- The words of the table's `type` column, as members of a row ---- */

#define OF_CLASS(name, ...) (.class = (name), .has_identity = true, __VA_ARGS__)
#define LOCAL (.class = CALL_LOCAL)
#define POLL OF_CLASS(CALL_POLL, )
#define SEND OF_CLASS(CALL_SEND, )
#define RECEIVE OF_CLASS(CALL_RECEIVE, )
#define PROBE OF_CLASS(CALL_PROBE, )
#define SENDRECV OF_CLASS(CALL_SENDRECV, )
#define WAIT OF_CLASS(CALL_WAIT, )
#define WAIT_ALL OF_CLASS(CALL_WAIT_ALL, )
#define WAIT_ANY OF_CLASS(CALL_WAIT_ANY, )
#define LOCK OF_CLASS(CALL_LOCK, )
#define EPOCH OF_CLASS(CALL_EPOCH, )
#define FINALIZE OF_CLASS(CALL_FINALIZE, )
#define COLLECTIVE(data) OF_CLASS(CALL_COLLECTIVE, .flow = FLOW_##data)
#define TAGGED_COLLECTIVE OF_CLASS(CALL_COLLECTIVE, .takes_tag = true)
#define STARTS_COLLECTIVE(data) OF_CLASS(CALL_LOCAL, .flow = FLOW_##data)
#define DERIVED OF_CLASS(CALL_DERIVED, )
#define DERIVED_AS(twin) OF_CLASS(CALL_DERIVED, .meets = #twin)
#define OPAQUE OF_CLASS(CALL_OPAQUE, )
#define DRAINS_BUFFER (.class = CALL_OPAQUE, .drains_buffer = true)
/* Opaque, and never evidence that ranks make their collective calls in different orders. */
#define UNORDERED_OPAQUE (.class = CALL_OPAQUE)

#define MEMBERS(...) __VA_ARGS__
#define ONE(function, arity, type, ...) UNWRAPPED(function, type)
#define TWO ONE

/* Sorted by name on first use. */
static struct row rows[] = {
#define UNWRAPPED(function, type) {.name = #function, MEMBERS type},
#define LOCAL_FAMILY(prefix)
#include "mpi_functions/table.h"
#undef UNWRAPPED
#undef LOCAL_FAMILY
};

static const char *const local_families[] = {
#define UNWRAPPED(function, type)
#define LOCAL_FAMILY(prefix) #prefix,
#include "mpi_functions/table.h"
};

static int compare_rows(const void *left, const void *right)
{
    return strcmp(((const struct row *)left)->name, ((const struct row *)right)->name);
}

static void sort_rows(void)
{
    qsort(rows, COUNT_OF(rows), sizeof *rows, compare_rows);
}

static const struct row *row_named(const char *name)
{
    static pthread_once_t sorted = PTHREAD_ONCE_INIT;
    pthread_once(&sorted, sort_rows);
    return bsearch(&(struct row){.name = name}, rows, COUNT_OF(rows), sizeof *rows, compare_rows);
}

/* NULL if the table does not list the function. */
static const struct row *row_of(const char *function)
{
    static const struct row local = {.class = CALL_LOCAL};
    if (strncmp(function, "MPI_", 4) != 0)
        return NULL;
    const char *name = function + 4;
    char plain[64];
    size_t length = strlen(name);
    if (length > 2 && length < sizeof plain && !strcmp(name + length - 2, "_c")) {
        *(char *)mempcpy(plain, name, length - 2) = '\0';
        name = plain;
    }
    const struct row *row = row_named(name);
    for (size_t i = 0; !row && i < COUNT_OF(local_families); i++)
        if (!strncmp(name, local_families[i], strlen(local_families[i])))
            row = &local;
    return row && row->meets ? row_named(row->meets) : row;
}

struct call_type call_type_of(const char *name)
{
    const struct row *row = row_of(name);
    if (!row)
        return (struct call_type){.class = CALL_OPAQUE, .identity = -1};
    return (struct call_type){.class = row->class,
                              .flow = row->flow,
                              .identity = row->has_identity ? (int)(row - rows) : -1,
                              .takes_tag = row->takes_tag,
                              .drains_buffer = row->drains_buffer};
}

bool is_listed_function(const char *name)
{
    return row_of(name) != NULL;
}
