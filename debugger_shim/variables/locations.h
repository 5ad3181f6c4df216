/* Where DWARF says that a variable is, and what it says of arrays whose shape varies. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_LOCATIONS_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_LOCATIONS_H

#include "debugger_shim/variables/vantage.h"

/* By its location or its constant value. */
struct storage locate_variable(const struct vantage *vantage, struct die variable);

/* The place that an attribute of a type or a member gives, for the object that it describes. */
struct storage locate_in_object(const struct vantage *vantage, struct die die, int attribute,
                                struct storage object);

/* A number such as a bound, which may be a constant, an expression or another variable. */
enum lack read_property(const struct vantage *vantage, struct die die, int attribute,
                        struct storage object, uint64_t *value);

bool is_signed_type(struct die type);

#endif
