/* The on-demand kinds in models that are made by hand: what follows from them, how two readings are
 * joined, and what the handles interface gives. */
#include "tests/unit/unit.h"

#include "handles/handle.h"
#include "tests/unit/fake_host.h"

enum { INT = 0x100, DATATYPE = MPIDBG_OBJECT_DATATYPE };

static struct model *model, *recorded;
static struct mpidbg_process_handle_t *reading;

static int set_up(void **state)
{
    (void)state;
    model = model_create(&fake_basic_callbacks);
    recorded = model_create(&fake_basic_callbacks);
    model_add_predefined_object(model, MPIDBG_OBJECT_DATATYPE, INT, "MPI_INT", 0);
    model->objects[DATATYPE].extent = EXTENT_WHOLE;
    struct mpidbg_process_handle_t nowhere = {0};
    reading = &handle_create(&nowhere, &fake_basic_callbacks, HANDLE_PROCESS, model)->base.process;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    mpidbg_process_handle_free(reading);
    model_release(model);
    model_release(recorded);
    return fake_allocator.live != 0;
}

static void release(void *array)
{
    if (array)
        fake_basic_callbacks.mqs_free_fp(array);
}

static void add_part(struct model *to, struct model_object *type, mqs_taddr_t part)
{
    mqs_taddr_t *item = list_append(&to->arena, &type->contents.datatypes);
    if (item)
        *item = part;
}

static struct model_object *add_dup(struct model *to, mqs_taddr_t handle, mqs_taddr_t part)
{
    struct model_object *type = model_add_object(to, MPIDBG_OBJECT_DATATYPE, handle);
    type->datatype.combiner = MPIDBG_COMBINER_DUP;
    type->contents.known = true;
    add_part(to, type, part);
    return type;
}

/* The code of the accessor; *part becomes the first part, or 0. */
static int first_part(mqs_taddr_t value, mqs_taddr_t *part)
{
    struct mpidbg_object_handle_t *type;
    int counts[4];
    int64_t *numbers[3];
    mqs_taddr_t *parts;
    assert_int_equal(mpidbg_process_open_object(reading, MPIDBG_OBJECT_DATATYPE, value, &type), 0);
    int code =
        mpidbg_datatype_query_contents(type, &counts[0], &numbers[0], &counts[1], &numbers[1],
                                       &counts[2], &numbers[2], &counts[3], &parts);
    *part = parts ? parts[0] : 0;
    release(parts);
    mpidbg_object_handle_free(type);
    return code;
}

TEST(a_datatype_that_contains_itself_is_an_error_and_so_is_one_built_on_it)
{
    add_dup(model, 1, 2);
    add_dup(model, 2, 3);
    add_dup(model, 3, 2);
    add_dup(model, 4, 4);
    add_dup(model, 5, 3);
    add_part(model, add_dup(model, 6, 7), 7);
    add_dup(model, 7, INT);
    model_finish(model);
    mqs_taddr_t part;
    for (mqs_taddr_t circular = 1; circular <= 5; circular++) {
        assert_int_equal(first_part(circular, &part), MPIDBG_ERR_UNREADABLE);
        assert_int_equal(part, 0);
    }
    assert_true(first_part(6, &part) == MPIDBG_SUCCESS && part == 7);
    assert_true(first_part(INT, &part) == MPIDBG_SUCCESS && part == 0);
}

TEST(a_very_long_chain_of_datatypes_needs_no_deep_stack)
{
    enum { FIRST = 0x1000, LAST = FIRST + 100000 };
    for (mqs_taddr_t handle = FIRST; handle <= LAST; handle++)
        add_dup(model, handle, handle == LAST ? INT : handle + 1);
    model_finish(model);
    mqs_taddr_t part;
    assert_true(first_part(FIRST, &part) == MPIDBG_SUCCESS && part == FIRST + 1);
}

TEST(a_new_object_claims_nothing)
{
    model_add_object(model, MPIDBG_OBJECT_WINDOW, 1);
    model_finish(model);
    struct mpidbg_object_handle_t *handle;
    struct mpidbg_window_t window;
    struct mpidbg_file_t file;
    struct mpidbg_window_lock_t *locks;
    struct mpidbg_process_t *members;
    char *name;
    int count;
    assert_int_equal(mpidbg_process_open_object(reading, MPIDBG_OBJECT_WINDOW, 1, &handle), 0);
    assert_int_equal(mpidbg_window_query_basic(handle, &window), MPIDBG_SUCCESS);
    assert_true(window.base == MPIDBG_UNKNOWN_ADDRESS && window.bytes == MPIDBG_UNKNOWN &&
                window.epochs == MPIDBG_UNKNOWN && window.flavor == MPIDBG_UNKNOWN);
    assert_int_equal(mpidbg_window_query_locks(handle, &count, &locks), MPIDBG_ERR_UNAVAILABLE);
    assert_int_equal(mpidbg_object_query_procs(handle, &count, &members), MPIDBG_ERR_UNAVAILABLE);
    assert_int_equal(mpidbg_object_query_name(handle, &name), MPIDBG_ERR_UNAVAILABLE);
    assert_int_equal(mpidbg_file_query_basic(handle, &file), MPIDBG_ERR_NOT_FOUND);
    mpidbg_object_handle_free(handle);
}

