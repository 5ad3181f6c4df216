#include "collect/sampler.h"

#include "collect/host_processes.h"
#include "collect/two_samples.h"
#include "debugger_shim/process/process.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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
                                      .in_process = collection->request->guard != NULL,
                                      .while_waiting = collection->request->while_waiting,
                                      .waiting_context = collection->request->context};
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

struct answer sampler_ask(struct sampler *sampler, enum task_kind kind, size_t index)
{
    struct error error;
    struct answer answer;
    sampler->reader.targets = sampler->targets.items;
    const struct rank_target *target = &sampler->targets.items[index];
    const struct rank_guard *guard =
        kind == TASK_PLUGIN ? NULL : sampler->collection->request->guard;
    if (guard && !guard->begin(target->pid, target->rank,
                               kind != TASK_PROGRESS && kind != TASK_WORLD, &error))
        return answer_of_failure(error.message);
    if (!worker_ask(&sampler->worker, (struct task){kind, (int)index}, &answer, &error))
        answer = answer_of_failure(error.message);
    if (guard)
        guard->end();
    if (kind == TASK_PLUGIN)
        return answer;
    /* What was read of a process while it was dying is not to be trusted. */
    if (!target->core && process_has_ended(target->pid) && target->rank >= 0) {
        answer_deinit(&answer);
        answer = answer_of_failure("the process has exited");
        answer.record->exited = true;
    }
    return answer;
}

void sampler_read(struct sampler *sampler, enum task_kind kind, size_t index)
{
    struct rank_target *target = &sampler->targets.items[index];
    if (target->record->error)
        return;
    struct answer answer = sampler_ask(sampler, kind, index);
    record_update(target->record, answer.record);
    free(target->result);
    target->result = answer.result;
}

/* A launcher's arguments may hold anything, so they are kept only where they are of use. */
static void add_launch_command(struct rank_record *record)
{
    pid_t launcher = (pid_t)number_or(record->launcher, 0);
    if (launcher && text_is_known(record->problem))
        record->command = host_process_arguments(launcher, &record->arena);
}

/* For people. No proof compares the clocks of two hosts. */
static void add_time(struct rank_record *record)
{
    char text[sizeof "2000-01-01T00:00:00Z"];
    struct tm now;
    if (gmtime_r(&(time_t){time(NULL)}, &now) && strftime(text, sizeof text, "%FT%TZ", &now))
        record->time = record_text(record, text);
}

static void deliver(struct sampler *sampler, size_t index)
{
    struct collection *collection = sampler->collection;
    struct rank_target *target = &sampler->targets.items[index];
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
    world_place_apply(&target->place, target->pid, record);
    if (sampler->annotate)
        sampler->annotate(record, sampler->context);
    add_launch_command(record);
    const struct rank_work *work = collection->request->work;
    if (target->result && collection_wants(collection, (int)record->rank.value))
        work->take_result(record, target->result, work->context);
    collection_add(collection, record);
}

static bool check_plugin_loads(struct sampler *sampler, struct error *error)
{
    struct answer answer = sampler_ask(sampler, TASK_PLUGIN, 0);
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
    struct pause *pause =
        request->two_samples && !sampler->targets.items[0].core ? sample_and_pause(sampler) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct rank_target *target = &sampler->targets.items[i];
        if (pause)
            sample_after_pause(pause, i);
        else
            sampler_read(sampler, TASK_FULL, i);
        if (!pause && request->parts & PART_EVIDENCE && !target->record->error)
            target->record->samples.presence = VALUE_UNKNOWN;
        if (!target->core && request->parts & PART_EVIDENCE)
            add_time(target->record);
        deliver(sampler, i);
    }
    pause_destroy(pause);
    return true;
}
