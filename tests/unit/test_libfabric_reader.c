/* MPICH over libfabric, from captured memory, and states that are made by editing it. */
#include "tests/unit/unit.h"

#include "readers/reader.h"
#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

#define RECEIVES                                                                                   \
    "MPI_COMM_WORLD receives: pending 1/1 tag 11 16 B\n"                                           \
    "MPI_COMM_WORLD receives: pending any/any tag 12 12 B\n"                                       \
    "MPI_COMM_WORLD receives: pending 1/1 tag 13 8 B\n"                                            \
    "MPI_COMM_WORLD receives: pending 1/1 tag 7 4 B\n"
#define MESSAGES                                                                                   \
    "MPI_COMM_WORLD unexpected: pending 1/1 tag 8 8 B\n"                                           \
    "MPI_COMM_WORLD unexpected: pending 1/1 tag 9 2097152 B\n"
#define SEND "reversed sends: pending 0/2 tag 21 -1 B\n"

enum {
    PARTIAL = MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL,
    DRAINED = MPIDBG_PROCESS_INFO_INBOUND_DRAINED,
    PENDING = MPIDBG_PROCESS_INFO_INBOUND_PENDING
};

/* What every receive of MPICH 5 ignores, and where the tcp provider's entry keeps that. */
static const uint64_t MODE_BITS = UINT64_C(24) << 51;
enum { TCP_NUMBER = 128, TCP_TAG = 136, TCP_IGNORE = 144, TCP_PEER = 152 };

static struct fake_process fake;

static void load(const char *name)
{
    char path[80];
    snprintf(path, sizeof path, "libfabric-mpich-%s", name);
    fake_deinit(&fake);
    load_fixture(&fake, path);
}

/* The address of the first copy of these bytes in the capture. */
static mqs_taddr_t find(const void *bytes, size_t size)
{
    for (size_t i = 0; i < fake.region_count; i++) {
        const struct fake_region *region = &fake.regions[i];
        for (size_t at = 0; at + size <= region->size; at++)
            if (memcmp(region->bytes + at, bytes, size) == 0)
                return region->address + at;
    }
    fail_msg("the capture lacks what the test looks for");
    return 0;
}

static mqs_taddr_t find_words(uint64_t first, uint64_t second)
{
    unsigned char bytes[16];
    for (int i = 0; i < 16; i++)
        bytes[i] = (i < 8 ? first : second) >> i % 8 * 8;
    return find(bytes, sizeof bytes);
}

static mqs_taddr_t tcp_receive_with_tag_13(void)
{
    load("5.0-tcp-known-queues");
    return find_words(13, MODE_BITS) - TCP_TAG;
}

static void expect_queues(const char *expected)
{
    char *queues = drive_queues(&fake);
    assert_string_equal(queues, expected);
    free(queues);
}

static void expect(const char *present, const char *absent)
{
    char *queues = drive_queues(&fake);
    if (!strstr(queues, present) || strstr(queues, absent))
        fail_msg("wanted \"%s\" without \"%s\" in:\n%s", present, absent, queues);
    free(queues);
}

struct movement {
    uint64_t progress;
    int flags;
};

static struct movement movement(void)
{
    struct model *model = read_process(&fake.host, DEPTH_QUEUES);
    assert_true(model->has_progress);
    struct movement found = {model->progress, model->flags & (PARTIAL | DRAINED | PENDING)};
    model_release(model);
    return found;
}

/* The operation of the program's with this tag, in any communicator's queue of that class. */
static struct mpidbg_operation_t operation_with(mqs_op_class queue, int tag)
{
    struct model *model = read_process(&fake.host, DEPTH_QUEUES);
    struct mpidbg_operation_t found = {0};
    for (size_t i = 0; i < model->comms.count; i++) {
        const operation_list *list = &model->comms.items[i].queues[queue];
        for (size_t k = 0; k < list->count; k++)
            if (list->items[k].tag == tag && !(list->items[k].flags & MPIDBG_OP_INFO_INTERNAL))
                found = list->items[k];
    }
    model_release(model);
    assert_int_equal(found.tag, tag);
    return found;
}

