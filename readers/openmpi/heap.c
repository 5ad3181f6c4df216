/* Finds objects that Open MPI keeps no list of, by their class pointer, in glibc's main heap. */
#include "readers/openmpi/openmpi.h"

enum { PAGE = 4096, LARGEST_PIECE = 1 << 20, SEARCH_LIMIT = 64 << 20 };

/* Other copies of the class pointer lack the look of an object: the count of references, which
 * free() overwrites, and the type. */
static void search_piece(struct openmpi *mpi, struct view *piece, mqs_taddr_t class_address,
                         address_map *found)
{
    const struct openmpi_layout *layout = mpi->layout;
    size_t word = mpi->target->pointer_size;
    for (size_t offset = 0; offset + word <= piece->size; offset += word) {
        if (view_pointer(piece, (int64_t)offset) != class_address)
            continue;
        mqs_taddr_t address = piece->address + offset - layout->object.class_;
        struct view object = view_at(mpi->target, address, layout->request.size);
        int references = view_int(&object, layout->object.references);
        if (references >= 1 && references <= 2 && openmpi_request_is_live(mpi, &object))
            address_map_add(&mpi->target->scratch, found, address, 0);
    }
}

/* Only the heap's end has a symbol, so the search goes down from there until memory ends. Threads
 * other than the first allocate elsewhere. */
bool openmpi_search_heap(struct openmpi *mpi, mqs_taddr_t class_address, address_map *found)
{
    struct view heap_end =
        view_at(mpi->target, target_symbol(mpi->target, "__curbrk"), mpi->target->pointer_size);
    mqs_taddr_t end = view_pointer(&heap_end, 0), searched = 0;
    if (!end)
        return false;
    for (size_t size = LARGEST_PIECE; size >= PAGE && searched < SEARCH_LIMIT;) {
        mqs_taddr_t start = end > size ? (end - size + PAGE - 1) / PAGE * PAGE : 0;
        struct view piece = view_at(mpi->target, start, end - start);
        if (piece.error) {
            size /= 2;
            continue;
        }
        search_piece(mpi, &piece, class_address, found);
        searched += piece.size;
        end = start;
    }
    return searched > 0 && searched < SEARCH_LIMIT &&
           !(mpi->model->flags & MPIDBG_PROCESS_INFO_THREAD_MULTIPLE);
}
