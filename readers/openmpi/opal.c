#include "readers/openmpi/opal.h"

#include <string.h>

enum { DEEPEST_CLASS = 12, LONGEST_CLASS_NAME = 48 };

static const struct {
    const char *name;
    size_t size_slot;
    bool may_be_larger;
} classes[CLASS_COUNT] = {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a member designator */
#define SIZE_SLOT(part) offsetof(struct openmpi_layout, part.size)
#define X(constant, name, part) [constant] = {#name, SIZE_SLOT(part), false},
    OPAL_CLASSES(X)
#undef X
#define X(constant, name, part) [constant] = {#name, SIZE_SLOT(part), true},
        OPAL_LARGER_CLASSES(X)
#undef X
};

static size_t size_of(const struct opal *opal, enum opal_class class_)
{
    int size;
    memcpy(&size, (const char *)&opal->layout + classes[class_].size_slot, sizeof size);
    return size;
}

bool opal_class_is(struct opal *opal, mqs_taddr_t class_address, enum opal_class expected)
{
    const struct openmpi_layout *layout = &opal->layout;
    if (class_address && class_address == opal->verified[expected])
        return true;
    mqs_taddr_t ancestor = class_address;
    for (int depth = 0; ancestor && depth < DEEPEST_CLASS; depth++) {
        char name[LONGEST_CLASS_NAME];
        struct view class_ = view_at(opal->target, ancestor, layout->class_.size);
        mqs_taddr_t name_address = view_pointer(&class_, layout->class_.name);
        if (target_string(opal->target, name_address, name, sizeof name))
            return false;
        if (strcmp(name, classes[expected].name) == 0) {
            uint64_t size = view_size(&class_, layout->class_.instance_size);
            if (classes[expected].may_be_larger ? size < size_of(opal, expected)
                                                : size != size_of(opal, expected))
                return false;
            opal->verified[expected] = class_address;
            return true;
        }
        ancestor = view_pointer(&class_, layout->class_.parent);
    }
    return false;
}

struct view opal_object(struct opal *opal, mqs_taddr_t address, enum opal_class expected)
{
    struct view object = view_at(opal->target, address, size_of(opal, expected));
    mqs_taddr_t class_address = view_pointer(&object, opal->layout.object.class_);
    view_require(&object, opal_class_is(opal, class_address, expected));
    return object;
}

struct view opal_global(struct opal *opal, const char *symbol, enum opal_class expected)
{
    return opal_object(opal, target_symbol(opal->target, symbol), expected);
}

mqs_taddr_t opal_class_in_use(struct opal *opal, const char *symbol, enum problem *problem)
{
    mqs_taddr_t address = target_symbol(opal->target, symbol);
    struct view class_ = view_at(opal->target, address, opal->layout.class_.size);
    bool is_in_use = view_int(&class_, opal->layout.class_.initialized);
    *problem = address ? class_.error : PROBLEM_NONE;
    return is_in_use ? address : 0;
}

struct opal_array opal_array(struct opal *opal, const char *symbol)
{
    return opal_array_at(opal, target_symbol(opal->target, symbol));
}

struct opal_array opal_array_at(struct opal *opal, mqs_taddr_t address)
{
    struct view header = opal_object(opal, address, CLASS_POINTER_ARRAY);
    int length = view_int(&header, opal->layout.pointer_array.length);
    mqs_taddr_t items = view_pointer(&header, opal->layout.pointer_array.items);
    view_require(&header, length <= MODEL_MAX_OBJECTS);
    if (header.error)
        return (struct opal_array){header, 0};
    struct view view = view_array(opal->target, items, length, opal->target->pointer_size);
    return (struct opal_array){view, view.error ? 0 : length};
}

mqs_taddr_t opal_array_item(struct opal_array *array, size_t index)
{
    int64_t offset = (int64_t)index * array->items.target->pointer_size;
    return index < array->length ? view_pointer(&array->items, offset) : 0;
}

struct opal_list opal_list(const struct opal *opal, struct view *owner, int offset)
{
    const struct openmpi_layout *layout = &opal->layout;
    struct opal_list list = {.layout = layout};
    list.sentinel = owner->address + offset + layout->list.sentinel;
    list.item = view_pointer(owner, offset + layout->list.sentinel + layout->list_item.next);
    list.stated_length = view_size(owner, offset + layout->list.length);
    list.error = owner->error;
    return list;
}

bool opal_list_has_item(struct opal_list *list)
{
    if (list->error)
        return false;
    bool at_end = list->item == list->sentinel;
    /* The length exposes a damaged link that skips items, and stops a loop at once. */
    if (at_end ? list->walk.steps + 1 < list->stated_length
               : list->walk.steps > list->stated_length || !walk_step(&list->walk, list->item))
        list->error = PROBLEM_DAMAGED;
    return !at_end && !list->error;
}

