/* Only code that no jump leads into is sure to have run before a call. So the whole function is
 * surveyed for jumps first, with the fragments that were split off it, which jump back. */
#include "debugger_shim/arguments/decoder.h"

#include "debugger_shim/arguments/convention.h"
#include "debugger_shim/elf/libdwarf_api.h"
#include "debugger_shim/elf/symbols.h"
#include "debugger_shim/elf/unwind_table.h"

#include <string.h>

enum { SURVEYED_BYTES_LIMIT = 512 << 10, PIECE_LIMIT = 32, TRACED_INSTRUCTION_LIMIT = 256 };

/* A function, or a fragment: a part that the compiler split off one, which shares its frame. */
struct piece {
    uint64_t start, size;
    bool is_fragment;
};

struct survey {
    struct call_site *site;
    struct elf_file *file;
    csh capstone;
    cs_insn *instructions[2]; /* the current one and the one before it, in turn */

    uint64_t address;  /* in the call */
    uint64_t call;     /* where its instruction begins; 0 until that is found */
    bool is_tail_call; /* what the instruction should be */

    struct piece pieces[PIECE_LIMIT]; /* the function, then all that it jumps to */
    size_t piece_count, surveyed_bytes;
    uint64_t block; /* the latest address before the call at which execution may arrive */
    bool entry_is_target;
    unsigned exits; /* tail calls */
};

static bool contains(const struct piece *piece, uint64_t address)
{
    return address - piece->start < piece->size;
}

/* A function's rules for unwinding begin after its first instruction. A fragment is entered with
 * the frame already made, so its FDE begins with a rule. */
static bool begins_with_rule(struct bytes fde)
{
    enum { LENGTH_SIZE = 4, AUGMENTATION_AT = 16, PRIMARY_BITS = 0xc0 };
    if (fde.size <= AUGMENTATION_AT)
        return false;
    size_t first = AUGMENTATION_AT + 1 + fde.data[AUGMENTATION_AT];
    if (first >= fde.size || first >= LENGTH_SIZE + decode_unsigned(fde.data, LENGTH_SIZE, false))
        return false;
    unsigned operation = fde.data[first];
    return (operation & PRIMARY_BITS) != DW_CFA_advance_loc && operation != DW_CFA_nop &&
           operation != DW_CFA_advance_loc1 && operation != DW_CFA_advance_loc2 &&
           operation != DW_CFA_advance_loc4;
}

static bool piece_at(struct elf_file *file, uint64_t address, struct piece *piece)
{
    struct code_range range = unwind_range_at(file, address);
    if (range.size == 0)
        return false;
    const struct symbol *symbol = symbol_at(file, range.start);
    *piece = (struct piece){range.start, range.size,
                            begins_with_rule(elf_file_bytes_at(file, range.description)) ||
                                (symbol && strstr(symbol->name, ".cold"))};
    return true;
}

static void note_arrival(struct survey *survey, uint64_t address)
{
    if (address <= survey->address && address > survey->block)
        survey->block = address;
}

static bool is_in_linkage_table(const struct elf_file *file, uint64_t address)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_file_section(file, names[i]);
        if (section && gelf_getshdr(section, &header) && address - header.sh_addr < header.sh_size)
            return true;
    }
    return false;
}

/* A jump from the function or from one of its fragments. False if it leads to unknown code. */
static bool follow_jump(struct survey *survey, const struct piece *from, uint64_t target)
{
    if (contains(from, target) || contains(&survey->pieces[0], target))
        return true;
    if (is_in_linkage_table(survey->file, target)) {
        survey->exits++;
        return true;
    }
    struct piece piece;
    if (!piece_at(survey->file, target, &piece))
        return false;
    piece.is_fragment |= target != piece.start;
    survey->exits += !piece.is_fragment;
    for (size_t i = 0; i < survey->piece_count; i++)
        if (survey->pieces[i].start == piece.start &&
            survey->pieces[i].is_fragment == piece.is_fragment)
            return true;
    if (survey->piece_count == PIECE_LIMIT)
        return false;
    survey->pieces[survey->piece_count++] = piece;
    return true;
}

/* What looks like another function may be a fragment that needs no frame, so its jumps into the
 * function count too. Its other jumps are its own affair. */
static bool note_control(struct survey *survey, const struct piece *piece, struct control control)
{
    bool is_own = piece == &survey->pieces[0] || piece->is_fragment;
    switch (control.kind) {
    case CONTROL_BRANCH:
    case CONTROL_JUMP:
        note_arrival(survey, control.target);
        survey->entry_is_target |= control.target == survey->pieces[0].start;
        return !is_own || follow_jump(survey, piece, control.target);
    case CONTROL_JUMP_THROUGH_SLOT:
        survey->exits += is_own;
        return !is_own || symbol_imported_at(survey->file, control.target);
    case CONTROL_INDIRECT_JUMP: /* a jump table can lead to any instruction */
        return !is_own;
    default:
        return true;
    }
}

static bool is_expected_call(const struct survey *survey, enum control_kind kind)
{
    if (!survey->is_tail_call)
        return kind == CONTROL_CALL;
    return kind == CONTROL_BRANCH || kind == CONTROL_JUMP || kind == CONTROL_JUMP_THROUGH_SLOT;
}

