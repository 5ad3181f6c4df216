/* The point from which a variable is seen: its module and, for a local, its frame. It gives only
 * what is certain of that frame. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_VANTAGE_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_VANTAGE_H

#include "debugger_shim/elf/debug_info.h"
#include "debugger_shim/stacks/stacks.h"
#include "debugger_shim/variables/storage.h"

struct call_sites;

struct vantage {
    struct process *process; /* stopped, or a core */
    struct call_sites *call_sites;
    struct arena *arena; /* for all that is made on the way to a value */

    const struct module *module;
    uint64_t bias; /* the module's, unless the loader has chosen another's copy of the variable */
    bool is_fortran;

    const struct stack *stack;    /* whose thread-local variables are meant; may be NULL */
    const struct frame *frame;    /* one of that stack's, or NULL */
    struct die_position function; /* of that frame */
};

/* By DWARF's numbers. */
enum lack vantage_register(const struct vantage *vantage, uint64_t number, uint64_t *value);
/* The low `size` bytes that a register had when the frame's function was entered. */
enum lack vantage_entry_register(const struct vantage *vantage, uint64_t number, unsigned size,
                                 uint64_t *value);
/* The canonical frame address. */
enum lack vantage_frame_address(const struct vantage *vantage, uint64_t *address);
enum lack vantage_thread_local(const struct vantage *vantage, uint64_t offset, uint64_t *address);

/* Whether the unit that declares an entry was written in Fortran. */
bool is_declared_in_fortran(struct die die);

#endif
