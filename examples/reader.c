/* A reader for a runtime that keeps structures of its own: see docs/implementers.md. It has
 *
 *     struct toy_receive { struct toy_receive *next; int source, tag; size_t bytes; };
 *     struct toy_state { int rank, size; struct toy_receive *posted; } toy_state;
 *
 * and only MPI_COMM_WORLD. Its wildcards are negative. */
#include "readers/reader.h"
#include "readers/layout.h"

#include <stdio.h>

struct toy_layout {
    struct {
        int size, rank, world_size, posted;
    } state;
    struct {
        int size, next, source, tag, bytes;
    } receive;
};

static const struct layout_need needs[] = {
    {"toy_state", NULL, offsetof(struct toy_layout, state.size), false},
    {"toy_state", "rank", offsetof(struct toy_layout, state.rank), false},
    {"toy_state", "size", offsetof(struct toy_layout, state.world_size), false},
    {"toy_state", "posted", offsetof(struct toy_layout, state.posted), false},
    {"toy_receive", NULL, offsetof(struct toy_layout, receive.size), false},
    {"toy_receive", "next", offsetof(struct toy_layout, receive.next), false},
    {"toy_receive", "source", offsetof(struct toy_layout, receive.source), false},
    {"toy_receive", "tag", offsetof(struct toy_layout, receive.tag), false},
    {"toy_receive", "bytes", offsetof(struct toy_layout, receive.bytes), false},
};

static bool is_present(const struct target *target)
{
    return target_symbol(target, "toy_state") != 0;
}

static enum problem read_receives(struct target *target, const struct toy_layout *layout,
                                  mqs_taddr_t address, struct model *model, struct model_comm *comm)
{
    operation_list *queue = &comm->queues[mqs_pending_receives];
    queue->extent = EXTENT_PARTIAL;
    for (struct walk walk = {0}; address;) {
        struct view receive = view_at(target, address, layout->receive.size);
        int source = view_int(&receive, layout->receive.source);
        int tag = view_int(&receive, layout->receive.tag);
        struct mpidbg_operation_t operation = model_blank_operation();
        operation.state = MPIDBG_STATE_PENDING;
        operation.peer = operation.world_peer = source < 0 ? MPIDBG_ANY : source;
        operation.tag = tag < 0 ? MPIDBG_ANY : tag;
        operation.bytes = (int64_t)view_size(&receive, layout->receive.bytes);
        view_require(&receive, source < comm->size);
        if (!walk_step(&walk, address)) {
            queue->count = 0; /* the walk has gone round the loop, and listed some twice */
            return PROBLEM_DAMAGED;
        }
        address = view_pointer(&receive, layout->receive.next);
        if (receive.error)
            return receive.error;
        struct mpidbg_operation_t *item = list_append(&model->arena, queue);
        if (!item)
            return PROBLEM_NO_MEMORY;
        *item = operation;
    }
    queue->extent = EXTENT_WHOLE;
    return PROBLEM_NONE;
}

static enum problem read_world(struct target *target, struct model *model)
{
    struct toy_layout layout;
    if (!layout_from_debugger(target->host, needs, sizeof needs / sizeof *needs, &layout))
        return PROBLEM_UNKNOWN_BUILD;
    struct view state = view_at(target, target_symbol(target, "toy_state"), layout.state.size);
    int rank = view_int(&state, layout.state.rank);
    int size = view_int(&state, layout.state.world_size);
    mqs_taddr_t posted = view_pointer(&state, layout.state.posted);
    view_require(&state, rank >= 0 && rank < size && size <= MODEL_MAX_RANKS);
    if (state.error)
        return state.error;

    struct model_comm *world = model_add_comm(model, state.address);
    if (!world)
        return PROBLEM_NO_MEMORY;
    snprintf(model->runtime, sizeof model->runtime, "Toy MPI");
    snprintf(world->name, sizeof world->name, "MPI_COMM_WORLD");
    model->phase = MPIDBG_PHASE_INITIALIZED;
    model->comms.extent = EXTENT_WHOLE;
    model->world_rank = world->rank = rank;
    model->world_size = world->size = size;
    /* Lists that are not filled here, such as the sends, stay unknown. */
    return read_receives(target, &layout, posted, model, world);
}

static void read_toy(struct target *target, enum depth depth, struct model *model)
{
    (void)depth;
    model_note_problem(model, read_world(target, model), NULL);
}

static enum problem read_toy_status(struct target *target, mqs_taddr_t address,
                                    struct mpidbg_status_t *status)
{
    (void)target, (void)address, (void)status;
    return PROBLEM_NO_RUNTIME;
}

const struct reader toy_reader = {
    .is_present = is_present, .read = read_toy, .read_status = read_toy_status};
