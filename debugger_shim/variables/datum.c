#include "debugger_shim/variables/datum.h"

#include "debugger_shim/process/process_private.h"
#include "debugger_shim/variables/locations.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Damaged DWARF may have a type that contains itself. */
enum { DIMENSION_LIMIT = 15, NESTING_LIMIT = 16, WORD = 8 };

static struct datum resolve(const struct vantage *vantage, struct die_position declared,
                            struct storage storage, int depth);

struct datum datum_missing(const struct vantage *vantage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    struct datum datum = {.vantage = vantage,
                          .problem = arena_copy(vantage->arena, text, strlen(text))};
    free(text);
    return datum;
}

static bool is_compilers_doing(enum lack lack)
{
    return lack == LACK_OPTIMIZED_OUT || lack == LACK_REGISTER || lack == LACK_FORMULA;
}

struct datum datum_lacking(const struct vantage *vantage, enum lack lack, struct storage storage)
{
    static const char *const problems[] = {
        [LACK_OPTIMIZED_OUT] = "optimised out",
        [LACK_REGISTER] = "optimised out: kept in a register whose value is not known",
        [LACK_FORMULA] = "optimised out: only a doubtful formula for it is left",
        [LACK_UNWINDING] = "cannot tell: the place of its frame is not certain",
        [LACK_MEMORY] = "its memory cannot be read",
        [LACK_THREAD_LOCAL] = "cannot tell where this thread-local variable is",
        [LACK_NOT_UNDERSTOOD] = "cannot tell: mpiq does not understand its debug information",
    };
    if (lack == LACK_MEMORY && !storage.piece_count)
        return datum_missing(vantage, "the memory at 0x%" PRIx64 " cannot be read", storage.offset);
    return (struct datum){.vantage = vantage,
                          .problem = problems[lack],
                          .is_optimized_out = is_compilers_doing(lack)};
}

struct datum datum_without_shape(const struct vantage *vantage, bool is_optimized_out,
                                 const char *problem)
{
    struct datum datum =
        datum_missing(vantage, "%s%s", is_optimized_out ? "optimised out: " : "", problem);
    datum.is_optimized_out = is_optimized_out;
    return datum;
}

static struct datum none(const struct vantage *vantage, const char *state)
{
    return (struct datum){DATUM_NONE, vantage, .problem = state};
}

enum lack datum_read_number(const struct datum *datum, uint64_t *number)
{
    struct process *process = datum->vantage->process;
    if (!datum->bit_size)
        return storage_read_number(process, datum->storage, datum->size, datum->is_signed, number);
    enum lack lack = storage_read_number(
        process, datum->storage, (datum->bit_offset + datum->bit_size + 7) / 8, false, number);
    if (lack)
        return lack;
    uint64_t sign = UINT64_C(1) << (datum->bit_size - 1);
    *number = *number >> datum->bit_offset & (sign | (sign - 1));
    if (datum->is_signed)
        *number = (*number ^ sign) - sign;
    return LACK_NONE;
}

/* ---- Types ---- */

static const char *if_of_mpi(const char *name)
{
    return name && !strncasecmp(name, "MPI_", 4) ? name : NULL;
}

/* Opens the type behind the aliases, and notes the innermost that MPI defines. */
static struct die open_type(struct datum *datum, bool *is_named_as_number)
{
    struct die type = die_open(datum->declared_type);
    for (int depth = 0, attribute;
         depth < DWARF_DEPTH_LIMIT && (attribute = die_alias_attribute(type)); depth++) {
        const char *name = die_string(type, DW_AT_name);
        datum->mpi_type = if_of_mpi(name) ? name : datum->mpi_type;
        *is_named_as_number |= name && strstr(name, "int8_t");
        struct die target = die_reference(type, attribute);
        die_close(type);
        type = target;
    }
    return type;
}

static enum datum_kind kind_of_base_type(struct die type, bool is_named_as_number)
{
    uint64_t encoding = 0;
    const char *name = die_string(type, DW_AT_name);
    die_number(type, DW_AT_encoding, &encoding);
    switch (encoding) {
    case DW_ATE_boolean:
        return DATUM_BOOLEAN;
    case DW_ATE_float:
        return DATUM_REAL;
    case DW_ATE_complex_float:
        return DATUM_COMPLEX;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
        return name && !strncmp(name, "char", 4) && !is_named_as_number ? DATUM_CHARACTER
                                                                        : DATUM_INTEGER;
    case DW_ATE_signed:
    case DW_ATE_unsigned:
    case DW_ATE_UTF:
        return DATUM_INTEGER;
    default:
        return DATUM_MISSING;
    }
}

