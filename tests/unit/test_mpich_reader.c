/* MPICH's reader on captures of rank 0 of known-queues.c, as they are and edited into states that a
 * job seldom shows. */
#include "tests/unit/unit.h"

#include "readers/mpich/process.h"
#include "readers/reader.h"
#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

#define RECEIVES_AND_MESSAGES                                                                      \
    "MPI_COMM_WORLD receives: pending 1/1 tag 11 16 B\n"                                           \
    "MPI_COMM_WORLD receives: pending any/any tag 12 12 B\n"                                       \
    "MPI_COMM_WORLD receives: pending 1/1 tag 13 8 B\n"                                            \
    "MPI_COMM_WORLD receives: pending 1/1 tag 7 4 B\n"                                             \
    "MPI_COMM_WORLD unexpected: pending 1/1 tag 8 8 B\n"                                           \
    "MPI_COMM_WORLD unexpected: pending 1/1 tag 9 2097152 B\n"

static struct fake_process fake;
static struct target target;
static struct model *model;
static struct mpich mpi;

/* `mpi` then has the addresses that a test needs for its edits. */
static void load(const char *name)
{
    load_fixture(&fake, name);
    assert_int_equal(target_init(&target, &fake.host), PROBLEM_NONE);
    mpi = (struct mpich){.target = &target};
    assert_int_equal(mpich_find_layout(&mpi), PROBLEM_NONE);
}

static void load_5_0(void)
{
    load("mpich-5.0-known-queues");
}

static int unload(void **state)
{
    (void)state;
    model_release(model);
    model = NULL;
    target_deinit(&target);
    fake_deinit(&fake);
    return fake_allocator.live != 0;
}

static const struct model *read_again(void)
{
    model_release(model);
    model = read_process(&fake.host, DEPTH_ALL);
    assert_non_null(model);
    return model;
}

static const operation_list *world_queue(mqs_op_class queue)
{
    return &model_find_comm(model, MPICH_COMM_WORLD)->queues[queue];
}

static mqs_taddr_t address_of_receive(size_t position)
{
    return model_find_request(model, world_queue(mqs_pending_receives)->items[position].request)
        ->address;
}

static mqs_taddr_t pointer_at(mqs_taddr_t address)
{
    struct view view = view_at(&target, address, 8);
    return view_pointer(&view, 0);
}

static void expect_known_queues(void)
{
    char *queues = drive_queues(&fake);
    assert_string_equal(queues,
                        RECEIVES_AND_MESSAGES "reversed sends: pending any/any tag any -1 B\n");
    free(queues);
}

static void each_build_shows_the_known_queues(void **state)
{
    static const char *const builds[][2] = {{"mpich-4.1-known-queues", "MPICH 4.1.2"},
                                            {"mvapich-4.1-known-queues", "MVAPICH 4.1"},
                                            {"mpich-5.0-known-queues", "MPICH 5.0.2"}};
    for (size_t i = 0; i < sizeof builds / sizeof *builds; i++) {
        if (i > 0)
            assert_int_equal(unload(state), 0);
        load(builds[i][0]);
        expect_known_queues();
        assert_string_equal(read_again()->runtime, builds[i][1]);
        assert_int_equal(model->flags, MPIDBG_PROCESS_INFO_SEES_QUEUES |
                                           MPIDBG_PROCESS_INFO_SEES_COLLECTIVE_MESSAGES |
                                           MPIDBG_PROCESS_INFO_SEES_ALL_REQUESTS |
                                           MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL);
        assert_true(model->has_progress);
        const struct mpidbg_operation_t *first = world_queue(mqs_pending_receives)->items;
        assert_int_equal(first->count, 4);
        assert_string_equal(first->datatype, "MPI_INT");

        int pending = 0, inactive_tag = 0;
        for (size_t j = 0; j < model->requests.count; j++) {
            const struct model_request *request = &model->requests.items[j];
            pending += model_is_pending(request);
            if (request->flags & MPIDBG_REQUEST_INFO_PERSISTENT)
                inactive_tag = request->operation.tag;
        }
        assert_int_equal(pending, 5);
        assert_int_equal(inactive_tag, 14);
    }
}

static void receive_that_has_left_its_list_is_matched(void **state)
{
    (void)state;
    load_5_0();
    read_again();
    fake_poke(&fake, address_of_receive(2) + mpi.layout.request.next, 0, 8);
    mqs_taddr_t last = world_queue(mqs_pending_receives)->items[3].request;
    assert_int_equal(model_find_request(read_again(), last)->operation.state, MPIDBG_STATE_MATCHED);
}

static void list_that_loops_is_damage_and_proves_no_match(void **state)
{
    (void)state;
    load_5_0();
    read_again();
    fake_poke(&fake, address_of_receive(2) + mpi.layout.request.next, address_of_receive(0), 8);
    mqs_taddr_t last = world_queue(mqs_pending_receives)->items[3].request;
    assert_int_equal(read_again()->problem, PROBLEM_DAMAGED);
    assert_int_equal(world_queue(mqs_pending_receives)->extent, EXTENT_PARTIAL);
    assert_int_equal(model_find_request(model, last)->operation.state, MPIDBG_STATE_UNOBSERVED);
    assert_false(model->has_progress);
}

static void message_in_the_inbound_queue_is_pending_and_is_progress(void **state)
{
    enum { OWN_QUEUE_IN_5_0 = 48 };
    (void)state;
    load_5_0();
    uint64_t before = read_again()->progress;
    assert_int_equal(read_again()->progress, before);
    mqs_taddr_t transport = target_symbol(&target, "MPIDI_POSIX_eager_iqueue_global");
    fake_poke(&fake, pointer_at(transport + OWN_QUEUE_IN_5_0), 1, 8);
    assert_true(read_again()->flags & MPIDBG_PROCESS_INFO_INBOUND_PENDING);
    assert_int_not_equal(model->progress, before);
}

