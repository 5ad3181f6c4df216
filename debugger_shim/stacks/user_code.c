#include "debugger_shim/stacks/user_code.h"

#include "debugger_shim/process/process_private.h"
#include "debugger_shim/process/procfs.h"
#include "debugger_shim/stacks/projects.h"
#include "debugger_shim/stacks/python_frames.h"
#include "support/work_steps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The source file that has `main`, or NULL. */
static const char *main_source_of(const struct process *process)
{
    const struct module *executable = &process->modules.items[0];
    const struct symbol *symbol = executable->file ? symbol_named(executable->file, "main") : NULL;
    if (!symbol)
        return NULL;
    const struct place *place = place_at(executable, executable->bias + symbol->address);
    return place->frames.items[place->frames.count - 1].path;
}

/* The outermost name space or class in a C++ symbol, as "5boost" or "St"; none if it has none. */
static struct bytes outermost_scope(const char *symbol)
{
    if (strncmp(symbol, "_Z", 2) != 0)
        return (struct bytes){0};
    const char *scope = symbol + 2 + strspn(symbol + 2, "ZNKVRO");
    char *name;
    size_t length = strtoul(scope, &name, 10);
    if (!strncmp(scope, "St", 2))
        return (struct bytes){(const unsigned char *)scope, 2};
    if (!memchr(symbol, 'N', scope - symbol) || length == 0 || length > strlen(name))
        return (struct bytes){0};
    return (struct bytes){(const unsigned char *)scope, name - scope + length};
}

/* A library's templates are compiled into the program, which imports the rest of their name space.
 */
static bool is_in_imported_scope(const struct module *module, const struct symbol *symbol)
{
    struct bytes scope = symbol ? outermost_scope(symbol->name) : (struct bytes){0};
    if (!scope.size)
        return false;
    FOR_EACH_ITEM (import, *symbols_imported(module->file))
        if (bytes_equal(outermost_scope(import->name), scope) &&
            !symbol_named(module->file, import->name))
            return true;
    return false;
}

static bool is_users_source(const struct process *process, const struct module *module,
                            const char *path, const char *main_path)
{
    const char *program = process->modules.items[0].path;
    char *source = path_normalized(path),
         *main_source = path_normalized(main_path ? main_path : "");
    enum work_step outer = work_step_begin(STEP_SOURCES, NULL);
    bool is_users = main_path ? is_in_project_of(source, main_source, module->order == 0)
                              : !is_installed(source, program) &&
                                    (module->order == 0 || (!is_installed(module->path, program) &&
                                                            !is_installed_python(module->path)));
    work_step_end(outer);
    free(source);
    free(main_source);
    return is_users;
}

bool is_users_frame(struct process *process, const struct module *module, const struct place *place,
                    size_t index)
{
    if (!module || !module->file || module->kind != MODULE_APPLICATION || module->serves_mpi ||
        module_is_python(module))
        return false;
    const char *path = place->frames.items[index].path, *main_path = main_source_of(process);
    if (path)
        return is_users_source(process, module, path, main_path);
    return module->order == 0 && !main_path && !is_in_imported_scope(module, place->symbol);
}

const struct source_frame *users_frame_at(struct process *process, const struct module *module,
                                          const struct place *place)
{
    for (size_t i = 0; i < place->frames.count; i++)
        if (is_users_frame(process, module, place, i))
            return &place->frames.items[i];
    return NULL;
}

int64_t module_build_time(const struct module *module)
{
    struct stat status;
    return module && module->file && fstat(module->file->fd, &status) == 0 ? status.st_mtime : 0;
}

int64_t process_start_time(const struct process *process)
{
    /* It is the twentieth field after the name, in ticks since the system booted. */
    enum { FIELD = 20 };
    char *line = process->facts.is_core ? NULL : procfs_read(process->facts.pid, "stat", NULL);
    const char *field = line ? strrchr(line, ')') : NULL;
    for (int i = 0; field && i < FIELD; i++)
        field = strchr(field + 1, ' ');
    struct timespec now, since_boot;
    clock_gettime(CLOCK_REALTIME, &now);
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    /* Rounded up, so that a script which was written just before the start is not taken as newer.
     */
    double booted =
        (double)(now.tv_sec - since_boot.tv_sec) + (double)(now.tv_nsec - since_boot.tv_nsec) / 1e9;
    int64_t start =
        field ? (int64_t)(booted + strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK)) + 1 : 0;
    free(line);
    return start;
}
