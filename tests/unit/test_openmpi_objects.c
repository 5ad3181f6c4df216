/* Open MPI's on-demand objects, in captures of rank 0 of tests/programs/objects.c that are edited
 * into states which a healthy job does not reach. The captures have no heap. */
#include "tests/unit/unit.h"

#include "readers/openmpi/objects.h"
#include "readers/reader.h"
#include "tests/unit/drive_plugin.h"

#include <string.h>

static struct fake_process fake;
static struct target target;
static struct openmpi mpi;
static struct model *model;
static const struct openmpi_layout *const layout = &mpi.opal.layout;

static void read_again(void)
{
    model_release(model);
    model = read_process_with_kinds(&fake.host, ~0U);
    assert_int_equal(model->problem, PROBLEM_NONE);
}

static int set_up(void **state)
{
    load_fixture(&fake, *state);
    mpi = (struct openmpi){.opal.target = &target, .target = &target, .layout = layout};
    model = NULL;
    read_again();
    return target_init(&target, &fake.host) || !openmpi_find_layout(&mpi);
}

static int tear_down(void **state)
{
    (void)state;
    model_release(model);
    target_deinit(&target);
    fake_deinit(&fake);
    return fake_allocator.live != 0;
}

/* As it was before any edit. */
static mqs_taddr_t pointer_at(mqs_taddr_t address)
{
    struct view view = view_at(&target, address, 8);
    return view_pointer(&view, 0);
}

static struct model_object *named(enum mpidbg_object_kind_t kind, const char *name)
{
    for (size_t i = 0; i < model->objects[kind].count; i++) {
        struct model_object *object = &model->objects[kind].items[i];
        if (object->name && strcmp(object->name, name) == 0)
            return object;
    }
    fail_msg("no object is named %s\n", name);
    return NULL;
}

static struct model_object *datatype(mqs_taddr_t handle)
{
    return model_find_object(model, MPIDBG_OBJECT_DATATYPE, handle);
}

static struct model_object *part(const struct model_object *type, size_t index)
{
    assert_true(type->contents.known && index < type->contents.datatypes.count);
    return datatype(type->contents.datatypes.items[index]);
}

static struct model_object *particle(void)
{
    return named(MPIDBG_OBJECT_DATATYPE, "particle");
}

static mqs_taddr_t arguments_of(const struct model_object *type)
{
    return pointer_at(type->handle + layout->datatype.arguments);
}

static void set_first_part(const struct model_object *type, mqs_taddr_t handle)
{
    fake_poke(&fake, pointer_at(arguments_of(type) + layout->type_arguments.parts), handle, 8);
}

TEST(without_the_heap_a_tree_is_whole_and_the_list_is_not)
{
    const struct model_object *members = part(particle(), 0), *pair = part(members, 1);
    assert_int_equal(members->datatype.combiner, MPIDBG_COMBINER_STRUCT);
    assert_int_equal(members->contents.addresses.items[2], 24);
    assert_int_equal(pair->flags, MPIDBG_OBJECT_INFO_FREED_HANDLE);
    assert_string_equal(part(pair, 0)->name, "MPI_FLOAT");
    assert_int_equal(model->objects[MPIDBG_OBJECT_DATATYPE].extent, EXTENT_PARTIAL);
    assert_false(model->capabilities[MPIDBG_OBJECT_DATATYPE] & MPIDBG_OBJECT_CAP_FREED_HANDLE);
}

TEST(a_datatype_that_contains_itself_is_read_once_and_marked)
{
    size_t count = model->objects[MPIDBG_OBJECT_DATATYPE].count;
    set_first_part(part(particle(), 0), particle()->handle);
    read_again();
    assert_true(particle()->contents.is_circular);
    assert_int_equal(model->objects[MPIDBG_OBJECT_DATATYPE].count, count);
}

TEST(a_part_that_is_no_datatype_makes_the_contents_unknown)
{
    set_first_part(particle(), named(MPIDBG_OBJECT_WINDOW, "halo")->handle);
    read_again();
    assert_false(particle()->contents.known);
    assert_int_equal(particle()->datatype.extent, 64);
}

TEST(counts_that_disagree_with_their_arrays_make_the_contents_unknown)
{
    fake_poke(&fake, arguments_of(part(particle(), 0)) + layout->type_arguments.part_count, 3, 4);
    read_again();
    assert_false(part(particle(), 0)->contents.known);
    assert_int_equal(part(particle(), 0)->datatype.combiner, MPIDBG_UNKNOWN);
}

/* A main heap that holds two copies of a datatype, of which one is released, and a thread's heap
 * that holds a third. */
