#include "debugger_shim/stacks/callees.h"

#include "debugger_shim/elf/symbols.h"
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

static struct callee follow(const struct module *module, struct branch branch)
{
    /* A function that is nothing but a tail call looks like a PLT entry, which has no symbol. */
    const struct symbol *symbol = branch.code ? symbol_at(module->file, branch.code) : NULL;
    const char *name = symbol && symbol->address == branch.code ? symbol->name : NULL;
    if (!name && branch.slot && (name = symbol_imported_at(module->file, branch.slot)))
        return (struct callee){.name = name, .is_known = true};
    if (!branch.code)
        return (struct callee){0};
    return (struct callee){name, module, module->bias + branch.code, true};
}

struct callee callee_of(const struct frame *frame)
{
    const struct module *module = frame->module;
    if (!frame->is_return_address || !module || !module->file)
        return (struct callee){0};
    return follow(module, call_before(module->file, frame->pc - module->bias));
}

void callee_locate(struct process *process, struct callee *callee)
{
    if (!callee->module && callee->name &&
        process_find_symbol(process, callee->name, &callee->address, NULL))
        callee->module = module_at(process, callee->address);
}

static void search_function(struct search *search, struct callee callee)
{
    if (!callee.name)
        return;
    bool is_mpi = mpi_function_of(search->process, callee.name).name[0];
    if (search->wanted ? !strcmp(callee.name, search->wanted) : is_mpi) {
        if (search->found.count < CHAIN_COUNT_LIMIT)
            *vector_append(&search->found) = search->chain;
        return;
    }
    if (is_mpi || search->chain.count == TAIL_CHAIN_LIMIT)
        return;
    callee_locate(search->process, &callee);
    const struct module *module = callee.module;
    if (!module || !module->file || module->kind != MODULE_APPLICATION)
        return;
    const struct symbol *function = symbol_at(module->file, callee.address - module->bias);
    for (uint64_t i = 0; function && i < function->size && search->budget; i++, search->budget--) {
        struct branch jump = jump_at(module->file, function->address + i);
        if (!(jump.code || jump.slot) || jump.code - function->address < function->size)
            continue;
        struct tail_call *call = &search->chain.calls[search->chain.count++];
        *call =
            (struct tail_call){module, module->bias + function->address + i, follow(module, jump)};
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
