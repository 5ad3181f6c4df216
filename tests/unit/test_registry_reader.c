/* Processes with version 1 of the registry, which every later plugin must read. */
#include "tests/unit/unit.h"

#include "readers/registry/reading.h"
#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

static struct fake_process fake;
static struct target target;
static struct reading opened;
static const struct registry_layout *const layout = &opened.layout;
static struct model *model;

static void load(const char *name)
{
    const char *reason;
    load_fixture(&fake, name);
    opened = (struct reading){.target = &target};
    assert_int_equal(target_init(&target, &fake.host), PROBLEM_NONE);
    assert_int_equal(registry_open(&opened, &reason), PROBLEM_NONE);
}

static void read_model(void)
{
    model_release(model);
    model = read_process(&fake.host, DEPTH_ALL);
    assert_non_null(model);
}

static int tear_down(void **state)
{
    (void)state;
    model_release(model);
    model = NULL;
    target_deinit(&target);
    fake_deinit(&fake);
    return fake_allocator.live != 0;
}

static mqs_taddr_t pointer_at(mqs_taddr_t address)
{
    struct view view = view_at(&target, address, 8);
    return view_pointer(&view, 0);
}

static mqs_taddr_t first_in_root(int list)
{
    return pointer_at(opened.root.address + list);
}

static mqs_taddr_t first_receive(void)
{
    return pointer_at(first_in_root(layout->registry.comms) + layout->comm.receives);
}

static mqs_taddr_t main_call(void)
{
    return pointer_at(first_in_root(layout->registry.threads) + layout->thread.call);
}

static const struct model_comm *comm_named(const char *name)
{
    const struct model_comm *comm = model->comms.items;
    while (comm < model->comms.items + model->comms.count - 1 && strcmp(comm->name, name) != 0)
        comm++;
    assert_string_equal(comm->name, name);
    return comm;
}

#define ASSERT_INTS(list, ...)                                                                     \
    do {                                                                                           \
        const int wanted[] = {__VA_ARGS__};                                                        \
        assert_int_equal((list).count, sizeof wanted / sizeof *wanted);                            \
        assert_memory_equal((list).items, wanted, sizeof wanted);                                  \
    } while (0)

static void expect_known_queues(void)
{
    char *queues = drive_queues(&fake);
    assert_string_equal(queues, "MPI_COMM_WORLD receives: pending 1/1 tag 11 16 B\n"
                                "MPI_COMM_WORLD receives: pending any/any tag 12 12 B\n"
                                "MPI_COMM_WORLD receives: pending 1/1 tag 13 8 B\n"
                                "MPI_COMM_WORLD receives: pending 1/1 tag 7 4 B\n"
                                "MPI_COMM_WORLD unexpected: pending 1/1 tag 8 8 B\n"
                                "MPI_COMM_WORLD unexpected: pending 1/1 tag 9 2097152 B\n"
                                "reversed sends: pending 0/2 tag 21 4 B\n");
    free(queues);
}

static void expect_receive_call(int tag)
{
    assert_int_equal(model->calls.count, 1);
    const struct mpidbg_call_t *call = model->calls.items;
    assert_string_equal(call->name, "MPI_Recv");
    assert_int_equal(call->kind, MPIDBG_CALL_WAIT_ALL);
    assert_int_equal(call->num_requests, 1);
    assert_int_equal(model_find_request(model, call->requests[0])->operation.tag, tag);
}

TEST(a_runtime_that_sees_matching_shows_all_queues_and_counts_arrivals)
{
    load("registry-1-sample-known-queues");
    expect_known_queues();
    read_model();
    expect_receive_call(7);
    ASSERT_INTS(comm_named("reversed")->group, 2, 1, 0);
    const struct mpidbg_traffic_t *peer = comm_named("reversed")->traffic.items;
    assert_true(peer->world_peer == 2 && peer->sent == 1 && peer->arrived == 0);
    assert_int_equal(peer->received, MPIDBG_UNKNOWN);
}

TEST(the_recorder_adds_calls_to_open_mpis_own_queues)
{
    load("registry-1-openmpi-known-queues");
    expect_known_queues();
    read_model();
    expect_receive_call(7);
    assert_string_equal(comm_named("MPI_COMM_WORLD")->collectives.name, "MPI_Comm_split");
}

