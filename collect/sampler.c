#include "collect/sampler.h"

#include "collect/host_processes.h"
#include "debugger_shim/process/activity.h"
#include "debugger_shim/process/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How much longer than --interval the pause may last for ranks that got no processor. */
static const double STARVATION_SECONDS = 5;

struct first_sample {
    struct address progress;
    struct activity activity;
    bool was_gone;
    bool ran;
};

void samples_id_create(char id[SAMPLES_ID_SIZE])
{
    unsigned long long number;
    if (getentropy(&number, sizeof number) != 0)
        number = (unsigned long long)(monotonic_seconds() * 1e9);
    snprintf(id, SAMPLES_ID_SIZE, "%016llx", number);
}

void sampler_init(struct sampler *sampler, struct collection *collection)
{
    const struct rank_work *work = collection->request->work;
    *sampler = (struct sampler){.collection = collection};
    sampler->reader =
        (struct rank_reader){.choice = collection->choice, .request = collection->request};
    sampler->worker = (struct worker){.perform = rank_reader_perform,
                                      .finish = rank_reader_finish,
                                      .context = &sampler->reader,
                                      .result_size = work ? work->result_size : 0,
                                      .timeout = collection->choice->rank_timeout,
                                      .in_process = collection->request->in_process};
}

void sampler_deinit(struct sampler *sampler)
{
    worker_stop(&sampler->worker);
    FOR_EACH_ITEM (target, sampler->targets) {
        record_destroy(target->record);
        free(target->result);
    }
    free(sampler->targets.items);
}

static struct answer ask(struct sampler *sampler, enum task_kind kind, size_t index)
{
    struct error error;
    struct answer answer;
    sampler->reader.targets = sampler->targets.items;
    if (!worker_ask(&sampler->worker, (struct task){kind, (int)index}, &answer, &error))
        return answer_of_failure(error.message);
    return answer;
}

static bool is_readable(const struct rank_target *target)
{
    return !target->record->error;
}

void sampler_read(struct sampler *sampler, enum task_kind kind, size_t index)
{
    struct rank_target *target = &sampler->targets.items[index];
    if (!is_readable(target))
        return;
    struct answer answer = ask(sampler, kind, index);
    /* What was read of a process while it was dying is not to be trusted. */
    if (!target->core && process_has_ended(target->pid) && target->rank >= 0) {
        answer_deinit(&answer);
        answer = answer_of_failure("the process has exited");
        answer.record->exited = true;
    }
    record_update(target->record, answer.record);
    free(target->result);
    target->result = answer.result;
}

/* Notes whether every thread has had its chance, and tells whether waiting longer could help. */
static bool still_starved(const struct rank_target *target, struct first_sample *first)
{
    if (first->ran || !is_readable(target))
        return false;
    struct activity now = {0};
    activity_sample(&now, target->pid);
    first->ran = now.threads.count && !now.stopped;
    bool alive = first->ran;
    for (size_t i = 0; i < now.threads.count; i++) {
        pid_t thread = now.threads.items[i].id;
        first->ran &= activity_ran_or_slept(&first->activity, &now, thread);
    }
    activity_deinit(&now);
    return alive && !first->ran && is_known(first->progress);
}

static void sleep_until(double moment)
{
    for (double left; (left = moment - monotonic_seconds()) > 0;)
        usleep(left > 0.5 ? 500000 : (useconds_t)(left * 1e6) + 1);
}

/* Activity counts only from the end of the last first sample: by then, whatever any rank had sent
 * before its own first sample was on its way. */