static bool is_signed_enumeration(struct die type)
{
    struct die base = die_strip_aliases(die_reference(type, DW_AT_type));
    bool is_signed = !base.entry || is_signed_type(base);
    die_close(base);
    return is_signed;
}

/* A unit that only points to a struct may leave its definition to another. */
static struct die_position find_definition(const struct vantage *vantage, const char *tag)
{
    struct die_position position = tagged_type_position(vantage->module->file, tag);
    FOR_EACH_ITEM (module, vantage->process->modules)
        if (!position.dwarf && module->file && module->kind == MODULE_APPLICATION)
            position = tagged_type_position(module->file, tag);
    return position;
}

static struct datum resolve_structure(struct datum datum, struct die type, int depth)
{
    const char *name = die_string(type, DW_AT_name);
    if (die_has(type, DW_AT_declaration)) {
        struct die unit = die_unit(type);
        const char *producer = die_string(unit, DW_AT_producer);
        die_close(unit);
        struct die_position definition =
            name ? find_definition(datum.vantage, name) : (struct die_position){0};
        if (definition.dwarf)
            return resolve(datum.vantage, definition, datum.storage, depth + 1);
        return datum_missing(datum.vantage, "the debug information does not define its type, %s%s",
                             name ? name : "a struct",
                             producer && strstr(producer, "clang")
                                 ? "; -fstandalone-debug adds those of C++ libraries"
                                 : "");
    }
    datum.kind = DATUM_STRUCTURE;
    if (datum.vantage->is_fortran)
        datum.mpi_type = if_of_mpi(name);
    return datum;
}

/* ---- Arrays and strings, whose bytes may lie behind a descriptor ---- */

/* False if `datum` has become one that says why it has no contents. */
static bool follow_descriptor(struct datum *datum, struct die type)
{
    static const struct {
        int attribute;
        const char *state;
    } conditions[] = {{DW_AT_allocated, "not allocated"}, {DW_AT_associated, "not associated"}};
    const struct vantage *vantage = datum->vantage;
    struct storage descriptor = datum->storage;
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        uint64_t holds = true;
        enum lack lack =
            die_has(type, conditions[i].attribute)
                ? read_property(vantage, type, conditions[i].attribute, descriptor, &holds)
                : LACK_NONE;
        if (lack || !holds) {
            *datum = lack ? datum_lacking(vantage, lack, descriptor)
                          : none(vantage, conditions[i].state);
            return false;
        }
    }
    if (die_has(type, DW_AT_data_location))
        datum->storage = locate_in_object(vantage, type, DW_AT_data_location, descriptor);
    return true;
}

static struct datum resolve_string(struct datum datum, struct die type)
{
    const struct vantage *vantage = datum.vantage;
    struct storage descriptor = datum.storage;
    if (!follow_descriptor(&datum, type))
        return datum;
    datum.kind = DATUM_STRING;
    if (!die_has(type, DW_AT_string_length))
        return die_has(type, DW_AT_byte_size)
                   ? datum
                   : datum_missing(vantage, "the debug information does not give its length");
    /* It is a variable, or else the place of the length and not the length itself. */
    int form = die_form(type, DW_AT_string_length);
    uint64_t width = datum.size ? datum.size : WORD;
    die_number(type, DW_AT_string_length_byte_size, &width);
    enum lack lack =
        form >= DW_FORM_ref_addr && form <= DW_FORM_ref_udata
            ? read_property(vantage, type, DW_AT_string_length, descriptor, &datum.size)
            : storage_read_number(vantage->process,
                                  locate_in_object(vantage, type, DW_AT_string_length, descriptor),
                                  width, false, &datum.size);
    return lack ? datum_lacking(vantage, lack, descriptor) : datum;
}

/* The count may stay unknown. The stride stays 0 if it follows from the other dimensions. */
static enum lack read_dimension(const struct vantage *vantage, struct die range,
                                struct storage descriptor, struct dimension *dimension)
{
    uint64_t first = vantage->is_fortran, end = 0;
    enum lack lack = die_tag(range) == DW_TAG_subrange_type ? LACK_NONE : LACK_NOT_UNDERSTOOD;
    if (!lack && die_has(range, DW_AT_lower_bound))
        lack = read_property(vantage, range, DW_AT_lower_bound, descriptor, &first);
    if (!lack && die_has(range, DW_AT_byte_stride))
        lack = read_property(vantage, range, DW_AT_byte_stride, descriptor, &dimension->stride);
    dimension->first = (int64_t)first;
    bool is_counted = die_has(range, DW_AT_count);
    enum lack end_lack = read_property(vantage, range, is_counted ? DW_AT_count : DW_AT_upper_bound,
                                       descriptor, &end);
    uint64_t count = end_lack ? 0 : is_counted ? end : end - first + 1;
    dimension->has_count = !end_lack;
    dimension->is_count_optimized_out = is_compilers_doing(end_lack);
    dimension->count = (int64_t)count < 0 ? 0 : count;
    return lack;
}

