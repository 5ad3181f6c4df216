/* Open MPI, and IBM's Spectrum MPI, which is built on it. Since release 6, libmpi holds only the
 * entries of the MPI functions, and libopen_mpi all the rest. */
#include "profiles/runtimes.h"

static const struct frame_rule frames[] = {
    {MPI_STATE_IN_WAIT_FUNCTION, .function = "ompi_request_default_wait"},
    {MPI_STATE_IN_WAIT_FUNCTION, .function = "ompi_sync_wait_mt"},
    {MPI_STATE_IN_WAIT_FUNCTION, .function = "mca_pml_ob1_recv"},
    {MPI_STATE_IN_WAIT_FUNCTION, .function = "mca_pml_ob1_send"},
    {MPI_STATE_MATCHING, .function = "mca_pml_ob1_recv_frag"},
    {MPI_STATE_MATCHING, .function = "mca_pml_ob1_recv_req"},
    {MPI_STATE_MATCHING, .function = "mca_pml_ob1_send_request"},
    /* Work on data. */
    {MPI_STATE_MATCHING, .pattern = "opal_convertor_*pack"},
    {MPI_STATE_MATCHING, .function = "opal_generic_simple_"},
    {MPI_STATE_MATCHING, .function = "opal_datatype_copy_content"},
    {MPI_STATE_MATCHING, .pattern = "ompi_op_*[23]buff_*"},
    {MPI_STATE_MATCHING, .module = "mca_op_"},
    /* Whatever makes a communicator has its members agree on an id, in nonblocking collectives. */
    {MPI_STATE_MAKING_COMMUNICATOR, .function = "ompi_comm_nextcid"},
    {MPI_STATE_MAKING_COMMUNICATOR, .function = "ompi_comm_activate"},
    {0},
};

/* Progress enters ob1 only when a message has come. */
static const struct frame_rule frames_inside_progress[] = {
    {MPI_STATE_MATCHING, .function = "mca_pml_ob1"},
    {MPI_STATE_MATCHING, .module = "mca_pml_ob1"},
    {0},
};

static const struct abi abi = {
    .symbol = "ompi_mpi_comm_world",
    .any_source = -1,
    .any_tag = -1,
    .proc_null = -2,
    .root = -4,
    .handle_size = 8,
    .world = {.symbol = "ompi_mpi_comm_world", .fortran = 0},
    .null_request = {.symbol = "ompi_request_null", .fortran = 0},
};

const struct profile openmpi_profile = {
    .kind = MODULE_MPI,
    .abi = &abi,
    .libraries =
        NAMES("libmpi_mpifh*", "libmpi_usempi*", "libmpi_cxx*", "libmpi_ibm*", "libopen-pal*",
              "libopen_mpi*", "libopen-rte*", "libopen-orte*", "libompi*", "libmca_*", "mca_*.so"),
    .language_bindings = NAMES("libmpi_mpifh*", "libmpi_usempi*", "libmpi_cxx*"),
    .component_prefixes = NAMES("mca_"),
    .component_directories = NAMES("*/pmix/mca_*"),
    .inner_entry_prefixes = NAMES("ompi_mpi_"),
    .internal_prefixes = NAMES("ompi_", "opal_", "mca_"),

    .progress_functions = NAMES("opal_progress"),
    .callback_callers =
        NAMES("ompi_op_reduce", "ompi_errhandler_invoke", "ompi_attr_delete",
              "ompi_attr_delete_all", "ompi_attr_copy_all", "ompi_grequest_invoke_query"),
    .frames = frames,
    .frames_inside_progress = frames_inside_progress,

    .launcher_processes = NAMES("orterun", "prte"),
    .daemon_processes = NAMES("orted", "prted"),

    .recorder = RECORDER_OPENMPI,
    /* The family's ABI has a number of its own. Debian adds the family's name to other libraries.
     */
    .linked_libraries = NAMES("libmpi*.so.40", "libopen_mpi.so*", "lib*-openmpi*.so*"),
    .launchers = NAMES("orterun", "prterun", "mpi*.openmpi"),
    .launcher_libraries = NAMES("libopen-pal.so*"),
};
