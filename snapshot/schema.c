#include "snapshot/schema.h"

#include <string.h>

size_t item_value_offset(const struct value_schema *list)
{
    return list->type == TYPE_MAP ? sizeof(const char *) : 0;
}

size_t item_size(const struct value_schema *list)
{
    return item_value_offset(list) + list->item->size;
}

any_list list_at(const void *place)
{
    any_list list;
    memcpy(&list, place, sizeof list);
    return list;
}

void *pointer_at(const void *place)
{
    void *pointer;
    memcpy(&pointer, place, sizeof pointer);
    return pointer;
}

struct object_header header_at(const void *object)
{
    struct object_header header;
    memcpy(&header, object, sizeof header);
    return header;
}

void *any_object_content(const struct any_object *object, const struct any_object_case **found)
{
    for (*found = any_object_cases; *found < any_object_cases + ANY_OBJECT_CASES; ++*found) {
        void *content = pointer_at((const char *)object + (*found)->offset);
        if (content)
            return content;
    }
    return NULL;
}

bool value_is_present(const struct value_schema *schema, const void *place)
{
    switch (schema->type) {
    case TYPE_NUMBER:
        return is_present(*(const struct number *)place);
    case TYPE_ADDRESS:
        return is_present(*(const struct address *)place);
    case TYPE_TEXT:
    case TYPE_OBJECT_POINTER:
        return pointer_at(place);
    case TYPE_FLAG:
        return *(const bool *)place;
    case TYPE_TRUTH:
    case TYPE_WORD:
        return *(const unsigned *)place != WORD_ABSENT;
    case TYPE_WORD_SET:
        return is_present(*(const struct word_set *)place);
    case TYPE_OBJECT:
        return is_present(header_at(place));
    case TYPE_ANY_OBJECT:
        return is_present(*(const struct any_object *)place);
    case TYPE_LIST:
    case TYPE_MAP:
        return is_present(list_at(place));
    }
    return false;
}

bool member_is_partial(const struct member_schema *member, const void *object)
{
    return member->value->type == TYPE_LIST &&
           list_at((const char *)object + member->offset).presence == VALUE_PARTIAL;
}
