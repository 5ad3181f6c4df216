#include "readers/model.h"

#include <stdarg.h>
#include <stdio.h>

struct model *model_create(const mqs_basic_callbacks *host)
{
    struct plugin_arena arena = {.host = host};
    struct model *model = plugin_arena_allocate(&arena, 1, sizeof *model);
    if (model) {
        model->arena = arena;
        model->references = 1;
        model->world_rank = model->world_size = MPIDBG_UNKNOWN;
    }
    return model;
}

void model_release(struct model *model)
{
    if (model && --model->references == 0) {
        struct plugin_arena arena = model->arena; /* the model itself lives in it */
        plugin_arena_deinit(&arena);
    }
}

void model_note_problem(struct model *model, enum problem problem, const char *reason)
{
    if (problem && !model->problem) {
        model->problem = problem;
        model->reason = reason ? reason : problem_text(problem);
    }
}

struct mpidbg_operation_t model_blank_operation(void)
{
    return (struct mpidbg_operation_t){
        .bytes = MPIDBG_UNKNOWN,
        .count = MPIDBG_UNKNOWN,
        .sequence = MPIDBG_UNKNOWN,
        .actual_bytes = MPIDBG_UNKNOWN,
        .state = MPIDBG_STATE_UNOBSERVED,
        .peer = MPIDBG_UNKNOWN,
        .world_peer = MPIDBG_UNKNOWN,
        .tag = MPIDBG_UNKNOWN,
        .actual_peer = MPIDBG_UNKNOWN,
        .actual_world_peer = MPIDBG_UNKNOWN,
        .actual_tag = MPIDBG_UNKNOWN,
    };
}

struct mpidbg_call_t model_blank_call(void)
{
    return (struct mpidbg_call_t){
        .thread = MPIDBG_UNKNOWN,
        .sequence = MPIDBG_UNKNOWN,
        .bytes = MPIDBG_UNKNOWN,
        .root = MPIDBG_UNKNOWN,
    };
}

struct model_comm *model_add_comm(struct model *model, mqs_taddr_t handle)
{
    struct model_comm *comm = list_append(&model->arena, &model->comms);
    if (comm) {
        comm->handle = handle;
        comm->fortran_handle = comm->rank = comm->size = MPIDBG_UNKNOWN;
        comm->collectives.started = MPIDBG_UNKNOWN;
        comm->collectives.in_progress = comm->collectives.root = MPIDBG_UNKNOWN;
    }
    return comm;
}

struct model_request *model_add_request(struct model *model, mqs_taddr_t handle)
{
    struct model_request *request = list_append(&model->arena, &model->requests);
    if (request) {
        request->handle = handle;
        request->fortran_handle = MPIDBG_UNKNOWN;
        request->operation = model_blank_operation();
        request->operation.request = handle;
    }
    return request;
}

struct model_errhandler *model_add_errhandler(struct model *model, mqs_taddr_t handle)
{
    struct model_errhandler *errhandler = list_append(&model->arena, &model->errhandlers);
    if (errhandler) {
        errhandler->handle = handle;
        errhandler->fortran_handle = MPIDBG_UNKNOWN;
    }
    return errhandler;
}

void model_add_predefined(struct model *model, enum mpidbg_object_kind_t kind, const char *name,
                          mqs_taddr_t handle)
{
    struct model_predefined *predefined = list_append(&model->arena, &model->predefined);
    if (predefined)
        *predefined = (struct model_predefined){kind, name, handle};
}

void model_add_pair(struct model *model, pair_list *pairs, const char *key, const char *format, ...)
{
    struct model_pair *pair = list_append(&model->arena, pairs);
    if (!pair)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(pair->value, sizeof pair->value, format, arguments);
    va_end(arguments);
    pair->key = key;
}

bool model_is_pending(const struct model_request *request)
{
    int not_the_programs = MPIDBG_REQUEST_INFO_PREDEFINED | MPIDBG_REQUEST_INFO_INTERNAL;
    return !(request->flags & not_the_programs) &&
           request->operation.state != MPIDBG_STATE_INACTIVE;
}

int model_world_rank(const struct model_comm *comm, int peer)
{
    bool is_inter = comm->flags & MPIDBG_COMM_INFO_INTERCOMM;
    const int_list *peers = is_inter ? &comm->remote_group : &comm->group;
    if (peer < 0)
        return peer;
    return (size_t)peer < peers->count ? peers->items[peer] : MPIDBG_UNKNOWN;
}

/* Context ids are agreed among a communicator's members only, so the halves of a split share one.
 * The lowest member tells those apart, and a digest of all tells a reused id from its former
 * owner, which some members may not have freed yet. A communicator of the whole world keeps its
 * plain context id. */
uint64_t model_comm_id(const struct model *model, const struct model_comm *comm, uint32_t context)
{
    const int_list *groups[] = {&comm->group, &comm->remote_group};
    uint64_t lowest = MODEL_MAX_RANKS - 1, digest = 0;
    int members = 0;
    for (int i = 0; i < 2; i++) {
        for (size_t j = 0; j < groups[i]->count; j++) {
            int rank = groups[i]->items[j];
            if (rank >= 0) {
                lowest = (uint64_t)rank < lowest ? (uint64_t)rank : lowest;
                digest += mpidbg_tag_digest(rank);
                members++;
            }
        }
    }
    if (members == model->world_size)
        return context;
    return (digest % 0x3fff + 1) << 48 | lowest << 24 | (context & 0xffffff);
}
