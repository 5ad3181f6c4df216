/* The mpidbg_* functions, on memory captured from rank 0 of known-queues. */
#include "tests/unit/unit.h"

#include "mpihandles_interface.h"
#include "tests/unit/drive_plugin.h"

#include <stdlib.h>

static struct fake_process fake;

#define WHERE fake.host.image, fake.image_info, fake.host.process, fake.process_info

static int set_up(void **state)
{
    (void)state;
    load_fixture(&fake, "openmpi-4.1-known-queues");
    return mpidbg_init_once(fake.host.basic) ||
           mpidbg_init_per_image(fake.host.image, fake.host.image_callbacks, NULL) ||
           mpidbg_init_per_process(fake.host.process, fake.host.process_callbacks, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    mpidbg_finalize_per_process(fake.host.process, fake.process_info);
    mpidbg_finalize_per_image(fake.host.image, fake.image_info);
    fake_deinit(&fake);
    return fake_allocator.live != 0;
}

static void release(void *array)
{
    fake_basic_callbacks.mqs_free_fp(array);
}

TEST(accessors_describe_the_world_without_a_fetch)
{
    struct mpidbg_comm_handle_t *world;
    char name[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_comm_info_bitmap_t flags;
    int rank, size, fortran, count, remote_count;
    mqs_taddr_t cxx, *requests, value = mpidbg_predefined_comm_map[MPIDBG_COMM_WORLD];
    struct mpidbg_process_t *local, *remote;
    struct mpidbg_attribute_pair_t *attributes;
    assert_int_equal(mpidbg_comm_query(WHERE, value, &world), MPIDBG_SUCCESS);
    assert_int_equal(world->c_comm, value);
    long fetches = fake.fetches;

    assert_int_equal(mpidbg_comm_query_basic(world, name, &flags, &rank, &size, &fortran, &cxx), 0);
    assert_string_equal(name, "MPI_COMM_WORLD");
    assert_int_equal(flags, MPIDBG_COMM_INFO_PREDEFINED | MPIDBG_COMM_INFO_HANDLE_C);
    assert_true(rank == 0 && size == 3 && fortran == 0 && cxx == MPIDBG_ERR_NOT_SUPPORTED);
    assert_int_equal(mpidbg_comm_query_procs(world, &count, &local, &remote_count, &remote), 0);
    assert_true(count == 3 && local[2].mpi_comm_world_rank == 2 && remote_count == 0 && !remote);
    release(local);
    assert_int_equal(mpidbg_comm_query_attrs(world, &count, &attributes), MPIDBG_SUCCESS);
    assert_string_equal(attributes[0].keyval_name, "MPI_TAG_UB");
    assert_string_equal(attributes[0].value, "2147483647");
    release(attributes);
    assert_int_equal(mpidbg_comm_query_requests(world, &count, &requests), MPIDBG_SUCCESS);
    assert_int_equal(count, 4); /* not the persistent one, which was never started */
    release(requests);

    assert_int_equal(fake.fetches, fetches);
    assert_int_equal(mpidbg_comm_handle_free(world), MPIDBG_SUCCESS);
}

TEST(null_garbage_and_wrong_kind_handles_are_told_apart)
{
    struct mpidbg_comm_handle_t *comm;
    struct mpidbg_request_handle_t *request;
    struct mpidbg_errhandler_handle_t *errhandler;
    mqs_taddr_t world = mpidbg_predefined_comm_map[MPIDBG_COMM_WORLD];
    mqs_taddr_t fatal = mpidbg_predefined_errhandler_map[MPIDBG_ERRHANDLER_ARE_FATAL];
    const mqs_taddr_t garbage[] = {0, 1, 0xdeadbeef, (mqs_taddr_t)-1, world + 8};
    for (size_t i = 0; i < sizeof garbage / sizeof *garbage; i++) {
        assert_int_equal(mpidbg_comm_query(WHERE, garbage[i], &comm), MPIDBG_ERR_NOT_FOUND);
        assert_int_equal(mpidbg_request_query(WHERE, garbage[i], &request), MPIDBG_ERR_NOT_FOUND);
        assert_true(!comm && !request);
    }
    assert_int_equal(mpidbg_comm_query(WHERE, fatal, &comm), MPIDBG_ERR_NOT_FOUND);
    assert_int_equal(mpidbg_request_query(WHERE, world, &request), MPIDBG_ERR_NOT_FOUND);
    assert_int_equal(mpidbg_errhandler_query(WHERE, world, &errhandler), MPIDBG_ERR_NOT_FOUND);

    char name[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_comm_info_bitmap_t flags;
    int number;
    mqs_taddr_t cxx;
    assert_int_equal(mpidbg_comm_query(WHERE, mpidbg_predefined_comm_map[MPIDBG_COMM_NULL], &comm),
                     0);
    mpidbg_comm_query_basic(comm, name, &flags, &number, &number, &number, &cxx);
    assert_true(flags & MPIDBG_COMM_INFO_COMM_NULL);
    assert_int_equal(mpidbg_request_handle_free((void *)comm), MPIDBG_ERR_NOT_FOUND);
    assert_int_equal(mpidbg_comm_handle_free(NULL), MPIDBG_ERR_NOT_FOUND);
    mpidbg_comm_handle_free(comm);
}

TEST(a_handle_outlives_the_reading_that_it_was_opened_from)
{
    struct mpidbg_process_handle_t *reading;
    struct mpidbg_errhandler_handle_t *fatal;
    mqs_taddr_t value, *users;
    int count;
    assert_int_equal(mpidbg_process_query(WHERE, &reading), MPIDBG_SUCCESS);
    assert_int_equal(mpidbg_process_query_fortran(reading, MPIDBG_OBJECT_ERRHANDLER, 1, &value), 0);
    assert_int_equal(value, mpidbg_predefined_errhandler_map[MPIDBG_ERRHANDLER_ARE_FATAL]);
    assert_int_equal(mpidbg_process_open_errhandler(reading, value, &fatal), MPIDBG_SUCCESS);
    mpidbg_process_handle_free(reading);
    assert_int_equal(mpidbg_errhandler_query_handles(fatal, &count, &users), MPIDBG_SUCCESS);
    assert_int_equal(count, 3);
    assert_int_equal(users[0], mpidbg_predefined_comm_map[MPIDBG_COMM_WORLD]);
    release(users);
    mpidbg_errhandler_handle_free(fatal);
}

TEST(a_status_is_decoded_or_refused)
{
    const int good[6] = {2, 77, 0, 0, 40, 0}, garbage[6] = {-999, -999, 0, 5, 0, 0};
    struct mpidbg_status_handle_t *handle;
    struct mpidbg_status_t status;
    fake_map(&fake, 0x1000, good, sizeof good);
    fake_map(&fake, 0x2000, garbage, sizeof garbage);
    assert_int_equal(mpidbg_status_query(WHERE, 0x1000, &handle), MPIDBG_SUCCESS);
    mpidbg_status_query_basic(handle, &status);
    assert_true(status.source == 2 && status.tag == 77 && status.bytes == 40 && !status.flags);
    mpidbg_status_handle_free(handle);
    assert_int_equal(mpidbg_status_query(WHERE, 0x2000, &handle), MPIDBG_ERR_NOT_FOUND);
    assert_int_equal(mpidbg_status_query(WHERE, 0x3000, &handle), MPIDBG_ERR_UNREADABLE);
}

TEST(one_slot_serves_both_interfaces)
{
    mqs_process_info *info = fake.process_info;
    char *queues = drive_queues(&fake);
    assert_ptr_equal(fake.process_info, info);
    free(queues);
    struct mpidbg_process_handle_t *reading;
    assert_int_equal(mpidbg_process_query(WHERE, &reading), MPIDBG_SUCCESS);
    mpidbg_process_handle_free(reading);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(accessors_describe_the_world_without_a_fetch),
        CASE(null_garbage_and_wrong_kind_handles_are_told_apart),
        CASE(a_handle_outlives_the_reading_that_it_was_opened_from),
        CASE(a_status_is_decoded_or_refused),
        CASE(one_slot_serves_both_interfaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
