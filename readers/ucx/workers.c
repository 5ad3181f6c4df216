/* Finds UCX's workers in the tree of its objects, which it keeps for a virtual file system whether
 * or not that is switched on. A worker's path is /ucp/context/NAME/worker/NAME. */
#include "readers/ucx/reading.h"

#include <string.h>

/* ucs_vfs_node_t, the same in every release. A list's link is its previous, then its next. */
enum { NODE_OBJECT = 16, NODE_CHILDREN = 32, NODE_SIBLINGS = 48, NODE_PATH = 128 };

/* The root follows a spinlock. */
enum { ROOT_OFFSET = 8 };

enum { LONGEST_PATH = 160, MOST_CHILDREN = 1024 };

/* The names on the way to a worker. NULL stands for any. */
static const char *const route[] = {"ucp", "context", NULL, "worker", NULL};
enum { CONTEXT_LEVEL = 2, WORKER_LEVEL = 4 };

static enum problem is_on_route(struct target *target, mqs_taddr_t node, int level, bool *is_on)
{
    char path[LONGEST_PATH];
    *is_on = true;
    if (!route[level])
        return PROBLEM_NONE;
    enum problem problem = target_string(target, node + NODE_PATH, path, sizeof path);
    const char *name = strrchr(path, '/');
    *is_on = name && strcmp(name + 1, route[level]) == 0;
    return problem ? problem : name ? PROBLEM_NONE : PROBLEM_DAMAGED;
}

static enum problem add_worker(struct target *target, struct ucx_worker found,
                               ucx_worker_list *workers)
{
    struct ucx_worker *worker = list_append(&target->scratch, workers);
    if (!worker)
        return PROBLEM_NO_MEMORY;
    *worker = found;
    return PROBLEM_NONE;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the route */
static enum problem descend(struct target *target, struct view parent, int level,
                            mqs_taddr_t context, ucx_worker_list *workers)
{
    mqs_taddr_t head = parent.address + NODE_CHILDREN, previous = head;
    mqs_taddr_t link = view_pointer(&parent, NODE_CHILDREN + UCX_WORD);
    enum problem problem = parent.error;
    for (int count = 0; !problem && link != head; count++) {
        struct view node = view_at(target, link - NODE_SIBLINGS, NODE_PATH);
        mqs_taddr_t object = view_pointer(&node, NODE_OBJECT);
        view_require(&node, view_pointer(&node, NODE_SIBLINGS) == previous &&
                                count < MOST_CHILDREN && workers->count < MOST_CHILDREN);
        bool is_on = false;
        problem = node.error ? node.error : is_on_route(target, node.address, level, &is_on);
        if (!problem && is_on && level == WORKER_LEVEL)
            problem = add_worker(target, (struct ucx_worker){context, object}, workers);
        else if (!problem && is_on)
            problem = descend(target, node, level + 1, level == CONTEXT_LEVEL ? object : context,
                              workers);
        previous = link;
        link = view_pointer(&node, NODE_SIBLINGS + UCX_WORD);
    }
    return problem;
}

enum problem ucx_find_workers(struct target *target, ucx_worker_list *workers)
{
    mqs_taddr_t tree = target_symbol(target, "ucs_vfs_obj_context");
    if (!tree || target->pointer_size != UCX_WORD)
        return PROBLEM_NONE;
    struct view root = view_at(target, tree + ROOT_OFFSET, NODE_PATH);
    if (!view_pointer(&root, NODE_CHILDREN)) /* The tree is made when it is first used. */
        return root.error;
    return descend(target, root, 0, 0, workers);
}

int64_t ucx_worker_offset(struct view *data, struct ucx_worker worker)
{
    int64_t offset = (int64_t)(-data->address % UCX_WORD);
    for (; (size_t)offset + UCX_WORD + UCX_WORD <= data->size && !data->error; offset += UCX_WORD)
        if (view_pointer(data, offset) == worker.context &&
            view_pointer(data, offset + UCX_WORD) == worker.address)
            return offset;
    return -1;
}

mqs_taddr_t ucx_worker_of_endpoint(struct target *target, mqs_taddr_t endpoint)
{
    struct view view = view_at(target, endpoint, UCX_WORD);
    return view_pointer(&view, 0);
}
