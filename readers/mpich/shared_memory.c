/* The transport by which ch4 carries messages within a node. A sender takes a cell from a queue of
 * free ones and appends it to the receiver's inbound queue, and the receiver gives it back. Nothing
 * counts messages, but the free cells go round in order, so most messages leave a trace.
 * MVAPICH has a ring for each pair of processes instead, which counts its messages. */
#include "readers/mpich/process.h"

/* MPIDI_POSIX_eager_iqueue_transport_t. There is one for each pair of VCIs, after a header. */
enum { TRANSPORT_CELLS = 0, TRANSPORT_CELL_SIZE = 4, TRANSPORT_QUEUES = 8 };
enum { TRANSPORT_OWN_QUEUE = 16, TRANSPORT_POOL = 24, TRANSPORT_SIZE = 32 };
enum { MAX_HEADER_SIZE = 32, MAX_CHANNELS = 64 };

/* MPIDU_genq_shmem_queue_u. Its ends are offsets from the first cell, plus 1. */
enum { QUEUE_HEAD = 0, QUEUE_TAIL = 64, QUEUE_SIZE = 192 };

/* MPIDI_POSIX_eager_mvp_shm_global_t and mvp_shm_spsc_queue_t */
enum { RINGS_CELL_SIZE = 16, RINGS_ARRAY = 32, RINGS_SIZE = 40 };
enum { RING_HEAD = 0, RING_TAIL = 8, RING_SIZE = 48, MAX_RANKS_ON_NODE = 4096 };

/* MPIDI_POSIX_per_vci_t */
enum { CHANNEL_POSTPONED = 8, CHANNEL_SIZE = 128 };

/* How much of the latest cell is digested: its headers, and the first bytes of the message. */
enum { CELL_DIGEST_SIZE = 160, MAX_FREE_QUEUES = 1024 };

/* MPIDU_genqi_shmem_pool_s. Before 4.3, each process has one queue of free cells. */
struct pool_layout {
    int free_queue_count, rank, cells, free_queues;
};

static struct pool_layout pool_layout(int series)
{
    return series >= 50   ? (struct pool_layout){40, 56, 80, 96}
           : series >= 43 ? (struct pool_layout){32, 40, 64, 80}
           : series >= 42 ? (struct pool_layout){LAYOUT_ABSENT, 32, 56, 72}
                          : (struct pool_layout){LAYOUT_ABSENT, 32, 48, 64};
}

static enum problem digest_free_queue(struct mpich *mpi, mqs_taddr_t address, mqs_taddr_t cells)
{
    struct view queue = view_at(mpi->target, address, QUEUE_SIZE);
    uint64_t tail = view_size(&queue, QUEUE_TAIL);
    mpich_digest(mpi, view_size(&queue, QUEUE_HEAD));
    mpich_digest(mpi, tail);
    struct view cell = view_at(mpi->target, cells + tail - 1, tail ? CELL_DIGEST_SIZE : 0);
    for (int64_t at = 0; at < (int64_t)cell.size; at += 8)
        mpich_digest(mpi, view_unsigned(&cell, at, 8));
    return queue.error ? queue.error : cell.error;
}

/* False unless a transport lies at this offset. Only this process's queues are digested, so that a
 * rank that is stuck looks the same while others on its node go on. */
static bool read_transport(struct mpich *mpi, struct view *area, int64_t at, int *flags)
{
    int cell_size = view_int(area, at + TRANSPORT_CELL_SIZE);
    mqs_taddr_t queues = view_pointer(area, at + TRANSPORT_QUEUES);
    mqs_taddr_t distance = view_pointer(area, at + TRANSPORT_OWN_QUEUE) - queues;
    if (view_int(area, at + TRANSPORT_CELLS) <= 0 || cell_size < CELL_DIGEST_SIZE || !queues ||
        distance % QUEUE_SIZE || distance / QUEUE_SIZE >= (mqs_taddr_t)mpi->model->world_size)
        return false;
    struct pool_layout layout = pool_layout(mpi->layout.series);
    struct view pool =
        view_at(mpi->target, view_pointer(area, at + TRANSPORT_POOL), layout.free_queues + 8);
    uint64_t rank = distance / QUEUE_SIZE;
    uint64_t count =
        layout.free_queue_count == LAYOUT_ABSENT ? 1 : view_size(&pool, layout.free_queue_count);
    if (view_size(&pool, 0) != (uint64_t)cell_size ||
        view_unsigned(&pool, layout.rank, 4) != rank || count > MAX_FREE_QUEUES)
        return false;

    struct view inbound = view_at(mpi->target, queues + distance, QUEUE_SIZE);
    uint64_t head = view_size(&inbound, QUEUE_HEAD), tail = view_size(&inbound, QUEUE_TAIL);
    mpich_digest(mpi, head);
    mpich_digest(mpi, tail);
    if (head || tail)
        *flags |= MPIDBG_PROCESS_INFO_INBOUND_PENDING;
    mpi->cell_size = cell_size;
    enum problem problem = inbound.error;
    for (uint64_t i = 0; i < count && !problem; i++)
        problem = digest_free_queue(
            mpi, view_pointer(&pool, layout.free_queues) + (rank * count + i) * QUEUE_SIZE,
            view_pointer(&pool, layout.cells));
    return !problem;
}

