/* All that the recovery of arguments needs to know of a processor, whose table in processors/
 * points to it. Registers have DWARF's numbers. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_CONVENTION_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_CONVENTION_H

#include "debugger_shim/arguments/call_site.h"

#include <capstone.h>

enum { STACK_SLOT_SIZE = 8 };

enum control_kind {
    CONTROL_ONWARD,
    CONTROL_CALL,
    CONTROL_BRANCH,            /* to `target`, or onward */
    CONTROL_JUMP,              /* to `target` */
    CONTROL_JUMP_THROUGH_SLOT, /* to the address that is stored at `target` */
    CONTROL_INDIRECT_JUMP,
    CONTROL_END, /* a return or a trap */
};

struct control {
    enum control_kind kind;
    uint64_t target;
};

struct calling_convention {
    /* Where all instructions have one size, Capstone is not asked, as it knows none that are newer
     * than itself. Of a cs_insn, only the address, the size and the bytes are then filled in. */
    unsigned instruction_size;
    cs_arch architecture;
    cs_mode mode;

    int argument_registers[8]; /* the other arguments follow on the stack, a slot for each */
    unsigned argument_register_count;
    int stack_pointer, frame_pointer;
    uint64_t preserved;           /* the registers that a callee keeps, a bit for each */
    unsigned return_address_size; /* what a call instruction pushes */

    struct control (*control_of)(const cs_insn *instruction);

    /* Is given every instruction of a function in order. `previous` may be NULL. */
    void (*note_exposure)(struct frame_exposure *exposure, const cs_insn *instruction,
                          const cs_insn *previous);

    /* Adds an instruction that passes control onward to the site's trace. False if its effect is
     * not known; the trace is then of no use. */
    bool (*execute)(struct call_site *site, const cs_insn *instruction);
};

extern const struct calling_convention x86_64_convention, aarch64_convention;

#endif
