#include "debugger_shim/arguments/stopped_memory.h"

#include <string.h>

static bool lies_within(uint64_t offset, size_t size, uint64_t extent)
{
    return offset <= extent && size <= extent - offset;
}

/* Fortran's literals are in read-only segments, and the addresses of a library's variables are in
 * the part that the loader protects after filling it. */
static bool is_constant(const struct process *process, uint64_t address, size_t size)
{
    const struct module *module = module_at(process, address);
    if (!module || !module->file)
        return false;
    FOR_EACH_ITEM (segment, module->file->segments)
        if ((segment->p_type == PT_GNU_RELRO ||
             (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))) &&
            lies_within(address - module->bias - segment->p_vaddr, size, segment->p_memsz))
            return true;
    return false;
}

enum memory_source stopped_memory_read(struct stopped_memory *memory, uint64_t address,
                                       void *buffer, size_t size)
{
    const struct stack *stack = memory->stack;
    uint64_t offset = address - stack->frames.items[0].sp;
    if (lies_within(offset, size, stack->words.count * sizeof *stack->words.items)) {
        memcpy(buffer, (const char *)stack->words.items + offset, size);
        return MEMORY_STACK_AT_STOP;
    }
    bool constant = is_constant(memory->process, address, size);
    if (!constant && !memory->is_stopped) {
        memory->needs_stop = true;
        return MEMORY_UNREADABLE;
    }
    if (!process_read(memory->process, address, buffer, size))
        return MEMORY_UNREADABLE;
    return constant ? MEMORY_CONSTANT : MEMORY_VARIABLE;
}
