/* The sizes and names of datatypes. */
#include "readers/mpich/mpich.h"

#include <stdio.h>

/* MPIR_Datatype */
enum { DATATYPE_SIZE = 8, DATATYPE_NAME = 64, NAME_WIDTH = 128 };

/* A predefined handle has its size in its second byte, and its number in the first. From 5.0 a
 * request holds an inner handle, which differs only in the third byte. */
enum { PREDEFINED = 0x4c };

static const char *predefined_name(uint32_t handle)
{
    static const char *const names[] = {
        [0x01] = "MPI_CHAR",
        [0x02] = "MPI_UNSIGNED_CHAR",
        [0x03] = "MPI_SHORT",
        [0x04] = "MPI_UNSIGNED_SHORT",
        [0x05] = "MPI_INT",
        [0x06] = "MPI_UNSIGNED",
        [0x07] = "MPI_LONG",
        [0x08] = "MPI_UNSIGNED_LONG",
        [0x09] = "MPI_LONG_LONG_INT",
        [0x0a] = "MPI_FLOAT",
        [0x0b] = "MPI_DOUBLE",
        [0x0c] = "MPI_LONG_DOUBLE",
        [0x0d] = "MPI_BYTE",
        [0x0e] = "MPI_WCHAR",
        [0x0f] = "MPI_PACKED",
        [0x16] = "MPI_2INT",
        [0x18] = "MPI_SIGNED_CHAR",
        [0x19] = "MPI_UNSIGNED_LONG_LONG",
        [0x1a] = "MPI_CHARACTER",
        [0x1b] = "MPI_INTEGER",
        [0x1c] = "MPI_REAL",
        [0x1d] = "MPI_LOGICAL",
        [0x1e] = "MPI_COMPLEX",
        [0x1f] = "MPI_DOUBLE_PRECISION",
        [0x22] = "MPI_DOUBLE_COMPLEX",
        [0x27] = "MPI_REAL4",
        [0x29] = "MPI_REAL8",
        [0x30] = "MPI_INTEGER4",
        [0x31] = "MPI_INTEGER8",
        [0x37] = "MPI_INT8_T",
        [0x38] = "MPI_INT16_T",
        [0x39] = "MPI_INT32_T",
        [0x3a] = "MPI_INT64_T",
        [0x3b] = "MPI_UINT8_T",
        [0x3c] = "MPI_UINT16_T",
        [0x3d] = "MPI_UINT32_T",
        [0x3e] = "MPI_UINT64_T",
        [0x3f] = "MPI_C_BOOL",
        [0x40] = "MPI_C_COMPLEX",
        [0x41] = "MPI_C_DOUBLE_COMPLEX",
        [0x43] = "MPI_AINT",
        [0x44] = "MPI_OFFSET",
        [0x45] = "MPI_COUNT",
    };
    size_t number = handle & 0xff;
    return number < sizeof names / sizeof *names && names[number] ? names[number] : "";
}

/* Gives the size, or MPIDBG_UNKNOWN. */
static int64_t read_derived(struct mpich *mpi, uint32_t handle, char name[MPIDBG_MAX_SHORT_NAME])
{
    if (!mpi->has_sought_datatypes)
        mpi->datatype_pool = mpich_find_pool(mpi, "MPIR_Datatype_mem", MPICH_DATATYPE, 0);
    mpi->has_sought_datatypes = true;
    struct view datatype = mpich_object(mpi, mpi->datatype_pool, handle);
    view_require(&datatype, view_int(&datatype, MPICH_OBJECT_REFERENCES) > 0);
    int64_t size = view_signed(&datatype, DATATYPE_SIZE, 8);
    view_text(&datatype, DATATYPE_NAME, NAME_WIDTH, name, MPIDBG_MAX_SHORT_NAME);
    return datatype.error ? MPIDBG_UNKNOWN : size;
}

void mpich_set_data(struct mpich *mpi, struct mpidbg_operation_t *operation, int64_t count,
                    uint32_t datatype)
{
    if (count < 0)
        return;
    int64_t size = datatype >> 8 & 0xff;
    if (datatype >> 24 == PREDEFINED)
        snprintf(operation->datatype, sizeof operation->datatype, "%s", predefined_name(datatype));
    else
        size = read_derived(mpi, datatype, operation->datatype);
    operation->count = count;
    if (count == 0 || (size >= 0 && size <= INT64_MAX / count))
        operation->bytes = count * size;
}
