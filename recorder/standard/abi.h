/* The part of recorder/abi.h for MPI 5's standard ABI. Any MPI may lie behind it, so whatever the
 * standard leaves open is asked of the MPI, or taken the cautious way. */
#ifndef MPIQ_RECORDER_STANDARD_ABI_H
#define MPIQ_RECORDER_STANDARD_ABI_H

#define ABI_NAME "the standard ABI"
#define OTHER_RECORDER "libmpiq_record_any.so"
#define MAY_HIDE_ERRORS true
#define RUNS_ALL_CALLBACKS_FIRST true
typedef word handle_bits;

/* Where a status keeps its count is the MPI's own affair, so a debugger cannot read it. */
#define STATUS_COUNT_MEMBERS .bytes = {0}

/* These two only decode the status, and take no lock. */
static inline int64_t status_bytes(const MPI_Status *status)
{
    MPI_Count bytes = MPI_UNDEFINED;
    MPI(Get_count_c)(status, MPI_BYTE, &bytes);
    return bytes >= 0 ? bytes : MPIDBG_UNKNOWN;
}

static inline bool status_cancelled(const MPI_Status *status)
{
    int cancelled = 0;
    MPI(Test_cancelled)(status, &cancelled);
    return cancelled;
}

/* Asking for an object's number may give it one. */
#define FORTRAN_REQUEST(handle) MPIDBG_UNKNOWN
#define FORTRAN_REQUEST_NULL ((int)HANDLE(MPI_REQUEST_NULL))
#define FORTRAN_COMM(handle) MPI(Comm_toint)(AS(MPI_Comm, handle))
#define FORTRAN_ERRHANDLER(handle) MPI(Errhandler_toint)(AS(MPI_Errhandler, handle))
#define COMM_FROM_FORTRAN(number) HANDLE(MPI(Comm_fromint)(number))
#define ERRHANDLER_FROM_FORTRAN(number) HANDLE(MPI(Errhandler_fromint)(number))
#define FORTRAN_OBJECT(handle) MPIDBG_UNKNOWN
#define OP_FROM_FORTRAN(number) HANDLE(MPI(Op_fromint)(number))
#define ERRORS_ABORT HANDLE(MPI_ERRORS_ABORT)
#define SESSION_NULL HANDLE(MPI_SESSION_NULL)

static inline bool may_be_datatype(word handle)
{
    return handle > HANDLE(MPI_DATATYPE_NULL);
}

static inline bool may_be_group(word handle)
{
    return handle && handle != HANDLE(MPI_GROUP_NULL);
}

/* A shared handle shows itself only when it is given out for the second time. */
static inline bool is_shared_request(word handle)
{
    (void)handle;
    return false;
}

#endif
