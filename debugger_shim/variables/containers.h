/* Types that a language or its library builds around the data that the user means. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_CONTAINERS_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_CONTAINERS_H

#include "debugger_shim/variables/datum.h"

/* The contents of Fortran's pointers, allocatable scalars and polymorphic variables, and of GCC's
 * std::string, vector, array, unique_ptr and shared_ptr. Any other datum is given back as it is. */
struct datum datum_contents(const struct datum *datum);

#endif
