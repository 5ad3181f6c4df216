#include "collect/sampler.h"

#include "debugger_shim/process/activity.h"
#include "debugger_shim/process/process.h"
#include "snapshot/record.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How much longer than --interval the pause may last for ranks that got no processor. */
static const double STARVATION_SECONDS = 5;

struct first_look {
    json_t *progress;
    struct activity activity;
    bool was_gone;
    bool ran;
};

void look_id_create(char id[LOOK_ID_SIZE])
{
    unsigned long long number;
    if (getentropy(&number, sizeof number) != 0)
        number = (unsigned long long)(monotonic_seconds() * 1e9);
    snprintf(id, LOOK_ID_SIZE, "%016llx", number);
}

void survey_init(struct survey *survey, struct gathering *gathering)
{
    *survey = (struct survey){.gathering = gathering};
    survey->looker = (struct looker){.choice = gathering->choice, .request = gathering->request};
    survey->worker = (struct worker){.perform = look,
                                     .finish = looker_finish,
                                     .context = &survey->looker,
                                     .timeout = gathering->choice->rank_timeout,
                                     .in_process = gathering->request->in_process};
}

void survey_deinit(struct survey *survey)
{
    worker_stop(&survey->worker);
    for (size_t i = 0; i < survey->subjects.count; i++)
        json_decref(survey->subjects.items[i].record);
    free(survey->subjects.items);
}

static json_t *ask(struct survey *survey, enum look_kind kind, size_t index)
{
    struct error error;
    survey->looker.subjects = survey->subjects.items;
    json_t *answer = worker_ask(&survey->worker, (struct task){kind, (int)index}, &error);
    return answer ? answer : json_pack("{so}", "error", text_json(error.message));
}

static bool is_readable(const struct subject *subject)
{
    return !json_object_get(subject->record, "error");
}

void survey_look(struct survey *survey, enum look_kind kind, size_t index)
{
    struct subject *subject = &survey->subjects.items[index];
    if (!is_readable(subject))
        return;
    json_t *answer = ask(survey, kind, index);
    /* What was read of a process while it was dying is not to be trusted. */
    if (!subject->core && process_has_ended(subject->pid) && subject->rank >= 0) {
        json_decref(answer);
        answer = json_pack("{ss sb}", "error", "the process has exited", "exited", true);
    }
    json_object_update_new(subject->record, answer);
}

static json_t *take_progress(struct subject *subject)
{
    json_t *progress = json_incref(json_object_get(subject->record, "progress"));
    json_object_del(subject->record, "progress");
    return progress;
}

/* Notes whether every thread has had its chance, and tells whether waiting longer could help. */
static bool still_starved(const struct subject *subject, struct first_look *first)
{
    if (first->ran || !is_readable(subject))
        return false;
    struct activity now = {0};
    activity_sample(&now, subject->pid);
    first->ran = now.threads.count && !now.stopped;
    bool alive = first->ran;
    for (size_t i = 0; i < now.threads.count; i++) {
        pid_t thread = now.threads.items[i].id;
        first->ran &= activity_ran_or_slept(&first->activity, &now, thread);
    }
    activity_deinit(&now);
    return alive && !first->ran && first->progress;
}

static void sleep_until(double moment)
{
    for (double left; (left = moment - monotonic_seconds()) > 0;)
        usleep(left > 0.5 ? 500000 : (useconds_t)(left * 1e6) + 1);
}

/* Activity counts only from the end of the last first look: by then, whatever any rank had sent
 * before its own first look was on its way. */
