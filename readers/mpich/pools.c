/* MPICH's pools of objects. Each kind of handle has one: a static array of a few objects, and
 * blocks from the heap. A pool states its kind and the size of its objects, which identifies it. */
#include "readers/mpich/mpich.h"

/* MPIR_Object_alloc_t. The two counts stand just before the kind, and the size just after it. */
enum { POOL_FREE_LIST = 0, POOL_WAS_USED = 8, POOL_BLOCKS = 16, POOL_BLOCK_COUNT = 24 };
enum { POOL_BLOCK_LENGTH = 28, POOL_ARRAY = 48, POOL_ARRAY_LENGTH = 56, POOL_READ_SIZE = 64 };
enum { ALLOCATED_FROM_KIND = -8, FREE_FROM_KIND = -4, SIZE_FROM_KIND = 4 };

enum { BLOCK_LENGTH_BEFORE_4_3 = 1024, MAX_BLOCK_LENGTH = 4096, MAX_BLOCKS = 8192 };
enum { MAX_ARRAY_LENGTH = 256, MAX_OBJECT_SIZE = 1 << 16, OBJECTS_PER_FETCH = 128 };
enum { HANDLE_IN_ARRAY = 2, HANDLE_IN_BLOCK = 3 };

struct pool {
    struct view view;
    int kind, object_size, array_length, block_count, block_length;
    int64_t in_use;
    mqs_taddr_t array, blocks;
    address_map free_objects; /* only if needs_free_list */
};

static struct pool pool_in(const struct mpich *mpi, struct view view, int64_t at)
{
    int64_t kind = at + mpi->layout.pool.kind;
    struct pool pool = {
        .kind = view_int(&view, kind),
        .object_size = view_int(&view, kind + SIZE_FROM_KIND),
        .array_length = view_int(&view, at + POOL_ARRAY_LENGTH),
        .block_count = view_int(&view, at + POOL_BLOCK_COUNT),
        .block_length = mpi->layout.series >= 43 ? view_int(&view, at + POOL_BLOCK_LENGTH)
                                                 : BLOCK_LENGTH_BEFORE_4_3,
        .in_use = (int64_t)view_int(&view, kind + ALLOCATED_FROM_KIND) -
                  view_int(&view, kind + FREE_FROM_KIND),
        .array = view_pointer(&view, at + POOL_ARRAY),
        .blocks = view_pointer(&view, at + POOL_BLOCKS),
    };
    view_require(&view, pool.object_size >= 16 && pool.object_size <= MAX_OBJECT_SIZE &&
                            pool.object_size % 8 == 0);
    view_require(&view, pool.array_length >= 0 && pool.array_length <= MAX_ARRAY_LENGTH &&
                            (!pool.array_length || pool.array - mpi->statics < mpi->statics_size));
    view_require(&view, pool.block_count >= 0 && pool.block_count <= MAX_BLOCKS &&
                            pool.block_length >= 0 && pool.block_length <= MAX_BLOCK_LENGTH);
    view_require(&view, view_unsigned(&view, at + POOL_WAS_USED, 4) <= 1);
    pool.view = view;
    return pool;
}

static struct pool pool_at(struct mpich *mpi, mqs_taddr_t address)
{
    return pool_in(mpi, view_at(mpi->target, address, POOL_READ_SIZE), 0);
}

mqs_taddr_t mpich_find_pool(struct mpich *mpi, const char *symbol, enum mpich_kind kind, int size)
{
    struct view area = mpich_symbol_or_statics(mpi, symbol, POOL_READ_SIZE);
    /* Only the requests' pools are filled in at run time. The others lie in .data. */
    size_t end = kind != MPICH_REQUEST && area.size > mpi->data_size ? mpi->data_size : area.size;
    for (int64_t at = 0; at + POOL_READ_SIZE <= (int64_t)end && !area.error; at += 8) {
        if (view_int(&area, at + mpi->layout.pool.kind) != (int)kind)
            continue;
        struct pool pool = pool_in(mpi, area, at);
        if (!pool.view.error && (!size || pool.object_size == size) &&
            (pool.array_length || kind == MPICH_DATATYPE))
            return area.address + at;
    }
    return 0;
}