TEST(the_recorder_alone_shows_objects_and_leaves_matching_unknown)
{
    load("registry-1-mpich-tour");
    read_model();
    assert_string_equal(model->runtime, "MPICH 4.0.2");
    assert_true(!model->problem && model->world_rank == 0 && model->world_size == 4);
    expect_receive_call(99);
    const struct model_comm *world = comm_named("MPI_COMM_WORLD");
    assert_int_equal(world->queues[mqs_unexpected_messages].extent, EXTENT_UNKNOWN);
    assert_int_equal(world->queues[mqs_pending_receives].items->state, MPIDBG_STATE_UNOBSERVED);
    assert_true(world->history.items->peer == 1 && world->history.items->tag == 1);
    assert_string_equal(world->derived.items->name, "cells");
    assert_int_equal(world->derived.items->lock_target, 3);
    ASSERT_INTS(comm_named("group")->group, 3, 0, 1);
    ASSERT_INTS(comm_named("inter")->remote_group, 3, 1);
    ASSERT_INTS(comm_named("grid")->topology.periods, 1, 0);
    ASSERT_INTS(comm_named("graph")->topology.edges, 1, 0, 3, 2);
    ASSERT_INTS(comm_named("ring")->topology.sources, 3);
    assert_string_equal(comm_named("idup")->attributes.items->value, "0x1234");
}

TEST(padb_gets_the_rank_and_the_collectives_by_kind)
{
    const struct host *host = &fake.host;
    char *message;
    int calls, active;
    load("registry-1-mpich-tour");
    mqs_taddr_t world = first_in_root(layout->registry.comms);
    fake_poke(&fake, world + layout->comm.collectives_active + sizeof(int32_t) * MPIQ_SCAN, 1, 4);
    mqs_setup_basic_callbacks(host->basic);
    assert_false(mqs_setup_image(host->image, host->image_callbacks) ||
                 mqs_image_has_queues(host->image, &message) ||
                 mqs_setup_process(host->process, host->process_callbacks) ||
                 mqs_process_has_queues(host->process, &message) ||
                 mqs_update_communicator_list(host->process) ||
                 mqs_setup_communicator_iterator(host->process));
    assert_int_equal(mqs_get_global_rank(host->process), 0);
    const int expected[MPIQ_OTHER_COLLECTIVE] = {3, 2, 1, 0, 1, 0, 1, 0, 0, 1, 0, 1, 1, 0};
    for (int kind = 0; kind < MPIQ_OTHER_COLLECTIVE; kind++) {
        assert_int_equal(mqs_get_comm_coll_state(host->process, kind, &calls, &active), mqs_ok);
        assert_int_equal(calls, expected[kind]);
        assert_int_equal(active, kind == MPIQ_SCAN);
    }
    mqs_destroy_process_info(fake.process_info);
    mqs_destroy_image_info(fake.image_info);
}

TEST(a_status_is_decoded_by_the_runtimes_description)
{
    /* MPICH's: the count's low half, its high half and the cancelled bit, source, tag, error. */
    const int32_t fields[] = {8, 1 << 1 | 1, -1, 5, 0};
    struct mpidbg_status_t status;
    load("registry-1-mpich-tour");
    fake_map(&fake, 0x1000, fields, sizeof fields);
    for (size_t i = 0; i < 5; i++) /* in the target's byte order */
        fake_poke(&fake, 0x1000 + 4 * i, fields[i], 4);
    assert_int_equal(read_status(&fake.host, 0x1000, &status), PROBLEM_NONE);
    assert_int_equal(status.bytes, (INT64_C(1) << 32) + 8);
    assert_true(status.source == MPIDBG_PROC_NULL && status.tag == 5);
    assert_int_equal(status.flags, MPIDBG_STATUS_INFO_CANCELLED);
}

TEST(a_newer_version_is_refused_by_name)
{
    load("registry-1-mpich-tour");
    fake_poke(&fake, opened.root.address + offsetof(struct mpiq_registry, version), 2, 4);
    read_model();
    assert_non_null(strstr(model->reason, "newer format"));
    assert_int_equal(model->comms.extent, EXTENT_UNKNOWN);
}

TEST(unknown_rows_are_ignored_and_missing_ones_refused)
{
    enum { MOVED = 0x10000, ROW = sizeof(struct mpiq_layout_row) };
    load("registry-1-sample-known-queues");
    mqs_taddr_t rows_at = opened.root.address + offsetof(struct mpiq_registry, layout_rows);
    mqs_taddr_t table_at = opened.root.address + offsetof(struct mpiq_registry, layout);
    size_t rows = view_unsigned(&opened.root, offsetof(struct mpiq_registry, layout_rows), 4);
    const struct mpiq_layout_row added = {"mpiq_comm", "from_the_future", 0};
    unsigned char *table = test_malloc((rows + 1) * ROW);
    memcpy(table, &added, ROW);
    memcpy(table + ROW, view_array(&target, pointer_at(table_at), rows, ROW).bytes, rows * ROW);
    fake_map(&fake, MOVED, table, (rows + 1) * ROW);
    test_free(table);
    fake_poke(&fake, table_at, MOVED, 8);
    fake_poke(&fake, rows_at, rows + 1, 4);
    expect_known_queues();

    fake_poke(&fake, rows_at, rows, 4);
    read_model();
    assert_int_equal(model->problem, PROBLEM_DAMAGED);
}

