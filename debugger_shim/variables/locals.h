/* The variables of the functions that a process's threads are in. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_LOCALS_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_LOCALS_H

#include "debugger_shim/variables/datum.h"

/* A function that a thread is in. One frame has several if calls were inlined there. */
struct activation {
    struct vantage vantage;
    const struct source_frame *source;
    bool is_users;
    /* The function or the inlined call, and then the blocks in it that hold the frame's address. */
    VECTOR_OF(struct die_position) scopes;
};

typedef VECTOR_OF(struct activation) activation_list;

/* Those of the program that have debug information, innermost first. Threads that are in an MPI
 * call come before the others. `base` gives the vantages' first three members. */
activation_list activations_of(const struct vantage *base, const struct stacks *stacks);
void activations_deinit(activation_list *activations);

/* Finds a parameter, a local variable or, in C++, a member of `this`. */
bool activation_find(const struct activation *activation, const char *name, struct datum *datum);

/* Whether its code needs no qualifier for a variable of a module, a class or a name space. */
bool activation_sees(const struct activation *activation, const char *scope, const char *name);

/* Whether a qualifier is a scope such as "outer::inner", or the end of it. */
bool qualifier_names(const char *qualifier, const char *scope, bool ignores_case);

/* The main source file of the unit that declares an entry, without its directory; or "". */
const char *source_file_of(struct die die);

#endif
