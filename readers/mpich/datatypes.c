/* Datatypes: all of them as objects, and the name and size of one in an operation. */
#include "readers/mpich/objects.h"

#include <stdio.h>

/* MPIR_Datatype */
enum { DATATYPE_SIZE = 8, DATATYPE_EXTENT = 16, DATATYPE_LOWER_BOUND = 32 };
enum { DATATYPE_TRUE_UPPER_BOUND = 40, DATATYPE_TRUE_LOWER_BOUND = 48, DATATYPE_NAME = 64 };
enum { DATATYPE_IS_COMMITTED = 200, DATATYPE_CONTENTS = 232 };
enum { NAME_WIDTH = 128 };

/* MPIR_Datatype_contents. Four arrays follow it, each aligned as it is. */
enum { CONTENTS_COMBINER = 0, CONTENTS_INTEGERS = 8, CONTENTS_ADDRESSES = 16 };
enum { CONTENTS_LARGE_COUNTS = 24, CONTENTS_DATATYPES = 32, CONTENTS_SIZE = 48, ALIGNMENT = 16 };

/* Values of mpi.h. */
enum { DATATYPE_NULL = 0x0c000000, CHAR = 0x4c000101, LONG_LONG = 0x4c000809 };
enum { FLOAT_COMPLEX = 0x4c000840, ORDER_C = 56, DISTRIBUTE_BLOCK = 121, DEFAULT_DARG = -49767 };

/* From 5.0 the pairs and Fortran's parameterised types lie in an array outside the pool. */
enum { MAX_OUTSIDE_POOL = 100, BUILTINS_BEFORE_5_0 = 71 };

/* ---- Finding one ---- */

static mqs_taddr_t datatype_pool(struct mpich *mpi)
{
    if (!mpi->has_sought_datatypes)
        mpi->datatype_pool = mpich_find_pool(mpi, "MPIR_Datatype_mem", MPICH_DATATYPE, 0);
    mpi->has_sought_datatypes = true;
    return mpi->datatype_pool;
}

static struct view outside_pool(struct mpich *mpi, uint32_t position)
{
    int size = mpich_object_size(mpi, datatype_pool(mpi));
    if (!mpi->has_sought_pairs)
        mpi->pairs = mpich_find_static(mpi, "MPIR_Datatype_direct", MPICH_FLOAT_INT, size);
    mpi->has_sought_pairs = true;
    return view_at(mpi->target, mpi->pairs ? mpi->pairs + (mqs_taddr_t)position * size : 0, size);
}

static struct view derived_datatype(struct mpich *mpi, uint32_t handle)
{
    bool is_outside = mpi->layout.series >= 50 && handle - MPICH_FLOAT_INT < MAX_OUTSIDE_POOL;
    struct view datatype = is_outside ? outside_pool(mpi, handle - MPICH_FLOAT_INT)
                                      : mpich_object(mpi, datatype_pool(mpi), handle);
    view_require(&datatype, view_unsigned(&datatype, MPICH_OBJECT_HANDLE, 4) == handle &&
                                view_int(&datatype, MPICH_OBJECT_REFERENCES) > 0);
    return datatype;
}

/* A builtin handle has its size in its second byte. From 5.0 MPICH works with inner handles, which
 * differ from the program's only in the third. */
static int64_t builtin_size(uint32_t handle)
{
    return handle >> 8 & 0xff;
}

static uint32_t programs_handle(uint32_t handle)
{
    return mpich_is_builtin(handle) ? handle & 0xff00ffff : handle;
}

/* ---- How it was built ---- */

struct array {
    mqs_taddr_t address;
    int64_t count;
    int width;
};

struct contents {
    int combiner; /* enum mpidbg_combiner_t */
    struct array datatypes, integers, addresses, large_counts;
};

static int public_combiner(unsigned combiner)
{
    enum { FIRST = 2 };
    /* Three of them have a second number, for the constructors of MPI 1. */
    static const int combiners[] = {
        MPIDBG_COMBINER_DUP,         MPIDBG_COMBINER_CONTIGUOUS, MPIDBG_COMBINER_VECTOR,
        MPIDBG_COMBINER_HVECTOR,     MPIDBG_COMBINER_HVECTOR,    MPIDBG_COMBINER_INDEXED,
        MPIDBG_COMBINER_HINDEXED,    MPIDBG_COMBINER_HINDEXED,   MPIDBG_COMBINER_INDEXED_BLOCK,
        MPIDBG_COMBINER_STRUCT,      MPIDBG_COMBINER_STRUCT,     MPIDBG_COMBINER_SUBARRAY,
        MPIDBG_COMBINER_DARRAY,      MPIDBG_COMBINER_F90_REAL,   MPIDBG_COMBINER_F90_COMPLEX,
        MPIDBG_COMBINER_F90_INTEGER, MPIDBG_COMBINER_RESIZED,    MPIDBG_COMBINER_HINDEXED_BLOCK,
        MPIDBG_COMBINER_VALUE_INDEX,
    };
    return combiner - FIRST < sizeof combiners / sizeof *combiners ? combiners[combiner - FIRST]
                                                                   : MPIDBG_UNKNOWN;
}

