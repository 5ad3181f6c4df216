/* Decodes an MPI_Status by the description that the runtime gives of it. */
#include "readers/registry/reading.h"

enum { MAX_STATUS_SIZE = 4096 };

/* `member` is the offset of an mpiq_status_member in the runtime's mpiq_status_layout. */
static int64_t member_value(struct reading *reading, struct view *status, int member,
                            int64_t absent)
{
    const struct registry_layout *layout = &reading->layout;
    int at = layout->registry.status + member;
    int offset = view_int(&reading->root, at + layout->status_member.offset);
    int size = view_int(&reading->root, at + layout->status_member.size);
    unsigned shift = view_int(&reading->root, at + layout->status_member.shift);
    unsigned bits = view_int(&reading->root, at + layout->status_member.bits);
    if (size == 0)
        return absent;
    if ((size != 1 && size != 2 && size != 4 && size != 8) || shift > 63 || bits > 63) {
        status->error = PROBLEM_DAMAGED;
        return 0;
    }
    if (!bits)
        return view_signed(status, offset, size) >> shift;
    return (view_unsigned(status, offset, size) >> shift) & ((UINT64_C(1) << bits) - 1);
}

static int runtime_value(struct reading *reading, int member)
{
    return view_int(&reading->root, reading->layout.registry.status + member);
}

static enum problem decode(struct reading *reading, struct view *view,
                           struct mpidbg_status_t *status)
{
    const struct registry_layout *layout = &reading->layout;
    int64_t source = member_value(reading, view, layout->status_layout.source, MPIDBG_UNKNOWN);
    int64_t tag = member_value(reading, view, layout->status_layout.tag, MPIDBG_UNKNOWN);
    int64_t cancelled = member_value(reading, view, layout->status_layout.cancelled, 0);
    uint64_t high = member_value(reading, view, layout->status_layout.bytes_high, 0);
    int64_t low = member_value(reading, view, layout->status_layout.bytes, MPIDBG_UNKNOWN);
    status->bytes = (int64_t)((uint64_t)low + (high << 32));
    status->error = member_value(reading, view, layout->status_layout.error, MPIDBG_UNKNOWN);
    status->flags = cancelled ? MPIDBG_STATUS_INFO_CANCELLED : 0;
    if (view->error)
        return view->error;

    if (source == runtime_value(reading, layout->status_layout.any_source))
        status->source = MPIDBG_ANY;
    else if (source == runtime_value(reading, layout->status_layout.proc_null))
        status->source = MPIDBG_PROC_NULL;
    else if (source >= 0 && source < MODEL_MAX_RANKS)
        status->source = source;
    else
        return PROBLEM_NOT_FOUND;

    if (tag == runtime_value(reading, layout->status_layout.any_tag))
        status->tag = MPIDBG_ANY;
    else if (tag >= 0 && tag <= INT32_MAX)
        status->tag = tag;
    else
        return PROBLEM_NOT_FOUND;

    bool sound_count = status->bytes >= 0 || low == MPIDBG_UNKNOWN;
    return sound_count && (cancelled == 0 || cancelled == 1) ? PROBLEM_NONE : PROBLEM_NOT_FOUND;
}

enum problem registry_read_status(struct target *target, mqs_taddr_t address,
                                  struct mpidbg_status_t *status)
{
    struct reading reading = {.target = target};
    const struct registry_layout *layout = &reading.layout;
    const char *reason;
    enum problem problem = registry_open(&reading, &reason);
    if (problem)
        return problem;
    int size = runtime_value(&reading, layout->status_layout.size);
    if (size == 0)
        return PROBLEM_UNINITIALIZED;
    if (size < 0 || size > MAX_STATUS_SIZE)
        return PROBLEM_DAMAGED;
    if (address ==
        view_unsigned(&reading.root, layout->registry.status + layout->status_layout.ignore, 8)) {
        *status = (struct mpidbg_status_t){MPIDBG_UNKNOWN, MPIDBG_UNKNOWN, MPIDBG_UNKNOWN,
                                           MPIDBG_UNKNOWN, MPIDBG_STATUS_INFO_PREDEFINED};
        return reading.root.error;
    }
    struct view view = view_at(target, address, size);
    return decode(&reading, &view, status);
}
