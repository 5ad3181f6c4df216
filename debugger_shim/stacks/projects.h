/* What the paths of files, and the directories around them, say of whose they are. Paths come from
 * the target. They are only tested for existence, and never opened. */
#ifndef MPIQ_DEBUGGER_SHIM_STACKS_PROJECTS_H
#define MPIQ_DEBUGGER_SHIM_STACKS_PROJECTS_H

#include <stdbool.h>

/* A copy without "." and "..", or repeated slashes. The caller frees it. The other functions take
 * such paths. */
char *path_normalized(const char *path);

/* Whether a source file belongs to the same project as the file that has `main`. `linked_together`
 * says that their code is in one executable. */
bool is_in_project_of(const char *source, const char *main_source, bool linked_together);

/* Whether a header or a library was installed in a prefix that does not hold the file `own`. */
bool is_installed(const char *path, const char *own);

/* Whether a Python file is a part of the standard library, or of an installed package. */
bool is_installed_python(const char *path);

#endif
