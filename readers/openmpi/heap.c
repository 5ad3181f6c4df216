/* Finds objects that Open MPI keeps no list of, by their class pointer, in glibc's heaps. All must
 * be searched even if one thread makes all the objects: it reuses the blocks that it has freed, and
 * some of those came from PMIx's thread, which has a heap of its own. */
#include "readers/openmpi/openmpi.h"

enum { PAGE = 4096, LARGEST_PIECE = 1 << 20, SEARCH_LIMIT = 64 << 20 };

/* In a 64-bit glibc since 2.27: struct malloc_state, which describes an arena; heap_info, which
 * begins each heap of a thread's arena; and the size of a block, whose lowest bits are flags. */
enum { ARENA_TOP = 96, ARENA_NEXT = 2160, ARENA_SIZE = ARENA_NEXT + 8, MOST_ARENAS = 4096 };
enum { HEAP_ARENA = 0, HEAP_BYTES = 16, HEAP_INFO_SIZE = 24, HEAP_ALIGNMENT = 64 << 20 };
enum { BLOCK_BYTES = 8, BLOCK_FLAGS = 7, BLOCK_ALIGNMENT = 16 };

/* The main arena has no symbol. It begins within this many bytes after standard input's FILE. */
enum { MAIN_ARENA_DISTANCE = 1024 };

struct search {
    struct openmpi *mpi;
    mqs_taddr_t class_address;
    size_t object_size;
    heap_test *test;
    address_map *found;
    size_t searched;
    bool has_gap; /* something that may hold an object could not be read */
    /* Something that MPI_Init has allocated. If no heap holds it, the allocator is not glibc's. */
    mqs_taddr_t witness;
    bool has_seen_witness;
};

/* Other copies of the class pointer lack the look of an object. A released object has no
 * references, if free() has not overwritten its class pointer as well. */
static void search_piece(struct search *search, struct view *piece)
{
    struct openmpi *mpi = search->mpi;
    const struct openmpi_layout *layout = mpi->layout;
    size_t word = mpi->target->pointer_size;
    for (size_t offset = 0; offset + word <= piece->size; offset += word) {
        if (view_pointer(piece, (int64_t)offset) != search->class_address)
            continue;
        mqs_taddr_t address = piece->address + offset - layout->object.class_;
        struct view object = view_at(mpi->target, address, search->object_size);
        search->has_gap |= object.error != PROBLEM_NONE;
        if (view_int(&object, layout->object.references) >= 1 && search->test(mpi, &object))
            address_map_add(&mpi->target->scratch, search->found, address, 0);
    }
    search->searched += piece->size;
    search->has_seen_witness |= search->witness - piece->address < piece->size;
}

/* Only the main heap's end has a symbol, so the search goes down from there until memory ends. It
 * gives the address at which it stopped. */
static mqs_taddr_t search_main_heap(struct search *search, mqs_taddr_t end)
{
    for (size_t step = LARGEST_PIECE; step >= PAGE && search->searched < SEARCH_LIMIT;) {
        mqs_taddr_t start = end > step ? (end - step + PAGE - 1) / PAGE * PAGE : 0;
        struct view piece = view_at(search->mpi->target, start, end - start);
        if (piece.error || !piece.size) {
            step /= 2;
            continue;
        }
        search_piece(search, &piece);
        end = start;
    }
    return end;
}

/* The arena whose last block reaches the end of the main heap, or 0. */
static mqs_taddr_t find_main_arena(struct target *target, mqs_taddr_t start, mqs_taddr_t end)
{
    struct view data =
        view_at(target, target_symbol(target, "_IO_2_1_stdin_"), MAIN_ARENA_DISTANCE + ARENA_TOP);
    for (int offset = 0; target->pointer_size == 8 && offset < MAIN_ARENA_DISTANCE; offset += 8) {
        mqs_taddr_t top = view_pointer(&data, offset + ARENA_TOP);
        if (top < start || top >= end)
            continue;
        struct view size = view_at(target, top + BLOCK_BYTES, 8);
        if (end - top - (view_size(&size, 0) & ~(uint64_t)BLOCK_FLAGS) < BLOCK_ALIGNMENT)
            return data.address + offset;
    }
    return 0;
}

/* A thread's arena lies at the start of its first heap. It has a second only when that is nearly as
 * large as the limit. */
static bool search_thread_heap(struct search *search, struct view *arena)
{
    struct target *target = search->mpi->target;
    struct view info =
        view_at(target, arena->address / HEAP_ALIGNMENT * HEAP_ALIGNMENT, HEAP_INFO_SIZE);
    uint64_t size = view_size(&info, HEAP_BYTES);
    if (view_pointer(&info, HEAP_ARENA) != arena->address || size > HEAP_ALIGNMENT)
        return false;
    for (uint64_t done = 0; done < size && search->searched < SEARCH_LIMIT; done += LARGEST_PIECE) {
        struct view piece = view_at(target, info.address + done,
                                    size - done < LARGEST_PIECE ? size - done : LARGEST_PIECE);
        if (piece.error)
            return false;
        search_piece(search, &piece);
    }
    return view_pointer(arena, ARENA_TOP) - info.address < size;
}

/* The arenas form a ring. */
static bool search_thread_heaps(struct search *search, mqs_taddr_t main_arena)
{
    struct view arena = view_at(search->mpi->target, main_arena, ARENA_SIZE);
    struct walk walk = {0};
    while (!arena.error && walk.steps < MOST_ARENAS) {
        mqs_taddr_t next = view_pointer(&arena, ARENA_NEXT);
        if (next == main_arena)
            return true;
        arena = view_at(search->mpi->target, next, ARENA_SIZE);
        if (!walk_step(&walk, next) || !search_thread_heap(search, &arena))
            return false;
    }
    return false;
}

bool openmpi_search_heap(struct openmpi *mpi, mqs_taddr_t class_address, size_t size,
                         heap_test *test, address_map *found)
{
    struct target *target = mpi->target;
    struct view world = opal_object(&mpi->opal, opal_array_item(&mpi->comm_table, 0), CLASS_COMM);
    struct search search = {
        .mpi = mpi,
        .class_address = class_address,
        .object_size = size,
        .test = test,
        .found = found,
        .witness = view_pointer(&world, mpi->layout->comm.local_group),
    };
    struct view brk = view_at(target, target_symbol(target, "__curbrk"), target->pointer_size);
    mqs_taddr_t end = view_pointer(&brk, 0);
    if (!end)
        return false;
    mqs_taddr_t start = search_main_heap(&search, end);
    return search_thread_heaps(&search, find_main_arena(target, start, end)) &&
           search.searched < SEARCH_LIMIT && search.has_seen_witness && !search.has_gap;
}