static void job_on_several_nodes_without_a_known_network_has_no_queues(void **state)
{
    (void)state;
    load_5_0();
    fake_poke(&fake, mpi.process + PROCESS_LOCAL_SIZE, 2, 4);
    assert_int_not_equal(read_again()->problem, PROBLEM_NONE);
    assert_false(model->flags & MPIDBG_PROCESS_INFO_SEES_QUEUES);
    assert_int_equal(world_queue(mqs_unexpected_messages)->extent, EXTENT_UNKNOWN);
}

static void expect_refusal(const char *advice)
{
    assert_int_equal(read_again()->problem, PROBLEM_UNKNOWN_BUILD);
    assert_int_equal(model->comms.extent, EXTENT_UNKNOWN);
    if (!strstr(model->reason, advice))
        fail_msg("wanted \"%s\" in: %s", advice, model->reason);
}

static void build_that_fits_nothing_is_refused_with_advice_that_fits(void **state)
{
    enum { DEVICE_NAME = 0x1000 };
    static const char device[16] = "ch3:nemesis";
    (void)state;
    load_5_0();
    fake_poke(&fake, mpi.request_pools + mpi.layout.pool.kind + 4, mpi.layout.request.size + 8, 4);
    expect_refusal("Install its debug information");
    fake_poke(&fake, target_symbol(&target, "MPII_Version_string"), '3', 1);
    expect_refusal("not Intel MPI or Cray MPICH");
    fake_map(&fake, DEVICE_NAME, device, sizeof device);
    fake_define(&fake, "MPII_Version_device", DEVICE_NAME);
    expect_refusal("ch3");
}

/* ---- A debugger that has types: those of MPICH 5.0, with a shorter MPIR_Process ---- */

enum { SHORTER_BY = 8 };

static const struct layout_row types[] = {
    {"MPIR_Object_alloc_t", NULL, 128},
    {"MPIR_Object_alloc_t", "kind", 40},
    {"MPIR_Object_alloc_t", "indirect_block_size", 28},
    {"MPIR_Process_t", "comm_world", 72 - SHORTER_BY},
    {"MPIR_Process_t", "attrs", 96 - SHORTER_BY},
    {"MPIR_Comm", NULL, 1832},
    {"MPIR_Comm", "context_id", 12},
    {"MPIR_Comm", "recvcontext_id", 16},
    {"MPIR_Comm", "rank", 20},
    {"MPIR_Comm", "local_size", 24},
    {"MPIR_Comm", "local_group", 32},
    {"MPIR_Comm", "comm_kind", 40},
    {"MPIR_Comm", "remote_size", 180},
    {"MPIR_Comm", "remote_group", 184},
    {"MPIR_Comm", "name", 200},
    {"MPIR_Comm", "errhandler", 336},
    {"MPIR_Comm", "attributes", 344},
    {"MPIR_Group", "pmap", 16},
    {"MPIR_Request", NULL, 520},
    {"MPIR_Request", "comm", 32},
    {"MPIR_Request", "status", 40},
    {"MPIR_Request", "u", 64},
    {"MPIR_Request", "next", 152},
    {"MPIR_Request", "dev", 224},
    {"MPIDI_Devreq_t", "is_local", 8},
    {"MPIDI_Devreq_t", "anysrc_partner", 16},
    {"MPIDI_Devreq_t", "type", 24},
    {"MPIDI_Devreq_t", "ch4", 32},
    {"MPIDIG_req_t", "req", 200},
    {"MPIDIG_req_ext_t", "status", 232},
    {"MPIDIG_rreq_t", "peer_req_ptr", 24},
};

static mqs_type *find_type(mqs_image *image, char *name, mqs_lang_code language)
{
    (void)image, (void)language;
    return (mqs_type *)name;
}

static int field_offset(mqs_type *type, char *field)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(types[i].type, (char *)type) == 0 &&
            strcmp(types[i].field ? types[i].field : "", field) == 0)
            return types[i].value;
    return -1;
}

static int size_of(mqs_type *type)
{
    return field_offset(type, "");
}

static void build_that_no_table_has_is_read_with_the_debuggers_types(void **state)
{
    (void)state;
    load_5_0();
    int end = mpi.layout.process.attributes + PROCESS_ATTRIBUTES_SIZE;
    for (int at = mpi.layout.process.world; at < end; at += 8)
        fake_poke(&fake, mpi.process + at - SHORTER_BY, pointer_at(mpi.process + at), 8);
    expect_refusal("Install its debug information");

    static mqs_image_callbacks with_types;
    with_types = *fake.host.image_callbacks;
    with_types.mqs_find_type_fp = find_type;
    with_types.mqs_field_offset_fp = field_offset;
    with_types.mqs_sizeof_fp = size_of;
    fake.host.image_callbacks = &with_types;
    expect_known_queues();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(each_build_shows_the_known_queues, unload),
        cmocka_unit_test_teardown(receive_that_has_left_its_list_is_matched, unload),
        cmocka_unit_test_teardown(list_that_loops_is_damage_and_proves_no_match, unload),
        cmocka_unit_test_teardown(message_in_the_inbound_queue_is_pending_and_is_progress, unload),
        cmocka_unit_test_teardown(job_on_several_nodes_without_a_known_network_has_no_queues,
                                  unload),
        cmocka_unit_test_teardown(build_that_fits_nothing_is_refused_with_advice_that_fits, unload),
        cmocka_unit_test_teardown(build_that_no_table_has_is_read_with_the_debuggers_types, unload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
