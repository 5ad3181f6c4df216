/* One pass through the datatypes, groups and other objects of a plugin that has them. */
#ifndef MPIQ_CLI_CHECK_WALK_OBJECTS_H
#define MPIQ_CLI_CHECK_WALK_OBJECTS_H

#include "cli/check/conduct.h"

/* `pass` is the one that counts the plugin's callbacks. */
void walk_objects(const struct plugin *plugin, const struct debuggee *debuggee, int world_size,
                  const struct pass *pass);

#endif
