/* Runs the plugin on a live process under the fake host, which knows no types.
 *
 *     plugin_probe queues PID      what the message-queue interface shows
 *     plugin_probe capture PID     the memory that the plugin reads, for tests/fixtures
 *     plugin_probe progress PID    the digest of its progress
 *     plugin_probe stops PID N     the queues at N random moments, each followed by "." */
#include "debugger_shim/process/process.h"
#include "readers/reader.h"
#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool read_source(void *source, mqs_taddr_t address, size_t size, void *bytes)
{
    return process_read(source, address, bytes, size);
}

static mqs_taddr_t find_in_source(void *source, const char *name)
{
    uint64_t address;
    return process_find_symbol(source, name, &address, NULL) ? address : 0;
}

/* A search of the heap would put all of it in the capture, with whatever else it holds. */
static mqs_taddr_t find_all_but_heap(void *source, const char *name)
{
    return strcmp(name, "__curbrk") == 0 ? 0 : find_in_source(source, name);
}

static void print_progress(struct fake_process *process)
{
    struct model *model = read_process(&process->host, DEPTH_QUEUES);
    if (model && model->has_progress)
        printf("%016llx\n", (unsigned long long)model->progress);
    model_release(model);
}

static bool look(struct process *live, const char *mode, struct error *error)
{
    struct fake_process process;
    fake_init(&process);
    process.source = live;
    process.source_read = read_source;
    process.source_symbol = strcmp(mode, "capture") == 0 ? find_all_but_heap : find_in_source;
    if (!process_stop(live, error))
        return false;
    char *queues = drive_queues(&process);
    if (strcmp(mode, "queues") != 0)
        drive_handles(&process);
    process_resume(live);

    if (strcmp(mode, "capture") == 0)
        fake_save(&process, stdout);
    else if (strcmp(mode, "progress") == 0)
        print_progress(&process);
    else
        printf("%s%s", queues, strcmp(mode, "stops") == 0 ? ".\n" : "");
    free(queues);
    fake_deinit(&process);
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    struct error error;
    struct file_cache *cache = file_cache_create();
    struct process *live = process_open_live(cache, atoi(argv[2]), &error);
    bool succeeded = live;
    unsigned seed = 1;
    for (int left = argc > 3 ? atoi(argv[3]) : 1; left > 0 && succeeded; left--) {
        nanosleep(&(struct timespec){.tv_nsec = rand_r(&seed) % 300000}, NULL);
        succeeded = look(live, argv[1], &error);
    }
    if (!succeeded)
        fprintf(stderr, "%s\n", error.message);
    process_close(live);
    file_cache_destroy(cache);
    return !succeeded;
}
