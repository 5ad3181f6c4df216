/* Finds the layout of this build: from the debugger's types if it has them, or else from a table.
 * Either is believed only if the process agrees: its pools state the sizes of its communicators
 * and requests, and its world must read as one. */
#include "readers/mpich/process.h"

#include <stddef.h>
#include <string.h>

/* What the debugger is asked. Members of nested structures are added up afterwards. */
struct answers {
    struct mpich_layout layout;
    int device_in_request;
    int since_4_1, since_4_2, since_4_3, since_5_0;
};

#define NEED(type, field, member)                                                                  \
    {                                                                                              \
        type, field, offsetof(struct answers, member), false                                       \
    }
#define WISH(type, field, member)                                                                  \
    {                                                                                              \
        type, field, offsetof(struct answers, member), true                                        \
    }
static const struct layout_need needs[] = {
    NEED("MPIR_Object_alloc_t", NULL, layout.pool.size),
    NEED("MPIR_Object_alloc_t", "kind", layout.pool.kind),
    WISH("MPIR_Object_alloc_t", "indirect_block_size", since_4_3),
    NEED("MPIR_Process_t", "comm_world", layout.process.world),
    NEED("MPIR_Process_t", "attrs", layout.process.attributes),
    NEED("MPIR_Comm", NULL, layout.comm.size),
    NEED("MPIR_Comm", "context_id", layout.comm.context),
    NEED("MPIR_Comm", "recvcontext_id", layout.comm.receive_context),
    NEED("MPIR_Comm", "rank", layout.comm.rank),
    NEED("MPIR_Comm", "local_size", layout.comm.local_size),
    NEED("MPIR_Comm", "remote_size", layout.comm.remote_size),
    NEED("MPIR_Comm", "comm_kind", layout.comm.kind),
    NEED("MPIR_Comm", "name", layout.comm.name),
    NEED("MPIR_Comm", "errhandler", layout.comm.errhandler),
    NEED("MPIR_Comm", "attributes", layout.comm.attributes),
    NEED("MPIR_Comm", "local_group", layout.comm.local_group),
    NEED("MPIR_Comm", "remote_group", layout.comm.remote_group),
    WISH("MPIR_Comm", "stream_comm_type", since_4_1),
    WISH("MPIR_Comm", "threadcomm", since_4_2),
    WISH("MPIR_Group", "pmap", since_5_0),
    NEED("MPIR_Request", NULL, layout.request.size),
    NEED("MPIR_Request", "comm", layout.request.comm),
    NEED("MPIR_Request", "status", layout.request.status),
    NEED("MPIR_Request", "u", layout.request.by_kind),
    NEED("MPIR_Request", "next", layout.request.next),
    NEED("MPIR_Request", "dev", device_in_request),
    NEED("MPIDI_Devreq_t", "ch4", layout.request.device),
    WISH("MPIDI_Devreq_t", "is_local", layout.request.is_local),
    WISH("MPIDI_Devreq_t", "anysrc_partner", layout.request.partner),
    WISH("MPIDI_Devreq_t", "type", layout.request.type),
    NEED("MPIDIG_req_t", "req", layout.message.extension),
    NEED("MPIDIG_req_ext_t", "status", layout.extension.status),
    NEED("MPIDIG_rreq_t", "peer_req_ptr", layout.extension.sender),
};

static void shift(int *offset, int distance)
{
    if (*offset != LAYOUT_ABSENT)
        *offset += distance;
}

/* Types give offsets, but not meanings, and those are known only up to 5.0. */
static bool is_later_release(const char *version)
{
    return version[0] > '5' || (version[0] == '5' && strncmp(version, "5.0", 3) != 0);
}

static bool ask_debugger(struct mpich *mpi)
{
    struct answers answers = {0};
    if (is_later_release(mpi->version) ||
        !layout_from_debugger(mpi->target->host, needs, sizeof needs / sizeof *needs, &answers))
        return false;
    struct mpich_layout *layout = &answers.layout;
    layout->series = answers.since_5_0 != LAYOUT_ABSENT   ? 50
                     : answers.since_4_3 != LAYOUT_ABSENT ? 43
                     : answers.since_4_2 != LAYOUT_ABSENT ? 42
                     : answers.since_4_1 != LAYOUT_ABSENT ? 41
                                                          : 40;
    shift(&layout->request.device, answers.device_in_request);
    shift(&layout->request.is_local, answers.device_in_request);
    shift(&layout->request.partner, answers.device_in_request);
    shift(&layout->request.type, answers.device_in_request);
    shift(&layout->message.extension, layout->request.device);
    mpi->layout = *layout;
    /* In 4.0, nothing in a request says whether ch4's own part of it is in use. */
    return layout->request.is_local == LAYOUT_ABSENT || layout->request.type != LAYOUT_ABSENT;
}

/* MPI_COMM_WORLD's object, once MPI_Init has begun to fill it in; or 0. */
static mqs_taddr_t find_world(struct mpich *mpi)
{
    const struct mpich_layout *layout = &mpi->layout;
    int64_t size = layout->comm.size;
    struct view area = mpich_symbol_or_statics(mpi, "MPIR_Comm_builtin", 2 * size);
    for (int64_t at = 0; at + 2 * size <= (int64_t)area.size && !area.error; at += 8)
        if (view_int(&area, at) == MPICH_COMM_WORLD &&
            view_unsigned(&area, at + layout->comm.context, 2) == 0 &&
            view_int(&area, at + layout->comm.local_size) > 0 &&
            view_int(&area, at + layout->comm.local_size) ==
                view_int(&area, at + layout->comm.remote_size))
            return area.address + at;
    return 0;
}

