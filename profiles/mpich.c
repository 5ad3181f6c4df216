/* MPICH and its relatives: MVAPICH, Intel MPI and Cray MPICH. */
#include "profiles/runtimes.h"

static const struct frame_rule frames[] = {
    {MPI_STATE_IN_WAIT_FUNCTION, .pattern = "MPIR_Wait*_state"},
    /* The handlers of ch4's own messages, of libfabric's events, and of ch3's packets. */
    {MPI_STATE_MATCHING, .pattern = "MPIDI*_target_msg_cb*"},
    {MPI_STATE_MATCHING, .pattern = "*_target_cmpl_cb*"},
    {MPI_STATE_MATCHING, .pattern = "MPIDI*_origin_cb*"},
    {MPI_STATE_MATCHING, .pattern = "MPIDI_OFI_*_event"},
    {MPI_STATE_MATCHING, .pattern = "MPIDI_OFI_*_event.*"},
    {MPI_STATE_MATCHING, .function = "MPIDI_OFI_dispatch_function"},
    {MPI_STATE_MATCHING, .function = "MPIDI_CH3_PktHandler"},
    {MPI_STATE_MATCHING, .function = "MPIDIG_do_irecv"},
    {MPI_STATE_MATCHING, .function = "MPIDIG_handle_unexp"},
    /* Work on data. */
    {MPI_STATE_MATCHING, .pattern = "MPIR_Typerep_*pack*"},
    {MPI_STATE_MATCHING, .function = "MPIR_Localcopy"},
    {MPI_STATE_MATCHING, .function = "MPIR_Reduce_local"},
    {MPI_STATE_MATCHING, .pattern = "yaksa_*pack*"},
    {0},
};

static const struct abi abi = {
    .symbol = "MPIR_Err_create_code",
    .libraries = NAMES("libmpi*.so.12*"),
    .any_source = -2,
    .any_tag = -1,
    .proc_null = -1,
    .root = -3,
    .handle_size = 4,
    .fortran_has_c_handles = true,
    .world = {.value = 0x44000000},
    .null_request = {.value = 0x2c000000},
    /* Four bits of a handle give its kind. */
    .communicators = {0x3c000000, 0x04000000},
    .requests = {0x3c000000, 0x2c000000},
};

const struct profile mpich_profile = {
    .kind = MODULE_MPI,
    .abi = &abi,
    .libraries = NAMES("libmpich*", "libmpifort*", "libmpicxx*", "libmpi_cray*", "libmpi_gnu*",
                       "libmpi_intel*", "libmpi_nvidia*", "libmpi_gtl*"),
    .language_bindings = NAMES("libmpi*fort*", "libmpi*cxx*"),
    .rank_library_prefixes = NAMES("libmpich", "libmvapich"),
    .entry_prefixes = NAMES("pmpir_"),
    .inner_entry_prefixes = NAMES("MPII_", "internal_"),
    .internal_prefixes = NAMES("MPID", "MPIR_", "MPII_", "MPIC_"),

    .progress_functions =
        NAMES("MPIDI_progress_test", "MPIDI_progress_test_vci", "MPID_Progress_test",
              "MPID_Progress_wait", "MPIDI_NM_progress", "MPIDI_SHM_progress",
              "MPIDI_POSIX_progress", "MPIDI_OFI_progress", "MPIDI_OFI_progress_uninlined",
              "MPIR_Progress_hook_exec_all", "MPIDI_CH3I_Progress"),
    .callback_callers =
        NAMES("MPIR_Reduce_local", "MPIR_Call_attr_delete", "MPIR_Call_attr_copy",
              "MPII_Attr_delete_c_proxy", "MPII_Attr_copy_c_proxy", "MPIR_Grequest_query",
              "MPIR_Grequest_free", "MPIR_Grequest_cancel", "MPIR_Err_return_comm",
              "MPIR_Err_return_win", "MPIR_call_errhandler"),
    .frames = frames,

    .daemon_processes = NAMES("hydra_pmi_proxy"),

    .recorder = RECORDER_MPICH,
    /* The family's ABI has a number of its own. Debian adds the family's name to other libraries.
     */
    .linked_libraries = NAMES("libmpi*.so.12", "lib*-mpich*.so*"),
    .launchers = NAMES("mpi*.hydra", "mpi*.mpich", "mpirun_rsh"),
};
