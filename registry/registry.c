/* The registry's root, its layout table, and the functions that are off the hot path. */
#include "mpiq_registry.h"
#include "registry/members.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RECORD(type, members) {"mpiq_" #type, "", sizeof(struct mpiq_##type)}, members
#define MEMBER(type, member) {"mpiq_" #type, #member, offsetof(struct mpiq_##type, member)},
static const struct mpiq_layout_row layout[] = {REGISTRY_RECORDS(RECORD, MEMBER) JOURNAL_RECORDS(
    RECORD, MEMBER) JOURNAL_LINKS(MEMBER) CATALOG_RECORDS(RECORD, MEMBER) CATALOG_LINKS(MEMBER)};

_Static_assert(offsetof(struct mpiq_registry, layout) == 24, "debuggers rely on the fixed head");

struct mpiq_registry mpiq_registry = {
    .magic = MPIQ_REGISTRY_MAGIC,
    .version = MPIQ_REGISTRY_VERSION,
    .layout_rows = sizeof layout / sizeof *layout,
    .layout = layout,
    .phase = MPIDBG_PHASE_UNINITIALIZED,
    .world_rank = MPIDBG_UNKNOWN,
    .world_size = MPIDBG_UNKNOWN,
};

/* For code in the same library, which reaches a hidden symbol without a register or a load. */
extern struct mpiq_registry mpiq_hidden_registry
    __attribute__((alias("mpiq_registry"), visibility("hidden")));

/* Here, and not beside the function, so that whatever links the root gets the plugin's name too. */
__attribute__((constructor)) static void announce_plugin(void)
{
    mpiq_locate_plugin(NULL);
}

void mpiq_request_init(struct mpiq_request *request)
{
    *request = (struct mpiq_request){
        .bytes = MPIDBG_UNKNOWN,
        .count = MPIDBG_UNKNOWN,
        .sequence = MPIDBG_UNKNOWN,
        .peer = MPIDBG_UNKNOWN,
        .tag = MPIDBG_UNKNOWN,
        .fortran_handle = MPIDBG_UNKNOWN,
        .actual_peer = MPIDBG_UNKNOWN,
        .actual_tag = MPIDBG_UNKNOWN,
        .actual_bytes = MPIDBG_UNKNOWN,
    };
}

void mpiq_call_init(struct mpiq_call *call)
{
    *call = (struct mpiq_call){
        .sequence = MPIDBG_UNKNOWN, .bytes = MPIDBG_UNKNOWN, .root = MPIDBG_UNKNOWN};
}

void mpiq_comm_init(struct mpiq_comm *comm)
{
    *comm = (struct mpiq_comm){
        .group.stride = 1,
        .remote_group.stride = 1,
        .rank = MPIDBG_UNKNOWN,
        .fortran_handle = MPIDBG_UNKNOWN,
    };
}

void mpiq_label_describe(struct mpiq_datatype_label *label, const struct mpiq_datatype *datatype)
{
    const struct mpiq_numbers *counts =
        datatype->large_counts.count ? &datatype->large_counts : &datatype->integers;
    label->combiner = datatype->combiner;
    label->element = datatype->part_count > 0 ? datatype->parts[0]->object.name : NULL;
    label->known_counts = counts->count < 2 ? (int32_t)counts->count : 2;
    for (int i = 0; i < label->known_counts; i++)
        label->counts[i] = counts->items[i];
}

static size_t traffic_blocks(const struct mpiq_comm *comm)
{
    size_t peers = comm->remote_group.size ? comm->remote_group.size : comm->group.size;
    return (peers + MPIQ_TRAFFIC_BLOCK - 1) / MPIQ_TRAFFIC_BLOCK;
}

void mpiq_comm_deinit(struct mpiq_comm *comm)
{
    mpiq_unlink(&comm->link);
    for (size_t i = 0; comm->traffic && i < traffic_blocks(comm); i++)
        free(comm->traffic[i]);
    free(comm->traffic);
    free(comm->sent.messages);
    free(comm->received.messages);
    comm->traffic = NULL;
    comm->sent = comm->received = (struct mpiq_history){0};
}

void mpiq_thread_add(struct mpiq_thread *thread)
{
    *thread = (struct mpiq_thread){.id = syscall(SYS_gettid)};
    mpiq_append(&mpiq_registry.threads, &thread->link);
}

static void *allocate_counters(struct mpiq_comm *comm, size_t count, size_t size)
{
    int saved_errno = errno;
    void *memory = calloc(count, size);
    errno = saved_errno;
    if (!memory)
        comm->unknown |= MPIQ_UNKNOWN_TRAFFIC;
    mpiq_order();
    return memory;
}

struct mpiq_traffic *mpiq_traffic_create(struct mpiq_comm *comm, int peer)
{
    if (!comm->traffic)
        comm->traffic = allocate_counters(comm, traffic_blocks(comm), sizeof *comm->traffic);
    if (!comm->traffic)
        return NULL;
    struct mpiq_traffic **block = &comm->traffic[peer / MPIQ_TRAFFIC_BLOCK];
    if (!*block)
        *block = allocate_counters(comm, MPIQ_TRAFFIC_BLOCK, sizeof **block);
    return *block ? *block + peer % MPIQ_TRAFFIC_BLOCK : NULL;
}

struct mpiq_message *mpiq_history_create(struct mpiq_comm *comm, struct mpiq_history *history)
{
    history->messages = allocate_counters(comm, MPIQ_HISTORY_SLOTS, sizeof *history->messages);
    return history->messages;
}
