/* States of Open MPI that a job on one host does not reach, made by editing captured memory. */
#include "tests/unit/unit.h"

#include "readers/openmpi/openmpi.h"
#include "readers/reader.h"
#include "tests/unit/drive_plugin.h"

#include <stdlib.h>
#include <string.h>

static struct fake_process fake;
static struct target target;
static struct openmpi mpi;
static const struct openmpi_layout *const layout = &mpi.opal.layout;

static int set_up(void **state)
{
    (void)state;
    load_fixture(&fake, "openmpi-4.1-known-queues");
    mpi = (struct openmpi){.opal.target = &target, .target = &target, .layout = layout};
    return target_init(&target, &fake.host) || !openmpi_find_layout(&mpi);
}

static int tear_down(void **state)
{
    (void)state;
    target_deinit(&target);
    fake_deinit(&fake);
    return fake_allocator.live != 0;
}

static mqs_taddr_t pointer_at(mqs_taddr_t address)
{
    struct view view = view_at(&target, address, 8);
    return view_pointer(&view, 0);
}

static mqs_taddr_t comm_at(size_t index)
{
    return opal_array_item(&mpi.comm_table, index);
}

/* ob1's state for rank 1 on MPI_COMM_WORLD. */
static mqs_taddr_t peer_1(void)
{
    mqs_taddr_t matching = pointer_at(comm_at(0) + layout->comm.pml);
    return pointer_at(pointer_at(matching + layout->ob1_comm.peers) + 8);
}

static mqs_taddr_t after(mqs_taddr_t item)
{
    return pointer_at(item + layout->list_item.next);
}

static void expect(const char *present, const char *absent)
{
    char *queues = drive_queues(&fake);
    if (!strstr(queues, present) || strstr(queues, absent))
        fail_msg("wanted \"%s\" without \"%s\" in:\n%s", present, absent, queues);
    free(queues);
}

static void set_pml(const char *name)
{
    mqs_taddr_t component = target_symbol(&target, "mca_pml_base_selected_component");
    for (size_t i = 0; i <= strlen(name); i++)
        fake_poke(&fake, component + layout->component.name + i, name[i], 1);
}

TEST(a_peer_that_was_never_contacted_has_its_world_rank)
{
    mqs_taddr_t group = pointer_at(comm_at(3) + layout->comm.local_group);
    mqs_taddr_t procs = pointer_at(group + layout->group.procs);
    uint64_t job = (uint32_t)pointer_at(pointer_at(procs + 16) + layout->proc.name);
    uint64_t packed_job = (job & 0xffff0000) | (job & 0x7fff) << 1 | 1;
    fake_poke(&fake, procs, UINT64_C(1) << 32 | packed_job, 8);
    expect("reversed sends: pending 0/1 tag 21", "?");

    fake_poke(&fake, procs, UINT64_C(1) << 32 | (packed_job + 2), 8); /* of a spawned job */
    struct model *model = read_process(&fake.host, DEPTH_QUEUES);
    assert_int_equal(model_find_comm(model, comm_at(3))->group.items[0], MPIDBG_UNKNOWN);
    model_release(model);
}

TEST(a_message_that_overtook_another_is_listed_after_those_in_order)
{
    mqs_taddr_t list = peer_1() + layout->ob1_peer.unexpected, end = list + layout->list.sentinel;
    mqs_taddr_t first = after(end), second = after(first);
    fake_poke(&fake, first + layout->list_item.next, end, 8);
    fake_poke(&fake, list + layout->list.length, 1, 8);
    fake_poke(&fake, second + layout->list_item.next, second, 8);
    fake_poke(&fake, second + layout->ob1_fragment.run, 0, 8);
    fake_poke(&fake, peer_1() + layout->ob1_peer.out_of_order, second, 8);
    expect("tag 8 8 B\nMPI_COMM_WORLD unexpected: pending 1/1 tag 9 2097152 B\n", "?");
}

TEST(a_list_that_loops_gives_each_message_once_and_says_that_it_is_damaged)
{
    mqs_taddr_t first = after(peer_1() + layout->ob1_peer.unexpected + layout->list.sentinel);
    fake_poke(&fake, after(first) + layout->list_item.next, first, 8);
    expect("tag 8 8 B\nMPI_COMM_WORLD unexpected: pending 1/1 tag 9 2097152 B\n"
           "MPI_COMM_WORLD unexpected: ?\nreversed sends: pending",
           "receives: ?");
}

TEST(an_unreadable_queue_is_not_empty)
{
    fake_poke(&fake,
              peer_1() + layout->ob1_peer.unexpected + layout->list.sentinel +
                  layout->list_item.next,
              0xdead0000, 8);
    expect("tag 7 4 B\nMPI_COMM_WORLD unexpected: ?\n", "tag 8");
}

TEST(receives_keep_their_order_when_the_counter_wraps)
{
    struct model *model = read_process(&fake.host, DEPTH_QUEUES);
    const operation_list *receives = &model->comms.items[0].queues[mqs_pending_receives];
    for (uint32_t i = 0; i < 4; i++)
        fake_poke(&fake, receives->items[i].request + layout->pml_request.sequence, i - 2, 8);
    fake_poke(&fake, pointer_at(comm_at(0) + layout->comm.pml) + layout->ob1_comm.posted_count, 2,
              4);
    model_release(model);
    expect("any/any tag 12 12 B\nMPI_COMM_WORLD receives: pending 1/1 tag 13", "?");
}

TEST(an_unterminated_name_is_cut)
{
    for (int i = 0; i < OPENMPI_NAME_WIDTH; i++)
        fake_poke(&fake, comm_at(3) + layout->comm.name + i, 'n', 1);
    expect("nnnn sends: pending 0/2", "?");
}

TEST(other_messaging_layers_are_named)
{
    set_pml("ucx");
    expect("? Open MPI runs over UCX", "receives");
    set_pml("cm");
    expect("? Open MPI uses its CM layer", "receives");
}

TEST(a_class_of_another_size_is_an_unknown_build)
{
    mqs_taddr_t class_ = pointer_at(comm_at(0) + layout->object.class_);
    fake_poke(&fake, class_ + layout->class_.instance_size, layout->comm.size + 8, 8);
    expect("? no known layout fits this Open MPI", "receives");
}

TEST(another_release_series_is_an_unknown_build)
{
    mqs_taddr_t component = target_symbol(&target, "mca_pml_base_selected_component");
    fake_poke(&fake, component + layout->component.minor, 0, 4);
    expect("? no known layout fits this Open MPI", "receives");
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_peer_that_was_never_contacted_has_its_world_rank),
        CASE(a_message_that_overtook_another_is_listed_after_those_in_order),
        CASE(a_list_that_loops_gives_each_message_once_and_says_that_it_is_damaged),
        CASE(an_unreadable_queue_is_not_empty),
        CASE(receives_keep_their_order_when_the_counter_wraps),
        CASE(an_unterminated_name_is_cut),
        CASE(other_messaging_layers_are_named),
        CASE(a_class_of_another_size_is_an_unknown_build),
        CASE(another_release_series_is_an_unknown_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
