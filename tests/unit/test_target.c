/* The layer below the readers: views, byte order, walks, sorting and layouts. */
#include "tests/unit/unit.h"

#include "readers/address_map.h"
#include "readers/layout.h"
#include "readers/sort.h"
#include "tests/unit/fake_host.h"

#include <stdlib.h>
#include <string.h>

enum { BASE = 0x10000, PAGE = 4096 };

struct rig {
    struct fake_process process;
    struct target target;
};

static void rig_init(struct rig *rig, int pointer_size, bool big_endian, const void *bytes,
                     size_t size)
{
    fake_init(&rig->process);
    rig->process.pointer_size = pointer_size;
    rig->process.big_endian = big_endian;
    fake_map(&rig->process, BASE, bytes, size);
    assert_int_equal(target_init(&rig->target, &rig->process.host), PROBLEM_NONE);
}

static void rig_deinit(struct rig *rig)
{
    target_deinit(&rig->target);
    fake_deinit(&rig->process);
    assert_int_equal(fake_allocator.live, 0);
}

TEST(values_follow_the_targets_word_size_and_byte_order)
{
    static const unsigned char bytes[] = {0xff, 0xff, 0xff, 0xfe, 1, 2, 3, 4};
    const struct {
        int pointer_size;
        bool big_endian;
        int first_int;
        mqs_taddr_t pointer;
    } cases[] = {{4, true, -2, 0xfffffffe},
                 {4, false, -0x01000001, 0xfeffffff},
                 {8, true, -2, 0xfffffffe01020304},
                 {8, false, -0x01000001, 0x04030201feffffff}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct rig rig;
        rig_init(&rig, cases[i].pointer_size, cases[i].big_endian, bytes, sizeof bytes);
        struct view view = view_at(&rig.target, BASE, sizeof bytes);
        assert_int_equal(view_int(&view, 0), cases[i].first_int);
        assert_int_equal(view_pointer(&view, 0), cases[i].pointer);
        assert_int_equal(view.error, PROBLEM_NONE);
        rig_deinit(&rig);
    }
}

TEST(a_read_out_of_bounds_spoils_the_view)
{
    const int64_t offsets[] = {LAYOUT_ABSENT, 5, INT64_MAX};
    struct rig rig;
    rig_init(&rig, 8, false, "12345678", 8);
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        struct view view = view_at(&rig.target, BASE, 8);
        assert_int_equal(view_int(&view, offsets[i]), 0);
        assert_int_equal(view_int(&view, 0), 0);
        assert_int_equal(view.error, PROBLEM_DAMAGED);
    }
    assert_int_equal(view_at(&rig.target, BASE, 9).error, PROBLEM_UNREADABLE);
    assert_int_equal(view_at(&rig.target, (mqs_taddr_t)-4, 8).error, PROBLEM_DAMAGED);
    assert_int_equal(view_array(&rig.target, BASE, -1, 8).error, PROBLEM_DAMAGED);
    rig_deinit(&rig);
}

TEST(a_wild_count_costs_no_large_allocation)
{
    struct rig rig;
    rig_init(&rig, 8, false, "12345678", 8);
    assert_int_equal(view_array(&rig.target, BASE, 20000000, 8).error, PROBLEM_UNREADABLE);
    assert_in_range(rig.target.scratch.total, 0, 1 << 20);
    rig_deinit(&rig);
}

TEST(views_inside_an_earlier_one_cost_no_fetch)
{
    static const char slab[3 * PAGE] = {[2 * PAGE + 1] = 7};
    struct rig rig;
    rig_init(&rig, 8, false, slab, sizeof slab);
    view_at(&rig.target, BASE, sizeof slab);
    struct view inner = view_at(&rig.target, BASE + 2 * PAGE, 16);
    assert_int_equal(view_unsigned(&inner, 1, 1), 7);
    assert_int_equal(rig.process.fetches, 1);
    rig_deinit(&rig);
}

