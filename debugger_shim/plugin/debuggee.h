/* One process as a debugger sees it. The shim implements this for live processes and cores, and
 * mpiq-gdb.py for GDB's inferiors; the script mirrors these layouts with ctypes. */
#ifndef MPIQ_DEBUGGER_SHIM_PLUGIN_DEBUGGEE_H
#define MPIQ_DEBUGGER_SHIM_PLUGIN_DEBUGGEE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each member is empty if unknown. */
struct code_place {
    char function[256];
    char location[256]; /* "halo.c:41" */
};

/* Every member is required. Only `read` needs the process to be stopped; the others must go on
 * working after it has been resumed. */
struct debuggee_calls {
    /* All `size` bytes, or false. */
    bool (*read)(void *context, uint64_t address, size_t size, void *buffer);

    /* Run-time addresses, from the first definition in the loader's order. */
    bool (*find_symbol)(void *context, const char *name, uint64_t *address);
    bool (*find_function)(void *context, const char *name, uint64_t *address);

    /* A typedef of that name or else a struct tag, followed to a complete type; NULL if there is
     * none. It stays valid for as long as the context does. */
    void *(*find_type)(void *context, const char *name);
    /* In bytes, or -1. Members of unnamed structs and unions count as the type's own. */
    int (*field_offset)(void *context, void *type, const char *field);
    int (*type_size)(void *context, void *type);

    /* Fills a zeroed `place` for exactly this address: callers step back from a return address. */
    void (*describe_code)(void *context, uint64_t address, struct code_place *place);
};

struct debuggee {
    const struct debuggee_calls *calls;
    void *context;
    const char *program; /* the executable's name, for messages */
    int rank;            /* in MPI_COMM_WORLD; -1 if the debugger does not know */
    int pointer_size;    /* short, int and long long have 2, 4 and 8 bytes on every target */
    int long_size;
    bool big_endian;
};

#endif
