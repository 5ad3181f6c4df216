/* The values of the plugin's interfaces, as those of a record. */
#include "snapshot/query/private.h"

#include "support/rank_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum presence answer_presence(int code)
{
    if (code == MPIDBG_SUCCESS)
        return VALUE_KNOWN;
    return code == MPIDBG_INCOMPLETE ? VALUE_PARTIAL : VALUE_UNKNOWN;
}

size_t answer_size(int code, int count)
{
    return answer_presence(code) != VALUE_UNKNOWN && count > 0 ? (size_t)count : 0;
}

const char *shared_text(struct plugin_query *query, const char *text)
{
    if (!text)
        return UNKNOWN_TEXT;
    size_t number = (size_t)text_number(text_intern(&query->plugin_texts, text));
    if (number == query->record_texts.count)
        *vector_append(&query->record_texts) = record_text(query->record, text);
    return query->record_texts.items[number];
}

const char *shared_name(struct plugin_query *query, const char *name, size_t size)
{
    if (!*name)
        return UNKNOWN_TEXT;
    return memchr(name, '\0', size) ? shared_text(query, name)
                                    : record_text_bounded(query->record, name, size);
}

const char *shared_key(struct plugin_query *query, const char *key)
{
    const char *valid = shared_text(query, key);
    return key && strcmp(valid, key) == 0 ? valid : NULL;
}

const char *id_text(struct plugin_query *query, uint64_t id)
{
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, id);
    return record_text(query->record, digits);
}

const char *group_text(struct plugin_query *query, const int *ranks, int count)
{
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= RANK_LIMIT || i >= RANK_LIMIT)
            return UNKNOWN_TEXT;
    struct rank_set group = {0};
    for (int i = 0; i < count; i++)
        rank_set_append(&group, ranks[i]);
    char *text = rank_group_text(&group);
    const char *copy = record_text(query->record, text);
    free(text);
    rank_set_deinit(&group);
    return copy;
}

const char *id_of(const struct plugin_query *query, mqs_taddr_t handle)
{
    const char **id = hash_find(&query->ids, handle);
    return id ? *id : UNKNOWN_TEXT;
}

const char *comm_id_of(struct plugin_query *query, mqs_taddr_t handle)
{
    const char *text = id_of(query, handle);
    struct mpidbg_comm_handle_t *comm;
    if (text_is_known(text) || !handle ||
        query->mpidbg->process_open_comm(query->handle, handle, &comm) != MPIDBG_SUCCESS)
        return text;
    uint64_t id;
    if (query->mpidbg->comm_query_id(comm, &id) == MPIDBG_SUCCESS)
        text = id_text(query, id);
    query->mpidbg->comm_handle_free(comm);
    return text;
}

static struct code_place place_of(const struct plugin_query *query, mqs_taddr_t address)
{
    struct code_place place = {0};
    query->debuggee->calls->describe_code(query->debuggee->context, address, &place);
    return place;
}

const char *location_of(struct plugin_query *query, mqs_taddr_t call_site)
{
    if (!call_site)
        return NULL;
    bool is_new;
    const char **location = hash_insert(&query->locations, &is_new, call_site);
    if (is_new) {
        /* A return address may lie on the line after its call. */
        struct code_place place = place_of(query, call_site - 1);
        *location = shared_name(query, place.location, sizeof place.location);
    }
    return *location;
}

struct function_record function_at(struct plugin_query *query, mqs_taddr_t address)
{
    if (!address)
        return (struct function_record){.presence = VALUE_UNKNOWN};
    struct code_place place = place_of(query, address);
    return (struct function_record){
        .presence = VALUE_KNOWN,
        .address = known_address(address),
        .name = shared_name(query, place.function, sizeof place.function),
        .location = shared_name(query, place.location, sizeof place.location)};
}

void plugin_free(void *array)
{
    plugin_basic_callbacks.mqs_free_fp(array);
}

address_list take_handles(struct plugin_query *query, int code, int count, mqs_taddr_t *handles)
{
    address_list list;
    list_for_answer(query, &list, code, count);
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = known_address(handles[i]);
    plugin_free(handles);
    return list;
}

/* A key that is given twice has its first place and its last value. */
vendor_list take_vendor(struct plugin_query *query, int count, struct mpidbg_vendor_pair_t *pairs)
{
    vendor_list list = {0};
    if (!pairs)
        return list;
    list_for_answer(query, &list, MPIDBG_SUCCESS, count);
    list.count = 0;
    for (int i = 0; i < count; i++) {
        const char *key = shared_key(query, pairs[i].key);
        if (!key)
            continue;
        size_t place = 0;
        while (place < list.count && list.items[place].key != key)
            place++;
        list.count += place == list.count;
        list.items[place] = (struct vendor_pair){key, shared_text(query, pairs[i].value)};
    }
    plugin_free(pairs);
    return list;
}

/* ---- Sorting queues ---- */

struct sort_key {
    int64_t peer;
    size_t place;
};

/* Operations with no one peer come last. */
static int64_t sorted_peer(const struct operation_record *operation)
{
    int64_t peer = number_or(operation->peer, INT64_MAX);
    return peer == MPIDBG_ANY || peer == MPIDBG_PROC_NULL || peer == MPIDBG_ROOT ? INT64_MAX : peer;
}

static int by_peer(const void *left, const void *right)
{
    const struct sort_key *a = left, *b = right;
    if (a->peer != b->peer)
        return a->peer < b->peer ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* Operations are large, so small keys are sorted, and then each operation moves once. */
static void sort_by_peer(operation_list *list)
{
    if (list->count < 2)
        return;
    struct sort_key *keys = xcalloc(list->count, sizeof *keys);
    for (size_t i = 0; i < list->count; i++)
        keys[i] = (struct sort_key){sorted_peer(&list->items[i]), i};
    qsort(keys, list->count, sizeof *keys, by_peer);
    for (size_t start = 0; start < list->count; start++) {
        if (keys[start].place == start)
            continue;
        struct operation_record displaced = list->items[start];
        for (size_t to = start, from; (from = keys[to].place) != to; to = from) {
            list->items[to] = from == start ? displaced : list->items[from];
            keys[to].place = to;
        }
    }
    free(keys);
}

void sort_queues(operation_list queues[QUEUE_COUNT])
{
    sort_by_peer(&queues[mqs_pending_sends]);
    sort_by_peer(&queues[mqs_unexpected_messages]);
}
