/* Failures that no error handler can make good. They end the job. */
#ifndef MPIQ_SAMPLE_FATAL_H
#define MPIQ_SAMPLE_FATAL_H

#include <stddef.h>

_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives back the result of an allocation, unless that is NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* Zeroed memory, or a copy; the caller frees it. */
void *allocate(size_t bytes) __attribute__((returns_nonnull));
void *duplicate(const void *data, size_t bytes) __attribute__((returns_nonnull));

#endif
