/* The frame around every MPI function: the lock, the first error, and what a debugger is shown.
 *
 *     struct call *call = ENTER();
 *     struct comm *comm = comm_find(call, handle);   each check notes its error in the call
 *     if (!call->error) ...
 *     return leave(call);                            which hands it to the error handler
 */
#ifndef MPIQ_SAMPLE_CALL_H
#define MPIQ_SAMPLE_CALL_H

#include "mpiq_registry.h"
#include "sample_runtime/fatal.h"
#include "sample_runtime/mpi.h"

#include <stdbool.h>

struct call {
    struct mpiq_call record;
    bool shown;
    int tag; /* of its messages, if it is a collective */
    int error;
    MPI_Comm error_comm; /* whose handler gets the error */
};

#define ENTER() call_enter(&(struct call){0}, __func__, __builtin_return_address(0))
struct call *call_enter(struct call *call, const char *name, const void *call_site);
int leave(struct call *call);

/* Notes the error unless the condition holds. True if the call has no error so far. */
static inline bool require(struct call *call, bool condition, int error)
{
    if (!condition && !call->error)
        call->error = error;
    return condition && !call->error;
}

/* Shows the thread as inside this call until it leaves. Unless the call is a poll, the records
 * count as changing whenever it is not in call_wait: it may be about to send. */
void call_show(struct call *call, enum mpidbg_call_kind_t kind);

/* Moves messages, or sleeps, until `done` is true of the call. */
void call_wait(struct call *call, bool (*done)(const struct call *));

/* Around a callback into the program, which may itself call MPI. */
void call_suspend(struct call *call);
void call_resume(struct call *call);

#endif
