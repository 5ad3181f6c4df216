#include "debugger_shim/arguments/constant_envelope.h"

#include "debugger_shim/arguments/convention.h"
#include "mpi_functions/argument_positions.h"

#include <string.h>

bool has_envelope_arguments(const char *function)
{
    struct argument_positions positions;
    return argument_positions_of(function, &positions) &&
           (positions.destination || positions.source);
}

/* Fortran keeps its literals in segments that cannot be written. */
static int32_t literal_at(struct elf_file *file, uint64_t address)
{
    int32_t value = -1;
    FOR_EACH_ITEM (segment, file->segments) {
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W ||
            address - segment->p_vaddr >= segment->p_filesz)
            continue;
        struct bytes bytes = elf_file_bytes_at(file, address);
        if (bytes.size >= sizeof value)
            memcpy(&value, bytes.data, sizeof value);
    }
    return value;
}

/* Arguments that are passed on the stack are not looked for. */
static struct constant constant_at(const struct call_site *site, struct elf_file *file,
                                   unsigned position, bool by_address)
{
    const struct calling_convention *convention = site->convention;
    if (!position || position > convention->argument_register_count)
        return (struct constant){0};
    term_id id = site->trace.registers[convention->argument_registers[position - 1]];
    const struct term *term = id == NO_TERM ? NULL : term_at(&site->terms, id);
    int32_t value = -1;
    if (term && by_address && (term->kind == TERM_FILE_ADDRESS || term->kind == TERM_CONSTANT))
        value = literal_at(file, term->number);
    else if (term && !by_address && term->kind == TERM_CONSTANT)
        value = (int32_t)term->number;
    return (struct constant){value >= 0, value};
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
    return (struct constant_envelope){
        .destination = constant_at(site, file, positions.destination, by_address),
        .send_tag = constant_at(site, file, positions.send_tag, by_address),
        .source = constant_at(site, file, positions.source, by_address),
        .receive_tag = constant_at(site, file, positions.receive_tag, by_address),
    };
}
