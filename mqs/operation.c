#include "mqs/operation.h"

#include <inttypes.h>
#include <stdio.h>

/* The interface has one value for "any" and for "unknown"; the extra text tells them apart. */
static mqs_tword_t word(int64_t value)
{
    return value == MPIDBG_UNKNOWN ? -1 : (mqs_tword_t)value;
}

static const char *mode_of(const struct mpidbg_operation_t *source)
{
    if (source->flags & MPIDBG_OP_INFO_PROBE)
        return "Probe";
    if (source->flags & MPIDBG_OP_INFO_SYNCHRONOUS)
        return "Synchronous send";
    if (source->flags & MPIDBG_OP_INFO_BUFFERED)
        return "Buffered send";
    return source->flags & MPIDBG_OP_INFO_SENDER_WAITS ? "The sender waits for a match" : NULL;
}

static const char *caveat_of(const struct mpidbg_operation_t *source)
{
    if (source->state == MPIDBG_STATE_UNOBSERVED)
        return "Cannot tell whether it has matched";
    if (source->peer == MPIDBG_UNKNOWN)
        return source->tag == MPIDBG_UNKNOWN ? "The peer and the tag are not known"
                                             : "The peer is not known";
    if (source->tag == MPIDBG_UNKNOWN)
        return "The tag is not known";
    return source->world_peer == MPIDBG_UNKNOWN ? "The peer has no known world rank" : NULL;
}

/* Four lines at most: padb reads past the end when all five are filled. */
static void describe(const struct mpidbg_operation_t *source, char (*line)[64])
{
    if (source->count >= 0 && !(source->flags & MPIDBG_OP_INFO_PROBE))
        snprintf(*line++, sizeof *line, "Data: %" PRId64 " x %.35s", source->count,
                 source->datatype[0] ? source->datatype : "unnamed datatype");
    if (source->request)
        snprintf(*line++, sizeof *line, "Request: 0x%lx", source->request);
    if (mode_of(source))
        snprintf(*line++, sizeof *line, "%s", mode_of(source));
    if (caveat_of(source))
        snprintf(*line, sizeof *line, "%s", caveat_of(source));
}

mqs_pending_operation to_pending_operation(const struct mpidbg_operation_t *source, bool is_send)
{
    /* A send or an unexpected message is its own actual message. */
    bool is_message = is_send || (!source->request && source->actual_peer == MPIDBG_UNKNOWN);
    mqs_pending_operation result = {
        .status = source->state == MPIDBG_STATE_COMPLETE  ? mqs_st_complete
                  : source->state == MPIDBG_STATE_MATCHED ? mqs_st_matched
                                                          : mqs_st_pending,
        .desired_local_rank = word(source->peer),
        .desired_global_rank = word(source->world_peer),
        .tag_wild = source->tag == MPIDBG_ANY,
        .desired_tag = word(source->tag),
        .desired_length = word(source->bytes),
        .system_buffer = !source->request,
        .buffer = source->buffer,
        .actual_local_rank = word(is_message ? source->peer : source->actual_peer),
        .actual_global_rank = word(is_message ? source->world_peer : source->actual_world_peer),
        .actual_tag = word(is_message ? source->tag : source->actual_tag),
        .actual_length = word(is_message ? source->bytes : source->actual_bytes),
    };
    if (result.actual_length < 0) /* no message has come, as for a cancelled receive */
        result.actual_length = 0;
    describe(source, result.extra_text);
    return result;
}
