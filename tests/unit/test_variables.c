/* The grammar of `mpiq print`, and the evaluation of DWARF's locations. */
#include "debugger_shim/elf/libdwarf_api.h"
#include "debugger_shim/variables/expression.h"
#include "debugger_shim/variables/location_machine.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

enum { KNOWN = 3, NEGATIVE_INT = 6, LOST = 5, FRAME_BASE = 0x7000, SIGNED_BYTE = 9 };

static struct arena arena;

static enum lack get_input(void *context, enum input input, uint64_t argument, uint64_t *value)
{
    (void)context;
    if (input == INPUT_REGISTER && argument == LOST)
        return LACK_REGISTER;
    *value = input == INPUT_FRAME_BASE  ? FRAME_BASE
             : input == INPUT_BASE_TYPE ? 1 | TYPE_IS_SIGNED
             : argument == NEGATIVE_INT ? (uint32_t)-8
                                        : 100;
    return LACK_NONE;
}

/* Each address holds twice itself, and there is nothing at 0. */
static enum lack load(void *context, uint64_t address, size_t size, uint64_t *value)
{
    (void)context, (void)size;
    *value = 2 * address;
    return address ? LACK_NONE : LACK_MEMORY;
}

static struct storage evaluate(const unsigned char *code, size_t size)
{
    struct bytes bytes = {arena_copy(&arena, code, size), size};
    return location_evaluate(&arena, bytes, &(struct location_inputs){.get = get_input, load});
}

#define LOCATE(...) evaluate((unsigned char[]){__VA_ARGS__}, sizeof((unsigned char[]){__VA_ARGS__}))

/* The int at an offset. None of these is in memory, so no process is needed. */
static int64_t int_at(struct storage storage, uint64_t offset)
{
    uint64_t number;
    assert_true(storage.piece_count > 0);
    assert_int_equal(storage_read_number(NULL, storage_at(storage, offset), 4, true, &number), 0);
    return (int64_t)number;
}

static enum lack lack_at(struct storage storage, uint64_t offset)
{
    assert_true(storage.piece_count > 0);
    return storage_read(NULL, storage_at(storage, offset), (char[4]){0}, 4);
}

TEST(addresses_and_values_are_told_apart)
{
    struct storage address = LOCATE(DW_OP_fbreg, 0x78, DW_OP_deref);
    assert_int_equal(address.piece_count, 0);
    assert_int_equal(address.offset, 2 * (FRAME_BASE - 8));
    assert_int_equal(int_at(LOCATE(DW_OP_reg0 + KNOWN), 0), 100);
    assert_int_equal(int_at(LOCATE(DW_OP_implicit_value, 4, 0xfe, 0xff, 0xff, 0xff), 0), -2);
    assert_int_equal(
        int_at(LOCATE(DW_OP_breg0 + KNOWN, 5, DW_OP_lit2, DW_OP_minus, DW_OP_stack_value), 0), 103);
}

TEST(operands_keep_their_order_and_their_types)
{
    assert_int_equal(int_at(LOCATE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit9, DW_OP_rot, DW_OP_minus,
                                   DW_OP_mul, DW_OP_stack_value),
                            0),
                     9 * (1 - 2));
    assert_int_equal(
        int_at(LOCATE(DW_OP_const1u, 200, DW_OP_convert, SIGNED_BYTE, DW_OP_stack_value), 0), -56);
    assert_int_equal(int_at(LOCATE(DW_OP_lit7, DW_OP_lit1, DW_OP_lit2, DW_OP_lt, DW_OP_bra, 1, 0,
                                   DW_OP_neg, DW_OP_stack_value),
                            0),
                     7);
}

TEST(a_lost_register_loses_only_its_own_piece)
{
    struct storage storage =
        LOCATE(DW_OP_breg0 + LOST, 0, DW_OP_deref, DW_OP_stack_value, DW_OP_piece, 4, DW_OP_piece,
               4, DW_OP_reg0 + KNOWN, DW_OP_piece, 4);
    assert_int_equal(lack_at(storage, 0), LACK_REGISTER);
    assert_int_equal(lack_at(storage, 4), LACK_OPTIMIZED_OUT);
    assert_int_equal(lack_at(storage, 6), LACK_OPTIMIZED_OUT);
    assert_int_equal(int_at(storage, 8), 100);
    assert_int_equal(lack_at(storage, 12), LACK_OPTIMIZED_OUT);
}

