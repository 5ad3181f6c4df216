/* Chooses the readers for a process. */
#include "readers/reader.h"

/* Readers of an MPI's own structures. The registry is apart: it may be there besides. */
static const struct reader *const native_readers[] = {&openmpi_reader, &mpich_reader};

static const struct reader *native_reader(const struct target *target)
{
    for (size_t i = 0; i < sizeof native_readers / sizeof *native_readers; i++)
        if (native_readers[i]->is_present(target))
            return native_readers[i];
    return NULL;
}

static const struct reader *records_reader(const struct target *target)
{
    return registry_reader.is_present(target) ? &registry_reader : NULL;
}

bool has_known_runtime(const struct host *host)
{
    const struct target symbols_only = {.host = host};
    return native_reader(&symbols_only) || records_reader(&symbols_only);
}

/* A model that lacks parts because an allocation failed would pass them off as absent. */
static struct model *finished(struct model *model, const struct target *target)
{
    if (model)
        model_finish(model);
    if (model && !model->arena.exhausted && !target->scratch.exhausted)
        return model;
    model_release(model);
    return NULL;
}

static struct model *read_with(const struct reader *reader, struct target *target, enum depth depth,
                               unsigned kinds)
{
    struct model *model = model_create(target->host->basic);
    if (model) {
        model->wanted_kinds = kinds;
        reader->read(target, depth, model);
    }
    return finished(model, target);
}

/* The MPI's own queues are the better evidence, and the records add to them. Where they cannot be
 * seen, the records stand alone. */
static struct model *read_with_both(const struct reader *native, const struct reader *records,
                                    struct target *target, enum depth depth, unsigned kinds)
{
    struct model *own = read_with(native, target, depth, kinds);
    struct model *recorded = own ? read_with(records, target, depth, kinds) : NULL;
    if (!recorded) {
        model_release(own);
        return NULL;
    }
    bool is_running = recorded->phase == MPIDBG_PHASE_INITIALIZED;
    bool has_queues = own->flags & MPIDBG_PROCESS_INFO_SEES_MATCHING ||
                      (depth == DEPTH_SUMMARY && !own->problem && is_running) ||
                      (own->flags & MPIDBG_PROCESS_INFO_SEES_QUEUES && !own->problem && is_running);
    if (is_running && kinds)
        model_join_objects(own, recorded);
    if (recorded->phase >= MPIDBG_PHASE_INITIALIZED && !has_queues) {
        if (!kinds) {
            model_release(own);
            return recorded;
        }
        plugin_arena_adopt(&recorded->arena, &own->arena);
        return finished(recorded, target);
    }
    if (is_running)
        model_add_recorded(own, recorded);
    else
        model_release(recorded);
    return finished(own, target);
}

static struct model *only_problem(const struct target *target, enum problem problem)
{
    struct model *model = model_create(target->host->basic);
    if (model)
        model_note_problem(model, problem, NULL);
    return finished(model, target);
}

static struct model *read_with_any(const struct host *host, enum depth depth, unsigned kinds)
{
    struct target target;
    enum problem problem = target_init(&target, host);
    const struct reader *native = native_reader(&target), *records = records_reader(&target);
    struct model *model;
    if (problem || (!native && !records))
        model = only_problem(&target, problem ? problem : PROBLEM_NO_RUNTIME);
    else if (native && records)
        model = read_with_both(native, records, &target, depth, kinds);
    else
        model = read_with(native ? native : records, &target, depth, kinds);
    target_deinit(&target);
    return model;
}

struct model *read_process(const struct host *host, enum depth depth)
{
    return read_with_any(host, depth, 0);
}

struct model *read_process_with_kinds(const struct host *host, unsigned kinds)
{
    unsigned on_demand = (1U << MODEL_OBJECT_KINDS) - (1U << MPIDBG_OBJECT_WINDOW);
    if (kinds & 1U << MPIDBG_OBJECT_FILE)
        kinds |= 1U << MPIDBG_OBJECT_DATATYPE; /* for their views */
    return read_with_any(host, DEPTH_ALL, kinds & on_demand);
}

struct model *read_progress(const struct host *host)
{
    struct target target;
    struct model *model = NULL;
    if (!target_init(&target, host) && records_reader(&target))
        model = read_with(&registry_reader, &target, DEPTH_SUMMARY, 0);
    target_deinit(&target);
    if (model && model->phase == MPIDBG_PHASE_INITIALIZED && !model->problem)
        return model;
    model_release(model);
    return read_process(host, DEPTH_ALL);
}

enum problem read_unlisted(const struct host *host, enum mpidbg_object_kind_t kind,
                           mqs_taddr_t handle, struct model *model)
{
    struct target target;
    enum problem problem = target_init(&target, host);
    const struct reader *native = native_reader(&target);
    if (!problem && native && kind == MPIDBG_OBJECT_REQUEST && native->read_request) {
        native->read_request(&target, handle, model);
        model_finish(model);
    } else if (!problem && native && is_on_demand(kind) && native->read_object) {
        problem = native->read_object(&target, kind, handle, model);
        model_finish(model);
    }
    if (target.scratch.exhausted || model->arena.exhausted)
        problem = PROBLEM_NO_MEMORY;
    target_deinit(&target);
    return problem;
}

enum problem read_status(const struct host *host, mqs_taddr_t address,
                         struct mpidbg_status_t *status)
{
    struct target target;
    enum problem problem = target_init(&target, host);
    if (!problem) {
        const struct reader *native = native_reader(&target), *records = records_reader(&target);
        problem = native ? native->read_status(&target, address, status) : PROBLEM_NO_RUNTIME;
        if (records && (problem == PROBLEM_NO_RUNTIME || problem == PROBLEM_UNKNOWN_BUILD))
            problem = records->read_status(&target, address, status);
    }
    if (target.scratch.exhausted)
        problem = PROBLEM_NO_MEMORY;
    target_deinit(&target);
    return problem;
}
