#include "report/why_activity.h"

#include "diagnosis/text_builder.h"

#include <stdlib.h>

static void write_id(struct json_writer *writer, const char *key, int32_t id)
{
    if (id)
        json_write_integer(writer, key, id);
    else
        json_write_null(writer, key);
}

static void write_truth(struct json_writer *writer, const char *key, enum truth truth)
{
    if (truth == TRUTH_YES || truth == TRUTH_NO)
        json_write_bool(writer, key, truth == TRUTH_YES);
    else
        json_write_null(writer, key);
}

static void write_details(struct json_writer *writer, const struct rank_activity *activity)
{
    enum activity_kind kind = activity->kind;
    json_begin_object(writer, "activity_details");
    write_id(writer, "thread", activity->thread);
    if (kind == ACTIVITY_COMPUTING && is_known(activity->cpu_percent))
        json_write_integer(writer, "cpu_percent", activity->cpu_percent.value);
    else if (kind == ACTIVITY_COMPUTING)
        json_write_null(writer, "cpu_percent");
    if (activity->file || kind == ACTIVITY_READING || kind == ACTIVITY_WRITING ||
        kind == ACTIVITY_OPENING)
        json_write_text(writer, "file", activity->file);
    if (kind == ACTIVITY_WAITING_FOR_CHILD) {
        write_id(writer, "child", activity->child);
        json_write_text(writer, "program", activity->program);
    }
    if (activity->wants_mutex)
        write_id(writer, "holder", activity->other_thread);
    if (kind == ACTIVITY_CRASHED) {
        json_write_text(writer, "signal", activity->signal);
        json_write_text(writer, "function", activity->fault_function);
        json_write_text(writer, "location", activity->fault_location);
    }
    json_end_object(writer);
}

void why_write_activity(struct json_writer *writer, const struct diagnosis *diagnosis, int rank)
{
    const struct rank_activity *activity = diagnosis_activity(diagnosis, rank);
    bool is_known = activity->kind >= FIRST_WORD;
    if (activity->kind != WORD_ABSENT)
        json_write_text(writer, "activity", is_known ? activity_kind_word(activity->kind) : NULL);
    if (is_known && activity->kind != ACTIVITY_STOPPED)
        write_details(writer, activity);
    if (activity->has_exception) {
        json_begin_object(writer, "exception");
        json_write_text(writer, "type", activity->exception_type);
        json_write_text(writer, "message", activity->exception_message);
        json_end_object(writer);
    }
    if (diagnosis->samples) {
        struct rank_changes changes = diagnosis_changes(diagnosis, rank);
        json_begin_object(writer, "changed");
        write_truth(writer, "stack", changes.stack);
        write_truth(writer, "messages", changes.messages);
        json_end_object(writer);
    }
}

void why_write_samples(struct json_writer *writer, const struct diagnosis *diagnosis)
{
    if (!diagnosis->samples)
        return;
    json_begin_object(writer, "samples");
    json_write_integer(writer, "count", diagnosis->samples);
    json_write_integer(writer, "span_ms", (int64_t)(diagnosis->sampled_seconds * 1000));
    json_end_object(writer);
}

/* Ends the set. */
static void say_subject(struct words *words, const char *subject, struct rank_set *changed,
                        int unknown, int size)
{
    char *ranks = ranks_in_words(changed);
    if (changed->count)
        say(words, "%s changed on %s", subject, changed->count == size ? "every rank" : ranks);
    else if (unknown == size)
        say(words, "whether %s changed cannot be seen", subject);
    else
        say(words, "no %s changed%s", subject, unknown ? " where that can be seen" : "");
    free(ranks);
    rank_set_deinit(changed);
}

char *why_samples_words(const struct diagnosis *diagnosis)
{
    if (!diagnosis->samples)
        return NULL;
    struct rank_set stacks = {0}, messages = {0};
    int unknown_stacks = 0, unknown_messages = 0;
    for (int rank = 0; rank < diagnosis->size; rank++) {
        struct rank_changes changes = diagnosis_changes(diagnosis, rank);
        if (changes.stack == TRUTH_YES)
            rank_set_append(&stacks, rank);
        if (changes.messages == TRUTH_YES)
            rank_set_append(&messages, rank);
        unknown_stacks += changes.stack == WORD_UNKNOWN;
        unknown_messages += changes.messages == WORD_UNKNOWN;
    }
    struct words words = {0};
    say(&words, "Over %d samples in %.1f s, ", diagnosis->samples, diagnosis->sampled_seconds);
    say_subject(&words, "stacks", &stacks, unknown_stacks, diagnosis->size);
    say_text(&words, ", and ");
    say_subject(&words, "messages", &messages, unknown_messages, diagnosis->size);
    say_text(&words, ". The rest of this report is of the last sample.");
    return words_take(&words);
}

const char *why_running_words(const struct diagnosis *diagnosis)
{
    if (diagnosis_has_movement(diagnosis))
        return "Messages are moving.";
    return diagnosis_is_idle(diagnosis) ? "Nothing moved: every rank sleeps or waits outside MPI."
                                        : "No rank is blocked, and no message was seen to move.";
}
