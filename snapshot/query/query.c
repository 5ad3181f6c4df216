#include "snapshot/query/private.h"

#include "snapshot/query/handle.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

void collect_warm_up(const struct plugin *plugin, const struct debuggee *debuggee)
{
    struct error ignored;
    mqs_process *process = plugin_process_create(plugin, debuggee);
    plugin_start_queues(process, &ignored);
    plugin_process_destroy(process);
}

static void read_handles(struct reading *reading)
{
    mqs_process *process = reading->process;
    struct error error;
    if (!plugin_start_handles(process, &error)) {
        set_member(reading->members, "problem", text_json(error.message));
        return;
    }
    int code = reading->mpidbg->process_query(&process->image, process->image.info, process,
                                              process->info, &reading->handle);
    if (code != MPIDBG_SUCCESS) {
        reading->handle = NULL;
        set_member(reading->members, "problem", text_json(reading->mpidbg->error_string(code)));
    }
}

struct reading *reading_take(const struct plugin *plugin, const struct debuggee *debuggee,
                             const struct wanted *wanted)
{
    struct reading *reading = xcalloc(1, sizeof *reading);
    *reading = (struct reading){.debuggee = debuggee,
                                .mpidbg = &plugin->mpidbg,
                                .wanted = *wanted,
                                .process = plugin_process_create(plugin, debuggee),
                                .members = json_object(),
                                .ids = json_object(),
                                .locations = json_object()};
    if (plugin->has_handles)
        read_handles(reading);
    else
        read_queues(reading);
    if (reading->handle)
        plugin->mpidbg.process_query_basic(reading->handle, reading->runtime, &reading->flags,
                                           &reading->phase, &reading->rank, &reading->size);
    if (reading->handle && wanted->handle)
        handle_read(reading);
    return reading;
}

void reading_destroy(struct reading *reading)
{
    if (!reading)
        return;
    if (reading->unlisted_request)
        reading->mpidbg->request_handle_free(reading->unlisted_request);
    if (reading->handle)
        reading->mpidbg->process_handle_free(reading->handle);
    plugin_process_destroy(reading->process);
    json_decref(reading->members);
    json_decref(reading->ids);
    json_decref(reading->locations);
    free(reading);
}

bool reading_progress(const struct reading *reading, uint64_t *progress)
{
    return reading->handle &&
           reading->mpidbg->process_query_progress(reading->handle, progress) == MPIDBG_SUCCESS;
}

bool collect_progress(const struct plugin *plugin, const struct debuggee *debuggee,
                      uint64_t *progress)
{
    if (!plugin->has_handles)
        return false;
    struct reading *reading = reading_take(plugin, debuggee, &(struct wanted){0});
    bool known = reading_progress(reading, progress);
    reading_destroy(reading);
    return known;
}

json_t *object_json(const struct reading *reading, enum mpidbg_object_kind_t kind,
                    mqs_taddr_t value)
{
    return kind == MPIDBG_OBJECT_COMM      ? comm_json(reading, value)
           : kind == MPIDBG_OBJECT_REQUEST ? request_json(reading, value)
                                           : errhandler_json(reading, value);
}

static void add_objects(const struct reading *reading, json_t *record,
                        enum mpidbg_object_kind_t kind)
{
    int count = 0;
    mqs_taddr_t *values = NULL;
    const char *key = handle_kinds[kind].list;
    json_t *list =
        set_list(record, key,
                 reading->mpidbg->process_query_objects(reading->handle, kind, &count, &values));
    for (int i = 0; list && i < count; i++)
        if (json_array_append_new(list, object_json(reading, kind, values[i])) != 0)
            append_text(record, "incomplete", key);
    plugin_free(values);
}

static void add_process(const struct reading *reading, json_t *record)
{
    static const char *const phases[] = {NULL, "uninitialized", "initialized", "finalized"};
    if (reading->rank >= 0 && reading->rank < reading->size) {
        set_member(record, "rank", json_integer(reading->rank));
        set_member(record, "size", json_integer(reading->size));
    }
    set_member(record, "runtime", name_json(reading->runtime, sizeof reading->runtime));
    bool finalizing =
        reading->flags & MPIDBG_PROCESS_INFO_FINALIZING && reading->phase != MPIDBG_PHASE_FINALIZED;
    set_member(record, "phase",
               finalizing ? json_string("finalizing")
                          : word_json(phases, COUNT_OF(phases), reading->phase));
    const char *problem = NULL;
    reading->mpidbg->process_query_problem(reading->handle, &problem);
    if (problem)
        set_member(record, "problem", text_json(problem));
    set_flag(record, "changing", reading->flags & MPIDBG_PROCESS_INFO_CHANGING);

    int count = 0;
    struct mpidbg_vendor_pair_t *pairs = NULL;
    reading->mpidbg->process_query_vendor(reading->handle, &count, &pairs);
    set_vendor(record, count, pairs);
}

