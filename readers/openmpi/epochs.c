/* A window's epochs and locks. Each one-sided component keeps them in its own way, and the reader
 * knows those of sm and rdma. */
#include "readers/openmpi/objects.h"
#include "readers/sort.h"

static void add_lock(struct openmpi *mpi, struct model_object *window, int target, int mode)
{
    struct mpidbg_window_lock_t *lock = list_append(&mpi->model->arena, &window->locks);
    if (lock)
        *lock = (struct mpidbg_window_lock_t){target, mode};
}

/* ---- sm ---- */

/* ompi_osc_sm_locktype_t */
enum { SM_UNLOCKED, SM_UNCHECKED, SM_EXCLUSIVE, SM_SHARED };

static int own_rank(const struct openmpi *mpi, const struct model_object *window)
{
    for (size_t i = 0; i < window->members.count; i++)
        if (window->members.items[i] == mpi->model->world_rank)
            return (int)i;
    return -1;
}

/* A module begins with a copy of its component's functions. It is no object, so what is known of
 * the window must confirm the layout. */
static struct view sm_module(struct openmpi *mpi, mqs_taddr_t address,
                             const struct model_object *window)
{
    const struct openmpi_layout *layout = mpi->layout;
    int word = mpi->target->pointer_size, rank = own_rank(mpi, window);
    struct view functions =
        view_at(mpi->target, target_symbol(mpi->target, "ompi_osc_sm_module_template"), word);
    struct view first = view_at(mpi->target, address, word);
    view_require(&first, rank >= 0 && view_pointer(&functions, 0) &&
                             view_pointer(&functions, 0) == view_pointer(&first, 0));
    if (first.error)
        return first;
    struct view module = view_at(mpi->target, address, layout->sm_module.size);
    mqs_taddr_t own_base = view_pointer(&module, layout->sm_module.bases) + (size_t)rank * word;
    struct view base = view_at(mpi->target, own_base, word);
    view_require(&module, view_pointer(&base, 0) == window->window.base && !base.error &&
                              view_pointer(&module, layout->sm_module.own_state) ==
                                  view_pointer(&module, layout->sm_module.states) +
                                      (size_t)rank * layout->sm_state.size);
    return module;
}

/* sm notes a lock before it waits for it, and its ticket is only on the stack. So a lock is known
 * to be held only while nobody waits for it. */
static bool sm_lock_is_held(struct openmpi *mpi, struct view *module, size_t target, int mode)
{
    const struct openmpi_layout *layout = mpi->layout;
    mqs_taddr_t states = view_pointer(module, layout->sm_module.states);
    struct view state =
        view_at(mpi->target, states + target * layout->sm_state.size, layout->sm_state.size);
    uint32_t tickets = view_unsigned(&state, layout->sm_state.tickets, 4);
    uint32_t released = view_unsigned(&state, layout->sm_state.released, 4);
    uint32_t admitted = view_unsigned(&state, layout->sm_state.admitted, 4);
    return !state.error && (mode == SM_EXCLUSIVE ? tickets - released == 1 : admitted == tickets);
}

static void read_sm(struct openmpi *mpi, struct view *module, struct model_object *window)
{
    const struct openmpi_layout *layout = mpi->layout;
    size_t size = window->members.count, sharable = 0;
    struct view modes =
        view_array(mpi->target, view_pointer(module, layout->sm_module.locks), (int64_t)size, 4);
    bool is_whole = true;
    for (size_t target = 0; target < size; target++) {
        int mode = view_int(&modes, (int64_t)target * 4);
        view_require(&modes, mode >= SM_UNLOCKED && mode <= SM_SHARED);
        if (modes.error)
            break;
        sharable += mode == SM_SHARED || mode == SM_UNCHECKED;
        if (mode == SM_UNLOCKED)
            continue;
        if (mode == SM_UNCHECKED) {
            add_lock(mpi, window, (int)target, MPIDBG_UNKNOWN);
        } else if (sm_lock_is_held(mpi, module, target, mode)) {
            add_lock(mpi, window, (int)target,
                     mode == SM_SHARED ? MPIDBG_LOCK_SHARED : MPIDBG_LOCK_EXCLUSIVE);
        } else {
            is_whole = false;
            model_add_pair(mpi->model, &window->vendor, "holds_or_awaits", "%s lock on %zu",
                           mode == SM_SHARED ? "shared" : "exclusive", target);
        }
    }
    if (modes.error || !is_whole) {
        window->locks.extent = window->locks.count ? EXTENT_PARTIAL : EXTENT_UNKNOWN;
        return;
    }
    window->locks.extent = EXTENT_WHOLE;
    int epochs = (view_pointer(module, layout->sm_module.start_group) ? MPIDBG_EPOCH_ACCESS : 0) |
                 (view_pointer(module, layout->sm_module.post_group) ? MPIDBG_EPOCH_EXPOSURE : 0) |
                 (window->locks.count ? MPIDBG_EPOCH_LOCK : 0);
    /* A fence leaves no trace, but excludes the other epochs. MPI_Win_lock_all locks each rank. */
    if (epochs && sharable < size)
        window->window.epochs = epochs;
}

/* ---- rdma ---- */

/* ompi_osc_rdma_sync_type_t, and MPI_LOCK_EXCLUSIVE and MPI_LOCK_SHARED */
enum { RDMA_NO_EPOCH, RDMA_LOCK, RDMA_FENCE, RDMA_ACCESS };
enum { LOCK_EXCLUSIVE = 1, LOCK_SHARED };

/* The members before it differ between releases. It lies within this many words of the base. */
enum { RDMA_WORDS_SEARCHED = 80 };

