/* Asks a plugin about one process, and puts its answers into a rank record (docs/records.md).
 *
 *     stop the process
 *     struct plugin_query *query = plugin_query_create(plugin, debuggee, parts, NULL);
 *     resume the process
 *     plugin_query_fill(query, record);
 *     plugin_query_destroy(query);
 */
#ifndef MPIQ_SNAPSHOT_QUERY_QUERY_H
#define MPIQ_SNAPSHOT_QUERY_QUERY_H

#include "debugger_shim/plugin/plugin.h"
#include "snapshot/query/handle.h"
#include "snapshot/record.h"

struct plugin_query;

/* Has the plugin look up its symbols and types while the process still runs, so that the debugger
 * loads them before the stop rather than during it. Optional. */
void plugin_query_warm_up(const struct plugin *plugin, const struct debuggee *debuggee);

/* Makes every fetch that these `parts` of a record need. It does not fail: what cannot be read
 * becomes the record's `problem`, with unknown lists. `sought` is NULL, or an object to find, which
 * takes HANDLE_PARTS. The arguments must outlive the query. */
struct plugin_query *plugin_query_create(const struct plugin *plugin,
                                         const struct debuggee *debuggee, unsigned parts,
                                         const struct handle_query *sought);
void plugin_query_destroy(struct plugin_query *query);

/* Adds the plugin's answers to a record, without reading the process; call it once at most. It sets
 * `rank` and `size` where the plugin knows them, and otherwise leaves the caller's. The record then
 * has only the query's parts, and whatever it had of PART_THREADS and PART_PRIVATE. */
void plugin_query_fill(struct plugin_query *query, struct rank_record *record);

/* Finds another object for the record that this query has filled with HANDLE_PARTS. The process
 * must not have run since the query was created. For an on-demand kind whose part it lacks, the
 * first search reads the process again. The object belongs to the query, and lasts until the next
 * search. */
void plugin_query_find(struct plugin_query *query, const struct handle_query *sought,
                       struct rank_record *record);

/* The record's `progress`; false if the plugin has none. */
bool plugin_query_progress(const struct plugin_query *query, uint64_t *progress);

#endif
