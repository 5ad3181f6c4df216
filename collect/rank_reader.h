/* What the worker does to one rank. */
#ifndef MPIQ_CLI_LOOK_H
#define MPIQ_CLI_LOOK_H

#include "collect/collect.h"
#include "collect/worker.h"

/* A live process, or a core. */
struct subject {
    pid_t pid;
    const char *core;
    int rank;       /* -1 until the plugin tells */
    json_t *record; /* who it is, and an `error` once it is known that it cannot be read */
};

/* Each answer is an object of record members, which may be only an `error`. */
enum look_kind {
    LOOK_IDENTITY, /* of a core */
    LOOK_PROGRESS, /* without stopping the rank */
    LOOK_FULL,
    LOOK_PLUGIN, /* at no rank: whether the chosen plugin loads */
};

/* The worker's context. Set the first three members and zero the rest. */
struct looker {
    const struct job_choice *choice;
    const struct gather_request *request;
    const struct subject *subjects; /* a task's index is into these */

    struct file_cache *files;
    struct plugin *plugin;
    char *plugin_path;
};

json_t *look(struct task task, void *looker);
void looker_finish(void *looker);

#endif
