/* The registry reader: the process as a whole, its predefined handles and its error handlers. */
#include "readers/registry/reading.h"

#include <string.h>

enum { MAX_PREDEFINED = 1024 };

static bool is_present(const struct target *target)
{
    return target_symbol(target, "mpiq_registry") != 0;
}

static void read_summary(struct reading *reading)
{
    struct model *model = reading->model;
    struct view *root = &reading->root;
    const struct registry_layout *layout = &reading->layout;
    view_text(root, layout->registry.runtime, sizeof model->runtime, model->runtime,
              sizeof model->runtime);
    unsigned phase = view_int(root, layout->registry.phase);
    model->phase = phase <= MPIDBG_PHASE_FINALIZED ? phase : MPIDBG_PHASE_UNKNOWN;
    model->flags = view_int(root, layout->registry.flags);
    if (view_int(root, layout->registry.changing))
        model->flags |= MPIDBG_PROCESS_INFO_CHANGING;
    int rank = view_int(root, layout->registry.world_rank);
    int size = view_int(root, layout->registry.world_size);
    if (rank >= 0 && rank < size && size <= MODEL_MAX_RANKS) {
        model->world_rank = rank;
        model->world_size = size;
    }
    model->progress = view_unsigned(root, layout->registry.progress, 8);
    model->has_progress = !root->error;
    for (int kind = 0; kind <= MPIDBG_OBJECT_ERRHANDLER; kind++)
        model->capabilities[kind] = view_int(root, layout->registry.capabilities + 4 * kind);
    registry_read_vendor(reading, root, layout->registry.vendor, &model->vendor);
}

static void add_null(struct model *model, const struct model_predefined *null, int fortran_handle)
{
    if (null->kind == MPIDBG_OBJECT_COMM) {
        struct model_comm *comm = model_add_comm(model, null->handle);
        if (!comm)
            return;
        comm->flags = MPIDBG_COMM_INFO_PREDEFINED | MPIDBG_COMM_INFO_COMM_NULL;
        comm->fortran_handle = fortran_handle;
        memcpy(comm->name, null->name, strlen(null->name) + 1);
    } else if (null->kind == MPIDBG_OBJECT_REQUEST) {
        struct model_request *request = model_add_request(model, null->handle);
        if (!request)
            return;
        request->flags = MPIDBG_REQUEST_INFO_PREDEFINED | MPIDBG_REQUEST_INFO_REQUEST_NULL;
        request->fortran_handle = fortran_handle;
        request->kind = MPIDBG_REQUEST_NONE;
        request->operation.state = MPIDBG_STATE_INACTIVE;
    } else if (null->kind == MPIDBG_OBJECT_ERRHANDLER) {
        struct model_errhandler *errhandler = model_add_errhandler(model, null->handle);
        if (!errhandler)
            return;
        errhandler->flags = MPIDBG_ERRH_INFO_PREDEFINED;
        errhandler->fortran_handle = fortran_handle;
        errhandler->is_null = true;
        memcpy(errhandler->name, null->name, strlen(null->name) + 1);
    }
}

static void read_predefined(struct reading *reading)
{
    const struct registry_layout *layout = &reading->layout;
    struct model *model = reading->model;
    int count = view_int(&reading->root, layout->registry.predefined_count);
    model->predefined.extent = EXTENT_WHOLE;
    if (count == 0)
        return;
    struct view table =
        view_array(reading->target, view_pointer(&reading->root, layout->registry.predefined),
                   count <= MAX_PREDEFINED ? count : -1, layout->predefined.record_size);
    for (int i = 0; i < count && !table.error; i++) {
        int at = i * layout->predefined.record_size;
        struct model_predefined entry = {
            .kind = view_int(&table, at + layout->predefined.kind),
            .name = registry_name(reading, &table, at + layout->predefined.name),
            .handle = view_unsigned(&table, at + layout->predefined.handle, 8),
        };
        if (!entry.name || (unsigned)entry.kind > MPIDBG_OBJECT_FILE) {
            registry_damage(reading, &model->predefined.extent);
            continue;
        }
        model_add_predefined(model, entry.kind, entry.name, entry.handle);
        const char *ending = strrchr(entry.name, '_');
        if (ending && strcmp(ending, "_NULL") == 0)
            add_null(model, &entry, view_int(&table, at + layout->predefined.fortran_handle));
    }
    if (!registry_check(reading, &table))
        model->predefined.extent = EXTENT_PARTIAL;
}