/* C's last subscript moves fastest, and Fortran's first. */
static bool set_strides(struct datum *array, struct dimension *dimensions, uint64_t element_size,
                        bool is_column_major)
{
    uint64_t size = element_size;
    bool has_size = size > 0;
    for (unsigned i = 0; i < array->dimension_count; i++) {
        struct dimension *dimension =
            &dimensions[is_column_major ? i : array->dimension_count - 1 - i];
        if (!dimension->stride && !has_size)
            return false;
        dimension->stride = dimension->stride ? dimension->stride : size;
        has_size = dimension->has_count;
        size = dimension->stride * dimension->count;
    }
    array->size = size;
    return true;
}

static struct datum resolve_array(struct datum datum, struct die type, int depth)
{
    const struct vantage *vantage = datum.vantage;
    struct storage descriptor = datum.storage;
    if (!follow_descriptor(&datum, type))
        return datum;
    struct dimension dimensions[DIMENSION_LIMIT] = {0};
    enum lack lack = LACK_NONE;
    for (struct die range = die_child(type); range.entry; range = die_next(range)) {
        if (!lack)
            lack = datum.dimension_count == DIMENSION_LIMIT
                       ? LACK_NOT_UNDERSTOOD
                       : read_dimension(vantage, range, descriptor,
                                        &dimensions[datum.dimension_count++]);
    }
    if (lack || !datum.dimension_count)
        return datum_lacking(vantage, lack ? lack : LACK_NOT_UNDERSTOOD, descriptor);
    datum.type = die_referent(type, DW_AT_type);
    struct datum element = resolve(vantage, datum.type, datum.storage, depth + 1);
    if (element.kind == DATUM_MISSING)
        return element;
    uint64_t ordering = vantage->is_fortran ? DW_ORD_col_major : DW_ORD_row_major;
    die_number(type, DW_AT_ordering, &ordering);
    if (!set_strides(&datum, dimensions, element.size, ordering == DW_ORD_col_major))
        return datum_without_shape(vantage, dimensions->is_count_optimized_out,
                                   "the size of its rows or elements is not known");
    datum.kind = DATUM_ARRAY;
    datum.mpi_type = NULL;
    datum.dimensions =
        arena_copy(vantage->arena, dimensions, datum.dimension_count * sizeof *dimensions);
    return datum;
}

struct datum datum_repeated(const struct datum *element, uint64_t count)
{
    struct dimension dimension = {0, count, element->size, .has_count = true};
    if (!element->declared_type.dwarf || !element->size || element->bit_size)
        return datum_missing(element->vantage, "what stands before @ cannot be an array's element");
    return (struct datum){DATUM_ARRAY,
                          element->vantage,
                          element->storage,
                          .type = element->declared_type,
                          .dimensions =
                              arena_copy(element->vantage->arena, &dimension, sizeof dimension),
                          .dimension_count = 1};
}

/* ---- Pointers ---- */

/* Inlined code may keep a variable in registers although the source takes its address. */
static struct storage implicit_target(const struct datum *pointer, const struct piece *piece)
{
    struct dwarf *dwarf = dwarf_of(pointer->vantage->module->file);
    struct die variable = die_open((struct die_position){dwarf, piece->target, true});
    struct storage storage = locate_variable(pointer->vantage, variable);
    die_close(variable);
    return storage_at(storage, piece->number);
}

static struct datum follow_pointer(const struct datum *pointer, int depth)
{
    const struct vantage *vantage = pointer->vantage;
    struct die type = die_open(pointer->type);
    struct die_position target = die_referent(type, DW_AT_type);
    die_close(type);
    const struct piece *piece = storage_first_piece(pointer->storage);
    if (piece && piece->kind == PIECE_POINTER)
        return resolve(vantage, target, implicit_target(pointer, piece), depth);
    uint64_t address;
    enum lack lack = datum_read_number(pointer, &address);
    if (lack)
        return datum_lacking(vantage, lack, pointer->storage);
    if (!address)
        return vantage->is_fortran ? none(vantage, "not allocated or associated")
                                   : datum_missing(vantage, "it is behind a null pointer");
    return resolve(vantage, target, storage_in_memory(address), depth);
}

