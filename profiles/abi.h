/* The constants that a runtime's mpi.h compiles into programs. */
#ifndef MPIQ_PROFILES_ABI_H
#define MPIQ_PROFILES_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct predefined_handle {
    uint64_t value;
    const char *symbol; /* if there is one, the handle is its address instead */
    int32_t fortran;
};

/* A handle of some kind has `(handle & mask) == bits`. Zeroed, it accepts any. */
struct handle_pattern {
    uint64_t mask, bits;
};

struct abi {
    /* What marks the file that has the MPI's functions: a symbol that it defines, or shell patterns
     * for its name. Either may be NULL. */
    const char *symbol;
    const char *const *libraries;

    int32_t any_source, any_tag, proc_null;
    int32_t root; /* 0 if there is no MPI_ROOT */

    unsigned handle_size;
    bool fortran_has_c_handles;
    struct predefined_handle world, null_request;
    struct handle_pattern communicators, requests;
};

/* The ABI of the file that has a process's MPI functions, or NULL if it is none that we know.
 * `defines` says whether that file defines a symbol. */
const struct abi *profile_abi(const char *path, bool (*defines)(void *file, const char *symbol),
                              void *file);

#endif
