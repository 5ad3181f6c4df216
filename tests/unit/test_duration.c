#include "support/duration.h"
#include "support/memory.h"
#include "tests/unit/unit.h"

TEST(times_are_read_as_people_and_slurm_write_them)
{
    static const struct {
        const char *text;
        long milliseconds;
    } cases[] = {{"0.5", 500},          {"1e2", 100000},
                 {"250ms", 250},        {"90s", 90000},
                 {"1m30s", 90000},      {" 1 H 30 min\r", 5400000},
                 {"2 days", 172800000}, {"01:00:00", 3600000},
                 {"90:00", 5400000},    {"1-00:00:01", 86401000},
                 {"1-02:00", 93600000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double seconds;
        assert_true(duration_parse(cases[i].text, &seconds));
        assert_int_equal((long)(seconds * 1000), cases[i].milliseconds);
    }
}

TEST(what_is_unclear_or_no_time_is_refused)
{
    static const char *const texts[] = {"",        "-1",  "nan",    "inf",  "1e99", "1m30",
                                        "30s1m",   "1,5", "5x",     "1:60", "1:",   ":30",
                                        "1:2:3:4", "1-2", "1:00 h", "."};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(duration_parse(texts[i], &(double){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_read_as_people_and_slurm_write_them),
        cmocka_unit_test(what_is_unclear_or_no_time_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
