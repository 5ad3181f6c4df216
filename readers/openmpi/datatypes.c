/* Datatypes. Open MPI's table has only the predefined ones and those that were given a Fortran
 * handle. The others are found in the heap, in requests and views, and as parts of those. */
#include "readers/address_set.h"
#include "readers/openmpi/objects.h"

#include <string.h>

/* opal_datatype_t's flags */
enum { TYPE_IS_UNAVAILABLE = 0x0001, TYPE_IS_COMMITTED = 0x0004, TYPE_IS_PREDEFINED = 0x0200 };

static int flags_of(const struct openmpi *mpi, struct view *type)
{
    return (int)view_unsigned(type, mpi->layout->base_datatype.flags, 2);
}

/* A predefined datatype has the class of its base, though it has the size of the others. */
struct view openmpi_datatype(struct openmpi *mpi, mqs_taddr_t address)
{
    const struct openmpi_layout *layout = mpi->layout;
    struct view type = view_at(mpi->target, address, layout->datatype.size);
    mqs_taddr_t class_address = view_pointer(&type, layout->object.class_);
    enum opal_class expected =
        flags_of(mpi, &type) & TYPE_IS_PREDEFINED ? CLASS_DATATYPE : CLASS_DERIVED_DATATYPE;
    view_require(&type, view_int(&type, layout->object.references) > 0 &&
                            opal_class_is(&mpi->opal, class_address, expected));
    return type;
}

/* ---- How a datatype was built ---- */

struct arguments {
    mqs_taddr_t address; /* Copies from MPI_Type_get_contents share it. */
    int combiner;        /* MPIDBG_UNKNOWN if the rest is not valid */
    int integer_count, address_count, part_count;
    struct view values; /* the addresses, then the parts, then the integers */
};

static int public_combiner(int combiner)
{
    /* Three have a twin for Fortran's integer displacements. */
    static const int combiners[] = {
        MPIDBG_UNKNOWN,
        MPIDBG_COMBINER_DUP,
        MPIDBG_COMBINER_CONTIGUOUS,
        MPIDBG_COMBINER_VECTOR,
        MPIDBG_COMBINER_HVECTOR,
        MPIDBG_COMBINER_HVECTOR,
        MPIDBG_COMBINER_INDEXED,
        MPIDBG_COMBINER_HINDEXED,
        MPIDBG_COMBINER_HINDEXED,
        MPIDBG_COMBINER_INDEXED_BLOCK,
        MPIDBG_COMBINER_STRUCT,
        MPIDBG_COMBINER_STRUCT,
        MPIDBG_COMBINER_SUBARRAY,
        MPIDBG_COMBINER_DARRAY,
        MPIDBG_COMBINER_F90_REAL,
        MPIDBG_COMBINER_F90_COMPLEX,
        MPIDBG_COMBINER_F90_INTEGER,
        MPIDBG_COMBINER_RESIZED,
        MPIDBG_COMBINER_HINDEXED_BLOCK,
    };
    return (unsigned)combiner < sizeof combiners / sizeof *combiners ? combiners[combiner]
                                                                     : MPIDBG_UNKNOWN;
}

/* Checks that an array begins where the one before it has ended, and steps over it. */
static void require_array(struct view *header, int pointer, int count, size_t size,
                          mqs_taddr_t *end)
{
    view_require(header, count >= 0 && view_pointer(header, pointer) == (count ? *end : 0));
    *end += (size_t)count * size;
}

/* ompi_datatype_args_t is no object, but it is one block with its three arrays. */
static struct arguments arguments_of(struct openmpi *mpi, struct view *type)
{
    const struct openmpi_layout *layout = mpi->layout;
    size_t word = mpi->target->pointer_size;
    mqs_taddr_t address = view_pointer(type, layout->datatype.arguments);
    struct view header = view_at(mpi->target, address, layout->type_arguments.size);
    struct arguments found = {
        .address = address,
        .combiner = public_combiner(view_int(&header, layout->type_arguments.combiner)),
        .integer_count = view_int(&header, layout->type_arguments.integer_count),
        .address_count = view_int(&header, layout->type_arguments.address_count),
        .part_count = view_int(&header, layout->type_arguments.part_count),
    };
    mqs_taddr_t start = address + header.size, end = start;
    require_array(&header, layout->type_arguments.addresses, found.address_count, word, &end);
    require_array(&header, layout->type_arguments.parts, found.part_count, word, &end);
    require_array(&header, layout->type_arguments.integers, found.integer_count, 4, &end);
    found.values = header.error ? header : view_at(mpi->target, start, end - start);
    if (found.values.error || found.combiner == MPIDBG_UNKNOWN)
        return (struct arguments){.address = address, .combiner = MPIDBG_UNKNOWN};
    return found;
}