enum { HEAP_SIZE = 0x2000, LIVE = 0x100, RELEASED = 0x400, TOP = 0x1800, ARENA = 0x30 };
enum { ARENA_TOP = 96, ARENA_NEXT = 2160 };
static const mqs_taddr_t main_heap = 0x10000000, thread_heap = 0x20000000, libc = 0x30000000;

static void copy_object(mqs_taddr_t to, mqs_taddr_t from, int size)
{
    for (int offset = 0; offset < size; offset += 8)
        fake_poke(&fake, to + offset, pointer_at(from + offset), 8);
}

static void make_heaps(void)
{
    static const unsigned char zeros[HEAP_SIZE];
    const mqs_taddr_t main_arena = libc + 0x1e0, original = part(particle(), 0)->handle;
    fake_map(&fake, main_heap, zeros, HEAP_SIZE);
    fake_map(&fake, thread_heap, zeros, HEAP_SIZE);
    fake_map(&fake, libc, zeros, HEAP_SIZE);
    fake_define(&fake, "_IO_2_1_stdin_", libc);
    fake_define(&fake, "__curbrk", libc + 0x1000);
    fake_poke(&fake, libc + 0x1000, main_heap + HEAP_SIZE, 8);
    fake_poke(&fake, main_arena + ARENA_TOP, main_heap + TOP, 8);
    fake_poke(&fake, main_heap + TOP + 8, (HEAP_SIZE - TOP) | 1, 8);
    fake_poke(&fake, main_arena + ARENA_NEXT, thread_heap + ARENA, 8);
    fake_poke(&fake, thread_heap, thread_heap + ARENA, 8);
    fake_poke(&fake, thread_heap + 16, HEAP_SIZE, 8);
    fake_poke(&fake, thread_heap + ARENA + ARENA_TOP, thread_heap + TOP, 8);
    fake_poke(&fake, thread_heap + ARENA + ARENA_NEXT, main_arena, 8);

    copy_object(main_heap + LIVE, original, layout->datatype.size);
    copy_object(main_heap + RELEASED, original, layout->datatype.size);
    fake_poke(&fake, main_heap + RELEASED + layout->object.references, 0, 4);
    copy_object(thread_heap + 0x1000, original, layout->datatype.size);
}

static void move_world_group_into_heap(void)
{
    mqs_taddr_t world = opal_array_item(&mpi.comm_table, 0), moved = main_heap + 0x800;
    copy_object(moved, pointer_at(world + layout->comm.local_group), layout->group.size);
    fake_poke(&fake, world + layout->comm.local_group, moved, 8);
    fake_poke(&fake, world + layout->comm.remote_group, moved, 8);
}

static void expect_datatypes(enum extent extent)
{
    read_again();
    assert_non_null(datatype(main_heap + LIVE));
    assert_null(datatype(main_heap + RELEASED));
    assert_int_equal(model->objects[MPIDBG_OBJECT_DATATYPE].extent, extent);
}

TEST(datatypes_are_found_in_every_heap)
{
    make_heaps();
    move_world_group_into_heap();
    expect_datatypes(EXTENT_WHOLE);
    assert_non_null(datatype(thread_heap + 0x1000));
}

TEST(with_another_allocator_the_list_is_partial)
{
    make_heaps();
    expect_datatypes(EXTENT_PARTIAL);
}

TEST(arenas_that_form_no_ring_make_the_list_partial)
{
    make_heaps();
    move_world_group_into_heap();
    fake_poke(&fake, thread_heap + ARENA + ARENA_NEXT, thread_heap + ARENA, 8);
    expect_datatypes(EXTENT_PARTIAL);
}

TEST(an_arena_with_a_second_heap_makes_the_list_partial)
{
    make_heaps();
    move_world_group_into_heap();
    fake_poke(&fake, thread_heap + ARENA + ARENA_TOP, thread_heap + (64 << 20), 8);
    expect_datatypes(EXTENT_PARTIAL);
}

static struct model_object *at_place(enum mpidbg_object_kind_t kind, int fortran_handle)
{
    for (size_t i = 0; i < model->objects[kind].count; i++)
        if (model->objects[kind].items[i].fortran_handle == fortran_handle)
            return &model->objects[kind].items[i];
    return NULL;
}

enum { FIRST_INFO = 2, FIRST_MESSAGE = 2, FIRST_OP = 15 };

