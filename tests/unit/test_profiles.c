#include "tests/unit/unit.h"

#include "profiles/profile.h"
#include "snapshot/migrate.h"

static struct thread_record thread_with(struct frame_record *frames)
{
    struct thread_record thread = {.frames = {frames, 0, VALUE_KNOWN}};
    while (frames[thread.frames.count].function)
        thread.frames.count++;
    return thread;
}
#define THREAD(...) thread_with((struct frame_record[]){__VA_ARGS__, {0}})

static unsigned state_of(struct thread_record thread)
{
    return profile_mpi_state(&thread);
}

TEST(libraries_are_told_apart_by_their_names)
{
    assert_int_equal(profile_module_kind("/usr/lib/libmpi.so.40"), MODULE_MPI);
    assert_int_equal(profile_module_kind("libmpich.so.12"), MODULE_MPI);
    assert_int_equal(profile_module_kind("libucp.so.0"), MODULE_TRANSPORT);
    assert_int_equal(profile_module_kind("[vdso]"), MODULE_SYSTEM);
    assert_int_equal(profile_module_kind("/opt/libmpich/libsolver.so"), MODULE_APPLICATION);
    assert_true(profile_is_mpi_library("/usr/lib/libmvapich.so"));
    assert_false(profile_is_mpi_library("libmpiq_dll.so"));
    assert_true(is_c_library("/lib/libc.so.6"));
    assert_false(is_c_library("libcuda.so"));
}

TEST(symbols_lose_their_prefixes)
{
    assert_string_equal(profile_after_entry_prefix("PMPI_Recv"), "Recv");
    assert_string_equal(profile_after_inner_entry_prefix("ompi_mpi_finalize"), "finalize");
    assert_null(profile_after_entry_prefix(NULL));
    assert_string_equal(profile_mpi_symbol(2), "PMPI_Init");
    assert_null(profile_mpi_symbol(3));
}

TEST(files_of_a_command_choose_the_recorder)
{
    assert_int_equal(profile_recorder_for_library("libmpi.so.40"), RECORDER_OPENMPI);
    assert_int_equal(profile_recorder_for_library("libmpi.so.12"), RECORDER_MPICH);
    assert_int_equal(profile_recorder_for_launcher("/bin/mpiq-sample-run"), RECORDER_NONE);
    assert_int_equal(profile_recorder_for_launcher("/bin/mpirun"), RECORDER_UNDECIDED);
    assert_int_equal(profile_recorder_for_launcher_library("libopen-pal.so.40"), RECORDER_OPENMPI);
}

TEST(matching_layer_counts_only_inside_progress)
{
    struct frame_record progress = {.function = "opal_progress"};
    struct frame_record layer = {.function = "", .module = "mca_pml_ob1.so"};
    assert_int_equal(state_of(THREAD(progress, layer)), 0);
    assert_int_equal(state_of(THREAD(layer, progress)), MPI_STATE_MATCHING);
    assert_int_equal(state_of(THREAD(layer)), 0);
    assert_int_equal(state_of(THREAD({.function = "mca_pml_ucx_progress"}, progress)), 0);
}

TEST(ucx_matches_when_progress_comes_back_from_its_transport)
{
    struct frame_record progress = {.function = "ucp_worker_progress", .module = "libucp.so.0"};
    struct frame_record inlined = {
        .function = "dispatch", .module = "libucp.so.0", .inlined = true};
    struct frame_record transport = {.function = "", .module = "libuct.so.0"};
    struct frame_record protocol = {.function = "", .module = "libucp.so.0"};
    struct frame_record mpi = {.function = "", .module = "libmpich.so.12"};
    assert_int_equal(state_of(THREAD(transport, inlined, progress, mpi)), 0);
    assert_int_equal(state_of(THREAD(protocol, transport, inlined, progress)), MPI_STATE_MATCHING);
    assert_int_equal(state_of(THREAD(mpi, transport, progress, mpi)), MPI_STATE_MATCHING);
}

TEST(first_release_records_are_read_by_its_rules)
{
    struct frame_record progress = {.function = "opal_progress"};
    struct frame_record layer = {.function = "mca_pml_ucx_progress"};
    struct thread_record threads[] = {THREAD(progress, layer),
                                      THREAD(layer, progress),
                                      THREAD({.function = "MPIR_Localcopy"}),
                                      {.spinning = true}};
    record_migrate(&(struct rank_record){.threads = {threads, 4, VALUE_KNOWN}});
    assert_int_equal(threads[0].mpi_state.bits, MPI_STATE_WAITING);
    assert_int_equal(threads[1].mpi_state.bits, MPI_STATE_WAITING | MPI_STATE_MATCHING);
    assert_int_equal(threads[2].mpi_state.bits, 0);
    assert_int_equal(threads[3].mpi_state.bits, MPI_STATE_WAITING);
}

TEST(frames_show_what_a_thread_does)
{
    assert_int_equal(state_of(THREAD({.function = "ompi_request_default_wait_all"})),
                     MPI_STATE_IN_WAIT_FUNCTION);
    assert_int_equal(state_of(THREAD({.function = "ompi_comm_nextcid"})),
                     MPI_STATE_MAKING_COMMUNICATOR);
    assert_int_equal(state_of(THREAD({.function = "MPIDIG_send_target_msg_cb"})),
                     MPI_STATE_MATCHING);
}

TEST(migration_fills_only_a_state_that_was_not_saved)
{
    struct frame_record progress = {.function = "opal_progress"};
    struct thread_record threads[] = {THREAD(progress), THREAD(progress)};
    threads[1].mpi_state.presence = VALUE_KNOWN;
    record_migrate(&(struct rank_record){.threads = {threads, 2, VALUE_KNOWN}});
    assert_int_equal(threads[0].mpi_state.bits, MPI_STATE_WAITING);
    assert_false(is_present(threads[0].mpi_state));
    assert_int_equal(threads[1].mpi_state.bits, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_are_told_apart_by_their_names),
        cmocka_unit_test(symbols_lose_their_prefixes),
        cmocka_unit_test(files_of_a_command_choose_the_recorder),
        cmocka_unit_test(matching_layer_counts_only_inside_progress),
        cmocka_unit_test(ucx_matches_when_progress_comes_back_from_its_transport),
        cmocka_unit_test(first_release_records_are_read_by_its_rules),
        cmocka_unit_test(frames_show_what_a_thread_does),
        cmocka_unit_test(migration_fills_only_a_state_that_was_not_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
