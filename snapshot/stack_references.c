#include "snapshot/stack_references.h"

#include "support/hash_table.h"

#include <stdlib.h>

/* Code that waits keeps a pointer to a request's completion flag as often as to the request. */
enum { REQUEST_REACH = 256, LOWEST_ADDRESS = 4096 };

/* MPICH's handles are integers of 32 bits that have one of their two highest bits set. */
enum { LOWEST_INTEGER_HANDLE = 1 << 30 };

struct object {
    uint64_t address;
    uint64_t handle;
    const char *id; /* of a communicator */
};

struct objects {
    VECTOR_OF(struct object) sorted; /* by address */
    HASH_TABLE_OF(uint32_t, struct object) by_integer;
    uint64_t reach;                              /* how far inside one a pointer still counts */
    HASH_TABLE_OF(uint64_t, const char *) found; /* ids by handle, in the order of finding */
};

/* A register may hold a 32-bit integer with its sign extended. */
static bool is_32_bits(uint64_t value)
{
    return value <= UINT32_MAX || value >> 31 == UINT64_MAX >> 31;
}

static void add_address(struct objects *objects, struct object object)
{
    if (object.address >= LOWEST_ADDRESS)
        *vector_append(&objects->sorted) = object;
}

static void add_object(struct objects *objects, struct address handle, const char *id)
{
    struct object object = {handle.value, handle.value, id};
    if (is_32_bits(handle.value) && handle.value >= LOWEST_INTEGER_HANDLE)
        *hash_insert(&objects->by_integer, NULL, (uint32_t)handle.value) = object;
    else
        add_address(objects, object);
}

static void add_operations(struct objects *requests, const operation_list queues[QUEUE_COUNT])
{
    FOR_EACH_ITEM (send, queues[mqs_pending_sends])
        add_object(requests, send->request, NULL);
    FOR_EACH_ITEM (receive, queues[mqs_pending_receives])
        add_object(requests, receive->request, NULL);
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

static void list_objects(const struct rank_record *record, struct objects *requests,
                         struct objects *comms)
{
    FOR_EACH_ITEM (request, record->requests) {
        if (request->predefined)
            continue;
        add_object(requests, request->handle, NULL);
        add_address(requests, (struct object){request->address.value, request->handle.value, NULL});
    }
    FOR_EACH_ITEM (comm, record->communicators) {
        if (comm->id)
            add_object(comms, comm->handle, comm->id);
        add_operations(requests, comm->queues);
        add_operations(requests, comm->internal_operations.queues);
    }
    sort_objects(requests);
    sort_objects(comms);
}

static void list_once(struct objects *objects, const struct object *object)
{
    *hash_insert(&objects->found, NULL, object->handle) = object->id;
}

static void list_integer(struct objects *objects, uint32_t value)
{
    const struct object *object = hash_find(&objects->by_integer, value);
    if (object)
        list_once(objects, object);
}

static void list_pointee(struct objects *objects, uint64_t pointer)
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
        list_once(objects, &objects->sorted.items[low - 1]);
}

/* The program's own values stay in the registers that MPI leaves alone, and in the slots where it
 * saves the others. They say nothing about the call, so `caller`, unless NULL, rules them out. */
static void search_registers(const struct frame *frame, const struct frame *caller,
                             struct objects *objects)
{
    for (int number = 0; number < REGISTER_LIMIT; number++) {
        bool is_callers = caller && caller->registers.known >> number & 1 &&
                          caller->saved_at[number] == frame->saved_at[number];
        if (!(frame->registers.known >> number & 1) || is_callers)
            continue;
        uint64_t value = frame->registers.values[number];
        list_pointee(objects, value);
        if (is_32_bits(value))
            list_integer(objects, (uint32_t)value);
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
                         struct objects *objects)
{
    uint64_t low = stack->frames.items[0].sp;
    uint64_t high = caller ? caller->sp : stack->frames.items[stack->frames.count - 1].sp;
    for (size_t i = 0; i < objects->sorted.count; i++)
        if (low <= objects->sorted.items[i].address && objects->sorted.items[i].address < high)
            list_once(objects, &objects->sorted.items[i]);
    for (size_t i = 0; i < stack->words.count; i++) {
        uint64_t address = low + i * sizeof *stack->words.items;
        if (address >= high || is_callers_slot(caller, address))
            continue;
        uint64_t word = stack->words.items[i];
        list_pointee(objects, word);
        list_integer(objects, (uint32_t)word);
        list_integer(objects, (uint32_t)(word >> 32));
    }
}

/* Gives the requests that have been found, and lets the next search find them again. */
static address_list take_requests(struct arena *arena, struct objects *requests)
{
    address_list handles;
    list_allocate(arena, &handles, requests->found.count);
    for (size_t i = 0; i < requests->found.count; i++)
        handles.items[i] = known_address(requests->found.items[i].key);
    hash_deinit(&requests->found);
    return handles;
}

static void objects_deinit(struct objects *objects)
{
    free(objects->sorted.items);
    hash_deinit(&objects->by_integer);
    hash_deinit(&objects->found);
}

struct stack_references_record find_stack_references(struct rank_record *record,
                                                     const struct stack *stack, size_t caller_index)
{
    if (!stack->frames.items)
        return (struct stack_references_record){.presence = VALUE_UNKNOWN};
    struct stack_references_record references = {.presence = VALUE_KNOWN};
    struct objects requests = {.reach = REQUEST_REACH}, comms = {.reach = 1};
    list_objects(record, &requests, &comms);
    const struct frame *caller =
        caller_index < stack->frames.count ? &stack->frames.items[caller_index] : NULL;

    for (size_t i = 0; i < caller_index; i++) {
        search_registers(&stack->frames.items[i], caller, &requests);
        search_registers(&stack->frames.items[i], caller, &comms);
    }
    references.in_registers = take_requests(&record->arena, &requests);
    search_stack(stack, caller, &requests);
    references.on_stack = take_requests(&record->arena, &requests);

    search_stack(stack, caller, &comms);
    list_allocate(&record->arena, &references.communicators, comms.found.count);
    for (size_t i = 0; i < comms.found.count; i++)
        references.communicators.items[i] = comms.found.items[i].value;
    objects_deinit(&requests);
    objects_deinit(&comms);
    return references;
}
