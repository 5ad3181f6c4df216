/* The rank's own members and its lists of objects, through the handles interface. */
#include "snapshot/query/private.h"
#include "snapshot/query/search_record.h"

#include <string.h>

static enum phase phase_of(const struct plugin_query *query)
{
    static const enum phase phases[] = {[MPIDBG_PHASE_UNINITIALIZED] = PHASE_UNINITIALIZED,
                                        [MPIDBG_PHASE_INITIALIZED] = PHASE_INITIALIZED,
                                        [MPIDBG_PHASE_FINALIZED] = PHASE_FINALIZED};
    if (query->flags & MPIDBG_PROCESS_INFO_FINALIZING && query->phase != MPIDBG_PHASE_FINALIZED)
        return PHASE_FINALIZING;
    return word_from(phases, query->phase);
}

static void add_process(struct plugin_query *query)
{
    struct rank_record *record = query->record;
    if (query->rank >= 0 && query->rank < query->size) {
        record->rank = known_number(query->rank);
        record->size = known_number(query->size);
    }
    record->runtime = shared_name(query, query->runtime, sizeof query->runtime);
    record->phase = phase_of(query);
    const char *problem = NULL;
    query->mpidbg->process_query_problem(query->handle, &problem);
    if (problem)
        record->problem = record_text(record, problem);
    record->changing = query->flags & MPIDBG_PROCESS_INFO_CHANGING;

    int count = 0;
    struct mpidbg_vendor_pair_t *pairs = NULL;
    query->mpidbg->process_query_vendor(query->handle, &count, &pairs);
    record->vendor = take_vendor(query, count, pairs);
}

/* Fills one of the record's lists by calling `fill` for each handle. An object that the plugin
 * lists but cannot open leaves the list partial. */
#define ADD_OBJECTS(query, kind, list, fill)                                                       \
    do {                                                                                           \
        int count = 0;                                                                             \
        mqs_taddr_t *values = NULL;                                                                \
        int code = (query)->mpidbg->process_query_objects((query)->handle, kind, &count, &values); \
        list_for_answer(query, list, code, count);                                                 \
        (list)->count = 0;                                                                         \
        for (size_t i = 0, listed = answer_size(code, count); i < listed; i++) {                   \
            if (fill(query, values[i], &(list)->items[(list)->count]))                             \
                (list)->count++;                                                                   \
            else                                                                                   \
                (list)->presence = VALUE_PARTIAL;                                                  \
        }                                                                                          \
        plugin_free(values);                                                                       \
    } while (0)

static void add_evidence(struct plugin_query *query)
{
    static const struct {
        enum mpidbg_process_info_bitmap_t flag;
        enum runtime_sees word;
    } sees[] = {
        {MPIDBG_PROCESS_INFO_SEES_MATCHING, SEES_MATCHING},
        {MPIDBG_PROCESS_INFO_SEES_CALLS, SEES_CALLS},
        {MPIDBG_PROCESS_INFO_SEES_COLLECTIVE_MESSAGES, SEES_COLLECTIVE_MESSAGES},
        {MPIDBG_PROCESS_INFO_SEES_QUEUES, SEES_QUEUES},
        {MPIDBG_PROCESS_INFO_SEES_ALL_REQUESTS, SEES_ALL_REQUESTS},
    };
    struct rank_record *record = query->record;
    record->sees = (struct word_set){.presence = VALUE_KNOWN};
    for (size_t i = 0; i < COUNT_OF(sees); i++)
        if (query->flags & sees[i].flag)
            record->sees.bits |= sees[i].word;
    record->thread_multiple = query->flags & MPIDBG_PROCESS_INFO_THREAD_MULTIPLE;
    record->progress_partial = query->flags & MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL;
    if (query->flags & MPIDBG_PROCESS_INFO_INBOUND_PENDING)
        record->inbound = INBOUND_PENDING;
    else if (query->flags & MPIDBG_PROCESS_INFO_INBOUND_DRAINED)
        record->inbound = INBOUND_DRAINED;
    record->unmodelled = query->flags & MPIDBG_PROCESS_INFO_UNMODELLED;
    uint64_t progress;
    record->progress =
        plugin_query_progress(query, &progress) ? known_address(progress) : UNKNOWN_ADDRESS;

    int count = 0;
    struct mpidbg_call_t *calls = NULL;
    int code = query->mpidbg->process_query_calls(query->handle, &count, &calls);
    list_for_answer(query, &record->calls, code, count);
    for (size_t i = 0; i < record->calls.count; i++)
        fill_call(query, &calls[i], &record->calls.items[i]);
    plugin_free(calls);
    add_freed_requests(query);
}

