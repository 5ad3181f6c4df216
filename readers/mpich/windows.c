/* Windows. ch4 keeps their epochs and locks itself, whichever layer moves the data. */
#include "readers/mpich/objects.h"

/* MPIR_Win, counted from the end of its mutex */
enum { WINDOW_ERRHANDLER = 0, WINDOW_BASE = 8, WINDOW_BYTES = 16, WINDOW_UNIT = 24 };
enum { WINDOW_COMM = 40, WINDOW_NAME = 64, WINDOW_FLAVOR = 192, NAME_WIDTH = 128 };

/* Its MPIDIG_win_t, counted from the same place. The hints before the targets grew in 4.2. */
enum { WINDOW_ID = 216, ACCESS_EPOCH = 256, EXPOSURE_EPOCH = 260, ACCESS_GROUP = 272 };
enum { LOCKS_HELD = 292, EXPOSURE_GROUP = 296, FIRST_WAITER = 312, GRANTED_MODE = 328 };
enum { GRANTED_COUNT = 332, TARGETS_BEFORE_4_2 = 400, TARGETS = 408 };

/* MPIDIG_win_target_t, a member of a hash table that is also a list; and struct MPIDIG_win_lock */
enum { TARGET_EPOCH = 12, TARGET_ASSERTIONS = 20, TARGET_RANK = 24, TARGET_NEXT = 48 };
enum { TARGET_KEY = 72, TARGET_SIZE = 88, WAITER_RANK = 8, WAITER_SIZE = 16 };

enum { EPOCH_NONE, EPOCH_LOCK, EPOCH_START, EPOCH_POST, EPOCH_FENCE, EPOCH_AFTER_FENCE };
enum { EPOCH_LOCK_ALL = 6 };

/* Values of mpi.h. */
enum { WINDOW_NULL = 0x20000000, FLAVOR_CREATE = 1, FLAVOR_SHARED = 4 };
enum { LOCK_EXCLUSIVE = 234, LOCK_SHARED = 235, MODE_NO_CHECK = 1024 };

static mqs_taddr_t window_pool(struct mpich *mpi)
{
    return mpich_find_pool(mpi, "MPIR_Win_mem", MPICH_WINDOW, 0);
}

static struct view after_mutex(struct mpich *mpi, struct view *window)
{
    int at = mpich_offset_after_mutex(mpi);
    view_require(window, at != LAYOUT_ABSENT && (size_t)at < window->size);
    return window->error ? *window : view_at(mpi->target, window->address + at, window->size - at);
}

void mpich_note_groups_of_windows(struct mpich *mpi, address_map *held)
{
    view_list windows = {0};
    mpich_live_objects(mpi, window_pool(mpi), &windows);
    for (size_t i = 0; i < windows.count; i++) {
        struct view view = after_mutex(mpi, &windows.items[i]);
        address_map_add(&mpi->target->scratch, held, view_pointer(&view, ACCESS_GROUP), 0);
        address_map_add(&mpi->target->scratch, held, view_pointer(&view, EXPOSURE_GROUP), 0);
    }
}

/* A fence marks both epochs. A later call of another kind overwrites only one of the marks. */
static int epochs_of(struct view *view)
{
    uint64_t access = view_unsigned(view, ACCESS_EPOCH, 4);
    uint64_t exposure = view_unsigned(view, EXPOSURE_EPOCH, 4);
    if (access > EPOCH_LOCK_ALL || exposure > EPOCH_LOCK_ALL || view->error)
        return MPIDBG_UNKNOWN;
    bool in_fence = access == exposure && (access == EPOCH_FENCE || access == EPOCH_AFTER_FENCE);
    return (in_fence ? MPIDBG_EPOCH_FENCE : 0) | (access == EPOCH_START ? MPIDBG_EPOCH_ACCESS : 0) |
           (access == EPOCH_LOCK ? MPIDBG_EPOCH_LOCK : 0) |
           (access == EPOCH_LOCK_ALL ? MPIDBG_EPOCH_LOCK_ALL : 0) |
           (exposure == EPOCH_POST ? MPIDBG_EPOCH_EXPOSURE : 0);
}

/* The mode of the locks that this process has granted on its own part of the window. */
static int granted_mode(struct view *view)
{
    int mode = view_int(view, GRANTED_COUNT) > 0 ? view_int(view, GRANTED_MODE) : 0;
    return mode == LOCK_EXCLUSIVE ? MPIDBG_LOCK_EXCLUSIVE
           : mode == LOCK_SHARED  ? MPIDBG_LOCK_SHARED
                                  : MPIDBG_UNKNOWN;
}

static void add_lock(struct mpich *mpi, struct model_object *window, int target, int mode)
{
    struct mpidbg_window_lock_t *lock = list_append(&mpi->model->arena, &window->locks);
    if (lock)
        *lock = (struct mpidbg_window_lock_t){.target = target, .lock = mode};
}