TEST(each_provider_shows_the_known_queues)
{
    static const struct {
        const char *capture;
        int flags, large_message_flags;
    } cases[] = {
        {"5.0-tcp-known-queues", 0, 0},
        {"5.0-shm-known-queues", DRAINED, MPIDBG_OP_INFO_SENDER_WAITS},
        {"5.0-rxm-known-queues", PARTIAL, MPIDBG_OP_INFO_SENDER_WAITS},
        {"4.1-rxm-known-queues", PARTIAL, MPIDBG_OP_INFO_SENDER_WAITS},
        {"4.1-sockets-known-queues", PARTIAL, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        load(cases[i].capture);
        expect_queues(RECEIVES MESSAGES SEND);
        assert_int_equal(movement().flags, cases[i].flags);
        assert_int_equal(operation_with(mqs_unexpected_messages, 8).flags, 0);
        assert_int_equal(operation_with(mqs_unexpected_messages, 9).flags,
                         cases[i].large_message_flags);
        assert_int_equal(operation_with(mqs_pending_sends, 21).flags, MPIDBG_OP_INFO_SYNCHRONOUS);
    }
}

TEST(a_stalled_connection_cuts_short_only_the_unexpected_queues)
{
    load("4.1-tcp-known-queues");
    expect_queues(RECEIVES MESSAGES "MPI_COMM_WORLD unexpected: ?\n"
                                    "MPI_COMM_SELF unexpected: ?\n" SEND
                                    "reversed unexpected: ?\n");
    assert_int_equal(movement().flags, PARTIAL);
}

TEST(a_large_synchronous_send_shows_once_and_with_its_size)
{
    load("5.0-shm-large-sends");
    expect_queues("MPI_COMM_WORLD receives: pending 0/0 tag 99 4 B\n"
                  "reversed sends: pending 1/0 tag 1 1048576 B\n"
                  "reversed sends: pending 1/0 tag 2 2097152 B\n");
    struct mpidbg_operation_t standard = operation_with(mqs_pending_sends, 1);
    struct mpidbg_operation_t synchronous = operation_with(mqs_pending_sends, 2);
    assert_int_equal(standard.flags, 0);
    assert_int_equal(synchronous.flags, MPIDBG_OP_INFO_SYNCHRONOUS);
    assert_true(standard.sequence > 0 && synchronous.sequence > 0);
    assert_int_not_equal(standard.sequence, synchronous.sequence);
}

static void rename_provider(const char *name)
{
    load("5.0-rxm-known-queues");
    mqs_taddr_t address = find("tcp;ofi_rxm", sizeof "tcp;ofi_rxm");
    for (size_t i = 0; i <= strlen(name); i++)
        fake_poke(&fake, address + i, name[i], 1);
}

TEST(another_provider_is_named_but_never_in_the_targets_words)
{
    rename_provider("cxi");
    expect("? libfabric's cxi provider can match messages in hardware", " B\n");
    rename_provider("psm3");
    expect("? libfabric's psm3 provider keeps its queues", " B\n");
    rename_provider("odd%s");
    expect("? libfabric uses a provider that mpiq does not know", "odd");
    rename_provider("efa;ofi_rxm");
    expect_queues(RECEIVES MESSAGES SEND);
}

TEST(a_matcher_of_another_shape_is_refused)
{
    enum { ITEM_SIZE_FROM_QUEUE = 8208, QUEUE_IN_MATCHER = 104, MATCHER_SIZE = 16576 };
    load("5.0-tcp-known-queues");
    const struct fake_region *matcher = fake.regions;
    while (matcher->size != MATCHER_SIZE)
        assert_true(++matcher < fake.regions + fake.region_count);
    fake_poke(&fake, matcher->address + QUEUE_IN_MATCHER + ITEM_SIZE_FROM_QUEUE, 24, 8);
    expect("? the layout of this build of libfabric's tcp provider is unknown", " B\n");
}

TEST(a_mask_that_fits_no_division_of_the_tag_is_refused)
{
    mqs_taddr_t entry = tcp_receive_with_tag_13();
    fake_poke(&fake, entry + TCP_IGNORE, MODE_BITS >> 11, 8);
    expect("? the way in which this MPICH divides libfabric's tags is unknown", " B\n");
}

TEST(a_list_that_loops_or_holds_a_foreign_entry_is_damaged)
{
    mqs_taddr_t entry = tcp_receive_with_tag_13();
    fake_poke(&fake, entry, entry, 8);
    expect("damaged", " B\n");
    entry = tcp_receive_with_tag_13();
    fake_poke(&fake, entry + TCP_PEER, 2, 8);
    expect("damaged", " B\n");
}

TEST(receives_are_ordered_by_their_numbers_which_count_as_progress)
{
    mqs_taddr_t entry = tcp_receive_with_tag_13();
    uint64_t before = movement().progress;
    fake_poke(&fake, entry + TCP_NUMBER, 1000000, 8);
    expect("tag 7 4 B\nMPI_COMM_WORLD receives: pending 1/1 tag 13 8 B\n", "?");
    uint64_t after = movement().progress;
    fake_poke(&fake, entry + TCP_NUMBER, 1000001, 8);
    assert_true(before != after && after != movement().progress);
}

TEST(a_command_in_the_ring_of_shm_is_pending_and_a_lost_ring_proves_nothing)
{
    enum { RING_SIZE = 136, RING_READ = 64 };
    load("5.0-shm-known-queues");
    struct fake_region *ring = fake.regions;
    while (ring->size != RING_SIZE || memcmp(ring->bytes, ring->bytes + RING_READ, 8) != 0 ||
           memcmp(ring->bytes + 128, "\0\4\0\0\377\3\0\0", 8) != 0)
        assert_true(++ring < fake.regions + fake.region_count);
    uint64_t before = movement().progress;
    fake_poke(&fake, ring->address, ring->bytes[0] + 1, 1);
    assert_int_equal(movement().flags, PENDING);
    assert_int_not_equal(movement().progress, before);
    fake_poke(&fake, ring->address + 128, 0, 4);
    assert_int_equal(movement().flags, PARTIAL);
    expect_queues(RECEIVES MESSAGES SEND);
}

static int tear_down(void **state)
{
    (void)state;
    fake_deinit(&fake);
    return fake_allocator.live != 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_provider_shows_the_known_queues),
        cmocka_unit_test(a_stalled_connection_cuts_short_only_the_unexpected_queues),
        cmocka_unit_test(a_large_synchronous_send_shows_once_and_with_its_size),
        cmocka_unit_test(another_provider_is_named_but_never_in_the_targets_words),
        cmocka_unit_test(a_matcher_of_another_shape_is_refused),
        cmocka_unit_test(a_mask_that_fits_no_division_of_the_tag_is_refused),
        cmocka_unit_test(a_list_that_loops_or_holds_a_foreign_entry_is_damaged),
        cmocka_unit_test(receives_are_ordered_by_their_numbers_which_count_as_progress),
        cmocka_unit_test(a_command_in_the_ring_of_shm_is_pending_and_a_lost_ring_proves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
