#include "diagnosis/job.h"

#include <stdlib.h>

struct job *job_create(void)
{
    struct job *job = xcalloc(1, sizeof *job);
    const char *empty = job->empty = text_keep(&job->texts, "");
    job->absent_rank = (struct rank){.reading = empty,
                                     .error = empty,
                                     .problem = empty,
                                     .stack = empty,
                                     .location = empty,
                                     .function = empty,
                                     .role = ROLE_OTHER,
                                     .node = DOUBT_NODE,
                                     .engine_node = DOUBT_NODE};
    graph_add(&job->graph, ANY_OF); /* DOUBT_NODE */
    return job;
}

void job_index_ranks(struct job *job)
{
    job->rank_indexes = xcalloc(job->size, sizeof *job->rank_indexes);
    for (size_t i = 0; i < job->ranks.count; i++)
        job->rank_indexes[job->ranks.items[i].number] = (int)i + 1;
    job->allowance = (1 << 22) + 32 * (int64_t)(job->members.count + job->operations.count);
}

void job_destroy(struct job *job)
{
    for (size_t i = 0; i < job->sets.count; i++) {
        free(job->sets.items[i].ranks.items);
        rank_set_deinit(&job->sets.items[i].dense);
    }
    void *arrays[] = {job->ranks.items, job->members.items,   job->operations.items,
                      job->steps.items, job->calls.items,     job->awaited.items,
                      job->links.items, job->channels.items,  job->history.items,
                      job->sets.items,  job->envelopes.items, job->meetings.items,
                      job->rank_indexes};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    struct table *tables[] = {&job->rank_table, &job->member_table,   &job->channel_table,
                              &job->step_table, &job->envelope_table, &job->send_table,
                              &job->gap_table,  &job->group_table,    &job->shared_table};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_deinit(tables[i]);
    graph_deinit(&job->graph);
    texts_deinit(&job->texts);
    free(job);
}

struct rank *rank_at(const struct job *job, int number)
{
    int index = number >= 0 && number < job->size ? job->rank_indexes[number] : 0;
    return index ? &job->ranks.items[index - 1] : (struct rank *)&job->absent_rank;
}

struct member *counterpart(const struct job *job, const struct member *member, int rank)
{
    int index = table_get(&job->member_table, (struct key){text_number(member->id), rank, 0, 0});
    struct member *other = index == NONE ? NULL : &job->members.items[index];
    /* An id may be used again once its communicator has been freed. */
    return other && (other->group == member->peers || other->group == member->group) ? other : NULL;
}

struct channel *channel_between(struct job *job, const char *id, int from, int to)
{
    int *index = table_at(&job->channel_table, (struct key){text_number(id), from, to, 0});
    if (*index == NONE) {
        *index = (int)job->channels.count;
        *vector_append(&job->channels) = (struct channel){
            .id = id, .from = from, .to = to, .newest_sent = NONE, .newest_taken = NONE};
    }
    return &job->channels.items[*index];
}

bool is_incomplete(const struct operation *operation)
{
    return operation->kind != OP_MESSAGE && operation->state < OP_COMPLETE;
}

bool read_together(const struct rank *rank, const struct rank *other)
{
    return rank->settled && *rank->reading && rank->reading == other->reading &&
           (other->settled || other->state != RANK_BLOCKED);
}