static int64_t address_at(struct arguments *arguments, int index)
{
    int word = arguments->values.target->pointer_size;
    return view_signed(&arguments->values, (int64_t)index * word, word);
}

static mqs_taddr_t part_at(struct arguments *arguments, int index)
{
    int64_t words = (int64_t)arguments->address_count + index;
    return view_pointer(&arguments->values, words * arguments->values.target->pointer_size);
}

static int integer_at(struct arguments *arguments, int index)
{
    int64_t words = (int64_t)arguments->address_count + arguments->part_count;
    return view_int(&arguments->values,
                    words * arguments->values.target->pointer_size + (int64_t)index * 4);
}

mqs_taddr_t openmpi_original_datatype(struct openmpi *mpi, mqs_taddr_t address)
{
    struct view type = openmpi_datatype(mpi, address);
    if (flags_of(mpi, &type) & TYPE_IS_PREDEFINED)
        return address;
    struct arguments arguments = arguments_of(mpi, &type);
    mqs_taddr_t original = arguments.combiner == MPIDBG_COMBINER_DUP && arguments.part_count == 1
                               ? part_at(&arguments, 0)
                               : 0;
    return openmpi_datatype(mpi, original).error ? 0 : original;
}

/* Constructors that begin with a copy, such as MPI_Type_create_resized, leave a made-up name. */
static bool is_unnamed(const char *name)
{
    return !name[0] || strncmp(name, "Dup ", 4) == 0;
}

static void describe_unnamed(struct openmpi *mpi, struct view *type,
                             struct mpidbg_operation_t *operation)
{
    struct arguments arguments = arguments_of(mpi, type);
    char element[OPENMPI_NAME_WIDTH] = "";
    int64_t counts[2];
    int count = 0;
    for (; count < 2 && count < arguments.integer_count; count++)
        counts[count] = integer_at(&arguments, count);
    if (arguments.part_count == 1) {
        struct view part = openmpi_datatype(mpi, part_at(&arguments, 0));
        view_text(&part, mpi->layout->datatype.name, sizeof element, element, sizeof element);
    }
    model_describe_datatype(operation, arguments.combiner, counts, count,
                            is_unnamed(element) ? "" : element);
}

int64_t openmpi_describe_datatype(struct openmpi *mpi, mqs_taddr_t address,
                                  struct mpidbg_operation_t *operation)
{
    struct view type = openmpi_datatype(mpi, address);
    view_text(&type, mpi->layout->datatype.name, OPENMPI_NAME_WIDTH, operation->datatype,
              sizeof operation->datatype);
    if (type.error)
        return -1;
    if (is_unnamed(operation->datatype))
        describe_unnamed(mpi, &type, operation);
    return (int64_t)view_size(&type, mpi->layout->base_datatype.bytes);
}

/* ---- One datatype in the model ---- */

/* The model's list serves as the queue of the datatypes whose parts are still to be added. */
struct listing {
    struct openmpi *mpi;
    object_list *types;
    struct address_set seen; /* datatypes, and the arguments whose references have been counted */
    address_map held;        /* each reference that one datatype has to another */
};

static int64_t distance(int64_t from, int64_t to)
{
    return (int64_t)((uint64_t)to - (uint64_t)from);
}

static void read_bounds(struct openmpi *mpi, struct view *view, struct mpidbg_datatype_t *type)
{
    const struct openmpi_layout *layout = mpi->layout;
    int word = mpi->target->pointer_size;
    type->size = (int64_t)view_size(view, layout->base_datatype.bytes);
    type->lower_bound = view_signed(view, layout->base_datatype.lower_bound, word);
    type->extent =
        distance(type->lower_bound, view_signed(view, layout->base_datatype.upper_bound, word));
    type->true_lower_bound = view_signed(view, layout->base_datatype.true_lower_bound, word);
    type->true_extent = distance(type->true_lower_bound,
                                 view_signed(view, layout->base_datatype.true_upper_bound, word));
}

