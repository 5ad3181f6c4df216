/* Joining the recorder's model to that of an MPI that shows its queues and counts no messages. */
#include "tests/unit/unit.h"

#include "readers/reader.h"
#include "tests/unit/fake_host.h"

#include <stdlib.h>
#include <string.h>

enum { WORLD = 0x44000000, WORK = 0x44000002, RECORDED_ID = 0x12345678, SITE = 0x401000 };
enum { UNKNOWN = MPIDBG_UNKNOWN };

static struct model *own, *recorded;

static void *allocated(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

#define APPEND(arena, list) ((__typeof__((list)->items))allocated(list_append(arena, list)))

static struct model_comm *add_comm(struct model *model, mqs_taddr_t handle, uint64_t id)
{
    struct model_comm *comm = model_add_comm(model, handle);
    comm->id = id;
    comm->rank = 0;
    comm->size = 2;
    for (int rank = 0; rank < 2; rank++)
        *APPEND(&model->arena, &comm->group) = rank;
    comm->group.extent = EXTENT_WHOLE;
    for (int queue = 0; queue < MODEL_QUEUES; queue++)
        if (model == own || queue != mqs_unexpected_messages)
            comm->queues[queue].extent = EXTENT_WHOLE;
    return comm;
}

static int set_up(void **state)
{
    (void)state;
    own = model_create(&fake_basic_callbacks);
    recorded = model_create(&fake_basic_callbacks);
    own->flags = MPIDBG_PROCESS_INFO_SEES_QUEUES;
    recorded->flags = MPIDBG_PROCESS_INFO_SEES_CALLS;
    own->phase = recorded->phase = MPIDBG_PHASE_INITIALIZED;
    own->comms.extent = own->requests.extent = EXTENT_WHOLE;
    recorded->comms.extent = recorded->requests.extent = recorded->calls.extent = EXTENT_WHOLE;
    add_comm(own, WORLD, 0);
    add_comm(recorded, WORLD, 0);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    model_release(own);
    return fake_allocator.live != 0;
}

static void merge(void)
{
    model_finish(own);
    model_finish(recorded);
    model_add_recorded(own, recorded);
    assert_false(own->arena.exhausted);
}

static operation_list *queue(mqs_op_class class)
{
    return &own->comms.items[0].queues[class];
}

static struct model_request *add(struct model *model, mqs_taddr_t handle,
                                 enum mpidbg_request_kind_t kind, int peer, int tag)
{
    struct model_request *request = model_add_request(model, handle);
    request->kind = kind;
    request->comm = WORLD;
    request->operation.peer = request->operation.world_peer = peer;
    request->operation.tag = tag;
    return request;
}

static struct model_request *add_recorded(mqs_taddr_t handle, enum mpidbg_request_kind_t kind,
                                          int peer, int tag)
{
    struct model_request *request = add(recorded, handle, kind, peer, tag);
    request->operation.call_site = SITE;
    request->operation.sequence = 1;
    request->operation.count = 3;
    memcpy(request->operation.datatype, "MPI_INT", sizeof "MPI_INT");
    return request;
}

static struct model_request *add_blocking(mqs_taddr_t handle, enum mpidbg_request_kind_t kind,
                                          int peer, int tag)
{
    struct model_request *request = add_recorded(handle, kind, peer, tag);
    request->lacks_handle = true;
    request->operation.flags =
        MPIDBG_OP_INFO_BLOCKING | (kind == MPIDBG_REQUEST_PROBE ? MPIDBG_OP_INFO_PROBE : 0);
    return request;
}

static struct model_request *add_own(mqs_taddr_t handle, enum mpidbg_request_kind_t kind, int peer,
                                     int tag)
{
    struct model_request *request = add(own, handle, kind, peer, tag);
    request->operation.state = MPIDBG_STATE_PENDING;
    return request;
}

static void enqueue(const struct model_request *request)
{
    bool is_send = request->kind == MPIDBG_REQUEST_SEND;
    *APPEND(&own->arena, queue(is_send ? mqs_pending_sends : mqs_pending_receives)) =
        request->operation;
}

static void add_call(enum mpidbg_call_kind_t kind, mqs_taddr_t first, mqs_taddr_t second)
{
    struct mpidbg_call_t *call = APPEND(&recorded->arena, &recorded->calls);
    *call = model_blank_call();
    call->kind = kind;
    call->requests = plugin_arena_allocate(&recorded->arena, 2, sizeof *call->requests);
    call->requests[0] = first;
    call->requests[1] = second;
    call->num_requests = second ? 2 : 1;
}

static const struct model_request *awaited(int call, int position)
{
    assert_true(position < own->calls.items[call].num_requests);
    const struct model_request *request =
        model_find_request(own, own->calls.items[call].requests[position]);
    assert_non_null(request);
    return request;
}

TEST(a_communicator_gets_the_recorders_id_and_counters_and_keeps_its_unexpected_queue)
{
    struct model_comm *comm = add_comm(own, WORK, 16),
                      *from = add_comm(recorded, WORK, RECORDED_ID);
    *APPEND(&own->arena, &comm->queues[mqs_unexpected_messages]) = model_blank_operation();
    APPEND(&recorded->arena, &from->traffic)->sent = 5;
    from->traffic.extent = EXTENT_WHOLE;
    recorded->flags |= MPIDBG_PROCESS_INFO_UNMODELLED;
    merge();
    comm = model_find_comm(own, WORK);
    assert_int_equal(comm->id, RECORDED_ID);
    assert_int_equal(comm->traffic.items[0].sent, 5);
    assert_int_equal(comm->queues[mqs_unexpected_messages].count, 1);
    assert_int_equal(own->flags, MPIDBG_PROCESS_INFO_SEES_QUEUES | MPIDBG_PROCESS_INFO_SEES_CALLS |
                                     MPIDBG_PROCESS_INFO_UNMODELLED);
}

TEST(a_freed_communicator_is_kept_apart_from_one_that_has_its_handle_now)
{
    add_comm(own, WORK, 16)->flags = MPIDBG_COMM_INFO_INTERNAL;
    add_comm(recorded, WORK, RECORDED_ID)->flags = MPIDBG_COMM_INFO_FREED_HANDLE;
    merge();
    assert_int_equal(own->comms.count, 3);
    assert_int_equal(model_find_comm(own, WORK)->id, 16);
    assert_int_equal(own->comms.items[2].id, RECORDED_ID);
    assert_int_equal(own->comms.items[2].queues[mqs_unexpected_messages].extent, EXTENT_UNKNOWN);
}

TEST(sends_gain_their_envelopes_and_order_and_keep_their_tokens)
{
    for (int i = 2; i > 0; i--) {
        struct model_request *send = add_own(0xac000000 + i, MPIDBG_REQUEST_SEND, UNKNOWN, UNKNOWN);
        send->comm = 0;
        send->operation.sequence = 0x7000 + i;
    }
    add_recorded(0xac000001, MPIDBG_REQUEST_SEND, 1, 11);
    add_recorded(0xac000002, MPIDBG_REQUEST_SEND, 1, 12);
    merge();
    assert_int_equal(queue(mqs_pending_sends)->count, 2);
    for (int i = 0; i < 2; i++) {
        const struct mpidbg_operation_t *send = &queue(mqs_pending_sends)->items[i];
        assert_true(send->peer == 1 && send->tag == 11 + i && send->sequence == 0x7001 + i);
        assert_true(send->state == MPIDBG_STATE_PENDING && send->call_site == SITE);
        assert_string_equal(send->datatype, "MPI_INT");
        assert_int_equal(model_find_request(own, send->request)->comm, WORLD);
    }
}

TEST(a_blocking_receive_is_not_taken_for_a_nonblocking_one_with_its_envelope)
{
    enqueue(add_own(0xac000001, MPIDBG_REQUEST_RECEIVE, 1, 7));
    struct model_request *matched = add_own(0xac000002, MPIDBG_REQUEST_RECEIVE, 1, 7);
    matched->operation.state = MPIDBG_STATE_MATCHED;
    enqueue(matched);
    add_blocking(0x5000, MPIDBG_REQUEST_RECEIVE, 1, 7);
    add_recorded(0xac000001, MPIDBG_REQUEST_RECEIVE, 1, 7);
    add_call(MPIDBG_CALL_WAIT_ALL, 0x5000, 0);
    merge();
    assert_int_equal(queue(mqs_pending_receives)->count, 2);
    assert_int_equal(awaited(0, 0)->handle, 0xac000002);
    assert_int_equal(awaited(0, 0)->operation.state, MPIDBG_STATE_MATCHED);
    assert_true(queue(mqs_pending_receives)->items[0].flags & MPIDBG_OP_INFO_BLOCKING);
}

TEST(a_blocking_send_that_could_be_either_of_two_is_tied_to_neither)
{
    add_own(0xac000001, MPIDBG_REQUEST_SEND, UNKNOWN, UNKNOWN)->operation.sequence = 0x7001;
    add_own(0xac000002, MPIDBG_REQUEST_SEND, UNKNOWN, UNKNOWN)->operation.sequence = 0x7002;
    add_blocking(0x5000, MPIDBG_REQUEST_SEND, 1, 7)->operation.buffer = 0x9000;
    add_call(MPIDBG_CALL_WAIT_ALL, 0x5000, 0);
    merge();
    assert_int_equal(awaited(0, 0)->operation.state, MPIDBG_STATE_UNOBSERVED);
    assert_int_equal(awaited(0, 0)->operation.sequence, UNKNOWN);
}

TEST(a_persistent_request_is_found_by_its_buffer_and_keeps_the_programs_handle)
{
    struct model_request *inner = add_own(0xac000009, MPIDBG_REQUEST_RECEIVE, 1, 7);
    inner->operation.buffer = 0x9000;
    enqueue(inner);
    add_recorded(0xac000001, MPIDBG_REQUEST_RECEIVE, 1, 7)->operation.buffer = 0x9000;
    add_call(MPIDBG_CALL_WAIT_ALL, 0xac000001, 0);
    merge();
    assert_int_equal(queue(mqs_pending_receives)->count, 1);
    assert_int_equal(queue(mqs_pending_receives)->items[0].request, 0xac000001);
    assert_int_equal(awaited(0, 0)->operation.state, MPIDBG_STATE_PENDING);
}

TEST(a_probe_is_pending_only_while_no_message_matches_it)
{
    struct mpidbg_operation_t *message = APPEND(&own->arena, queue(mqs_unexpected_messages));
    *message = model_blank_operation();
    message->peer = 1;
    message->tag = 8;
    add_blocking(0x5000, MPIDBG_REQUEST_PROBE, 1, 7);
    add_blocking(0x6000, MPIDBG_REQUEST_PROBE, MPIDBG_ANY, 8);
    add_call(MPIDBG_CALL_WAIT_ALL, 0x5000, 0);
    add_call(MPIDBG_CALL_WAIT_ALL, 0x6000, 0);
    merge();
    assert_int_equal(queue(mqs_pending_receives)->count, 2);
    assert_int_equal(awaited(0, 0)->operation.state, MPIDBG_STATE_PENDING);
    assert_int_equal(awaited(1, 0)->operation.state, MPIDBG_STATE_UNOBSERVED);
}

TEST(sends_that_ended_at_once_are_complete)
{
    struct model_request *shared = model_add_request(recorded, 0x6c000001);
    shared->flags = MPIDBG_REQUEST_INFO_PREDEFINED;
    shared->operation.state = MPIDBG_STATE_COMPLETE;
    add_recorded(0xac000001, MPIDBG_REQUEST_SEND, 1, 7);
    add_call(MPIDBG_CALL_WAIT_ANY, 0x6c000001, 0xac000001);
    merge();
    assert_int_equal(awaited(0, 0)->operation.state, MPIDBG_STATE_COMPLETE);
    assert_int_equal(awaited(0, 1)->operation.state, MPIDBG_STATE_COMPLETE);
    assert_int_equal(queue(mqs_pending_sends)->items[0].sequence, UNKNOWN);
}

TEST(a_handle_that_the_mpi_has_used_again_is_not_waited_on)
{
    struct model_request *internal = add_own(0xac000001, MPIDBG_REQUEST_RECEIVE, 1, 7);
    internal->flags = MPIDBG_REQUEST_INFO_INTERNAL;
    internal->operation.flags = MPIDBG_OP_INFO_INTERNAL;
    enqueue(internal);
    enqueue(add_own(0xac000002, MPIDBG_REQUEST_RECEIVE, 1, 8));
    add_recorded(0xac000001, MPIDBG_REQUEST_RECEIVE, 1, 7);
    add_recorded(0xac000002, MPIDBG_REQUEST_RECEIVE, 1, 8);
    add_call(MPIDBG_CALL_WAIT_ALL, 0xac000001, 0xac000002);
    add_call(MPIDBG_CALL_WAIT_ANY, 0xac000001, 0xac000002);
    merge();
    assert_int_equal(own->calls.items[0].num_requests, 1);
    assert_int_equal(awaited(0, 0)->handle, 0xac000002);
    assert_int_equal(own->calls.items[1].kind, MPIDBG_CALL_OTHER);
}

TEST(the_recorder_explains_a_request_that_the_mpis_reader_cannot)
{
    add_own(0xac000001, MPIDBG_REQUEST_OTHER, UNKNOWN, UNKNOWN)->flags =
        MPIDBG_REQUEST_INFO_INTERNAL;
    add_recorded(0xac000001, MPIDBG_REQUEST_COLLECTIVE, UNKNOWN, UNKNOWN);
    add_call(MPIDBG_CALL_WAIT_ALL, 0xac000001, 0);
    merge();
    assert_int_equal(own->requests.count, 1);
    assert_true(awaited(0, 0)->kind == MPIDBG_REQUEST_COLLECTIVE && !awaited(0, 0)->flags);
}

/* A merge that compared each with each would take minutes. */
TEST(many_operations_with_one_envelope_and_buffer_are_all_joined)
{
    enum { COUNT = 100000 };
    for (int i = 1; i <= COUNT; i++) {
        struct model_request *receive = add_own(0xec000000 + i, MPIDBG_REQUEST_RECEIVE, 1, 7);
        receive->operation.buffer = 0x9000;
        enqueue(receive);
        add_recorded(0xec000000 + i, MPIDBG_REQUEST_RECEIVE, 1, 7)->operation.buffer = 0x9000;
    }
    merge();
    assert_int_equal(queue(mqs_pending_receives)->count, COUNT);
    assert_int_equal(queue(mqs_pending_receives)->items[COUNT - 1].call_site, SITE);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_communicator_gets_the_recorders_id_and_counters_and_keeps_its_unexpected_queue),
        CASE(a_freed_communicator_is_kept_apart_from_one_that_has_its_handle_now),
        CASE(sends_gain_their_envelopes_and_order_and_keep_their_tokens),
        CASE(a_blocking_receive_is_not_taken_for_a_nonblocking_one_with_its_envelope),
        CASE(a_blocking_send_that_could_be_either_of_two_is_tied_to_neither),
        CASE(a_persistent_request_is_found_by_its_buffer_and_keeps_the_programs_handle),
        CASE(a_probe_is_pending_only_while_no_message_matches_it),
        CASE(sends_that_ended_at_once_are_complete),
        CASE(a_handle_that_the_mpi_has_used_again_is_not_waited_on),
        CASE(the_recorder_explains_a_request_that_the_mpis_reader_cannot),
        CASE(many_operations_with_one_envelope_and_buffer_are_all_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