TEST(a_queue_that_loops_shows_each_operation_once_and_is_partial)
{
    load("registry-1-sample-known-queues");
    mqs_taddr_t second = pointer_at(first_receive());
    fake_poke(&fake, pointer_at(second), second, 8);
    read_model();
    const operation_list *queue = &comm_named("MPI_COMM_WORLD")->queues[mqs_pending_receives];
    assert_true(queue->extent == EXTENT_PARTIAL && queue->count == 3);
    assert_int_equal(queue->items[2].tag, 13);
    assert_int_equal(model->calls.items->kind, MPIDBG_CALL_OTHER); /* its request is cut off */
}

TEST(a_peer_outside_the_communicator_ends_the_queue)
{
    load("registry-1-sample-known-queues");
    fake_poke(&fake, pointer_at(first_receive()) + layout->request.peer, 3, 4);
    read_model();
    const operation_list *queue = &comm_named("MPI_COMM_WORLD")->queues[mqs_pending_receives];
    assert_true(queue->extent == EXTENT_PARTIAL && queue->count == 1);
    assert_int_equal(model->problem, PROBLEM_DAMAGED);
}

TEST(a_call_of_a_later_kind_may_wait_for_anything)
{
    load("registry-1-mpich-tour");
    fake_poke(&fake, main_call() + layout->call.kind, MPIDBG_CALL_FINALIZE + 1, 4);
    read_model();
    assert_true(model->calls.items->kind == MPIDBG_CALL_OTHER && !model->problem);
}

TEST(a_change_in_progress_is_reported)
{
    load("registry-1-mpich-tour");
    fake_poke(&fake, opened.root.address + layout->registry.changing, 1, 4);
    read_model();
    assert_true(model->flags & MPIDBG_PROCESS_INFO_CHANGING);
}

static size_t count_details(const struct model_comm *comm, bool *whole)
{
    *whole = comm->traffic.extent == EXTENT_WHOLE && comm->history.extent == EXTENT_WHOLE &&
             comm->derived.extent == EXTENT_WHOLE && comm->attributes.extent == EXTENT_WHOLE;
    return comm->traffic.count + comm->history.count + comm->derived.count + comm->attributes.count;
}

/* Counters or calls that were silently short would prove deadlocks that do not exist. */
TEST(a_failed_fetch_never_shortens_the_evidence_unnoticed)
{
    bool whole;
    load("registry-1-mpich-tour");
    fake.fetches = 0;
    read_model();
    size_t details = count_details(comm_named("MPI_COMM_WORLD"), &whole);
    assert_true(whole);
    for (long failing = fake.fetches; failing > 0; failing--) {
        fake.fetches = 0;
        fake.failing_fetch = failing;
        read_model();
        const struct model_comm *world = model_find_comm(model, 0x44000000);
        if (world && count_details(world, &whole) != details)
            assert_true(!whole && model->problem);
        if (model->calls.extent == EXTENT_WHOLE) {
            const struct mpidbg_call_t *call = model->calls.items;
            assert_int_equal(model->calls.count, 1);
            assert_true(call->num_requests == 1 || call->kind == MPIDBG_CALL_OTHER);
        }
    }
}

#define CASE(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_runtime_that_sees_matching_shows_all_queues_and_counts_arrivals),
        CASE(the_recorder_adds_calls_to_open_mpis_own_queues),
        CASE(the_recorder_alone_shows_objects_and_leaves_matching_unknown),
        CASE(padb_gets_the_rank_and_the_collectives_by_kind),
        CASE(a_status_is_decoded_by_the_runtimes_description),
        CASE(a_newer_version_is_refused_by_name),
        CASE(unknown_rows_are_ignored_and_missing_ones_refused),
        CASE(a_queue_that_loops_shows_each_operation_once_and_is_partial),
        CASE(a_peer_outside_the_communicator_ends_the_queue),
        CASE(a_call_of_a_later_kind_may_wait_for_anything),
        CASE(a_change_in_progress_is_reported),
        CASE(a_failed_fetch_never_shortens_the_evidence_unnoticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
