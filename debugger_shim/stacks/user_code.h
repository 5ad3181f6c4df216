/* Tells the user's own code from that of libraries, by how and where it was built. It chooses what
 * reports show first, and no proof rests on it. docs/stacks.md has the rules. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_USER_CODE_H
#define MPIQ_DEBUGGER_SHIM_STACKS_USER_CODE_H

#include "debugger_shim/process/modules.h"

/* For the frame at this index of a place in compiled code. The module may be NULL. */
bool is_users_frame(struct process *process, const struct module *module, const struct place *place,
                    size_t index);

/* The innermost of a place's frames that is the user's, or NULL. */
const struct source_frame *users_frame_at(struct process *process, const struct module *module,
                                          const struct place *place);

/* The time, in seconds since 1970, after which an edit of a source file is not in the module's
 * code; 0 if unknown. */
int64_t module_build_time(const struct module *module);

/* The same for the scripts of a live process: when it started. */
int64_t process_start_time(const struct process *process);

#endif
