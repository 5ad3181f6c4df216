/* The values of the plugin interfaces, as JSON. */
#include "snapshot/query/private.h"

#include "support/rank_set.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

void set_member(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value ? value : json_null());
}

void set_flag(json_t *object, const char *key, bool flag)
{
    if (flag)
        set_member(object, key, json_true());
}

void append_text(json_t *object, const char *key, const char *text)
{
    if (!json_object_get(object, key))
        set_member(object, key, json_array());
    if (!member_lists(object, key, text))
        json_array_append_new(json_object_get(object, key), text_json(text));
}

bool list_was_read(int code)
{
    return code == MPIDBG_SUCCESS || code == MPIDBG_INCOMPLETE;
}

json_t *set_list(json_t *object, const char *key, int code)
{
    json_t *list = list_was_read(code) ? json_array() : NULL;
    set_member(object, key, list);
    if (code == MPIDBG_INCOMPLETE)
        append_text(object, "incomplete", key);
    return list;
}

json_t *number_json(int64_t number)
{
    return number == MPIDBG_UNKNOWN ? json_null() : json_integer(number);
}

json_t *rank_json(int rank)
{
    return rank == MPIDBG_ANY         ? json_string("any")
           : rank == MPIDBG_PROC_NULL ? json_string("null")
           : rank == MPIDBG_ROOT      ? json_string("root")
                                      : number_json(rank);
}

/* An MPI's own tags are negative, and stay numbers. */
json_t *tag_json(int tag)
{
    return tag == MPIDBG_ANY ? json_string("any") : number_json(tag);
}

json_t *state_json(int state)
{
    static const char *const words[] = {"pending", "matched", "complete", "inactive"};
    return word_json(words, COUNT_OF(words), state);
}

json_t *envelope_json(int peer, int world_peer, int tag, int64_t bytes)
{
    json_t *json = json_object();
    set_member(json, "peer", rank_json(peer));
    set_member(json, "world_peer", rank_json(world_peer));
    set_member(json, "tag", tag_json(tag));
    set_member(json, "bytes", number_json(bytes));
    return json;
}

json_t *id_json(uint64_t id)
{
    return json_sprintf("%" PRIu64, id);
}

json_t *name_json(const char *name, size_t size)
{
    return *name ? text_json_bounded(name, size) : json_null();
}

json_t *word_json(const char *const *words, size_t count, unsigned index)
{
    return index < count && words[index] ? json_string_nocheck(words[index]) : json_null();
}

json_t *group_json(const int *ranks, int count)
{
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= RANK_LIMIT || i >= RANK_LIMIT)
            return json_null();
    struct rank_set group = {0};
    for (int i = 0; i < count; i++)
        rank_set_append(&group, ranks[i]);
    char *text = rank_group_text(&group);
    json_t *string = json_string(text);
    free(text);
    rank_set_deinit(&group);
    return string;
}

json_t *id_of(const struct reading *reading, mqs_taddr_t handle)
{
    json_t *id = json_object_get(reading->ids, address_text(handle).text);
    return id ? json_copy(id) : json_null();
}

void note_id(const struct reading *reading, mqs_taddr_t handle, json_t *id)
{
    json_object_set(reading->ids, address_text(handle).text, id);
}

static struct code_place place_of(const struct reading *reading, mqs_taddr_t address)
{
    struct code_place place = {0};
    reading->debuggee->calls->describe_code(reading->debuggee->context, address, &place);
    return place;
}

void set_location(const struct reading *reading, json_t *object, mqs_taddr_t call_site)
{
    if (!call_site)
        return;
    struct address_text key = address_text(call_site);
    if (!json_object_get(reading->locations, key.text)) {
        /* A return address may lie on the line after its call. */
        struct code_place place = place_of(reading, call_site - 1);
        set_member(reading->locations, key.text, name_json(place.location, sizeof place.location));
    }
    json_object_set(object, "location", json_object_get(reading->locations, key.text));
}

json_t *function_json(const struct reading *reading, mqs_taddr_t address)
{
    if (!address)
        return json_null();
    struct code_place place = place_of(reading, address);
    return json_pack("{so so so}", "address", address_json(address), "name",
                     name_json(place.function, sizeof place.function), "location",
                     name_json(place.location, sizeof place.location));
}

void plugin_free(void *array)
{
    plugin_basic_callbacks.mqs_free_fp(array);
}

void set_handles(json_t *object, const char *key, int code, int count, mqs_taddr_t *handles)
{
    json_t *list = set_list(object, key, code);
    for (int i = 0; list && i < count; i++)
        json_array_append_new(list, address_json(handles[i]));
    plugin_free(handles);
}

void set_vendor(json_t *object, int count, struct mpidbg_vendor_pair_t *pairs)
{
    if (pairs) {
        json_t *vendor = json_object();
        for (int i = 0; i < count; i++)
            json_object_set_new(vendor, pairs[i].key, text_json(pairs[i].value));
        set_member(object, "vendor", vendor);
    }
    plugin_free(pairs);
}

struct placed_operation {
    int64_t peer;
    size_t place;
    json_t *operation;
};

static int by_peer(const void *left, const void *right)
{
    const struct placed_operation *a = left, *b = right;
    if (a->peer != b->peer)
        return a->peer < b->peer ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

void sort_by_peer(json_t *operations)
{
    size_t count = json_array_size(operations), i;
    struct placed_operation *placed = xcalloc(count, sizeof *placed);
    json_t *item;
    json_array_foreach (operations, i, item)
        placed[i] = (struct placed_operation){member_integer(item, "peer", INT64_MAX), i,
                                              json_incref(item)};
    qsort(placed, count, sizeof *placed, by_peer);
    for (i = 0; i < count; i++)
        json_array_set_new(operations, i, placed[i].operation);
    free(placed);
}
