#include "report/comm_index.h"

void comm_index_init(struct comm_index *index, const struct rank_record *record)
{
    *index = (struct comm_index){0};
    FOR_EACH_ITEM (comm, record->communicators) {
        if (*or_empty(comm->id)) {
            const char *id = text_intern(&index->ids, comm->id);
            *hash_insert(&index->by_id, NULL, id) = comm;
        }
        if (is_known(comm->handle))
            *hash_insert(&index->by_handle, NULL, comm->handle.value) = comm;
    }
}

void comm_index_deinit(struct comm_index *index)
{
    hash_deinit(&index->by_id);
    hash_deinit(&index->by_handle);
    text_pool_deinit(&index->ids);
}

const struct comm_record *comm_index_find_id(const struct comm_index *index, const char *id)
{
    const char *interned = text_pool_find(&index->ids, or_empty(id));
    const struct comm_record *const *found = hash_find(&index->by_id, interned);
    return found ? *found : NULL;
}

const struct comm_record *comm_index_find_handle(const struct comm_index *index,
                                                 struct address handle)
{
    const struct comm_record *const *found = hash_find(&index->by_handle, handle.value);
    return found && is_known(handle) ? *found : NULL;
}
