/* The proof, on made-up records: above all the states that a real job is only in for a moment. */
#include "tests/unit/unit.h"

#include "tests/unit/diagnosis_cases.h"

#include <stdlib.h>
#include <string.h>

TEST(cycle_is_told_from_ranks_behind_it_and_ranks_that_run)
{
    for (enum evidence evidence = OPEN_MPI; evidence <= RECORDER; evidence++) {
        begin_cycle(evidence, 4);
        receive(2, 0, 1);
        update(record_of(3), parse("{'looks':{'moved':true}}"));
        expect("deadlock 0-2");
        assert_string_equal(finding_kinds(), "receive-cycle");
        const struct diagnosis *diagnosis = diagnose();
        assert_int_equal(diagnosis->cycles.count, 1);
        assert_int_equal(diagnosis->cycles.items[0].count, 2);
        assert_int_equal(diagnosis->behind.count, 1);
        assert_int_equal(rank_set_at(&diagnosis->behind, 0), 2);
    }
}

TEST(wildcard_waits_for_any_member)
{
    for (enum evidence evidence = OPEN_MPI; evidence <= RECORDER; evidence++) {
        job_begin(evidence, 3);
        receive(0, WILDCARD, 7);
        receive(1, 0, 7);
        expect("waiting 2");
        assert_string_equal(waits_for(0), "any 1-2");
        finalize(2);
        expect("deadlock 0-2");
    }
}

TEST(waitall_needs_every_request_and_waitany_one)
{
    for (enum evidence evidence = OPEN_MPI; evidence <= RECORDER; evidence++) {
        for (int any = 0; any < 2; any++) {
            job_begin(evidence, 3);
            enter(0, any ? "MPI_Waitany" : "MPI_Waitall", post_receive(0, 1, 1),
                  post_receive(0, 2, 1));
            receive(1, 0, 1);
            expect(any ? "waiting 2" : "deadlock 0-1");
            assert_string_equal(waits_for(0), any ? "any 1-2" : "all 1-2");
        }
    }
}

TEST(message_on_its_way_proves_nothing)
{
    for (enum evidence evidence = OPEN_MPI; evidence <= RECORDER; evidence++) {
        begin_cycle(evidence, 2);
        update(post_send(1, 0, 7, 4, false), parse("{'state':'complete'}"));
        expect("stalled");
    }
}

TEST(rank_that_went_on_after_it_was_read_proves_nothing)
{
    for (enum evidence evidence = OPEN_MPI; evidence <= RECORDER; evidence++) {
        begin_cycle(evidence, 2);
        sent(0, 1, 7, true);
        update(world_of(0), parse("{'traffic':{'bits':16,'peers':[]}}"));
        expect("stalled");
    }
}

TEST(counters_balance_across_their_wrap_and_across_readings)
{
    begin_cycle(OPEN_MPI, 2);
    update(world_of(0),
           parse("{'traffic':{'bits':16,'peers':[{'world_peer':1,'sent':65537,'arrived':0}]}}"));
    update(world_of(1),
           parse("{'traffic':{'bits':16,'peers':[{'world_peer':0,'sent':0,'arrived':1}]}}"));
    update(record_of(0), parse("{'looks':null}"));
    read_apart(1);
    expect("deadlock 0-1");
}

TEST(every_doubt_about_a_rank_prevents_the_proof)
{
    static const char *const doubts[] = {
        "{'error':'no'}",
        "{'recorder_bypassed':true}",
        "{'changing':true}",
        "{'requests':[],'incomplete':['requests']}",
        "{'looks':null}",
        "{'looks':{'moved':false,'ran':false}}",
        "{'looks':{'moved':false,'ran':true,'stopped':true}}",
        "{'thread_multiple':true,'threads':[{'id':1},{'id':2}]}",
        "{'thread_multiple':true,'threads':null}",
    };
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        begin_cycle(RECORDER, 2);
        update(record_of(1), parse("%s", doubts[i]));
        expect("stalled");
        assert_true(*finding_kinds());
    }
}

