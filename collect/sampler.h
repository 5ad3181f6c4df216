/* Reads a list of processes or cores through the worker, in one sample or two. */
#ifndef MPIQ_COLLECT_SAMPLER_H
#define MPIQ_COLLECT_SAMPLER_H

#include "collect/collection.h"
#include "collect/rank_reader.h"

struct sampler {
    struct collection *collection;
    VECTOR_OF(struct rank_target) targets; /* none may be added once the worker has begun */
    struct rank_reader reader;
    struct worker worker;
    /* If it is set, it may add to each record that is about to be delivered. */
    void (*annotate)(struct rank_record *record, void *context);
    void *context;
};

/* A new value for the `id` of records' `samples`. */
enum { SAMPLES_ID_SIZE = 20 };
void samples_id_create(char id[SAMPLES_ID_SIZE]);

void sampler_init(struct sampler *sampler, struct collection *collection);
void sampler_deinit(struct sampler *sampler);

/* The worker's answer, or one whose record has only an `error`. */
struct answer sampler_ask(struct sampler *sampler, enum task_kind kind, size_t index);

/* Adds an answer's members, or the reason for its absence, to the target's record. */
void sampler_read(struct sampler *sampler, enum task_kind kind, size_t index);

/* Delivers each target's record. Fails only if the plugin cannot be loaded. */
bool sampler_run(struct sampler *sampler, struct error *error);

#endif
