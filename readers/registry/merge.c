/* Joins the two models of a process as a whole: its flags, progress, calls and error handlers. */
#include "readers/registry/merge.h"

#include <string.h>

/* A recorded call's frame is at most this far above the MPI's own frames in the same thread. */
enum { STACK_REACH = 1 << 18 };

/* The MPI's waits, by the addresses that they have on their threads' stacks. */
struct own_waits {
    const struct mpidbg_call_t *calls;
    address_map by_stack;
};

/* What the MPI itself knows that the thread of a recorded call waits on, or NULL. */
static const struct mpidbg_call_t *own_wait(const struct own_waits *waits,
                                            const struct mpidbg_call_t *call)
{
    size_t low = 0, high = waits->by_stack.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (waits->by_stack.items[middle].address <= call->stack_address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct address_entry *below = low ? &waits->by_stack.items[low - 1] : NULL;
    return below && call->stack_address - below->address < STACK_REACH
               ? &waits->calls[below->position]
               : NULL;
}

/* An operation that the MPI lacks has ended or not yet begun. A wait for all still needs the rest,
 * whereas a wait for any may be about to return. */
static void translate_requests(const struct model *recorded, struct mpidbg_call_t *call)
{
    int kept = 0;
    for (int i = 0; i < call->num_requests; i++) {
        const struct model_request *request = model_find_request(recorded, call->requests[i]);
        if (request && request->handle)
            call->requests[kept++] = request->handle;
    }
    if (kept < call->num_requests && call->kind == MPIDBG_CALL_WAIT_ANY)
        kept = 0;
    call->num_requests = kept;
    if (kept == 0) {
        call->requests = NULL;
        call->kind = call->kind == MPIDBG_CALL_POLL ? MPIDBG_CALL_POLL : MPIDBG_CALL_OTHER;
    }
}

/* A recorded wait for any request is taken to list them all, so it may only get a whole list. */
static void add_own_wait(const struct model *own, struct mpidbg_call_t *call,
                         const struct mpidbg_call_t *wait)
{
    bool is_whole = own->flags & MPIDBG_PROCESS_INFO_SEES_ALL_REQUESTS;
    if (wait->kind != MPIDBG_CALL_WAIT_ALL && !(call->kind == MPIDBG_CALL_OTHER && is_whole))
        return;
    call->requests = wait->requests;
    call->num_requests = wait->num_requests;
    if (call->kind == MPIDBG_CALL_OTHER)
        call->kind = wait->kind;
}

static void merge_calls(struct model *own, struct model *recorded)
{
    if (recorded->calls.extent != EXTENT_WHOLE)
        return;
    struct own_waits waits = {.calls = own->calls.items};
    for (size_t i = 0; i < own->calls.count; i++)
        if (waits.calls[i].stack_address)
            address_map_add(&own->arena, &waits.by_stack, waits.calls[i].stack_address, i);
    address_map_seal(&waits.by_stack);
    for (size_t i = 0; i < recorded->calls.count; i++) {
        struct mpidbg_call_t *call = &recorded->calls.items[i];
        const struct mpidbg_call_t *wait = own_wait(&waits, call);
        call->comm = merged_comm_handle(recorded, call->comm);
        if (call->num_requests)
            translate_requests(recorded, call);
        else if (wait)
            add_own_wait(own, call, wait);
    }
    own->calls = recorded->calls;
    own->flags |= MPIDBG_PROCESS_INFO_SEES_CALLS;
}

/* The journals have come with their communicators, and still name others by the recorded handles.
 */
static void merge_journals(struct model *own, struct model *recorded)
{
    for (size_t c = 0; c < recorded->comms.count; c++) {
        const struct model_comm *comm = &recorded->comms.items[c];
        for (size_t j = 0; j < comm->journals.count; j++) {
            struct mpidbg_journal_t *journal = &comm->journals.items[j];
            journal->origin.comm = merged_comm_handle(recorded, journal->origin.comm);
            for (int i = 0; i < journal->num_calls; i++)
                journal->calls[i].peer_comm =
                    merged_comm_handle(recorded, journal->calls[i].peer_comm);
        }
    }
    own->freed_requests = recorded->freed_requests;
    for (size_t i = 0; i < own->freed_requests.count; i++) {
        struct mpidbg_call_t *origin = &own->freed_requests.items[i].origin;
        origin->comm = merged_comm_handle(recorded, origin->comm);
    }
}

/* The recorder knows the program's own function, where the MPI may have been given a relay. */
static void merge_errhandlers(struct model *own, const struct model *recorded)
{
    for (size_t i = 0; i < recorded->errhandlers.count; i++) {
        const struct model_errhandler *from = &recorded->errhandlers.items[i];
        struct model_errhandler *errhandler = model_find_errhandler(own, from->handle);
        if (errhandler || (errhandler = model_add_errhandler(own, from->handle)))
            *errhandler = *from;
    }
    if (own->errhandlers.extent < recorded->errhandlers.extent)
        own->errhandlers.extent = recorded->errhandlers.extent;
}

static void merge_predefined(struct model *own, const struct model *recorded)
{
    size_t own_count = own->predefined.count;
    for (size_t i = 0; i < recorded->predefined.count; i++) {
        const struct model_predefined *from = &recorded->predefined.items[i];
        size_t at = 0;
        while (at < own_count && strcmp(own->predefined.items[at].name, from->name) != 0)
            at++;
        if (at == own_count)
            model_add_predefined(own, from->kind, from->name, from->handle);
    }
}

static void add_process_facts(struct model *own, const struct model *recorded)
{
    /* The recorder has seen the calls on which these depend, and the MPI's reader infers them. */
    int exact = MPIDBG_PROCESS_INFO_FINALIZING | MPIDBG_PROCESS_INFO_THREAD_MULTIPLE;
    own->flags &= ~exact;
    own->flags |=
        recorded->flags & (exact | MPIDBG_PROCESS_INFO_UNMODELLED | MPIDBG_PROCESS_INFO_SEES_CALLS);
    model_note_problem(own, recorded->problem, recorded->reason);
    for (int kind = 0; kind < MODEL_OBJECT_KINDS; kind++)
        own->capabilities[kind] |= recorded->capabilities[kind];
    for (size_t i = 0; i < recorded->vendor.count; i++)
        model_add_pair(own, &own->vendor, recorded->vendor.items[i].key, "%s",
                       recorded->vendor.items[i].value);
    merge_predefined(own, recorded);
    merge_errhandlers(own, recorded);
    if (!own->has_progress && recorded->has_progress) {
        own->has_progress = true;
        own->flags |= MPIDBG_PROCESS_INFO_PROGRESS_PARTIAL;
    }
}

void model_add_recorded(struct model *own, struct model *recorded)
{
    plugin_arena_adopt(&own->arena, &recorded->arena);
    /* UNMODELLED says nothing against an MPI's own counters, so it comes with the recorder's. */
    own->flags |= recorded->flags & (MPIDBG_PROCESS_INFO_CHANGING | MPIDBG_PROCESS_INFO_FINALIZING |
                                     MPIDBG_PROCESS_INFO_THREAD_MULTIPLE);
    if (recorded->has_progress)
        own->progress += recorded->progress << 32 | recorded->progress >> 32;
    if (merge_adds_counters(own))
        add_process_facts(own, recorded);
    merge_comms(own, recorded);
    model_finish(own);
    merge_requests(own, recorded);
    merge_calls(own, recorded);
    merge_journals(own, recorded);
    model_finish(own);
}