TEST(cycle_without_a_proof_is_only_a_possible_cause)
{
    begin_cycle(RECORDER, 2);
    update(record_of(1), parse("{'looks':null}"));
    expect("stalled");
    assert_string_equal(finding_kinds(), "receive-cycle one-look");
    assert_int_equal(diagnose()->cycles.count, 0);
    sent(0, 1, 7, false);
    expect("unknown");
    assert_string_equal(finding_kinds(), "one-look");
}

TEST(exchange_that_was_saved_rank_by_rank_is_no_cause)
{
    job_begin(RECORDER, 2);
    for (int rank = 0; rank < 2; rank++) {
        enter(rank, "MPI_Sendrecv", post_receive(rank, 1 - rank, 7), NULL);
        update(record_of(rank), parse("{'looks':null}"));
    }
    expect("stalled");
    assert_string_equal(finding_kinds(), "one-look");
    assert_true(diagnose()->is_one_sample);
}

TEST(peer_that_has_exited_does_not_hide_its_wrong_tag)
{
    job_begin(OPEN_MPI, 2);
    receive(0, 1, 7);
    sent(1, 0, 9, false);
    update(record_of(1), parse("{'error':'gone','exited':true}"));
    diagnose();
    assert_string_equal(finding_kinds(), "undecided tag-mismatch peer-died");
}

TEST(joining_and_runtime_threads_release_nobody)
{
    begin_cycle(RECORDER, 2);
    update(record_of(1), parse("{'thread_multiple':true,'threads':[{'id':1},{'id':2,'joining':true}"
                               ",{'id':3,'role':'runtime'}]}"));
    expect("deadlock 0-1");
    update(record_of(1), parse("{'threads':[{'id':1,'in_callback':{}}]}"));
    expect("waiting 1");
}

TEST(thread_caught_while_matching_proves_nothing)
{
    begin_cycle(OPEN_MPI, 2);
    update(call_of(1), parse("{'frames':[{'function':'mca_pml_ob1_recv_frag_callback_match'},{'"
                             "function':'opal_progress'}]}"));
    expect("stalled");
}

TEST(wait_on_a_request_that_is_not_listed_proves_nothing)
{
    job_begin(OPEN_MPI, 2);
    json_t *other = post_receive(0, 1, 7);
    enter(0, "MPI_Wait", NULL, NULL);
    json_object_set_new(call_of(0), "holds",
                        json_pack("{s[O]}", "on_stack", json_object_get(other, "request")));
    receive(1, 0, 7);
    expect("deadlock 0-1");
    update(record_of(0), parse("{'sees':['matching']}"));
    expect("probable 0-1");
}

TEST(receive_on_an_unknown_request_is_released_by_any)
{
    job_begin(OPEN_MPI, 3);
    post_receive(0, 1, 7);
    post_receive(0, 2, 7);
    enter(0, "MPI_Recv", NULL, NULL);
    receive(1, 0, 7);
    expect("waiting 2");
}

TEST(send_is_stuck_only_while_no_receive_can_have_it)
{
    for (enum evidence evidence = OPEN_MPI; evidence <= RECORDER; evidence++) {
        job_begin(evidence, 2);
        enter(0, "MPI_Send", post_send(0, 1, 3, LARGE, true), NULL);
        enter(1, "MPI_Send", post_send(1, 0, 3, LARGE, true), NULL);
        expect(evidence == RECORDER ? "probable 0-1" : "deadlock 0-1");
        assert_string_equal(finding_kinds(), evidence == RECORDER
                                                 ? "relies-on-buffering may-be-buffered"
                                                 : "relies-on-buffering");
        post_receive(1, WILDCARD, WILDCARD);
        expect("stalled");
    }
}

TEST(pending_send_that_has_matched_can_finish)
{
    job_begin(OPEN_MPI, 2);
    enter(0, "MPI_Send", post_send(0, 1, 3, LARGE, true), NULL);
    update(world_of(1), parse("{'unexpected':[]}"));
    receive(1, 0, 4);
    expect("stalled");
}

TEST(unobserved_send_may_have_been_buffered)
{
    job_begin(RECORDER, 3);
    json_t *send = post_send(0, 1, 3, LARGE, true);
    enter(0, "MPI_Waitall", send, post_receive(0, 2, 1));
    receive(1, 0, 4);
    expect("waiting 2");
    update(send, parse("{'synchronous':true}"));
    expect("deadlock 0-1");
}

