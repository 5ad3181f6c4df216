/* One pass through a plugin's functions, in the order that a debugger calls them. */
#ifndef MPIQ_CLI_CHECK_WALK_H
#define MPIQ_CLI_CHECK_WALK_H

#include "cli/check/conduct.h"

enum walk_style {
    WALK_INSPECTING,  /* checks every answer */
    WALK_QUIET,       /* only counts and digests them */
    WALK_PAST_THE_END /* calls the iterators again after they have ended */
};

void walk_plugin(const struct plugin *plugin, const struct debuggee *debuggee, int world_size,
                 enum walk_style style, struct pass *pass);

#endif
