#include "debugger_shim/elf/control_flow.h"

#include "debugger_shim/elf/symbols.h"
#include "debugger_shim/elf/unwind_table.h"
#include "support/hash_table.h"

#include <stdlib.h>
#include <string.h>

enum { FUNCTION_BYTES_LIMIT = 1 << 18, SWEEP_LIMIT = 64 };

/* Functions are kept by their start, and loops by the address that was asked for. */
struct control_flow {
    HASH_TABLE_OF(uint64_t, struct function_flow *) functions;
    HASH_TABLE_OF(uint64_t, struct loop *) loops;
};

static struct control_flow *control_flow_of(struct elf_file *file)
{
    if (!file->control_flow)
        file->control_flow = xcalloc(1, sizeof *file->control_flow);
    return file->control_flow;
}

void control_flow_destroy(struct control_flow *flow)
{
    if (!flow)
        return;
    for (size_t i = 0; i < flow->functions.count; i++) {
        struct function_flow *function = flow->functions.items[i].value;
        free(function->steps.items);
        free(function->successors);
        free(function->exits.calls.items);
        free(function->exits.tail_calls.items);
        free(function);
    }
    for (size_t i = 0; i < flow->loops.count; i++) {
        free(flow->loops.items[i].value->calls.items);
        free(flow->loops.items[i].value);
    }
    hash_deinit(&flow->functions);
    hash_deinit(&flow->loops);
    free(flow);
}

size_t step_holding(const flow_step_vector *steps, uint64_t address)
{
    size_t low = 0, high = steps->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (steps->items[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* What follows such a call is unrelated code, which would close loops that do not exist. */
static bool never_returns(struct elf_file *file, struct branch call)
{
    static const char *const names[] = {
        "__stack_chk_fail", "__assert_fail", "abort", "exit", "_exit", "_Unwind_Resume"};
    const char *name = call.slot ? symbol_imported_at(file, call.slot) : NULL;
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i]))
            return true;
    return false;
}

static void link_steps(struct elf_file *file, struct code_range range,
                       struct function_flow *function)
{
    size_t count = function->steps.count;
    function->successors = xcalloc(count + 1, sizeof *function->successors);
    for (size_t i = 0; i < count; i++) {
        const struct flow_step *step = &function->steps.items[i];
        struct successors *after = &function->successors[i];
        bool has_target = step->target.code || step->target.slot;
        bool jumps = step->kind == FLOW_JUMP || step->kind == FLOW_CONDITIONAL_JUMP;
        *after = (struct successors){i + 1, count};
        if (step->kind == FLOW_END || step->kind == FLOW_JUMP ||
            (step->kind == FLOW_CALL && never_returns(file, step->target)))
            after->next = count;
        if (step->kind == FLOW_CALL && has_target)
            *vector_append(&function->exits.calls) = step->target;
        else if (jumps && !has_target)
            function->exits.jumps_through_pointer = true;
        else if (jumps && step->target.code - range.start < range.size)
            after->jump = step_holding(&function->steps, step->target.code);
        else if (jumps)
            *vector_append(&function->exits.tail_calls) = step->target;
    }
}

const struct function_flow *function_flow_at(struct elf_file *file, uint64_t address)
{
    struct code_range range = unwind_range_at(file, address);
    struct function_flow **function =
        hash_insert(&control_flow_of(file)->functions, NULL, range.start);
    if (!*function) {
        *function = xcalloc(1, sizeof **function);
        if (range.size <= FUNCTION_BYTES_LIMIT)
            (*function)->steps = decode_flow(file, range.start, range.size);
        link_steps(file, range, *function);
    }
    return *function;
}

const struct function_exits *function_exits_at(struct elf_file *file, uint64_t address)
{
    return &function_flow_at(file, address)->exits;
}

enum { AFTER_START = 1, BEFORE_START = 2 };

static bool set_mark(unsigned char *marks, size_t index, unsigned mark)
{
    bool is_new = !(marks[index] & mark);
    marks[index] |= mark;
    return is_new;
}

/* Marks the instructions that `start` leads to, and those that lead to it. A sweep follows all the
 * edges that point forward, and one more that points back. */
static void mark_paths(const struct function_flow *function, size_t start, unsigned char *marks)
{
    size_t count = function->steps.count;
    bool changed = true;
    for (int sweep = 0; changed && sweep < SWEEP_LIMIT; sweep++) {
        changed = false;
        for (size_t i = 0; i < count; i++) {
            if (i == start || marks[i] & AFTER_START) {
                changed |= set_mark(marks, function->successors[i].next, AFTER_START);
                changed |= set_mark(marks, function->successors[i].jump, AFTER_START);
            }
        }
        for (size_t i = count; i-- > 0;) {
            struct successors after = function->successors[i];
            if (after.next == start || after.jump == start ||
                (marks[after.next] | marks[after.jump]) & BEFORE_START)
                changed |= set_mark(marks, i, BEFORE_START);
        }
    }
}

static void find_loop(const struct function_flow *function, uint64_t address, struct loop *loop)
{
    if (function->steps.count == 0)
        return;
    unsigned char *marks = xcalloc(function->steps.count + 1, 1);
    mark_paths(function, step_holding(&function->steps, address), marks);
    for (size_t i = 0; i < function->steps.count; i++) {
        const struct flow_step *step = &function->steps.items[i];
        if (marks[i] != (AFTER_START | BEFORE_START))
            continue;
        loop->exists = true;
        if (step->kind == FLOW_CALL && (step->target.code || step->target.slot))
            *vector_append(&loop->calls) = step->target;
    }
    free(marks);
}

const struct loop *loop_at(struct elf_file *file, uint64_t address)
{
    struct loop **loop = hash_insert(&control_flow_of(file)->loops, NULL, address);
    if (!*loop) {
        *loop = xcalloc(1, sizeof **loop);
        find_loop(function_flow_at(file, address), address, *loop);
    }
    return *loop;
}