TEST(unreceived_send_holds_a_wait_up_once_the_other_transfers_have_had_time)
{
    static const struct {
        int send_bytes, receive_bytes;
        const char *outcome;
    } cases[] = {{LARGE, LARGE, "probable 0-1"},
                 {LARGE, 8 * LARGE, "stalled"},
                 {400000, 400000, "probable 0-1"},
                 {8, LARGE, "stalled"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        job_begin(RECORDER, 2);
        json_t *halo = post_receive(0, 1, 1);
        update(halo, parse("{'bytes':%d}", cases[i].receive_bytes));
        enter(0, "MPI_Waitall", post_send(0, 1, 3, cases[i].send_bytes, true), halo);
        sent(1, 0, 1, false);
        receive(1, 0, 4);
        expect(cases[i].outcome);
        read_apart(1);
        expect("stalled");
    }
}

TEST(one_message_serves_only_one_receive)
{
    job_begin(RECORDER, 2);
    json_t *first = post_receive(0, 1, 5);
    enter(0, "MPI_Waitall", first, post_receive(0, 1, 5));
    sent(1, 0, 5, false);
    finalize(1);
    expect("deadlock 0-1");
    sent(1, 0, 5, false);
    expect("stalled");
}

TEST(near_misses_are_named)
{
    for (enum evidence evidence = OPEN_MPI; evidence <= RECORDER; evidence++) {
        begin_cycle(evidence, 3);
        sent(1, 2, 7, false);
        expect("deadlock 0-1");
        assert_string_equal(finding_kinds(), "receive-cycle"); /* rank 2 may yet receive it */
        finalize(2);
        expect("deadlock 0-2");
        assert_string_equal(finding_kinds(), "wrong-peer");
        begin_cycle(evidence, 2);
        sent(1, 0, 7, true);
        sent(1, 0, 9, false);
        sent(1, 0, 7, true);
        assert_string_equal(
            diagnose()->findings.items[0].text,
            "Rank 0 wants tag 7 from rank 1, whose message with tag 9 is already there.");
        assert_string_equal(finding_kinds(), "tag-mismatch");
    }
}

static void set_later_calls(int rank, const char *calls)
{
    json_t *thread = json_array_get(json_object_get(record_of(rank), "threads"), 0);
    update(json_object_get(thread, "mpi_call"), parse("{'later_calls':[%s]}", calls));
}

TEST(code_ahead_tells_a_wrong_tag_from_its_neighbours)
{
    static const char receives[] = "{'name':'MPI_Recv','soon':true,'receive_tag':9}";
    static const char sends[] = "{'name':'MPI_Send','soon':true,'send_tag':7}";
    static const char *const cases[][3] = {{"", "", "tag-mismatch"},
                                           {receives, "", "missing-send"},
                                           {"", sends, "missing-receive"},
                                           {receives, sends, "relies-on-buffering"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        job_begin(OPEN_MPI, 2);
        receive(0, 1, 7);
        enter(1, "MPI_Send", post_send(1, 0, 9, 4, true), NULL);
        set_later_calls(0, cases[i][0]);
        set_later_calls(1, cases[i][1]);
        assert_string_equal(diagnose()->findings.items[0].kind, cases[i][2]);
    }
}

TEST(job_that_stalls_in_finalize_has_a_finding)
{
    job_begin(RECORDER, 2);
    finalize(0);
    finalize(1);
    expect("stalled");
    assert_string_equal(finding_kinds(), "finalizing");
    update(record_of(1),
           parse("{'freed_requests':[{'kind':'receive','communicator':'0','state':null,"
                 "'peer':0,'world_peer':0,'tag':2,'freed_location':'a.c:9'}]}"));
    assert_string_equal(
        diagnose()->findings.items[0].text,
        "Every rank has come to MPI_Finalize. Rank 1's receive from rank 0 with tag "
        "2 was freed at a.c:9 while it was active.");
    assert_string_equal(finding_kinds(), "unfinished-request finalizing");
}

TEST(queues_that_are_cut_short_for_good_are_not_worth_another_look)
{
    begin_cycle(UCX, 2);
    update(record_of(0), parse("{'problem':'too many are saved'}"));
    update(world_of(0), parse("{'unexpected':null}"));
    const struct finding *finding = diagnose()->findings.items;
    assert_non_null(strstr(finding->text, "cannot be read whole: too many are saved."));
    assert_non_null(strstr(finding->fix, "mpiq run"));
}

TEST(recorder_is_not_advised_for_a_call_that_it_cannot_follow)
{
    job_begin(OPEN_MPI, 2);
    enter(0, "MPI_Comm_accept", NULL, NULL);
    receive(1, 0, 7);
    expect("probable 0-1");
    assert_string_equal(finding_kinds(), "opaque-call");
    assert_null(strstr(diagnose()->findings.items[0].fix, "mpiq run"));
}

TEST(digests_name_what_the_history_has_lost_or_nothing_is_proved)
{
    begin_cycle(RECORDER, 2);
    sent(1, 0, 123456, false);
    update(world_of(1), parse("{'history':[]}"));
    expect("deadlock 0-1");
    assert_non_null(strstr(diagnose()->findings.items[0].text, "tag 123456"));
    sent(1, 0, 8, false);
    expect("probable 0-1");
    assert_string_equal(finding_kinds(), "short-history");
}

TEST(peer_without_counters_counts_only_if_read_together)
{
    static const char *const peers[] = {"{'error':'gone','exited':true}",
                                        "{'phase':'finalized','communicators':null}"};
    for (size_t i = 0; i < 2 * COUNT_OF(peers); i++) {
        job_begin(SAMPLE, 2);
        receive(0, i % 2 ? WILDCARD : 1, 7);
        update(record_of(1), parse("%s", peers[i / 2]));
        expect("deadlock 0");
        assert_string_equal(finding_kinds(), i / 2 ? "peer-finalized" : "peer-died");
        read_apart(1);
        expect("stalled");
    }
}

TEST(barrier_needs_every_member_and_broadcast_does_not)
{
    for (int barrier = 0; barrier < 2; barrier++) {
        job_begin(RECORDER, 3);
        enter_collective(1, barrier ? "MPI_Barrier" : "MPI_Bcast", 1, barrier ? -1 : 0, 4);
        receive(2, 1, 7);
        expect(barrier ? "deadlock 1-2" : "waiting 0");
    }
}

TEST(collective_that_all_have_come_to_is_only_slow)
{
    job_begin(RECORDER, 2);
    enter_collective(0, "MPI_Reduce", 1, 0, 4);
    enter_collective(1, "MPI_Reduce_c", 1, 0, 4);
    expect("stalled");
    enter_collective(1, "MPI_Barrier", 2, -1, 0);
    json_array_remove(json_object_get(record_of(1), "calls"), 0);
    expect("stalled");
    update(
        world_of(1),
        parse(
            "{'collectives':{'started':2,'recent':[{'sequence':1,'name':'MPI_Bcast','root':1}]}}"));
    expect("deadlock 0-1");
    assert_string_equal(finding_kinds(), "collective-mismatch");
}

TEST(broadcast_may_have_released_a_rank_that_was_read_earlier)
{
    job_begin(RECORDER, 3);
    update(world_of(0), parse("{'collectives':{'started':1,'name':'MPI_Bcast','root':0}}"));
    receive(0, 1, 7);
    enter_collective(1, "MPI_Bcast", 1, 0, 4);
    receive(2, 1, 7);
    expect("probable 0-2");
    read_apart(1);
    expect("stalled");
}

TEST(second_round_joins_hosts_whose_ranks_have_not_moved)
{
    for (int moved = 0; moved < 2; moved++) {
        job_begin(RECORDER, 3);
        enter_collective(0, "MPI_Alltoallv", 1, -1, 0);
        enter_collective(1, "MPI_Alltoallv", 1, -1, 0);
        receive(2, 0, 7);
        for (int rank = 0; rank < 3; rank++) {
            read_apart(rank);
            update(record_of(rank), parse("{'progress':'0x5'}"));
        }
        expect("stalled");
        assert_true(diagnose()->wants_second_round);
        update(record_of(1), parse("{'progress':'0x%d'}", 5 + moved));
        assert_int_equal(diagnose_again()->probable.count, moved ? 0 : 3);
    }
}

TEST(barrier_is_met_by_one_that_is_counted_otherwise)
{
    job_begin(RECORDER, 3);
    enter_collective(1, "MPI_Barrier", 2, -1, 0);
    enter_collective(2, "MPI_Barrier", 1, -1, 0);
    expect("waiting 0");
    assert_string_equal(waits_for(1), "all 0");
}

TEST(lock_is_stuck_only_behind_a_holder)
{
    job_begin(RECORDER, 2);
    enter_collective(0, "MPI_Barrier", 1, -1, 0);
    enter(1, "MPI_Win_unlock", NULL, NULL);
    update(call_of(1), parse("{'kind':'window','object':'1','root':0}"));
    update(world_of(0), parse("{'windows':[{'id':'1'}]}"));
    update(world_of(1), parse("{'windows':[{'id':'1','lock':{'mode':'exclusive','target':0}}]}"));
    expect("stalled");
    update(world_of(0), parse("{'windows':[{'id':'1','lock':{'mode':'shared','target':0}}]}"));
    expect("probable 0-1");
}

TEST(blocked_rank_still_drives_its_nonblocking_collective)
{
    job_begin(OPEN_MPI, 3);
    for (int rank = 0; rank < 2; rank++) {
        update(world_of(rank),
               parse("{'internal_operations':{'sends':[],'unexpected':[],'receives':"
                     "[{'state':'pending','world_peer':%d,'tag':-30}]}}",
                     rank + 1));
        update(record_of(rank), parse("{'requests':[{'handle':'0xc011','kind':'collective','state':"
                                      "'pending','communicator':'0'}]}"));
    }
    json_t *request = parse("{'request':'0xc011'}");
    enter(0, "MPI_Wait", request, NULL);
    json_decref(request);
    receive(1, 0, 7);
    expect("waiting 2");
    finalize(2);
    expect("deadlock 0-2");
}

/* The message may be another thread's, while the duplication waits for something else. */
TEST(messages_on_its_communicator_prove_nothing_about_a_pending_idup)
{
    for (int is_idup = 0; is_idup < 2; is_idup++) {
        job_begin(OPEN_MPI, 2);
        update(world_of(0), parse("{'internal_operations':{'sends':[],'unexpected':[],'receives':"
                                  "[{'state':'pending','world_peer':1,'tag':-30}]}}"));
        update(record_of(0), parse("{'requests':[{'handle':'0xc011','kind':'collective','state':"
                                   "'pending','communicator':'0','origin':{'name':'%s'}}]}",
                                   is_idup ? "MPI_Comm_idup" : "MPI_Ibarrier"));
        json_t *request = parse("{'request':'0xc011'}");
        enter(0, "MPI_Wait", request, NULL);
        json_decref(request);
        finalize(1);
        expect(is_idup ? "probable 0-1" : "deadlock 0-1");
    }
}

TEST(init_waits_for_ranks_that_have_not_called_it)
{
    job_begin(OPEN_MPI, 3);
    for (int rank = 0; rank < 3; rank++)
        update(record_of(rank), parse("{'communicators':null,'phase':'uninitialized'}"));
    enter(0, "MPI_Init", NULL, NULL);
    enter(2, "MPI_Init_thread", NULL, NULL);
    expect("waiting 1");
    enter(1, "MPI_Init", NULL, NULL);
    expect("unknown");
    assert_string_equal(finding_kinds(), "starting");
}

TEST(function_that_the_table_lacks_is_opaque)
{
    static const char *const functions[] = {"MPI_Comm_set_info", "MPI_Not_invented_yet",
                                            "MPI_Wtime"};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        job_begin(OPEN_MPI, 2);
        enter(0, functions[i], NULL, NULL);
        enter(1, functions[i], NULL, NULL);
        expect(strcmp(functions[i], "MPI_Wtime") ? "stalled" : "running");
    }
}

TEST(verdict_rests_on_neutral_facts_and_not_on_the_names_of_frames)
{
    for (int stated = 0; stated < 2; stated++) {
        job_begin(OPEN_MPI, 2);
        for (int rank = 0; rank < 2; rank++) {
            post_receive(rank, 1 - rank, 7);
            enter(rank, "MPI_Recv", NULL, NULL);
            update(call_of(rank),
                   parse("{'frames':[{'function':'other_progress'}],'mpi_state':[%s]}",
                         stated ? "'waiting'" : ""));
        }
        expect(stated ? "deadlock 0-1" : "stalled");
    }
}

TEST(stacks_alone_give_unknown_and_the_command)
{
    begin_cycle(OPEN_MPI, 2);
    for (int rank = 0; rank < 2; rank++)
        update(record_of(rank), parse("{'communicators':null,'sees':[],'looks':{'moved':null},'"
                                      "command':['mpiexec','a b']}"));
    expect("unknown");
    assert_string_equal(diagnose()->relaunch, "mpiq run -- mpiexec 'a b'");
}

static char *printed(int format)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (format == 0)
        why_print_text(out, diagnose(), &(struct report_options){0});
    else
        (format == 1   ? why_print_json
         : format == 2 ? why_print_dot
                       : why_print_html)(out, diagnose());
    fclose(out);
    return text;
}

