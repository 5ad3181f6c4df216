/* libunwind runs on our own accessors, so live processes and cores are unwound alike, and unwind
 * tables come from the files that all ranks share rather than from each rank's memory. */
#include "debugger_shim/stacks/stacks.h"

#include "debugger_shim/elf/symbols.h"
#include "debugger_shim/elf/unwind_table.h"
#include "debugger_shim/process/process_private.h"
#include "debugger_shim/process/threads_outside.h"
#include "debugger_shim/processors/processor.h"
#include "debugger_shim/processors/signed_returns.h"
#include "debugger_shim/stacks/sibling_waits.h"
#include "support/work_steps.h"

#include <libunwind.h>
#include <stdlib.h>
#include <string.h>

/* libunwind exports this for remote unwinders, but declares it only in its private headers. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int need_unwind_info, void *context);

enum { FRAME_LIMIT = 1024, COPIED_STACK_LIMIT = 256 << 10, PAGE = 4096 };

/* Where libunwind is told that the table being searched lies. No process has memory there. */
static const uint64_t TABLE_ADDRESS = UINT64_C(0xf000000000000000);

struct unwinder {
    struct process *process;
    const struct registers *registers;
    struct bytes table;
    const struct module *module; /* whose table that is */
    bool found_info;             /* in the latest search */
    struct signing_marks marks;  /* in the entry that it found */
    uint64_t page_address;       /* of `page`, or 1 */
    unsigned char page[PAGE];
};

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    struct unwinder *unwinder = context;
    const struct module *module = module_at(unwinder->process, pc);
    unwinder->found_info = false;
    if (!module || !module->file)
        return -UNW_ENOINFO;
    const struct unwind_table *table = unwind_table_of(module->file);
    unwinder->table = table->entries;
    unwinder->module = module;
    if (unwinder->registers->processor->signature_bits.set)
        signing_marks_find(&unwinder->marks, module, pc);
    unw_dyn_info_t description = {
        .start_ip = module->start,
        .end_ip = module->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = module->bias + table->base,
                  .table_len = table->entries.size / sizeof(unw_word_t),
                  .table_data = TABLE_ADDRESS},
    };
    int result = search_unwind_table(space, pc, &description, info, need_unwind_info, context);
    unwinder->found_info = result == 0;
    return result;
}

static bool read_unwind_data(const struct unwinder *unwinder, uint64_t address, unw_word_t *value)
{
    const struct module *module = unwinder->module;
    struct bytes bytes = {0};
    if (address - TABLE_ADDRESS < unwinder->table.size) {
        bytes.data = unwinder->table.data + (address - TABLE_ADDRESS);
        bytes.size = unwinder->table.size - (address - TABLE_ADDRESS);
    } else if (module) {
        const GElf_Phdr *segment = elf_file_segment_at(module->file, address - module->bias);
        if (segment && !(segment->p_flags & PF_W))
            bytes = elf_file_bytes_at(module->file, address - module->bias);
    }
    *value = 0;
    if (bytes.size)
        memcpy(value, bytes.data, bytes.size < sizeof *value ? bytes.size : sizeof *value);
    signing_marks_hide(&unwinder->marks, address, value);
    return bytes.size > 0;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                      void *context)
{
    (void)space;
    struct unwinder *unwinder = context;
    uint64_t offset = address % PAGE, page = address - offset;
    if (write)
        return -UNW_EINVAL;
    if (read_unwind_data(unwinder, address, value))
        return 0;
    if (unwinder->page_address != page)
        unwinder->page_address =
            process_read(unwinder->process, page, unwinder->page, PAGE) ? page : 1;
    if (unwinder->page_address != page || offset > PAGE - sizeof *value)
        return process_read(unwinder->process, address, value, sizeof *value) ? 0 : -UNW_EINVAL;
    memcpy(value, unwinder->page + offset, sizeof *value);
    *value = without_signature(unwinder->process, unwinder->registers, *value);
    return 0;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                      void *context)
{
    (void)space;
    const struct unwinder *unwinder = context;
    const struct registers *registers = unwinder->registers;
    if (write || number < 0 || number >= REGISTER_LIMIT || !(registers->known >> number & 1))
        return -UNW_EBADREG;
    *value = without_signature(unwinder->process, registers, registers->values[number]);
    return 0;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *address, void *context)
{
    (void)space, (void)address, (void)context;
    return -UNW_ENOINFO;
}