/* An object that stands alone, with only its type and its handle. */
static struct any_object new_object(struct plugin_query *query, enum mpidbg_object_kind_t kind,
                                    mqs_taddr_t value)
{
    struct any_object object = {.presence = VALUE_KNOWN};
    struct address handle = known_address(value);
    if (kind == MPIDBG_OBJECT_COMM) {
        object.comm = new_in_record(query, struct comm_record);
        *object.comm =
            (struct comm_record){.presence = VALUE_KNOWN, .type = OBJECT_COMM, .handle = handle};
    } else if (kind == MPIDBG_OBJECT_REQUEST) {
        object.request = new_in_record(query, struct request_record);
        *object.request = (struct request_record){
            .presence = VALUE_KNOWN, .type = OBJECT_REQUEST, .handle = handle};
    } else if (is_on_demand_kind(kind)) {
        object.other = new_in_record(query, struct object_record);
        *object.other = (struct object_record){
            .presence = VALUE_KNOWN, .type = handle_kinds[kind].type, .handle = handle};
    } else {
        object.errhandler = new_in_record(query, struct errhandler_record);
        *object.errhandler = (struct errhandler_record){
            .presence = VALUE_KNOWN, .type = OBJECT_ERRHANDLER, .handle = handle};
    }
    return object;
}

struct any_object query_object(struct plugin_query *query, enum mpidbg_object_kind_t kind,
                               mqs_taddr_t value)
{
    struct any_object object = new_object(query, kind, value);
    bool found = object.comm      ? fill_comm(query, value, object.comm)
                 : object.request ? fill_request(query, value, object.request)
                 : object.other   ? fill_object(query, kind, value, object.other)
                                  : fill_errhandler(query, value, object.errhandler);
    return found ? object : (struct any_object){0};
}

static void set_predefined(struct rank_record *record, const char *name, struct any_object object)
{
    FOR_EACH_ITEM (named, record->predefined_names) {
        if (strcmp(named->name, name) == 0) {
            named->object = object;
            return;
        }
    }
    *list_append(&record->arena, &record->predefined_names) = (struct named_object){name, object};
}

/* Adds the predefined names that the lists do not show, so that a snapshot can answer for them. A
 * name for an object that is listed needs only its handle. */
static void add_predefined(struct plugin_query *query, enum mpidbg_object_kind_t kind)
{
    int count = 0;
    struct mpidbg_name_map_t *names = NULL;
    query->mpidbg->process_query_predefined(query->handle, kind, &count, &names);
    for (int i = 0; names && i < count; i++) {
        const char *name = shared_key(query, names[i].map_name);
        mqs_taddr_t value = names[i].map_handle;
        struct any_object listed = listed_with_handle(query->record, kind, known_address(value));
        if (!name || (is_known(listed) && has_predefined_name(&listed, name)))
            continue;
        struct any_object object =
            is_known(listed) ? new_object(query, kind, value) : query_object(query, kind, value);
        if (is_known(object))
            set_predefined(query->record, name, object);
    }
    plugin_free(names);
}

void fill_rank(struct plugin_query *query)
{
    struct rank_record *record = query->record;
    add_process(query);
    /* Communicators come first, since the rest refer to their ids. */
    ADD_OBJECTS(query, MPIDBG_OBJECT_COMM, &record->communicators, fill_comm);
    if (query->parts & PART_REQUESTS)
        ADD_OBJECTS(query, MPIDBG_OBJECT_REQUEST, &record->requests, fill_request);
    if (query->parts & PART_ERRHANDLERS)
        ADD_OBJECTS(query, MPIDBG_OBJECT_ERRHANDLER, &record->errhandlers, fill_errhandler);
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < HANDLE_KIND_COUNT; kind++)
        if (wants_kind(query, kind))
            add_objects_on_demand(query, kind);
    if (query->parts & PART_EVIDENCE)
        add_evidence(query);
    if (query->parts & PART_PREDEFINED_NAMES) {
        record->predefined_names.presence = VALUE_KNOWN;
        for (int kind = 0; kind < HANDLE_KIND_COUNT; kind++)
            if (is_on_demand_kind(kind) ? query->kinds >> kind & 1 && wants_kind(query, kind)
                                        : handle_kinds[kind].listed)
                add_predefined(query, kind);
    }
}
