#include "debugger_shim/stacks/callees.h"

#include "debugger_shim/elf/control_flow.h"
#include "debugger_shim/elf/symbols.h"
#include "debugger_shim/process/process_private.h"
#include "debugger_shim/stacks/mpi_names.h"

#include <stdlib.h>
#include <string.h>

enum { SCANNED_BYTES_LIMIT = 1 << 18, CHAIN_COUNT_LIMIT = 64 };

struct search {
    struct process *process;
    const char *wanted; /* NULL for any MPI function */
    struct tail_chain chain;
    tail_chains found;
    size_t budget; /* bytes of code that may still be scanned */
};

struct callee callee_of_branch(const struct module *module, struct branch branch)
{
    /* A function that is nothing but a tail call looks like a PLT entry, which has no symbol. */
    const struct symbol *symbol = branch.code ? symbol_at(module->file, branch.code) : NULL;
    const char *name = symbol && symbol->address == branch.code ? symbol->name : NULL;
    if (!name && branch.slot && (name = symbol_imported_at(module->file, branch.slot)))
        return (struct callee){.name = name, .is_known = true, .slot = module->bias + branch.slot};
    if (!branch.code)
        return (struct callee){0};
    return (struct callee){name, module, module->bias + branch.code, true, 0};
}

struct callee callee_of(const struct frame *frame)
{
    const struct module *module = frame->module;
    if (!frame->is_return_address || !module || !module->file)
        return (struct callee){0};
    return callee_of_branch(module, call_before(module->file, frame->pc - module->bias));
}

/* A slot that is not bound yet holds some other address, as does one that leads to a stub. */
static bool locate_by_slot(struct process *process, struct callee *callee)
{
    uint64_t address;
    if (!callee->slot || !process_read_word(process, callee->slot, &address))
        return false;
    const struct module *module = module_at(process, address);
    const struct symbol *symbol =
        module && module->file ? symbol_named(module->file, callee->name) : NULL;
    /* The C library chooses among variants of a function when it is bound. */
    if (!symbol || (module->bias + symbol->address != address && module->kind != MODULE_SYSTEM))
        return false;
    callee->module = module;
    callee->address = address;
    return true;
}

void callee_locate(struct process *process, struct callee *callee)
{
    if (!callee->module && callee->name && !locate_by_slot(process, callee) &&
        process_find_symbol(process, callee->name, &callee->address, NULL))
        callee->module = module_at(process, callee->address);
}

const char *symbol_of_frame(const struct frame *frame)
{
    const struct symbol *symbol = place_at(frame->module, frame_address(frame))->symbol;
    return symbol ? symbol->name : NULL;
}

bool holds_mpi_code(const struct process *process, const struct module *module)
{
    return module_is_part_of_mpi(module) || module_has_static_mpi(process, module);
}

enum passage passage_from(struct process *process, const struct frame *frame)
{
    if (!frame->is_return_address)
        return PASSAGE_UNKNOWN;
    struct callee callee = callee_of(frame);
    if (!callee.is_known)
        return PASSAGE_BY_POINTER;
    callee_locate(process, &callee);
    if (!callee.module || !callee.module->file)
        return PASSAGE_UNKNOWN;
    if (!holds_mpi_code(process, callee.module))
        return PASSAGE_BY_NAME;

    /* The function that was called has ended in a jump. */
    const struct module *module = callee.module;
    const struct function_exits *exits =
        function_exits_at(module->file, callee.address - module->bias);
    bool by_name = false;
    for (size_t i = 0; i < exits->tail_calls.count; i++) {
        struct callee next = callee_of_branch(module, exits->tail_calls.items[i]);
        callee_locate(process, &next);
        by_name |= next.module && !holds_mpi_code(process, next.module);
    }
    if (by_name == exits->jumps_through_pointer)
        return PASSAGE_UNKNOWN;
    return by_name ? PASSAGE_BY_NAME : PASSAGE_BY_POINTER;
}

static void search_function(struct search *search, struct callee callee)
{
    if (!callee.name)
        return;
    callee_locate(search->process, &callee);
    bool is_mpi = mpi_function_of(search->process, callee.module, callee.name).name[0];
    if (search->wanted ? !strcmp(callee.name, search->wanted) : is_mpi) {
        if (search->found.count < CHAIN_COUNT_LIMIT)
            *vector_append(&search->found) = search->chain;
        return;
    }
    if (is_mpi || search->chain.count == TAIL_CHAIN_LIMIT)
        return;
    const struct module *module = callee.module;
    if (!module || !module->file || module->kind != MODULE_APPLICATION)
        return;
    const struct symbol *function = symbol_at(module->file, callee.address - module->bias);
    for (uint64_t i = 0; function && i < function->size && search->budget; i++, search->budget--) {
        struct branch jump = jump_at(module->file, function->address + i);
        if (!(jump.code || jump.slot) || jump.code - function->address < function->size)
            continue;
        struct tail_call *call = &search->chain.calls[search->chain.count++];
        *call = (struct tail_call){module, module->bias + function->address + i,
                                   callee_of_branch(module, jump)};
        callee_locate(search->process, &call->callee);
        search_function(search, call->callee);
        search->chain.count--;
    }
}

tail_chains tail_chains_to_mpi(struct process *process, struct callee callee)
{
    struct search search = {process, .budget = SCANNED_BYTES_LIMIT};
    search_function(&search, callee);
    return search.found;
}

bool tail_calls_reach(struct process *process, struct callee callee, const char *name)
{
    struct search search = {process, name, .budget = SCANNED_BYTES_LIMIT};
    search_function(&search, callee);
    free(search.found.items);
    return search.found.count > 0;
}
