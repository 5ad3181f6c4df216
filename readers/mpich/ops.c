/* Reduction operations. */
#include "readers/mpich/objects.h"

/* MPIR_Op. Until 4.3 it has the function's language where it later says whether it commutes. */
enum { OP_KIND = 8, OP_LANGUAGE = 12, OP_COMMUTES = 12, OP_FUNCTION = 16, OP_EXTRA_STATE = 32 };

/* MPIR_Op_kind. Until 4.3 an odd kind commutes. */
enum { FIRST_USER_KIND = 32, KIND_WITH_STATE = 36 };

/* MPIR_Lang_t */
enum { LANGUAGE_FORTRAN = 1, LANGUAGE_FORTRAN_90, LANGUAGE_CXX };

/* Values of mpi.h. */
enum { OP_NULL = 0x18000000, OP_MAX = 0x58000001, OP_REPLACE = 0x5800000d, OP_NO_OP, OP_EQUAL };

static void add_predefined(struct mpich *mpi)
{
    static const char *const names[] = {
        "MPI_MAX",    "MPI_MIN",    "MPI_SUM",     "MPI_PROD",  "MPI_LAND",
        "MPI_BAND",   "MPI_LOR",    "MPI_BOR",     "MPI_LXOR",  "MPI_BXOR",
        "MPI_MINLOC", "MPI_MAXLOC", "MPI_REPLACE", "MPI_NO_OP", "MPIX_EQUAL",
    };
    mpich_add_predefined(mpi, MPIDBG_OBJECT_OP, OP_NULL, "MPI_OP_NULL", MPIDBG_OBJECT_INFO_NULL);
    uint32_t last = mpi->layout.series >= 42 ? OP_EQUAL : OP_NO_OP;
    for (uint32_t handle = OP_MAX; handle <= last; handle++) {
        struct model_object *op =
            mpich_add_predefined(mpi, MPIDBG_OBJECT_OP, handle, names[handle - OP_MAX], 0);
        if (op)
            op->op.commutes = handle != OP_REPLACE && handle != OP_NO_OP;
    }
}

/* From 4.3 the Fortran and C++ bindings pass a relay, whose state begins with the program's
 * function. Only a symbol tells a relay from what the program gave to MPIX_Op_create_x, so without
 * Fortran's the function is unknown.
 */
static void look_behind_relay(struct mpich *mpi, struct view *view, struct mpidbg_op_t *op)
{
    bool is_fortran = op->function == mpich_function(mpi->target, "F77_op_proxy");
    struct view state =
        view_at(mpi->target, view_pointer(view, OP_EXTRA_STATE), is_fortran ? 8 : 0);
    op->function = view_pointer(&state, 0);
    if (op->function)
        op->language = MPIDBG_LANGUAGE_FORTRAN;
}

static enum problem read_op(struct mpich *mpi, struct view *view)
{
    int kind = view_int(view, OP_KIND);
    struct mpidbg_op_t op = {.function = view_pointer(view, OP_FUNCTION),
                             .language = MPIDBG_UNKNOWN};
    view_require(view, kind >= FIRST_USER_KIND && kind <= KIND_WITH_STATE);
    if (mpi->layout.series >= 43) {
        op.commutes = view_int(view, OP_COMMUTES) != 0;
        if (kind == KIND_WITH_STATE)
            look_behind_relay(mpi, view, &op);
    } else {
        /* The Fortran bindings may leave it at C. */
        int language = view_int(view, OP_LANGUAGE);
        op.commutes = kind % 2;
        if (language >= LANGUAGE_FORTRAN && language <= LANGUAGE_CXX)
            op.language = language == LANGUAGE_CXX ? MPIDBG_LANGUAGE_CXX : MPIDBG_LANGUAGE_FORTRAN;
    }
    if (view->error)
        return view->error;
    struct model_object *object =
        mpich_add_object(mpi, MPIDBG_OBJECT_OP, view_unsigned(view, MPICH_OBJECT_HANDLE, 4));
    if (!object)
        return PROBLEM_NO_MEMORY;
    object->op = op;
    if (!op.function)
        mpi->model->capabilities[MPIDBG_OBJECT_OP] &= ~MPIDBG_OBJECT_CAP_CONTENTS;
    if (mpich_owns_function(mpi, op.function))
        object->flags |= MPIDBG_OBJECT_INFO_INTERNAL;
    return PROBLEM_NONE;
}

void mpich_read_ops(struct mpich *mpi)
{
    mpi->model->capabilities[MPIDBG_OBJECT_OP] =
        MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_CONTENTS;
    add_predefined(mpi);
    mpich_read_pool(mpi, MPIDBG_OBJECT_OP, mpich_find_pool(mpi, "MPIR_Op_mem", MPICH_OP, 0),
                    read_op);
}
