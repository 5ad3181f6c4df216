#include "sample_runtime/datatype.h"

#include <stdlib.h>

struct mpiq_sample_datatype {
    MPI_Datatype handle;
    const char *name;
    int64_t size;   /* of its data */
    int64_t extent; /* with padding */
    bool (*reduce)(MPI_Op op, const void *in, void *inout, int count);
};

struct mpiq_sample_op {
    MPI_User_function *function;
};

/* No object has an address this low. */
static bool is_predefined(const void *handle)
{
    return (uintptr_t)handle < 0x1000;
}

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

#define SCALARS(X) \
    X(CHAR, char, INTEGER)                      X(SIGNED_CHAR, signed char, INTEGER) \
    X(UNSIGNED_CHAR, unsigned char, INTEGER)    X(BYTE, unsigned char, BITWISE) \
    X(SHORT, short, INTEGER)                    X(UNSIGNED_SHORT, unsigned short, INTEGER) \
    X(INT, int, INTEGER)                        X(UNSIGNED, unsigned, INTEGER) \
    X(LONG, long, INTEGER)                      X(UNSIGNED_LONG, unsigned long, INTEGER) \
    X(LONG_LONG_INT, long long, INTEGER)        X(UNSIGNED_LONG_LONG, unsigned long long, INTEGER) \
    X(INT8_T, int8_t, INTEGER)                  X(UINT8_T, uint8_t, INTEGER) \
    X(INT16_T, int16_t, INTEGER)                X(UINT16_T, uint16_t, INTEGER) \
    X(INT32_T, int32_t, INTEGER)                X(UINT32_T, uint32_t, INTEGER) \
    X(INT64_T, int64_t, INTEGER)                X(UINT64_T, uint64_t, INTEGER) \
    X(C_BOOL, _Bool, LOGICAL)                   X(WCHAR, wchar_t, INTEGER) \
    X(AINT, MPI_Aint, INTEGER)                  X(FLOAT, float, ARITHMETIC) \
    X(DOUBLE, double, ARITHMETIC)               X(LONG_DOUBLE, long double, ARITHMETIC)
#define PAIRS(X) X(2INT, int) X(LONG_INT, long) X(FLOAT_INT, float) X(DOUBLE_INT, double)

#define SCALAR_REDUCER(name, type, rules) REDUCER(reduce_##name, type, rules)
#define PAIR_REDUCER(name, type) \
    struct pair_##name { type value; int index; }; \
    REDUCER(reduce_##name, struct pair_##name, LOCATING)
SCALARS(SCALAR_REDUCER)
PAIRS(PAIR_REDUCER)

#define SCALAR_ROW(name, type, rules) \
    {MPI_##name, "MPI_" #name, sizeof(type), sizeof(type), reduce_##name},
#define PAIR_ROW(name, type) \
    {MPI_##name, "MPI_" #name, sizeof(type) + sizeof(int), sizeof(struct pair_##name), reduce_##name},
static const struct mpiq_sample_datatype predefined[] = {SCALARS(SCALAR_ROW) PAIRS(PAIR_ROW)};
/* clang-format on */

static const struct mpiq_sample_datatype *lookup(MPI_Datatype handle)
{
    for (size_t i = 0; i < sizeof predefined / sizeof *predefined; i++)
        if (predefined[i].handle == handle)
            return &predefined[i];
    return is_predefined(handle) ? NULL : handle;
}

static const struct mpiq_sample_datatype *find(struct call *call, MPI_Datatype handle)
{
    const struct mpiq_sample_datatype *type = lookup(handle);
    return require(call, type, MPI_ERR_TYPE) ? type : NULL;
}

int64_t datatype_bytes(struct call *call, MPI_Datatype handle, int count)
{
    const struct mpiq_sample_datatype *type = find(call, handle);
    return type && require(call, count >= 0, MPI_ERR_COUNT) ? count * type->extent : 0;
}

const char *datatype_name(MPI_Datatype handle)
{
    const struct mpiq_sample_datatype *type = lookup(handle);
    return type ? type->name : NULL;
}

bool datatype_require_op(struct call *call, MPI_Datatype handle, MPI_Op op)
{
    const struct mpiq_sample_datatype *type = find(call, handle);
    return type && require(call, !is_predefined(op) || (type->reduce && type->reduce(op, 0, 0, 0)),
                           MPI_ERR_OP);
}

void datatype_reduce(struct call *call, MPI_Datatype handle, MPI_Op op, void *in, void *inout,
                     int count)
{
    const struct mpiq_sample_datatype *type = find(call, handle);
    if (type && is_predefined(op)) {
        type->reduce(op, in, inout, count);
    } else if (type) {
        call_suspend(call);
        op->function(in, inout, &count, &handle);
        call_resume(call);
    }
}

int MPI_Type_size(MPI_Datatype handle, int *size)
{
    struct call *call = ENTER();
    const struct mpiq_sample_datatype *type = find(call, handle);
    if (type)
        *size = type->size;
    return leave(call);
}

int MPI_Type_contiguous(int count, MPI_Datatype handle, MPI_Datatype *made)
{
    struct call *call = ENTER();
    const struct mpiq_sample_datatype *element = find(call, handle);
    if (element && require(call, count >= 0, MPI_ERR_COUNT)) {
        *made = allocate(sizeof **made);
        (*made)->size = count * element->size;
        (*made)->extent = count * element->extent;
    }
    return leave(call);
}

int MPI_Type_commit(MPI_Datatype *handle)
{
    struct call *call = ENTER();
    find(call, *handle);
    return leave(call);
}

int MPI_Type_free(MPI_Datatype *handle)
{
    struct call *call = ENTER();
    if (require(call, !is_predefined(*handle), MPI_ERR_TYPE)) {
        free(*handle);
        *handle = MPI_DATATYPE_NULL;
    }
    return leave(call);
}

int MPI_Op_create(MPI_User_function *function, int commutes, MPI_Op *op)
{
    (void)commutes; /* reductions always combine in rank order */
    struct call *call = ENTER();
    if (require(call, function, MPI_ERR_ARG))
        *op = duplicate(&(struct mpiq_sample_op){function}, sizeof **op);
    return leave(call);
}

int MPI_Op_free(MPI_Op *op)
{
    struct call *call = ENTER();
    if (require(call, !is_predefined(*op), MPI_ERR_OP)) {
        free(*op);
        *op = MPI_OP_NULL;
    }
    return leave(call);
}