static bool is_process(const struct mpich *mpi, struct view *area, int64_t at)
{
    enum { LAST_ERROR_CODE = 0x3fffffff, SMALLEST_TAG_UB = 32767 };
    int64_t attributes = at + mpi->layout.process.attributes;
    if (view_int(area, attributes + PROCESS_LAST_USED_CODE) < LAST_ERROR_CODE)
        return false;
    uint64_t tag_ub = view_unsigned(area, attributes + PROCESS_TAG_UB, 4);
    uint64_t tag_bits = view_unsigned(area, attributes + PROCESS_TAG_BITS, 4);
    int rank = view_int(area, at + PROCESS_RANK), size = view_int(area, at + PROCESS_JOB_SIZE);
    mqs_taddr_t world = view_pointer(area, at + mpi->layout.process.world);
    return view_unsigned(area, at + PROCESS_STATE, 4) <= PROCESS_STATE_RUNNING &&
           tag_ub >= SMALLEST_TAG_UB && (tag_ub & (tag_ub + 1)) == 0 && tag_bits < 32 &&
           tag_ub >> tag_bits == 0 && rank >= 0 && rank < size && size <= MODEL_MAX_RANKS &&
           (!world || world == mpi->world);
}

static mqs_taddr_t find_process(struct mpich *mpi)
{
    int64_t size = mpi->layout.process.attributes + PROCESS_ATTRIBUTES_SIZE;
    struct view area = mpich_symbol_or_statics(mpi, "MPIR_Process", size);
    for (int64_t at = 0; at + size <= (int64_t)area.size && !area.error; at += 8)
        if (is_process(mpi, &area, at))
            return area.address + at;
    return 0;
}

static bool world_agrees(struct mpich *mpi)
{
    const struct mpich_layout *layout = &mpi->layout;
    struct view process = mpich_process(mpi);
    struct view world = view_at(mpi->target, mpi->world, layout->comm.size);
    return view_int(&world, layout->comm.rank) == view_int(&process, PROCESS_RANK) &&
           view_int(&world, layout->comm.local_size) == view_int(&process, PROCESS_JOB_SIZE) &&
           view_int(&world, layout->comm.kind) == 0 && !world.error;
}

static enum problem try_layout(struct mpich *mpi)
{
    const struct mpich_layout *layout = &mpi->layout;
    mpi->comm_pool = mpich_find_pool(mpi, "MPIR_Comm_mem", MPICH_COMM, layout->comm.size);
    if (!mpi->comm_pool)
        return PROBLEM_UNKNOWN_BUILD;
    mpi->world = find_world(mpi);
    mpi->process = find_process(mpi);
    mpi->request_pools =
        mpich_find_pool(mpi, "MPIR_Request_mem", MPICH_REQUEST, layout->request.size);
    if (!mpi->world && !mpi->process && !mpich_pool_was_used(mpi, mpi->comm_pool))
        return PROBLEM_UNINITIALIZED;
    bool fits = mpi->process && mpi->request_pools && (!mpi->world || world_agrees(mpi));
    return fits ? PROBLEM_NONE : PROBLEM_UNKNOWN_BUILD;
}

/* On x86-64, compilers align large variables to 32 bytes. */
enum { THREAD_INFO_DISTANCE_ON_X86_64 = 48, THREAD_INFO_DISTANCE_ON_AARCH64 = 24 };

static enum problem try_table(struct mpich *mpi, const struct mpich_layout *table,
                              int thread_info_distance)
{
    mpi->thread_info_distance = thread_info_distance;
    enum problem problem = PROBLEM_UNKNOWN_BUILD;
    for (; table->series && problem == PROBLEM_UNKNOWN_BUILD; table++) {
        mpi->layout = *table;
        problem = is_later_release(mpi->version) ? PROBLEM_UNKNOWN_BUILD : try_layout(mpi);
    }
    return problem;
}

enum problem mpich_find_layout(struct mpich *mpi)
{
    enum problem problem = mpich_find_library(mpi);
    if (!problem && mpi->has_standard_abi)
        return PROBLEM_UNKNOWN_BUILD;
    if (!problem) /* A failed fetch must not pass for a build that is unknown. */
        problem = mpich_symbol_or_statics(mpi, "MPIR_Comm_mem", 8).error;
    if (problem)
        return problem;
    mpi->thread_info_distance = THREAD_INFO_DISTANCE_ON_X86_64;
    problem = ask_debugger(mpi) ? try_layout(mpi) : PROBLEM_UNKNOWN_BUILD;
    if (problem == PROBLEM_UNKNOWN_BUILD)
        problem = try_table(mpi, mpich_x86_64_layouts, THREAD_INFO_DISTANCE_ON_X86_64);
    if (problem == PROBLEM_UNKNOWN_BUILD)
        problem = try_table(mpi, mpich_aarch64_layouts, THREAD_INFO_DISTANCE_ON_AARCH64);
    return problem;
}
