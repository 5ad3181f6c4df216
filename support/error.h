/* A failure, in words for the user: what failed, on what, and what to do next. */
#ifndef MPIQ_SUPPORT_ERROR_H
#define MPIQ_SUPPORT_ERROR_H

#include <stdbool.h>

/* The message may quote the target, so it is escaped where it is shown. */
struct error {
    char message[1024];
};

/* Always false, for `return fail(error, ...)`. The arguments may include error->message. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
