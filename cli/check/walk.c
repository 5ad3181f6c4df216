#include "cli/check/walk.h"

#include "cli/check/inspect.h"
#include "support/rank_set.h"

#include <stdlib.h>
#include <string.h>

enum { COMM_LIMIT = 1 << 16, OPERATION_LIMIT = 1 << 20, GROUP_GUARD = 1024 };

struct walk {
    const struct queue_exports *mqs;
    mqs_process *process;
    enum walk_style style;
    int world_size;
    struct pass *pass;
    VECTOR_OF(mqs_taddr_t) ids;
};

static int counted(const struct walk *walk, int code)
{
    walk->pass->refusals += code != mqs_ok && code != mqs_end_of_list;
    if (code >= mqs_first_user_code && !walk->mqs->dll_error_string(code))
        note_fault(FAULT_MESSAGE, "mqs_dll_error_string has no text for the result %d of %s", code,
                   conduct->function);
    return code;
}

#define CALL(walk, name, ...)                                                                      \
    (conduct->function = "mqs_" #name, counted(walk, (walk)->mqs->name(__VA_ARGS__)))

static void digest(const struct walk *walk, mqs_tword_t value)
{
    walk->pass->digest = (walk->pass->digest ^ (uint64_t)value) * UINT64_C(0x100000001b3) + 1;
}

static void note_endless(const struct walk *walk, const char *items, int limit)
{
    note_fault(FAULT_ENDLESS_LIST, "the %s do not end after %d", items, limit);
    walk->pass->endless = true;
}

static void note_refusal(const struct walk *walk, int code)
{
    struct error reason;
    if (walk->style != WALK_INSPECTING || code == mqs_end_of_list || walk->pass->endless)
        return;
    plugin_fail(walk->process, code, NULL, &reason);
    note_fault(FAULT_END_OF_LIST, "%s ends a list with %d (%.200s), not with mqs_end_of_list",
               conduct->function, code, reason.message);
}

static void walk_queue(struct walk *walk, const struct operation_context *context)
{
    int code = CALL(walk, setup_operation_iterator, walk->process, context->queue);
    if (code == mqs_no_information) {
        walk->pass->hidden_queues++;
        walk->pass->hidden[context->queue] = true;
        return;
    }
    struct {
        mqs_pending_operation operation;
        char guard[256];
    } out;
    bool began = code == mqs_ok;
    while (code == mqs_ok && !walk->pass->endless) {
        memset(&out, POISON, sizeof out);
        code = CALL(walk, next_operation, walk->process, &out.operation);
        if (code != mqs_ok)
            break;
        if (!is_poison(out.guard, sizeof out.guard))
            note_fault(FAULT_OVERRUN, "mqs_next_operation writes past the end of its structure");
        if (walk->style == WALK_INSPECTING)
            inspect_operation(&out.operation, context);
        digest(walk, context->queue);
        digest(walk, out.operation.desired_local_rank);
        digest(walk, out.operation.tag_wild ? -1 : out.operation.desired_tag);
        digest(walk, out.operation.desired_length);
        if (++walk->pass->operations == OPERATION_LIMIT)
            note_endless(walk, "operations", OPERATION_LIMIT);
    }
    note_refusal(walk, code);
    if (walk->style == WALK_PAST_THE_END && began && code == mqs_end_of_list &&
        CALL(walk, next_operation, walk->process, &out.operation) == mqs_ok)
        note_fault(FAULT_END_OF_LIST, "mqs_next_operation gives another operation");
}

/* NULL if there is none. */
static int *read_group(const struct walk *walk, const mqs_communicator *comm)
{
    if (comm->size <= 0 || comm->size > RANK_LIMIT)
        return NULL;
    int *group = xcalloc(comm->size + GROUP_GUARD, sizeof *group);
    memset(group, POISON, (comm->size + GROUP_GUARD) * sizeof *group);
    int code = CALL(walk, get_comm_group, walk->process, group);
    if (!is_poison(group + comm->size, GROUP_GUARD * sizeof *group))
        note_fault(FAULT_OVERRUN, "mqs_get_comm_group writes more than the %ld ranks of \"%.63s\"",
                   comm->size, comm->name);
    if (code != mqs_ok) {
        free(group);
        return NULL;
    }
    if (walk->style == WALK_INSPECTING)
        inspect_group(comm, group, walk->world_size);
    for (mqs_tword_t i = 0; i < comm->size; i++)
        digest(walk, group[i]);
    return group;
}

static int walk_communicator(struct walk *walk)
{
    struct {
        mqs_communicator comm;
        char guard[256];
    } out;
    memset(&out, POISON, sizeof out);
    int code = CALL(walk, get_communicator, walk->process, &out.comm);
    if (code != mqs_ok)
        return code;
    if (!is_poison(out.guard, sizeof out.guard))
        note_fault(FAULT_OVERRUN, "mqs_get_communicator writes past the end of its structure");
    if (walk->style == WALK_INSPECTING)
        inspect_communicator(&out.comm, walk->world_size);
    *vector_append(&walk->ids) = out.comm.unique_id;
    digest(walk, out.comm.size);
    digest(walk, out.comm.local_rank);

    int *group = read_group(walk, &out.comm);
    for (mqs_op_class queue = mqs_pending_sends; queue <= mqs_unexpected_messages; queue++)
        walk_queue(walk, &(struct operation_context){queue, &out.comm, group, walk->world_size});
    free(group);
    if (++walk->pass->communicators == COMM_LIMIT)
        note_endless(walk, "communicators", COMM_LIMIT);
    return CALL(walk, next_communicator, walk->process);
}

static int by_value(const void *left, const void *right)
{
    mqs_taddr_t a = *(const mqs_taddr_t *)left, b = *(const mqs_taddr_t *)right;
    return (a > b) - (a < b);
}

static void inspect_ids(const struct walk *walk)
{
    if (!walk->ids.items) {
        note_fault(FAULT_NO_QUEUES, "the plugin lists no communicator");
        return;
    }
    qsort(walk->ids.items, walk->ids.count, sizeof *walk->ids.items, by_value);
    for (size_t i = 1; i < walk->ids.count; i++)
        if (walk->ids.items[i] == walk->ids.items[i - 1])
            note_fault(FAULT_VALUE, "two communicators have the unique_id %lu", walk->ids.items[i]);
}

static void walk_communicators(struct walk *walk)
{
    int code = CALL(walk, update_communicator_list, walk->process);
    if (code == mqs_ok)
        code = CALL(walk, setup_communicator_iterator, walk->process);
    while (code == mqs_ok && !walk->pass->endless)
        code = walk_communicator(walk);
    note_refusal(walk, code);
    if (walk->style == WALK_INSPECTING && !walk->pass->endless)
        inspect_ids(walk);
    if (walk->style != WALK_PAST_THE_END || code != mqs_end_of_list)
        return;
    mqs_communicator comm;
    if (CALL(walk, get_communicator, walk->process, &comm) == mqs_ok)
        note_fault(FAULT_END_OF_LIST, "mqs_get_communicator gives another communicator");
    if (CALL(walk, next_communicator, walk->process) == mqs_ok)
        note_fault(FAULT_END_OF_LIST, "mqs_next_communicator moves on");
}

static bool start(const struct walk *walk)
{
    mqs_process *process = walk->process;
    char *message = NULL;
    int code = CALL(walk, setup_image, &process->image, &plugin_image_callbacks);
    if (code == mqs_ok)
        code = CALL(walk, image_has_queues, &process->image, &message);
    inspect_message(message);
    if (code == mqs_ok) {
        message = NULL;
        code = CALL(walk, setup_process, process, &plugin_process_callbacks);
    }
    if (code == mqs_ok) {
        code = CALL(walk, process_has_queues, process, &message);
        inspect_message(message);
    }
    if (code != mqs_ok && walk->style == WALK_INSPECTING) {
        struct error reason;
        plugin_fail(process, code, message, &reason);
        note_fault(FAULT_NO_QUEUES, "%s fails: %s", conduct->function, reason.message);
    }
    return code == mqs_ok;
}

void walk_plugin(const struct plugin *plugin, const struct debuggee *debuggee, int world_size,
                 enum walk_style style, struct pass *pass)
{
    struct walk walk = {.mqs = &plugin->mqs,
                        .process = plugin_process_create(plugin, debuggee),
                        .style = style,
                        .world_size = world_size,
                        .pass = pass};
    if (start(&walk))
        walk_communicators(&walk);
    conduct->function = "a destroy function";
    plugin_process_destroy(walk.process);
    free(walk.ids.items);
}