/* Only a lock's target keeps its mode, and not even that one if the lock was taken unchecked. */
static bool read_locked_targets(struct mpich *mpi, struct view *view, const struct mpich_comm *comm,
                                struct model_object *window)
{
    mqs_taddr_t address =
        view_pointer(view, mpi->layout.series >= 42 ? TARGETS : TARGETS_BEFORE_4_2);
    for (size_t seen = 0; address && seen < comm->group.count; seen++) {
        struct view target = view_at(mpi->target, address, TARGET_SIZE);
        int rank = view_int(&target, TARGET_RANK);
        if (view_pointer(&target, TARGET_KEY) != address + TARGET_RANK || rank < 0 ||
            (size_t)rank >= comm->group.count)
            return false;
        bool is_own = rank == comm->rank && !(view_int(&target, TARGET_ASSERTIONS) & MODE_NO_CHECK);
        if (view_int(&target, TARGET_EPOCH) == EPOCH_LOCK)
            add_lock(mpi, window, rank, is_own ? granted_mode(view) : MPIDBG_UNKNOWN);
        address = view_pointer(&target, TARGET_NEXT);
    }
    return !address && window->locks.count == view_unsigned(view, LOCKS_HELD, 4);
}

static void read_locks(struct mpich *mpi, struct view *view, const struct mpich_comm *comm,
                       struct model_object *window)
{
    int epochs = window->window.epochs;
    if (epochs == MPIDBG_UNKNOWN)
        return;
    if (epochs & MPIDBG_EPOCH_LOCK_ALL)
        add_lock(mpi, window, MPIDBG_ANY, MPIDBG_LOCK_SHARED);
    if (!(epochs & MPIDBG_EPOCH_LOCK) || read_locked_targets(mpi, view, comm, window))
        window->locks.extent = EXTENT_WHOLE;
    else
        window->locks.count = 0;
}

/* Who holds the lock on this process is not kept, but how many do, and who is next in line. */
static void read_lock_queue(struct mpich *mpi, struct view *view, const struct mpich_comm *comm,
                            struct model_object *window)
{
    int mode = granted_mode(view);
    if (mode == MPIDBG_UNKNOWN)
        return;
    model_add_pair(mpi->model, &window->vendor, "locks_granted", "%d %s",
                   view_int(view, GRANTED_COUNT),
                   mode == MPIDBG_LOCK_SHARED ? "shared" : "exclusive");
    struct view waiter = view_at(mpi->target, view_pointer(view, FIRST_WAITER), WAITER_SIZE);
    int rank = view_int(&waiter, WAITER_RANK);
    if (!waiter.error && rank >= 0 && (size_t)rank < comm->group.count)
        model_add_pair(mpi->model, &window->vendor, "next_waiting_for_lock", "%d", rank);
}

/* The id holds the context of the communicator that the window was made on. The program may have
 * freed that since, and another may have its context, unless it is a predefined one. */
static mqs_taddr_t parent_of(const struct mpich *mpi, uint64_t id)
{
    const struct model_comm *parent =
        mpich_owner(mpi, mpich_comm_of_context(mpi, (int)((id - 1) & INT32_MAX)));
    return parent && parent->flags & MPIDBG_COMM_INFO_PREDEFINED ? parent->handle : 0;
}

static enum problem read_window(struct mpich *mpi, struct view *object)
{
    struct view view = after_mutex(mpi, object);
    uint64_t id = view_unsigned(&view, WINDOW_ID, 8);
    if (!id) /* The call that makes it is still duplicating the communicator. */
        return view.error;
    const struct mpich_comm *comm = mpich_comm_at(mpi, view_pointer(&view, WINDOW_COMM));
    int flavor = view_int(&view, WINDOW_FLAVOR);
    int64_t bytes = view_signed(&view, WINDOW_BYTES, 8), unit = view_int(&view, WINDOW_UNIT);
    if (!comm || flavor < FLAVOR_CREATE || flavor > FLAVOR_SHARED || bytes < 0 || unit < 0)
        return PROBLEM_DAMAGED;
    struct model_object *window =
        mpich_add_object(mpi, MPIDBG_OBJECT_WINDOW, view_unsigned(object, MPICH_OBJECT_HANDLE, 4));
    if (!window)
        return PROBLEM_NO_MEMORY;
    char name[NAME_WIDTH];
    view_text(&view, WINDOW_NAME, NAME_WIDTH, name, sizeof name);
    window->name = model_text(mpi->model, name);
    window->members = comm->group;
    window->window = (struct mpidbg_window_t){
        .bytes = bytes,
        .displacement_unit = unit,
        .base = view_pointer(&view, WINDOW_BASE),
        .comm = parent_of(mpi, id),
        .errhandler = mpich_errhandler_at(mpi, view_pointer(&view, WINDOW_ERRHANDLER)),
        .flavor = MPIDBG_WINDOW_FLAVOR_CREATE + flavor - FLAVOR_CREATE,
        .epochs = epochs_of(&view),
    };
    read_locks(mpi, &view, comm, window);
    read_lock_queue(mpi, &view, comm, window);
    return PROBLEM_NONE;
}

void mpich_read_windows(struct mpich *mpi)
{
    mpi->model->capabilities[MPIDBG_OBJECT_WINDOW] =
        MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_STRING_NAMES | MPIDBG_OBJECT_CAP_PROCS |
        MPIDBG_OBJECT_CAP_CONTENTS; /* Its state lacks the modes of most locks. */
    mpich_add_predefined(mpi, MPIDBG_OBJECT_WINDOW, WINDOW_NULL, "MPI_WIN_NULL",
                         MPIDBG_OBJECT_INFO_NULL);
    mpich_read_pool(mpi, MPIDBG_OBJECT_WINDOW, window_pool(mpi), read_window);
}
