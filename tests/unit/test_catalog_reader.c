/* The registry's catalog, in a capture of tests/programs/objects.c under the recorder alone. */
#include "tests/unit/unit.h"

#include "readers/registry/reading.h"
#include "tests/unit/drive_plugin.h"

#include <string.h>

/* The handles that the program printed. */
#define INT 0x4c000405
#define VECTOR 0x8c000005
#define CONTIGUOUS 0x8c000006
#define PAIR 0xcc000005
#define STRUCT 0xcc000006
#define PARTICLE 0xcc000007
#define SOME_GROUP 0x88000002
#define SOME_INFO 0x9c000000
#define HALO 0xa0000000

static struct fake_process fake;
static struct target target;
static struct reading opened;
static const struct registry_layout *const layout = &opened.layout;
static struct model *model;

static void read_model(void)
{
    model_release(model);
    model = read_process_with_kinds(&fake.host, ~0U);
    assert_non_null(model);
}

static void load(const char *name)
{
    const char *reason;
    load_fixture(&fake, name);
    opened = (struct reading){.target = &target, .depth = DEPTH_ALL};
    assert_int_equal(target_init(&target, &fake.host), PROBLEM_NONE);
    assert_int_equal(registry_open(&opened, &reason), PROBLEM_NONE);
}

static int set_up(void **state)
{
    (void)state;
    load("registry-1-mpich-objects");
    return 0;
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

static mqs_taddr_t word_at(mqs_taddr_t address)
{
    struct view view = view_at(&target, address, 8);
    return view_pointer(&view, 0);
}

static mqs_taddr_t record_of(int kind, mqs_taddr_t handle)
{
    int list = layout->catalog.objects + kind * layout->list.record_size;
    mqs_taddr_t record = word_at(opened.catalog + list);
    while (record && word_at(record + layout->object.handle) != handle)
        record = word_at(record);
    assert_true(record);
    return record;
}

static const struct model_object *found(int kind, mqs_taddr_t handle)
{
    const struct model_object *object = model_find_object(model, kind, handle);
    assert_non_null(object);
    return object;
}

static const struct model_object *datatype(mqs_taddr_t handle)
{
    return found(MPIDBG_OBJECT_DATATYPE, handle);
}

TEST(every_kind_is_listed_whole)
{
    read_model();
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < MODEL_OBJECT_KINDS; kind++) {
        assert_int_equal(model->objects[kind].extent, EXTENT_WHOLE);
        assert_true(model->objects[kind].count >= 2); /* the null handle, and the program's */
    }
    const struct model_contents *contents = &datatype(VECTOR)->contents;
    assert_int_equal(contents->integers.count, 3);
    assert_memory_equal(contents->integers.items, ((int64_t[]){4, 2, 8}), 3 * sizeof(int64_t));
    assert_int_equal(contents->datatypes.items[0], INT);
    assert_int_equal(datatype(PAIR)->flags, MPIDBG_OBJECT_INFO_FREED_HANDLE);
    const struct model_object *window = found(MPIDBG_OBJECT_WINDOW, HALO);
    assert_true(window->members.count == 3 && window->window.comm == 0x44000000);
    assert_true(window->locks.count == 1 && window->locks.items->lock == MPIDBG_LOCK_EXCLUSIVE);
}

TEST(a_queue_describes_an_unnamed_datatype_without_reading_the_catalog)
{
    fake_poke(&fake, opened.root.address + layout->links.registry_catalog, 0xdeadbeef000, 8);
    model = read_process(&fake.host, DEPTH_QUEUES);
    const struct mpidbg_operation_t *receive =
        model_find_comm(model, 0x44000000)->queues[mqs_pending_receives].items;
    assert_string_equal(receive->datatype, "vector of 4 x 2 MPI_INT");
    assert_true(receive->flags & MPIDBG_OP_INFO_DATATYPE_DESCRIBED && !model->problem);
}

TEST(a_datatype_that_contains_itself_is_marked_with_those_that_contain_it)
{
    mqs_taddr_t pair = record_of(MPIDBG_OBJECT_DATATYPE, PAIR);
    fake_poke(&fake, word_at(pair + layout->datatype.parts),
              record_of(MPIDBG_OBJECT_DATATYPE, STRUCT), 8);
    read_model();
    assert_true(datatype(PAIR)->contents.is_circular && datatype(PARTICLE)->contents.is_circular);
    assert_false(datatype(VECTOR)->contents.is_circular);
}

TEST(a_part_that_is_not_listed_leaves_the_contents_unknown)
{
    mqs_taddr_t vector = record_of(MPIDBG_OBJECT_DATATYPE, VECTOR);
    fake_poke(&fake, word_at(vector + layout->datatype.parts),
              record_of(MPIDBG_OBJECT_GROUP, SOME_GROUP), 8);
    read_model();
    assert_false(datatype(VECTOR)->contents.known);
    assert_int_equal(datatype(VECTOR)->datatype.size, 32);
}

