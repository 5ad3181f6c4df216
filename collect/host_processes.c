#include "collect/host_processes.h"

#include "collect/thread_usage.h"
#include "debugger_shim/process/procfs.h"
#include "profiles/profile.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A file of /proc, with a NUL after it. It is empty, with errno set, if it cannot be read. */
struct proc_file {
    char *bytes;
    size_t size;
};

static struct proc_file proc_read(pid_t pid, const char *name)
{
    struct proc_file file = {0};
    errno = 0;
    file.bytes = procfs_read(pid, name, &file.size);
    return file.bytes ? file : (struct proc_file){xcalloc(1, 1), 0};
}

static bool read_stat(pid_t pid, struct host_process *process)
{
    const unsigned forked_without_exec = 0x40; /* the kernel's PF_FORKNOEXEC */
    struct proc_file file = proc_read(pid, "stat");
    const char *opening = strchr(file.bytes, '('), *closing = strrchr(file.bytes, ')');
    unsigned flags = 0;
    int terminal = 0;
    *process = (struct host_process){.pid = pid};
    bool valid =
        opening && closing &&
        sscanf(closing,
               ") %c %d %*s %*s %d %*s %u %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d %*s %llu",
               &process->state, &process->parent, &terminal, &flags, &process->threads,
               &process->started) == 6;
    if (valid)
        snprintf(process->name, sizeof process->name, "%.*s", (int)(closing - opening - 1),
                 opening + 1);
    process->has_terminal = terminal != 0;
    process->forked = flags & forked_without_exec;
    free(file.bytes);
    return valid;
}

static int by_pid(const void *left, const void *right)
{
    return ((const struct host_process *)left)->pid - ((const struct host_process *)right)->pid;
}

void host_processes_init(struct host_processes *processes)
{
    *processes = (struct host_processes){0};
    DIR *directory = opendir("/proc");
    if (!directory)
        return;
    for (struct dirent *entry; (entry = readdir(directory));) {
        struct host_process process;
        struct stat status;
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 &&
            read_stat(pid, &process)) {
            process.user = status.st_uid;
            *vector_append(&processes->all) = process;
        }
    }
    closedir(directory);
    if (processes->all.count)
        qsort(processes->all.items, processes->all.count, sizeof(struct host_process), by_pid);
}

void host_processes_deinit(struct host_processes *processes)
{
    for (size_t i = 0; i < processes->all.count; i++)
        free(processes->all.items[i].details);
    free(processes->all.items);
}

struct host_process *host_process_find(const struct host_processes *processes, pid_t pid)
{
    struct host_process key = {.pid = pid};
    if (!processes->all.count)
        return NULL;
    return bsearch(&key, processes->all.items, processes->all.count, sizeof key, by_pid);
}

bool host_process_is_below(const struct host_processes *processes,
                           const struct host_process *process, pid_t ancestor)
{
    /* Pids may have been reused while the table was read, so the chain could be a loop. */
    for (size_t steps = 0; process && steps < processes->all.count; steps++) {
        if (process->pid == ancestor)
            return true;
        process = host_process_find(processes, process->parent);
    }
    return false;
}

static char *variable_in(void *source, const char *name)
{
    const struct proc_file *environment = source;
    size_t length = strlen(name);
    for (const char *entry = environment->bytes; entry < environment->bytes + environment->size;
         entry += strlen(entry) + 1) {
        if (!strncmp(entry, name, length) && entry[length] == '=')
            return xstrdup(entry + length + 1);
    }
    return NULL;
}

/* A debugger maps the same libraries, but not to run them. */
static void inspect_mappings(struct process_details *details, char *maps)
{
    for (char *line; (line = strsep(&maps, "\n"));) {
        char access[5];
        if (sscanf(line, "%*s %4s", access) != 1 || strlen(access) != 4)
            continue;
        details->shares_memory |= access[1] == 'w' && access[3] == 's';
        details->has_mpi |= access[2] == 'x' && profile_is_mpi_library(line);
    }
}

typedef bool symbol_test(const char *name, bool is_defined, const void *context);