/* The object for the epochs that concern all ranks, which points back to its module. */
static struct view rdma_common_epoch(struct openmpi *mpi, mqs_taddr_t module, mqs_taddr_t class_)
{
    const struct openmpi_layout *layout = mpi->layout;
    int word = mpi->target->pointer_size;
    struct view members =
        view_array(mpi->target, module + layout->window_module.size, RDMA_WORDS_SEARCHED, word);
    for (int i = 0; class_ && i < RDMA_WORDS_SEARCHED; i++) {
        if (view_pointer(&members, (int64_t)i * word) != class_)
            continue;
        mqs_taddr_t address = members.address + (size_t)i * word - layout->object.class_;
        struct view epoch = opal_object(&mpi->opal, address, CLASS_RDMA_EPOCH);
        if (view_pointer(&epoch, layout->rdma_epoch.module) == module)
            return epoch;
    }
    return (struct view){.target = mpi->target, .error = PROBLEM_NOT_FOUND};
}

/* A small window has an array by rank, and a large one a hash table. */
static enum problem list_rdma_locks(struct openmpi *mpi, struct view *members, size_t size,
                                    address_list *locks)
{
    const struct openmpi_layout *layout = mpi->layout;
    int word = mpi->target->pointer_size;
    mqs_taddr_t address = view_pointer(members, layout->rdma_after_epoch.locks);
    if (!address)
        return opal_hash_values(&mpi->opal, members->address + layout->rdma_after_epoch.lock_table,
                                locks);
    struct view array = view_array(mpi->target, address, (int64_t)size, word);
    for (size_t i = 0; i < size && !array.error; i++) {
        mqs_taddr_t lock = view_pointer(&array, (int64_t)i * word);
        mqs_taddr_t *entry = lock ? list_append(&mpi->target->scratch, locks) : NULL;
        if (entry)
            *entry = lock;
    }
    return array.error;
}

static int compare_targets(const void *first, const void *second)
{
    const struct mpidbg_window_lock_t *a = first, *b = second;
    return COMPARE(a->target, b->target);
}

/* rdma lists a lock once it has it. */
static bool read_rdma_locks(struct openmpi *mpi, struct view *members, struct model_object *window)
{
    const struct openmpi_layout *layout = mpi->layout;
    address_list locks = {0};
    if (list_rdma_locks(mpi, members, window->members.count, &locks))
        return false;
    for (size_t i = 0; i < locks.count; i++) {
        struct view lock = opal_object(&mpi->opal, locks.items[i], CLASS_RDMA_EPOCH);
        int target = view_int(&lock, layout->rdma_epoch.target);
        uint64_t mode = view_unsigned(&lock, layout->rdma_epoch.lock, 2);
        if ((size_t)target >= window->members.count ||
            (mode != LOCK_EXCLUSIVE && mode != LOCK_SHARED))
            return false;
        add_lock(mpi, window, target,
                 mode == LOCK_SHARED ? MPIDBG_LOCK_SHARED : MPIDBG_LOCK_EXCLUSIVE);
    }
    sort_items(window->locks.items, window->locks.count, sizeof *window->locks.items,
               compare_targets);
    return true;
}

static void read_rdma(struct openmpi *mpi, mqs_taddr_t module, struct model_object *window)
{
    const struct openmpi_layout *layout = mpi->layout;
    mqs_taddr_t class_address = target_symbol(mpi->target, "ompi_osc_rdma_sync_t_class");
    struct view class_ = view_at(mpi->target, class_address, layout->class_.size);
    struct view epoch = rdma_common_epoch(mpi, module, class_address);
    int type = view_int(&epoch, layout->rdma_epoch.type);
    if (epoch.error || class_.error || type < RDMA_NO_EPOCH || type > RDMA_ACCESS)
        return;
    struct view members =
        view_at(mpi->target, epoch.address + view_size(&class_, layout->class_.instance_size),
                layout->rdma_after_epoch.size);
    mqs_taddr_t table = members.address + layout->rdma_after_epoch.lock_table;
    if (members.error || opal_object(&mpi->opal, table, CLASS_HASH_TABLE).error ||
        !read_rdma_locks(mpi, &members, window)) {
        window->locks.count = 0;
        return;
    }
    /* MPI_Win_lock_all sets the type before it waits, and counts its epoch afterwards. */
    bool has_all =
        type == RDMA_LOCK && view_signed(&members, layout->rdma_after_epoch.passive_epochs, 8) >
                                 (int64_t)window->locks.count;
    window->window.epochs =
        (type == RDMA_FENCE ? MPIDBG_EPOCH_FENCE : 0) |
        (type == RDMA_ACCESS ? MPIDBG_EPOCH_ACCESS : 0) |
        (view_pointer(&members, layout->rdma_after_epoch.post_group) ? MPIDBG_EPOCH_EXPOSURE : 0) |
        (window->locks.count ? MPIDBG_EPOCH_LOCK : 0) | (has_all ? MPIDBG_EPOCH_LOCK_ALL : 0);
    if (has_all)
        add_lock(mpi, window, MPIDBG_ANY, MPIDBG_LOCK_SHARED);
    window->locks.extent = EXTENT_WHOLE;
}

void openmpi_read_epochs(struct openmpi *mpi, mqs_taddr_t module, struct model_object *window)
{
    if (window->members.extent != EXTENT_WHOLE)
        return;
    struct view sm = sm_module(mpi, module, window);
    if (sm.error)
        read_rdma(mpi, module, window);
    else
        read_sm(mpi, &sm, window);
}
