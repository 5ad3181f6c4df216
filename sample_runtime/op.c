#include "sample_runtime/op.h"

#include "sample_runtime/basic_types.h"
#include "sample_runtime/catalog.h"

#include <stdlib.h>

struct op {
    struct mpiq_op record;
    MPI_User_function *function; /* NULL if it is predefined */
};

/* Defines a function that reduces by the given rules, or gives false if none is for `op`. */
#define REDUCER(name, type, ...)                                                                   \
    static bool name(MPI_Op op, const void *in, void *inout, int count)                            \
    {                                                                                              \
        typedef type element;                                                                      \
        const element *first = in;                                                                 \
        element *second = inout;                                                                   \
        __VA_ARGS__ return false;                                                                  \
    }

#define RULE(handle, result)                                                                       \
    if (op == (handle)) {                                                                          \
        for (int i = 0; i < count; i++) {                                                          \
            element a = first[i], b = second[i];                                                   \
            second[i] = (result);                                                                  \
        }                                                                                          \
        return true;                                                                               \
    }

/* clang-format off */
#define ARITHMETIC \
    RULE(MPI_MAX, a > b ? a : b) RULE(MPI_MIN, a < b ? a : b) \
    RULE(MPI_SUM, a + b) RULE(MPI_PROD, a * b)
#define LOGICAL RULE(MPI_LAND, a && b) RULE(MPI_LOR, a || b) RULE(MPI_LXOR, !a != !b)
#define BITWISE RULE(MPI_BAND, a & b) RULE(MPI_BOR, a | b) RULE(MPI_BXOR, a ^ b)
#define INTEGER ARITHMETIC LOGICAL BITWISE
#define LOCATING \
    RULE(MPI_MAXLOC, a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b) \
    RULE(MPI_MINLOC, a.value < b.value || (a.value == b.value && a.index < b.index) ? a : b)

#define SCALAR_REDUCER(name, type, rules) REDUCER(reduce_##name, type, rules)
#define PAIR_REDUCER(name, type) REDUCER(reduce_##name, struct pair_##name, LOCATING)
SCALARS(SCALAR_REDUCER)
PAIRS(PAIR_REDUCER)
/* clang-format on */

/* False if the predefined operation is not for this type. */
static bool reduce(MPI_Datatype type, MPI_Op op, const void *in, void *inout, int count)
{
#define REDUCE_IF_EQUAL(name, ...)                                                                 \
    if (type == MPI_##name)                                                                        \
        return reduce_##name(op, in, inout, count);
    SCALARS(REDUCE_IF_EQUAL)
    PAIRS(REDUCE_IF_EQUAL)
    return false;
}

void ops_init(void)
{
#define ADD(name)                                                                                  \
    {                                                                                              \
        static struct op op = {.record.commutes = true};                                           \
        catalog_add_predefined(MPIDBG_OBJECT_OP, &op.record.object, MPI_##name, "MPI_" #name);     \
    }
    /* clang-format off */
    ADD(MAX) ADD(MIN) ADD(SUM) ADD(PROD) ADD(LAND) ADD(LOR) ADD(LXOR) ADD(BAND) ADD(BOR) ADD(BXOR)
    ADD(MAXLOC) ADD(MINLOC)
    /* clang-format on */
}

static struct op *find(struct call *call, MPI_Op handle)
{
    struct op *op = catalog_find(MPIDBG_OBJECT_OP, handle);
    return require(call, op, MPI_ERR_OP) ? op : NULL;
}

bool op_require(struct call *call, MPI_Op handle, const struct datatype *type)
{
    const struct op *op = find(call, handle);
    return op && require(call, op->function || reduce(datatype_handle(type), handle, NULL, NULL, 0),
                         MPI_ERR_OP);
}

void op_apply(struct call *call, MPI_Op handle, struct data in, struct data inout)
{
    const struct op *op = find(call, handle);
    MPI_Datatype type = datatype_handle(in.type);
    int count = (int)in.count;
    if (op && !op->function) {
        reduce(type, handle, in.base, (void *)inout.base, count);
    } else if (op) {
        call_suspend(call);
        op->function((void *)in.base, (void *)inout.base, &count, &type);
        call_resume(call);
    }
}

/* Reductions always combine in rank order, whether the operation commutes or not. */
int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *made)
{
    struct call *call = ENTER();
    if (require(call, function, MPI_ERR_ARG)) {
        struct op *op = allocate(sizeof *op);
        op->function = function;
        op->record.function = (uintptr_t)function;
        op->record.commutes = commutes != 0;
        op->record.language = MPIDBG_LANGUAGE_C;
        *made = catalog_add(call, MPIDBG_OBJECT_OP, &op->record.object);
    }
    return leave(call);
}

int MPI_Op_commutative(MPI_Op handle, int *commutes)
{
    struct call *call = ENTER();
    const struct op *op = find(call, handle);
    if (op)
        *commutes = op->record.commutes;
    return leave(call);
}

int MPI_Op_free(MPI_Op *handle)
{
    struct call *call = ENTER();
    struct op *op = find(call, *handle);
    if (op && require(call, op->function, MPI_ERR_OP)) {
        mpiq_unlink(&op->record.object.link);
        free(op);
        *handle = MPI_OP_NULL;
    }
    return leave(call);
}
