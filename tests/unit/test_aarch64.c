/* What can be checked of aarch64 on any machine: its instructions, and memory captured there. */
#include "debugger_shim/processors/aarch64.h"

#include "tests/unit/unit.h"

#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

enum { START = 0x1000, LONGEST = 16 };

static unsigned char code[LONGEST * INSTRUCTION_SIZE];
static GElf_Phdr segment = {PT_LOAD, PF_X, .p_vaddr = START, .p_filesz = sizeof code,
                            .p_memsz = sizeof code};

static void encode(unsigned char *bytes, uint32_t word)
{
    for (int i = 0; i < INSTRUCTION_SIZE; i++)
        bytes[i] = word >> 8 * i;
}

static struct elf_file file_of(const uint32_t words[LONGEST])
{
    for (size_t i = 0; i < LONGEST; i++)
        encode(code + INSTRUCTION_SIZE * i, words[i]);
    return (struct elf_file){
        .header = {.e_ident = {[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB},
                   .e_machine = EM_AARCH64},
        .contents = {code, sizeof code},
        .segments = {.items = &segment, .count = 1},
    };
}

static cs_insn instruction_of(uint32_t word)
{
    cs_insn instruction = {.address = START, .size = INSTRUCTION_SIZE};
    encode(instruction.bytes, word);
    return instruction;
}

TEST(calls_lead_to_their_slots)
{
    struct elf_file file = file_of((uint32_t[LONGEST]){
        0xd503245f, /* 1000: bti c */
        0x90000090, /*       adrp x16, 11000 */
        0xf9400e11, /*       ldr x17, [x16, 24] */
        0x91006210, /*       add x16, x16, 24 */
        0xd61f0220, /*       br x17 */
        0x97fffffb, /* 1014: bl 1000 */
        0x90000088, /*       adrp x8, 11000 */
        0x52800020, /*       mov w0, 1 */
        0xf9401108, /*       ldr x8, [x8, 32] */
        0xf90003e8, /*       str x8, [sp] */
        0xd63f0100, /* 1028: blr x8 */
        0xd63f0100, /* 102c: blr x8, which the call before may have changed */
        0xb4fffe80, /* 1030: cbz x0, 1000 */
        0xd65f0bff, /*       retaa */
    });
    assert_int_equal(call_before(&file, 0x1018).code, START);
    assert_int_equal(call_before(&file, 0x1018).slot, 0x11018);
    assert_int_equal(call_before(&file, 0x102c).slot, 0x11020);
    assert_int_equal(call_before(&file, 0x1030).slot, 0);
    assert_int_equal(jump_at(&file, 0x1030).slot, 0x11018);
    assert_int_equal(jump_at(&file, 0x1031).code, 0);
    assert_int_equal(jump_at(&file, 0x1014).code, 0);

    flow_step_vector steps = decode_flow(&file, 0x102c, 12);
    assert_int_equal(steps.count, 3);
    assert_int_equal(steps.items[0].kind, FLOW_CALL);
    assert_int_equal(steps.items[1].kind, FLOW_CONDITIONAL_JUMP);
    assert_int_equal(steps.items[2].kind, FLOW_END);
    free(steps.items);
}

/* Of a term that is made from constants. */
static uint64_t value_of(const term_table *terms, term_id id)
{
    const struct term *term = term_at(terms, id);
    uint64_t result = term->number;
    if (term->kind == TERM_ZERO_EXTEND)
        result = zero_extended(value_of(terms, term->left), term->size);
    else if (term->kind == TERM_SIGN_EXTEND)
        result = sign_extended(value_of(terms, term->left), term->size);
    else if (term->kind != TERM_CONSTANT)
        assert_true(term->right && term_compute(term->kind, value_of(terms, term->left),
                                                value_of(terms, term->right), &result));
    return result;
}

TEST(instructions_compute_the_arguments)
{
    const uint32_t words[] = {
        0x52a88000, /* mov w0, 0x44000000 */
        0x728000e0, /* movk w0, 7 */
        0x12800081, /* mov w1, -5 */
        0x12007822, /* and w2, w1, 0x7fffffff */
        0x13017c23, /* asr w3, w1, 1 */
        0x3100143f, /* cmn w1, 5 */
        0x1a9f17e4, /* cset w4, eq */
        0x71000c3f, /* cmp w1, 3 */
        0x5a81a425, /* cneg w5, w1, lt */
        0x1b0580a6, /* msub w6, w5, w5, w0 */
        0x531a7407, /* ubfx w7, w0, 26, 4 */
    };
    const uint32_t expected[] = {0x44000007, -5, 0x7ffffffb, -3, 1, 5, 0x44000007 - 25, 1};
    struct call_site site = {0};
    for (int number = 0; number < REGISTER_LIMIT; number++)
        site.trace.registers[number] = term_opaque(&site.terms);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        cs_insn instruction = instruction_of(words[i]);
        assert_true(aarch64_convention.execute(&site, &instruction));
    }
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(value_of(&site.terms, site.trace.registers[i]), expected[i]);
    cs_insn atomic = instruction_of(0xb8200041); /* ldadd w0, w1, [x2] */
    assert_false(aarch64_convention.execute(&site, &atomic));
    hash_deinit(&site.terms);
}

static void note(struct frame_exposure *exposure, uint32_t word)
{
    cs_insn instruction = instruction_of(word);
    aarch64_convention.note_exposure(exposure, &instruction, NULL);
}

TEST(pointers_expose_the_slots_above_them)
{
    struct frame_exposure exposure = {0};
    note(&exposure, 0xa9bc7bfd); /* stp x29, x30, [sp, -64]! */
    note(&exposure, 0x910003fd); /* mov x29, sp */
    note(&exposure, 0x9100a3e0); /* add x0, sp, 40 */
    assert_true(exposure.has_frame_pointer && !exposure.is_whole);
    assert_int_equal(exposure.lowest, 40);
    note(&exposure, 0xcb2163ff); /* sub sp, sp, x1 */
    assert_true(exposure.is_whole);
}

static char *queues_in(const char *capture)
{
    struct fake_process process;
    load_fixture(&process, capture);
    char *queues = drive_queues(&process);
    fake_deinit(&process);
    return queues;
}

TEST(captured_ranks_have_the_same_queues_as_on_x86_64)
{
    const char *const pairs[][2] = {
        {"aarch64-openmpi-4.1-known-queues", "openmpi-4.1-known-queues"},
        {"aarch64-openmpi-5.0-known-queues", "openmpi-5.0-known-queues"},
        {"aarch64-mpich-4.0-known-queues", "mpich-4.0-ucx-1.13-known-queues"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        char *there = queues_in(pairs[i][0]), *here = queues_in(pairs[i][1]);
        assert_non_null(strstr(there, "tag 13"));
        assert_string_equal(there, here);
        free(there);
        free(here);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_lead_to_their_slots),
        cmocka_unit_test(instructions_compute_the_arguments),
        cmocka_unit_test(pointers_expose_the_slots_above_them),
        cmocka_unit_test(captured_ranks_have_the_same_queues_as_on_x86_64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