static struct array next_array(struct view *header, int count_at, int width, mqs_taddr_t *address)
{
    struct array array = {*address, view_signed(header, count_at, 8), width};
    view_require(header, array.count >= 0 && array.count <= INT32_MAX);
    *address += ((uint64_t)array.count * width + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return array;
}

static bool find_contents(struct mpich *mpi, struct view *datatype, struct contents *contents)
{
    struct view header =
        view_at(mpi->target, view_pointer(datatype, DATATYPE_CONTENTS), CONTENTS_SIZE);
    mqs_taddr_t address = header.address + CONTENTS_SIZE;
    contents->combiner = public_combiner(view_unsigned(&header, CONTENTS_COMBINER, 4));
    contents->datatypes = next_array(&header, CONTENTS_DATATYPES, 4, &address);
    contents->integers = next_array(&header, CONTENTS_INTEGERS, 4, &address);
    contents->addresses = next_array(&header, CONTENTS_ADDRESSES, 8, &address);
    contents->large_counts = next_array(&header, CONTENTS_LARGE_COUNTS, 8, &address);
    return !header.error && contents->combiner != MPIDBG_UNKNOWN;
}

static bool read_numbers(struct mpich *mpi, struct array array, int64_list *numbers)
{
    struct view view = view_array(mpi->target, array.address, array.count, array.width);
    if (view.error || !list_reserve(&mpi->model->arena, numbers, array.count))
        return false;
    for (int64_t i = 0; i < array.count; i++)
        numbers->items[numbers->count++] = view_signed(&view, i * array.width, array.width);
    return true;
}

static bool read_parts(struct mpich *mpi, struct array array, address_list *parts)
{
    struct view view = view_array(mpi->target, array.address, array.count, array.width);
    if (view.error || !list_reserve(&mpi->model->arena, parts, array.count))
        return false;
    for (int64_t i = 0; i < array.count; i++)
        parts->items[parts->count++] = programs_handle(view_unsigned(&view, i * array.width, 4));
    return true;
}

/* Both end with the order. Before it a darray has three numbers for each dimension: how it is
 * distributed, the argument of that, and the processes. */
static bool translate_constants(int combiner, int64_list *integers)
{
    enum { DARRAY_DIMENSIONS = 2, DARRAY_OTHERS = 4 };
    if (combiner != MPIDBG_COMBINER_SUBARRAY && combiner != MPIDBG_COMBINER_DARRAY)
        return true;
    if (integers->count < (combiner == MPIDBG_COMBINER_DARRAY ? DARRAY_OTHERS : 2))
        return false;
    int64_t *order = &integers->items[integers->count - 1];
    *order += MPIDBG_ORDER_C - ORDER_C;
    if (combiner == MPIDBG_COMBINER_SUBARRAY)
        return true;
    int64_t dimensions = integers->items[DARRAY_DIMENSIONS];
    if (dimensions < 0 || 3 * dimensions + DARRAY_OTHERS > (int64_t)integers->count)
        return false;
    int64_t *distributions = order - 3 * dimensions, *arguments = order - 2 * dimensions;
    for (int64_t i = 0; i < dimensions; i++) {
        distributions[i] += MPIDBG_DISTRIBUTE_BLOCK - DISTRIBUTE_BLOCK;
        if (arguments[i] == DEFAULT_DARG)
            arguments[i] = MPIDBG_DISTRIBUTE_DFLT_DARG;
    }
    return true;
}

static void read_contents(struct mpich *mpi, struct view *view, struct model_object *datatype)
{
    struct contents found;
    struct model_contents contents = {.known = true};
    if (!find_contents(mpi, view, &found))
        return;
    datatype->datatype.combiner = found.combiner;
    if (read_numbers(mpi, found.integers, &contents.integers) &&
        read_numbers(mpi, found.addresses, &contents.addresses) &&
        read_numbers(mpi, found.large_counts, &contents.large_counts) &&
        read_parts(mpi, found.datatypes, &contents.datatypes) &&
        translate_constants(found.combiner, &contents.integers))
        datatype->contents = contents;
}

/* ---- In an operation ---- */

static void read_name(struct mpich *mpi, uint32_t handle, char name[MPIDBG_MAX_SHORT_NAME])
{
    snprintf(name, MPIDBG_MAX_SHORT_NAME, "%s", mpich_predefined_datatype_name(handle));
    if (name[0] || mpich_is_builtin(handle))
        return;
    struct view datatype = derived_datatype(mpi, handle);
    view_text(&datatype, DATATYPE_NAME, NAME_WIDTH, name, MPIDBG_MAX_SHORT_NAME);
}

static void describe(struct mpich *mpi, struct view *datatype, struct mpidbg_operation_t *operation)
{
    enum { MAX_COUNTS = 2 };
    struct contents contents;
    if (!find_contents(mpi, datatype, &contents))
        return;
    struct array array = contents.large_counts.count ? contents.large_counts : contents.integers;
    int64_t counts[MAX_COUNTS], used = array.count < MAX_COUNTS ? array.count : MAX_COUNTS;
    struct view numbers = view_array(mpi->target, array.address, used, array.width);
    for (int64_t i = 0; i < used; i++)
        counts[i] = view_signed(&numbers, i * array.width, array.width);
    char element[MPIDBG_MAX_SHORT_NAME] = "";
    struct view part =
        view_array(mpi->target, contents.datatypes.address, contents.datatypes.count > 0, 4);
    if (part.size > 0)
        read_name(mpi, view_unsigned(&part, 0, 4), element);
    if (!numbers.error && !part.error)
        model_describe_datatype(operation, contents.combiner, counts, used, element);
}

void mpich_set_data(struct mpich *mpi, struct mpidbg_operation_t *operation, int64_t count,
                    uint32_t handle)
{
    if (count < 0)
        return;
    int64_t size = builtin_size(handle);
    read_name(mpi, handle, operation->datatype);
    if (!mpich_is_builtin(handle)) {
        struct view datatype = derived_datatype(mpi, handle);
        size = view_signed(&datatype, DATATYPE_SIZE, 8);
        if (datatype.error)
            size = MPIDBG_UNKNOWN;
        else if (!operation->datatype[0])
            describe(mpi, &datatype, operation);
    }
    operation->count = count;
    if (count == 0 || (size >= 0 && size <= INT64_MAX / count))
        operation->bytes = count * size;
}

/* ---- As objects ---- */

static enum problem read_datatype(struct mpich *mpi, struct view *view)
{
    uint32_t handle = view_unsigned(view, MPICH_OBJECT_HANDLE, 4);
    const char *predefined = mpich_predefined_datatype_name(handle);
    char name[NAME_WIDTH];
    view_text(view, DATATYPE_NAME, NAME_WIDTH, name, sizeof name);
    struct mpidbg_datatype_t basic = {
        .size = view_signed(view, DATATYPE_SIZE, 8),
        .lower_bound = view_signed(view, DATATYPE_LOWER_BOUND, 8),
        .extent = view_signed(view, DATATYPE_EXTENT, 8),
        .true_lower_bound = view_signed(view, DATATYPE_TRUE_LOWER_BOUND, 8),
        .true_extent = (int64_t)(view_size(view, DATATYPE_TRUE_UPPER_BOUND) -
                                 view_size(view, DATATYPE_TRUE_LOWER_BOUND)),
        .committed = *predefined || view_int(view, DATATYPE_IS_COMMITTED),
        .combiner = *predefined ? MPIDBG_COMBINER_NAMED : MPIDBG_UNKNOWN,
    };
    bool has_contents = view_pointer(view, DATATYPE_CONTENTS);
    view_require(view, basic.size >= 0 && view_unsigned(view, DATATYPE_IS_COMMITTED, 4) <= 1);
    if (view->error)
        return view->error;
    struct model_object *datatype =
        *predefined ? mpich_add_predefined(mpi, MPIDBG_OBJECT_DATATYPE, handle, predefined, 0)
                    : mpich_add_object(mpi, MPIDBG_OBJECT_DATATYPE, handle);
    if (!datatype)
        return PROBLEM_NO_MEMORY;
    datatype->name = model_text(mpi->model, name);
    datatype->datatype = basic;
    /* MPICH notes the constructor of each datatype that it hands out. */
    if (!*predefined && !has_contents)
        datatype->flags |= MPIDBG_OBJECT_INFO_INTERNAL;
    else if (!*predefined)
        read_contents(mpi, view, datatype);
    return PROBLEM_NONE;
}

/* A place in this array is empty if the build lacks that datatype. */
static void read_builtins(struct mpich *mpi)
{
    int size = mpich_object_size(mpi, datatype_pool(mpi));
    int count = mpi->layout.series >= 50 ? MPICH_MAX_PREDEFINED_DATATYPES : BUILTINS_BEFORE_5_0;
    mqs_taddr_t first = mpich_find_static(mpi, "MPIR_Datatype_builtin", CHAR, size);
    struct view all = view_array(mpi->target, first, count - 1, size);
    mpich_limit_objects(mpi, MPIDBG_OBJECT_DATATYPE, first ? all.error : PROBLEM_DAMAGED);
    for (int number = 1; number < count && first && !all.error; number++) {
        struct view view = view_at(mpi->target, first + (mqs_taddr_t)(number - 1) * size, size);
        uint32_t handle = view_unsigned(&view, MPICH_OBJECT_HANDLE, 4);
        view_require(&view, (handle & 0xffff00ff) == (CHAR & 0xffff0000) + (uint32_t)number &&
                                *mpich_predefined_datatype_name(handle) &&
                                view_signed(&view, DATATYPE_SIZE, 8) == builtin_size(handle));
        if (handle)
            mpich_limit_objects(mpi, MPIDBG_OBJECT_DATATYPE, read_datatype(mpi, &view));
    }
    model_add_predefined(mpi->model, MPIDBG_OBJECT_DATATYPE, "MPI_LONG_LONG", LONG_LONG);
    model_add_predefined(mpi->model, MPIDBG_OBJECT_DATATYPE, "MPI_C_FLOAT_COMPLEX", FLOAT_COMPLEX);
}

static enum problem read_outside_pool(struct mpich *mpi)
{
    for (uint32_t i = 0; i < MAX_OUTSIDE_POOL; i++) {
        struct view view = outside_pool(mpi, i);
        uint32_t handle = view_unsigned(&view, MPICH_OBJECT_HANDLE, 4);
        if (!handle)
            return view.error;
        view_require(&view, handle == MPICH_FLOAT_INT + i);
        enum problem problem = read_datatype(mpi, &view);
        if (problem)
            return problem;
    }
    return PROBLEM_NONE;
}

/* A datatype holds a reference to each of its parts. If those are all that a part has, the program
 * has freed it. A part that is no datatype of the program's leaves the contents unknown. */
static void link_parts(struct mpich *mpi)
{
    object_list *datatypes = &mpi->model->objects[MPIDBG_OBJECT_DATATYPE];
    struct plugin_arena *scratch = &mpi->target->scratch;
    address_map positions = {0};
    for (size_t i = 0; i < datatypes->count; i++)
        if (!(datatypes->items[i].flags & MPIDBG_OBJECT_INFO_NULL))
            address_map_add(scratch, &positions, datatypes->items[i].handle, i);
    address_map_seal(&positions);
    int64_t *holders = plugin_arena_allocate(scratch, datatypes->count, sizeof *holders);
    for (size_t i = 0; holders && i < datatypes->count; i++) {
        struct model_contents *contents = &datatypes->items[i].contents;
        for (size_t j = 0; j < contents->datatypes.count; j++) {
            ptrdiff_t part = address_map_find(&positions, contents->datatypes.items[j]);
            if (part >= 0)
                holders[part]++;
            else
                *contents = (struct model_contents){0};
        }
    }
    for (size_t i = 0; holders && i < datatypes->count; i++) {
        struct model_object *datatype = &datatypes->items[i];
        if (datatype->flags || !holders[i])
            continue;
        struct view view = derived_datatype(mpi, datatype->handle);
        if (view_int(&view, MPICH_OBJECT_REFERENCES) <= holders[i] && !view.error)
            datatype->flags |= MPIDBG_OBJECT_INFO_FREED_HANDLE;
    }
}

void mpich_read_datatypes(struct mpich *mpi)
{
    mpi->model->capabilities[MPIDBG_OBJECT_DATATYPE] =
        MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_STRING_NAMES | MPIDBG_OBJECT_CAP_CONTENTS;
    mpich_add_predefined(mpi, MPIDBG_OBJECT_DATATYPE, DATATYPE_NULL, "MPI_DATATYPE_NULL",
                         MPIDBG_OBJECT_INFO_NULL);
    read_builtins(mpi);
    if (mpi->layout.series >= 50)
        mpich_limit_objects(mpi, MPIDBG_OBJECT_DATATYPE, read_outside_pool(mpi));
    mpich_read_pool(mpi, MPIDBG_OBJECT_DATATYPE, datatype_pool(mpi), read_datatype);
    link_parts(mpi);
}
