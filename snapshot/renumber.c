/* The schema's keys tell which members hold world ranks: the groups, and each "world_...". */
#include "snapshot/renumber.h"

#include "snapshot/schema.h"
#include "support/rank_set.h"

#include <stdlib.h>
#include <string.h>

struct shift {
    struct rank_record *record;
    int offset;
};

static const char *shifted_group(const struct shift *shift, const char *group)
{
    struct rank_set ranks = {0};
    struct error ignored;
    bool is_valid = rank_set_parse(&ranks, group, &ignored);
    FOR_EACH_ITEM (run, ranks.runs)
        run->first += shift->offset;
    char *text = is_valid ? rank_group_text(&ranks) : NULL;
    const char *shifted = record_text(shift->record, text);
    free(text);
    rank_set_deinit(&ranks);
    return shifted;
}

static bool holds_world_ranks(const char *key)
{
    return !strncmp(key, "world_", strlen("world_")) || !strcmp(key, "group") ||
           !strcmp(key, "remote_group") || !strcmp(key, "members");
}

static void shift_value(const struct shift *shift, const struct value_schema *schema, void *place,
                        bool has_ranks)
{
    if (!value_is_present(schema, place))
        return;
    if (schema->type == TYPE_NUMBER && has_ranks) {
        struct number *rank = place;
        rank->value += number_or(*rank, -1) >= 0 ? shift->offset : 0;
    } else if (schema->type == TYPE_TEXT && has_ranks) {
        const char **group = place;
        *group = text_is_known(*group) ? shifted_group(shift, *group) : *group;
    } else if (schema->type == TYPE_OBJECT) {
        for (size_t i = 0; i < schema->member_count; i++) {
            const struct member_schema *member = &schema->members[i];
            shift_value(shift, member->value, (char *)place + member->offset,
                        holds_world_ranks(member->key));
        }
    } else if (schema->type == TYPE_OBJECT_POINTER) {
        shift_value(shift, schema->item, pointer_at(place), false);
    } else if (schema->type == TYPE_ANY_OBJECT && is_known(*(struct any_object *)place)) {
        const struct any_object_case *found;
        void *content = any_object_content(place, &found);
        shift_value(shift, found->schema, content, false);
    } else if (schema->type == TYPE_LIST || schema->type == TYPE_MAP) {
        any_list list = list_at(place);
        for (size_t i = 0; i < list.count; i++)
            shift_value(shift, schema->item,
                        list.items + i * item_size(schema) + item_value_offset(schema), has_ranks);
    }
}

void record_shift_world_ranks(struct rank_record *record, int offset)
{
    /* Two places may point to one object, which must move only once. A copy shares none. */
    struct rank_record *copy = record_copy(record), old = *record;
    *record = *copy;
    *copy = old;
    record_destroy(copy);
    struct shift shift = {record, offset};
    for (size_t i = 0; offset && i < rank_schema.member_count; i++) {
        const struct member_schema *member = &rank_schema.members[i];
        shift_value(&shift, member->value, (char *)record + member->offset, false);
    }
}
