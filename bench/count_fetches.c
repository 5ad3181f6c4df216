/* usage: count_fetches PLUGIN PID
 * Prints the fetches and bytes that a plugin needs to list all of a process's queues. */
#include "debugger_shim/plugin/plugin.h"
#include "debugger_shim/process/adapter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool list_queues(const struct queue_exports *mqs, mqs_process *process, struct error *error)
{
    mqs_pending_operation operation;
    mqs_communicator comm;
    int result = mqs->update_communicator_list(process);
    if (result == mqs_ok)
        result = mqs->setup_communicator_iterator(process);
    for (; result == mqs_ok && mqs->get_communicator(process, &comm) == mqs_ok;
         result = mqs->next_communicator(process))
        for (int queue = mqs_pending_sends; queue <= mqs_unexpected_messages; queue++)
            if (mqs->setup_operation_iterator(process, queue) == mqs_ok)
                while (mqs->next_operation(process, &operation) == mqs_ok)
                    ;
    return result == mqs_end_of_list || plugin_fail(process, result, NULL, error);
}

int main(int argc, char **argv)
{
    struct error error = {.message = "usage: count_fetches PLUGIN PID"};
    struct file_cache *cache = file_cache_create();
    struct plugin *plugin = argc == 3 ? plugin_load(argv[1], &error) : NULL;
    struct process *live = plugin ? process_open_live(cache, atoi(argv[2]), &error) : NULL;
    bool listed = live && process_stop(live, &error);
    if (listed) {
        struct debuggee debuggee = process_as_debuggee(live);
        mqs_process *process = plugin_process_create(plugin, &debuggee);
        listed = plugin_start_queues(process, &error) && list_queues(&plugin->mqs, process, &error);
        plugin_process_destroy(process);
    }
    if (listed)
        printf("%" PRIu64 " %" PRIu64 "\n", plugin_usage.fetches, plugin_usage.fetched_bytes);
    else
        fprintf(stderr, "%s\n", error.message);
    process_close(live);
    plugin_destroy(plugin);
    file_cache_destroy(cache);
    return !listed;
}
