/* The handles interface: what the program did earlier. */
#include "handles/answer.h"

/* Every part of the answer takes whole 8-byte words, so that the next one is aligned. */
static size_t padded(int count, size_t size)
{
    return count > 0 ? (count * size + 7) / 8 * 8 : 0;
}

static void *attach(struct answer *answer, const void *items, int count, size_t size)
{
    if (count <= 0)
        return NULL;
    void *copy = answer_attach(answer, items, count * size);
    answer->tail += padded(count, size) - count * size;
    return copy;
}

static size_t size_of_parts(const struct mpidbg_journal_t *journal)
{
    size_t size = padded(journal->num_calls, sizeof *journal->calls) +
                  padded(journal->num_sites, sizeof *journal->sites) +
                  padded(journal->access_group_size, sizeof(int)) +
                  padded(journal->exposure_group_size, sizeof(int));
    for (int i = 0; i < journal->num_calls; i++) {
        const struct mpidbg_past_call_t *call = &journal->calls[i];
        size += padded(call->sent.num_counts, sizeof(int64_t)) +
                padded(call->received.num_counts, sizeof(int64_t)) +
                padded(call->group_size, sizeof(int));
    }
    return size;
}

/* Moves all that a copied journal points to from the model into the answer. */
static void attach_parts(struct answer *answer, struct mpidbg_journal_t *journal)
{
    journal->calls = attach(answer, journal->calls, journal->num_calls, sizeof *journal->calls);
    journal->sites = attach(answer, journal->sites, journal->num_sites, sizeof *journal->sites);
    journal->access_group =
        attach(answer, journal->access_group, journal->access_group_size, sizeof(int));
    journal->exposure_group =
        attach(answer, journal->exposure_group, journal->exposure_group_size, sizeof(int));
    for (int i = 0; i < journal->num_calls; i++) {
        struct mpidbg_past_call_t *call = &journal->calls[i];
        struct mpidbg_amount_t *sent = &call->sent, *received = &call->received;
        sent->counts = attach(answer, sent->counts, sent->num_counts, sizeof(int64_t));
        received->counts = attach(answer, received->counts, received->num_counts, sizeof(int64_t));
        call->group = attach(answer, call->group, call->group_size, sizeof(int));
    }
}

int mpidbg_comm_query_journals(struct mpidbg_comm_handle_t *handle, int *num_journals,
                               struct mpidbg_journal_t **journals)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    const struct mpidbg_journal_t *all = self->comm->journals.items;
    size_t count = self->comm->journals.count, parts_size = 0;
    for (size_t i = 0; i < count; i++)
        parts_size += size_of_parts(&all[i]);
    struct answer answer =
        answer_begin(self, self->comm->journals.extent, count, sizeof **journals, parts_size);
    struct mpidbg_journal_t *items = answer.items;
    for (size_t i = 0; i < answer.count; i++) {
        items[i] = all[i];
        attach_parts(&answer, &items[i]);
    }
    return answer_give(&answer, num_journals, journals);
}

int mpidbg_comm_query_past_messages(struct mpidbg_comm_handle_t *handle, int *num_messages,
                                    struct mpidbg_past_message_t **messages)
{
    REQUIRE_HANDLE(self, handle, MPIDBG_OBJECT_COMM);
    struct answer answer = ANSWER_LIST(self, self->comm->past_messages);
    return answer_give(&answer, num_messages, messages);
}

int mpidbg_process_query_freed_requests(struct mpidbg_process_handle_t *handle, int *num_requests,
                                        struct mpidbg_freed_request_t **requests)
{
    REQUIRE_HANDLE(self, handle, HANDLE_PROCESS);
    struct answer answer = ANSWER_LIST(self, self->model->freed_requests);
    return answer_give(&answer, num_requests, requests);
}