TEST(an_info_whose_entries_loop_is_cut_short)
{
    mqs_taddr_t info = at_place(MPIDBG_OBJECT_INFO, FIRST_INFO)->handle;
    mqs_taddr_t first = pointer_at(info + layout->list.sentinel + layout->list_item.next);
    fake_poke(&fake, first + layout->list_item.next, first, 8);
    read_again();
    const struct model_object *found = at_place(MPIDBG_OBJECT_INFO, FIRST_INFO);
    assert_int_equal(found->info.extent, EXTENT_PARTIAL);
    assert_string_equal(found->info.items[0].key, "striping_factor");
}

TEST(an_object_of_another_class_makes_its_list_partial)
{
    mqs_taddr_t op = at_place(MPIDBG_OBJECT_OP, FIRST_OP)->handle;
    mqs_taddr_t other_class = pointer_at(particle()->handle + layout->object.class_);
    assert_int_equal(model->objects[MPIDBG_OBJECT_OP].extent, EXTENT_WHOLE);
    fake_poke(&fake, op + layout->object.class_, other_class, 8);
    read_again();
    assert_null(at_place(MPIDBG_OBJECT_OP, FIRST_OP));
    assert_int_equal(model->objects[MPIDBG_OBJECT_OP].extent, EXTENT_PARTIAL);
}

TEST(a_message_whose_probe_has_not_matched_is_not_listed)
{
    mqs_taddr_t message = at_place(MPIDBG_OBJECT_MESSAGE, FIRST_MESSAGE)->handle;
    mqs_taddr_t probe = pointer_at(message + layout->message.request);
    fake_poke(&fake, probe + layout->request.status + layout->status.source, UINT32_MAX, 4);
    read_again();
    assert_null(model_find_object(model, MPIDBG_OBJECT_MESSAGE, message));
    assert_int_equal(model->objects[MPIDBG_OBJECT_MESSAGE].extent, EXTENT_WHOLE);
}

TEST(a_view_that_disagrees_with_itself_is_unknown)
{
    const struct model_object *file = named(MPIDBG_OBJECT_FILE, "results");
    assert_int_equal(file->file.position, 11);
    assert_int_equal(datatype(file->file.filetype)->datatype.combiner, MPIDBG_COMBINER_VECTOR);
    mqs_taddr_t data = pointer_at(file->handle + layout->file.data);
    fake_poke(&fake, data + layout->ompio_view.etype_bytes, 3, 8);
    read_again();
    file = named(MPIDBG_OBJECT_FILE, "results");
    assert_int_equal(file->file.position, MPIDBG_UNKNOWN);
    assert_int_equal(file->file.mode, MPIDBG_FILE_MODE_CREATE | MPIDBG_FILE_MODE_RDWR);
    assert_false(model->capabilities[MPIDBG_OBJECT_FILE] & MPIDBG_OBJECT_CAP_STATE);
}

TEST(a_window_of_an_unknown_component_has_memory_and_no_epochs)
{
    const struct model_object *window = named(MPIDBG_OBJECT_WINDOW, "halo");
    assert_int_equal(window->window.epochs, MPIDBG_EPOCH_LOCK);
    fake_poke(&fake, target_symbol(&target, "ompi_osc_rdma_sync_t_class") + layout->class_.name, 0,
              8);
    read_again();
    window = named(MPIDBG_OBJECT_WINDOW, "halo");
    assert_int_equal(window->window.bytes, 64);
    assert_int_equal(window->window.epochs, MPIDBG_UNKNOWN);
    assert_int_equal(window->locks.extent, EXTENT_UNKNOWN);
}

#define ON(test, capture)                                                                          \
    cmocka_unit_test_prestate_setup_teardown(test, set_up, tear_down, (void *)(capture))
#define CASE(test) ON(test, "openmpi-4.1-objects"), ON(test, "openmpi-5.0-objects")

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(without_the_heap_a_tree_is_whole_and_the_list_is_not),
        CASE(a_datatype_that_contains_itself_is_read_once_and_marked),
        CASE(a_part_that_is_no_datatype_makes_the_contents_unknown),
        CASE(counts_that_disagree_with_their_arrays_make_the_contents_unknown),
        CASE(datatypes_are_found_in_every_heap),
        CASE(with_another_allocator_the_list_is_partial),
        CASE(arenas_that_form_no_ring_make_the_list_partial),
        CASE(an_arena_with_a_second_heap_makes_the_list_partial),
        CASE(an_info_whose_entries_loop_is_cut_short),
        CASE(an_object_of_another_class_makes_its_list_partial),
        CASE(a_message_whose_probe_has_not_matched_is_not_listed),
        CASE(a_view_that_disagrees_with_itself_is_unknown),
        CASE(a_window_of_an_unknown_component_has_memory_and_no_epochs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
