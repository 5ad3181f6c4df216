/* Finds libfabric's objects in MPIDI_OFI_global, and the ranks' addresses in MPIDI_global. Both are
 * found by shape: near the symbol if the library has one, and otherwise in all its static data. */
#include "readers/mpich/over_ofi.h"

/* MPIDI_OFI_global begins with the fi_info of each of eight adapters, and repeats the first. */
enum { INFO_REPEATED = 64, CHANNEL_WITHIN = 2048 };

/* MPIDI_OFI_context_t */
enum { CHANNEL_DOMAIN = 0, CHANNEL_ADDRESSES = 8, CHANNEL_ENDPOINT = 16, CHANNEL_SENDER = 64 };
enum { CHANNEL_RECEIVER = 72, CHANNEL_COMPLETIONS = 80, CHANNEL_SIZE = 88 };

/* MPIDIU_avt_manager, which follows two buffers for names */
enum { MANAGER_CAPACITY = 0, MANAGER_WORLDS = 4, MANAGER_FREE = 8, MANAGER_FIRST = 16 };
enum { MANAGER_TABLES = 24, MANAGER_SIZE = 32, MANAGER_WITHIN = 4352 };

/* An MPIDI_av_entry_t begins with libfabric's address. Its size depends on the release, and on
 * whether UCX was built in, which needs room for an endpoint between any two of 64 channels. */
static const int strides[] = {40, 32, 8 * 64 * 8 + 8, 64 * 64 * 8 + 8, 64 * 64 * 8 + 16};

static bool points(struct view *data, int64_t offset)
{
    return ofi_could_be_object(view_pointer(data, offset));
}

static bool could_be_channel(struct view *data, int64_t at)
{
    return points(data, at + CHANNEL_DOMAIN) && points(data, at + CHANNEL_ADDRESSES) &&
           points(data, at + CHANNEL_ENDPOINT) && points(data, at + CHANNEL_SENDER) &&
           points(data, at + CHANNEL_RECEIVER) && points(data, at + CHANNEL_COMPLETIONS);
}

static bool is_channel(struct target *target, struct view *data, int64_t at)
{
    return could_be_channel(data, at) &&
           ofi_is_object(target, view_pointer(data, at + CHANNEL_DOMAIN), OFI_CLASS_DOMAIN) &&
           ofi_is_object(target, view_pointer(data, at + CHANNEL_COMPLETIONS),
                         OFI_CLASS_COMPLETION_QUEUE);
}

/* The offset of the nearest first fi_info before a channel, or -1. */
static int64_t info_before(struct view *data, int64_t channel)
{
    for (int64_t at = channel - INFO_REPEATED - 8; at >= 0 && channel - at < CHANNEL_WITHIN;
         at -= 8)
        if (points(data, at) && view_pointer(data, at) == view_pointer(data, at + INFO_REPEATED))
            return at;
    return -1;
}

/* Few runs of pointers are followed by zeros, as the first channel is unless there is a second. */
static bool is_only_channel(struct view *data, int64_t at)
{
    return !view_pointer(data, at + CHANNEL_SIZE + CHANNEL_DOMAIN) &&
           !view_pointer(data, at + CHANNEL_SIZE + CHANNEL_ENDPOINT);
}

enum problem mpich_find_ofi_endpoint(struct mpich *mpi, struct ofi_endpoint *endpoint)
{
    bool has_symbol = target_symbol(mpi->target, "MPIDI_OFI_global");
    struct view data =
        mpich_symbol_or_statics(mpi, "MPIDI_OFI_global", CHANNEL_WITHIN + 2 * CHANNEL_SIZE);
    for (int64_t at = 0; at + 2 * CHANNEL_SIZE <= (int64_t)data.size && !data.error; at += 8) {
        if (!could_be_channel(&data, at))
            continue;
        bool is_alone = is_only_channel(&data, at);
        int64_t info =
            is_alone || could_be_channel(&data, at + CHANNEL_SIZE) ? info_before(&data, at) : -1;
        if (info < 0 || !is_channel(mpi->target, &data, at))
            continue;
        *endpoint = (struct ofi_endpoint){
            .info = view_pointer(&data, info),
            .receiver = view_pointer(&data, at + CHANNEL_RECEIVER),
            .completions = view_pointer(&data, at + CHANNEL_COMPLETIONS),
        };
        return is_alone ? PROBLEM_NONE : PROBLEM_HIDDEN_QUEUES;
    }
    if (data.error)
        return data.error;
    bool has_chosen_provider = has_symbol && points(&data, 8);
    return has_chosen_provider ? PROBLEM_UNKNOWN_BUILD : PROBLEM_NOT_FOUND;
}

