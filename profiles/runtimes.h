/* A profile is all that the host knows of one runtime by name, as plain data. To add a runtime,
 * write a file with its profile, declare that here, and list it in profiles/profile.c. */
#ifndef MPIQ_PROFILES_RUNTIMES_H
#define MPIQ_PROFILES_RUNTIMES_H

#include "profiles/abi.h"
#include "profiles/profile.h"
#include "snapshot/record.h"

/* A list that ends in NULL. A profile leaves out the lists that it has no use for. */
typedef const char *const *name_list;
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What a frame shows of its thread. A list of rules ends in a zeroed one. */
struct frame_rule {
    enum mpi_state state;
    const char *function; /* the beginning of its function's name, or NULL */
    const char *pattern;  /* or else a shell pattern for that name, or NULL */
    const char *module;   /* or else a part of its module's name */
};

struct profile {
    /* Shell patterns for the names of files. */
    enum module_kind kind;
    name_list libraries; /* all are of that kind */
    name_list language_bindings;
    name_list plain_thread_starters;
    name_list worker_thread_libraries;

    /* What shows that a file with such a name is the real thing. */
    name_list marking_symbols;       /* it exports one of these */
    name_list component_prefixes;    /* PREFIX_x.so exports PREFIX_x_component */
    name_list component_directories; /* shell patterns for its whole path */
    name_list worker_library_symbols;

    /* The beginnings of files' names. */
    name_list rank_library_prefixes; /* these mark a process as a possible rank */
    name_list c_library_prefixes;

    name_list python_bindings; /* parts of paths */

    /* Symbols. The case of a prefix does not count. */
    name_list mpi_symbols;
    name_list entry_prefixes;
    name_list inner_entry_prefixes;
    name_list internal_prefixes;

    /* A runtime calls these over and over while it waits. */
    name_list progress_functions;
    name_list callback_callers; /* these call the program back */
    const struct frame_rule *frames;
    const struct frame_rule *frames_inside_progress; /* only inside the innermost progress frame */

    /* Functions of the C library, as in enum library_call. */
    name_list yielding_functions;
    name_list polling_functions;
    name_list copying_functions;
    name_list sleeping_functions;

    const struct abi *abi; /* or NULL */

    /* The beginnings of processes' names. */
    name_list launcher_processes;
    name_list daemon_processes;

    /* The recorder for this runtime, and shell patterns for the files that call for it. */
    enum recorder recorder;
    name_list linked_libraries;
    name_list launchers;
    name_list launcher_libraries;
};

extern const struct profile standard_profile, openmpi_profile, mpich_profile, sample_profile,
    network_profile, system_profile;

#endif