static int access_fpreg(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value, int write,
                        void *context)
{
    (void)space, (void)number, (void)value, (void)write, (void)context;
    return -UNW_EBADREG;
}

uint64_t frame_address(const struct frame *frame)
{
    return frame->pc - frame->is_return_address;
}

bool was_unwound_by_tables(const struct stack *stack, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        const struct frame *frame = &stack->frames.items[i];
        const struct module *module = frame->module;
        if (!module || !module->file ||
            unwind_range_at(module->file, frame_address(frame) - module->bias).size == 0)
            return false;
    }
    return true;
}

static bool read_frame(struct unwinder *unwinder, unw_cursor_t *cursor, bool interrupted,
                       struct frame *frame)
{
    unw_word_t pc, sp, value;
    if (unw_get_reg(cursor, UNW_REG_IP, &pc) < 0 || unw_get_reg(cursor, UNW_REG_SP, &sp) < 0)
        return false;
    *frame = (struct frame){.pc = pc, .sp = sp, .is_return_address = !interrupted};
    frame->module = module_at(unwinder->process, frame_address(frame));
    uint64_t wanted =
        unwinder->registers->processor->preserved | (interrupted ? unwinder->registers->known : 0);
    for (int number = 0; number < REGISTER_LIMIT; number++) {
        if (wanted >> number & 1 && unw_get_reg(cursor, number, &value) == 0) {
            frame->registers.values[number] = value;
            frame->registers.known |= UINT64_C(1) << number;
            /* On aarch64 this type has grown since libunwind 1.6, with no new soname. */
            unw_save_loc_t saved[2];
            if (unw_get_save_loc(cursor, number, saved) == 0 && saved->type == UNW_SLT_MEMORY)
                frame->saved_at[number] = saved->u.addr;
        }
    }
    return true;
}

/* Goes to the caller's frame, and tells whether a signal interrupted that. */
static int step(const struct processor *processor, unw_cursor_t *cursor, bool *interrupted)
{
    bool asks_first = processor->unwinder_names_current_trampoline;
    *interrupted = asks_first && unw_is_signal_frame(cursor) > 0;
    int result = unw_step(cursor);
    *interrupted |= !asks_first && result > 0 && unw_is_signal_frame(cursor) > 0;
    return result;
}

/* Where there is no table, libunwind guesses from the frame pointer or the link register. */
static bool is_likely_caller(const struct unwinder *unwinder, const struct frame *caller,
                             const struct frame *callee)
{
    bool is_outside =
        caller->sp > callee->sp || (caller->sp == callee->sp && caller->pc != callee->pc);
    return is_outside && (unwinder->found_info || caller->module);
}

static void unwind(struct unwinder *unwinder, unw_addr_space_t space, struct stack *stack)
{
    unw_cursor_t cursor;
    struct frame frame;
    stack->cut_short = true;
    if (unw_init_remote(&cursor, space, unwinder) < 0)
        return;
    bool interrupted = true;
    while (stack->frames.count < FRAME_LIMIT &&
           read_frame(unwinder, &cursor, interrupted, &frame)) {
        if (!interrupted &&
            !is_likely_caller(unwinder, &frame, &stack->frames.items[stack->frames.count - 1]))
            return;
        *vector_append(&stack->frames) = frame;
        int result = step(unwinder->registers->processor, &cursor, &interrupted);
        if (result <= 0) {
            stack->cut_short = result < 0 || !unwinder->found_info;
            return;
        }
    }
}

static void copy_words(struct process *process, struct stack *stack)
{
    uint64_t low = stack->frames.items[0].sp, size = 0;
    for (size_t i = 1; i < stack->frames.count; i++) {
        uint64_t reach = stack->frames.items[i].sp - low;
        if (reach <= COPIED_STACK_LIMIT && reach > size)
            size = reach;
    }
    size_t count = size / sizeof(uint64_t);
    stack->words.items = xcalloc(count + 1, sizeof(uint64_t));
    if (process_read(process, low, stack->words.items, count * sizeof(uint64_t)))
        stack->words.count = count;
}

