#include "tests/unit/unit.h"

#include "support/rank_set.h"

#include <stdlib.h>
#include <string.h>

static void expect_texts(const int *ranks, size_t count, const char *as_set, const char *as_group)
{
    struct rank_set set = {0}, parsed = {0};
    struct error error;
    for (size_t i = 0; i < count; i++)
        rank_set_append(&set, ranks[i]);
    char *set_text = rank_set_text(&set), *group_text = rank_group_text(&set);
    assert_string_equal(set_text, as_set);
    assert_string_equal(group_text, as_group);
    assert_true(rank_set_parse(&parsed, group_text, &error));
    assert_int_equal(parsed.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(rank_set_at(&parsed, (int)i), ranks[i]);
        assert_int_equal(rank_set_find(&parsed, ranks[i]), i);
    }
    assert_int_equal(rank_set_find(&parsed, 1000), -1);
    free(set_text);
    free(group_text);
    rank_set_deinit(&set);
    rank_set_deinit(&parsed);
}

TEST(runs_strides_and_reversals_survive_their_text)
{
    expect_texts(NULL, 0, "", "");
    expect_texts((int[]){0, 1, 2, 5}, 4, "0-2,5", "0-2,5");
    expect_texts((int[]){0, 5, 6, 7}, 4, "0,5-7", "0,5-7");
    expect_texts((int[]){0, 2, 4, 5}, 4, "0,2,4-5", "0-4:2,5");
    expect_texts((int[]){3, 2, 1, 0}, 4, "3,2,1,0", "3-0");
}

TEST(bad_and_oversized_lists_are_refused)
{
    const char *const bad[] = {"x", "1-", "1,", "-1", "0-4:0", "1 2", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct rank_set set = {0};
        struct error error;
        assert_false(rank_set_parse(&set, bad[i], &error));
        assert_non_null(strstr(error.message, bad[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_strides_and_reversals_survive_their_text),
        cmocka_unit_test(bad_and_oversized_lists_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