/* MPI gives these two types two names each. */
static void add_other_name(struct openmpi *mpi, const struct model_object *type)
{
    static const char *const twins[][2] = {{"MPI_LONG_LONG_INT", "MPI_LONG_LONG"},
                                           {"MPI_C_COMPLEX", "MPI_C_FLOAT_COMPLEX"}};
    for (size_t i = 0; type->name && i < sizeof twins / sizeof *twins; i++)
        for (int side = 0; side < 2; side++)
            if (strcmp(type->name, twins[i][side]) == 0)
                model_add_predefined(mpi->model, MPIDBG_OBJECT_DATATYPE, twins[i][!side],
                                     type->handle);
}

/* False if there is no live datatype at the address. */
static bool add_datatype(struct listing *listing, mqs_taddr_t address)
{
    struct openmpi *mpi = listing->mpi;
    struct view view = openmpi_datatype(mpi, address);
    if (view.error || !address_set_add(&mpi->target->scratch, &listing->seen, address))
        return !view.error;
    struct model_object *type = model_add_object(mpi->model, MPIDBG_OBJECT_DATATYPE, address);
    if (!type)
        return false;
    int flags = flags_of(mpi, &view);
    int fortran_handle = view_int(&view, mpi->layout->datatype.fortran);
    type->fortran_handle = fortran_handle < 0 ? MPIDBG_UNKNOWN : fortran_handle;
    type->name = openmpi_name_in(mpi, &view, mpi->layout->datatype.name);
    type->datatype.committed = (flags & TYPE_IS_COMMITTED) != 0;
    read_bounds(mpi, &view, &type->datatype);

    if (view_pointer(&view, mpi->layout->datatype.arguments)) {
        /* The types of MPI_Type_create_f90_real and its like are predefined, and have arguments. */
        type->flags = flags & TYPE_IS_PREDEFINED ? MPIDBG_OBJECT_INFO_PREDEFINED : 0;
    } else if (flags & TYPE_IS_PREDEFINED) {
        openmpi_name_predefined(mpi, MPIDBG_OBJECT_DATATYPE, type, type->name);
        add_other_name(mpi, type);
        type->datatype.combiner = MPIDBG_COMBINER_NAMED;
        type->datatype.committed = type->contents.known = true;
    } else { /* Only the constructors of MPI's interface keep their arguments. */
        type->flags = MPIDBG_OBJECT_INFO_INTERNAL;
    }
    return true;
}

static bool copy_arguments(struct plugin_arena *arena, struct arguments *arguments,
                           struct model_contents *contents)
{
    if (!list_reserve(arena, &contents->integers, arguments->integer_count) ||
        !list_reserve(arena, &contents->addresses, arguments->address_count) ||
        !list_reserve(arena, &contents->datatypes, arguments->part_count))
        return false;
    for (int i = 0; i < arguments->integer_count; i++)
        contents->integers.items[contents->integers.count++] = integer_at(arguments, i);
    for (int i = 0; i < arguments->address_count; i++)
        contents->addresses.items[contents->addresses.count++] = address_at(arguments, i);
    for (int i = 0; i < arguments->part_count; i++)
        contents->datatypes.items[contents->datatypes.count++] = part_at(arguments, i);
    return contents->known = true;
}

/* Adding the parts may move the list. The contents stay unknown unless every part is sound. */
static void read_contents(struct listing *listing, size_t position)
{
    struct openmpi *mpi = listing->mpi;
    struct view view = openmpi_datatype(mpi, listing->types->items[position].handle);
    struct arguments arguments = arguments_of(mpi, &view);
    if (arguments.combiner == MPIDBG_UNKNOWN)
        return;
    listing->types->items[position].datatype.combiner = arguments.combiner;
    bool is_first = address_set_add(&mpi->target->scratch, &listing->seen, arguments.address);
    for (int i = 0; i < arguments.part_count; i++) {
        if (!add_datatype(listing, part_at(&arguments, i)))
            return;
        if (is_first)
            address_map_add(&mpi->target->scratch, &listing->held, part_at(&arguments, i), 0);
    }
    struct model_contents contents = {0};
    if (copy_arguments(&mpi->model->arena, &arguments, &contents))
        listing->types->items[position].contents = contents;
}

/* ---- All datatypes ---- */

static bool add_all(struct listing *listing, const address_map *addresses)
{
    bool is_whole = true;
    for (size_t i = 0; i < addresses->count; i++)
        is_whole &= add_datatype(listing, addresses->items[i].address);
    return is_whole;
}

