/* What mpiq-gdb.py calls through ctypes. The script and the module are installed together, so this
 * is no public interface. Every returned string is printable, and goes back to mpiq_gdb_free. */
#ifndef MPIQ_DEBUGGER_SHIM_GDB_MODULE_H
#define MPIQ_DEBUGGER_SHIM_GDB_MODULE_H

#include "debugger_shim/plugin/debuggee.h"

/* One reading of one inferior. */
struct look;

enum mpiq_gdb_flag {
    MPIQ_GDB_ALL = 1,
    MPIQ_GDB_JSON = 2,
    MPIQ_GDB_COLOUR = 4,
    MPIQ_GDB_FORTRAN = 8,
};

/* NULL, or why the plugin cannot be loaded. Call it until it succeeds, before anything else. */
char *mpiq_gdb_load(const char *plugin);

/* The debuggee must outlive the look. */
struct look *mpiq_gdb_look(const struct debuggee *debuggee, int pid);
void mpiq_gdb_forget(struct look *look);

/* Finds the object that "handle" reports. NULL if it is found, and otherwise why not. */
char *mpiq_gdb_find(struct look *look, const char *kind, const char *value, unsigned flags);
/* That object in one line; NULL if the process cannot tell whether there is one. */
char *mpiq_gdb_line(const struct look *look);

/* "queues", "comms", "requests", "errhandlers" or "handle". It uses the looks up. */
char *mpiq_gdb_report(const char *command, struct look *const *looks, size_t count, unsigned flags);

void mpiq_gdb_free(char *text);

#endif
