/* Keeps and forgets the calls that repeats.h repeats. */
#include "recorder/repeats.h"

struct repeat repeats[2];

/* A call that seemed abandoned may still return, and must then find its repeat as it left it. */
static bool stopped;

void repeat_keep(struct frame *frame, const struct function *function, const word *arguments)
{
    /* Behind another tool, one site may reach us by either of the function's names. */
    if (recorder.threaded || stopped || frame != frame->thread->base || !function->binding->direct)
        return;
    bool is_send = sends(function);
    const struct mpiq_request *operation = &frame->operations[0];
    struct mpiq_comm *comm = operation->comm;
    struct mpiq_history *history = is_send ? &comm->sent : &comm->received;
    struct mpiq_traffic *traffic =
        (operation->peer | operation->tag) >= 0 ? mpiq_traffic_with(comm, operation->peer) : NULL;
    if (!history->messages || (is_send && !traffic) || comm->flags & MPIDBG_COMM_INFO_FREED_HANDLE)
        return;
    struct repeat *repeat = &repeats[is_send];
    repeat->function = function;
    repeat->stack = frame->stack;
    repeat->comm = HANDLE(arguments[COMM]);
    repeat->datatype = HANDLE(arguments[DATATYPE]);
    repeat->peer = (int)arguments[PEER];
    repeat->thread = frame->thread;
    repeat->frame = frame;
    repeat->queue = operation->link.list;
    repeat->traffic = traffic;
    repeat->history = history;
    repeat->operation = *operation;
    repeat->operation.link.list = NULL;
    set_repeated_tag(repeat, (int)arguments[TAG]);
    repeat->waited = &repeat->operation;
    repeat->call = frame->call;
    repeat->call.requests = &repeat->waited;
}

void repeat_finish_slowly(struct repeat *repeat, const MPI_Status *status, int result)
{
    struct mpiq_request *operation = &repeat->operation;
    result = true_result(result);
    records_open();
    if (operation->kind == MPIDBG_REQUEST_RECEIVE && result == MPI_SUCCESS)
        count_receive(comm_of(operation), operation, status);
    leave_blocking(repeat->frame, operation, 1, result);
    records_close();
    frame_end(repeat->frame);
}

void repeats_forget(void)
{
    for (struct repeat *repeat = repeats; repeat < repeats + 2; repeat++)
        if (repeat->function)
            repeat->function = NULL;
}

void repeats_abandon(const struct thread *thread)
{
    for (struct repeat *repeat = repeats; repeat < repeats + 2; repeat++) {
        if (repeat->thread != thread)
            continue;
        repeat->function = NULL;
        stopped |= repeat->operation.link.list != NULL;
        operation_abandon(&repeat->operation);
    }
}
