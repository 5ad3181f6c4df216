/* What the worker does to one rank. */
#ifndef MPIQ_COLLECT_RANK_READER_H
#define MPIQ_COLLECT_RANK_READER_H

#include "collect/collect.h"
#include "collect/worker.h"

/* A live process, or a core. */
struct rank_target {
    pid_t pid;
    const char *core;
    int rank; /* -1 until the plugin tells */
    /* Who it is, and an `error` once it is known that it cannot be read. */
    struct rank_record *record;
    void *result; /* of the request's work, or NULL */
};

enum task_kind {
    TASK_IDENTITY, /* of a core */
    TASK_PROGRESS, /* without stopping the rank */
    TASK_FULL,
    TASK_PLUGIN, /* of no rank: whether the chosen plugin loads */
};

/* The worker's context. Set the first three members and zero the rest. */
struct rank_reader {
    const struct job_choice *choice;
    const struct collect_request *request;
    const struct rank_target *targets; /* a task's index is into these */

    struct file_cache *files;
    struct plugin *plugin;
    char *plugin_path;
};

/* The worker's two functions. A task that fails has an answer all the same. */
struct answer rank_reader_perform(struct task task, void *context);
void rank_reader_finish(void *context);

/* An answer whose record has only this `error`. */
struct answer answer_of_failure(const char *message);

#endif
