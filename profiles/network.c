/* What MPIs are built on: UCX, libfabric, the networks' own libraries and the process managers'. */
#include "profiles/runtimes.h"

static const struct frame_rule frames[] = {
    {MPI_STATE_MATCHING, .function = "ucp_tag_recv_nb"},
    {MPI_STATE_MATCHING, .function = "ucp_tag_msg_recv_nb"},
    {MPI_STATE_MATCHING, .function = "ucp_tag_send_"},
    {MPI_STATE_MATCHING, .function = "ucp_dt_"},
    {MPI_STATE_MATCHING, .function = "uct_scopy_ep_progress_tx"},
    /* libfabric's providers, once a message has come. */
    {MPI_STATE_MATCHING, .function = "ofi_copy_"},
    {MPI_STATE_MATCHING, .function = "smr_start_common"},
    {MPI_STATE_MATCHING, .function = "smr_copy_"},
    {MPI_STATE_MATCHING, .function = "xnet_start_recv"},
    {MPI_STATE_MATCHING, .function = "xnet_handle_tag"},
    {MPI_STATE_MATCHING, .function = "xnet_recv_msg_data"},
    {MPI_STATE_MATCHING, .function = "xnet_match_tag"},
    {MPI_STATE_MATCHING, .function = "rxm_handle_"},
    {MPI_STATE_MATCHING, .function = "util_get_tag"},
    {MPI_STATE_MATCHING, .function = "util_queue_tag"},
    {0},
};

/* UCX polls in its transports, and comes back to its protocols or to the MPI only with work. */
static const struct frame_rule frames_inside_progress[] = {
    {MPI_STATE_MATCHING, .module = "libucp."},
    {MPI_STATE_MATCHING, .module = "libmpi"},
    {MPI_STATE_MATCHING, .module = "mca_"},
    {0},
};

const struct profile network_profile = {
    .kind = MODULE_TRANSPORT,
    .libraries = NAMES("libuc[cmpst].so*", "libuc[cmst]_*", "libfabric*", "lib*-fi.so*", "libpmi*",
                       "libprrte*", "libpsm*", "libinfinipath*", "libibverbs*", "librdmacm*",
                       "libmlx[45]*", "libefa*", "libcxi*", "libxpmem*", "libhcoll*", "libsharp*",
                       "libportals*", "libugni*"),
    .marking_symbols = NAMES("ucp_init_version", "fi_getinfo", "fi_prov_ini", "PMIx_Init",
                             "PMI_Init", "PMI2_Init", "psm2_init", "ibv_open_device"),
    .component_directories = NAMES("*/ucx/libuc[cmst]_*", "*/ucc/libucc_*", "*/libibverbs/lib*"),
    .internal_prefixes = NAMES("ucp_", "uct_", "ucs_", "ofi_", "pmix_"),

    .progress_functions = NAMES("ucp_worker_progress"),
    .frames = frames,
    .frames_inside_progress = frames_inside_progress,
};
