#include "debugger_shim/arguments/constant_envelope.h"

#include "debugger_shim/arguments/convention.h"
#include "mpi_functions/argument_positions.h"

bool has_envelope_arguments(const char *function)
{
    struct argument_positions positions;
    return argument_positions_of(function, &positions) &&
           (positions.destination || positions.source);
}

enum { INT_SIZE = 4, DEPTH_LIMIT = 32 };

/* A term as a number, which is added to `base` unless that is NO_TERM. */
struct sum {
    term_id base;
    uint64_t number;
};

/* An address in the file counts as a number. */
static struct sum sum_of(const term_table *terms, term_id id, int depth)
{
    const struct term *term = term_at(terms, id);
    if (term->kind == TERM_CONSTANT || term->kind == TERM_FILE_ADDRESS)
        return (struct sum){NO_TERM, term->number};
    bool extends = term->kind == TERM_ZERO_EXTEND || term->kind == TERM_SIGN_EXTEND;
    if (depth == DEPTH_LIMIT || (!extends && term->kind != TERM_ADD))
        return (struct sum){id, 0};
    struct sum left = sum_of(terms, term->left, depth + 1);
    if (extends && left.base == NO_TERM)
        return (struct sum){NO_TERM, (term->kind == TERM_ZERO_EXTEND
                                          ? zero_extended
                                          : sign_extended)(left.number, term->size)};
    if (!extends && term_at(terms, term->right)->kind == TERM_CONSTANT)
        return (struct sum){left.base, left.number + term_at(terms, term->right)->number};
    return (struct sum){id, 0};
}

/* What the trace has last stored in an argument's slot of the stack, or NO_TERM. */
static term_id stack_argument(const struct call_site *site, uint64_t slot)
{
    term_id pointer = site->trace.registers[site->convention->stack_pointer], value = NO_TERM;
    if (pointer == NO_TERM)
        return NO_TERM;
    struct sum top = sum_of(&site->terms, pointer, 0);
    FOR_EACH_ITEM (store, site->trace.stores) {
        struct sum address = sum_of(&site->terms, store->address, 0);
        if (address.base == top.base && address.number == top.number + slot * STACK_SLOT_SIZE)
            value = store->size >= INT_SIZE ? store->value : NO_TERM;
    }
    return value;
}

/* Fortran keeps its literals in segments that cannot be written. */
static bool read_literal(struct elf_file *file, uint64_t address, uint64_t *value)
{
    FOR_EACH_ITEM (segment, file->segments) {
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W ||
            address - segment->p_vaddr >= segment->p_filesz)
            continue;
        struct bytes bytes = elf_file_bytes_at(file, address);
        if (bytes.size >= INT_SIZE)
            *value = decode_unsigned(bytes.data, INT_SIZE, false);
        return bytes.size >= INT_SIZE;
    }
    return false;
}

struct reading {
    const struct call_site *site;
    struct elf_file *file;
    bool is_tail_call, by_address;
};

static struct constant constant_at(const struct reading *reading, unsigned position,
                                   bool may_be_negative)
{
    const struct call_site *site = reading->site;
    unsigned registers = site->convention->argument_register_count;
    term_id id = NO_TERM;
    if (position > registers && !reading->is_tail_call)
        id = stack_argument(site, position - registers - 1);
    else if (position && position <= registers)
        id = site->trace.registers[site->convention->argument_registers[position - 1]];
    if (id == NO_TERM)
        return (struct constant){0};
    struct sum sum = sum_of(&site->terms, id, 0);
    if (sum.base != NO_TERM ||
        (reading->by_address && !read_literal(reading->file, sum.number, &sum.number)))
        return (struct constant){0};
    int32_t value = (int32_t)sum.number;
    return (struct constant){value >= 0 || may_be_negative, value};
}

struct constant_envelope constant_envelope_at(struct call_sites *sites, struct elf_file *file,
                                              uint64_t address, bool is_tail_call,
                                              const char *function, bool by_address)
{
    struct argument_positions positions;
    const struct call_site *site = argument_positions_of(function, &positions)
                                       ? call_site_at(sites, file, address, is_tail_call)
                                       : NULL;
    if (!site)
        return (struct constant_envelope){0};
    struct reading reading = {site, file, is_tail_call, by_address};
    return (struct constant_envelope){
        .destination = constant_at(&reading, positions.destination, false),
        .send_tag = constant_at(&reading, positions.send_tag, false),
        .source = constant_at(&reading, positions.source, false),
        .receive_tag = constant_at(&reading, positions.receive_tag, true),
    };
}
