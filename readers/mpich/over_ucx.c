/* MPICH over UCX. It has a worker for each VCI, and packs each envelope into UCX's tag. */
#include "readers/mpich/objects.h"
#include "readers/ucx/ucx.h"

#include <stdlib.h>
#include <string.h>

/* UCX's tag, from its high bits to its low: the context id; the sender's rank; up to two bits that
 * mark MPICH's own traffic; and MPI's tag. A wildcard leaves its bits out of the mask. */
enum { CONTEXT_SHIFT = 48, USUAL_RANK_BITS = 16, MOST_RANK_BITS = 32, MOST_MARKS = 2 };
enum { LONGEST_CONFIGURATION = 4096 };

enum { WORD = 8, REQUEST_SIZE = WORD }; /* MPIDI_UCX_ucp_request_t */
static const struct ucx_use use = {.request_size = REQUEST_SIZE, .stacks = UCX_NO_STACK};

/* MPIDIU_avt_manager, which usually lies within the beginning of MPIDI_global. */
enum { MANAGER_CAPACITY = 0, MANAGER_COUNT = 4, MANAGER_FIRST = 16, MANAGER_ALL = 24 };
enum { MANAGER_SIZE = 32, GLOBAL_BEGINNING = 8192, MOST_TABLES = 1 << 16 };

/* An entry of the address table has an endpoint for each pair of up to 256 VCIs, and a little more.
 */
enum { MOST_CHANNELS = 256, LONGEST_REST = 32, PAGE = 4096 };

struct over_ucx {
    struct mpich *mpi;
    ucx_worker_list workers; /* MPICH's, beginning with that of VCI 0 */
    int rank_shift, tag_bits;
    address_map endpoints; /* endpoint -> world rank; read when first needed */
};

/* Where a library has no symbol table, the variable is somewhere in its static data. */
static struct view place_of(struct mpich *mpi, const char *symbol, size_t size)
{
    mqs_taddr_t address = target_symbol(mpi->target, symbol);
    return address ? view_at(mpi->target, address, size) : mpich_static_data(mpi);
}

/* MPIDI_UCX_global begins with the context and the first worker. */
static enum problem find_workers(struct over_ucx *ucx)
{
    struct target *target = ucx->mpi->target;
    ucx_worker_list all = {0};
    enum problem problem = ucx_find_workers(target, &all);
    if (all.count == 0)
        return problem;
    struct view global = place_of(ucx->mpi, "MPIDI_UCX_global", 2 * (size_t)WORD);
    size_t first = 0;
    while (first < all.count && ucx_worker_offset(&global, all.items[first]) < 0)
        first++;
    for (size_t i = 0; first < all.count && i < all.count; i++) {
        struct ucx_worker worker = all.items[(first + i) % all.count];
        struct ucx_worker *kept = worker.context == all.items[first].context
                                      ? list_append(&target->scratch, &ucx->workers)
                                      : NULL;
        if (kept)
            *kept = worker;
    }
    return problem ? problem : global.error;
}

static bool is_first_endpoint(struct over_ucx *ucx, mqs_taddr_t slot)
{
    struct view view = view_at(ucx->mpi->target, slot, WORD);
    return ucx_worker_of_endpoint(ucx->mpi->target, view_pointer(&view, 0)) ==
           ucx->workers.items[0].address;
}

/* The address of the first entry in the table of the world's processes, or 0. The table begins with
 * its size, after a header that has shrunk from release to release. */
static mqs_taddr_t find_address_table(struct over_ucx *ucx, struct view data)
{
    struct mpich *mpi = ucx->mpi;
    for (int64_t at = (int64_t)(-data.address % WORD);
         (size_t)at + MANAGER_SIZE <= data.size && !data.error; at += WORD) {
        int capacity = view_int(&data, at + MANAGER_CAPACITY);
        int count = view_int(&data, at + MANAGER_COUNT);
        mqs_taddr_t first = view_pointer(&data, at + MANAGER_FIRST);
        mqs_taddr_t all = view_pointer(&data, at + MANAGER_ALL);
        if (count < 1 || capacity < count || capacity > MOST_TABLES || first < PAGE || all < PAGE ||
            (first | all) % WORD)
            continue;
        struct view tables = view_at(mpi->target, all, WORD);
        if (view_pointer(&tables, 0) != first)
            continue;
        struct view table = view_at(mpi->target, first, 2 * (size_t)WORD);
        for (int offset = 0; offset <= WORD; offset += 4) {
            mqs_taddr_t entries = first + (mqs_taddr_t)(offset / WORD + 1) * WORD;
            if (view_int(&table, offset) == mpi->model->world_size &&
                is_first_endpoint(ucx, entries))
                return entries;
        }
    }
    return 0;
}

