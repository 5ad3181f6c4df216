/* Drives a plugin over one process and writes what it says into a rank record (docs/records.md).
 *
 *     stop the process
 *     struct reading *reading = reading_take(plugin, debuggee, &wanted);
 *     resume the process
 *     reading_fill(reading, record);
 *     reading_destroy(reading);
 */
#ifndef MPIQ_SNAPSHOT_COLLECT_H
#define MPIQ_SNAPSHOT_COLLECT_H

#include "debugger_shim/plugin/plugin.h"
#include "snapshot/record.h"

struct handle_query;

struct wanted {
    unsigned parts;                    /* enum record_part */
    const struct handle_query *handle; /* or NULL; see snapshot/handle.h */
};

/* Has the plugin look up its symbols and types while the process still runs, so that the debugger
 * loads them before the stop rather than during it. Optional. */
void collect_warm_up(const struct plugin *plugin, const struct debuggee *debuggee);

/* Makes every fetch that the record needs. It does not fail: what cannot be read becomes the
 * record's `problem`, with null lists. The arguments must outlive the reading. */
struct reading *reading_take(const struct plugin *plugin, const struct debuggee *debuggee,
                             const struct wanted *wanted);
void reading_destroy(struct reading *reading);

/* Adds the plugin's members to a record, without reading the process. It sets `rank` and `size`
 * where the plugin knows them, and otherwise leaves the caller's. */
void reading_fill(const struct reading *reading, json_t *record);

/* Finds another object for a record that this reading has filled with HANDLE_PARTS. The process
 * must not have run since the reading. */
void reading_find(const struct reading *reading, const struct handle_query *query, json_t *record);

/* The number that reading_fill writes in hex as `progress`; false if the plugin has none. */
bool reading_progress(const struct reading *reading, uint64_t *progress);

/* Only that number, with no record built: for first looks, and for watching a job. */
bool collect_progress(const struct plugin *plugin, const struct debuggee *debuggee,
                      uint64_t *progress);

#endif
