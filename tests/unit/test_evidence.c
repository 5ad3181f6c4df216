/* Each rule of the proof with its evidence, and without: what is then only probable, or not even
 * that. */
#include "tests/unit/unit.h"

#include "tests/unit/diagnosis_cases.h"

#include <stdlib.h>
#include <string.h>

#define expect_probable(ranks, assumed)                                                            \
    (expect("probable " ranks), assert_string_equal(assumption_kinds(), assumed))

static json_t *main_thread(int rank)
{
    return json_array_get(json_object_get(record_of(rank), "threads"), 0);
}

static void add_thread(int rank, const char *members)
{
    update(record_of(rank), parse("{'thread_multiple':true}"));
    json_array_append_new(json_object_get(record_of(rank), "threads"),
                          parse("{'id':2%s}", members));
}

/* Puts a rank in a call of which only its stack tells. */
static void enter_with(int rank, const char *name, const char *arguments)
{
    enter(rank, name, NULL, NULL);
    update(json_object_get(main_thread(rank), "mpi_call"),
           parse("{'arguments':{'communicator':'0x44000000','on_world':true,%s}}", arguments));
}

static void on_all(int size, const char *members, const char *samples)
{
    for (int rank = 0; rank < size; rank++) {
        update(record_of(rank), parse("{%s}", members));
        update_samples(rank, parse("{%s}", samples));
    }
}

TEST(probable_deadlock_has_its_cycle_cause_and_assumption)
{
    begin_cycle(OPEN_MPI, 3);
    receive(2, 0, 1);
    add_thread(1, ",'idle':true");
    expect_probable("0-2", "other-threads");
    assert_string_equal(finding_kinds(), "receive-cycle other-threads");
    const struct diagnosis *diagnosis = diagnose();
    assert_int_equal(diagnosis->verdict, VERDICT_STALLED);
    assert_int_equal(diagnosis->deadlocked.count, 0);
    assert_int_equal(diagnosis->cycles.count, 1);
    assert_int_equal(rank_set_at(&diagnosis->behind, 0), 2);
    char *text;
    size_t size;
    FILE *out = xopen_memstream(&text, &size);
    why_print_text(out, diagnosis, &(struct report_options){0});
    fclose(out);
    assert_ptr_equal(strstr(text, "PROBABLE DEADLOCK in job"), text);
    assert_non_null(strstr(text, "\nCycle: 0 -> 1 -> 0\n"));
    assert_non_null(strstr(text, "\nLikely cause: a cycle of receives."));
    assert_non_null(strstr(
        text,
        "\nAssumes: The threads that are idle outside MPI will not wake and call it (rank 1).\n"));
    free(text);
}

TEST(nothing_is_probable_while_a_rank_moves_or_a_thread_works)
{
    begin_cycle(OPEN_MPI, 3);
    add_thread(1, ",'idle':true");
    expect("probable 0-1");
    update_samples(2, parse("{'moved':true}"));
    expect("running");
    begin_cycle(OPEN_MPI, 2);
    add_thread(1, "");
    expect("stalled");
    assert_string_equal(finding_kinds(), "other-threads");
}

TEST(job_whose_only_blocked_rank_is_unread_is_not_running)
{
    job_begin(OPEN_MPI, 2);
    expect("running");
    update(record_of(1), parse("{'error':'no'}"));
    expect("unknown");
}

TEST(polling_loop_is_probable_only_if_no_rank_can_release_it)
{
    job_begin(OPEN_MPI, 3);
    post_receive(0, 1, 7);
    enter(0, "MPI_Test", NULL, NULL);
    sent(1, 0, 8, false);
    receive(1, 0, 7);
    expect("waiting 0");
    update(main_thread(0), parse("{'polling':true}"));
    expect("stalled");
    receive(2, 0, 7);
    expect_probable("0-2", "polling");
    assert_string_equal(finding_kinds(), "tag-mismatch polling");
}

TEST(opaque_call_is_probable_only_while_it_waits_and_a_rank_is_elsewhere)
{
    job_begin(OPEN_MPI, 2);
    enter(0, "MPI_Comm_set_info", NULL, NULL);
    expect("stalled");
    receive(1, 0, 7);
    expect_probable("0-1", "opaque-call");
    assert_int_equal(diagnose()->cycles.count, 1);
    update(main_thread(0), parse("{'mpi_state':[]}"));
    expect("stalled");
}

TEST(narrow_counters_prove_only_of_ranks_that_ran)
{
    begin_cycle(OPEN_MPI, 2);
    update_samples(1, parse("{'ran':false,'stopped':true}"));
    expect_probable("0-1", "narrow-counters");
    update(record_of(1), parse("{'looks':null}"));
    expect("deadlock 0-1");
    assert_string_equal(finding_kinds(), "receive-cycle narrow-counters");
}

