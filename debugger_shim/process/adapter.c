#include "debugger_shim/process/adapter.h"

#include "debugger_shim/elf/places.h"
#include "debugger_shim/process/process_private.h"
#include "debugger_shim/stacks/user_code.h"

#include <stdio.h>
#include <string.h>

static bool read_memory(void *process, uint64_t address, size_t size, void *buffer)
{
    return process_read(process, address, buffer, size);
}

static bool find_symbol(void *process, const char *name, uint64_t *address)
{
    return process_find_symbol(process, name, address, NULL);
}

static void *find_type(void *process, const char *name)
{
    return (void *)process_find_type(process, name);
}

static int field_offset(void *process, void *type, const char *field)
{
    (void)process;
    return type_member_offset(type, field);
}

static int size_of_type(void *process, void *type)
{
    (void)process;
    return type_size(type);
}

/* A call that a library's header has put into the user's function gets the user's line. */
static const struct source_frame *
frame_of_call(struct process *process, const struct module *module, const struct place *place)
{
    const struct source_frame *own =
        place->frames.count > 1 ? users_frame_at(process, module, place) : NULL;
    return own ? own : place->frames.items;
}

static void describe_code(void *process, uint64_t address, struct code_place *description)
{
    const struct module *module = module_at(process, address);
    const struct place *place = place_at(module, address);
    /* A function's first instruction may belong to a call that was inlined into it. */
    const char *location = place->entry_location;
    const struct source_frame *frame = location ? &place->frames.items[place->frames.count - 1]
                                                : frame_of_call(process, module, place);
    if (!location)
        location = frame->location;
    snprintf(description->function, sizeof description->function, "%s",
             frame->function ? frame->function : "");
    snprintf(description->location, sizeof description->location, "%s", location ? location : "");
}

struct debuggee process_as_debuggee(struct process *process)
{
    static const struct debuggee_calls calls = {
        .read = read_memory,
        .find_symbol = find_symbol,
        .find_function = find_symbol,
        .find_type = find_type,
        .field_offset = field_offset,
        .type_size = size_of_type,
        .describe_code = describe_code,
    };
    return (struct debuggee){
        .calls = &calls,
        .context = process,
        .program = basename(process->facts.program),
        .rank = -1,
        .pointer_size = process->facts.pointer_size,
        .long_size = process->facts.pointer_size,
        .big_endian = process->facts.big_endian,
    };
}
