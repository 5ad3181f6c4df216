/* Linked to mpiq's plugin, of which it replaces the functions for datatypes. It has one datatype,
 * 0x10, which contains itself a thousand times, and whose structure it never fills. Its members
 * are a rank that does not exist, and a fetch is made for them. */
#include "mpihandles_interface.h"

#include <dlfcn.h>

enum { PARTS = 1000 };

static const mqs_basic_callbacks *host;
static mqs_process *target;
static const mqs_process_callbacks *target_callbacks;
static struct mpidbg_object_handle_t only = {.c_object = 0x10};

int mpidbg_init_once(const mqs_basic_callbacks *callbacks)
{
    host = callbacks;
    int (*real)(const mqs_basic_callbacks *) = dlsym(RTLD_NEXT, "mpidbg_init_once");
    return real(callbacks);
}

int mpidbg_init_per_process(mqs_process *process, const mqs_process_callbacks *callbacks,
                            struct mpidbg_handle_info_t *handle_types)
{
    target = process;
    target_callbacks = callbacks;
    __typeof__(mpidbg_init_per_process) *real = dlsym(RTLD_NEXT, "mpidbg_init_per_process");
    return real(process, callbacks, handle_types);
}

static mqs_taddr_t *copies(int count)
{
    mqs_taddr_t *values = host->mqs_malloc_fp(count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = only.c_object;
    return values;
}

int mpidbg_process_query_objects(struct mpidbg_process_handle_t *handle,
                                 enum mpidbg_object_kind_t kind, int *num_objects,
                                 mqs_taddr_t **objects)
{
    *num_objects = kind == MPIDBG_OBJECT_DATATYPE;
    *objects = *num_objects ? copies(1) : NULL;
    return MPIDBG_SUCCESS;
}

int mpidbg_process_open_object(struct mpidbg_process_handle_t *process,
                               enum mpidbg_object_kind_t kind, mqs_taddr_t object,
                               struct mpidbg_object_handle_t **handle)
{
    *handle = &only;
    return MPIDBG_SUCCESS;
}

int mpidbg_object_open_object(struct mpidbg_object_handle_t *from, enum mpidbg_object_kind_t kind,
                              mqs_taddr_t object, struct mpidbg_object_handle_t **handle)
{
    return mpidbg_process_open_object(NULL, kind, object, handle);
}

int mpidbg_object_handle_free(struct mpidbg_object_handle_t *handle)
{
    return MPIDBG_SUCCESS;
}

int mpidbg_object_query_basic(struct mpidbg_object_handle_t *handle,
                              enum mpidbg_object_info_bitmap_t *bitflags, int *fortran_handle,
                              mqs_taddr_t *call_site)
{
    return MPIDBG_ERR_UNAVAILABLE;
}

int mpidbg_object_query_name(struct mpidbg_object_handle_t *handle, char **name)
{
    return MPIDBG_ERR_UNAVAILABLE;
}

int mpidbg_object_query_vendor(struct mpidbg_object_handle_t *handle, int *num_pairs,
                               struct mpidbg_vendor_pair_t **pairs)
{
    return MPIDBG_ERR_UNAVAILABLE;
}

int mpidbg_object_query_procs(struct mpidbg_object_handle_t *handle, int *num_procs,
                              struct mpidbg_process_t **procs)
{
    char byte;
    target_callbacks->mqs_fetch_data_fp(target, 0, 1, &byte);
    *num_procs = 1;
    *procs = host->mqs_malloc_fp(sizeof **procs);
    (*procs)->mpi_comm_world_rank = 99;
    return MPIDBG_SUCCESS;
}

int mpidbg_datatype_query_basic(struct mpidbg_object_handle_t *handle,
                                struct mpidbg_datatype_t *datatype)
{
    datatype->combiner = MPIDBG_COMBINER_STRUCT;
    return MPIDBG_SUCCESS;
}

int mpidbg_datatype_query_contents(struct mpidbg_object_handle_t *handle, int *num_integers,
                                   int64_t **integers, int *num_addresses, int64_t **addresses,
                                   int *num_large_counts, int64_t **large_counts,
                                   int *num_datatypes, mqs_taddr_t **datatypes)
{
    *num_datatypes = PARTS;
    *datatypes = copies(PARTS);
    return MPIDBG_SUCCESS;
}
