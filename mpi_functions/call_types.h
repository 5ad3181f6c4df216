/* What each MPI function can wait for. */
#ifndef MPIQ_MPI_FUNCTIONS_CALL_TYPES_H
#define MPIQ_MPI_FUNCTIONS_CALL_TYPES_H

#include <stdbool.h>

enum call_class {
    CALL_LOCAL,  /* returns by itself */
    CALL_POLL,   /* the same, but asks about messages */
    CALL_OPAQUE, /* may wait, for something that is not followed */
    CALL_SEND,
    CALL_RECEIVE,
    CALL_PROBE,
    CALL_SENDRECV,
    CALL_WAIT,
    CALL_WAIT_ALL,
    CALL_WAIT_ANY,
    CALL_COLLECTIVE, /* on a communicator */
    CALL_DERIVED,    /* collective on a file or a window, or making one */
    CALL_LOCK,       /* may have to acquire a window's lock */
    CALL_EPOCH,      /* post, start, complete and wait */
    CALL_FINALIZE,
};

/* Whom a member of a collective cannot do without. */
enum data_flow {
    FLOW_UNKNOWN,
    FLOW_BARRIER,   /* everyone, even with no data */
    FLOW_ALL,       /* everyone, if there is data */
    FLOW_FROM_ROOT, /* the root, if there is data */
    FLOW_TO_ROOT,   /* everyone, if there is data and this is the root */
};

struct call_type {
    enum call_class class;
    enum data_flow flow;
    /* Equal for functions that may meet in one collective, such as MPI_Bcast and MPI_Bcast_c;
     * negative for an unknown function, and for one that is never compared with another. */
    int identity;
    bool takes_tag;     /* it exchanges messages with the program's tag, on its communicator */
    bool drains_buffer; /* it waits until the process's buffered sends have been delivered */
};

/* `name` is the C name, or "" if it is not known. A function that mpi_functions/table.h does not
 * list is CALL_OPAQUE. A nonblocking collective is CALL_LOCAL, with the flow of its blocking form.
 */
struct call_type call_type_of(const char *name);

/* Whether the table lists a function of this C name. */
bool is_listed_function(const char *name);

#endif
