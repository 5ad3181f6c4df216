#include "snapshot/record.h"

#include "support/memory.h"

#include <inttypes.h>
#include <string.h>

const char *const queue_names[3] = {"sends", "receives", "unexpected"};

json_t *record_create(void)
{
    return json_pack("{ss si}", "type", "rank", "format", RECORD_FORMAT);
}

struct part_member {
    unsigned part;
    const char *key;
};

static const struct part_member rank_members[] = {
    {PART_REQUESTS, "requests"},
    {PART_ERRHANDLERS, "errhandlers"},
    {PART_THREADS, "threads"},
    {PART_COMM_DETAILS, "vendor"},
    {PART_EVIDENCE, "sees"},
    {PART_EVIDENCE, "thread_multiple"},
    {PART_EVIDENCE, "unmodelled"},
    {PART_EVIDENCE, "progress"},
    {PART_EVIDENCE, "looks"},
    {PART_EVIDENCE, "calls"},
    {PART_EVIDENCE, "predefined_names"},
};

static const struct part_member comm_members[] = {
    {PART_QUEUES, "sends"},          {PART_QUEUES, "receives"},
    {PART_QUEUES, "unexpected"},     {PART_COMM_DETAILS, "attributes"},
    {PART_COMM_DETAILS, "requests"}, {PART_COMM_DETAILS, "windows"},
    {PART_COMM_DETAILS, "files"},    {PART_COMM_DETAILS, "collectives"},
    {PART_COMM_DETAILS, "vendor"},   {PART_EVIDENCE, "internal_operations"},
    {PART_EVIDENCE, "traffic"},      {PART_EVIDENCE, "history"},
};

static bool has_member(const json_t *item, const json_t *object)
{
    return json_object_get(object, json_is_string(item) ? json_string_value(item) : "");
}

static bool is_the_programs(const json_t *item, const json_t *object)
{
    (void)object;
    return !member_flag(item, "internal");
}

static void keep_items(json_t *object, const char *key,
                       bool (*keeps)(const json_t *item, const json_t *object))
{
    json_t *items = json_object_get(object, key), *item;
    size_t i, kept = 0;
    json_array_foreach (items, i, item)
        if (keeps(item, object))
            json_array_set(items, kept++, item);
    while (json_array_size(items) > kept)
        json_array_remove(items, json_array_size(items) - 1);
}

static void keep_members(json_t *object, const struct part_member *members, size_t count,
                         unsigned parts)
{
    for (size_t i = 0; i < count; i++)
        if (!(parts & members[i].part))
            json_object_del(object, members[i].key);
    keep_items(object, "incomplete", has_member);
    if (json_array_size(json_object_get(object, "incomplete")) == 0)
        json_object_del(object, "incomplete");
}

static void drop_from_items(json_t *object, const char *list, const char *key)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(object, list), i, item)
        json_object_del(item, key);
}

void comm_keep(json_t *comm, unsigned parts)
{
    keep_members(comm, comm_members, COUNT_OF(comm_members), parts);
    if (!(parts & PART_EVIDENCE)) {
        drop_from_items(comm, "sends", "sequence");
        drop_from_items(comm, "unexpected", "sequence");
    }
}

void record_keep(json_t *record, unsigned parts)
{
    keep_members(record, rank_members, COUNT_OF(rank_members), parts);
    if (!(parts & PART_EVIDENCE)) {
        keep_items(record, "communicators", is_the_programs);
        keep_items(record, "requests", is_the_programs);
        drop_from_items(record, "requests", "sequence");
    }
    if (!(parts & PART_REQUESTS))
        drop_from_items(record, "threads", "holds");
    size_t i;
    json_t *comm;
    json_array_foreach (json_object_get(record, "communicators"), i, comm)
        comm_keep(comm, parts);
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t member_integer(const json_t *object, const char *key, int64_t otherwise)
{
    const json_t *member = json_object_get(object, key);
    return json_is_integer(member) ? json_integer_value(member) : otherwise;
}

bool member_flag(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_true(member);
}

bool member_lists(const json_t *object, const char *key, const char *text)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(object, key), i, item)
        if (json_is_string(item) && strcmp(json_string_value(item), text) == 0)
            return true;
    return false;
}

bool list_is_whole(const json_t *object, const char *key)
{
    return json_is_array(json_object_get(object, key)) && !member_lists(object, "incomplete", key);
}

json_t *item_with(const json_t *array, const char *key, const char *text)
{
    size_t i;
    json_t *item;
    json_array_foreach (array, i, item)
        if (*text && strcmp(member_text(item, key), text) == 0)
            return item;
    return NULL;
}

struct address_text address_text(uint64_t address)
{
    struct address_text hex;
    snprintf(hex.text, sizeof hex.text, "0x%" PRIx64, address);
    return hex;
}

json_t *address_json(uint64_t address)
{
    return json_string_nocheck(address_text(address).text);
}