static void sample_first_and_pause(struct sampler *sampler, struct first_sample *firsts)
{
    struct rank_target *targets = sampler->targets.items;
    size_t count = sampler->targets.count;
    for (size_t i = 0; i < count; i++) {
        sampler_read(sampler, TASK_PROGRESS, i);
        firsts[i].progress = targets[i].record->progress;
        targets[i].record->progress = (struct address){0};
        firsts[i].was_gone = !is_readable(&targets[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (!firsts[i].was_gone)
            activity_sample(&firsts[i].activity, targets[i].pid);
    }
    double end = monotonic_seconds() + sampler->collection->choice->interval, moment = end;
    for (bool starved = true; starved && moment < end + STARVATION_SECONDS;) {
        sleep_until(moment);
        starved = false;
        for (size_t i = 0; i < count; i++)
            starved |= still_starved(&targets[i], &firsts[i]);
        moment = monotonic_seconds() + 0.02;
    }
}

static enum truth has_moved(const struct first_sample *first, const struct rank_record *record)
{
    if (!is_known(first->progress) || !is_known(record->progress))
        return WORD_UNKNOWN;
    return truth_of(first->progress.value != record->progress.value);
}

static void sample_again(struct sampler *sampler, size_t index, const struct first_sample *first,
                         const char *id)
{
    struct rank_target *target = &sampler->targets.items[index];
    struct rank_record *record = target->record;
    if (sampler->collection->request->spare_moving)
        sampler_read(sampler, TASK_PROGRESS, index);
    if (has_moved(first, record) != TRUTH_YES) {
        record->progress = (struct address){0};
        sampler_read(sampler, TASK_FULL, index);
    }
    bool stopped = record->samples.stopped == TRUTH_YES;
    if (is_readable(target))
        record->samples = (struct samples_record){.presence = VALUE_KNOWN,
                                                  .id = record_text(record, id),
                                                  .moved = has_moved(first, record),
                                                  .ran = truth_of(first->ran && !stopped),
                                                  .stopped = truth_of(stopped)};
    else if (first->was_gone && record->exited)
        record->samples =
            (struct samples_record){.presence = VALUE_KNOWN, .id = record_text(record, id)};
}

/* A launcher's arguments may hold anything, so they are kept only where they are of use. */
static void add_launch_command(struct rank_record *record)
{
    pid_t launcher = (pid_t)number_or(record->launcher, 0);
    if (launcher && text_is_known(record->problem))
        record->command = host_process_arguments(launcher, &record->arena);
}

static void deliver(struct collection *collection, struct rank_target *target)
{
    struct rank_record *record = target->record;
    target->record = NULL;
    int64_t rank = number_or(record->rank, -1), size = number_or(record->size, 0);
    if (rank >= RANK_LIMIT || size > RANK_LIMIT || size < 0 || (size && rank >= size)) {
        record->size = UNKNOWN_NUMBER;
        rank = target->rank;
    }
    if (rank < 0 && record->error) {
        char *message = target->core
                            ? xasprintf("cannot read %s: %s", target->core, record->error)
                            : xasprintf("cannot read pid %d: %s", target->pid, record->error);
        collection_lose(collection, message);
        free(message);
        record_destroy(record);
        return;
    }
    /* A process that no launcher has numbered is alone in its world. */
    record->rank = known_number(rank < 0 ? 0 : rank);
    add_launch_command(record);
    const struct rank_work *work = collection->request->work;
    if (target->result && collection_wants(collection, (int)record->rank.value))
        work->take_result(record, target->result, work->context);
    collection_add(collection, record);
}

static bool check_plugin_loads(struct sampler *sampler, struct error *error)
{
    struct answer answer = ask(sampler, TASK_PLUGIN, 0);
    bool loads = !answer.record->error || fail(error, "%s", answer.record->error);
    answer_deinit(&answer);
    return loads;
}

bool sampler_run(struct sampler *sampler, struct error *error)
{
    const struct collect_request *request = sampler->collection->request;
    size_t count = sampler->targets.count;
    if (!count)
        return true;
    if (!request->work && !check_plugin_loads(sampler, error))
        return false;
    bool two_samples = request->two_samples && !sampler->targets.items[0].core;
    struct first_sample *firsts = xcalloc(count, sizeof *firsts);
    char id[SAMPLES_ID_SIZE];
    samples_id_create(id);
    if (two_samples)
        sample_first_and_pause(sampler, firsts);

    for (size_t i = 0; i < count; i++) {
        struct rank_target *target = &sampler->targets.items[i];
        if (two_samples)
            sample_again(sampler, i, &firsts[i], id);
        else
            sampler_read(sampler, TASK_FULL, i);
        if (!two_samples && request->parts & PART_EVIDENCE && is_readable(target))
            target->record->samples.presence = VALUE_UNKNOWN;
        deliver(sampler->collection, target);
        activity_deinit(&firsts[i].activity);
    }
    free(firsts);
    return true;
}