TEST(only_a_whole_list_shows_that_there_is_no_such_object)
{
    model->objects[MPIDBG_OBJECT_GROUP].extent = EXTENT_PARTIAL;
    model_finish(model);
    const int codes[][2] = {{MPIDBG_OBJECT_DATATYPE, MPIDBG_ERR_NOT_FOUND},
                            {MPIDBG_OBJECT_GROUP, MPIDBG_ERR_UNAVAILABLE},
                            {MPIDBG_OBJECT_OP, MPIDBG_ERR_UNAVAILABLE}};
    struct mpidbg_object_handle_t *handle;
    mqs_taddr_t value;
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        assert_int_equal(mpidbg_process_open_object(reading, codes[i][0], 9, &handle), codes[i][1]);
        assert_int_equal(mpidbg_process_query_fortran(reading, codes[i][0], 9, &value),
                         codes[i][1]);
    }
    assert_int_equal(mpidbg_process_open_object(reading, MPIDBG_OBJECT_COMM, 9, &handle),
                     MPIDBG_ERR_OUT_OF_RANGE);
    assert_int_equal(mpidbg_process_open_object(reading, 99, 9, &handle), MPIDBG_ERR_OUT_OF_RANGE);
}

TEST(records_add_what_the_mpi_lacks_and_contradict_nothing)
{
    model_add_object(model, MPIDBG_OBJECT_DATATYPE, 1)->datatype.size = 4;
    struct model_object *same = add_dup(recorded, 1, 2);
    same->datatype.size = 8;
    same->name = "halo";
    add_dup(recorded, 2, INT)->flags = MPIDBG_OBJECT_INFO_FREED_OBJECT;
    add_dup(recorded, 3, INT); /* which the MPI's whole list lacks */
    model_add_object(recorded, MPIDBG_OBJECT_INFO, 4);
    recorded->objects[MPIDBG_OBJECT_INFO].extent = EXTENT_WHOLE;
    model_finish(model);
    model_finish(recorded);
    model_join_objects(model, recorded);
    model_finish(model);

    const struct model_object *joined = model_find_object(model, MPIDBG_OBJECT_DATATYPE, 1);
    assert_int_equal(joined->datatype.size, 4);
    assert_string_equal(joined->name, "halo");
    mqs_taddr_t part;
    assert_true(first_part(1, &part) == MPIDBG_SUCCESS && part == 2);
    assert_true(first_part(2, &part) == MPIDBG_SUCCESS && part == INT);
    assert_null(model_find_object(model, MPIDBG_OBJECT_DATATYPE, 3));
    assert_non_null(model_find_object(model, MPIDBG_OBJECT_INFO, 4));
    assert_int_equal(model->objects[MPIDBG_OBJECT_INFO].extent, EXTENT_WHOLE);
}

TEST(an_unnamed_datatype_is_described_in_a_few_words)
{
    static const struct {
        int combiner;
        size_t num_counts;
        const char *element, *words;
    } cases[] = {
        {MPIDBG_COMBINER_VECTOR, 3, "MPI_INT", "vector of 4 x 2 MPI_INT"},
        {MPIDBG_COMBINER_CONTIGUOUS, 1, "", "contiguous of 4 derived"},
        {MPIDBG_COMBINER_INDEXED, 2, "cell", "indexed of 4 blocks of cell"},
        {MPIDBG_COMBINER_STRUCT, 2, "MPI_INT", "struct of 4 members"},
        {MPIDBG_COMBINER_SUBARRAY, 2, "MPI_DOUBLE", "subarray of MPI_DOUBLE"},
        {MPIDBG_COMBINER_VECTOR, 1, "", "vector"},
        {MPIDBG_COMBINER_NAMED, 0, "", ""},
        {MPIDBG_UNKNOWN, 2, "MPI_INT", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct mpidbg_operation_t operation = model_blank_operation();
        model_describe_datatype(&operation, cases[i].combiner, (const int64_t[]){4, 2, 5},
                                cases[i].num_counts, cases[i].element);
        assert_string_equal(operation.datatype, cases[i].words);
        assert_int_equal(operation.flags, *cases[i].words ? MPIDBG_OP_INFO_DATATYPE_DESCRIBED : 0);
    }
}

int main(void)
{
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        CASE(a_datatype_that_contains_itself_is_an_error_and_so_is_one_built_on_it),
        CASE(a_very_long_chain_of_datatypes_needs_no_deep_stack),
        CASE(a_new_object_claims_nothing),
        CASE(only_a_whole_list_shows_that_there_is_no_such_object),
        CASE(records_add_what_the_mpi_lacks_and_contradict_nothing),
        CASE(an_unnamed_datatype_is_described_in_a_few_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
