/* Which variable a name stands for. docs/variables.md has the rules. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_LOOKUP_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_LOOKUP_H

#include "debugger_shim/variables/expression.h"
#include "debugger_shim/variables/globals.h"
#include "debugger_shim/variables/locals.h"

/* The names of one stopped process. It points into itself, so it cannot be moved. */
struct names {
    struct arena arena;  /* has every datum's parts and texts */
    struct vantage base; /* of no module */
    struct global_index *globals;
    activation_list activations;
    bool has_stacks, runs_python;
};

/* `stacks` is NULL if they could not be had. The arguments must outlive the names. */
void names_init(struct names *names, struct process *process, const struct stacks *stacks,
                struct call_sites *call_sites, struct global_index *globals);
void names_deinit(struct names *names);

struct binding {
    bool is_found;
    bool is_symbol;                      /* it has no debug information */
    const struct activation *activation; /* of a local, and otherwise NULL */
    const char *scope;                   /* of a global that a qualifier can name; or NULL */
};

/* `preferred`, unless it is NULL, is searched before the innermost activation. */
struct datum look_up(struct names *names, const struct expression *name,
                     const struct activation *preferred, struct binding *binding);

#endif
