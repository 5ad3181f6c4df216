/* The least that a runtime does to show its queues in a debugger: see docs/implementers.md.
 * It is a job of one rank that sends to itself, and then waits for a tag that it never sent. */
#include <mpiq_registry.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The runtime's own object, with the record inside. The record's list is the matching queue. */
struct message {
    struct mpiq_request record;
    char data[];
};

static struct mpiq_comm world;
static struct mpiq_thread main_thread;

static void runtime_init(void)
{
    snprintf(mpiq_registry.runtime, sizeof mpiq_registry.runtime, "Example MPI 1.0");
    mpiq_registry.world_rank = 0;
    mpiq_registry.world_size = 1;
    mpiq_registry.flags = MPIDBG_PROCESS_INFO_SEES_MATCHING | MPIDBG_PROCESS_INFO_SEES_CALLS;
    mpiq_registry.capabilities[MPIDBG_OBJECT_COMM] =
        MPIDBG_COMM_CAP_BASIC | MPIDBG_COMM_CAP_STRING_NAMES;
    mpiq_registry.capabilities[MPIDBG_OBJECT_REQUEST] = MPIDBG_REQUEST_CAP_BASIC;

    mpiq_comm_init(&world);
    snprintf(world.name, sizeof world.name, "MPI_COMM_WORLD");
    world.handle = (uintptr_t)&world;
    world.flags = MPIDBG_COMM_INFO_PREDEFINED;
    world.rank = 0;
    world.group.size = 1;
    world.unknown = MPIQ_UNKNOWN_ATTRIBUTES | MPIQ_UNKNOWN_COLLECTIVES;
    mpiq_append(&mpiq_registry.comms, &world.link);
    mpiq_thread_add(&main_thread);

    mpiq_order();
    mpiq_registry.phase = MPIDBG_PHASE_INITIALIZED;
}

static bool runtime_send(const void *buffer, size_t bytes, int tag)
{
    struct message *message = malloc(sizeof *message + bytes);
    if (!message)
        return false;
    memcpy(message->data, buffer, bytes);
    mpiq_request_init(&message->record);
    message->record.peer = 0;
    message->record.tag = tag;
    message->record.bytes = (int64_t)bytes;

    mpiq_change_begin();
    mpiq_count_sent(&world, 0, tag);
    message->record.sequence = mpiq_count_arrived(&world, 0);
    mpiq_append(&world.unexpected, &message->record.link);
    mpiq_note_progress();
    mpiq_change_end();
    return true;
}

static struct message *find_message(int tag)
{
    struct mpiq_link *link = world.unexpected.first;
    while (link && ((struct message *)link)->record.tag != tag)
        link = link->next;
    return (struct message *)link;
}

__attribute__((noinline)) static void runtime_receive(void *buffer, size_t bytes, int tag)
{
    struct mpiq_request receive;
    mpiq_request_init(&receive);
    receive.kind = MPIDBG_REQUEST_RECEIVE;
    receive.operation_flags = MPIDBG_OP_INFO_BLOCKING;
    receive.comm = &world;
    receive.buffer = buffer;
    receive.bytes = (int64_t)bytes;
    receive.peer = 0;
    receive.tag = tag;
    receive.call_site = __builtin_return_address(0);

    struct mpiq_request *waited = &receive;
    struct mpiq_call call;
    mpiq_call_init(&call);
    call.name = "MPI_Recv";
    call.kind = MPIDBG_CALL_WAIT_ALL;
    call.call_site = receive.call_site;
    call.comm = &world;
    call.requests = &waited;
    call.request_count = 1;

    struct message *message = find_message(tag);
    if (!message) {
        mpiq_append(&world.receives, &receive.link);
        mpiq_set_call(&main_thread, &call);
        while (!(message = find_message(tag)))
            pause(); /* where a real runtime polls its network */
    }

    mpiq_change_begin();
    mpiq_set_call(&main_thread, NULL);
    mpiq_unlink(&receive.link);
    mpiq_unlink(&message->record.link);
    mpiq_note_progress();
    mpiq_change_end();
    size_t sent = (size_t)message->record.bytes;
    memcpy(buffer, message->data, sent < bytes ? sent : bytes);
    free(message);
}

int main(void)
{
    int value = 42;
    runtime_init();
    if (!runtime_send(&value, sizeof value, 1) || !runtime_send(&value, sizeof value, 2))
        return 1;
    runtime_receive(&value, sizeof value, 1);
    runtime_receive(&value, sizeof value, 3);
    return 0;
}
