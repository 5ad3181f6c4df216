/* The queues of UCX workers in captured memory, and states that are made by editing it. */
#include "tests/unit/unit.h"

#include "readers/reader.h"
#include "readers/ucx/reading.h"
#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

#define KNOWN_QUEUES                                                                               \
    "MPI_COMM_WORLD receives: pending 1/1 tag 11 16 B\n"                                           \
    "MPI_COMM_WORLD receives: pending any/any tag 12 12 B\n"                                       \
    "MPI_COMM_WORLD receives: pending 1/1 tag 13 8 B\n"                                            \
    "MPI_COMM_WORLD receives: pending 1/1 tag 7 4 B\n"                                             \
    "MPI_COMM_WORLD unexpected: pending 1/1 tag 8 8 B\n"                                           \
    "MPI_COMM_WORLD unexpected: pending 1/1 tag 9 2097152 B\n"                                     \
    "reversed sends: pending 0/2 tag 21 4 B\n"
#define BLOCKING_SEND "MPI_COMM_WORLD sends: pending 0/0 tag 9 2097152 B\n"

enum { OPENMPI_4_REQUEST_SIZE = 160 };
enum { INBOUND = MPIDBG_PROCESS_INFO_INBOUND_DRAINED | MPIDBG_PROCESS_INFO_INBOUND_PENDING };

static struct fake_process fake;
static struct target target;
static struct ucx ucx;
static struct network intact;
static const struct ucx_layout *const layout = &ucx.layout;

static int load(const char *fixture)
{
    ucx_worker_list workers = {0};
    load_fixture(&fake, fixture);
    if (target_init(&target, &fake.host) || ucx_find_workers(&target, &workers) || !workers.count)
        return 1;
    ucx = (struct ucx){.target = &target,
                       .use = {.request_size = OPENMPI_4_REQUEST_SIZE},
                       .context = workers.items[0].context};
    intact = (struct network){0};
    ucx_read(&target, workers.items[0], &ucx.use, true, &intact);
    return !ucx_find_layout(&ucx, workers.items[0].address);
}

static int at_receiver(void **state)
{
    (void)state;
    return load("openmpi-4.1-ucx-1.13-known-queues");
}

static int at_sender(void **state)
{
    (void)state;
    return load("openmpi-4.1-ucx-1.13-blocking-send");
}

static int tear_down(void **state)
{
    (void)state;
    target_deinit(&target);
    fake_deinit(&fake);
    return fake_allocator.live != 0;
}

static uint64_t word_at(mqs_taddr_t address)
{
    struct view view = view_at(&target, address, UCX_WORD);
    return view_size(&view, 0);
}

static void expect(const char *present, const char *absent)
{
    char *queues = drive_queues(&fake);
    if (!strstr(queues, present) || strstr(queues, absent))
        fail_msg("wanted \"%s\" without \"%s\" in:\n%s", present, absent, queues);
    free(queues);
}

struct summary {
    int flags;
    uint64_t progress;
    struct mpidbg_operation_t world_send;
};

static struct summary summarize(void)
{
    struct model *model = read_process(&fake.host, DEPTH_QUEUES);
    const operation_list *sends = &model->comms.items[0].queues[mqs_pending_sends];
    struct summary summary = {model->flags, model->progress,
                              sends->count ? sends->items[0] : model_blank_operation()};
    model_release(model);
    return summary;
}

static size_t interface_named(const char *name)
{
    size_t i = 0;
    while (strcmp(ucx.interfaces.items[i].name, name) != 0)
        assert_true(++i < ucx.interfaces.count);
    return i;
}

static mqs_taddr_t interface_record(const char *name)
{
    return word_at(word_at(ucx.worker.address + layout->worker.interfaces) +
                   interface_named(name) * UCX_WORD);
}

static void rename_transport(const char *name, const char *new_name)
{
    struct view resource = view_at(&target, interface_record(name) + layout->interface.resource, 1);
    uint64_t index = view_unsigned(&resource, 0, 1);
    mqs_taddr_t text =
        word_at(ucx.context + layout->context.resources) + index * layout->resource.size;
    for (size_t i = 0; i <= strlen(new_name); i++)
        fake_poke(&fake, text + i, new_name[i], 1);
}