/* glibc describes its record of a thread to debuggers, in constant arrays of 32-bit numbers. Gives
 * one of those numbers, or 0 if the C library has no such description. */
static uint64_t described_by_libc(struct process *process, const char *description, size_t index)
{
    uint32_t number;
    for (size_t i = 0; i < process->modules.count; i++) {
        const struct module *module = &process->modules.items[i];
        const struct symbol *symbol = module->file && (i == 0 || is_c_library(module->path))
                                          ? symbol_named(module->file, description)
                                          : NULL;
        struct bytes bytes =
            symbol ? elf_file_bytes_at(module->file, symbol->address) : (struct bytes){0};
        if (bytes.size >= (index + 1) * sizeof number) {
            memcpy(&number, bytes.data + index * sizeof number, sizeof number);
            return number;
        }
    }
    return 0;
}

/* A member is described by its width in bits, a count and its offset. */
uint64_t thread_member_offset(struct process *process, const char *description)
{
    return described_by_libc(process, description, 2);
}

static uint64_t find_thread_record(struct process *process, const struct registers *registers)
{
    if (!registers->thread_pointer || !registers->processor->thread_record_lies_below)
        return registers->thread_pointer;
    uint64_t size = described_by_libc(process, "_thread_db_sizeof_pthread", 0);
    return size ? registers->thread_pointer - size : 0;
}

static uint64_t read_start_routine(struct process *process, const struct stack *stack)
{
    uint64_t id_at = thread_member_offset(process, "_thread_db_pthread_tid");
    uint64_t routine_at = thread_member_offset(process, "_thread_db_pthread_start_routine");
    uint64_t routine;
    pid_t id;
    /* The id is not compared with ours, which differs if the job has a pid namespace of its own. */
    bool is_live = stack->thread_pointer && id_at && routine_at &&
                   process_read(process, stack->thread_pointer + id_at, &id, sizeof id) && id > 0;
    return is_live && process_read_word(process, stack->thread_pointer + routine_at, &routine)
               ? routine
               : 0;
}

/* The C library's record of a thread serves for a core too, which has no /proc. */
static pid_t read_inner_thread(struct process *process, const struct stack *stack)
{
    uint64_t id_at = thread_member_offset(process, "_thread_db_pthread_tid");
    pid_t id;
    if (process->facts.is_core && stack->thread_pointer && id_at &&
        process_read(process, stack->thread_pointer + id_at, &id, sizeof id) && id > 0)
        return id;
    return thread_inner_id(process, stack->thread);
}

struct stacks *stacks_capture(struct process *process)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_proc_info,
        .put_unwind_info = put_unwind_info,
        .get_dyn_info_list_addr = get_dyn_info_list_addr,
        .access_mem = access_mem,
        .access_reg = access_reg,
        .access_fpreg = access_fpreg,
    };
    /* It caches nothing by default, so every step calls find_proc_info. */
    unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
    struct unwinder unwinder = {.process = process, .page_address = 1};
    struct stacks *stacks = xcalloc(1, sizeof *stacks);
    enum work_step outer = work_step_begin(STEP_UNWINDING, NULL);
    for (size_t i = 0; i < process->threads.count; i++) {
        struct stack *stack = vector_append(&stacks->threads);
        stack->thread = process->threads.items[i].id;
        unwinder.registers = &process->threads.items[i].registers;
        if (space && unwinder.registers->known)
            unwind(&unwinder, space, stack);
        if (stack->frames.count) {
            stack->processor = unwinder.registers->processor;
            stack->thread_pointer = find_thread_record(process, unwinder.registers);
            stack->start_routine = read_start_routine(process, stack);
            capture_wait(process, &process->threads.items[i], stack);
            copy_words(process, stack);
            stack->inner_thread = read_inner_thread(process, stack);
            stack->python = python_frames_read(process, stack->inner_thread, stack->thread_pointer);
        }
    }
    if (space)
        unw_destroy_addr_space(space);
    work_step_end(outer);
    return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
    if (!stacks)
        return;
    for (size_t i = 0; i < stacks->threads.count; i++) {
        free(stacks->threads.items[i].frames.items);
        free(stacks->threads.items[i].words.items);
        python_frames_deinit(&stacks->threads.items[i].python);
    }
    free(stacks->threads.items);
    free(stacks);
}