TEST(long_cycle_needs_no_stack_and_folds_into_one_line)
{
    enum { SIZE = 100000 };
    struct diagnosis *diagnosis = diagnosis_create();
    job_begin(SAMPLE, 1);
    receive(0, 0, 7);
    update(world_of(0), parse("{'group':'0-%d'}", SIZE - 1));
    struct rank_record *record = typed_record(0);
    for (int rank = 0; rank < SIZE; rank++) {
        record->rank = known_number(rank);
        record->communicators.items->queues[mqs_pending_receives].items->world_peer =
            known_number((rank + 1) % SIZE);
        diagnosis_add(diagnosis, record);
    }
    record_destroy(record);
    diagnosis_finish(diagnosis);
    assert_int_equal(diagnosis->cycles.items[0].count, SIZE);
    struct folding folding = {0};
    diagnosis_fold(diagnosis, 8, &folding);
    assert_int_equal(folding.groups.count, 1);
    assert_string_equal(folding.groups.items[0].lines.items[0].text,
                        "MPI_Recv from own rank +1, tag 7, on MPI_COMM_WORLD");
    folding_deinit(&folding);
    diagnosis_destroy(diagnosis);
}

TEST(names_stay_text_in_every_format)
{
    begin_cycle(SAMPLE, 2);
    json_object_set_new(world_of(0), "name", json_string("\033[2J\"]<script>x\n\\"));
    for (int format = 0; format < 4; format++) {
        char *text = printed(format);
        assert_null(strchr(text, '\033'));
        assert_null(strstr(text, format == 2 ? "J\"" : format == 3 ? "<script>x" : "x\n"));
        free(text);
    }
}

