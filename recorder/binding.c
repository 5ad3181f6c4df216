/* Finds the MPI in the process, and checks that it is the one that this recorder was built for. */
#include "recorder/calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void warn(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "mpiq: %s\n", text);
}

static void *module_of(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fbase : NULL;
}

struct nth_module {
    int left;
    char path[4096];
};

static int copy_nth_path(struct dl_phdr_info *module, size_t size, void *data)
{
    struct nth_module *wanted = data;
    (void)size;
    return wanted->left-- == 0 &&
           snprintf(wanted->path, sizeof wanted->path, "%s", module->dlpi_name) >= 0;
}

/* Searches the libraries that were opened without RTLD_GLOBAL, as Python opens mpi4py's. The one
 * that has the symbol stays open, since we keep pointers into it. */
static void *search_modules(const char *name, void **handle)
{
    struct nth_module module;
    for (int i = 1; module.left = i, dl_iterate_phdr(copy_nth_path, &module); i++) {
        if (!(*handle = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD)))
            continue;
        void *symbol = dlsym(*handle, name);
        if (symbol && module_of(symbol) != module_of(&recorder) &&
            !dlsym(*handle, "mpiq_recorder_abi"))
            return symbol;
        dlclose(*handle);
    }
    *handle = NULL;
    return NULL;
}

/* Lets one recorder see past another. */
__attribute__((visibility("default"))) const char mpiq_recorder_abi[] = ABI_NAME;

/* libmpiq_record_any.so, which has loaded us, searches on from its own place among the preloads. */
__attribute__((visibility("default"))) void *(*mpiq_recorder_find_next)(const char *name);

static void *library;

static void *find_library(void)
{
    void *handle = __atomic_load_n(&library, __ATOMIC_ACQUIRE);
    if (!handle) {
        note_module(search_modules("PMPI_Init", &handle), CALLER_LIBRARY);
        __atomic_store_n(&library, handle, __ATOMIC_RELEASE);
    }
    return handle;
}

void *library_function(const char *name)
{
    void *handle = find_library();
    void *symbol = mpiq_recorder_find_next ? mpiq_recorder_find_next(name) : dlsym(RTLD_NEXT, name);
    if (!symbol && handle)
        symbol = dlsym(handle, name);
    /* Neither a stub MPI, which has no PMPI_Init, nor a Fortran binding is under that handle. */
    if (!symbol && (!handle || name[0] == 'm'))
        symbol = search_modules(name, &handle);
    dlerror();
    return symbol;
}

/* The program may hold a copy of the object, which is then the one in use. */
void *library_object(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    return symbol ? symbol : library_function(name);
}

void bind_function(const struct function *function)
{
    int saved_errno = errno;
    char name[64];
    const char *sync_sends = getenv("MPIQ_SYNC_SENDS");
    recorder.sync_sends = sync_sends && strcmp(sync_sends, "1") == 0;
    recorder.standard_mode = recorder.sync_sends ? MPIDBG_OP_INFO_SYNCHRONOUS : 0;
    snprintf(name, sizeof name, "P%s", function->name);
    void *real = library_function(name), *next = library_function(function->name);
    /* Another tool gets the call first and hands it back by the PMPI_ name. A stub MPI, which has
     * no such names, just gets the call. */
    void *tool = module_of(next) != module_of(real) ? next : NULL;
    note_module(tool, CALLER_BINDING);
    if (real && recorder.sync_sends && function->synchronous) {
        snprintf(name, sizeof name, "PMPI_%s%s", function->synchronous,
                 function->large ? "_c" : "");
        void *twin = library_function(name);
        real = twin ? twin : real;
    }
    function->binding->tool = tool;
    __atomic_store_n(&function->binding->real, real, __ATOMIC_RELEASE);
    __atomic_store_n(&function->binding->direct, real && !tool, __ATOMIC_RELEASE);
    errno = saved_errno;
}

/* Both families put their name and version on the first line, MPICH with tabs and a colon. */
static void describe_library(char *text, size_t size)
{
    static char version[1 << 14];
    int length;
    __typeof__(PMPI_Get_library_version) *ask = MPI(Get_library_version);
    if (!ask || ask(version, &length) != MPI_SUCCESS)
        strcpy(version, "an unknown MPI"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    char name[16], number[32];
    if (sscanf(version, "%15s Version : %31s", name, number) == 2) /* MPICH and its relatives */
        snprintf(text, size, "%s %s", name, number);
    else if (sscanf(version, "Open MPI v%31[^, ]", number) == 1)
        snprintf(text, size, "Open MPI %s", number);
    else
        snprintf(text, size, "%.*s", (int)strcspn(version, "\n"), version);
}

static bool has_standard_abi(void)
{
    Dl_info info;
    return library && dladdr(dlsym(library, "PMPI_Init"), &info) &&
           strstr(info.dli_fname, "libmpi_abi");
}

static bool has_our_abi(const char *runtime)
{
#ifdef MPI_ABI_VERSION
    (void)runtime;
    return has_standard_abi();
#elif defined OPEN_MPI
    (void)runtime;
    return !has_standard_abi() && dlsym(library, "ompi_mpi_comm_world");
#else
    return !has_standard_abi() && !dlsym(library, "ompi_mpi_comm_world") &&
           (strstr(runtime, "MPICH") || strstr(runtime, "MVAPICH") ||
            strstr(runtime, "Intel(R) MPI") || dlsym(library, "MPIR_Dup_fn"));
#endif
}

static void check_library(void)
{
    char *runtime = mpiq_registry.runtime;
    describe_library(runtime, sizeof mpiq_registry.runtime);
    mpiq_registry.foreign = !library || !has_our_abi(runtime);
    dlerror();
    if (mpiq_registry.foreign)
        warn("this recorder is for " ABI_NAME ", but %s uses %s%s, so nothing is recorded. Launch "
             "it with `mpiq run`, which picks the recorder, or try %s.",
             program_invocation_short_name, runtime,
             has_standard_abi() ? " through the standard ABI" : "",
             has_standard_abi() ? "libmpiq_record_standard.so" : OTHER_RECORDER);
}

bool library_is_ours(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, check_library);
    return !mpiq_registry.foreign;
}