static bool add_table(struct listing *listing, struct opal_array *table)
{
    struct openmpi *mpi = listing->mpi;
    mqs_taddr_t null_address = opal_array_item(table, 0);
    struct model_object *null =
        model_add_predefined_object(mpi->model, MPIDBG_OBJECT_DATATYPE, null_address,
                                    "MPI_DATATYPE_NULL", MPIDBG_OBJECT_INFO_NULL);
    if (null)
        null->fortran_handle = 0;
    address_set_add(&mpi->target->scratch, &listing->seen, null_address);
    bool is_whole = true;
    for (size_t i = 1; i < table->length; i++) {
        mqs_taddr_t address = opal_array_item(table, i);
        struct view type = view_at(mpi->target, address, mpi->layout->datatype.size);
        if (address && !(flags_of(mpi, &type) & TYPE_IS_UNAVAILABLE))
            is_whole &= add_datatype(listing, address);
    }
    return is_whole;
}

/* Those that have a Fortran handle are in the table. */
static bool looks_like_datatype(struct openmpi *mpi, struct view *type)
{
    return view_int(type, mpi->layout->datatype.fortran) == -1;
}

static bool add_heap(struct listing *listing)
{
    struct openmpi *mpi = listing->mpi;
    address_map found = {0};
    mqs_taddr_t class_address = target_symbol(mpi->target, "ompi_datatype_t_class");
    bool is_whole =
        class_address && openmpi_search_heap(mpi, class_address, mpi->layout->datatype.size,
                                             looks_like_datatype, &found);
    address_map_seal(&found);
    return add_all(listing, &found) && is_whole;
}

/* MPI_Type_free only drops the program's reference. It is gone if those left are all known. */
static void mark_types(struct listing *listing, const address_map *of_views)
{
    struct openmpi *mpi = listing->mpi;
    for (size_t i = 0; i < mpi->datatypes_in_use.count; i++)
        address_map_add(&mpi->target->scratch, &listing->held,
                        mpi->datatypes_in_use.items[i].address, 0);
    address_map_seal(&listing->held);
    for (size_t i = 0; i < listing->types->count; i++) {
        struct model_object *type = &listing->types->items[i];
        if (type->flags)
            continue;
        if (address_map_find(of_views, type->handle) >= 0)
            type->flags = MPIDBG_OBJECT_INFO_INTERNAL;
        else if (openmpi_is_held_only_by(mpi, type->handle, &listing->held))
            type->flags = MPIDBG_OBJECT_INFO_FREED_HANDLE;
    }
}

void openmpi_read_datatypes(struct openmpi *mpi)
{
    struct listing listing = {mpi, &mpi->model->objects[MPIDBG_OBJECT_DATATYPE], {0}, {0}};
    struct opal_array table = opal_array(&mpi->opal, "ompi_datatype_f_to_c_table");
    if (!opal_array_item(&table, 0))
        return;
    address_map of_views = {0};
    openmpi_list_view_datatypes(mpi, &of_views);
    address_map_seal(&of_views);

    bool is_whole = add_table(&listing, &table);
    is_whole &= add_heap(&listing);
    is_whole &= add_all(&listing, &mpi->datatypes_in_use);
    is_whole &= add_all(&listing, &of_views);
    for (size_t i = 0; i < listing.types->count; i++)
        read_contents(&listing, i);
    mark_types(&listing, &of_views);

    listing.types->extent = is_whole ? EXTENT_WHOLE : EXTENT_PARTIAL;
    bool knows_holders = is_whole && mpi->model->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING;
    mpi->model->capabilities[MPIDBG_OBJECT_DATATYPE] =
        MPIDBG_OBJECT_CAP_BASIC | MPIDBG_OBJECT_CAP_STRING_NAMES | MPIDBG_OBJECT_CAP_CONTENTS |
        (knows_holders ? MPIDBG_OBJECT_CAP_FREED_HANDLE : 0);
}

enum problem openmpi_read_datatype_at(struct openmpi *mpi, mqs_taddr_t address)
{
    struct listing listing = {mpi, &mpi->model->objects[MPIDBG_OBJECT_DATATYPE], {0}, {0}};
    size_t known = listing.types->count;
    for (size_t i = 0; i < known; i++)
        address_set_add(&mpi->target->scratch, &listing.seen, listing.types->items[i].handle);
    if (!add_datatype(&listing, address))
        return PROBLEM_NOT_FOUND;
    for (size_t i = known; i < listing.types->count; i++)
        read_contents(&listing, i);
    return PROBLEM_NONE;
}