TEST(a_part_whose_handle_has_gone_to_another_is_not_found_by_it)
{
    mqs_taddr_t vector = record_of(MPIDBG_OBJECT_DATATYPE, VECTOR);
    fake_poke(&fake, vector + layout->object.flags, MPIDBG_OBJECT_INFO_FREED_OBJECT, 4);
    read_model();
    assert_null(model_find_object(model, MPIDBG_OBJECT_DATATYPE, VECTOR));
    assert_int_equal(datatype(datatype(CONTIGUOUS)->contents.datatypes.items[0])->datatype.size,
                     32);
}

TEST(a_list_that_runs_into_another_or_loops_is_partial_and_the_queues_stay_sound)
{
    mqs_taddr_t group = record_of(MPIDBG_OBJECT_GROUP, SOME_GROUP);
    mqs_taddr_t pair = word_at(record_of(MPIDBG_OBJECT_INFO, SOME_INFO) + layout->info.pairs);
    fake_poke(&fake, group, record_of(MPIDBG_OBJECT_DATATYPE, VECTOR), 8);
    fake_poke(&fake, pair, pair, 8);
    read_model();
    assert_int_equal(model->objects[MPIDBG_OBJECT_GROUP].extent, EXTENT_PARTIAL);
    assert_null(model_find_object(model, MPIDBG_OBJECT_GROUP, VECTOR));
    const struct model_object *info = found(MPIDBG_OBJECT_INFO, SOME_INFO);
    assert_true(info->info.extent == EXTENT_PARTIAL && info->info.count == 1);
    assert_int_equal(model->problem, PROBLEM_NONE);
}

TEST(locks_that_are_changing_and_members_outside_the_job_are_unknown)
{
    fake_poke(&fake, record_of(MPIDBG_OBJECT_WINDOW, HALO) + layout->window.lock_count,
              (uint32_t)MPIDBG_UNKNOWN, 4);
    mqs_taddr_t members = record_of(MPIDBG_OBJECT_GROUP, SOME_GROUP) + layout->group_object.members;
    fake_poke(&fake, members + layout->group.first, 3, 4);
    read_model();
    assert_int_equal(found(MPIDBG_OBJECT_WINDOW, HALO)->locks.extent, EXTENT_UNKNOWN);
    assert_int_equal(found(MPIDBG_OBJECT_GROUP, SOME_GROUP)->members.extent, EXTENT_UNKNOWN);
}

TEST(a_failed_fetch_never_shortens_a_list_unnoticed)
{
    size_t counts[MODEL_OBJECT_KINDS];
    fake.fetches = 0;
    read_model();
    for (int kind = 0; kind < MODEL_OBJECT_KINDS; kind++)
        counts[kind] = model->objects[kind].count;
    for (long failing = fake.fetches; failing > 0; failing--) {
        fake.fetches = 0;
        fake.failing_fetch = failing;
        read_model();
        for (int kind = 0; kind < MODEL_OBJECT_KINDS; kind++)
            if (model->objects[kind].extent == EXTENT_WHOLE)
                assert_int_equal(model->objects[kind].count, counts[kind]);
        const struct model_object *info = model_find_object(model, MPIDBG_OBJECT_INFO, SOME_INFO);
        assert_true(!info || info->info.count == 2 || info->info.extent != EXTENT_WHOLE);
    }
}

TEST(a_runtime_without_a_catalog_has_its_windows_and_files_and_claims_no_more)
{
    load("registry-1-mpich-tour");
    read_model();
    const object_list *windows = &model->objects[MPIDBG_OBJECT_WINDOW];
    assert_true(windows->extent == EXTENT_WHOLE && windows->count == 1);
    assert_string_equal(windows->items->name, "cells");
    assert_true(windows->items->members.count == 4 && windows->items->window.bytes < 0);
    assert_false(model->capabilities[MPIDBG_OBJECT_WINDOW] & MPIDBG_OBJECT_CAP_CONTENTS);
    assert_string_equal(model->objects[MPIDBG_OBJECT_FILE].items->name, "tour.tmp");
    assert_int_equal(model->objects[MPIDBG_OBJECT_DATATYPE].extent, EXTENT_UNKNOWN);
    assert_int_equal(model->capabilities[MPIDBG_OBJECT_DATATYPE], 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_kind_is_listed_whole),
        CASE(a_queue_describes_an_unnamed_datatype_without_reading_the_catalog),
        CASE(a_datatype_that_contains_itself_is_marked_with_those_that_contain_it),
        CASE(a_part_that_is_not_listed_leaves_the_contents_unknown),
        CASE(a_part_whose_handle_has_gone_to_another_is_not_found_by_it),
        CASE(a_list_that_runs_into_another_or_loops_is_partial_and_the_queues_stay_sound),
        CASE(locks_that_are_changing_and_members_outside_the_job_are_unknown),
        CASE(a_failed_fetch_never_shortens_a_list_unnoticed),
        cmocka_unit_test_teardown(
            a_runtime_without_a_catalog_has_its_windows_and_files_and_claims_no_more, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
