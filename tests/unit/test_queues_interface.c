/* The mqs_* functions, on memory captured from rank 0 of known-queues. */
#include "tests/unit/unit.h"

#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

static const char known_queues[] = "MPI_COMM_WORLD receives: pending 1/1 tag 11 16 B\n"
                                   "MPI_COMM_WORLD receives: pending any/any tag 12 12 B\n"
                                   "MPI_COMM_WORLD receives: pending 1/1 tag 13 8 B\n"
                                   "MPI_COMM_WORLD receives: pending 1/1 tag 7 4 B\n"
                                   "MPI_COMM_WORLD unexpected: pending 1/1 tag 8 8 B\n"
                                   "MPI_COMM_WORLD unexpected: pending 1/1 tag 9 2097152 B\n"
                                   "reversed sends: pending 0/2 tag 21 4 B\n";

static mqs_process *open_fixture(struct fake_process *process, const char *name)
{
    char *message = "unset";
    load_fixture(process, name);
    const struct host *host = &process->host;
    mqs_setup_basic_callbacks(host->basic);
    assert_int_equal(mqs_setup_image(host->image, host->image_callbacks), mqs_ok);
    assert_int_equal(mqs_image_has_queues(host->image, &message), mqs_ok);
    assert_null(message);
    assert_int_equal(mqs_setup_process(host->process, host->process_callbacks), mqs_ok);
    message = "unset";
    assert_int_equal(mqs_process_has_queues(host->process, &message), mqs_ok);
    assert_null(message);
    assert_int_equal(mqs_update_communicator_list(host->process), mqs_ok);
    assert_int_equal(mqs_setup_communicator_iterator(host->process), mqs_ok);
    return host->process;
}

static void close_fixture(struct fake_process *process)
{
    assert_int_equal(mqs_destroy_process_info(process->process_info), mqs_ok);
    assert_int_equal(mqs_destroy_image_info(process->image_info), mqs_ok);
    fake_deinit(process);
}

TEST(structures_have_the_sizes_of_the_specification)
{
    assert_int_equal(mqs_version_compatibility(), 2);
    assert_int_equal(mqs_dll_taddr_width(), 8);
    assert_int_equal(sizeof(mqs_communicator), 88);
    assert_int_equal(sizeof(mqs_pending_operation), 416);
}

TEST(known_queues_are_exact_and_within_the_fetch_budget)
{
    const char *const fixtures[] = {"openmpi-4.1-known-queues", "openmpi-5.0-known-queues"};
    for (int i = 0; i < 2; i++) {
        struct fake_process process;
        load_fixture(&process, fixtures[i]);
        char *queues = drive_queues(&process);
        assert_string_equal(queues, known_queues);
        assert_in_range(process.fetches, 1, 150);
        assert_in_range(process.fetched_bytes, 1, 128 * 1000);
        assert_int_equal(fake_allocator.live, 0);
        free(queues);
        fake_deinit(&process);
    }
}

TEST(extra_text_has_count_datatype_and_request)
{
    struct fake_process fake;
    mqs_pending_operation operation;
    mqs_process *process = open_fixture(&fake, "openmpi-4.1-known-queues");
    assert_int_equal(mqs_setup_operation_iterator(process, mqs_pending_receives), mqs_ok);
    assert_int_equal(mqs_next_operation(process, &operation), mqs_ok);
    assert_string_equal(operation.extra_text[0], "Data: 4 x MPI_INT");
    assert_memory_equal(operation.extra_text[1], "Request: 0x", 11);
    assert_string_equal(operation.extra_text[2], "");
    assert_false(operation.system_buffer);
    assert_int_not_equal(operation.buffer, 0);

    assert_int_equal(mqs_setup_operation_iterator(process, mqs_unexpected_messages), mqs_ok);
    assert_int_equal(mqs_next_operation(process, &operation), mqs_ok);
    assert_true(operation.system_buffer);
    assert_int_equal(operation.actual_tag, 8);
    assert_int_equal(operation.actual_length, 8);
    close_fixture(&fake);
}

TEST(iterators_stay_at_their_end)
{
    struct fake_process fake;
    mqs_communicator comm;
    mqs_pending_operation operation;
    int group[3], calls, active;
    mqs_process *process = open_fixture(&fake, "openmpi-5.0-known-queues");
    assert_int_equal(mqs_get_global_rank(process), 0);
    assert_int_equal(mqs_get_comm_coll_state(process, 0, &calls, &active), mqs_no_information);
    assert_int_equal(mqs_setup_operation_iterator(process, mqs_pending_sends), mqs_ok);
    for (int i = 0; i < 2; i++)
        assert_int_equal(mqs_next_operation(process, &operation), mqs_end_of_list);
    assert_int_not_equal(mqs_setup_operation_iterator(process, 3), mqs_ok);

    assert_int_equal(mqs_next_communicator(process), mqs_ok); /* MPI_COMM_SELF */
    assert_int_equal(mqs_next_communicator(process), mqs_ok);
    assert_int_equal(mqs_get_communicator(process, &comm), mqs_ok);
    assert_string_equal(comm.name, "reversed");
    assert_int_equal(comm.local_rank, 2);
    assert_int_equal(mqs_get_comm_group(process, group), mqs_ok);
    assert_memory_equal(group, ((int[]){2, 1, 0}), sizeof group);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(mqs_next_communicator(process), mqs_end_of_list);
        assert_int_not_equal(mqs_get_communicator(process, &comm), mqs_ok);
    }
    close_fixture(&fake);
}

TEST(two_processes_of_different_builds_are_served_at_once)
{
    struct fake_process fakes[2];
    mqs_process *processes[] = {open_fixture(&fakes[0], "openmpi-4.1-known-queues"),
                                open_fixture(&fakes[1], "openmpi-5.0-known-queues")};
    const long tags[] = {11, 12, 13, 7};
    for (int i = 0; i < 2; i++)
        assert_int_equal(mqs_setup_operation_iterator(processes[i], mqs_pending_receives), mqs_ok);
    for (int i = 0; i < 8; i++) {
        mqs_pending_operation operation;
        assert_int_equal(mqs_next_operation(processes[i % 2], &operation), mqs_ok);
        assert_int_equal(operation.desired_tag, tags[i / 2]);
    }
    close_fixture(&fakes[0]);
    close_fixture(&fakes[1]);
    assert_int_equal(fake_allocator.live, 0);
}

TEST(a_process_without_a_known_mpi_is_pointed_to_the_recorder)
{
    struct fake_process process;
    fake_init(&process);
    char *answer = drive_queues(&process);
    assert_non_null(strstr(answer, "? this process has no MPI library"));
    assert_non_null(strstr(answer, "mpiq run"));
    free(answer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(structures_have_the_sizes_of_the_specification),
        cmocka_unit_test(known_queues_are_exact_and_within_the_fetch_budget),
        cmocka_unit_test(extra_text_has_count_datatype_and_request),
        cmocka_unit_test(iterators_stay_at_their_end),
        cmocka_unit_test(two_processes_of_different_builds_are_served_at_once),
        cmocka_unit_test(a_process_without_a_known_mpi_is_pointed_to_the_recorder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
