/* An MPI may keep the request of a blocking call on the caller's stack, where nothing points to it.
 * A plugin is told nothing of threads, so their stacks are found through glibc's own variables. */
#include "readers/ucx/reading.h"

#include <string.h>

enum { PAGE = 4096, PIECE = 64 << 10, SEARCH_LIMIT = 1 << 30, MOST_THREADS = 4096 };

/* Some kernels extend the first thread's stack when it is read below its end, so that memory never
 * ends. This much with nothing in it, twice a usual stack's whole size, is then taken as the end.
 */
enum { LONGEST_GAP = 16 << 20 };

/* From its link in the list of threads, glibc's record of a thread is no longer than this. */
enum { THREAD_RECORD_REST = 1280 };

struct search {
    struct ucx *ucx;
    unsigned char *bytes; /* one piece, which is not kept as a view's bytes are */
    size_t searched;
};

static bool may_begin_request(const struct ucx *ucx, struct view *piece, int64_t offset)
{
    uint64_t flags = view_unsigned(piece, offset + ucx->layout.request.flags, 4);
    uint64_t kind = flags & (UCX_COMPLETED | UCX_RELEASED | UCX_HAS_CALLBACK | UCX_SYNCHRONOUS |
                             UCX_PROTOCOL_SEND | UCX_TAG_SEND | UCX_TAG_RECEIVE);
    return kind == UCX_PROTOCOL_SEND || kind == UCX_TAG_SEND || kind == UCX_TAG_RECEIVE;
}

static bool is_blank(const struct view *piece)
{
    return piece->bytes[0] == 0 && memcmp(piece->bytes, piece->bytes + 1, piece->size - 1) == 0;
}

static bool search_piece(struct ucx *ucx, struct view *piece)
{
    for (int64_t offset = (int64_t)piece->size - UCX_WORD; offset >= 0; offset -= UCX_WORD) {
        if (!may_begin_request(ucx, piece, offset))
            continue;
        size_t size = ucx->layout.request.size;
        struct view request = {ucx->target, piece->address + offset, piece->bytes + offset, size,
                               PROBLEM_NONE};
        if (offset + size > piece->size)
            request = view_at(ucx->target, request.address, size);
        ucx_limit(ucx, &ucx->network->sends, request.error);
        if (ucx_read_stack_request(ucx, &request))
            return true;
    }
    return false;
}

/* A thread is in one blocking call at most. With no `bottom`, the stack ends where memory does. */
static enum problem search_stack(struct search *search, mqs_taddr_t top, mqs_taddr_t bottom)
{
    struct target *target = search->ucx->target;
    const struct host *host = target->host;
    mqs_taddr_t end = top / UCX_WORD * UCX_WORD;
    for (size_t size = PIECE, gap = 0; size >= PAGE && end > bottom && gap < LONGEST_GAP;) {
        if (search->searched >= SEARCH_LIMIT)
            return PROBLEM_TOO_LARGE;
        mqs_taddr_t start = end - bottom > size ? (end - size + PAGE - 1) / PAGE * PAGE : bottom;
        struct view piece = {target, start, search->bytes, end - start, PROBLEM_NONE};
        if (host->process_callbacks->mqs_fetch_data_fp(host->process, start, (int)piece.size,
                                                       search->bytes) != mqs_ok) {
            size /= 2;
            continue;
        }
        bool has_frames = !is_blank(&piece);
        gap = has_frames || bottom ? 0 : gap + piece.size;
        if (has_frames && search_piece(search->ucx, &piece))
            return PROBLEM_NONE;
        search->searched += piece.size;
        end = start;
    }
    return top - end < UCX_WORD ? PROBLEM_UNREADABLE : PROBLEM_NONE;
}

static enum problem search_first_stack(struct search *search)
{
    struct target *target = search->ucx->target;
    struct view top = view_at(target, target_symbol(target, "__libc_stack_end"), UCX_WORD);
    return top.error ? top.error : search_stack(search, view_pointer(&top, 0), 0);
}

/* The head of glibc's list of the threads whose stacks it has allocated. From 2.34 it lies in the
 * dynamic linker's data, at an offset that glibc publishes for debuggers. */
static mqs_taddr_t list_of_threads(struct target *target)
{
    mqs_taddr_t member = target_symbol(target, "_thread_db_rtld_global__dl_stack_used");
    if (!member)
        return target_symbol(target, "stack_used");
    struct view description = view_at(target, member, 3 * sizeof(uint32_t));
    uint64_t offset = view_unsigned(&description, 2 * sizeof(uint32_t), 4);
    mqs_taddr_t data = target_symbol(target, "_rtld_global");
    return data && !description.error ? data + offset : 0;
}

/* A thread's record lies near the top of its stack, and holds the stack's start and then its size.
 * Gives that start, or 0. */
static mqs_taddr_t bottom_of_stack(struct view *record)
{
    for (int64_t at = 0; (size_t)at + UCX_WORD + UCX_WORD <= record->size; at += UCX_WORD) {
        mqs_taddr_t start = view_pointer(record, at);
        mqs_taddr_t end = start + view_size(record, at + UCX_WORD);
        if (start && start % PAGE == 0 && start < record->address && end > record->address &&
            end - record->address < PIECE)
            return start;
    }
    return 0;
}

static enum problem search_threads(struct search *search)
{
    const struct ucx_use *use = &search->ucx->use;
    struct target *target = search->ucx->target;
    mqs_taddr_t head = list_of_threads(target);
    struct view link = view_at(target, head, UCX_WORD);
    enum problem problem = head ? link.error : PROBLEM_NONE;
    for (int count = 0; head && !problem && view_pointer(&link, 0) != head; count++) {
        link = view_at(target, view_pointer(&link, 0), THREAD_RECORD_REST);
        mqs_taddr_t bottom = bottom_of_stack(&link);
        view_require(&link, bottom && count < MOST_THREADS);
        problem = link.error;
        if (!problem && use->stacks == UCX_EVERY_STACK)
            problem = search_stack(search, link.address, bottom);
        else if (!problem && use->thread > bottom && use->thread < link.address + PAGE)
            return search_stack(search, link.address, bottom);
    }
    enum problem in_first = search_first_stack(search);
    if (!head && use->stacks == UCX_EVERY_STACK)
        return PROBLEM_NOT_FOUND;
    return problem ? problem : in_first;
}

void ucx_search_stacks(struct ucx *ucx)
{
    struct network *network = ucx->network;
    if (ucx->use.stacks == UCX_NO_STACK)
        return;
    for (size_t i = 0; i < network->posted.count && ucx->use.stacks == UCX_ONE_STACK; i++)
        if (network->posted.items[i].flags & MPIDBG_OP_INFO_BLOCKING)
            return;
    struct search search = {ucx, plugin_arena_allocate(&ucx->target->scratch, PIECE, 1), 0};
    enum problem problem = search.bytes ? search_threads(&search) : PROBLEM_NO_MEMORY;
    if (!problem)
        return;
    network_note_problem(network, problem,
                         "not every thread's stack could be searched, so the request of a blocking "
                         "send or receive may be missing; `mpiq stacks` shows those calls");
    network->sends.extent = network->matched.extent = EXTENT_PARTIAL;
}
