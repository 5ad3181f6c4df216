/* At a process's first MPI call, loads the recorder for the ABI that its MPI has. */
#include "recorder/any/entry.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__asm__(ASSEMBLE_FUNCTION("select_and_jump", SELECT_AND_JUMP) ".hidden select_and_jump\n");

/* By this, recorders and debuggers know that the functions here are not the MPI's. */
__attribute__((visibility("default"))) const char mpiq_recorder_abi[] = "any";

static pthread_mutex_t selecting = PTHREAD_MUTEX_INITIALIZER;
static void *mpi_library, *recorder;

/* RTLD_NEXT goes by the return address, which a tail call would make the caller's. */
static void *next_definition(const char *name)
{
    void *volatile symbol = dlsym(RTLD_NEXT, name);
    return symbol;
}

struct nth_module {
    int left;
    char path[PATH_MAX];
};

static int copy_nth_path(struct dl_phdr_info *module, size_t size, void *data)
{
    struct nth_module *wanted = data;
    (void)size;
    return wanted->left-- == 0 &&
           snprintf(wanted->path, sizeof wanted->path, "%s", module->dlpi_name) >= 0;
}

/* The first library that leads to the symbol and is no recorder, also among those that were opened
 * without RTLD_GLOBAL; or NULL. It stays open. */
static void *open_library_with(const char *name)
{
    struct nth_module module;
    for (int i = 1; module.left = i, dl_iterate_phdr(copy_nth_path, &module); i++) {
        void *handle = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
        if (handle && dlsym(handle, name) && !dlsym(handle, "mpiq_recorder_abi"))
            return handle;
        if (handle)
            dlclose(handle);
    }
    return NULL;
}

/* The standard fixes the name of its library. The last recorder refuses an MPI that is not its. */
static const char *abi_of(void *library)
{
    Dl_info info;
    if (dladdr(dlsym(library, "PMPI_Init"), &info) && strstr(info.dli_fname, "libmpi_abi"))
        return "standard";
    return dlsym(library, "ompi_mpi_comm_world") ? "openmpi" : "mpich";
}

static void *load_recorder(const char *abi)
{
    Dl_info own;
    char path[PATH_MAX];
    const char *slash = dladdr(&recorder, &own) ? strrchr(own.dli_fname, '/') : NULL;
    snprintf(path, sizeof path, "%.*slibmpiq_record_%s.so",
             slash ? (int)(slash + 1 - own.dli_fname) : 0, slash ? own.dli_fname : "", abi);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *(**find_next)(const char *) = handle ? dlsym(handle, "mpiq_recorder_find_next") : NULL;
    if (!find_next) {
        dprintf(STDERR_FILENO,
                "mpiq: nothing is recorded in %s: %s. Build mpiq where that MPI's mpicc is on "
                "PATH.\n",
                program_invocation_short_name, dlerror());
        return NULL;
    }
    *find_next = next_definition;
    return handle;
}

/* A process that keeps records already, as under a second `mpiq run`, needs no more. */
static void *find_recorder(void)
{
    pthread_mutex_lock(&selecting);
    if (!mpi_library && (mpi_library = open_library_with("PMPI_Init")) &&
        !dlsym(RTLD_DEFAULT, "mpiq_registry"))
        recorder = load_recorder(abi_of(mpi_library));
    void *found = recorder;
    pthread_mutex_unlock(&selecting);
    return found;
}

static int fail_call(void)
{
    enum { SOME_MPI_ERROR = 16 }; /* Every ABI has an error class of this number. */
    return SOME_MPI_ERROR;
}

void *select_target(struct entry *entry)
{
    int saved_errno = errno;
    void *library = find_recorder();
    void *target = library ? dlsym(library, entry->name) : NULL;
    if (!target)
        target = next_definition(entry->name);
    if (!target && (library = open_library_with(entry->name)))
        target = dlsym(library, entry->name);
    if (target)
        __atomic_store_n(&entry->target, target, __ATOMIC_RELEASE);
    else
        dprintf(STDERR_FILENO,
                "mpiq: %s was called, but no MPI library in this process has it. If the program "
                "probes for it, name its MPI with `mpiq run --recorder`.\n",
                entry->name);
    dlerror();
    errno = saved_errno;
    return target ? target : (void *)fail_call;
}

/* ---- Launchers ---- */

/* A program such as mpi4py uses MPI 4's large-count functions if it finds them, and Open MPI 4 and
 * 5 have none. So this library has a twin without those entries, and a launcher hands its ranks the
 * one that fits its MPI. */
static const char WITH_LARGE_COUNTS[] = "libmpiq_record_any.so";
static const char WITHOUT_LARGE_COUNTS[] = "libmpiq_record_any_mpi3.so";

static void replace_preload(const char *old, const char *new)
{
    const char *list = getenv("LD_PRELOAD"), *found = list ? strstr(list, old) : NULL;
    char *changed;
    if (found &&
        asprintf(&changed, "%.*s%s%s", (int)(found - list), list, new, found + strlen(old)) > 0) {
        setenv("LD_PRELOAD", changed, true);
        free(changed);
    }
}

__attribute__((constructor)) static void fit_preload_to_launcher(void)
{
    int saved_errno = errno;
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0 &&
        strstr(basename(program), "hydra"))
        replace_preload(WITHOUT_LARGE_COUNTS, WITH_LARGE_COUNTS);
    else if (dlsym(RTLD_DEFAULT, "orte_init") || dlsym(RTLD_DEFAULT, "prte_init"))
        replace_preload(WITH_LARGE_COUNTS, WITHOUT_LARGE_COUNTS);
    dlerror();
    errno = saved_errno;
}
