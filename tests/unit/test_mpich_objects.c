/* MPICH's datatypes, groups, ops, infos, windows, files, sessions and messages, on captures of rank
 * 0 of objects.c: as they are, with fetches that fail, and edited into damage. */
#include "tests/unit/unit.h"

#include "readers/mpich/objects.h"
#include "readers/reader.h"
#include "tests/unit/drive_plugin.h"

#include <string.h>

static const char *const captures[] = {"mpich-4.0-objects", "mpich-5.0-objects"};

static struct fake_process fake;
static struct target target;
static struct model *model;
static struct mpich mpi;

static struct model *read_again(void)
{
    model_release(model);
    model = read_process_with_kinds(&fake.host, ~0U);
    assert_non_null(model);
    return model;
}

static void load(const char *name)
{
    load_fixture(&fake, name);
    assert_int_equal(target_init(&target, &fake.host), PROBLEM_NONE);
    mpi = (struct mpich){.target = &target};
    assert_int_equal(mpich_find_layout(&mpi), PROBLEM_NONE);
    read_again();
}

static void unload(void)
{
    model_release(model);
    model = NULL;
    target_deinit(&target);
    fake_deinit(&fake);
    assert_int_equal(fake_allocator.live, 0);
}

static void on_each_capture(void (*check)(void))
{
    for (size_t i = 0; i < sizeof captures / sizeof *captures; i++) {
        load(captures[i]);
        check();
        unload();
    }
}

static struct model_object *named(enum mpidbg_object_kind_t kind, const char *name)
{
    for (size_t i = 0; i < model->objects[kind].count; i++) {
        struct model_object *object = &model->objects[kind].items[i];
        if (object->name && strcmp(object->name, name) == 0)
            return object;
    }
    fail_msg("nothing is named %s", name);
    return NULL;
}

static mqs_taddr_t pointer_at(mqs_taddr_t address)
{
    struct view view = view_at(&target, address, 8);
    return view_pointer(&view, 0);
}

static mqs_taddr_t address_of(const char *pool, enum mpich_kind kind, mqs_taddr_t handle)
{
    struct view view = mpich_object(&mpi, mpich_find_pool(&mpi, pool, kind, 0), handle);
    assert_int_equal(view.error, PROBLEM_NONE);
    return view.address;
}

static mqs_taddr_t contents_of(mqs_taddr_t datatype)
{
    enum { CONTENTS = 232 };
    return pointer_at(address_of("MPIR_Datatype_mem", MPICH_DATATYPE, datatype) + CONTENTS);
}

static void check_intact(void)
{
    assert_int_equal(model->problem, PROBLEM_NONE);
    for (int kind = MPIDBG_OBJECT_WINDOW; kind < MODEL_OBJECT_KINDS; kind++) {
        bool is_listed = kind != MPIDBG_OBJECT_FILE;
        assert_int_equal(model->objects[kind].extent, is_listed ? EXTENT_WHOLE : EXTENT_UNKNOWN);
        assert_int_equal(model->capabilities[kind] & MPIDBG_OBJECT_CAP_BASIC, is_listed);
    }
    const struct model_object *particle = named(MPIDBG_OBJECT_DATATYPE, "particle");
    assert_int_equal(particle->datatype.combiner, MPIDBG_COMBINER_RESIZED);
    assert_int_equal(particle->datatype.lower_bound, -8);
    const struct model_object *whole =
        model_find_object(model, MPIDBG_OBJECT_DATATYPE, particle->contents.datatypes.items[0]);
    const mqs_taddr_t *parts = whole->contents.datatypes.items;
    assert_int_equal(parts[0], named(MPIDBG_OBJECT_DATATYPE, "MPI_DOUBLE")->handle);
    assert_int_equal(model_find_object(model, MPIDBG_OBJECT_DATATYPE, parts[1])->flags,
                     MPIDBG_OBJECT_INFO_FREED_HANDLE);

    static const int epochs[] = {MPIDBG_EPOCH_LOCK,
                                 MPIDBG_EPOCH_LOCK,
                                 MPIDBG_EPOCH_LOCK_ALL,
                                 MPIDBG_EPOCH_ACCESS | MPIDBG_EPOCH_EXPOSURE,
                                 0,
                                 MPIDBG_EPOCH_FENCE};
    const struct model_object *windows = named(MPIDBG_OBJECT_WINDOW, "halo");
    for (size_t i = 0; i < sizeof epochs / sizeof *epochs; i++) {
        assert_int_equal(windows[i].window.epochs, epochs[i]);
        assert_int_equal(windows[i].locks.extent, EXTENT_WHOLE);
    }
    assert_int_equal(named(MPIDBG_OBJECT_FILE, "results")->members.items[0], 2);
}

