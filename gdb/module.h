/* What mpiq-gdb.py calls through ctypes. The script and the module are installed together, so this
 * is no public interface. Every returned string is printable, and goes back to mpiq_gdb_free. */
#ifndef MPIQ_GDB_MODULE_H
#define MPIQ_GDB_MODULE_H

#include "debugger_shim/plugin/debuggee.h"

/* What the plugin says of one stopped inferior. */
struct inferior_query;

enum mpiq_gdb_flag {
    MPIQ_GDB_ALL = 1,
    MPIQ_GDB_JSON = 2,
    MPIQ_GDB_COLOUR = 4,
    MPIQ_GDB_FORTRAN = 8,
};

/* NULL, or why the plugin cannot be loaded. Call it until it succeeds, before anything else. */
char *mpiq_gdb_load(const char *plugin);

/* One line for each kind of handle: its word, its C type, and 1 if it can be listed or else 0. */
char *mpiq_gdb_kinds(void);

/* Reads what every report needs, and what the one with this subject needs besides. A subject is
 * "queues", "comms", "requests", "errhandlers", "objects", "handle", or a kind's word for the list
 * of that kind. The debuggee must outlive the query. */
struct inferior_query *mpiq_gdb_query(const struct debuggee *debuggee, int pid,
                                      const char *subject);
void mpiq_gdb_forget(struct inferior_query *query);

/* Finds the object that "handle" reports. NULL if it is found, and otherwise why not. */
char *mpiq_gdb_find(struct inferior_query *query, const char *kind, const char *value,
                    unsigned flags);
/* That object in one line; NULL if the process cannot tell whether there is one. */
char *mpiq_gdb_line(const struct inferior_query *query);

/* It uses the queries up. */
char *mpiq_gdb_report(const char *subject, struct inferior_query *const *queries, size_t count,
                      unsigned flags);

void mpiq_gdb_free(char *text);

#endif
