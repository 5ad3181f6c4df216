/* Datatypes: their records, and the sizes and labels that messages need. Those are cached until any
 * type is freed or renamed. type_constructors.c keeps how each was built. */
#include "recorder/catalog.h"
#include "recorder/records.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 1024 };

/* ---- Records ---- */

/* The large-count form also takes datatypes that were made with large counts. */
static int ask_for_combiner(word handle, int64_t *part_count)
{
    static int (*large)(word, int64_t *, int64_t *, int64_t *, int64_t *, int *);
    static bool has_looked;
    if (!__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE)) {
        large = library_function("PMPI_Type_get_envelope_c");
        __atomic_store_n(&has_looked, true, __ATOMIC_RELEASE);
    }
    int combiner = MPI_COMBINER_NAMED, ignored, parts = 0;
    int64_t large_ignored;
    if (large) {
        large(handle, &large_ignored, &large_ignored, &large_ignored, part_count, &combiner);
    } else {
        MPI(Type_get_envelope)(AS(MPI_Datatype, handle), &ignored, &ignored, &parts, &combiner);
        *part_count = parts;
    }
    return combiner;
}

bool is_predefined_datatype(word handle)
{
    int64_t part_count;
    return ask_for_combiner(handle, &part_count) == MPI_COMBINER_NAMED;
}

static void ask_for_name(word handle, char name[LONGEST_NAME])
{
    int length;
    if (MPI(Type_get_name)(AS(MPI_Datatype, handle), name, &length) != MPI_SUCCESS)
        *name = '\0';
}

struct shape {
    MPI_Count size, lower_bound, extent, true_lower_bound, true_extent;
};

static const struct shape unknown_shape = {MPIDBG_UNKNOWN, MPIDBG_UNKNOWN, MPIDBG_UNKNOWN,
                                           MPIDBG_UNKNOWN, MPIDBG_UNKNOWN};

static struct shape ask_for_shape(word handle)
{
    MPI_Datatype type = AS(MPI_Datatype, handle);
    struct shape shape = unknown_shape;
    MPI(Type_size_x)(type, &shape.size);
    MPI(Type_get_extent_x)(type, &shape.lower_bound, &shape.extent);
    MPI(Type_get_true_extent_x)(type, &shape.true_lower_bound, &shape.true_extent);
    return shape.size >= 0 ? shape : unknown_shape;
}

static void set_shape(struct mpiq_datatype *record, struct shape shape)
{
    record->lower_bound = shape.lower_bound;
    record->extent = shape.extent;
    record->true_lower_bound = shape.true_lower_bound;
    record->true_extent = shape.true_extent;
    record->size = shape.size;
}

struct object *datatype_create(const struct frame *frame, word handle)
{
    struct object *object = object_create(frame, MPIDBG_OBJECT_DATATYPE, handle);
    if (!object)
        return NULL;
    char name[LONGEST_NAME];
    ask_for_name(handle, name);
    replace_text(&object->head.name, name);
    set_shape(&object->datatype, ask_for_shape(handle));
    object->datatype.combiner = object->datatype.committed = MPIDBG_UNKNOWN;
    object->datatype.part_count = MPIDBG_UNKNOWN;
    return object;
}

static void mark_as_predefined(struct object *object)
{
    object->head.flags = MPIDBG_OBJECT_INFO_PREDEFINED;
    object->head.call_site = NULL;
    object->datatype.combiner = MPIDBG_COMBINER_NAMED;
    object->datatype.committed = true;
    object->datatype.part_count = 0;
}

/* Lists a valid datatype that was made out of our sight, or that is predefined. */
static void add_unseen(const struct frame *frame, word handle)
{
    struct object *object = datatype_create(frame, handle);
    if (object && is_predefined_datatype(handle))
        mark_as_predefined(object);
    object_publish(object);
}

/* Makes sure that a valid datatype has a record, with its shape. */
static void learn_datatype(word handle)
{
    catalog_lock();
    struct object *object = object_find(MPIDBG_OBJECT_DATATYPE, handle);
    bool lacks_shape = object && object->head.flags == MPIDBG_OBJECT_INFO_PREDEFINED &&
                       object->datatype.size == MPIDBG_UNKNOWN;
    catalog_unlock();
    if (!object)
        add_unseen(NULL, handle);
    else if (lacks_shape)
        set_shape(&object->datatype, ask_for_shape(handle));
}

void datatype_adopt(const struct frame *frame, word handle)
{
    if (!object_hold(MPIDBG_OBJECT_DATATYPE, handle) && may_be_datatype(handle))
        add_unseen(frame, handle);
}