/* The size of an entry depends on how many VCIs the build allows. Each begins with an endpoint of
 * the first worker's; its unused part may hold anything else. */
static size_t measure_entry(struct over_ucx *ucx, mqs_taddr_t table)
{
    size_t last = ucx->mpi->model->world_size - 1;
    for (size_t channels = ucx->workers.count; last > 0 && channels <= MOST_CHANNELS; channels++) {
        size_t square = channels * channels * WORD;
        view_at(ucx->mpi->target, table + square, LONGEST_REST + WORD); /* in one fetch */
        for (size_t size = square; size <= square + LONGEST_REST; size += WORD)
            if (is_first_endpoint(ucx, table + size))
                return is_first_endpoint(ucx, table + last * size) ? size : 0;
    }
    return 0;
}

static void read_endpoints(struct over_ucx *ucx)
{
    struct target *target = ucx->mpi->target;
    mqs_taddr_t table =
        find_address_table(ucx, place_of(ucx->mpi, "MPIDI_global", GLOBAL_BEGINNING));
    if (!table)
        table = find_address_table(ucx, mpich_static_data(ucx->mpi));
    size_t entry_size = table ? measure_entry(ucx, table) : 0, channels = ucx->workers.count;
    size_t row = 1; /* how many VCIs the build allows */
    while ((row + 1) * (row + 1) * WORD <= entry_size)
        row++;
    int ranks =
        entry_size ? ucx->mpi->model->world_size : table && ucx->mpi->model->world_size == 1;
    for (int rank = 0; rank < ranks; rank++) {
        for (size_t from = 0; from < channels && from < row; from++) {
            struct view endpoints = view_array(
                target, table + rank * entry_size + from * row * WORD, (int64_t)channels, WORD);
            for (size_t to = 0; to < channels && view_pointer(&endpoints, (int64_t)to * WORD); to++)
                address_map_add(&target->scratch, &ucx->endpoints,
                                view_pointer(&endpoints, (int64_t)to * WORD), rank);
        }
    }
    address_map_seal(&ucx->endpoints);
    ucx->endpoints.extent = EXTENT_WHOLE;
}

static int world_rank_of(struct over_ucx *ucx, int64_t endpoint)
{
    if (ucx->endpoints.extent == EXTENT_UNKNOWN)
        read_endpoints(ucx);
    ptrdiff_t rank = address_map_find(&ucx->endpoints, (mqs_taddr_t)endpoint);
    return rank < 0 ? MPIDBG_UNKNOWN : (int)rank;
}

static int source_of(const struct over_ucx *ucx, uint64_t tag)
{
    return (int)((tag & ((UINT64_C(1) << CONTEXT_SHIFT) - 1)) >> ucx->rank_shift);
}

static int tag_of(const struct over_ucx *ucx, uint64_t tag)
{
    return (int)(tag & ((UINT64_C(1) << ucx->tag_bits) - 1));
}

/* The data of MPICH's active messages, and its greetings to other jobs, have no envelope. */
static bool is_marked(const struct over_ucx *ucx, const struct network_operation *operation)
{
    return (operation->tag & ((UINT64_C(1) << ucx->rank_shift) - 1)) >> ucx->tag_bits != 0;
}

static struct mpich_envelope envelope_of(struct over_ucx *ucx, enum mpich_list list,
                                         const struct network_operation *operation)
{
    struct mpich_envelope envelope = {MPIDBG_UNKNOWN, MPIDBG_UNKNOWN, MPIDBG_UNKNOWN,
                                      MPIDBG_UNKNOWN, NULL};
    if (list != MPICH_UNEXPECTED)
        envelope.request = mpich_request_of_ucx(ucx->mpi, operation->request);
    if (list == MPICH_SENDS)
        envelope.world_rank = world_rank_of(ucx, operation->endpoint);
    if (!operation->has_tag)
        return envelope;
    uint64_t tag = operation->tag & operation->mask;
    envelope.context = (int)(tag >> CONTEXT_SHIFT);
    envelope.tag = operation->mask & 1 ? tag_of(ucx, tag) : MPIDBG_ANY;
    if (list != MPICH_SENDS)
        envelope.rank = source_of(ucx, operation->mask) ? source_of(ucx, tag) : MPIDBG_ANY;
    return envelope;
}

static void note_match(const struct over_ucx *ucx, const struct network_operation *receive,
                       struct mpich_request *request)
{
    if (!receive->has_match || !request || !request->comm || request->comm->is_inner)
        return;
    struct mpidbg_operation_t *operation = &request->operation;
    operation->actual_peer = source_of(ucx, receive->matched_tag);
    operation->actual_world_peer = mpich_world_rank(request->comm, operation->actual_peer);
    operation->actual_tag = tag_of(ucx, receive->matched_tag);
    operation->actual_bytes = receive->matched_bytes;
}

