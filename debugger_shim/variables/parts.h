/* The members of a structure, and the elements of an array. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_PARTS_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_PARTS_H

#include "debugger_shim/variables/datum.h"

struct part {
    const char *name;
    struct die_position member;
    struct storage owner; /* the structure, base class or unnamed member that has it directly */
    int depth;            /* of that owner in the structure */
};

typedef VECTOR_OF(struct part) part_list;

/* With those of base classes and unnamed members, in order. The caller frees the items. */
part_list datum_members(const struct datum *structure);
struct datum datum_of_part(const struct datum *structure, const struct part *part);

/* False if the datum is no structure, or has no such member. */
bool datum_find_member(const struct datum *structure, const char *name, struct datum *member);

/* Both take one of an array's dimensions, and check no bounds. The first removes that dimension,
 * and the second narrows it. */
struct datum datum_element(const struct datum *array, unsigned dimension, int64_t index);
struct datum datum_section(const struct datum *array, unsigned dimension, int64_t first,
                           uint64_t count);

#endif
