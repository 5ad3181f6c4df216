/* Keeps a constructor's arguments, sorted as MPI_Type_get_contents would give them. Asking the MPI
 * for them would have it make copies of the parts, which the program could not recognize. */
#include "recorder/catalog.h"
#include "recorder/records.h"

#include <stdlib.h>

/* A letter for each argument before the new handle. A capital is an array, whose length is the
 * argument marked `n` or `d`.
 *   n, c  a count         a  an address      t  a datatype      d, i  an int in both forms
 *   o     an order        s  a distribution  g  its argument
 * A large-count constructor has its counts and addresses as MPI_Count. */
static const char *const signatures[] = {
    [MPIDBG_COMBINER_DUP] = "t",
    [MPIDBG_COMBINER_CONTIGUOUS] = "ct",
    [MPIDBG_COMBINER_VECTOR] = "ccct",
    [MPIDBG_COMBINER_HVECTOR] = "ccat",
    [MPIDBG_COMBINER_INDEXED] = "nCCt",
    [MPIDBG_COMBINER_HINDEXED] = "nCAt",
    [MPIDBG_COMBINER_INDEXED_BLOCK] = "ncCt",
    [MPIDBG_COMBINER_HINDEXED_BLOCK] = "ncAt",
    [MPIDBG_COMBINER_STRUCT] = "nCAT",
    [MPIDBG_COMBINER_SUBARRAY] = "dCCCot",
    [MPIDBG_COMBINER_DARRAY] = "iidCSGIot",
    [MPIDBG_COMBINER_F90_REAL] = "ii",
    [MPIDBG_COMBINER_F90_COMPLEX] = "ii",
    [MPIDBG_COMBINER_F90_INTEGER] = "i",
    [MPIDBG_COMBINER_RESIZED] = "taa",
};

/* A datatype with more blocks keeps only its combiner. */
enum { MOST_BLOCKS = 1 << 16 };

enum array { INTEGERS, ADDRESSES, LARGE_COUNTS, PARTS, ARRAYS };

/* One argument, as its letter describes it. */
struct parameter {
    char letter; /* never a capital */
    bool is_array;
    bool is_wide; /* of 64 bits */
    enum array array;
};

static struct parameter parameter_of(const struct function *function, char letter)
{
    bool is_array = letter < 'a';
    if (is_array)
        letter += 'a' - 'A';
    if (letter == 't')
        return (struct parameter){letter, is_array, sizeof(handle_bits) == 8, PARTS};
    if (function->large && (letter == 'n' || letter == 'c' || letter == 'a'))
        return (struct parameter){letter, is_array, true, LARGE_COUNTS};
    return (struct parameter){letter, is_array, letter == 'a',
                              letter == 'a' ? ADDRESSES : INTEGERS};
}

static int64_t value_at(struct parameter parameter, word argument, int64_t index)
{
    if (!parameter.is_array)
        return parameter.is_wide ? (int64_t)argument : (int)argument;
    return parameter.is_wide ? AS(const int64_t *, argument)[index]
                             : AS(const int *, argument)[index];
}

static int64_t plain_value(char letter, int64_t value)
{
    if (letter == 'o')
        return value == MPI_ORDER_C ? MPIDBG_ORDER_C : MPIDBG_ORDER_FORTRAN;
    if (letter == 's' && value == MPI_DISTRIBUTE_BLOCK)
        return MPIDBG_DISTRIBUTE_BLOCK;
    if (letter == 's')
        return value == MPI_DISTRIBUTE_CYCLIC ? MPIDBG_DISTRIBUTE_CYCLIC : MPIDBG_DISTRIBUTE_NONE;
    return letter == 'g' && value == MPI_DISTRIBUTE_DFLT_DARG ? MPIDBG_DISTRIBUTE_DFLT_DARG : value;
}

/* Counts the items of each array, and gives the length of the arguments that are arrays. */
static int64_t measure(const struct function *function, const word *arguments, int64_t *counts)
{
    int64_t length = 0;
    for (const char *at = signatures[function->kind]; *at; at++, arguments++) {
        struct parameter parameter = parameter_of(function, *at);
        if (parameter.letter == 'n' || parameter.letter == 'd')
            length = value_at(parameter, *arguments, 0);
        if (length < 0 || length > MOST_BLOCKS)
            return -1;
        counts[parameter.array] += parameter.is_array ? length : 1;
    }
    return length;
}

static void keep_arguments(struct mpiq_datatype *record, const struct function *function,
                           const word *arguments)
{
    int64_t counts[ARRAYS] = {0}, length = measure(function, arguments, counts);
    int64_t total = counts[INTEGERS] + counts[ADDRESSES] + counts[LARGE_COUNTS] + counts[PARTS];
    int64_t *next[ARRAYS] = {length < 0 ? NULL : calloc(total + 1, sizeof(int64_t))};
    if (!next[INTEGERS])
        return;
    for (int array = 1; array < ARRAYS; array++)
        next[array] = next[array - 1] + counts[array - 1];
    struct mpiq_datatype **parts = (struct mpiq_datatype **)next[PARTS];
    record->integers = (struct mpiq_numbers){next[INTEGERS], counts[INTEGERS]};
    record->addresses = (struct mpiq_numbers){next[ADDRESSES], counts[ADDRESSES]};
    record->large_counts = (struct mpiq_numbers){next[LARGE_COUNTS], counts[LARGE_COUNTS]};
    record->parts = parts;
    record->part_count = (int32_t)counts[PARTS];
    for (const char *at = signatures[function->kind]; *at; at++, arguments++) {
        struct parameter parameter = parameter_of(function, *at);
        for (int64_t i = 0; i < (parameter.is_array ? length : 1); i++) {
            int64_t value = value_at(parameter, *arguments, i);
            if (parameter.array == PARTS)
                *parts++ = datatype_use(HANDLE(value));
            else
                *next[parameter.array]++ = plain_value(parameter.letter, value);
        }
    }
}

/* The kind is the combiner. The MPI gives out each of Fortran's types again and again. */
int record_type_create(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    if (result != MPI_SUCCESS)
        return result;
    word handle = handle_at(LAST_ARGUMENT(function, arguments));
    bool is_fortrans =
        function->kind >= MPIDBG_COMBINER_F90_REAL && function->kind <= MPIDBG_COMBINER_F90_INTEGER;
    if (!may_be_datatype(handle) || (is_fortrans && object_hold(MPIDBG_OBJECT_DATATYPE, handle)))
        return result;
    struct object *object = datatype_create(frame, handle);
    if (!object)
        return result;
    struct mpiq_datatype *record = &object->datatype;
    record->combiner = (uint8_t)function->kind;
    record->committed = is_fortrans;
    keep_arguments(record, function, arguments);
    if (record->combiner == MPIDBG_COMBINER_DUP)
        record->committed = record->part_count == 1 && record->parts[0]
                                ? record->parts[0]->committed
                                : MPIDBG_UNKNOWN;
    object_publish(object);
    return result;
}