struct datum datum_target(const struct datum *pointer)
{
    return follow_pointer(pointer, 0);
}

/* ---- Any type ---- */

static struct datum resolve_opened(struct datum datum, struct die type, bool is_named_as_number,
                                   int depth)
{
    switch (die_tag(type)) {
    case 0:
    case DW_TAG_subroutine_type:
        return datum_missing(datum.vantage, "it has no type that could be shown");
    case DW_TAG_base_type:
        datum.kind = kind_of_base_type(type, is_named_as_number);
        datum.is_signed = is_signed_type(type);
        break;
    case DW_TAG_enumeration_type:
        datum.kind = DATUM_ENUMERATION;
        datum.is_signed = is_signed_enumeration(type);
        break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        datum.kind = DATUM_POINTER;
        datum.size = WORD;
        return die_tag(type) == DW_TAG_pointer_type ? datum : follow_pointer(&datum, depth + 1);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return resolve_structure(datum, type, depth);
    case DW_TAG_string_type:
        return resolve_string(datum, type);
    case DW_TAG_array_type:
        return resolve_array(datum, type, depth);
    default:
        break;
    }
    return datum.kind != DATUM_MISSING
               ? datum
               : datum_missing(datum.vantage, "mpiq cannot show values of its type");
}

static struct datum resolve(const struct vantage *vantage, struct die_position declared,
                            struct storage storage, int depth)
{
    enum lack lack = depth > NESTING_LIMIT ? LACK_NOT_UNDERSTOOD : storage_lack(storage);
    if (lack) {
        struct datum missing = datum_lacking(vantage, lack, storage);
        missing.declared_type = declared;
        return missing;
    }
    struct datum datum = {.vantage = vantage, .storage = storage, .declared_type = declared};
    bool is_named_as_number = false;
    struct die type = open_type(&datum, &is_named_as_number);
    datum.type = die_position(type);
    die_number(type, DW_AT_byte_size, &datum.size);
    datum = resolve_opened(datum, type, is_named_as_number, depth);
    die_close(type);
    return datum;
}

struct datum datum_at(const struct vantage *vantage, struct die_position type,
                      struct storage storage)
{
    return resolve(vantage, type, storage, 0);
}

/* ---- Variables ---- */

static const char *symbol_of(struct die die)
{
    const char *symbol = die_inherited_string(die, DW_AT_linkage_name);
    return symbol ? symbol : die_inherited_string(die, DW_AT_name);
}

/* The loader binds all modules to one copy of a library's variable, often one in the executable. */
static uint64_t bias_of_chosen_copy(const struct vantage *vantage, const char *name)
{
    const struct module *module = vantage->module;
    const struct symbol *own = name && module->order != 0 ? symbol_named(module->file, name) : NULL;
    uint64_t address, size;
    if (own && own->is_global && process_find_symbol(vantage->process, name, &address, &size) &&
        size == own->size)
        return address - own->address;
    return module->bias;
}

/* On aarch64, compilers give a thread-local variable no location, so only its symbol tells. */
static void locate_thread_local(const struct vantage *vantage, const char *name,
                                struct storage *storage)
{
    const struct symbol *symbol = symbol_thread_local(vantage->module->file, name);
    if (!symbol)
        return;
    uint64_t address;
    enum lack lack = vantage_thread_local(vantage, symbol->address, &address);
    *storage = lack ? storage_missing(vantage->arena, lack) : storage_in_memory(address);
}

struct datum datum_of_variable(struct vantage vantage, struct die variable, struct die common_block)
{
    struct die external = die_origin(variable, DW_AT_external);
    const char *symbol = common_block.entry ? symbol_of(common_block)
                         : external.entry   ? symbol_of(variable)
                                            : NULL;
    die_close(external);
    vantage.is_fortran = is_declared_in_fortran(variable);
    vantage.bias = bias_of_chosen_copy(&vantage, symbol);
    const struct vantage *kept = arena_copy(vantage.arena, &vantage, sizeof vantage);
    struct storage storage = locate_variable(kept, variable);
    uint64_t address;
    if (die_has(variable, DW_AT_declaration) && !common_block.entry && symbol &&
        storage_lack(storage) && process_find_symbol(vantage.process, symbol, &address, NULL))
        storage = storage_in_memory(address);
    if (!common_block.entry && symbol && storage_lack(storage) == LACK_OPTIMIZED_OUT)
        locate_thread_local(kept, symbol, &storage);
    if (vantage.is_fortran && !storage.piece_count && !storage.offset)
        return none(kept, "not present");
    return datum_at(kept, die_referent(variable, DW_AT_type), storage);
}
