/* The message-queue interface: iterators over the latest reading. A list that was cut short ends
 * with the reason, not with mqs_end_of_list. */
#include "mqs/operation.h"
#include "readers/reader.h"
#include "readers/slot.h"

#include <stdio.h>

static int end_of(const struct model *model, enum extent extent)
{
    if (extent == EXTENT_WHOLE)
        return mqs_end_of_list;
    return model->problem ? (int)model->problem : PROBLEM_DAMAGED;
}

int mqs_update_communicator_list(mqs_process *process)
{
    mqs_process_info *info = slot_process_info(process);
    if (!info)
        return PROBLEM_BAD_CALL;
    model_release(info->model);
    info->model = read_process(&info->host, DEPTH_QUEUES);
    info->comm = SIZE_MAX;
    info->queue = NULL;
    if (!info->model)
        return PROBLEM_NO_MEMORY;
    enum extent extent = info->model->comms.extent;
    return extent == EXTENT_UNKNOWN ? end_of(info->model, extent) : mqs_ok;
}

/* Moves to the first of the program's communicators from a position on. */
static int move_to(mqs_process_info *info, size_t position)
{
    const struct model *model = info->model;
    int hidden =
        MPIDBG_COMM_INFO_COMM_NULL | MPIDBG_COMM_INFO_INTERNAL | MPIDBG_COMM_INFO_FREED_OBJECT;
    while (position < model->comms.count && (model->comms.items[position].flags & hidden))
        position++;
    info->comm = position;
    info->queue = NULL;
    return position < model->comms.count ? mqs_ok : end_of(model, model->comms.extent);
}

int mqs_setup_communicator_iterator(mqs_process *process)
{
    mqs_process_info *info = slot_process_info(process);
    int result = info && info->model ? mqs_ok : mqs_update_communicator_list(process);
    return result == mqs_ok && info ? move_to(info, 0) : result;
}

int mqs_next_communicator(mqs_process *process)
{
    mqs_process_info *info = slot_process_info(process);
    if (!info || !info->model)
        return PROBLEM_BAD_CALL;
    return move_to(info, info->comm < info->model->comms.count ? info->comm + 1 : info->comm);
}

static const struct model_comm *current_comm(const mqs_process_info *info)
{
    bool valid = info && info->model && info->comm < info->model->comms.count;
    return valid ? &info->model->comms.items[info->comm] : NULL;
}

int mqs_get_communicator(mqs_process *process, mqs_communicator *communicator)
{
    const struct model_comm *comm = current_comm(slot_process_info(process));
    if (!comm)
        return PROBLEM_NO_COMMUNICATOR;
    *communicator = (mqs_communicator){
        .unique_id = (mqs_taddr_t)comm->id, .local_rank = comm->rank, .size = comm->size};
    snprintf(communicator->name, sizeof communicator->name, "%.63s", comm->name);
    return mqs_ok;
}

int mqs_get_comm_group(mqs_process *process, int *world_ranks)
{
    const struct model_comm *comm = current_comm(slot_process_info(process));
    if (!comm)
        return PROBLEM_NO_COMMUNICATOR;
    if (comm->group.extent != EXTENT_WHOLE || comm->group.count != (size_t)comm->size)
        return mqs_no_information;
    for (size_t i = 0; i < comm->group.count; i++)
        world_ranks[i] = comm->group.items[i] < 0 ? MQS_INVALID_PROCESS : comm->group.items[i];
    return mqs_ok;
}

int mqs_get_comm_coll_state(mqs_process *process, int kind, int *calls, int *active)
{
    const struct model_comm *comm = current_comm(slot_process_info(process));
    if (!comm)
        return PROBLEM_NO_COMMUNICATOR;
    if (!comm->collectives.by_kind || kind < 0 || kind >= MODEL_COLLECTIVE_KINDS)
        return mqs_no_information;
    *calls = comm->collectives.calls[kind];
    *active = comm->collectives.active[kind];
    return mqs_ok;
}

/* Moves on to the program's next operation, and says whether there is one. */
static bool skip_internal_operations(mqs_process_info *info)
{
    const operation_list *queue = info->queue;
    while (info->operation < queue->count &&
           (queue->items[info->operation].flags & MPIDBG_OP_INFO_INTERNAL))
        info->operation++;
    return info->operation < queue->count;
}

int mqs_setup_operation_iterator(mqs_process *process, int queue)
{
    mqs_process_info *info = slot_process_info(process);
    const struct model_comm *comm = current_comm(info);
    if (!comm)
        return PROBLEM_NO_COMMUNICATOR;
    info->queue = NULL;
    if (queue < 0 || queue >= MODEL_QUEUES)
        return PROBLEM_BAD_CALL;
    info->queue = &comm->queues[queue];
    info->operation = 0;
    info->in_send_queue = queue == mqs_pending_sends;
    if (skip_internal_operations(info) || info->queue->extent == EXTENT_WHOLE)
        return mqs_ok;
    info->queue = NULL;
    return mqs_no_information;
}

int mqs_next_operation(mqs_process *process, mqs_pending_operation *operation)
{
    mqs_process_info *info = slot_process_info(process);
    if (!info || !info->queue)
        return PROBLEM_BAD_CALL;
    if (!skip_internal_operations(info))
        return end_of(info->model, info->queue->extent);
    *operation = to_pending_operation(&info->queue->items[info->operation++], info->in_send_queue);
    return mqs_ok;
}
