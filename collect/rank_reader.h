/* What the worker does to one rank. */
#ifndef MPIQ_COLLECT_RANK_READER_H
#define MPIQ_COLLECT_RANK_READER_H

#include "collect/collect.h"
#include "collect/variable_reader.h"
#include "collect/worker.h"
#include "collect/worlds.h"

/* A live process, or a core. */
struct rank_target {
    pid_t pid;
    const char *core;
    int rank; /* in its own job; -1 until the plugin tells */
    struct world_place place;
    /* Who it is, and an `error` once it is known that it cannot be read. */
    struct rank_record *record;
    void *result; /* of the request's work, or NULL */
};

enum task_kind {
    TASK_IDENTITY, /* of a core */
    TASK_WORLD,    /* the rank and size that its MPI has, without stopping it */
    TASK_PROGRESS, /* without stopping the rank */
    /* Stops it once, to begin the watch of collect/steadiness.h. From then on, the answers to the
     * tasks above and below have `samples.steady`, and `samples.moved` if a call has returned. */
    TASK_WATCH,
    TASK_FULL,
    TASK_PLUGIN, /* of no rank: whether the chosen plugin loads */
};

/* What is kept of a watched rank from one task to the next. */
struct open_rank {
    struct process *process;
    struct steadiness *steadiness;
    bool has_counter;
};

/* The worker's context. Set the first three members and zero the rest. */
struct rank_reader {
    const struct job_choice *choice;
    const struct collect_request *request;
    const struct rank_target *targets; /* a task's index is into these */

    struct file_cache *files;
    struct call_sites *call_sites;
    struct variable_reader variables;
    struct plugin *plugin;
    char *plugin_path;
    char *preloaded_plugin_path; /* of the one that was loaded while the worker was root */
    bool has_left_root;
    VECTOR_OF(struct open_rank) open_ranks; /* by a task's index */
};

/* The worker's two functions. A task that fails has an answer all the same. */
struct answer rank_reader_perform(struct task task, void *context);
void rank_reader_finish(void *context);

/* An answer whose record has only this `error`. */
struct answer answer_of_failure(const char *message);

#endif