/* Decodes the instruction that `code` begins with, and moves `code` and `address` past it. */
static bool take_instruction(const struct survey *survey, struct bytes *code, uint64_t *address,
                             cs_insn *instruction)
{
    unsigned size = survey->site->convention->instruction_size;
    if (size == 0)
        return cs_disasm_iter(survey->capstone, &code->data, &code->size, address, instruction);
    if (code->size < size)
        return false;
    instruction->address = *address;
    instruction->size = size;
    memcpy(instruction->bytes, code->data, size);
    *code = (struct bytes){code->data + size, code->size - size};
    *address += size;
    return true;
}

static bool survey_piece(struct survey *survey, const struct piece *piece)
{
    const struct calling_convention *convention = survey->site->convention;
    struct bytes code = elf_file_bytes_at(survey->file, piece->start);
    survey->surveyed_bytes += piece->size;
    if (code.size < piece->size || survey->surveyed_bytes > SURVEYED_BYTES_LIMIT)
        return false;
    code.size = piece->size;
    const cs_insn *previous = NULL;
    for (uint64_t next = piece->start, turn = 0; code.size > 0; turn ^= 1) {
        cs_insn *instruction = survey->instructions[turn];
        if (!take_instruction(survey, &code, &next, instruction))
            return false;
        struct control control = convention->control_of(instruction);
        if (!note_control(survey, piece, control))
            return false;
        if (piece == &survey->pieces[0] || piece->is_fragment)
            convention->note_exposure(&survey->site->exposure, instruction, previous);
        if (survey->address - instruction->address < instruction->size)
            survey->call = is_expected_call(survey, control.kind) ? instruction->address : 0;
        else if (control.kind != CONTROL_ONWARD && control.kind != CONTROL_BRANCH)
            note_arrival(survey, next);
        previous = instruction;
    }
    return true;
}

static bool survey_function(struct survey *survey)
{
    struct piece *function = &survey->pieces[0];
    /* A fragment does not say which function jumps into it. */
    if (!piece_at(survey->file, survey->address, function) || function->is_fragment)
        return false;
    survey->piece_count = 1;
    survey->block = function->start;
    for (size_t i = 0; i < survey->piece_count; i++)
        if (!survey_piece(survey, &survey->pieces[i]))
            return false;
    return survey->call != 0;
}

static void begin_trace(struct call_site *site, bool at_entry)
{
    struct trace *trace = &site->trace;
    for (int number = 0; number < REGISTER_LIMIT; number++)
        trace->registers[number] = term_opaque(&site->terms);
    for (unsigned i = 0; at_entry && i < site->convention->argument_register_count; i++)
        trace->registers[site->convention->argument_registers[i]] =
            term_leaf(&site->terms, TERM_ENTRY_ARGUMENT, i);
    trace->stores.count = 0;
    trace->flags.left = NO_TERM;
    trace->begins_at_entry = at_entry;
}

/* Decodes from `start` to the call, and gives the number of instructions, or SIZE_MAX if they do
 * not end there. Those after the first `skipped` are added to the trace. */
static size_t trace_block(struct survey *survey, uint64_t start, size_t skipped)
{
    struct call_site *site = survey->site;
    cs_insn *instruction = survey->instructions[0];
    struct bytes code = elf_file_bytes_at(survey->file, start);
    size_t count = 0;
    for (; start < survey->call; count++) {
        if (!take_instruction(survey, &code, &start, instruction))
            return SIZE_MAX;
        if (count >= skipped && site->convention->control_of(instruction).kind != CONTROL_BRANCH &&
            !site->convention->execute(site, instruction))
            begin_trace(site, false);
    }
    return start == survey->call ? count : SIZE_MAX;
}

static void trace_call(struct survey *survey)
{
    size_t count = trace_block(survey, survey->block, SIZE_MAX);
    if (count == SIZE_MAX)
        return;
    size_t skipped = count > TRACED_INSTRUCTION_LIMIT ? count - TRACED_INSTRUCTION_LIMIT : 0;
    begin_trace(survey->site,
                !skipped && survey->block == survey->pieces[0].start && !survey->entry_is_target);
    trace_block(survey, survey->block, skipped);
}

static void survey_and_trace(struct survey *survey)
{
    if (!survey_function(survey))
        return;
    survey->site->entry = survey->pieces[0].start;
    survey->site->has_no_other_exit = survey->exits == (survey->is_tail_call ? 1 : 0);
    trace_call(survey);
}

void decode_call_site(struct call_site *site, struct elf_file *file, uint64_t address,
                      bool is_tail_call)
{
    struct survey survey = {site, file, .address = address, .is_tail_call = is_tail_call};
    if (site->convention->instruction_size) {
        cs_insn instructions[COUNT_OF(survey.instructions)];
        for (size_t i = 0; i < COUNT_OF(survey.instructions); i++)
            survey.instructions[i] = &instructions[i];
        survey_and_trace(&survey);
        return;
    }
    if (cs_open(site->convention->architecture, site->convention->mode, &survey.capstone))
        return;
    cs_option(survey.capstone, CS_OPT_DETAIL, CS_OPT_ON);
    for (size_t i = 0; i < COUNT_OF(survey.instructions); i++)
        survey.instructions[i] = allocated(cs_malloc(survey.capstone));
    survey_and_trace(&survey);
    for (size_t i = 0; i < COUNT_OF(survey.instructions); i++)
        cs_free(survey.instructions[i], 1);
    cs_close(&survey.capstone);
}
