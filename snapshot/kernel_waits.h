/* What a thread's system call says that it does. A live process also shows the file or the child.
 */
#ifndef MPIQ_SNAPSHOT_KERNEL_WAITS_H
#define MPIQ_SNAPSHOT_KERNEL_WAITS_H

#include "debugger_shim/stacks/stacks.h"
#include "snapshot/record.h"

/* A thread that is in no call that waits is computing. Texts go to the record's arena. */
struct activity_record describe_kernel_wait(struct rank_record *record, struct process *process,
                                            const struct stack *stack);

#endif