void opal_list_advance(struct opal_list *list, struct view *item)
{
    list->item = view_pointer(item, list->layout->list_item.next);
    list->error = item->error;
}

enum problem opal_hash_values(struct opal *opal, mqs_taddr_t address, address_list *values)
{
    const struct openmpi_layout *layout = &opal->layout;
    struct view table = opal_object(opal, address, CLASS_HASH_TABLE);
    int64_t capacity = (int64_t)view_size(&table, layout->hash_table.capacity);
    struct view elements =
        view_array(opal->target, view_pointer(&table, layout->hash_table.elements), capacity,
                   layout->hash_element.size);
    for (int64_t i = 0; i < capacity && !elements.error; i++) {
        int64_t element = i * layout->hash_element.size;
        if (!view_int(&elements, element + layout->hash_element.used))
            continue;
        mqs_taddr_t *value = list_append(&opal->target->scratch, values);
        if (!value)
            return PROBLEM_NO_MEMORY;
        *value = view_pointer(&elements, element + layout->hash_element.value);
    }
    return table.error ? table.error : elements.error;
}

/* How an opal_free_list_t has laid out its items. */
struct slabs {
    mqs_taddr_t item_class;
    uint64_t total;
    uint64_t stride;
    uint64_t alignment;
};

static uint64_t aligned(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

/* Takes `count` items or, when that is not known, as many as have the items' class. */
static enum problem take_slab(struct opal *opal, const struct slabs *slabs, mqs_taddr_t slab,
                              const uint64_t *count, address_map *items)
{
    const struct openmpi_layout *layout = &opal->layout;
    mqs_taddr_t item = aligned(slab + layout->free_list_item.size, slabs->alignment);
    for (uint64_t i = 0; i < (count ? *count : slabs->total); i++, item += slabs->stride) {
        struct view object = view_at(opal->target, item, slabs->stride);
        view_require(&object, view_pointer(&object, layout->object.class_) == slabs->item_class);
        if (object.error)
            return count ? object.error : PROBLEM_NONE;
        address_map_add(&opal->target->scratch, items, item, 0);
    }
    return PROBLEM_NONE;
}

enum problem opal_free_list_items(struct opal *opal, mqs_taddr_t address, address_map *items)
{
    const struct openmpi_layout *layout = &opal->layout;
    struct view owner = opal_object(opal, address, CLASS_FREE_LIST);
    struct opal_list list = opal_list(opal, &owner, layout->free_list.slabs);
    uint64_t item_size = view_size(&owner, layout->free_list.item_size);
    uint64_t per_slab = view_size(&owner, layout->free_list.per_slab);
    struct slabs slabs = {
        .item_class = view_pointer(&owner, layout->free_list.item_class),
        .total = view_size(&owner, layout->free_list.total),
        .alignment = view_size(&owner, layout->free_list.alignment),
    };
    if (owner.error || (slabs.total == 0 && list.item == list.sentinel))
        return owner.error;
    if (slabs.total > MODEL_MAX_OBJECTS)
        return PROBLEM_TOO_LARGE;
    view_require(&owner, item_size > 0 && item_size <= UINT16_MAX && slabs.alignment > 0 &&
                             slabs.alignment <= UINT16_MAX && per_slab <= MODEL_MAX_OBJECTS &&
                             list.stated_length <= slabs.total + 1);
    if (owner.error)
        return owner.error;
    slabs.stride = aligned(item_size, slabs.alignment);

    /* Slabs do not say how many items they hold. All but the first have the same number, unless
     * the list has hit its limit or is growing just now. */
    uint64_t in_later_slabs = (list.stated_length - 1) * per_slab;
    bool regular = list.stated_length > 0 && in_later_slabs < slabs.total &&
                   slabs.total != view_size(&owner, layout->free_list.limit);
    uint64_t count = slabs.total - in_later_slabs;
    size_t before = items->count;
    if (regular)
        list_reserve(&opal->target->scratch, items, slabs.total + 1);
    enum problem problem = PROBLEM_NONE;
    for (struct view slab; opal_list_has_item(&list); opal_list_advance(&list, &slab)) {
        mqs_taddr_t first = aligned(list.item + layout->free_list_item.size, slabs.alignment);
        if (regular)
            view_at(opal->target, list.item, first - list.item + count * slabs.stride);
        slab = view_at(opal->target, list.item, layout->list_item.size);
        enum problem in_slab = take_slab(opal, &slabs, list.item, regular ? &count : NULL, items);
        problem = problem ? problem : in_slab;
        count = per_slab;
        if (items->count - before > 2 * slabs.total + per_slab)
            return PROBLEM_DAMAGED;
    }
    if (!problem && !list.error && items->count - before < slabs.total)
        return PROBLEM_DAMAGED;
    return problem ? problem : list.error;
}