TEST(each_build_shows_every_kind)
{
    on_each_capture(check_intact);
}

#define SAME_OR(member, unknown) assert_true(now->member == was->member || now->member == (unknown))
#define SAME_OR_UNKNOWN_LIST(list)                                                                 \
    assert_true(now->list.extent != EXTENT_WHOLE || now->list.count == was->list.count)

static void expect_same_or_unknown(int kind, const struct model_object *now,
                                   const struct model_object *was)
{
    assert_true(!now->name || strcmp(now->name, was->name) == 0);
    assert_int_equal(now->flags & ~was->flags, 0);
    SAME_OR_UNKNOWN_LIST(members);
    if (kind == MPIDBG_OBJECT_DATATYPE) {
        SAME_OR(datatype.size, MPIDBG_UNKNOWN);
        SAME_OR(datatype.combiner, MPIDBG_UNKNOWN);
        assert_true(!now->contents.known ||
                    (now->contents.datatypes.count == was->contents.datatypes.count &&
                     now->contents.integers.count == was->contents.integers.count));
    } else if (kind == MPIDBG_OBJECT_INFO) {
        SAME_OR_UNKNOWN_LIST(info);
    } else if (kind == MPIDBG_OBJECT_WINDOW) {
        SAME_OR(window.errhandler, 0);
        SAME_OR(window.epochs, MPIDBG_UNKNOWN);
        SAME_OR_UNKNOWN_LIST(locks);
    } else if (kind == MPIDBG_OBJECT_SESSION) {
        SAME_OR(session.errhandler, 0);
        SAME_OR(session.thread_level, MPIDBG_UNKNOWN);
    } else if (kind == MPIDBG_OBJECT_MESSAGE) {
        SAME_OR(message.source, MPIDBG_UNKNOWN);
        SAME_OR(message.tag, MPIDBG_UNKNOWN);
        SAME_OR(message.bytes, MPIDBG_UNKNOWN);
    }
}

static void fail_each_fetch(void)
{
    struct model *intact = model;
    model = NULL;
    long fetches = fake.fetches;
    assert_true(fetches > 100);
    for (fake.failing_fetch = 1; fake.failing_fetch <= fetches; fake.failing_fetch++) {
        fake.fetches = 0;
        read_again();
        for (int kind = MPIDBG_OBJECT_WINDOW; kind < MODEL_OBJECT_KINDS; kind++) {
            const object_list *objects = &model->objects[kind];
            if (objects->extent == EXTENT_WHOLE)
                assert_int_equal(objects->count, intact->objects[kind].count);
            for (size_t i = 0; i < objects->count; i++) {
                struct model_object *was =
                    model_find_object(intact, kind, objects->items[i].handle);
                assert_non_null(was);
                expect_same_or_unknown(kind, &objects->items[i], was);
            }
        }
    }
    model_release(intact);
}

TEST(fetch_that_fails_invents_nothing_and_loses_nothing_in_silence)
{
    on_each_capture(fail_each_fetch);
}

static void damage_contents(void)
{
    enum { INTEGER_COUNT = 8, FIRST_PART = 48, NO_DATATYPE = 0x4c000fff };
    mqs_taddr_t handle = named(MPIDBG_OBJECT_DATATYPE, "particle")->handle;
    mqs_taddr_t contents = contents_of(handle);
    fake_poke(&fake, contents + FIRST_PART, handle, 4);
    read_again();
    assert_true(named(MPIDBG_OBJECT_DATATYPE, "particle")->contents.is_circular);
    fake_poke(&fake, contents + FIRST_PART, NO_DATATYPE, 4);
    read_again();
    assert_false(named(MPIDBG_OBJECT_DATATYPE, "particle")->contents.known);
    fake_poke(&fake, contents + INTEGER_COUNT, INT64_MAX, 8);
    read_again();
    assert_int_equal(named(MPIDBG_OBJECT_DATATYPE, "particle")->datatype.combiner, MPIDBG_UNKNOWN);
    assert_int_equal(named(MPIDBG_OBJECT_DATATYPE, "particle")->datatype.size, 35);
    assert_int_equal(model->problem, PROBLEM_NONE);
}

