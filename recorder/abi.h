/* All that differs between the ABIs. The recorder is not linked to the MPI: it finds every
 * function and predefined object at run time, so that it loads into any process. */
#ifndef MPIQ_RECORDER_ABI_H
#define MPIQ_RECORDER_ABI_H

#include "mpiq_registry.h"

#include <mpi.h>
#include <stdbool.h>

/* Every MPI argument is an integer or a pointer, and takes one register or stack slot. Wrappers
 * pass them on as whole words, which is right even for an MPI with other types than ours. */
typedef uintptr_t word;
_Static_assert(sizeof(word) == 8, "an MPI_Offset must fit in a word");

/* The MPI's own definition of a symbol, or NULL. */
void *library_function(const char *name);
void *library_object(const char *name);

/* The MPI's own function, as in MPI(Comm_rank)(comm, &rank). Never call one with the records
 * open: the MPI may be holding its lock around a callback that needs them. */
#define MPI(name)                                                                                  \
    ({                                                                                             \
        static __typeof__(PMPI_##name) *found;                                                     \
        found ? found : (found = library_function("PMPI_" #name));                                 \
    })

/* A handle of any kind, from an argument or from mpi.h, as the registry keeps it; and back. */
#define HANDLE(value) ((word)(handle_bits)(word)(value))
#define AS(type, handle) ((type)(word)(handle)) /* NOLINT(performance-no-int-to-ptr) */

#ifdef MPI_ABI_VERSION

#include "recorder/standard/abi.h"

#elif defined OPEN_MPI

#define ABI_NAME "Open MPI"
#define OTHER_RECORDER "libmpiq_record_mpich.so"
#define MAY_HIDE_ERRORS false
/* After the callbacks of MPI_COMM_SELF, MPI_Finalize refuses every call that communicates. */
#define RUNS_ALL_CALLBACKS_FIRST false
typedef word handle_bits;

#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global)                                                       \
    ({                                                                                             \
        static void *cached;                                                                       \
        (type)(cached ? cached : (cached = library_object(#global)));                              \
    })

#define STATUS_COUNT_MEMBERS                                                                       \
    .bytes = MPIQ_STATUS_MEMBER(MPI_Status, _ucount),                                              \
    .cancelled = MPIQ_STATUS_MEMBER(MPI_Status, _cancelled)

static inline int64_t status_bytes(const MPI_Status *status)
{
    return status->_ucount;
}

static inline bool status_cancelled(const MPI_Status *status)
{
    return status->_cancelled;
}

/* Asking for the Fortran handle of a request or a datatype would give it one. */
#define FORTRAN_REQUEST(handle) MPIDBG_UNKNOWN
#define FORTRAN_REQUEST_NULL 0
#define FORTRAN_COMM(handle) MPI(Comm_c2f)(AS(MPI_Comm, handle))
#define FORTRAN_ERRHANDLER(handle) MPI(Errhandler_c2f)(AS(MPI_Errhandler, handle))
#define COMM_FROM_FORTRAN(number) HANDLE(MPI(Comm_f2c)(number))
#define ERRHANDLER_FROM_FORTRAN(number) HANDLE(MPI(Errhandler_f2c)(number))
#define FORTRAN_OBJECT(handle) MPIDBG_UNKNOWN
#define OP_FROM_FORTRAN(number) HANDLE(MPI(Op_f2c)(number))
#define ERRORS_ABORT HANDLE(library_object("ompi_mpi_errors_abort"))
#define SESSION_NULL HANDLE(library_object("ompi_mpi_instance_null"))

static inline bool may_be_datatype(word handle)
{
    return handle && handle != HANDLE(MPI_DATATYPE_NULL);
}

static inline bool may_be_group(word handle)
{
    return handle && handle != HANDLE(MPI_GROUP_NULL);
}

/* Whether the MPI gives this one handle to many operations that are over when they return. */
static inline bool is_shared_request(word handle)
{
    return handle == HANDLE(OMPI_PREDEFINED_GLOBAL(MPI_Request, ompi_request_empty));
}

#else

#define ABI_NAME "MPICH"
#define OTHER_RECORDER "libmpiq_record_openmpi.so"
#define MAY_HIDE_ERRORS true /* see hidden_errors.c */
/* MPI_Finalize runs the callbacks of every predefined object while MPI can still be called. */
#define RUNS_ALL_CALLBACKS_FIRST true
typedef uint32_t handle_bits;

#define STATUS_COUNT_MEMBERS                                                                       \
    .bytes = {offsetof(MPI_Status, count_lo), 4, 0, 32},                                           \
    .bytes_high = {offsetof(MPI_Status, count_hi_and_cancelled), 4, 1, 31},                        \
    .cancelled = {offsetof(MPI_Status, count_hi_and_cancelled), 4, 0, 1}

static inline int64_t status_bytes(const MPI_Status *status)
{
    return (int64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
}

static inline bool status_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

#define FORTRAN_REQUEST(handle) ((int)(handle))
#define FORTRAN_REQUEST_NULL MPI_REQUEST_NULL
#define FORTRAN_COMM(handle) ((int)(handle))
#define FORTRAN_ERRHANDLER(handle) ((int)(handle))
#define COMM_FROM_FORTRAN(number) HANDLE(number)
#define ERRHANDLER_FROM_FORTRAN(number) HANDLE(number)
#define FORTRAN_OBJECT(handle) ((int)(handle))
#define OP_FROM_FORTRAN(number) HANDLE(number)
#define ERRORS_ABORT HANDLE(MPI_ERRORS_ARE_FATAL + 3)
#define SESSION_NULL HANDLE(0x38000000) /* Headers before MPICH 4 lack the name. */

/* A handle's top two bits say how its object is stored, and the next four its kind. */
enum { STORAGE_SHIFT = 30, STORAGE_BUILT_IN = 1, KIND_MASK = 0x3c000000 };

static inline bool may_be_datatype(word handle)
{
    return handle >> STORAGE_SHIFT && (handle & KIND_MASK) == MPI_DATATYPE_NULL;
}

static inline bool may_be_group(word handle)
{
    return handle >> STORAGE_SHIFT && (handle & KIND_MASK) == MPI_GROUP_NULL;
}

static inline bool is_shared_request(word handle)
{
    return handle >> STORAGE_SHIFT == STORAGE_BUILT_IN;
}

#endif

/* Programs that probe for the large-count functions must not find ours where their MPI has none. */
#if MPI_VERSION >= 4 || !defined OPEN_MPI
#define WRAPS_LARGE_COUNTS 1
#else
#define WRAPS_LARGE_COUNTS 0
#endif

/* The handle that an argument points to. */
static inline word handle_at(word pointer)
{
    return *AS(const handle_bits *, pointer);
}

/* A file is a pointer in every ABI. */
static inline word file_at(word pointer)
{
    return *AS(const word *, pointer);
}

/* Ranks and tags in the registry's terms; MPIDBG_UNKNOWN for a value that the MPI will refuse. */
static inline int plain_rank(int rank)
{
    if (rank >= 0)
        return rank;
    if (rank == MPI_ANY_SOURCE)
        return MPIDBG_ANY;
    if (rank == MPI_PROC_NULL)
        return MPIDBG_PROC_NULL;
    return rank == MPI_ROOT ? MPIDBG_ROOT : MPIDBG_UNKNOWN;
}

static inline int plain_tag(int tag)
{
    if (tag >= 0)
        return tag;
    return tag == MPI_ANY_TAG ? MPIDBG_ANY : MPIDBG_UNKNOWN;
}

#endif