TEST(wait_for_any_request_needs_a_whole_list)
{
    job_begin(OPEN_MPI, 2);
    enter(0, "MPI_Waitany", post_receive(0, 1, 1), post_receive(0, 1, 2));
    receive(1, 0, 1);
    expect("deadlock 0-1");
    update(record_of(0), parse("{'sees':['matching']}"));
    expect_probable("0-1", "opaque-call");
}

TEST(callback_in_finalize_may_still_send)
{
    job_begin(RECORDER, 2);
    receive(0, 1, 7);
    finalize(1);
    expect("deadlock 0-1");
    update(record_of(1), parse("{'threads':[{'id':1,'in_callback':{}}]}"));
    expect("waiting 1");
}

TEST(peer_that_is_gone_proves_nothing_across_a_network_or_a_transfer)
{
    job_begin(SAMPLE, 2);
    receive(0, 1, 7);
    update(record_of(1), parse("{'error':'gone','exited':true,'host':'n2'}"));
    expect_probable("0", "on-the-wire");
    update_samples(0, parse("{'pause_ms':8000}"));
    expect("deadlock 0");
    update(post_receive(0, 1, 3), parse("{'state':'matched'}"));
    expect("stalled");

    job_begin(RECORDER, 2);
    receive(0, 1, 7);
    update(record_of(1), parse("{'error':'gone','exited':true}"));
    expect_probable("0", "unseen-transfer");
}