static void look_first_and_pause(struct survey *survey, struct first_look *firsts)
{
    struct subject *subjects = survey->subjects.items;
    size_t count = survey->subjects.count;
    for (size_t i = 0; i < count; i++) {
        survey_look(survey, LOOK_PROGRESS, i);
        firsts[i].progress = take_progress(&subjects[i]);
        firsts[i].was_gone = !is_readable(&subjects[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!firsts[i].was_gone)
            activity_sample(&firsts[i].activity, subjects[i].pid);
    }
    double end = monotonic_seconds() + survey->gathering->choice->interval, moment = end;
    for (bool starved = true; starved && moment < end + STARVATION_SECONDS;) {
        sleep_until(moment);
        starved = false;
        for (size_t i = 0; i < count; i++)
            starved |= still_starved(&subjects[i], &firsts[i]);
        moment = monotonic_seconds() + 0.02;
    }
}

static json_t *has_moved(const struct first_look *first, const json_t *record)
{
    const json_t *progress = json_object_get(record, "progress");
    if (!first->progress || !json_is_string(progress))
        return json_null();
    return json_boolean(!json_equal(first->progress, progress));
}

static void look_again(struct survey *survey, size_t index, const struct first_look *first,
                       const char *id)
{
    struct subject *subject = &survey->subjects.items[index];
    json_t *record = subject->record;
    if (survey->gathering->request->spare_moving)
        survey_look(survey, LOOK_PROGRESS, index);
    if (!json_is_true(has_moved(first, record))) {
        json_object_del(record, "progress");
        survey_look(survey, LOOK_FULL, index);
    }
    bool stopped = member_flag(json_object_get(record, "looks"), "stopped");
    if (is_readable(subject))
        json_object_set_new(record, "looks",
                            json_pack("{ss so sb sb}", "id", id, "moved", has_moved(first, record),
                                      "ran", first->ran && !stopped, "stopped", stopped));
    else if (first->was_gone && member_flag(record, "exited"))
        json_object_set_new(record, "looks", json_pack("{ss}", "id", id));
}

/* A launcher's arguments may hold anything, so they are kept only where they are of use. */
static void add_launch_command(json_t *record)
{
    pid_t launcher = (pid_t)member_integer(record, "launcher", 0);
    if (launcher && json_is_string(json_object_get(record, "problem")))
        json_object_set_new(record, "command", host_process_arguments(launcher));
}

static void deliver(struct survey *survey, struct subject *subject)
{
    json_t *record = subject->record;
    int64_t rank = member_integer(record, "rank", -1), size = member_integer(record, "size", 0);
    if (rank >= RANK_LIMIT || size > RANK_LIMIT || size < 0 || (size && rank >= size)) {
        json_object_set_new(record, "size", json_null());
        rank = subject->rank;
    }
    if (rank < 0 && !is_readable(subject)) {
        const char *cause = member_text(record, "error");
        char *message = subject->core ? xasprintf("cannot read %s: %s", subject->core, cause)
                                      : xasprintf("cannot read pid %d: %s", subject->pid, cause);
        gathering_lose(survey->gathering, message);
        free(message);
    } else {
        /* A process that no launcher has numbered is alone in its world. */
        json_object_set_new(record, "rank", json_integer(rank < 0 ? 0 : rank));
        add_launch_command(record);
        gathering_add(survey->gathering, record);
    }
    json_decref(record);
    subject->record = NULL;
}

static bool check_plugin_loads(struct survey *survey, struct error *error)
{
    json_t *answer = ask(survey, LOOK_PLUGIN, 0);
    bool loads =
        !json_object_get(answer, "error") || fail(error, "%s", member_text(answer, "error"));
    json_decref(answer);
    return loads;
}

bool survey_run(struct survey *survey, struct error *error)
{
    const struct gather_request *request = survey->gathering->request;
    size_t count = survey->subjects.count;
    if (!count)
        return true;
    if (!request->work && !check_plugin_loads(survey, error))
        return false;
    bool two_looks = request->two_looks && !survey->subjects.items[0].core;
    struct first_look *firsts = xcalloc(count, sizeof *firsts);
    char id[LOOK_ID_SIZE];
    look_id_create(id);
    if (two_looks)
        look_first_and_pause(survey, firsts);

    for (size_t i = 0; i < count; i++) {
        struct subject *subject = &survey->subjects.items[i];
        if (two_looks)
            look_again(survey, i, &firsts[i], id);
        else
            survey_look(survey, LOOK_FULL, i);
        if (!two_looks && request->parts & PART_EVIDENCE && is_readable(subject))
            json_object_set_new(subject->record, "looks", json_null());
        deliver(survey, subject);
        json_decref(firsts[i].progress);
        activity_deinit(&firsts[i].activity);
    }
    free(firsts);
    return true;
}
