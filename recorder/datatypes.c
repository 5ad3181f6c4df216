/* Sizes and names of datatypes, which are cached until any type is freed or renamed. */
#include "recorder/records.h"

#include <stdlib.h>
#include <string.h>

/* Requests may outlive their type, so names are kept for good. Later ones than these go unnamed. */
enum { MAX_NAMES = 4096 };

struct name {
    struct entry entry;
    char text[MPIDBG_MAX_SHORT_NAME];
};

static struct record_index names = EMPTY_INDEX(names);

static const char *keep_name(const char *text)
{
    uint64_t key = hash_text(text);
    records_open();
    struct name *name = INDEX_FIND(&names, key, struct name);
    if (!name && names.count < MAX_NAMES && (name = calloc(1, sizeof *name))) {
        memcpy(name->text, text, strnlen(text, sizeof name->text - 1));
        index_add(&names, &name->entry, key);
    }
    records_close();
    return name ? name->text : NULL;
}

void datatype_describe(struct datatype *datatype, word handle)
{
    *datatype = (struct datatype){
        handle, __atomic_load_n(&recorder.datatype_epoch, __ATOMIC_RELAXED), MPIDBG_UNKNOWN, NULL};
    /* Asking about a bad type would raise its error on another handler than the program expects. */
    if (!recorder.recording || !may_be_datatype(handle))
        return;
    MPI_Count size;
    char name[1024] = "";
    int length;
    if (MPI(Type_size_x)(AS(MPI_Datatype, handle), &size) == MPI_SUCCESS && size >= 0)
        datatype->size = size;
    if (MPI(Type_get_name)(AS(MPI_Datatype, handle), name, &length) == MPI_SUCCESS && *name)
        datatype->name = keep_name(name);
}

int record_type_change(struct frame *frame, const struct function *function, word *arguments)
{
    /* Before, as another thread may get the freed handle at once; and after, for the new name. */
    __atomic_add_fetch(&recorder.datatype_epoch, 1, __ATOMIC_RELAXED);
    int result = forward_locally(frame, function, arguments);
    __atomic_add_fetch(&recorder.datatype_epoch, 1, __ATOMIC_RELAXED);
    if (!recorder.careful)
        memset(recorder.datatypes, 0, sizeof recorder.datatypes);
    return result;
}

/* The large-count form also takes datatypes that were made with large counts. */
bool is_predefined_datatype(word handle)
{
    int (*large)(word, int64_t *, int64_t *, int64_t *, int64_t *, int *) =
        library_function("PMPI_Type_get_envelope_c");
    int combiner = MPI_COMBINER_NAMED, count;
    int64_t large_count;
    if (large)
        large(handle, &large_count, &large_count, &large_count, &large_count, &combiner);
    else
        MPI(Type_get_envelope)(AS(MPI_Datatype, handle), &count, &count, &count, &combiner);
    return combiner == MPI_COMBINER_NAMED;
}
