#include "debugger_shim/process/machine.h"

#include "debugger_shim/processors/processor.h"

static const struct processor *const processors[] = {&x86_64_processor, &aarch64_processor};

/* The one kind of machine whose stacks this build's libunwind can unwind. */
#if defined(__x86_64__)
enum { HOST_MACHINE = EM_X86_64 };
#elif defined(__aarch64__)
enum { HOST_MACHINE = EM_AARCH64 };
#else
enum { HOST_MACHINE = EM_NONE };
#endif

static const struct processor *processor_of(int machine)
{
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (processors[i]->machine == machine)
            return processors[i];
    return NULL;
}

const struct processor *processor_of_file(const struct elf_file *file)
{
    const GElf_Ehdr *header = &file->header;
    bool is_provided_for =
        header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
    return is_provided_for ? processor_of(header->e_machine) : NULL;
}

static const struct processor *unwindable_processor(int machine)
{
    return machine == HOST_MACHINE ? processor_of(machine) : NULL;
}

/* ---- Registers ---- */

void register_sets_of(int machine, unsigned sets[REGISTER_SET_LIMIT + 1])
{
    const struct processor *processor = unwindable_processor(machine);
    if (processor) {
        *sets++ = NT_PRSTATUS;
        if (processor->thread_pointer.set != NT_PRSTATUS)
            *sets++ = processor->thread_pointer.set;
        if (processor->signature_bits.set)
            *sets++ = processor->signature_bits.set;
    }
    *sets = 0;
}

/* Leaves the value alone unless the set holds it. */
static bool take_register(struct register_place place, unsigned set, struct bytes words,
                          uint64_t *value)
{
    if (!place.set || place.set != set || place.word >= words.size / sizeof *value)
        return false;
    *value = decode_unsigned(words.data + place.word * sizeof *value, sizeof *value, false);
    return true;
}

void registers_from_kernel(struct registers *registers, int machine, unsigned set,
                           struct bytes words)
{
    const struct processor *processor = unwindable_processor(machine);
    if (!processor)
        return;
    for (unsigned number = 0; number < processor->register_count; number++) {
        struct register_place place = {NT_PRSTATUS, processor->words_in_status[number]};
        if (take_register(place, set, words, &registers->values[number])) {
            registers->known |= UINT64_C(1) << number;
            registers->processor = processor;
        }
    }
    if (take_register(processor->system_call, set, words, &registers->system_call))
        registers->entered_by_system_call = (int64_t)registers->system_call >= 0;
    take_register(processor->thread_pointer, set, words, &registers->thread_pointer);
    take_register(processor->signature_bits, set, words, &registers->signature_bits);
}

void registers_from_position(struct registers *registers, int machine, uint64_t pc, uint64_t sp)
{
    const struct processor *processor = unwindable_processor(machine);
    if (!processor)
        return;
    *registers = (struct registers){
        .known = UINT64_C(1) << processor->program_counter | UINT64_C(1)
                                                                 << processor->stack_pointer,
        .processor = processor,
    };
    registers->values[processor->program_counter] = pc;
    registers->values[processor->stack_pointer] = sp;
}

/* ---- Instructions ---- */

bool is_code_address(const struct elf_file *file, uint64_t address)
{
    const GElf_Phdr *segment = elf_file_segment_at(file, address);
    return segment && segment->p_flags & PF_X;
}

struct branch call_before(const struct elf_file *file, uint64_t return_address)
{
    const struct processor *processor = processor_of_file(file);
    return processor ? processor->call_before(file, return_address) : (struct branch){0};
}

struct branch jump_at(const struct elf_file *file, uint64_t address)
{
    const struct processor *processor = processor_of_file(file);
    return processor ? processor->jump_at(file, address) : (struct branch){0};
}

flow_step_vector decode_flow(const struct elf_file *file, uint64_t start, uint64_t size)
{
    const struct processor *processor = processor_of_file(file);
    struct bytes code = elf_file_bytes_at(file, start);
    flow_step_vector steps = {0};
    if (processor && size > 0 && code.size >= size)
        processor->decode_flow(file, start, (struct bytes){code.data, size}, &steps);
    return steps;
}