int mpich_object_size(struct mpich *mpi, mqs_taddr_t address)
{
    struct pool pool = pool_at(mpi, address);
    return pool.view.error ? 0 : pool.object_size;
}

bool mpich_pool_was_used(struct mpich *mpi, mqs_taddr_t pool)
{
    struct view view = view_at(mpi->target, pool, POOL_READ_SIZE);
    return view_int(&view, POOL_WAS_USED) || view.error;
}

bool mpich_pool_owns(struct mpich *mpi, mqs_taddr_t pool_address, mqs_taddr_t address)
{
    struct pool pool = pool_at(mpi, pool_address);
    return address - pool.array < (uint64_t)pool.array_length * pool.object_size;
}

static bool is_handle_of(uint32_t handle, int kind, int place)
{
    return handle >> 26 == (uint32_t)(place << 4 | kind);
}

/* Some kinds count no references, and MPICH frees its own copies of datatypes with one left. */
static bool needs_free_list(const struct mpich *mpi, const struct pool *pool)
{
    return pool->kind == MPICH_WINDOW || pool->kind == MPICH_INFO || pool->kind == MPICH_DATATYPE ||
           (pool->kind == MPICH_SESSION && mpi->layout.series < 42);
}

/* 5.0 frees an inner communicator with its reference left. But the link of the free list, which is
 * even, then overwrites the bit that marks it as inner. */
static bool is_freed_inner_comm(const struct mpich *mpi, struct view *comm)
{
    enum { COMM_MARKS = 8, IS_INNER = 1, CONTEXT_FOR_NODES = 6 };
    return mpi->layout.series >= 50 && !(view_int(comm, COMM_MARKS) & IS_INNER) &&
           (view_int(comm, mpi->layout.comm.receive_context) & CONTEXT_FOR_NODES) &&
           view_int(comm, mpi->layout.comm.receive_context) != MPICH_CONTEXT_TO_COME;
}

static bool is_free(const struct mpich *mpi, const struct pool *pool, struct view *object)
{
    if (needs_free_list(mpi, pool))
        return address_map_find(&pool->free_objects, object->address) >= 0;
    return view_int(object, MPICH_OBJECT_REFERENCES) == 0 ||
           (pool->kind == MPICH_COMM && is_freed_inner_comm(mpi, object));
}

/* Adds the live objects of an array or a block, until `*missing` is 0. The free ones are used in
 * order, so in most processes that spares fetching nearly all of a block. */
static enum problem add_live(struct mpich *mpi, const struct pool *pool, mqs_taddr_t address,
                             int place, int64_t *missing, view_list *objects)
{
    int length = place == HANDLE_IN_ARRAY ? pool->array_length : pool->block_length;
    for (int i = 0; *missing > 0 && i < length; i++, address += pool->object_size) {
        if (i % OBJECTS_PER_FETCH == 0) /* If this fails, each object is fetched alone. */
            view_array(mpi->target, address,
                       length - i < OBJECTS_PER_FETCH ? length - i : OBJECTS_PER_FETCH,
                       pool->object_size);
        struct view object = view_at(mpi->target, address, pool->object_size);
        uint32_t handle = view_unsigned(&object, MPICH_OBJECT_HANDLE, 4);
        view_require(&object,
                     is_handle_of(handle, pool->kind, place) && (handle & 0xfff) == (uint32_t)i);
        view_require(&object, view_int(&object, MPICH_OBJECT_REFERENCES) >= 0);
        if (object.error)
            return object.error;
        if (is_free(mpi, pool, &object))
            continue;
        if (objects->count >= MODEL_MAX_OBJECTS)
            return PROBLEM_TOO_LARGE;
        struct view *kept = list_append(&mpi->target->scratch, objects);
        if (!kept)
            return PROBLEM_NO_MEMORY;
        *kept = object;
        --*missing;
    }
    return PROBLEM_NONE;
}

