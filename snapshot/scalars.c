#include "snapshot/scalars.h"

#include <string.h>

static bool store_missing(struct slot slot, enum presence presence)
{
    switch (slot.schema->type) {
    case TYPE_NUMBER:
        *(struct number *)slot.place = (struct number){.presence = presence};
        break;
    case TYPE_ADDRESS:
        *(struct address *)slot.place = (struct address){.presence = presence};
        break;
    case TYPE_TEXT:
        *(const char **)slot.place = UNKNOWN_TEXT;
        break;
    case TYPE_TRUTH:
    case TYPE_WORD:
        *(unsigned *)slot.place = presence == VALUE_FOREIGN ? WORD_FOREIGN : WORD_UNKNOWN;
        break;
    case TYPE_WORD_SET: /* It keeps the words that are known. */
        ((struct word_set *)slot.place)->presence = presence;
        break;
    case TYPE_OBJECT:
    case TYPE_ANY_OBJECT:
        memset(slot.place, 0, slot.schema->size);
        memcpy(slot.place, &presence, sizeof presence);
        break;
    case TYPE_LIST:
    case TYPE_MAP:
        memcpy(slot.place, &(any_list){.presence = presence}, sizeof(any_list));
        break;
    case TYPE_FLAG:
    case TYPE_OBJECT_POINTER:
        return false;
    }
    return true;
}

bool store_null(struct slot slot)
{
    return slot.schema && store_missing(slot, VALUE_UNKNOWN);
}

void store_foreign(struct slot slot)
{
    store_missing(slot, VALUE_FOREIGN);
}

bool store_bool(struct slot slot, bool value)
{
    if (slot.schema && slot.schema->type == TYPE_FLAG && value)
        *(bool *)slot.place = true;
    else if (slot.schema && slot.schema->type == TYPE_TRUTH)
        *(enum truth *)slot.place = truth_of(value);
    else
        return false;
    return true;
}

bool store_integer(struct slot slot, int64_t value)
{
    if (!slot.schema || slot.schema->type != TYPE_NUMBER)
        return false;
    /* A special value is spelled as its word. */
    for (int64_t i = 0; value < 0 && slot.schema->words && slot.schema->words[i]; i++) {
        if (value == -1 - i)
            return false;
    }
    *(struct number *)slot.place = known_number(value);
    return true;
}

int word_index(const struct value_schema *schema, const char *text, size_t size)
{
    for (int i = 0; schema->words && schema->words[i]; i++) {
        if (strlen(schema->words[i]) == size && !memcmp(schema->words[i], text, size))
            return i;
    }
    return -1;
}

static bool store_address(struct address *address, const char *text, size_t size)
{
    if (size < 3 || size > 18 || text[0] != '0' || text[1] != 'x')
        return false;
    uint64_t value = 0;
    for (size_t i = 2; i < size; i++) {
        unsigned digit = (unsigned char)text[i] - '0', letter = (text[i] | 0x20) - 'a';
        if (digit > 9 && letter > 5)
            return false;
        value = value << 4 | (digit <= 9 ? digit : letter + 10);
    }
    *address = known_address(value);
    return true;
}

bool store_string(struct slot slot, struct arena *arena, const char *text, size_t size)
{
    if (!slot.schema)
        return false;
    if (slot.schema->type == TYPE_ADDRESS)
        return store_address(slot.place, text, size);
    if (slot.schema->type == TYPE_TEXT && !memchr(text, '\0', size)) {
        *(const char **)slot.place = arena_copy(arena, text, size);
        return true;
    }
    int index = word_index(slot.schema, text, size);
    if (index >= 0 && slot.schema->type == TYPE_NUMBER)
        *(struct number *)slot.place = known_number(-1 - index);
    else if (index >= 0 && slot.schema->type == TYPE_WORD)
        *(unsigned *)slot.place = FIRST_WORD + index;
    else
        return false;
    return true;
}