TEST(damaged_contents_are_marked_or_unknown)
{
    on_each_capture(damage_contents);
}

static void damage_free_list(void)
{
    enum { NEXT_FREE = 8 };
    size_t count = model->objects[MPIDBG_OBJECT_DATATYPE].count;
    mqs_taddr_t first = pointer_at(mpich_find_pool(&mpi, "MPIR_Datatype_mem", MPICH_DATATYPE, 0));
    /* MPICH frees its own copies of datatypes so. */
    fake_poke(&fake, first + MPICH_OBJECT_REFERENCES, 1, 4);
    assert_int_equal(read_again()->objects[MPIDBG_OBJECT_DATATYPE].count, count);
    assert_int_equal(model->objects[MPIDBG_OBJECT_DATATYPE].extent, EXTENT_WHOLE);
    for (mqs_taddr_t next = 0; next <= first; next += first) {
        fake_poke(&fake, first + NEXT_FREE, next, 8);
        assert_int_equal(read_again()->objects[MPIDBG_OBJECT_DATATYPE].extent, EXTENT_PARTIAL);
        assert_true(model->objects[MPIDBG_OBJECT_DATATYPE].count < count);
    }
}

TEST(free_list_decides_what_is_live_and_is_not_believed_if_it_ends_early_or_loops)
{
    on_each_capture(damage_free_list);
}

TEST(info_whose_list_loops_has_unknown_pairs)
{
    enum { NEXT = 8, FIRST_OF_THE_PROGRAM = 2 };
    load("mpich-4.0-objects");
    const struct model_object *info =
        &model->objects[MPIDBG_OBJECT_INFO].items[FIRST_OF_THE_PROGRAM];
    mqs_taddr_t handle = info->handle;
    assert_string_equal(info->info.items[0].key, "striping_factor");
    mqs_taddr_t pair = pointer_at(address_of("MPIR_Info_mem", MPICH_INFO, handle) + NEXT);
    fake_poke(&fake, pair + NEXT, pair, 8);
    info = model_find_object(read_again(), MPIDBG_OBJECT_INFO, handle);
    assert_int_equal(info->info.extent, EXTENT_UNKNOWN);
    unload();
}

TEST(window_whose_targets_loop_has_unknown_locks)
{
    enum { TARGETS = 408, NEXT_TARGET = 48 };
    load("mpich-5.0-objects");
    mqs_taddr_t window =
        address_of("MPIR_Win_mem", MPICH_WINDOW, named(MPIDBG_OBJECT_WINDOW, "halo")->handle);
    mqs_taddr_t first = pointer_at(window + mpich_offset_after_mutex(&mpi) + TARGETS);
    fake_poke(&fake, first + NEXT_TARGET, first, 8);
    read_again();
    assert_int_equal(named(MPIDBG_OBJECT_WINDOW, "halo")->locks.extent, EXTENT_UNKNOWN);
    assert_int_equal(named(MPIDBG_OBJECT_WINDOW, "halo")->window.epochs, MPIDBG_EPOCH_LOCK);
    unload();
}

TEST(aarch64_has_a_longer_mutex_and_the_same_datatypes)
{
    load("aarch64-mpich-4.0-known-queues");
    assert_int_equal(mpich_offset_after_mutex(&mpi), 72);
    assert_int_equal(model->objects[MPIDBG_OBJECT_DATATYPE].extent, EXTENT_WHOLE);
    assert_int_equal(named(MPIDBG_OBJECT_DATATYPE, "MPI_DOUBLE_INT")->datatype.extent, 16);
    unload();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_build_shows_every_kind),
        cmocka_unit_test(fetch_that_fails_invents_nothing_and_loses_nothing_in_silence),
        cmocka_unit_test(damaged_contents_are_marked_or_unknown),
        cmocka_unit_test(
            free_list_decides_what_is_live_and_is_not_believed_if_it_ends_early_or_loops),
        cmocka_unit_test(info_whose_list_loops_has_unknown_pairs),
        cmocka_unit_test(window_whose_targets_loop_has_unknown_locks),
        cmocka_unit_test(aarch64_has_a_longer_mutex_and_the_same_datatypes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