struct mpiq_datatype *datatype_use(word handle)
{
    if (may_be_datatype(handle))
        learn_datatype(handle);
    return (struct mpiq_datatype *)object_use(MPIDBG_OBJECT_DATATYPE, handle);
}

static void add_predefined(word handle, const char *name, bool is_certain)
{
    struct object *object = may_be_datatype(handle)
                                ? object_create_predefined(MPIDBG_OBJECT_DATATYPE, handle, name, 0)
                                : NULL;
    if (!object)
        return;
    mark_as_predefined(object);
    set_shape(&object->datatype, is_certain ? ask_for_shape(handle) : unknown_shape);
    object_publish(object);
}

/* Asking about a type that the MPI lacks would be a fatal error. So those that an MPI may lack get
 * their shapes only once the program has used them. */
void datatypes_add_predefined(void)
{
#define CERTAIN(name) add_predefined(HANDLE(MPI_##name), "MPI_" #name, true);
#define OPTIONAL(name) add_predefined(HANDLE(MPI_##name), "MPI_" #name, false);
    /* clang-format off */
    CERTAIN(CHAR) CERTAIN(SIGNED_CHAR) CERTAIN(UNSIGNED_CHAR) CERTAIN(BYTE) CERTAIN(WCHAR)
    CERTAIN(SHORT) CERTAIN(UNSIGNED_SHORT) CERTAIN(INT) CERTAIN(UNSIGNED) CERTAIN(LONG)
    CERTAIN(UNSIGNED_LONG) CERTAIN(LONG_LONG_INT) CERTAIN(UNSIGNED_LONG_LONG) CERTAIN(FLOAT)
    CERTAIN(DOUBLE) CERTAIN(PACKED) CERTAIN(C_BOOL) CERTAIN(AINT) CERTAIN(OFFSET) CERTAIN(COUNT)
    CERTAIN(INT8_T) CERTAIN(INT16_T) CERTAIN(INT32_T) CERTAIN(INT64_T)
    CERTAIN(UINT8_T) CERTAIN(UINT16_T) CERTAIN(UINT32_T) CERTAIN(UINT64_T)
    CERTAIN(FLOAT_INT) CERTAIN(DOUBLE_INT) CERTAIN(LONG_INT) CERTAIN(SHORT_INT) CERTAIN(2INT)
    OPTIONAL(LONG_DOUBLE) OPTIONAL(LONG_DOUBLE_INT)
    OPTIONAL(C_FLOAT_COMPLEX) OPTIONAL(C_DOUBLE_COMPLEX) OPTIONAL(C_LONG_DOUBLE_COMPLEX)
    OPTIONAL(CXX_BOOL) OPTIONAL(CXX_FLOAT_COMPLEX) OPTIONAL(CXX_DOUBLE_COMPLEX)
    OPTIONAL(CXX_LONG_DOUBLE_COMPLEX)
    OPTIONAL(CHARACTER) OPTIONAL(LOGICAL) OPTIONAL(INTEGER) OPTIONAL(REAL)
    OPTIONAL(DOUBLE_PRECISION) OPTIONAL(COMPLEX) OPTIONAL(DOUBLE_COMPLEX)
    OPTIONAL(2INTEGER) OPTIONAL(2REAL) OPTIONAL(2DOUBLE_PRECISION)
#if defined MPI_INTEGER1 && defined MPI_INTEGER2 && defined MPI_INTEGER4 && defined MPI_INTEGER8
    OPTIONAL(INTEGER1) OPTIONAL(INTEGER2) OPTIONAL(INTEGER4) OPTIONAL(INTEGER8)
#endif
#if defined MPI_REAL4 && defined MPI_REAL8 && defined MPI_COMPLEX8 && defined MPI_COMPLEX16
    OPTIONAL(REAL4) OPTIONAL(REAL8) OPTIONAL(COMPLEX8) OPTIONAL(COMPLEX16)
#endif
#if defined MPI_REAL16 && defined MPI_COMPLEX32
    OPTIONAL(REAL16) OPTIONAL(COMPLEX32)
#endif
    /* clang-format on */
}

/* ---- Labels ---- */

/* Requests may outlive their type, so labels are kept for good. Once there are this many names,
 * later types go unnamed; once there are this many descriptions, later ones lose their counts. */
enum { MOST_LABELS = 4096 };

struct label {
    struct mpiq_datatype_label record;
    struct entry entry;
};