/* Replaces a value somewhere below `value`. */
static void damage(json_t *value, unsigned *seed)
{
    static const char *const junk[] = {"null",
                                       "-1",
                                       "0",
                                       "1",
                                       "2",
                                       "9",
                                       "2147483647",
                                       "-2147483648",
                                       "9223372036854775807",
                                       "true",
                                       "''",
                                       "'any'",
                                       "'null'",
                                       "'0-99'",
                                       "'1,1'",
                                       "'0x1'",
                                       "'complete'",
                                       "'inactive'",
                                       "'MPI_Bcast'",
                                       "'MPI_Win_lock'",
                                       "'MPI_Finalize'",
                                       "[]",
                                       "[1]",
                                       "{}"};
    for (;;) {
        size_t size = json_is_array(value) ? json_array_size(value) : json_object_size(value);
        size_t index = rand_r(seed) % size;
        void *member = json_object_iter(value);
        for (size_t i = 0; member && i < index; i++)
            member = json_object_iter_next(value, member);
        json_t *child = member ? json_object_iter_value(member) : json_array_get(value, index);
        if (json_array_size(child) + json_object_size(child) && rand_r(seed) % 8) {
            value = child;
            continue;
        }
        json_t *replacement = parse("%s", junk[rand_r(seed) % COUNT_OF(junk)]);
        member ? json_object_iter_set_new(value, member, replacement)
               : json_array_set_new(value, index, replacement);
        return;
    }
}

