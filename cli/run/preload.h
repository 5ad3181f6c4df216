/* Picks the recorder for a command, and sees that it reaches the ranks. */
#ifndef MPIQ_CLI_RUN_PRELOAD_H
#define MPIQ_CLI_RUN_PRELOAD_H

#include "profiles/profile.h"
#include "support/error.h"
#include "support/memory.h"

/* From a value of --recorder; RECORDER_UNDECIDED for any other word. */
enum recorder recorder_named(const char *word);

/* Set `allows_attach`, and zero the rest, to begin. It owns its strings. */
struct launch {
    bool allows_attach;          /* see cli/run/allow_attach.c */
    VECTOR_OF(char *) words;     /* the last is NULL */
    VECTOR_OF(char *) variables; /* NAME=VALUE, to add to the environment */
};

bool launch_prepare(struct launch *launch, char *const *words, enum recorder recorder,
                    bool sync_sends, struct error *error);
void launch_deinit(struct launch *launch);

#endif