static void add_evidence(const struct reading *reading, json_t *record)
{
    set_member(record, "sees", json_array());
    if (reading->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING)
        append_text(record, "sees", "matching");
    if (reading->flags & MPIDBG_PROCESS_INFO_SEES_CALLS)
        append_text(record, "sees", "calls");
    if (reading->flags & MPIDBG_PROCESS_INFO_SEES_COLLECTIVE_MESSAGES)
        append_text(record, "sees", "collective-messages");
    set_flag(record, "thread_multiple", reading->flags & MPIDBG_PROCESS_INFO_THREAD_MULTIPLE);
    set_flag(record, "unmodelled", reading->flags & MPIDBG_PROCESS_INFO_UNMODELLED);
    uint64_t progress;
    set_member(record, "progress",
               reading_progress(reading, &progress) ? address_json(progress) : NULL);

    int count = 0;
    struct mpidbg_call_t *calls = NULL;
    json_t *list = set_list(record, "calls",
                            reading->mpidbg->process_query_calls(reading->handle, &count, &calls));
    for (int i = 0; list && i < count; i++)
        json_array_append_new(list, call_json(reading, &calls[i]));
    plugin_free(calls);
}

/* The predefined names that the lists do not show, so that a snapshot can answer for them. */
static void add_predefined(const struct reading *reading, json_t *record, json_t *table,
                           enum mpidbg_object_kind_t kind)
{
    int count = 0;
    struct mpidbg_name_map_t *names = NULL;
    reading->mpidbg->process_query_predefined(reading->handle, kind, &count, &names);
    for (int i = 0; names && i < count; i++) {
        json_t *listed = item_with(json_object_get(record, handle_kinds[kind].list), "handle",
                                   address_text(names[i].map_handle).text);
        if (member_flag(listed, "predefined") &&
            strcmp(member_text(listed, "name"), names[i].map_name) == 0)
            continue;
        json_t *object = listed ? json_pack("{so}", "handle", address_json(names[i].map_handle))
                                : object_json(reading, kind, names[i].map_handle);
        if (!object)
            continue;
        set_member(object, "type", json_string(handle_kinds[kind].word));
        json_object_set_new(table, names[i].map_name, object);
    }
    plugin_free(names);
}

static void fill_from_handles(const struct reading *reading, json_t *record)
{
    unsigned parts = reading->wanted.parts;
    add_process(reading, record);
    add_objects(reading, record, MPIDBG_OBJECT_COMM); /* first: the rest refer to their ids */
    if (parts & PART_REQUESTS)
        add_objects(reading, record, MPIDBG_OBJECT_REQUEST);
    if (parts & PART_ERRHANDLERS)
        add_objects(reading, record, MPIDBG_OBJECT_ERRHANDLER);
    if (parts & PART_EVIDENCE) {
        add_evidence(reading, record);
        json_t *table = json_object();
        add_predefined(reading, record, table, MPIDBG_OBJECT_COMM);
        add_predefined(reading, record, table, MPIDBG_OBJECT_REQUEST);
        add_predefined(reading, record, table, MPIDBG_OBJECT_ERRHANDLER);
        set_member(record, "predefined_names", table);
    }
}

static void fill_unknown(const struct reading *reading, json_t *record)
{
    json_object_update_new(record, json_pack("{sn sn s[] sn sn sn sn sn}", "runtime", "phase",
                                             "sees", "progress", "communicators", "requests",
                                             "errhandlers", "calls"));
    json_t *world =
        item_with(json_object_get(reading->members, "communicators"), "name", "MPI_COMM_WORLD");
    if (member_integer(record, "rank", -1) < 0 && member_integer(world, "rank", -1) >= 0) {
        json_object_set(record, "rank", json_object_get(world, "rank"));
        json_object_set(record, "size", json_object_get(world, "size"));
    }
}

void reading_fill(const struct reading *reading, json_t *record)
{
    if (reading->handle)
        fill_from_handles(reading, record);
    else
        fill_unknown(reading, record);
    json_object_update(record, reading->members);
    if (reading->wanted.handle)
        handle_fill(reading, record);
    record_keep(record, reading->wanted.parts | PART_THREADS);
}
