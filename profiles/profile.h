/* What the host knows of runtimes by name: their libraries, symbols, launchers and frames. Each
 * runtime has a profile (profiles/runtimes.h), and these functions answer from all of them. */
#ifndef MPIQ_PROFILES_PROFILE_H
#define MPIQ_PROFILES_PROFILE_H

#include <stdbool.h>
#include <stddef.h>

/* ---- Libraries. Only the last part of a path counts. ---- */

enum module_kind {
    MODULE_APPLICATION, /* also any that we do not know */
    MODULE_MPI,         /* an MPI library, its language bindings and components, or a recorder */
    MODULE_TRANSPORT,   /* what MPIs are built on: UCX, libfabric, PMIx */
    MODULE_SYSTEM,      /* the C library and the languages' runtimes */
};

enum module_kind profile_module_kind(const char *path);

/* Whether a process that runs this library may be a rank. */
bool profile_is_mpi_library(const char *path);

/* Whether it is the C library, its threads library or the loader. */
bool is_c_library(const char *module);

/* Whether it is the C library or a sanitizer, whose threads run what pthread_create was given. */
bool profile_starts_plain_threads(const char *path);

/* Whether the threads that begin in this library never call MPI. */
bool profile_has_worker_threads(const char *path);

/* The symbols of which a real library of that kind exports one. NULL past the last. */
const char *profile_worker_library_symbol(size_t index);

/* The symbols of which one marks a library of this kind. NULL past the last. */
const char *profile_marking_symbol(enum module_kind kind, size_t index);

/* The symbol that a component with this name would export, or NULL. The caller frees it. */
char *profile_component_symbol(const char *path);

/* Whether it lies where an MPI or a transport keeps its components. The whole path counts here. */
bool profile_is_in_component_directory(const char *path);

/* Whether it is an MPI's library for Fortran or C++, which passes calls on to the one for C. */
bool profile_is_language_binding(const char *path);

/* Whether it is a binding through which Python code calls MPI. The whole path counts here. */
bool profile_is_python_binding(const char *path);

/* ---- Symbols, any of which may be NULL ---- */

/* The symbols of which one marks a file as holding or using an MPI. NULL past the last. */
const char *profile_mpi_symbol(size_t index);

/* What follows the prefix of an entry to an MPI function, as "recv_" does in pmpi_recv_, or NULL.
 */
const char *profile_after_entry_prefix(const char *symbol);

/* The same for the inner functions in which entries end, such as ompi_mpi_finalize. */
const char *profile_after_inner_entry_prefix(const char *symbol);

/* Whether a symbol is in the name space of an MPI's or a transport's inner functions. */
bool profile_is_internal_symbol(const char *symbol);

/* Whether it is the function that a runtime calls over and over while it waits. */
bool profile_is_progress_function(const char *symbol);

/* Whether it is a function of an MPI that calls the program's callbacks. */
bool profile_is_callback_caller(const char *symbol);

/* What it means when an MPI calls a function of the C library. */
enum library_call {
    LIBRARY_CALL_OTHER,
    LIBRARY_CALL_YIELDS, /* it gives up the processor, until its next turn or some event */
    LIBRARY_CALL_SLEEPS, /* it does so for a time */
    LIBRARY_CALL_POLLS,  /* it reads a clock, takes a lock or the like */
    LIBRARY_CALL_COPIES,
};

enum library_call profile_library_call(const char *symbol);

/* ---- Frames ---- */

struct thread_record;

/* The bits of enum mpi_state that the names of a thread's frames show. MPI_STATE_WAITING is never
 * among them, as it takes more than names (debugger_shim/stacks/waiting.h). */
unsigned profile_mpi_state(const struct thread_record *thread);

/* ---- Processes, by the name that /proc gives them ---- */

/* Whether it is the process with which a user starts a job. */
bool profile_is_launcher_process(const char *name);

/* Whether it starts ranks on one host for a launcher. */
bool profile_is_daemon_process(const char *name);

/* ---- The recorder that fits a command. Only the last part of a path counts. ---- */

enum recorder {
    RECORDER_UNDECIDED,
    RECORDER_NONE,
    RECORDER_OPENMPI,
    RECORDER_MPICH,
    RECORDER_STANDARD,
    RECORDER_ANY
};

/* By a library that a program needs. */
enum recorder profile_recorder_for_library(const char *name);

/* By a launcher's own name, and by a library that it needs. */
enum recorder profile_recorder_for_launcher(const char *path);
enum recorder profile_recorder_for_launcher_library(const char *name);

#endif