TEST(strings_may_end_at_the_last_mapped_byte_and_are_always_terminated)
{
    char page[PAGE], text[8];
    memset(page, 'x', sizeof page);
    page[PAGE - 1] = '\0';
    struct rig rig;
    rig_init(&rig, 8, false, page, sizeof page);
    assert_int_equal(target_string(&rig.target, BASE + PAGE - 3, text, sizeof text), PROBLEM_NONE);
    assert_string_equal(text, "xx");
    assert_int_equal(target_string(&rig.target, BASE, text, sizeof text), PROBLEM_NONE);
    assert_string_equal(text, "xxxxxxx");
    rig_deinit(&rig);
}

TEST(a_walk_ends_on_any_loop_and_on_no_straight_list)
{
    for (unsigned lead = 0; lead < 20; lead++) {
        for (unsigned loop = 1; loop < 20; loop++) {
            struct walk walk = {0};
            unsigned steps = 0;
            while (walk_step(&walk, 1 + (steps < lead ? steps : lead + (steps - lead) % loop)))
                steps++;
            assert_in_range(steps, lead + loop, 3 * (lead + loop));
        }
    }
}

TEST(an_address_map_finds_the_first_position_of_each_address)
{
    struct plugin_arena arena = {.host = &fake_basic_callbacks};
    address_map map = {0};
    for (size_t i = 0; i < 2000; i++)
        address_map_add(&arena, &map, i * 7919 % 1000 * 2, i);
    address_map_seal(&map);
    for (size_t i = 0; i < 1000; i++) {
        assert_int_equal(address_map_find(&map, i * 7919 % 1000 * 2), i);
        assert_int_equal(address_map_find(&map, 2 * i + 1), -1);
    }
    plugin_arena_deinit(&arena);
}

TEST(a_table_must_answer_every_need_that_is_not_optional)
{
    const struct layout_row rows[] = {{"b", "x", 8}, {"a", NULL, 24}, {"a", "x", 4}};
    const struct layout_need needs[] = {{"a", "x", 0, false},
                                        {"a", NULL, sizeof(int), false},
                                        {"a", "y", 2 * sizeof(int), true},
                                        {"b", NULL, 3 * sizeof(int), false}};
    int layout[4];
    assert_true(layout_from_table(rows, 3, needs, 3, layout));
    assert_memory_equal(layout, ((int[]){4, 24, LAYOUT_ABSENT}), 3 * sizeof(int));
    assert_false(layout_from_table(rows, 3, needs, 4, layout));
}

static int by_bytes(const void *a, const void *b)
{
    return memcmp(a, b, 11);
}

TEST(sorting_agrees_with_qsort_for_any_length_order_and_number_of_equals)
{
    static unsigned char ours[3000][11], theirs[3000][11];
    uint32_t random = 1;
    for (size_t count = 0; count <= 3000; count += 1 + count / 4) {
        for (unsigned shape = 0; shape < 4; shape++) {
            for (size_t i = 0; i < count; i++) {
                random = random * 1664525 + 1013904223;
                const size_t keys[] = {random >> 16, random >> 30, count - i, i % (count / 2 + 1)};
                ours[i][0] = (unsigned char)(keys[shape] >> 8);
                ours[i][10] = (unsigned char)keys[shape];
            }
            memcpy(theirs, ours, sizeof ours);
            sort_items(ours, count, sizeof *ours, by_bytes);
            qsort(theirs, count, sizeof *theirs, by_bytes);
            assert_memory_equal(ours, theirs, sizeof ours);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_follow_the_targets_word_size_and_byte_order),
        cmocka_unit_test(a_read_out_of_bounds_spoils_the_view),
        cmocka_unit_test(a_wild_count_costs_no_large_allocation),
        cmocka_unit_test(views_inside_an_earlier_one_cost_no_fetch),
        cmocka_unit_test(strings_may_end_at_the_last_mapped_byte_and_are_always_terminated),
        cmocka_unit_test(a_walk_ends_on_any_loop_and_on_no_straight_list),
        cmocka_unit_test(an_address_map_finds_the_first_position_of_each_address),
        cmocka_unit_test(sorting_agrees_with_qsort_for_any_length_order_and_number_of_equals),
        cmocka_unit_test(a_table_must_answer_every_need_that_is_not_optional),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