static void read_errhandlers(struct reading *reading)
{
    const struct registry_layout *layout = &reading->layout;
    struct model *model = reading->model;
    view_list records = registry_list(reading, &reading->root, layout->registry.errhandlers,
                                      layout->errhandler.record_size);
    model->errhandlers.extent = records.extent;
    for (size_t i = 0; i < records.count; i++) {
        struct view *record = &records.items[i];
        struct model_errhandler *errhandler =
            model_add_errhandler(model, view_unsigned(record, layout->errhandler.handle, 8));
        if (!errhandler)
            return;
        errhandler->fortran_handle = view_int(record, layout->errhandler.fortran_handle);
        errhandler->flags = view_int(record, layout->errhandler.flags);
        errhandler->callback = view_unsigned(record, layout->errhandler.callback, 8);
        registry_text(reading, record, layout->errhandler.name, errhandler->name,
                      sizeof errhandler->name);
        registry_read_vendor(reading, record, layout->errhandler.vendor, &errhandler->vendor);
        if (!registry_check(reading, record)) {
            model->errhandlers.count--;
            model->errhandlers.extent = EXTENT_PARTIAL;
        }
    }
}

/* Why a sound registry has no objects to show, if it has none. */
static enum problem phase_problem(const struct model *model)
{
    switch (model->phase) {
    case MPIDBG_PHASE_INITIALIZED:
        return PROBLEM_NONE;
    case MPIDBG_PHASE_UNINITIALIZED:
        return PROBLEM_UNINITIALIZED;
    case MPIDBG_PHASE_FINALIZED:
        return PROBLEM_FINALIZED;
    default:
        return PROBLEM_DAMAGED;
    }
}

static void read_registry(struct target *target, enum depth depth, struct model *model)
{
    struct reading reading = {.target = target, .model = model, .depth = depth};
    const char *reason = NULL;
    enum problem problem = registry_open(&reading, &reason);
    if (!problem && view_int(&reading.root, reading.layout.registry.foreign)) {
        problem = PROBLEM_NO_RUNTIME;
        reason = "the recorder in this process cannot follow its MPI, and said why when the job "
                 "started; relaunch the job under `mpiq run`, which picks the right recorder";
    }
    if (!problem) {
        read_summary(&reading);
        problem = reading.root.error ? reading.root.error : phase_problem(model);
    }
    if (problem)
        model_note_problem(model, problem, reason);
    /* Counters that outlive MPI_Finalize show whether the rank's last messages have arrived. */
    if (problem &&
        !(problem == PROBLEM_FINALIZED &&
          view_pointer(&reading.root, reading.layout.registry.comms + reading.layout.list.first)))
        return;
    read_predefined(&reading);
    if (depth == DEPTH_SUMMARY)
        registry_read_calls(&reading);
    if (depth <= DEPTH_PROCESS)
        return;
    model->requests.extent = EXTENT_WHOLE;
    registry_read_comms(&reading);
    if (depth == DEPTH_QUEUES) {
        model->requests.extent = EXTENT_UNKNOWN;
        return;
    }
    registry_read_other_requests(&reading);
    registry_read_freed_requests(&reading);
    read_errhandlers(&reading);
    registry_read_calls(&reading);
    if (model->wanted_kinds && !problem)
        registry_read_catalog(&reading);
}

const struct reader registry_reader = {
    .is_present = is_present, .read = read_registry, .read_status = registry_read_status};