TEST(damaged_records_always_give_a_report)
{
    const char *rounds = getenv("MPIQ_TEST_ROUNDS");
    for (unsigned round = 0; round < (rounds ? strtoul(rounds, NULL, 10) : 600); round++) {
        unsigned seed = round;
        job_begin(round % STACKS, 5);
        enter(0, "MPI_Waitall", post_send(0, 1, 3, LARGE, true), post_receive(0, WILDCARD, 4));
        receive(1, 0, 7);
        sent(1, 0, 9, false);
        enter_collective(2, "MPI_Bcast", 1, 0, 4);
        enter_collective(3, "MPI_Barrier", 1, -1, 0);
        finalize(4);
        for (int hits = 0; hits < 12; hits++)
            damage(record_of(hits % 5), &seed);
        char *text = printed((int)(round / 3 % 4));
        assert_true(strlen(text) > 20);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycle_is_told_from_ranks_behind_it_and_ranks_that_run),
        cmocka_unit_test(wildcard_waits_for_any_member),
        cmocka_unit_test(waitall_needs_every_request_and_waitany_one),
        cmocka_unit_test(message_on_its_way_proves_nothing),
        cmocka_unit_test(rank_that_went_on_after_it_was_read_proves_nothing),
        cmocka_unit_test(counters_balance_across_their_wrap_and_across_readings),
        cmocka_unit_test(every_doubt_about_a_rank_prevents_the_proof),
        cmocka_unit_test(cycle_without_a_proof_is_only_a_possible_cause),
        cmocka_unit_test(exchange_that_was_saved_rank_by_rank_is_no_cause),
        cmocka_unit_test(peer_that_has_exited_does_not_hide_its_wrong_tag),
        cmocka_unit_test(joining_and_runtime_threads_release_nobody),
        cmocka_unit_test(thread_caught_while_matching_proves_nothing),
        cmocka_unit_test(wait_on_a_request_that_is_not_listed_proves_nothing),
        cmocka_unit_test(receive_on_an_unknown_request_is_released_by_any),
        cmocka_unit_test(send_is_stuck_only_while_no_receive_can_have_it),
        cmocka_unit_test(pending_send_that_has_matched_can_finish),
        cmocka_unit_test(unobserved_send_may_have_been_buffered),
        cmocka_unit_test(unreceived_send_holds_a_wait_up_once_the_other_transfers_have_had_time),
        cmocka_unit_test(one_message_serves_only_one_receive),
        cmocka_unit_test(near_misses_are_named),
        cmocka_unit_test(code_ahead_tells_a_wrong_tag_from_its_neighbours),
        cmocka_unit_test(job_that_stalls_in_finalize_has_a_finding),
        cmocka_unit_test(queues_that_are_cut_short_for_good_are_not_worth_another_look),
        cmocka_unit_test(recorder_is_not_advised_for_a_call_that_it_cannot_follow),
        cmocka_unit_test(digests_name_what_the_history_has_lost_or_nothing_is_proved),
        cmocka_unit_test(peer_without_counters_counts_only_if_read_together),
        cmocka_unit_test(barrier_needs_every_member_and_broadcast_does_not),
        cmocka_unit_test(collective_that_all_have_come_to_is_only_slow),
        cmocka_unit_test(broadcast_may_have_released_a_rank_that_was_read_earlier),
        cmocka_unit_test(second_round_joins_hosts_whose_ranks_have_not_moved),
        cmocka_unit_test(barrier_is_met_by_one_that_is_counted_otherwise),
        cmocka_unit_test(lock_is_stuck_only_behind_a_holder),
        cmocka_unit_test(blocked_rank_still_drives_its_nonblocking_collective),
        cmocka_unit_test(messages_on_its_communicator_prove_nothing_about_a_pending_idup),
        cmocka_unit_test(init_waits_for_ranks_that_have_not_called_it),
        cmocka_unit_test(function_that_the_table_lacks_is_opaque),
        cmocka_unit_test(verdict_rests_on_neutral_facts_and_not_on_the_names_of_frames),
        cmocka_unit_test(stacks_alone_give_unknown_and_the_command),
        cmocka_unit_test(long_cycle_needs_no_stack_and_folds_into_one_line),
        cmocka_unit_test(names_stay_text_in_every_format),
        cmocka_unit_test(damaged_records_always_give_a_report),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    job_end();
    return failed;
}
