/* What a process may be doing that the reader does not list, or lists by a search that no proof
 * should rest on. */
#include "readers/openmpi/openmpi.h"

#include <string.h>

/* A component that makes such objects. If the component is loaded and
 * its class cannot be seen, or is NULL, it may have some. */
struct maker {
    const char *component, *class_;
};

static const struct maker file_requests[] = {
    {"mca_common_ompio_pending_requests", "mca_ompio_request_t_class"},
    {0},
};

static const struct maker window_requests[] = {
    {"mca_osc_pt2pt_component", "ompi_osc_pt2pt_request_t_class"},
    {"mca_osc_rdma_component", "ompi_osc_rdma_request_t_class"},
    {"mca_osc_ucx_component", "ompi_osc_ucx_request_t_class"},
    {"mca_osc_ucx_component", "ompi_osc_ucx_generic_request_t_class"},
    {"mca_osc_portals4_component", NULL},
    {0},
};

/* ROMIO's requests are generalized ones. The search for those may miss some. */
static const struct maker other_requests[] = {
    {"ompi_mpi_communicators", "ompi_grequest_t_class"},
    {"mca_coll_adapt_component", "ompi_coll_base_nbc_request_t_class"},
    {"mca_coll_ftagree_component", "ompi_coll_ftagree_era_iagree_request_t_class"},
    {0},
};

/* These carry out collectives without point-to-point messages. */
static const struct maker other_collectives[] = {
    {"mca_coll_ucc_component", "mca_coll_ucc_req_t_class"},
    {"mca_coll_hcoll_component", NULL},
    {"mca_coll_portals4_component", NULL},
    {0},
};

static mqs_taddr_t class_of(const struct openmpi *mpi, const struct maker *maker)
{
    return maker->class_ ? target_symbol(mpi->target, maker->class_) : 0;
}

/* Releases name a component's class differently, and it then has a row for each name. */
static bool has_visible_class(const struct openmpi *mpi, const struct maker *makers,
                              const char *component)
{
    for (const struct maker *maker = makers; maker->component; maker++)
        if (strcmp(maker->component, component) == 0 && class_of(mpi, maker))
            return true;
    return false;
}

static bool may_have_made_any(struct openmpi *mpi, const struct maker *makers)
{
    for (const struct maker *maker = makers; maker->component; maker++) {
        if (!target_symbol(mpi->target, maker->component))
            continue;
        enum problem problem;
        if (!has_visible_class(mpi, makers, maker->component) ||
            opal_class_in_use(&mpi->opal, maker->class_, &problem) || problem)
            return true;
    }
    return false;
}

/* The null handle comes first. */
static bool may_have_objects(struct openmpi *mpi, const char *symbol)
{
    struct opal_array table = opal_array(&mpi->opal, symbol);
    for (size_t i = 1; i < table.length; i++)
        if (opal_array_item(&table, i))
            return true;
    return table.items.error;
}

/* The requests of MPI_Comm_idup and MPI_Isendrecv share a progress function, which is registered
 * while any of them is incomplete. */
static bool may_have_comm_request(struct openmpi *mpi)
{
    struct view active =
        view_at(mpi->target, target_symbol(mpi->target, "ompi_comm_request_progress_active"), 1);
    return view_bool(&active, 0) || active.error;
}

bool openmpi_may_have_windows(struct openmpi *mpi)
{
    return may_have_objects(mpi, "ompi_mpi_windows");
}

bool openmpi_may_hide_collectives(struct openmpi *mpi)
{
    return may_have_made_any(mpi, other_collectives);
}

bool openmpi_may_hide_requests(struct openmpi *mpi)
{
    return may_have_comm_request(mpi) || may_have_made_any(mpi, other_requests) ||
           openmpi_may_hide_collectives(mpi) ||
           (openmpi_may_have_windows(mpi) && may_have_made_any(mpi, window_requests)) ||
           (may_have_objects(mpi, "ompi_file_f_to_c_table") &&
            may_have_made_any(mpi, file_requests));
}
