#include "tests/unit/unit.h"

#include "mpi_functions/call_types.h"

static void expect_class(enum call_class class, const char *const *names)
{
    for (; *names; names++)
        if (call_type_of(*names).class != class)
            fail_msg("%s has class %d, not %d\n", *names, call_type_of(*names).class, class);
}
#define EXPECT_CLASS(class, ...) expect_class(class, (const char *const[]){__VA_ARGS__, NULL})

static int identity(const char *name)
{
    return call_type_of(name).identity;
}

TEST(unknown_function_is_opaque)
{
    EXPECT_CLASS(CALL_OPAQUE, "", "MPI_", "MPI__c", "MPI_Comm_shrink", "MPIX_Comm_agree", "recv",
                 "MPI_Recv_with_a_name_that_is_far_longer_than_any_that_the_standard_has_today_c");
    assert_int_equal(identity("MPI_Comm_shrink"), -1);
    assert_false(is_listed_function("MPI_Comm_shrink"));
    assert_true(is_listed_function("MPI_Comm_set_info"));
}

TEST(function_that_may_wait_for_others_is_not_local)
{
    EXPECT_CLASS(CALL_OPAQUE, "MPI_Comm_set_info", "MPI_Bcast_init", "MPI_Bcast_init_c",
                 "MPI_Lookup_name", "MPI_Buffer_flush", "MPI_Comm_free", "MPI_Init");
    EXPECT_CLASS(CALL_SEND, "MPI_Send", "MPI_Ssend_c", "MPI_Rsend");
    EXPECT_CLASS(CALL_DERIVED, "MPI_Win_set_info", "MPI_File_write_at_all_end");
}

TEST(local_function_returns_by_itself)
{
    EXPECT_CLASS(CALL_LOCAL, "MPI_Wtime", "MPI_Bsend", "MPI_Isend_c", "MPI_Comm_rank",
                 "MPI_Type_commit", "MPI_Group_incl", "MPI_Info_set", "MPI_Get_count_c",
                 "MPI_Comm_get_attr", "MPI_Comm_f2c", "MPI_T_pvar_read", "MPI_Test_cancelled");
    EXPECT_CLASS(CALL_POLL, "MPI_Test", "MPI_Iprobe", "MPI_Win_test");
}

TEST(only_twins_meet_in_a_collective)
{
    assert_true(identity("MPI_Bcast") >= 0);
    assert_int_equal(identity("MPI_Bcast"), identity("MPI_Bcast_c"));
    assert_int_equal(identity("MPI_File_read_all"), identity("MPI_File_read_at_all_c"));
    assert_int_not_equal(identity("MPI_File_read_all"), identity("MPI_File_write_all"));
    assert_int_not_equal(identity("MPI_Bcast"), identity("MPI_Ibcast"));
}

TEST(nonblocking_collective_has_the_flow_of_its_blocking_form)
{
    struct call_type type = call_type_of("MPI_Ireduce");
    assert_int_equal(type.class, CALL_LOCAL);
    assert_int_equal(type.flow, FLOW_TO_ROOT);
    assert_true(type.identity >= 0);
}

TEST(two_collectives_take_a_tag)
{
    assert_true(call_type_of("MPI_Intercomm_create").takes_tag);
    assert_true(call_type_of("MPI_Comm_create_group").takes_tag);
    assert_false(call_type_of("MPI_Comm_create").takes_tag);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_function_is_opaque),
        cmocka_unit_test(function_that_may_wait_for_others_is_not_local),
        cmocka_unit_test(local_function_returns_by_itself),
        cmocka_unit_test(only_twins_meet_in_a_collective),
        cmocka_unit_test(nonblocking_collective_has_the_flow_of_its_blocking_form),
        cmocka_unit_test(two_collectives_take_a_tag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
