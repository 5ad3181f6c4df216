/* With pointer authentication, which Ubuntu and RHEL compile all of aarch64's code for, a function
 * signs its return address in bits that no address uses, and its unwind rules mark where it does.
 * libunwind before 1.7 gives up at such a mark. So every libunwind is shown rules without the
 * marks, and addresses without signatures. */
#ifndef MPIQ_DEBUGGER_SHIM_PROCESSORS_SIGNED_RETURNS_H
#define MPIQ_DEBUGGER_SHIM_PROCESSORS_SIGNED_RETURNS_H

#include "debugger_shim/process/machine.h"
#include "debugger_shim/process/modules.h"

enum { SIGNING_MARK_LIMIT = 256 };

/* Where one function's rules have such marks, by the process's addresses. */
struct signing_marks {
    uint64_t addresses[SIGNING_MARK_LIMIT];
    size_t count;
};

/* For the function that holds `pc`, in a module that has a file. */
void signing_marks_find(struct signing_marks *marks, const struct module *module, uint64_t pc);

/* Turns the marks in the word that was read at `address` into rules that do nothing. */
void signing_marks_hide(const struct signing_marks *marks, uint64_t address, uint64_t *word);

/* A word of a thread's stack or registers. It is changed only if it then points into a module. */
uint64_t without_signature(struct process *process, const struct registers *thread, uint64_t word);

#endif