TEST(nothing_is_made_of_what_is_lost_or_doubtful)
{
    assert_int_equal(lack_at(LOCATE(DW_OP_breg0 + LOST, 8), 0), LACK_REGISTER);
    assert_int_equal(lack_at(LOCATE(DW_OP_breg0 + LOST, 0, DW_OP_bra, 0, 0, DW_OP_lit1), 0),
                     LACK_REGISTER);
    assert_int_equal(lack_at(LOCATE(DW_OP_lit0, DW_OP_deref), 0), LACK_MEMORY);
    assert_int_equal(
        lack_at(LOCATE(DW_OP_breg0 + NEGATIVE_INT, 0, DW_OP_lit2, DW_OP_div, DW_OP_stack_value), 0),
        LACK_FORMULA);
    assert_int_equal(
        lack_at(LOCATE(DW_OP_lit8, DW_OP_neg, DW_OP_lit2, DW_OP_shr, DW_OP_stack_value), 0),
        LACK_FORMULA);
    assert_int_equal(lack_at(LOCATE(DW_OP_lit1, DW_OP_lit0, DW_OP_div), 0), LACK_FORMULA);
}

TEST(damaged_code_is_not_understood)
{
    struct storage damaged[] = {
        LOCATE(DW_OP_plus),
        LOCATE(DW_OP_const4u, 1),
        LOCATE(DW_OP_skip, 0xfd, 0xff), /* for ever */
        LOCATE(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff),
        LOCATE(DW_OP_skip, 1, 0),
        LOCATE(DW_OP_reg0 + KNOWN, DW_OP_deref),
        LOCATE(DW_OP_implicit_value, 2, 1, 2),
        LOCATE(DW_OP_lit1, 0xff),
    };
    for (size_t i = 0; i < COUNT_OF(damaged); i++)
        assert_int_equal(lack_at(damaged[i], 0), LACK_NOT_UNDERSTOOD);
}

TEST(random_code_ends_within_its_bytes)
{
    unsigned seed = 1, located = 0;
    for (int run = 0; run < 20000; run++) {
        size_t size = 1 + rand_r(&seed) % 12;
        unsigned char *code = xcalloc(size, 1);
        for (size_t i = 0; i < size; i++)
            code[i] = rand_r(&seed) % 0xb0;
        struct storage storage = location_evaluate(
            &arena, (struct bytes){code, size}, &(struct location_inputs){.get = get_input, load});
        located += storage_lack(storage) == LACK_NONE;
        free(code);
    }
    assert_in_range(located, 100, 19000);
}

static const struct expression *parse(const char *text)
{
    struct error error;
    const struct expression *expression = expression_parse(&arena, text, &error);
    if (!expression)
        fail_msg("%s\n", error.message);
    return expression;
}

TEST(a_star_applies_after_members_and_indexes)
{
    const struct expression *star = parse(" *grid -> n [i-1] "), *element = star->operand;
    assert_int_equal(star->kind, EXPRESSION_DEREFERENCE);
    assert_int_equal(element->first->kind, EXPRESSION_DIFFERENCE);
    assert_string_equal(element->operand->text, "grid -> n");
    assert_int_equal(parse("(*grid).n")->kind, EXPRESSION_MEMBER);
}

TEST(a_subscript_passes_over_the_sections_before_it)
{
    const struct expression *last = parse("u(2:, -1, :n)");
    assert_int_equal(last->dimension, 1);
    assert_null(last->first);
    assert_int_equal(last->operand->dimension, 1);
    assert_int_equal(last->operand->first->number, -1);
    assert_int_equal(last->operand->operand->dimension, 0);
}

TEST(a_qualifier_is_a_scope_or_a_file)
{
    assert_null(parse("step")->qualifier);
    assert_string_equal(parse("::step")->qualifier, "");
    assert_string_equal(parse("outer::inner::step")->qualifier, "outer::inner");
    assert_string_equal(parse("my-grid.c::step")->qualifier, "my-grid.c");
    assert_string_equal(parse("u[n-grid::m]")->first->first->qualifier, "grid");
}

TEST(nothing_else_is_an_expression)
{
    static const char *const texts[] = {"",    "1",
                                        "a b", "a[",
                                        "a[]", "a()",
                                        "a.1", "a->",
                                        "a@",  "a@2[0]",
                                        "a+1", "&a",
                                        "a=1", "f(\"\")",
                                        "a;b", "`a`",
                                        "a\n", "a'",
                                        "-a",  "a::",
                                        "(a",  "a[99999999999999999999]"};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (expression_check(texts[i], &error))
            fail_msg("\"%s\" was taken\n", texts[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_and_values_are_told_apart),
        cmocka_unit_test(operands_keep_their_order_and_their_types),
        cmocka_unit_test(a_lost_register_loses_only_its_own_piece),
        cmocka_unit_test(nothing_is_made_of_what_is_lost_or_doubtful),
        cmocka_unit_test(damaged_code_is_not_understood),
        cmocka_unit_test(random_code_ends_within_its_bytes),
        cmocka_unit_test(a_star_applies_after_members_and_indexes),
        cmocka_unit_test(a_subscript_passes_over_the_sections_before_it),
        cmocka_unit_test(a_qualifier_is_a_scope_or_a_file),
        cmocka_unit_test(nothing_else_is_an_expression),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_deinit(&arena);
    return failures;
}
