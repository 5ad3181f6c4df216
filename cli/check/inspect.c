#include "cli/check/inspect.h"

#include "support/rank_set.h"

#include <string.h>

/* The interface has no value for MPI_PROC_NULL, and -1 is taken for any source. */
enum { NO_RANK = -1, PROC_NULL = -2 };

static bool is_set(const void *field, size_t size, const char *name)
{
    if (is_poison(field, size))
        note_fault_about(FAULT_UNSET_FIELD, name, "%s leaves %s unset", conduct->function, name);
    return !is_poison(field, size);
}

#define IS_SET(structure, field) is_set(&(structure)->field, sizeof(structure)->field, #field)

/* Gives whether the text is sound and not empty. */
static bool inspect_text(const char *text, size_t size, const char *name)
{
    if (!is_set(text, size, name))
        return false;
    if (!memchr(text, '\0', size))
        note_fault_about(FAULT_UNTERMINATED, name, "%s leaves %s without a NUL", conduct->function,
                         name);
    return *text && memchr(text, '\0', size);
}

static bool is_in_world(mqs_tword_t rank, int world_size)
{
    return rank >= 0 && rank < (world_size ? world_size : RANK_LIMIT);
}

void inspect_communicator(const mqs_communicator *comm, int world_size)
{
    inspect_text(comm->name, sizeof comm->name, "name");
    if (IS_SET(comm, unique_id) && comm->unique_id > INT64_MAX)
        note_fault(FAULT_VALUE, "unique_id %#lx has its top bit set, which padb rejects",
                   comm->unique_id);
    bool has_rank = IS_SET(comm, local_rank);
    if (!IS_SET(comm, size))
        return;
    if (!is_in_world(comm->size - (comm->size > 0), world_size) || comm->size == 0)
        note_fault(FAULT_VALUE, "the communicator \"%.63s\" has size %ld", comm->name, comm->size);
    else if (has_rank && (comm->local_rank < 0 || comm->local_rank >= comm->size))
        note_fault(FAULT_RANK, "local_rank is %ld in \"%.63s\", of size %ld", comm->local_rank,
                   comm->name, comm->size);
}

void inspect_group(const mqs_communicator *comm, const int *group, int world_size)
{
    for (mqs_tword_t i = 0; i < comm->size; i++)
        if (is_set(&group[i], sizeof group[i], "a member") && group[i] != MQS_INVALID_PROCESS &&
            !is_in_world(group[i], world_size))
            note_fault(FAULT_RANK, "member %ld of \"%.63s\" has world rank %d", i, comm->name,
                       group[i]);
}

/* The interface does not say which communicators are intercommunicators, whose peers lie in a
 * group of another size. But a peer that is a member must have its own place in the group. */
static void inspect_peer(const char *which, mqs_tword_t local, mqs_tword_t world,
                         const struct operation_context *context)
{
    const mqs_communicator *comm = context->comm;
    if (local == PROC_NULL)
        return;
    if (!is_in_world(local, context->world_size)) {
        note_fault_about(FAULT_RANK, which, "%s_local_rank is %ld on \"%.63s\"", which, local,
                         comm->name);
        return;
    }
    if (world == MQS_INVALID_PROCESS) /* a process of another job */
        return;
    if (!is_in_world(world, context->world_size)) {
        note_fault_about(FAULT_RANK, which, "%s_global_rank is %ld on \"%.63s\"", which, world,
                         comm->name);
        return;
    }
    if (!context->group || (local < comm->size && context->group[local] == world))
        return;
    for (mqs_tword_t i = 0; i < comm->size; i++)
        if (context->group[i] == world)
            note_fault_about(
                FAULT_WORLD_RANK, which,
                "%s_local_rank is %ld on \"%.63s\", but %s_global_rank is %ld, which is "
                "member %ld",
                which, local, comm->name, which, world, i);
}

static void inspect_actual(const mqs_pending_operation *operation,
                           const struct operation_context *context)
{
    bool has_local = IS_SET(operation, actual_local_rank);
    if (operation->status == mqs_st_complete && operation->actual_local_rank == NO_RANK &&
        context->queue == mqs_pending_receives)
        return; /* it was cancelled, and got no message */
    if (IS_SET(operation, actual_global_rank) && has_local)
        inspect_peer("actual", operation->actual_local_rank, operation->actual_global_rank,
                     context);
    IS_SET(operation, actual_tag);
    if (IS_SET(operation, actual_length) && operation->actual_length < 0)
        note_fault(FAULT_VALUE, "actual_length is %ld", operation->actual_length);
}

void inspect_operation(const mqs_pending_operation *operation,
                       const struct operation_context *context)
{
    if (IS_SET(operation, status) && (unsigned)operation->status > mqs_st_complete)
        note_fault(FAULT_VALUE, "status is %d", operation->status);
    bool has_local = IS_SET(operation, desired_local_rank);
    bool is_wild =
        operation->desired_local_rank == NO_RANK && context->queue == mqs_pending_receives;
    if (IS_SET(operation, desired_global_rank) && has_local && !is_wild)
        inspect_peer("desired", operation->desired_local_rank, operation->desired_global_rank,
                     context);
    if (IS_SET(operation, tag_wild) && !operation->tag_wild && IS_SET(operation, desired_tag) &&
        operation->desired_tag > INT32_MAX)
        note_fault(FAULT_VALUE, "desired_tag is %ld, which no int can hold",
                   operation->desired_tag);
    if (IS_SET(operation, desired_length) && operation->desired_length < 0)
        note_fault(FAULT_VALUE, "desired_length is %ld", operation->desired_length);
    IS_SET(operation, system_buffer);
    IS_SET(operation, buffer);
    if (context->queue == mqs_pending_sends || operation->status == mqs_st_matched ||
        operation->status == mqs_st_complete)
        inspect_actual(operation, context);

    for (size_t line = 0; line < COUNT_OF(operation->extra_text); line++)
        if (!inspect_text(operation->extra_text[line], sizeof operation->extra_text[line],
                          "extra_text"))
            return;
    note_fault(FAULT_UNTERMINATED,
               "all five lines of extra_text are filled, which makes padb read past them");
}

void inspect_message(const char *message)
{
    int strings = 0;
    for (const char *at = message; at && (at = strchr(at, '%')); at += 2) {
        if (at[1] != '%' && (at[1] != 's' || ++strings > 1)) {
            note_fault(FAULT_MESSAGE, "%s gives a format with more than a single %%s: %.100s",
                       conduct->function, message);
            return;
        }
    }
}
