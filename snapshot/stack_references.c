#include "snapshot/stack_references.h"

#include "snapshot/record.h"

#include <stdlib.h>

/* Code that waits keeps a pointer to a request's completion flag as often as to the request. */
enum { REQUEST_REACH = 256, LOWEST_ADDRESS = 4096 };

struct object {
    uint64_t address;
    json_t *name;      /* a request's handle, or a communicator's id */
    json_t *listed_in; /* the array that it was last added to */
};

struct objects {
    VECTOR_OF(struct object) sorted;
    uint64_t reach; /* how far inside one a pointer still counts */
};

static void add_object(struct objects *objects, const json_t *owner, const char *address_key,
                       const char *name_key)
{
    uint64_t address = strtoull(member_text(owner, address_key), NULL, 16);
    json_t *name = json_object_get(owner, name_key);
    if (address >= LOWEST_ADDRESS && name)
        *vector_append(&objects->sorted) = (struct object){address, name, NULL};
}

static void add_operations(struct objects *requests, const json_t *owner)
{
    static const char *const lists[] = {"sends", "receives"};
    size_t i;
    const json_t *item;
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        json_array_foreach (json_object_get(owner, lists[list]), i, item)
            add_object(requests, item, "request", "request");
}

static int compare_objects(const void *left, const void *right)
{
    const struct object *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void sort_objects(struct objects *objects)
{
    struct object *items = objects->sorted.items;
    size_t kept = 0;
    if (objects->sorted.count)
        qsort(items, objects->sorted.count, sizeof *items, compare_objects);
    for (size_t i = 0; i < objects->sorted.count; i++)
        if (kept == 0 || items[i].address != items[kept - 1].address)
            items[kept++] = items[i];
    objects->sorted.count = kept;
}

static void list_objects(const json_t *record, struct objects *requests, struct objects *comms)
{
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(record, "requests"), i, item)
        if (!member_flag(item, "predefined"))
            add_object(requests, item, "handle", "handle");
    json_array_foreach (json_object_get(record, "communicators"), i, item) {
        add_object(comms, item, "handle", "id");
        add_operations(requests, item);
        add_operations(requests, json_object_get(item, "internal_operations"));
    }
    sort_objects(requests);
    sort_objects(comms);
}

static void list_once(struct object *object, json_t *array)
{
    if (object->listed_in != array)
        json_array_append_new(array, json_copy(object->name));
    object->listed_in = array;
}

static void list_pointee(struct objects *objects, uint64_t pointer, json_t *array)
{
    size_t low = 0, high = objects->sorted.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (objects->sorted.items[middle].address <= pointer)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > 0 && pointer - objects->sorted.items[low - 1].address < objects->reach)
        list_once(&objects->sorted.items[low - 1], array);
}

/* The program's own values stay in the registers that MPI leaves alone, and in the slots where it
 * saves the others. They say nothing about the call, so `caller`, unless NULL, rules them out. */
static void search_registers(const struct frame *frame, const struct frame *caller,
                             struct objects *objects, json_t *array)
{
    for (int number = 0; number < REGISTER_LIMIT; number++) {
        bool is_callers = caller && caller->registers.known >> number & 1 &&
                          caller->saved_at[number] == frame->saved_at[number];
        if (frame->registers.known >> number & 1 && !is_callers)
            list_pointee(objects, frame->registers.values[number], array);
    }
}

static bool is_callers_slot(const struct frame *caller, uint64_t address)
{
    for (int number = 0; caller && number < REGISTER_LIMIT; number++)
        if (caller->saved_at[number] == address)
            return true;
    return false;
}

static void search_stack(const struct stack *stack, const struct frame *caller,
                         struct objects *objects, json_t *array)
{
    uint64_t low = stack->frames.items[0].sp;
    uint64_t high = caller ? caller->sp : stack->frames.items[stack->frames.count - 1].sp;
    for (size_t i = 0; i < objects->sorted.count; i++)
        if (low <= objects->sorted.items[i].address && objects->sorted.items[i].address < high)
            list_once(&objects->sorted.items[i], array);
    for (size_t i = 0; i < stack->words.count; i++) {
        uint64_t address = low + i * sizeof *stack->words.items;
        if (address < high && !is_callers_slot(caller, address))
            list_pointee(objects, stack->words.items[i], array);
    }
}

json_t *holds_to_json(const struct stack *stack, size_t caller_index, const json_t *record)
{
    if (!stack->frames.items)
        return json_null();
    struct objects requests = {.reach = REQUEST_REACH}, comms = {.reach = 1};
    list_objects(record, &requests, &comms);
    const struct frame *caller =
        caller_index < stack->frames.count ? &stack->frames.items[caller_index] : NULL;
    json_t *in_registers = json_array(), *on_stack = json_array(), *comm_ids = json_array();
    for (size_t i = 0; i < caller_index; i++) {
        search_registers(&stack->frames.items[i], caller, &requests, in_registers);
        search_registers(&stack->frames.items[i], caller, &comms, comm_ids);
    }
    search_stack(stack, caller, &requests, on_stack);
    search_stack(stack, caller, &comms, comm_ids);
    free(requests.sorted.items);
    free(comms.sorted.items);
    return json_pack("{so so so}", "in_registers", in_registers, "on_stack", on_stack,
                     "communicators", comm_ids);
}
