/* A failure: a code for the program to act on, and words for the user that say what failed, on
 * what, and what to do next. */
#ifndef MPIQ_SUPPORT_ERROR_H
#define MPIQ_SUPPORT_ERROR_H

#include <stdbool.h>

/* A failure gets a code of its own once a caller must tell it from others. */
enum error_code {
    ERROR_NONE, /* only in an error that was zeroed and has not been set */
    ERROR_OTHER,
    ERROR_TRACED_BY_MPIQ,  /* another mpiq holds the process, and will let it go in a moment */
    ERROR_CUT_OFF,         /* the input ends in the middle of a value */
    ERROR_DAMAGED,         /* the input is not JSON */
    ERROR_NO_JOB,          /* nothing is wrong, but there is no MPI job to read */
    ERROR_REPORTED,        /* the user has been told of it already */
    ERROR_FAILED_SILENTLY, /* a tool has failed, and printed no message */
};

/* The message may quote the target, so it is escaped where it is shown. No code may branch on it.
 */
struct error {
    enum error_code code;
    char message[1024];
};

/* Both are always false, for `return fail(error, ...)`. The arguments may include error->message.
 * The code of `fail` is ERROR_OTHER. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool fail_with(struct error *error, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
