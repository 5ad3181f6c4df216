/* The vote on whether a thread polls, from samples that come in a chosen order. */
#include "tests/unit/unit.h"

#include "collect/resample.h"
#include "snapshot/record_json.h"

#include <stdlib.h>
#include <string.h>

enum { THREAD = 1 };

/* `context` points to the number of samples that have yet to find the thread awake. */
static struct rank_record *next_sample(const pid_t *threads, size_t count, void *context)
{
    (void)threads, (void)count;
    int *awake = context;
    char *json = xasprintf("{\"type\":\"rank\",\"rank\":0,\"threads\":[{\"id\":%d,\"next_poll\":"
                           "{\"name\":\"MPI_Test\"},\"activity\":{\"kind\":\"%s\"}}]}",
                           THREAD, (*awake)-- > 0 ? "computing" : "sleeping");
    struct rank_record *record =
        record_parse(json, strlen(json), PART_ALL, NULL, &(struct error){0});
    assert_non_null(record);
    free(json);
    return record;
}

/* The thread has slept twice in the pause, and has run for so long. */
static bool is_found_polling(int awake, uint64_t run_nanoseconds)
{
    struct thread_usage then = {.id = THREAD, .state = 'S'};
    struct thread_usage now = {
        .id = THREAD, .state = 'R', .sleeps = 2, .run_nanoseconds = run_nanoseconds};
    struct process_usage before = {.threads = {.items = &then, .count = 1}};
    struct process_usage after = {.threads = {.items = &now, .count = 1}};
    struct resampling resampling = {next_sample, &awake, &before, &after,
                                    &(struct waiting_loop_search){0}};
    struct rank_record *record = resample(&resampling, next_sample(NULL, 0, &awake));
    bool is_polling = record->threads.items[0].polling;
    record_destroy(record);
    return is_polling;
}

TEST(a_loop_that_sleeps_polls_only_if_it_does_no_work_wherever_the_samples_fall)
{
    for (int awake = 0; awake < 10; awake++) {
        assert_true(is_found_polling(awake, 100000));
        assert_false(is_found_polling(awake, 20000000));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_loop_that_sleeps_polls_only_if_it_does_no_work_wherever_the_samples_fall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