static bool could_be_manager(struct view *data, int64_t at)
{
    int capacity = view_int(data, at + MANAGER_CAPACITY),
        worlds = view_int(data, at + MANAGER_WORLDS);
    return worlds >= 1 && worlds <= capacity && capacity <= 1 << 16 &&
           view_unsigned(data, at + MANAGER_FREE, 4) <= (unsigned)capacity &&
           points(data, at + MANAGER_FIRST) && points(data, at + MANAGER_TABLES);
}

/* The table's header ends with its length, in 4.1 after a handle and a count of references, and up
 * to 4.3 after the count alone. */
static enum problem find_table(struct mpich_ofi_peers *peers)
{
    struct mpich *mpi = peers->mpi;
    int series = mpi->layout.series, length = series >= 50 ? 0 : series >= 42 ? 4 : 8;
    struct view data = mpich_symbol_or_statics(mpi, "MPIDI_global", MANAGER_WITHIN);
    for (int64_t at = 0; at + MANAGER_SIZE <= (int64_t)data.size && !data.error; at += 8) {
        if (!could_be_manager(&data, at))
            continue;
        mqs_taddr_t first = view_pointer(&data, at + MANAGER_FIRST);
        struct view tables = view_at(mpi->target, view_pointer(&data, at + MANAGER_TABLES), 8);
        if (view_pointer(&tables, 0) != first)
            continue;
        struct view header = view_at(mpi->target, first, length + 4);
        if (view_int(&header, length) != mpi->model->world_size || header.error)
            continue;
        peers->entries = first + (length < 8 ? 8 : 16);
        return PROBLEM_NONE;
    }
    return data.error ? data.error : PROBLEM_UNKNOWN_BUILD;
}

static uint64_t address_of(struct mpich_ofi_peers *peers, int rank, enum problem *problem)
{
    struct view entry =
        view_at(peers->mpi->target, peers->entries + (mqs_taddr_t)rank * peers->stride, 8);
    uint64_t address = view_size(&entry, 0);
    *problem = *problem ? *problem : entry.error;
    return address;
}

/* The ranks' addresses are the numbers from 0 up, in some order. With a wrong stride we would read
 * unused room, and so the same number twice. */
static bool fits_stride(struct mpich_ofi_peers *peers)
{
    enum { SAMPLES = 4 };
    int size = peers->mpi->model->world_size;
    uint64_t addresses[SAMPLES];
    enum problem problem = PROBLEM_NONE;
    for (int rank = 0; rank < size && rank < SAMPLES; rank++) {
        addresses[rank] = address_of(peers, rank, &problem);
        if (problem || addresses[rank] >= (uint64_t)size)
            return false;
        for (int earlier = 0; earlier < rank; earlier++)
            if (addresses[earlier] == addresses[rank])
                return false;
    }
    return true;
}

static enum problem find_layout(struct mpich_ofi_peers *peers)
{
    enum problem problem = find_table(peers);
    for (size_t i = 0; !problem && i < sizeof strides / sizeof *strides; i++) {
        peers->stride = strides[i];
        if (fits_stride(peers))
            return PROBLEM_NONE;
    }
    return problem ? problem : PROBLEM_UNKNOWN_BUILD;
}

static void search_table(struct mpich_ofi_peers *peers)
{
    peers->was_searched = true;
    for (int rank = 0; rank < peers->mpi->model->world_size && !peers->problem; rank++)
        address_map_add(&peers->mpi->target->scratch, &peers->ranks,
                        address_of(peers, rank, &peers->problem), rank);
    address_map_seal(&peers->ranks);
}

/* A search costs a fetch for each rank. But MPICH mostly enters the ranks in their order, perhaps
 * after the process itself, so those places are tried first. */
int mpich_ofi_world_rank(struct mpich_ofi_peers *peers, int64_t address)
{
    const struct model *model = peers->mpi->model;
    if (address < 0 || address >= model->world_size)
        return MPIDBG_UNKNOWN; /* It may belong to another job. */
    if (!peers->was_sought)
        peers->problem = find_layout(peers);
    peers->was_sought = true;
    const int likely[] = {model->world_rank, (int)address, (int)address - 1};
    for (int i = 0; i < 3 && !peers->problem && !peers->was_searched; i++)
        if (likely[i] >= 0 && address_of(peers, likely[i], &peers->problem) == (uint64_t)address)
            return peers->problem ? MPIDBG_UNKNOWN : likely[i];
    if (!peers->was_searched)
        search_table(peers);
    ptrdiff_t rank = peers->problem ? -1 : address_map_find(&peers->ranks, address);
    return rank >= 0 ? (int)rank : MPIDBG_UNKNOWN;
}
