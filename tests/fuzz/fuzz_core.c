/* libFuzzer target: everything that mpiq does with a core, short of running a plugin. */
#include "debugger_shim/process/adapter.h"
#include "snapshot/arguments.h"
#include "snapshot/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void examine(struct process *process)
{
    struct debuggee debuggee = process_as_debuggee(process);
    struct code_place place = {0};
    uint64_t address;
    char bytes[8192];
    free(process_getenv(process, "PMI_RANK"));
    if (process_find_symbol(process, "changed_variable", &address, NULL))
        process_read(process, address, bytes, sizeof bytes);
    if (process_find_symbol(process, "main", &address, NULL))
        debuggee.calls->describe_code(debuggee.context, address, &place);
    process_find_type(process, "record_t");

    struct rank_record *record = record_create();
    record->requests.presence = VALUE_KNOWN;
    struct stacks *stacks = stacks_capture(process);
    record_add_threads(record, process, stacks);
    struct call_sites *sites = call_sites_create();
    record_add_arguments(record, process, stacks, sites, 0);
    call_sites_destroy(sites);
    stacks_destroy(stacks);
    record_destroy(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Shared, as between ranks, but not for ever: it keeps the files that each core contains. */
    static struct file_cache *cache;
    static unsigned runs;
    if (runs++ % 256 == 0) {
        file_cache_destroy(cache);
        cache = file_cache_create();
    }
    char path[32];
    int fd = memfd_create("core", 0);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    struct error error;
    struct process *process = process_open_core(cache, &(struct core_paths){.core = path}, &error);
    if (process)
        examine(process);
    process_close(process);
    close(fd);
    return 0;
}
