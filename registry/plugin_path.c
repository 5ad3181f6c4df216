/* The two variables through which a debugger finds the plugin. */
#include "mpiq_registry.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLUGIN_FILE "libmpiq_dll.so"

char MPIR_dll_name[PATH_MAX] = MPIQ_MODULE_DIR "/" PLUGIN_FILE;
static char *locations[] = {MPIR_dll_name, NULL};
char **mpidbg_dll_locations = locations;

/* Unlike dladdr, this works in a static program too. */
static int find_own_file(struct dl_phdr_info *module, size_t size, void *path)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)locations - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", path) ? 1
                                                                                             : -1;
    }
    return 0;
}

static bool use_if_present(const char *path)
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return false;
    memcpy(MPIR_dll_name, resolved, strlen(resolved) + 1);
    return true;
}

static void search_nearby(void)
{
    static const char *const places[] = {".", "mpiq", "../lib/mpiq"};
    char directory[PATH_MAX], path[PATH_MAX + 32];
    if (dl_iterate_phdr(find_own_file, directory) != 1)
        return;
    *strrchr(directory, '/') = '\0';
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (snprintf(path, sizeof path, "%s/%s/" PLUGIN_FILE, directory, places[i]) > 0 &&
            use_if_present(path))
            return;
}

void mpiq_locate_plugin(const char *plugin)
{
    int saved_errno = errno;
    if (!plugin || !use_if_present(plugin))
        search_nearby();
    mpidbg_dll_locations = locations;
    errno = saved_errno;
}