TEST(each_capture_has_exactly_its_queues)
{
    static const char *const captures[][2] = {
        {"openmpi-4.1-ucx-1.13-known-queues", KNOWN_QUEUES},
        {"openmpi-5.0-ucx-1.22-known-queues", KNOWN_QUEUES},
        {"mpich-4.0-ucx-1.13-known-queues", KNOWN_QUEUES},
        {"openmpi-4.1-ucx-1.13-blocking-send", BLOCKING_SEND},
        {"openmpi-5.0-ucx-1.22-blocking-send", BLOCKING_SEND},
    };
    for (size_t i = 0; i < sizeof captures / sizeof *captures; i++) {
        load_fixture(&fake, captures[i][0]);
        char *queues = drive_queues(&fake);
        assert_string_equal(queues, captures[i][1]);
        int wanted = MPIDBG_PROCESS_INFO_SEES_QUEUES | MPIDBG_PROCESS_INFO_INBOUND_DRAINED;
        int unwanted = MPIDBG_PROCESS_INFO_SEES_MATCHING | MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL;
        assert_int_equal(summarize().flags & (wanted | unwanted), wanted);
        free(queues);
        fake_deinit(&fake);
    }
}

TEST(a_send_on_the_stack_is_tied_to_its_message)
{
    assert_int_equal(at_receiver(NULL), 0);
    struct network_operation message = network_blank_operation();
    for (size_t i = 0; i < intact.unexpected.count; i++)
        if (intact.unexpected.items[i].bytes == 2 << 20)
            message = intact.unexpected.items[i];
    assert_int_equal(message.flags, MPIDBG_OP_INFO_SENDER_WAITS);
    assert_int_equal(tear_down(NULL) || at_sender(NULL), 0);
    struct mpidbg_operation_t send = summarize().world_send;
    assert_int_equal(send.sequence, message.token);
    assert_int_equal(send.flags, MPIDBG_OP_INFO_BLOCKING);
    assert_int_equal(tear_down(NULL), 0);
}

TEST(what_a_finished_send_left_on_the_stack_is_not_listed)
{
    mqs_taddr_t request = summarize().world_send.request - layout->request.size;
    fake_poke(&fake, request + layout->request.id, 0, UCX_WORD);
    /* Complete; then overwritten by the upper half of an address. */
    const uint32_t flags[] = {UCX_TAG_SEND | UCX_COMPLETED, 0x7ffc, 0x7f04};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        fake_poke(&fake, request + layout->request.flags, flags[i], 4);
        expect("", "tag 9");
    }
}

TEST(a_send_that_was_asked_for_its_data_is_matched_and_has_no_tag)
{
    mqs_taddr_t request = summarize().world_send.request - layout->request.size;
    fake_poke(&fake, request + layout->send.next_step,
              target_symbol(&target, "ucp_rndv_progress_rma_put_zcopy"), UCX_WORD);
    struct model *model = read_process(&fake.host, DEPTH_ALL);
    const struct model_request *send = model_find_request(model, request + layout->request.size);
    assert_int_equal(send->kind, MPIDBG_REQUEST_SEND);
    assert_int_equal(send->operation.state, MPIDBG_STATE_MATCHED);
    assert_int_equal(send->operation.tag, MPIDBG_UNKNOWN);
    assert_int_equal(send->operation.world_peer, 0);
    model_release(model);
}

TEST(an_entry_that_is_written_and_not_handled_is_pending)
{
    struct summary before = summarize();
    mqs_taddr_t ring = ucx.interfaces.items[interface_named("posix")].address;
    mqs_taddr_t control = word_at(ring + layout->ring.control);
    fake_poke(&fake, control, word_at(control) | UINT64_C(1) << 63, UCX_WORD);
    assert_int_equal(summarize().flags, before.flags);
    assert_int_equal(summarize().progress, before.progress);
    fake_poke(&fake, control, word_at(control) + 1, UCX_WORD);
    assert_int_equal(summarize().flags & INBOUND, MPIDBG_PROCESS_INFO_INBOUND_PENDING);
    assert_int_not_equal(summarize().progress, before.progress);
}

