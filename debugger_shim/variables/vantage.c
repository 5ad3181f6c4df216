#include "debugger_shim/variables/vantage.h"

#include "debugger_shim/arguments/call_chain.h"
#include "debugger_shim/arguments/convention.h"
#include "debugger_shim/process/process_private.h"
#include "debugger_shim/processors/processor.h"

#include <string.h>

static size_t frame_index(const struct vantage *vantage)
{
    return vantage->frame - vantage->stack->frames.items;
}

static bool is_compiled_by_llvm(struct die_position function)
{
    static const char *const marks[] = {"clang", "flang", "LLVM", "oneAPI"};
    struct die die = die_open(function), unit = die_unit(die);
    const char *producer = die_string(unit, DW_AT_producer);
    bool found = false;
    for (size_t i = 0; producer && i < COUNT_OF(marks); i++)
        found |= strstr(producer, marks[i]) != NULL;
    die_close(unit);
    die_close(die);
    return found;
}

/* The stack pointer as the compiler means it. */
static enum lack stack_pointer(const struct vantage *vantage, uint64_t *value)
{
    const struct processor *processor = vantage->stack->processor;
    const struct frame *frame = vantage->frame;
    uint64_t pushed = 0;
    if (processor->pushed_arguments && is_compiled_by_llvm(vantage->function) &&
        !processor->pushed_arguments(frame->module->file, frame->pc - frame->module->bias,
                                     frame->is_return_address, &pushed))
        return LACK_UNWINDING;
    *value = frame->sp + pushed;
    return LACK_NONE;
}

enum lack vantage_register(const struct vantage *vantage, uint64_t number, uint64_t *value)
{
    if (!vantage->frame)
        return LACK_OPTIMIZED_OUT;
    if (!was_unwound_by_tables(vantage->stack, frame_index(vantage)))
        return LACK_UNWINDING;
    if (number == (uint64_t)vantage->stack->processor->stack_pointer)
        return stack_pointer(vantage, value);
    const struct registers *registers = &vantage->frame->registers;
    if (number >= REGISTER_LIMIT || !(registers->known >> number & 1))
        return LACK_REGISTER;
    *value = registers->values[number];
    return LACK_NONE;
}

enum lack vantage_entry_register(const struct vantage *vantage, uint64_t number, unsigned size,
                                 uint64_t *value)
{
    struct stopped_memory memory = {vantage->process, vantage->stack, .is_stopped = true};
    struct call_chain chain;
    if (!vantage->frame ||
        !call_chain_init_at_entry(&chain, vantage->call_sites, &memory, frame_index(vantage)))
        return LACK_OPTIMIZED_OUT;
    const struct calling_convention *convention = vantage->stack->processor->convention;
    struct value argument = {0};
    for (unsigned i = 0; i < convention->argument_register_count; i++)
        if (number == (uint64_t)convention->argument_registers[i])
            argument = active_call_argument(chain.calls, i, size);
    call_chain_deinit(&chain);
    *value = argument.bits;
    return argument.is_known && !argument.may_have_changed ? LACK_NONE : LACK_OPTIMIZED_OUT;
}

enum lack vantage_frame_address(const struct vantage *vantage, uint64_t *address)
{
    if (!vantage->frame)
        return LACK_OPTIMIZED_OUT;
    size_t caller = frame_index(vantage) + 1;
    if (caller == vantage->stack->frames.count || !was_unwound_by_tables(vantage->stack, caller))
        return LACK_UNWINDING;
    *address = vantage->frame[1].sp;
    return LACK_NONE;
}

/* glibc gives each thread a table with two words for each module, of which the first is the address
 * of the module's variables. Only the executable's number in it is known without asking the loader.
 */
enum lack vantage_thread_local(const struct vantage *vantage, uint64_t offset, uint64_t *address)
{
    enum { ENTRY_SIZE = 16, EXECUTABLES_NUMBER = 1 };
    struct process *process = vantage->process;
    uint64_t table_at = thread_member_offset(process, "_thread_db_pthread_dtvp"), table, block;
    if (!vantage->stack || !vantage->stack->thread_pointer || !table_at ||
        vantage->module->order != 0)
        return LACK_THREAD_LOCAL;
    if (!process_read_word(process, vantage->stack->thread_pointer + table_at, &table) ||
        !process_read_word(process, table + EXECUTABLES_NUMBER * ENTRY_SIZE, &block))
        return LACK_MEMORY;
    *address = block + offset;
    return LACK_NONE;
}

bool is_declared_in_fortran(struct die die)
{
    enum { FORTRAN_2018 = 0x2d, FORTRAN_2023 = 0x41 }; /* newer than DWARF 5 */
    struct die origin = die_origin(die, DW_AT_name), unit = die_unit(origin);
    uint64_t language = 0;
    die_number(unit, DW_AT_language, &language);
    die_close(unit);
    die_close(origin);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 || language == FORTRAN_2018 || language == FORTRAN_2023;
}