static bool table_has_symbol(Elf *elf, Elf_Scn *section, symbol_test *fits, const void *context)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && fits(name, symbol.st_shndx != SHN_UNDEF, context))
            return true;
    }
    return false;
}

static bool program_has_symbol(pid_t pid, symbol_test *fits, const void *context)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool found = false;
    for (Elf_Scn *section = NULL; elf && !found && (section = elf_nextscn(elf, section));)
        found = table_has_symbol(elf, section, fits, context);
    elf_end(elf);
    close(fd);
    return found;
}

static bool defines_mpi(const char *name, bool is_defined, const void *context)
{
    (void)context;
    for (size_t i = 0; is_defined && profile_mpi_symbol(i); i++) {
        if (!strcmp(name, profile_mpi_symbol(i)))
            return true;
    }
    return false;
}

static bool imports_one_of(const char *name, bool is_defined, const void *context)
{
    for (const char *const *part = context; !is_defined && *part; part++) {
        if (strcasestr(name, *part))
            return true;
    }
    return false;
}

bool host_process_imports(pid_t pid, const char *const *parts)
{
    return program_has_symbol(pid, imports_one_of, parts);
}

char *host_process_mpi_library(pid_t pid)
{
    struct proc_file maps = proc_read(pid, "maps");
    char *found = NULL;
    for (char *rest = maps.bytes, *line; !found && (line = strsep(&rest, "\n"));) {
        const char *path = strchr(line, '/');
        if (path && profile_is_mpi_library(path) && !profile_is_language_binding(path))
            found = xstrdup(path);
    }
    free(maps.bytes);
    return found;
}

double host_process_age(const struct host_process *process)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9 -
           (double)process->started / (double)sysconf(_SC_CLK_TCK);
}

/* /proc shows nothing of a process under its own pid once its first thread has ended. */
static pid_t living_thread(const struct host_process *process)
{
    return process->state == 'Z' ? procfs_living_thread(process->pid) : process->pid;
}

const struct process_details *host_process_inspect(struct host_process *process)
{
    if (process->details)
        return process->details;
    struct process_details *details = process->details = xcalloc(1, sizeof *details);
    pid_t thread = living_thread(process);
    struct proc_file environment = proc_read(thread, "environ");
    details->denied = (errno == EACCES || errno == EPERM) && !host_process_is_zombie(process);
    struct variables variables = {variable_in, &environment,
                                  process->has_terminal ? process->pid : 0};
    identity_read(&details->identity, &variables);
    slurm_place_read(&details->slurm, &variables);
    explicit_bzero(environment.bytes, environment.size);
    free(environment.bytes);

    struct proc_file maps = proc_read(thread, "maps");
    inspect_mappings(details, maps.bytes);
    free(maps.bytes);
    details->has_mpi = details->has_mpi || program_has_symbol(thread, defines_mpi, NULL);
    return details;
}

/* A process whose first thread has ended shows the same letter. */
bool host_process_is_zombie(const struct host_process *process)
{
    return process->state == 'Z' && process->threads <= 1;
}

bool host_process_is_idle(pid_t pid)
{
    struct process_usage usage;
    process_usage_read(&usage, pid);
    bool idle = usage.threads.count > 0;
    for (size_t i = 0; i < usage.threads.count; i++)
        idle &= usage.threads.items[i].state == 'S';
    process_usage_deinit(&usage);
    return idle;
}

char *host_process_program(const struct host_process *process)
{
    char link[64], path[4096];
    snprintf(link, sizeof link, "/proc/%d/exe", living_thread(process));
    ssize_t length = readlink(link, path, sizeof path - 1);
    if (length <= 0)
        return xstrdup(process->name);
    path[length] = '\0';
    char *deleted = strstr(path, " (deleted)");
    if (deleted)
        *deleted = '\0';
    return xstrdup(path);
}

text_list host_process_arguments(pid_t pid, struct arena *arena)
{
    text_list arguments = {.presence = VALUE_KNOWN};
    struct proc_file file = proc_read(pid, "cmdline");
    for (const char *word = file.bytes; word < file.bytes + file.size; word += strlen(word) + 1)
        *list_append(arena, &arguments) = text_as_utf8(arena, word, strlen(word));
    free(file.bytes);
    return arguments;
}