static struct record_index names = EMPTY_INDEX(names), descriptions = EMPTY_INDEX(descriptions);

/* Needs the lock. The name of the kept copy, or NULL. */
static const char *keep_label(struct record_index *index, uint64_t key,
                              const struct mpiq_datatype_label *record, bool may_add)
{
    struct label *label = INDEX_FIND(index, key, struct label);
    if (!label && may_add && (label = calloc(1, sizeof *label))) {
        label->record = *record;
        index_add(index, &label->entry, key);
    }
    return label ? label->record.name : NULL;
}

/* Needs the lock. */
static const char *keep_name(const char *text)
{
    struct mpiq_datatype_label record = {0};
    memcpy(record.name, text, strnlen(text, sizeof record.name - 1));
    return keep_label(&names, hash_text(text), &record, names.count < MOST_LABELS);
}

/* Needs the lock. */
static const char *keep_description(const struct mpiq_datatype *datatype)
{
    struct mpiq_datatype_label record = {0};
    mpiq_label_describe(&record, datatype);
    if (record.element && !(record.element = keep_name(record.element)))
        record.known_counts = 0;
    uint64_t brief = hash_mix(hash_mix(0, record.combiner), (word)record.element);
    uint64_t whole = hash_mix(hash_mix(brief, record.counts[0]), record.counts[1]);
    const char *kept = record.known_counts ? keep_label(&descriptions, whole, &record,
                                                        descriptions.count < MOST_LABELS)
                                           : NULL;
    record.known_counts = 0;
    return kept ? kept : keep_label(&descriptions, brief, &record, true);
}

struct datatype *datatype_describe(struct datatype *datatype, word handle)
{
    *datatype = (struct datatype){
        handle, __atomic_load_n(&recorder.datatype_epoch, __ATOMIC_RELAXED), MPIDBG_UNKNOWN, NULL};
    /* Asking about a bad type would raise its error on another handler than the program expects. */
    if (!recorder.recording || !may_be_datatype(handle))
        return datatype;
    MPI_Count size;
    char name[LONGEST_NAME];
    if (MPI(Type_size_x)(AS(MPI_Datatype, handle), &size) != MPI_SUCCESS || size < 0)
        return datatype;
    datatype->size = size;
    ask_for_name(handle, name);
    if (strncmp(name, "MPI_", 4) == 0)
        learn_datatype(handle);
    catalog_lock();
    const struct object *object = *name ? NULL : object_find(MPIDBG_OBJECT_DATATYPE, handle);
    if (*name)
        datatype->name = keep_name(name);
    else if (object && object->datatype.combiner > MPIDBG_COMBINER_NAMED)
        datatype->name = keep_description(&object->datatype);
    catalog_unlock();
    return datatype;
}

/* ---- Calls ---- */

static void expire_caches(void)
{
    __atomic_add_fetch(&recorder.datatype_epoch, 1, __ATOMIC_RELAXED);
    if (!recorder.careful)
        memset(recorder.datatypes, 0, sizeof recorder.datatypes);
}

/* Before too, as another thread may get the freed handle at once. */
int record_type_free(struct frame *frame, const struct function *function, word *arguments)
{
    __atomic_add_fetch(&recorder.datatype_epoch, 1, __ATOMIC_RELAXED);
    int result = record_object_free(frame, function, arguments);
    expire_caches();
    return result;
}

int record_type_set_name(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    expire_caches();
    if (result != MPI_SUCCESS)
        return result;
    char name[LONGEST_NAME];
    ask_for_name(HANDLE(arguments[0]), name);
    catalog_lock();
    struct object *object = object_find(MPIDBG_OBJECT_DATATYPE, HANDLE(arguments[0]));
    if (object)
        replace_text(&object->head.name, name);
    catalog_unlock();
    return result;
}

int record_type_commit(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    catalog_lock();
    struct object *object =
        result == MPI_SUCCESS ? object_find(MPIDBG_OBJECT_DATATYPE, handle_at(arguments[0])) : NULL;
    if (object)
        object->datatype.committed = true;
    catalog_unlock();
    return result;
}

/* The program gets the parts to hold: the same objects from MPICH, and copies from Open MPI. */
int record_type_get_contents(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    int64_t part_count = 0;
    if (result == MPI_SUCCESS)
        ask_for_combiner(HANDLE(arguments[0]), &part_count);
    for (int64_t i = 0; i < part_count; i++)
        datatype_adopt(frame, AS(const handle_bits *, LAST_ARGUMENT(function, arguments))[i]);
    return result;
}
