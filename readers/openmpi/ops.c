/* Reduction operations. */
#include "readers/openmpi/objects.h"

/* o_flags */
enum {
    OP_IS_INTRINSIC = 0x01,
    OP_IN_FORTRAN = 0x02,
    OP_IN_CXX = 0x04,
    OP_IN_JAVA = 0x08,
    OP_COMMUTES = 0x40
};

static void read_op(struct openmpi *mpi, struct view *view, struct model_object *object)
{
    const struct openmpi_layout *layout = mpi->layout;
    int flags = view_int(view, layout->op.flags);
    object->op.commutes = (flags & OP_COMMUTES) != 0;
    if (flags & OP_IS_INTRINSIC) {
        openmpi_name_predefined(mpi, MPIDBG_OBJECT_OP, object,
                                openmpi_name_in(mpi, view, layout->op.name));
    } else if (!(flags & OP_IN_JAVA)) { /* which keeps only a function of the bindings */
        object->op.function = view_pointer(view, layout->op.function);
        object->op.language = flags & OP_IN_FORTRAN ? MPIDBG_LANGUAGE_FORTRAN
                              : flags & OP_IN_CXX   ? MPIDBG_LANGUAGE_CXX
                                                    : MPIDBG_LANGUAGE_C;
    }
}

void openmpi_read_ops(struct openmpi *mpi)
{
    const struct object_table table = {
        .kind = MPIDBG_OBJECT_OP,
        .capabilities = MPIDBG_OBJECT_CAP_CONTENTS,
        .symbol = "ompi_op_f_to_c_table",
        .is_pointer = true,
        .null_name = "MPI_OP_NULL",
        .class_ = CLASS_OP,
        .fortran = mpi->layout->op.fortran,
        .read = read_op,
    };
    openmpi_read_table(mpi, &table);
}