TEST(a_transport_that_cannot_be_seen_is_not_drained)
{
    rename_transport("posix", "rc_mlx5");
    assert_int_equal(summarize().flags & (INBOUND | MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL), 0);
    expect(KNOWN_QUEUES, "?");
}

TEST(a_ring_that_makes_no_sense_is_not_drained)
{
    mqs_taddr_t ring = ucx.interfaces.items[interface_named("sysv")].address;
    fake_poke(&fake, ring + layout->ring.entries, 0, UCX_WORD);
    assert_int_equal(summarize().flags & INBOUND, 0);
}

TEST(over_a_network_a_process_with_nothing_numbered_has_partial_progress)
{
    mqs_taddr_t request = summarize().world_send.request - layout->request.size;
    rename_transport("posix", "rc_mlx5");
    assert_false(summarize().flags & MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL);
    fake_poke(&fake, request + layout->request.flags, UCX_TAG_SEND | UCX_COMPLETED, 4);
    assert_true(summarize().flags & MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL);
}

TEST(another_receive_in_the_same_place_is_progress)
{
    uint64_t before = summarize().progress;
    mqs_taddr_t counter = ucx.matcher.address + layout->matcher.next_number;
    fake_poke(&fake, counter, word_at(counter) + 1, UCX_WORD);
    assert_int_not_equal(summarize().progress, before);
}

TEST(matching_in_hardware_is_refused)
{
    fake_poke(&fake, interface_record("sysv") + layout->interface.capabilities, UINT64_C(1) << 51,
              UCX_WORD);
    expect("? UCX matches tags in the network adapter", "receives");
}

TEST(a_request_of_another_size_is_an_unknown_build)
{
    mqs_taddr_t size = ucx.pool.address + layout->pool.element_size;
    fake_poke(&fake, size, word_at(size) + 16, UCX_WORD);
    expect("? no known layout fits this UCX", "receives");
}

TEST(a_queue_that_skips_a_receive_is_not_whole)
{
    mqs_taddr_t head = ucx.matcher.address + layout->matcher.wildcard_queue;
    fake_poke(&fake, head + UCX_WORD, head,
              UCX_WORD); /* The any-source receive was its only one. */
    expect("tag 7 4 B\nMPI_COMM_WORLD receives: ?\n", "tag 12");
}

TEST(a_message_with_an_unknown_header_ends_its_list)
{
    mqs_taddr_t head = ucx.matcher.address + layout->matcher.unexpected;
    mqs_taddr_t last = word_at(head) - 2 * (mqs_taddr_t)UCX_WORD;
    fake_poke(&fake, last + layout->descriptor.header_size, 49, 4);
    expect("tag 8 8 B\nMPI_COMM_WORLD unexpected: ?\n", "tag 9");
}

#define AT(place, test) cmocka_unit_test_setup_teardown(test, at_##place, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_capture_has_exactly_its_queues),
        cmocka_unit_test(a_send_on_the_stack_is_tied_to_its_message),
        AT(sender, what_a_finished_send_left_on_the_stack_is_not_listed),
        AT(sender, a_send_that_was_asked_for_its_data_is_matched_and_has_no_tag),
        AT(receiver, an_entry_that_is_written_and_not_handled_is_pending),
        AT(receiver, a_transport_that_cannot_be_seen_is_not_drained),
        AT(receiver, a_ring_that_makes_no_sense_is_not_drained),
        AT(sender, over_a_network_a_process_with_nothing_numbered_has_partial_progress),
        AT(receiver, another_receive_in_the_same_place_is_progress),
        AT(receiver, matching_in_hardware_is_refused),
        AT(receiver, a_request_of_another_size_is_an_unknown_build),
        AT(receiver, a_queue_that_skips_a_receive_is_not_whole),
        AT(receiver, a_message_with_an_unknown_header_ends_its_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
