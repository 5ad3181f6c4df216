/* A live process. */
#include "debugger_shim/process/procfs.h"
#include "debugger_shim/process/tracer.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

struct live_process {
    struct process process;
    pid_t reader; /* a living thread, through which memory and /proc are read */
    struct tracer *tracer;
};

typedef VECTOR_OF(struct mapping) mapping_list;

/* Unlike /proc/PID/mem, this never touches a device's memory. */
static bool live_read(struct process *process, uint64_t address, void *buffer, size_t size)
{
    const struct live_process *live = (struct live_process *)process;
    struct iovec local = {buffer, size};
    struct iovec remote = {(void *)(uintptr_t)address, size};
    return process_vm_readv(live->reader, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static char *live_read_environment(struct process *process, size_t *size)
{
    return procfs_read(((struct live_process *)process)->reader, "environ", size);
}

static bool live_stop(struct process *process, struct error *error)
{
    struct live_process *live = (struct live_process *)process;
    if (!live->tracer && !(live->tracer = tracer_stop(process, error)))
        return false;
    live->reader = process->threads.items[0].id;
    return true;
}

static void live_resume(struct process *process)
{
    struct live_process *live = (struct live_process *)process;
    if (live->tracer)
        tracer_release(live->tracer);
    live->tracer = NULL;
}

static const struct process_operations live_operations = {
    .read = live_read,
    .read_environment = live_read_environment,
    .stop = live_stop,
    .resume = live_resume,
};

/* The kernel writes a newline in a path as "\012", and escapes nothing else. */
static char *unescape_newlines(char *path)
{
    for (char *at = path; (at = strstr(at, "\\012"));) {
        *at++ = '\n';
        memmove(at, at + 3, strlen(at + 3) + 1);
    }
    return path;
}

/* Each line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". The paths stay in `text`. */
static void parse_maps(char *text, mapping_list *mappings, uint64_t *vdso)
{
    for (char *at; (at = strsep(&text, "\n")) && *at;) {
        struct mapping mapping = {.start = strtoull(at, &at, 16)};
        mapping.end = strtoull(at + 1, &at, 16);
        mapping.offset = strtoull(at + strlen(" rwxp"), &at, 16);
        unsigned major = strtoul(at, &at, 16);
        mapping.identity.device = makedev(major, strtoul(at + 1, &at, 16));
        mapping.identity.inode = strtoull(at, &at, 10);
        mapping.path = unescape_newlines(at + strspn(at, " "));
        if (mapping.path[0] == '/')
            *vector_append(mappings) = mapping;
        else if (!strcmp(mapping.path, "[vdso]"))
            *vdso = mapping.start;
    }
}

/* Takes the machine from the executable's header in memory, which also tries our permission. */
static bool identify(struct process *process, const mapping_list *mappings, struct error *error)
{
    for (size_t i = 0; i < mappings->count; i++) {
        char *path = path_without_deleted(mappings->items[i].path);
        bool is_executable = !strcmp(path, process->facts.program);
        free(path);
        Elf32_Ehdr header; /* the same as Elf64_Ehdr up to e_machine */
        if (!is_executable)
            continue;
        if (!process_read(process, mappings->items[i].start, &header, sizeof header))
            return procfs_explain_refusal(process->facts.pid, errno, error);
        process->machine = header.e_machine;
        process->facts.pointer_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
        process->facts.big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
        return true;
    }
    if (process_has_ended(process->facts.pid))
        return procfs_explain_refusal(process->facts.pid, ESRCH, error);
    return fail(error, "it is starting another program, or exiting. Try again");
}

static bool load(struct live_process *live, struct error *error)
{
    struct process *process = &live->process;
    char root[32], executable[32], links[32], program[PATH_MAX] = "";
    snprintf(root, sizeof root, "/proc/%d/root", live->reader);
    snprintf(executable, sizeof executable, "/proc/%d/exe", live->reader);
    snprintf(links, sizeof links, "/proc/%d/map_files", live->reader);

    char *maps = procfs_read(live->reader, "maps", NULL);
    if (!maps || readlink(executable, program, sizeof program - 1) < 0) {
        int reason = errno;
        free(maps);
        if (reason == ENOENT && !process_has_ended(process->facts.pid))
            return fail(error, "it runs no program: it is exiting, or is a kernel thread");
        return procfs_explain_refusal(process->facts.pid, reason, error);
    }
    process->facts.program = path_without_deleted(program);

    mapping_list mappings = {0};
    struct module_sources sources = {.root = root, .executable = executable, .links = links};
    parse_maps(maps, &mappings, &sources.vdso);
    bool loaded = identify(process, &mappings, error) &&
                  modules_load(process, mappings.items, mappings.count, &sources, error);
    free(mappings.items);
    free(maps);
    return loaded;
}

struct process *process_open_live(struct file_cache *cache, pid_t pid, struct error *error)
{
    struct task_status status;
    pid_t reader = procfs_living_thread(pid);
    if (!reader || !procfs_status(pid, &status)) {
        procfs_explain_refusal(pid, ESRCH, error);
        return NULL;
    }
    struct live_process *live = xcalloc(1, sizeof *live);
    live->process = (struct process){&live_operations, cache, .facts.pid = status.process};
    live->reader = reader;
    if (load(live, error))
        return &live->process;
    process_close(&live->process);
    return NULL;
}
