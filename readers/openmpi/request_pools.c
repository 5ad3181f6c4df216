/* Where Open MPI keeps the requests that are not sends and receives. */
#include "readers/openmpi/openmpi.h"

/* A pool that has no symbol, or no known offset, lies within this many bytes of one that has. */
enum { NEIGHBOURHOOD = 2048, PAGE = 4096 };

static void limit(struct openmpi *mpi, enum problem problem)
{
    openmpi_limit(mpi, &mpi->model->requests.extent, problem);
}

/* A partial list would put the queues in doubt, and end every proof about the process. unlisted.c
 * has already withheld the claim to see all requests wherever these may exist. */
static void note_unsearched(struct openmpi *mpi, const char *name)
{
    model_add_pair(mpi->model, &mpi->model->vendor, "unlisted_requests", "%s", name);
}

static mqs_taddr_t class_in_use(struct openmpi *mpi, const char *symbol)
{
    enum problem problem;
    mqs_taddr_t address = opal_class_in_use(&mpi->opal, symbol, &problem);
    limit(mpi, problem);
    return address;
}

static void add_pool(struct openmpi *mpi, const char *symbol, int offset, address_map *found)
{
    mqs_taddr_t address = target_symbol(mpi->target, symbol);
    struct view pool = view_at(mpi->target, address + offset, mpi->layout->object.size);
    if (address && view_pointer(&pool, mpi->layout->object.class_)) /* its component is in use */
        limit(mpi, opal_free_list_items(&mpi->opal, pool.address, found));
}

/* The opal_free_list_t near an address whose items have a class, or 0. The neighbourhood may reach
 * beyond its mapping, so it is read a page at a time. */
static mqs_taddr_t pool_near(struct openmpi *mpi, mqs_taddr_t landmark, mqs_taddr_t item_class)
{
    mqs_taddr_t word = mpi->target->pointer_size, end = landmark / word * word + NEIGHBOURHOOD;
    for (mqs_taddr_t at = landmark / word * word - NEIGHBOURHOOD; at < end;) {
        mqs_taddr_t size = PAGE - at % PAGE < end - at ? PAGE - at % PAGE : end - at;
        struct view piece = view_at(mpi->target, at, size);
        for (mqs_taddr_t offset = 0; offset < size; offset += word) {
            mqs_taddr_t pool = at + offset - mpi->layout->free_list.item_class;
            if (view_pointer(&piece, (int64_t)offset) == item_class &&
                !opal_object(&mpi->opal, pool, CLASS_FREE_LIST).error)
                return pool;
        }
        at += size;
    }
    return 0;
}

static void add_pool_near(struct openmpi *mpi, const char *landmark, const char *class_,
                          address_map *found)
{
    mqs_taddr_t item_class = class_in_use(mpi, class_);
    if (!item_class)
        return;
    mqs_taddr_t pool = pool_near(mpi, target_symbol(mpi->target, landmark), item_class);
    if (pool)
        limit(mpi, opal_free_list_items(&mpi->opal, pool, found));
    else
        note_unsearched(mpi, class_);
}

static bool looks_like_request(struct openmpi *mpi, struct view *object)
{
    return view_int(object, mpi->layout->object.references) <= 2 &&
           openmpi_request_is_live(mpi, object);
}

/* False if some may be missing. */
static bool add_from_heap(struct openmpi *mpi, const char *class_, address_map *found)
{
    mqs_taddr_t address = class_in_use(mpi, class_);
    return !address ||
           openmpi_search_heap(mpi, address, mpi->layout->request.size, looks_like_request, found);
}

/* OMPIO keeps a request in its list until a wait or a test has retired it. */
static void add_file_requests(struct openmpi *mpi, address_map *found)
{
    const struct openmpi_layout *layout = mpi->layout;
    if (!class_in_use(mpi, "mca_ompio_request_t_class"))
        return;
    struct view owner = opal_global(&mpi->opal, "mca_common_ompio_pending_requests", CLASS_LIST);
    struct opal_list list = opal_list(&mpi->opal, &owner, 0);
    for (struct view link; opal_list_has_item(&list); opal_list_advance(&list, &link)) {
        struct view request =
            opal_object(&mpi->opal, list.item - layout->file_request.link, CLASS_FILE_REQUEST);
        link = view_at(mpi->target, list.item, layout->list_item.size);
        view_require(&link, !request.error);
        if (!link.error)
            address_map_add(&mpi->target->scratch, found, request.address, 0);
    }
    limit(mpi, list.error);
}

/* The sm component has none: its operations end inside the call. */
static void add_window_requests(struct openmpi *mpi, address_map *found)
{
    static const char rdma[] = "ompi_osc_rdma_request_t_class", ucx[] = "mca_osc_ucx_component";
    if (!openmpi_may_have_windows(mpi))
        return;
    if (!add_from_heap(mpi, rdma, found))
        note_unsearched(mpi, rdma);
    add_pool_near(mpi, "mca_osc_pt2pt_component", "ompi_osc_pt2pt_request_t_class", found);
    if (is_openmpi_5(mpi->layout)) {
        add_pool_near(mpi, ucx, "ompi_osc_ucx_generic_request_t_class", found);
        add_pool_near(mpi, ucx, "ompi_osc_ucx_accumulate_request_t_class", found);
    } else {
        add_pool_near(mpi, ucx, "ompi_osc_ucx_request_t_class", found);
    }
}

void openmpi_find_requests(struct openmpi *mpi, address_map *found)
{
    add_pool(mpi, "mca_coll_libnbc_component", mpi->layout->nbc_component.requests, found);
    add_pool(mpi, "mca_part_base_psend_requests", 0, found);
    add_pool(mpi, "mca_part_base_precv_requests", 0, found);
    /* The pool is a static variable of the file that defines this flag. */
    add_pool_near(mpi, "ompi_comm_request_progress_active", "ompi_comm_request_t_class", found);
    enum extent *extent = &mpi->model->requests.extent;
    if (!add_from_heap(mpi, "ompi_grequest_t_class", found) && *extent == EXTENT_WHOLE)
        *extent = EXTENT_PARTIAL;
    add_file_requests(mpi, found);
    add_window_requests(mpi, found);
}
