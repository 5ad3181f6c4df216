#include "debugger_shim/plugin/plugin.h"

#include "support/memory.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Copies a function's address to `slot`, and notes the first name that is missing. */
static void find_export(void *library, const char *name, void *slot, const char **missing)
{
    void *function = dlsym(library, name);
    memcpy(slot, &function, sizeof function);
    if (!function && !*missing)
        *missing = name;
}

static bool start_plugin(struct plugin *plugin, const char *path, struct error *error)
{
    const char *missing = NULL;
#define X(name) find_export(plugin->library, "mqs_" #name, &plugin->mqs.name, &missing);
    QUEUE_EXPORTS(X)
#undef X
    if (missing)
        return fail(error,
                    "%s is not a message-queue plugin: it lacks %s. Leave out --plugin to use "
                    "mpiq's own.",
                    path, missing);

    plugin->mqs.setup_basic_callbacks(&plugin_basic_callbacks);
    int level = plugin->mqs.version_compatibility(), width = plugin->mqs.dll_taddr_width();
    if (level != MQS_INTERFACE_COMPATIBILITY || width != sizeof(mqs_taddr_t))
        return fail(error,
                    "the plugin %s has compatibility level %d and %d-byte addresses, where mpiq "
                    "needs %d and %zu. Leave out --plugin to use mpiq's own.",
                    path, level, width, MQS_INTERFACE_COMPATIBILITY, sizeof(mqs_taddr_t));

    /* Other dialects of the handles interface share its names, but none has the added ones. */
    struct handle_exports handles;
#define X(name) find_export(plugin->library, "mpidbg_" #name, &handles.name, &missing);
    HANDLE_EXPORTS(X)
    bool has_required = !missing;
    OBJECT_EXPORTS(X)
    if (missing)
        handles.process_query_kinds = NULL;
    OPTIONAL_HANDLE_EXPORTS(X)
#undef X
    plugin->has_handles = has_required &&
                          handles.interface_version_compatibility() == MPIDBG_INTERFACE_VERSION &&
                          handles.init_once(&plugin_basic_callbacks) == MPIDBG_SUCCESS;
    if (plugin->has_handles)
        plugin->mpidbg = handles;
    return true;
}

void *plugin_open_library(const char *path, struct error *error)
{
    /* Without a slash, dlopen would search the system's directories. */
    char *file = xasprintf("%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    free(file);
    if (!library)
        fail(error, "cannot load the plugin: %s. Name a readable one with --plugin.", dlerror());
    return library;
}

struct plugin *plugin_load(const char *path, struct error *error)
{
    void *library = plugin_open_library(path, error);
    if (!library)
        return NULL;
    struct plugin *plugin = xcalloc(1, sizeof *plugin);
    plugin->library = library;
    if (start_plugin(plugin, path, error))
        return plugin;
    plugin_destroy(plugin);
    return NULL;
}

void plugin_destroy(struct plugin *plugin)
{
    if (plugin)
        dlclose(plugin->library);
    free(plugin);
}

char *plugin_named_by(const struct debuggee *debuggee, struct error *error)
{
    uint64_t address;
    if (!debuggee->calls->find_symbol(debuggee->context, "MPIR_dll_name", &address)) {
        fail(error, "the process names no plugin: it has no MPIR_dll_name. Leave out --plugin to "
                    "use mpiq's own.");
        return NULL;
    }
    /* Byte by byte, since the name may end just before an unmapped page. */
    char path[PATH_MAX];
    for (size_t i = 0; i < sizeof path; i++) {
        if (!debuggee->calls->read(debuggee->context, address + i, 1, &path[i]) || !path[0])
            break;
        if (!path[i])
            return xstrdup(path);
    }
    fail(error, "the process's MPIR_dll_name is empty or unreadable. Give --plugin a path.");
    return NULL;
}

/* The message is a printf format, but a plugin's format is not trusted with our stack. */
static void expand_message(const char *message, const char *program, struct error *error)
{
    *error = (struct error){0};
    for (size_t used = 0; *message && used + 1 < sizeof error->message; message++) {
        if (message[0] == '%' && message[1] == 's') {
            strncat(error->message, program, sizeof error->message - used - 1);
            used = strlen(error->message);
            message++;
        } else if (*message != '\n' && *message != ' ') {
            message += message[0] == '%' && message[1] == '%';
            error->message[used++] = *message;
        } else if (used && error->message[used - 1] != ' ' && message[strspn(message, " \n")]) {
            error->message[used++] = ' ';
        }
    }
}

bool plugin_fail(const mqs_process *process, int code, const char *message, struct error *error)
{
    const char *program = process->image.debuggee->program;
    const char *reason = code >= mqs_first_user_code
                             ? process->plugin->mqs.dll_error_string(code)
                             : plugin_basic_callbacks.mqs_errorstring_fp(code);
    if (!reason)
        reason = "the plugin gives no reason";
    if (!message || !*message)
        return fail(error, "%.900s", reason);
    expand_message(message, program ? program : "the program", error);
    if (code >= mqs_first_user_code && !strstr(error->message, reason))
        fail(error, "%.500s (%.500s)", error->message, reason);
    return false;
}

bool plugin_start_queues(mqs_process *process, struct error *error)
{
    const struct queue_exports *mqs = &process->plugin->mqs;
    char *message = NULL;
    int code = mqs->setup_image(&process->image, &plugin_image_callbacks);
    if (code == mqs_ok)
        code = mqs->image_has_queues(&process->image, &message);
    if (code == mqs_ok) {
        message = NULL;
        code = mqs->setup_process(process, &plugin_process_callbacks);
    }
    if (code == mqs_ok)
        code = mqs->process_has_queues(process, &message);
    return code == mqs_ok || plugin_fail(process, code, message, error);
}

bool plugin_start_handles(mqs_process *process, struct error *error)
{
    const struct handle_exports *mpidbg = &process->plugin->mpidbg;
    process->through_handles = true;
    int code = mpidbg->init_per_image(&process->image, &plugin_image_callbacks, NULL);
    if (code == MPIDBG_SUCCESS)
        code = mpidbg->init_per_process(process, &plugin_process_callbacks, NULL);
    return code == MPIDBG_SUCCESS || fail(error, "%s", mpidbg->error_string(code));
}
