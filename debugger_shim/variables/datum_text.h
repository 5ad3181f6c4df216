/* Single values and types, in words. All text lives in the vantage's arena, and is the target's: it
 * is not yet printable. */
#ifndef MPIQ_DEBUGGER_SHIM_VARIABLES_DATUM_TEXT_H
#define MPIQ_DEBUGGER_SHIM_VARIABLES_DATUM_TEXT_H

#include "debugger_shim/variables/datum.h"

/* For any kind but a string, an array, a structure and those that have a `problem`. */
enum lack datum_scalar_text(const struct datum *datum, const char **text);

struct string_text {
    const char *text; /* a NUL, or a byte that is not UTF-8, is written as "\xNN" */
    bool is_truncated;
};

/* Whether it is a string, an array of char, or a pointer to char that is not null. */
bool datum_is_string(const struct datum *datum);
enum lack datum_string_text(const struct datum *datum, struct string_text *string);

/* Much as its declaration has it; NULL if that is not known. */
const char *datum_type_text(const struct datum *datum);

#endif