static void add_list(struct over_ucx *ucx, enum mpich_list list, const network_operation_list *from)
{
    for (size_t i = 0; i < from->count; i++) {
        if (is_marked(ucx, &from->items[i]))
            continue;
        struct mpich_envelope envelope = envelope_of(ucx, list, &from->items[i]);
        mpich_add_operation(ucx->mpi, list, &from->items[i], &envelope);
        note_match(ucx, &from->items[i], envelope.request);
    }
}

/* A build may give the rank more bits, and the tag fewer. The library keeps its options as text. */
static int configured_rank_bits(struct target *target)
{
    static const char option[] = "-ch4-ucx-rankbits=";
    char options[LONGEST_CONFIGURATION];
    target_string(target, target_symbol(target, "MPII_Version_configure"), options, sizeof options);
    const char *found = strstr(options, option);
    long bits = found ? strtol(found + strlen(option), NULL, 10) : USUAL_RANK_BITS;
    return bits >= USUAL_RANK_BITS && bits <= MOST_RANK_BITS ? (int)bits : USUAL_RANK_BITS;
}

/* The width of MPI's tags, and the mask of each receive, must agree with where the rank is taken to
 * be. Of a wider rank, an any-source receive would leave out the bit below as well. */
static bool fits_envelopes(const struct over_ucx *ucx, const network_operation_list *posted)
{
    int marks = ucx->rank_shift - ucx->tag_bits;
    for (size_t i = 0; i < posted->count; i++) {
        uint64_t mask = posted->items[i].mask;
        int source = source_of(ucx, mask);
        if (source ? source != source_of(ucx, UINT64_MAX)
                   : marks > 0 && !(mask >> (ucx->rank_shift - 1) & 1))
            return false;
    }
    return ucx->tag_bits > 0 && marks >= 0 && marks <= MOST_MARKS;
}

static void read_worker(struct over_ucx *ucx, struct ucx_worker worker)
{
    struct network network = {0};
    ucx_read(ucx->mpi->target, worker, &use, true, &network);
    if (!fits_envelopes(ucx, &network.posted)) {
        network = (struct network){.name = "UCX"};
        network_note_problem(
            &network, PROBLEM_UNKNOWN_BUILD,
            "this MPICH packs envelopes into UCX's tags in an unknown way; to see "
            "the queues, relaunch the job under `mpiq run`, which records them for "
            "any MPI");
    }
    add_list(ucx, MPICH_MATCHED, &network.matched);
    add_list(ucx, MPICH_POSTED, &network.posted);
    add_list(ucx, MPICH_UNEXPECTED, &network.unexpected);
    add_list(ucx, MPICH_SENDS, &network.sends);
    mpich_add_network(ucx->mpi, &network);
    /* Without UCX's part, a request of MPICH's may not even name its communicator. */
    if (network.sends.extent != EXTENT_WHOLE || network.matched.extent != EXTENT_WHOLE)
        mpich_limit(ucx->mpi, &ucx->mpi->queues, network.problem);
}

bool mpich_read_over_ucx(struct mpich *mpi)
{
    struct over_ucx ucx = {.mpi = mpi, .tag_bits = mpi->tag_bits};
    enum problem problem = find_workers(&ucx);
    if (ucx.workers.count > 0)
        ucx.rank_shift = CONTEXT_SHIFT - configured_rank_bits(mpi->target);
    for (size_t i = 0; i < ucx.workers.count; i++)
        read_worker(&ucx, ucx.workers.items[i]);
    if (problem) /* There may be more workers. */
        mpich_add_network(mpi, &(struct network){.name = "UCX", .problem = problem});
    return ucx.workers.count > 0 || problem;
}

enum problem mpich_read_probed_over_ucx(struct mpich *mpi, struct mpich_request *probe,
                                        struct mpich_envelope *envelope, int64_t *bytes)
{
    struct over_ucx ucx = {.mpi = mpi, .tag_bits = mpi->tag_bits};
    enum problem problem = find_workers(&ucx);
    if (ucx.workers.count == 0)
        return problem ? problem : PROBLEM_NOT_FOUND;
    ucx.rank_shift = CONTEXT_SHIFT - configured_rank_bits(mpi->target);
    struct network_operation message;
    problem = ucx_read_probed(mpi->target, ucx.workers.items[0], &use,
                              view_pointer(&probe->view, mpi->layout.request.device), &message);
    if (problem || !fits_envelopes(&ucx, &(network_operation_list){0}))
        return problem ? problem : PROBLEM_UNKNOWN_BUILD;
    *envelope = envelope_of(&ucx, MPICH_UNEXPECTED, &message);
    *bytes = message.bytes;
    return PROBLEM_NONE;
}
