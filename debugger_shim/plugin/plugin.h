/* Loads any message-queue plugin and serves its callbacks. The plugin runs in this process and may
 * crash or loop, so mpiq uses this only in a child. Not for use by several threads. */
#ifndef MPIQ_DEBUGGER_SHIM_PLUGIN_PLUGIN_H
#define MPIQ_DEBUGGER_SHIM_PLUGIN_PLUGIN_H

#include "debugger_shim/plugin/debuggee.h"
#include "debugger_shim/plugin/exports.h"
#include "support/error.h"

struct plugin {
    void *library;
    struct queue_exports mqs;
    struct handle_exports mpidbg; /* all NULL unless has_handles */
    bool has_handles;
};

/* What plugins have asked of the host since the program began. */
struct plugin_usage {
    uint64_t fetches;
    uint64_t failed_fetches;
    uint64_t fetched_bytes;
    uint64_t allocations;
    uint64_t frees;
};

extern struct plugin_usage plugin_usage;

/* The tables that plugins are given. A host that watches or disturbs a plugin may wrap their
 * members before plugin_load. */
extern mqs_basic_callbacks plugin_basic_callbacks;
extern mqs_image_callbacks plugin_image_callbacks;
extern mqs_process_callbacks plugin_process_callbacks;

/* NULL if the file is no plugin of a compatible version. One plugin serves any number of
 * processes. Its code stays mapped after plugin_destroy. */
struct plugin *plugin_load(const char *path, struct error *error);
void plugin_destroy(struct plugin *plugin);

/* Only dlopens the file, for a host that looks at the exports itself. */
void *plugin_open_library(const char *path, struct error *error);

/* The path that the process gives in MPIR_dll_name; the caller frees it. */
char *plugin_named_by(const struct debuggee *debuggee, struct error *error);

/* The host's side of the interfaces. Libraries lie at other addresses in each process, so each
 * process has an image of its own. */
struct mqs_image_ {
    const struct debuggee *debuggee;
    mqs_image_info *info;
    mqs_type *types; /* those handed out */
};

struct mqs_process_ {
    const struct plugin *plugin;
    struct mqs_image_ image;
    mqs_process_info *info;
    bool through_handles;
};

/* The debuggee must outlive the result. */
mqs_process *plugin_process_create(const struct plugin *plugin, const struct debuggee *debuggee);
void plugin_process_destroy(mqs_process *process);

/* Sets a new process up through one of the two interfaces, or gives the plugin's reason why not. */
bool plugin_start_queues(mqs_process *process, struct error *error);
bool plugin_start_handles(mqs_process *process, struct error *error);

/* The words for a result of an mqs function, and for its `message` if it has one. Always false. */
bool plugin_fail(const mqs_process *process, int code, const char *message, struct error *error);

#endif