/* Gives whether the ring holds a message. `rings` takes the error of any read. */
static bool digest_ring(struct mpich *mpi, struct view *rings, int64_t number)
{
    struct view ring =
        view_at(mpi->target, view_pointer(rings, RINGS_ARRAY) + number * RING_SIZE, RING_SIZE);
    mqs_taddr_t head_at = view_pointer(&ring, RING_HEAD);
    mqs_taddr_t distance = view_pointer(&ring, RING_TAIL) - head_at; /* one cache line */
    view_require(&ring, distance <= 1024);
    struct view counters = view_at(mpi->target, head_at, ring.error ? 0 : distance + 8);
    uint64_t head = view_size(&counters, 0), tail = view_size(&counters, (int64_t)distance);
    view_require(rings, !counters.error);
    mpich_digest(mpi, head);
    mpich_digest(mpi, tail);
    return head != tail;
}

/* False unless MVAPICH's rings are in use. They lie in a square, with a row for each receiver. */
static bool read_rings(struct mpich *mpi, int *flags)
{
    mqs_taddr_t address = target_symbol(mpi->target, "MPIDI_POSIX_eager_mvp_shm_global");
    struct view rings = view_at(mpi->target, address, RINGS_SIZE), process = mpich_process(mpi);
    int64_t rank = view_int(&process, PROCESS_LOCAL_RANK);
    int64_t size = view_int(&process, PROCESS_LOCAL_SIZE);
    view_require(&rings, view_pointer(&rings, RINGS_ARRAY) && rank >= 0 && rank < size &&
                             size <= MAX_RANKS_ON_NODE);
    for (int64_t peer = 0; peer < size && !rings.error; peer++) {
        if (digest_ring(mpi, &rings, rank * size + peer))
            *flags |= MPIDBG_PROCESS_INFO_INBOUND_PENDING;
        digest_ring(mpi, &rings, peer * size + rank);
    }
    mpi->cell_size = view_int(&rings, RINGS_CELL_SIZE);
    return !rings.error;
}

/* A sender that finds no free cell keeps its message for later. */
static bool has_postponed_sends(struct mpich *mpi)
{
    mqs_taddr_t address = target_symbol(mpi->target, "MPIDI_POSIX_global");
    struct view channels = view_array(mpi->target, address, MAX_CHANNELS, CHANNEL_SIZE);
    bool found = false;
    for (int64_t i = 0; i < (mpi->channels > 1 ? MAX_CHANNELS : 1); i++) {
        mqs_taddr_t first = view_pointer(&channels, i * CHANNEL_SIZE + CHANNEL_POSTPONED);
        mpich_digest(mpi, first);
        found |= first != 0;
    }
    return found;
}

int mpich_read_shared_memory(struct mpich *mpi, bool *is_seen)
{
    size_t transports = mpi->channels > 1 ? MAX_CHANNELS * MAX_CHANNELS : 1;
    struct view area = mpich_symbol_or_statics(mpi, "MPIDI_POSIX_eager_iqueue_global",
                                               MAX_HEADER_SIZE + transports * TRANSPORT_SIZE);
    int flags = has_postponed_sends(mpi) ? MPIDBG_PROCESS_INFO_INBOUND_PENDING : 0;
    *is_seen = read_rings(mpi, &flags);
    for (int64_t at = 0; at + TRANSPORT_SIZE <= (int64_t)area.size && !area.error; at += 8)
        *is_seen |= read_transport(mpi, &area, at, &flags);
    return flags;
}
