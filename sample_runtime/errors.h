/* Error handlers. */
#ifndef MPIQ_SAMPLE_ERRORS_H
#define MPIQ_SAMPLE_ERRORS_H

#include "sample_runtime/call.h"

struct comm;

void errors_init(void);

/* Gives the communicator another handler, or with 0 none. */
void errors_assign(struct comm *comm, uint64_t handler);

/* Passes the call's error to the handler of its communicator. */
void errors_raise(struct call *call);

#endif
