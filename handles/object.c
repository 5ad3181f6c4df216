/* The handles interface: the kinds that share mpidbg_object_handle_t. */
#include "handles/answer.h"

#include <string.h>

/* As REQUIRE_HANDLE, for any of these kinds. */
#define REQUIRE_OBJECT(self, public_part)                                                          \
    const struct handle *const self = (const struct handle *)(public_part);                        \
    if (!(self) || !is_on_demand((self)->kind))                                                    \
    return MPIDBG_ERR_NOT_FOUND

static int refuse_kind(struct mpidbg_object_handle_t **handle)
{
    *handle = NULL;
    return MPIDBG_ERR_OUT_OF_RANGE;
}

int mpidbg_object_query(mqs_image *image, mqs_image_info *image_info, mqs_process *process,
                        mqs_process_info *process_info, enum mpidbg_object_kind_t kind,
                        mqs_taddr_t object, struct mpidbg_object_handle_t **handle)
{
    struct mpidbg_process_handle_t where = {image, image_info, process, process_info};
    return is_on_demand(kind) ? handle_query(where, kind, object, handle) : refuse_kind(handle);
}

int mpidbg_process_open_object(struct mpidbg_process_handle_t *process,
                               enum mpidbg_object_kind_t kind, mqs_taddr_t object,
                               struct mpidbg_object_handle_t **handle)
{
    return is_on_demand(kind) ? handle_open(process, kind, object, handle) : refuse_kind(handle);
}

int mpidbg_object_open_object(struct mpidbg_object_handle_t *from, enum mpidbg_object_kind_t kind,
                              mqs_taddr_t object, struct mpidbg_object_handle_t **handle)
{
    return is_on_demand(kind) ? handle_open(from, kind, object, handle) : refuse_kind(handle);
}

int mpidbg_object_handle_free(struct mpidbg_object_handle_t *handle)
{
    REQUIRE_OBJECT(self, handle);
    return handle_free(handle, self->kind);
}

int mpidbg_object_query_basic(struct mpidbg_object_handle_t *handle,
                              enum mpidbg_object_info_bitmap_t *bitflags, int *fortran_handle,
                              mqs_taddr_t *call_site)
{
    REQUIRE_OBJECT(self, handle);
    *bitflags = self->object->flags;
    *fortran_handle = self->object->fortran_handle;
    *call_site = self->object->call_site;
    return MPIDBG_SUCCESS;
}

int mpidbg_object_query_name(struct mpidbg_object_handle_t *handle, char **name)
{
    REQUIRE_OBJECT(self, handle);
    const char *text = self->object->name;
    struct answer answer = text ? answer_copy(self, EXTENT_WHOLE, text, strlen(text) + 1, 1)
                                : (struct answer){.code = MPIDBG_ERR_UNAVAILABLE};
    return answer_give(&answer, NULL, name);
}

int mpidbg_object_query_procs(struct mpidbg_object_handle_t *handle, int *num_procs,
                              struct mpidbg_process_t **procs)
{
    REQUIRE_OBJECT(self, handle);
    struct answer answer = ANSWER_LIST(self, self->object->members);
    return answer_give(&answer, num_procs, procs);
}

int mpidbg_object_query_vendor(struct mpidbg_object_handle_t *handle, int *num_pairs,
                               struct mpidbg_vendor_pair_t **pairs)
{
    REQUIRE_OBJECT(self, handle);
    return answer_pairs(self, &self->object->vendor, num_pairs, pairs);
}

int mpidbg_datatype_query_basic(struct mpidbg_object_handle_t *handle,
                                struct mpidbg_datatype_t *datatype)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_DATATYPE);
    *datatype = self->object->datatype;
    return MPIDBG_SUCCESS;
}

static struct answer arguments(const struct handle *self, const void *items, size_t count)
{
    const struct model_contents *contents = &self->object->contents;
    if (contents->is_circular)
        return (struct answer){.code = MPIDBG_ERR_UNREADABLE};
    return answer_copy(self, contents->known ? EXTENT_WHOLE : EXTENT_UNKNOWN, items, count,
                       sizeof(int64_t));
}

int mpidbg_datatype_query_contents(struct mpidbg_object_handle_t *handle, int *num_integers,
                                   int64_t **integers, int *num_addresses, int64_t **addresses,
                                   int *num_large_counts, int64_t **large_counts,
                                   int *num_datatypes, mqs_taddr_t **datatypes)
{
    _Static_assert(sizeof **datatypes == sizeof(int64_t), "all four arrays are copied alike");
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_DATATYPE);
    const struct model_contents *contents = &self->object->contents;
    struct answer arrays[] = {
        arguments(self, contents->integers.items, contents->integers.count),
        arguments(self, contents->addresses.items, contents->addresses.count),
        arguments(self, contents->large_counts.items, contents->large_counts.count),
        arguments(self, contents->datatypes.items, contents->datatypes.count),
    };
    int code = answers_settle(self, arrays, 4);
    answer_give(&arrays[0], num_integers, integers);
    answer_give(&arrays[1], num_addresses, addresses);
    answer_give(&arrays[2], num_large_counts, large_counts);
    answer_give(&arrays[3], num_datatypes, datatypes);
    return code;
}

int mpidbg_op_query_basic(struct mpidbg_object_handle_t *handle, struct mpidbg_op_t *op)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_OP);
    *op = self->object->op;
    return MPIDBG_SUCCESS;
}

int mpidbg_info_query_pairs(struct mpidbg_object_handle_t *handle, int *num_pairs,
                            struct mpidbg_vendor_pair_t **pairs)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_INFO);
    const struct model_info_pair *all = self->object->info.items;
    size_t count = self->object->info.count, text_size = 0;
    for (size_t i = 0; i < count; i++)
        text_size += strlen(all[i].key) + strlen(all[i].value) + 2;
    struct answer answer =
        answer_begin(self, self->object->info.extent, count, sizeof **pairs, text_size);
    struct mpidbg_vendor_pair_t *items = answer.items;
    for (size_t i = 0; i < answer.count; i++) {
        items[i].key = answer_attach_text(&answer, all[i].key);
        items[i].value = answer_attach_text(&answer, all[i].value);
    }
    return answer_give(&answer, num_pairs, pairs);
}

int mpidbg_window_query_basic(struct mpidbg_object_handle_t *handle, struct mpidbg_window_t *window)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_WINDOW);
    *window = self->object->window;
    return MPIDBG_SUCCESS;
}

int mpidbg_window_query_locks(struct mpidbg_object_handle_t *handle, int *num_locks,
                              struct mpidbg_window_lock_t **locks)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_WINDOW);
    struct answer answer = ANSWER_LIST(self, self->object->locks);
    return answer_give(&answer, num_locks, locks);
}

int mpidbg_file_query_basic(struct mpidbg_object_handle_t *handle, struct mpidbg_file_t *file)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_FILE);
    *file = self->object->file;
    return MPIDBG_SUCCESS;
}

int mpidbg_session_query_basic(struct mpidbg_object_handle_t *handle,
                               struct mpidbg_session_t *session)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_SESSION);
    *session = self->object->session;
    return MPIDBG_SUCCESS;
}

int mpidbg_message_query_basic(struct mpidbg_object_handle_t *handle,
                               struct mpidbg_matched_message_t *message)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_MESSAGE);
    *message = self->object->message;
    return MPIDBG_SUCCESS;
}