TEST(lock_is_proved_only_while_it_is_asked_for_and_held_exclusively)
{
    static const struct {
        const char *call, *own, *others, *outcome;
    } cases[] = {
        {"MPI_Win_lock", "null", "{'mode':'exclusive','target':0}", "deadlock 0-1"},
        {"MPI_Win_lock", "null", "{'mode':'shared','target':0}", "probable 0-1"},
        {"MPI_Win_flush", "{'mode':'shared','target':0}", "{'mode':'exclusive','target':0}",
         "probable 0-1"},
        {"MPI_Win_flush_all", "{'mode':'shared','target':0}", "{'mode':'shared','target':1}",
         "stalled"},
        {"MPI_Win_flush_all", "{'mode':'exclusive','target':0}", "{'mode':'exclusive','target':1}",
         "stalled"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        job_begin(RECORDER, 2);
        enter_collective(0, "MPI_Barrier", 1, -1, 0);
        enter(1, cases[i].call, NULL, NULL);
        update(call_of(1), parse("{'kind':'window','object':'1','root':%s}",
                                 strstr(cases[i].call, "_all") ? "null" : "0"));
        update(world_of(0), parse("{'windows':[{'id':'1','lock':%s}]}", cases[i].others));
        update(world_of(1), parse("{'windows':[{'id':'1','lock':%s}]}", cases[i].own));
        expect(cases[i].outcome);
    }
}

TEST(without_counters_the_wire_must_be_seen_empty_or_outwaited)
{
    begin_cycle(UCX, 2);
    expect("deadlock 0-1");
    on_all(2, "'inbound':null", "");
    expect_probable("0-1", "on-the-wire");
    on_all(2, "", "'pause_ms':8000");
    expect("deadlock 0-1");
    update(record_of(1), parse("{'inbound':'pending'}"));
    expect("stalled");
    begin_cycle(UCX, 2);
    read_apart(1);
    expect("stalled");
    begin_cycle(UCX, 2);
    update_samples(1, parse("{'steady':false}"));
    expect("stalled");
}

TEST(send_that_is_held_at_its_sender_may_release_a_receive)
{
    begin_cycle(UCX, 2);
    post_send(1, 0, 7, 4, false);
    expect("stalled");
    assert_string_equal(finding_kinds(), "in-transit");
    begin_cycle(UCX, 2);
    update(record_of(1),
           parse("{'requests':[{'handle':'0xabc','kind':'send','state':'pending'}]}"));
    expect("stalled");
}

TEST(partial_progress_is_probable_only_if_steady)
{
    begin_cycle(UCX, 2);
    on_all(2, "'inbound':null,'progress_partial':true", "'steady':null");
    expect("stalled");
    assert_string_equal(finding_kinds(), "unsteady");
    on_all(2, "", "'steady':true");
    expect_probable("0-1", "no-counters");
}

TEST(recorders_counters_join_the_native_queues)
{
    begin_cycle(UCX_AND_RECORDER, 2);
    on_all(2, "'inbound':null,'progress_partial':true", "");
    sent(1, 0, 9, false);
    expect("deadlock 0-1");
    assert_string_equal(finding_kinds(), "tag-mismatch");
    update(post_send(1, 0, 7, 4, false), parse("{'state':'complete'}"));
    expect("stalled");
}

TEST(send_is_tied_to_its_message_by_token_or_by_count)
{
    for (int by_token = 0; by_token < 2; by_token++) {
        job_begin(UCX, 2);
        for (int rank = 0; rank < 2; rank++) {
            json_t *send = post_send(rank, 1 - rank, 3, LARGE, true);
            update(send,
                   parse("{'world_peer':null,'tag':null%s}", by_token ? "" : ",'sequence':null"));
            enter(rank, "MPI_Send", send, NULL);
        }
        expect("deadlock 0-1");
        assert_string_equal(waits_for(0), "all 1");
        update(post_send(0, 1, 4, LARGE, false), parse("{'world_peer':null,'sequence':null}"));
        expect("stalled");
    }
}

TEST(receive_that_has_left_the_posted_queue_may_be_the_calls)
{
    begin_cycle(UCX, 2);
    update(post_receive(0, 1, 3), parse("{'state':'matched'}"));
    expect("stalled");
}

TEST(arguments_narrow_a_wait_down_but_prove_nothing)
{
    job_begin(UCX, 3);
    post_receive(0, 1, 7);
    post_receive(0, 2, 7);
    receive(1, 0, 7);
    enter(0, "MPI_Recv", NULL, NULL);
    expect("waiting 2");
    enter_with(0, "MPI_Recv", "'source':1,'receive_tag':7");
    expect_probable("0-1", "arguments");
}

TEST(arguments_alone_give_peers_tags_and_a_probable_cycle)
{
    job_begin(STACKS, 3);
    enter_with(0, "MPI_Recv", "'source':1,'receive_tag':7");
    enter_with(1, "MPI_Send", "'destination':0,'send_tag':9");
    expect("probable 0-1");
    assert_string_equal(finding_kinds(), "tag-mismatch no-queues arguments");
    assert_string_equal(waits_for(0), "all 1");
    assert_int_equal(diagnose()->verdict, VERDICT_UNKNOWN);
    update_samples(1, parse("{'steady':false}"));
    expect("unknown");
    update_samples(1, parse("{'steady':true}"));
    enter_with(1, "MPI_Send", "'destination':0,'send_tag':7");
    expect("unknown");
    enter_with(1, "MPI_Send", "'destination':2,'send_tag':9");
    expect("waiting 2");
}

TEST(arguments_alone_tell_roots_that_differ_from_a_slow_collective)
{
    job_begin(STACKS, 2);
    enter_with(0, "MPI_Bcast", "'root':1");
    enter_with(1, "MPI_Bcast", "'root':1");
    expect("unknown");
    enter_with(1, "MPI_Bcast", "'root':0");
    expect("probable 0-1");
    assert_string_equal(diagnose()->findings.items[0].kind, "collective-root-mismatch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probable_deadlock_has_its_cycle_cause_and_assumption),
        cmocka_unit_test(nothing_is_probable_while_a_rank_moves_or_a_thread_works),
        cmocka_unit_test(job_whose_only_blocked_rank_is_unread_is_not_running),
        cmocka_unit_test(polling_loop_is_probable_only_if_no_rank_can_release_it),
        cmocka_unit_test(opaque_call_is_probable_only_while_it_waits_and_a_rank_is_elsewhere),
        cmocka_unit_test(narrow_counters_prove_only_of_ranks_that_ran),
        cmocka_unit_test(wait_for_any_request_needs_a_whole_list),
        cmocka_unit_test(callback_in_finalize_may_still_send),
        cmocka_unit_test(peer_that_is_gone_proves_nothing_across_a_network_or_a_transfer),
        cmocka_unit_test(lock_is_proved_only_while_it_is_asked_for_and_held_exclusively),
        cmocka_unit_test(without_counters_the_wire_must_be_seen_empty_or_outwaited),
        cmocka_unit_test(send_that_is_held_at_its_sender_may_release_a_receive),
        cmocka_unit_test(partial_progress_is_probable_only_if_steady),
        cmocka_unit_test(recorders_counters_join_the_native_queues),
        cmocka_unit_test(send_is_tied_to_its_message_by_token_or_by_count),
        cmocka_unit_test(receive_that_has_left_the_posted_queue_may_be_the_calls),
        cmocka_unit_test(arguments_narrow_a_wait_down_but_prove_nothing),
        cmocka_unit_test(arguments_alone_give_peers_tags_and_a_probable_cycle),
        cmocka_unit_test(arguments_alone_tell_roots_that_differ_from_a_slow_collective),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    job_end();
    return failed;
}
