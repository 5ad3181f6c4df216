/* The peers and tags that are written as constants in a send or a receive that has yet to run. */
#ifndef MPIQ_DEBUGGER_SHIM_ARGUMENTS_CONSTANT_ENVELOPE_H
#define MPIQ_DEBUGGER_SHIM_ARGUMENTS_CONSTANT_ENVELOPE_H

#include "debugger_shim/arguments/call_site.h"

/* A number is known only if it is a constant, and no wildcard for a peer. Zeroed, nothing is known.
 */
struct constant_envelope {
    struct constant {
        bool is_known;
        int value; /* negative only for MPI_ANY_TAG */
    } destination, send_tag, source, receive_tag;
};

/* Whether the function of this C name takes a peer and a tag. */
bool has_envelope_arguments(const char *function);

/* Of the call or jump to `function` at one of the file's own addresses. Fortran's entries take
 * their arguments `by_address`. */
struct constant_envelope constant_envelope_at(struct call_sites *sites, struct elf_file *file,
                                              uint64_t address, bool is_tail_call,
                                              const char *function, bool by_address);

#endif
