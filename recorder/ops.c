/* Reduction operations. */
#include "recorder/catalog.h"
#include "recorder/records.h"

#define REDUCTIONS(X)                                                                              \
    X(SUM) X(MAX) X(MIN) X(PROD) X(LAND) X(LOR) X(LXOR) X(BAND) X(BOR) X(BXOR) X(MAXLOC) X(MINLOC)

const char *op_name(word handle)
{
#define NAME_IF_EQUAL(name)                                                                        \
    if (handle == HANDLE(MPI_##name))                                                              \
        return "MPI_" #name;
    REDUCTIONS(NAME_IF_EQUAL)
    return "user";
}

static void add_predefined(word handle, const char *name, int commutes)
{
    struct object *object = object_create_predefined(MPIDBG_OBJECT_OP, handle, name, 0);
    if (object)
        object->op.commutes = commutes;
    object_publish(object);
}

void ops_add_predefined(void)
{
#define ADD_REDUCTION(name) add_predefined(HANDLE(MPI_##name), "MPI_" #name, true);
    REDUCTIONS(ADD_REDUCTION)
    /* MPIs differ on whether these two commute. */
    add_predefined(HANDLE(MPI_REPLACE), "MPI_REPLACE", MPIDBG_UNKNOWN);
    add_predefined(HANDLE(MPI_NO_OP), "MPI_NO_OP", MPIDBG_UNKNOWN);
}

static void add(word handle, const void *call_site, struct mpiq_op facts)
{
    struct object *object = object_create(NULL, MPIDBG_OBJECT_OP, handle);
    if (!object)
        return;
    facts.object = object->head;
    object->op = facts;
    object->head.call_site = call_site;
    object_publish(object);
}

/* function, whether it commutes, new */
int record_op_create(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    if (result == MPI_SUCCESS)
        add(handle_at(arguments[2]), frame->call.call_site,
            (struct mpiq_op){.function = arguments[0],
                             .commutes = (int)arguments[1] != 0,
                             .language = MPIDBG_LANGUAGE_C});
    return result;
}

/* A Fortran binding does not say that the function is a Fortran one, and MPICH 5's makes the op
 * without the C function. The error argument may be absent in `use mpi_f08`. */
typedef void fortran_creator(void *function, const MPI_Fint *commutes, MPI_Fint *op,
                             MPI_Fint *error);

#define FORTRAN_CREATOR(name)                                                                      \
    __attribute__((visibility("default"))) fortran_creator name;                                   \
    void name(void *function, const MPI_Fint *commutes, MPI_Fint *op, MPI_Fint *error)             \
    {                                                                                              \
        static fortran_creator *real;                                                              \
        if (!real && !(real = library_function(#name)))                                            \
            return;                                                                                \
        real(function, commutes, op, error);                                                       \
        if (recorder.recording && (!error || *error == MPI_SUCCESS))                               \
            add(OP_FROM_FORTRAN(*op), __builtin_return_address(0),                                 \
                (struct mpiq_op){.function = (word)function,                                       \
                                 .commutes = *commutes != 0,                                       \
                                 .language = MPIDBG_LANGUAGE_FORTRAN});                            \
    }

FORTRAN_CREATOR(mpi_op_create_)
FORTRAN_CREATOR(mpi_op_create_f08_)
