#include "diagnosis/activity_words.h"

#include <stdlib.h>
#include <string.h>

/* The kernel's names for what is no file have a number, which tells a person nothing. */
static const char *file_in_words(const char *file, bool is_exact)
{
    static const char anonymous[] = "anon_inode:";
    if (!file)
        return "a file";
    if (!strncmp(file, "pipe:[", strlen("pipe:[")))
        return "a pipe";
    if (!strncmp(file, "socket:[", strlen("socket:[")))
        return "a socket";
    if (!strncmp(file, anonymous, strlen(anonymous)))
        return "a descriptor for events";
    return is_exact || !strncmp(file, "standard ", strlen("standard ")) ? file : "a file";
}

static void say_lock(struct words *words, const struct rank_activity *activity, bool is_exact)
{
    if (activity->file)
        say(words, "waiting for a lock on %s", file_in_words(activity->file, is_exact));
    else
        say_text(words, activity->wants_mutex ? "waiting for a mutex" : "waiting for a lock");
    if (activity->other_thread && activity->other_thread == activity->thread)
        say_text(words, " that the same thread holds");
    else if (activity->other_thread && is_exact)
        say(words, " that thread %d holds", activity->other_thread);
}

void say_activity(struct words *words, const char *lead, const struct rank_activity *activity,
                  bool is_exact)
{
    if (activity->kind < FIRST_WORD || activity->kind == ACTIVITY_STOPPED)
        return;
    say_text(words, lead);
    switch (activity->kind) {
    case ACTIVITY_READING:
    case ACTIVITY_WRITING:
    case ACTIVITY_OPENING:
        say(words, "%s%s %s", activity_kind_word(activity->kind),
            activity->kind == ACTIVITY_WRITING ? " to" : "",
            file_in_words(activity->file, is_exact));
        break;
    case ACTIVITY_WAITING_FOR_CHILD:
        say_text(words, "waiting for a child process");
        if (activity->program && activity->child && is_exact)
            say(words, " (%s, pid %d)", activity->program, activity->child);
        break;
    case ACTIVITY_WAITING_FOR_LOCK:
        say_lock(words, activity, is_exact);
        break;
    case ACTIVITY_WAITING_FOR_THREAD:
        say_text(words, "waiting for a thread to end");
        break;
    case ACTIVITY_WAITING_IN_OPENMP:
        say_text(words, "waiting for other OpenMP threads");
        break;
    case ACTIVITY_WAITING:
        say_text(words, "waiting for an event");
        break;
    case ACTIVITY_CRASHED:
        say(words, "crashed with %s", activity->signal ? activity->signal : "a fatal signal");
        break;
    default:
        say_text(words, activity_kind_word(activity->kind));
    }
}

void say_changes(struct words *words, const struct rank *rank)
{
    struct rank_changes changes = rank->changes;
    if (changes.stack == WORD_ABSENT || rank->state == RANK_EXITED)
        return;
    say(words, " [stack %s, %s]",
        changes.stack == TRUTH_YES  ? "changed"
        : changes.stack == TRUTH_NO ? "unchanged"
                                    : "unknown",
        changes.messages == TRUTH_YES  ? "messages changed"
        : changes.messages == TRUTH_NO ? "messages unchanged"
                                       : "messages unknown");
}

void say_processor_share(struct words *words, const struct job *job, const struct rank_set *group)
{
    int *ranks = rank_set_expand(group);
    int64_t least = INT64_MAX, most = -1;
    for (int i = 0; i < group->count; i++) {
        const struct rank_activity *activity = &rank_at(job, ranks[i])->activity;
        int64_t percent = number_or(activity->cpu_percent, -1);
        if (activity->kind != ACTIVITY_COMPUTING || percent < 0)
            continue;
        least = percent < least ? percent : least;
        most = percent > most ? percent : most;
    }
    free(ranks);
    if (most >= 0 && least < most)
        say(words, " (%d%% to %d%% of a processor)", (int)least, (int)most);
    else if (most >= 0)
        say(words, " (%d%% of a processor)", (int)most);
}
