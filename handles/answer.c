#include "handles/answer.h"

#include <string.h>

struct answer answer_begin(const struct handle *handle, enum extent extent, size_t count,
                           size_t size, size_t extra)
{
    struct answer answer = {.code = code_of_extent(extent)};
    if (extent == EXTENT_UNKNOWN || count == 0)
        return answer;
    answer.items = handle->host->mqs_malloc_fp(count * size + extra);
    if (!answer.items)
        return (struct answer){.code = MPIDBG_ERR_NO_MEM};
    answer.count = count;
    answer.tail = (char *)memset(answer.items, 0, count * size + extra) + count * size;
    return answer;
}

void *answer_attach(struct answer *answer, const void *bytes, size_t size)
{
    if (size == 0)
        return NULL;
    void *copy = memcpy(answer->tail, bytes, size);
    answer->tail += size;
    return copy;
}

char *answer_attach_text(struct answer *answer, const char *text)
{
    return text ? answer_attach(answer, text, strlen(text) + 1) : NULL;
}

int answer_give(const struct answer *answer, int *count, void *result)
{
    if (count)
        *count = (int)answer->count;
    memcpy(result, &answer->items, sizeof answer->items);
    return answer->code;
}

struct answer answer_copy(const struct handle *handle, enum extent extent, const void *items,
                          size_t count, size_t size)
{
    struct answer answer = answer_begin(handle, extent, count, size, 0);
    if (answer.items)
        memcpy(answer.items, items, count * size);
    return answer;
}

static bool is_error(int code)
{
    return code != MPIDBG_SUCCESS && code != MPIDBG_INCOMPLETE;
}

int answers_settle(const struct handle *handle, struct answer *answers, size_t count)
{
    int worst = MPIDBG_SUCCESS;
    for (size_t i = 0; i < count; i++)
        if (answers[i].code != MPIDBG_SUCCESS && !is_error(worst))
            worst = answers[i].code;
    for (size_t i = 0; i < count && is_error(worst); i++) {
        if (answers[i].items)
            handle->host->mqs_free_fp(answers[i].items);
        answers[i] = (struct answer){.code = worst};
    }
    return worst;
}

int answer_pairs(const struct handle *handle, const pair_list *pairs, int *count,
                 struct mpidbg_vendor_pair_t **result)
{
    size_t text_size = 0;
    for (size_t i = 0; i < pairs->count; i++)
        text_size += strlen(pairs->items[i].key) + strlen(pairs->items[i].value) + 2;
    struct answer answer =
        answer_begin(handle, EXTENT_WHOLE, pairs->count, sizeof **result, text_size);
    struct mpidbg_vendor_pair_t *items = answer.items;
    for (size_t i = 0; i < answer.count; i++) {
        items[i].key = answer_attach_text(&answer, pairs->items[i].key);
        items[i].value = answer_attach_text(&answer, pairs->items[i].value);
    }
    return answer_give(&answer, count, result);
}

void answer_name(char *buffer, const char *name)
{
    memcpy(buffer, name, strlen(name) + 1);
}
