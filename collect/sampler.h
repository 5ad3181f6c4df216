/* Reads a list of processes or cores through the worker, in one look or two. */
#ifndef MPIQ_CLI_SURVEY_H
#define MPIQ_CLI_SURVEY_H

#include "collect/collection.h"
#include "collect/rank_reader.h"

struct survey {
    struct gathering *gathering;
    VECTOR_OF(struct subject) subjects; /* none may be added once the worker has begun */
    struct looker looker;
    struct worker worker;
};

/* A new value for the `id` of records' `looks`. */
enum { LOOK_ID_SIZE = 20 };
void look_id_create(char id[LOOK_ID_SIZE]);

void survey_init(struct survey *survey, struct gathering *gathering);
void survey_deinit(struct survey *survey);

/* Adds an answer's members, or the reason for its absence, to the subject's record. */
void survey_look(struct survey *survey, enum look_kind kind, size_t index);

/* Delivers each subject's record. Fails only if the plugin cannot be loaded. */
bool survey_run(struct survey *survey, struct error *error);

#endif
