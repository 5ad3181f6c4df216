/* Every capture in tests/fixtures, with each allocation and each fetch failing in turn, and with
 * seeded damage. MPIQ_DAMAGE_ROUNDS sets how much of the latter. */
#include "tests/unit/unit.h"

#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

static void for_each_capture(void (*check)(struct fake_process *, const char *intact))
{
    struct fake_process *processes;
    size_t count = load_all_fixtures(&processes);
    for (struct fake_process *process = processes; process < processes + count; process++) {
        char *intact = drive_queues(process);
        assert_true(drive_handles(process) > 0);
        check(process, intact);
        assert_int_equal(fake_allocator.live, 0);
        free(intact);
        fake_deinit(process);
    }
    free(processes);
}

/* A name or a world rank that could not be read is shown as missing, so compare the rest. Where a
 * request and its queue are read apart, the size or the tag too may be missing, shown as -1 B and
 * as "any". */
static bool has_operation(const char *queues, const char *line)
{
    const char *envelope = strstr(line, " tag ");
    char wanted[64];
    snprintf(wanted, sizeof wanted, "%s\n", envelope ? envelope : "");
    if (strcmp(wanted, " tag any -1 B\n") == 0)
        return true;
    char *unknown_size = strstr(wanted, " -1 B\n");
    if (unknown_size)
        unknown_size[1] = '\0';
    return strstr(queues, wanted);
}

static int count_of(const char *queues, const char *text)
{
    int count = 0;
    for (const char *at = queues; (at = strstr(at, text)); at++)
        count++;
    return count;
}

/* The recorder's unexpected queues are unknown even when nothing has failed. */
static bool admits_a_loss(const char *queues, const char *intact)
{
    return count_of(queues, "?") > count_of(queues, "unexpected: ?") ||
           count_of(queues, "?") > count_of(intact, "?");
}

static void expect_nothing_invented_or_silently_lost(char *queues, const char *intact)
{
    if (!admits_a_loss(queues, intact) && count_of(queues, " B\n") != count_of(intact, " B\n"))
        fail_msg("operations vanished without a word:\n%s", queues);
    char *rest;
    for (char *line = strtok_r(queues, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (!strchr(line, '?') && !has_operation(intact, line))
            fail_msg("invented: %s\n", line);
    free(queues);
}

/* Makes the first event fail, then the second, until the plugin needs fewer than that. */
static void fail_in_turn(struct fake_process *process, const char *intact, long *events,
                         long *failing)
{
    for (*failing = 1, *events = 1; *events >= *failing; ++*failing) {
        *events = 0;
        char *queues = drive_queues(process);
        drive_handles(process);
        expect_nothing_invented_or_silently_lost(queues, intact);
        assert_int_equal(fake_allocator.live, 0);
        *events += *events >= *failing;
    }
    *failing = 0;
}

static void fail_allocations(struct fake_process *process, const char *intact)
{
    fail_in_turn(process, intact, &fake_allocator.allocations, &fake_allocator.failing_allocation);
}

static void fail_fetches(struct fake_process *process, const char *intact)
{
    fail_in_turn(process, intact, &process->fetches, &process->failing_fetch);
}

static const struct fake_region *any_region(const struct fake_process *process, unsigned *seed)
{
    return &process->regions[rand_r(seed) % process->region_count];
}

/* A link back to the object itself or to another, a wild pointer, a huge count, or text. */
static uint64_t bad_value(const struct fake_process *process, mqs_taddr_t own, unsigned *seed)
{
    const uint64_t values[] = {own,
                               any_region(process, seed)->address,
                               0,
                               0xdeadbeef000,
                               UINT64_MAX,
                               INT32_MAX,
                               1 << 21,
                               0x4141414141414141,
                               rand_r(seed) % 8};
    return values[rand_r(seed) % (sizeof values / sizeof *values)];
}

/* A round costs time in proportion to the memory that is read. */
static int default_rounds(const struct fake_process *process)
{
    enum { ROUNDS = 2000, SMALL_CAPTURE = 200000 };
    size_t size = 0;
    for (size_t i = 0; i < process->region_count; i++)
        size += process->regions[i].size;
    return size <= SMALL_CAPTURE ? ROUNDS : (int)((size_t)ROUNDS * SMALL_CAPTURE / size);
}

static void damage(struct fake_process *process, const char *intact)
{
    enum { WOUNDS = 3 };
    const char *setting = getenv("MPIQ_DAMAGE_ROUNDS");
    int rounds = setting ? atoi(setting) : default_rounds(process), noticed = 0;
    for (int round = 0; round < rounds; round++) {
        unsigned seed = round;
        struct wound wounds[WOUNDS];
        for (int i = 0; i < WOUNDS; i++) {
            const struct fake_region *region = any_region(process, &seed);
            uint64_t value = bad_value(process, region->address, &seed);
            wounds[i] = fake_wound(process, region, rand_r(&seed), value);
        }
        char *queues = drive_queues(process);
        noticed += strcmp(queues, intact) != 0;
        free(queues);
        drive_handles(process);
        assert_int_equal(fake_allocator.live, 0);
        for (int i = WOUNDS; i-- > 0;)
            fake_heal(process, wounds[i]);
    }
    assert_in_range(noticed, 1, rounds - 1);
}

TEST(any_allocation_may_fail)
{
    for_each_capture(fail_allocations);
}

TEST(any_fetch_may_fail)
{
    for_each_capture(fail_fetches);
}

TEST(damaged_memory_never_causes_a_crash_a_loop_or_a_leak)
{
    for_each_capture(damage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_fetch_may_fail),
        cmocka_unit_test(damaged_memory_never_causes_a_crash_a_loop_or_a_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