/* The list leads through most of a new block, so the blocks are fetched first, each at once. */
static enum problem list_free_objects(struct mpich *mpi, struct pool *pool)
{
    enum { NEXT_FREE = 8 };
    struct view blocks = view_array(mpi->target, pool->blocks, pool->block_count, 8);
    for (int i = 0; i < pool->block_count && !blocks.error; i++)
        view_array(mpi->target, view_pointer(&blocks, INT64_C(8) * i), pool->block_length,
                   pool->object_size);
    struct walk walk = {0};
    for (mqs_taddr_t address = view_pointer(&pool->view, POOL_FREE_LIST); address;) {
        struct view object = view_at(mpi->target, address, NEXT_FREE + 8);
        view_require(&object, walk_step(&walk, address) && walk.steps < MODEL_MAX_OBJECTS);
        if (object.error)
            return object.error;
        address_map_add(&mpi->target->scratch, &pool->free_objects, address, 0);
        address = view_pointer(&object, NEXT_FREE);
    }
    address_map_seal(&pool->free_objects);
    /* A list that ends early would bring free objects back to life. */
    int64_t length = pool->array_length + (int64_t)pool->block_count * pool->block_length;
    return length - (int64_t)pool->free_objects.count > pool->in_use + 1 ? PROBLEM_DAMAGED
                                                                         : PROBLEM_NONE;
}

enum problem mpich_live_objects(struct mpich *mpi, mqs_taddr_t address, view_list *objects)
{
    struct pool pool = pool_at(mpi, address);
    if (!view_int(&pool.view, POOL_WAS_USED))
        return pool.view.error;
    mpich_digest(mpi, view_pointer(&pool.view, POOL_FREE_LIST));
    int64_t missing = pool.in_use;
    if (missing < 0)
        return PROBLEM_DAMAGED;
    enum problem problem =
        missing && needs_free_list(mpi, &pool) ? list_free_objects(mpi, &pool) : PROBLEM_NONE;
    if (!problem)
        problem = add_live(mpi, &pool, pool.array, HANDLE_IN_ARRAY, &missing, objects);
    struct view blocks = view_array(mpi->target, pool.blocks, missing ? pool.block_count : 0, 8);
    for (int i = 0; i < pool.block_count && missing > 0 && !problem; i++) {
        mqs_taddr_t block = view_pointer(&blocks, INT64_C(8) * i);
        problem = blocks.error ? blocks.error
                               : add_live(mpi, &pool, block, HANDLE_IN_BLOCK, &missing, objects);
    }
    /* An object has no reference while it is being made or taken apart, and taking a communicator
     * apart frees its inner ones. More than a few such objects mean damage. */
    enum { MAX_IN_TRANSITION = 4 };
    return !problem && missing > MAX_IN_TRANSITION ? PROBLEM_DAMAGED : problem;
}

struct view mpich_object(struct mpich *mpi, mqs_taddr_t address, uint32_t handle)
{
    struct pool pool = pool_at(mpi, address);
    int index = (int)(handle & 0xfff), block = (int)(handle >> 12 & 0x3fff);
    bool in_array = is_handle_of(handle, pool.kind, HANDLE_IN_ARRAY);
    view_require(&pool.view, in_array ? index < pool.array_length
                                      : is_handle_of(handle, pool.kind, HANDLE_IN_BLOCK) &&
                                            block < pool.block_count);
    if (pool.view.error)
        return pool.view;
    struct view blocks = view_array(mpi->target, pool.blocks, in_array ? 0 : pool.block_count, 8);
    mqs_taddr_t start = in_array ? pool.array : view_pointer(&blocks, INT64_C(8) * block);
    if (blocks.error)
        return blocks;
    struct view object =
        view_at(mpi->target, start + (mqs_taddr_t)index * pool.object_size, pool.object_size);
    view_require(&object, view_unsigned(&object, MPICH_OBJECT_HANDLE, 4) == handle);
    return object;
}
