#include "debugger_shim/arguments/calls_around.h"

#include "debugger_shim/elf/control_flow.h"
#include "debugger_shim/elf/unwind_table.h"
#include "debugger_shim/stacks/user_code.h"
#include "mpi_functions/call_types.h"

#include <stdlib.h>
#include <string.h>

/* These keep the cost small for a program of any size. */
enum { FRAME_LIMIT = 16, CALL_LIMIT = 64, EARLIER_LIMIT = 8 };
enum { SEPARATE_CALL_LIMIT = 40, DECODED_BYTES_LIMIT = 256 << 10 };
enum { FOLLOWED_BYTES_LIMIT = 32 << 10, SWEEP_LIMIT = 64 };

/* ---- Which instructions of one function come earlier or later ---- */

enum { REACHED = 1, ON_WAY_IN = 2, REACHED_IN_TURN = 4, LEADS_BACK = 8, AVOIDED = 16 };

struct walk {
    const struct function_flow *flow;
    unsigned char *marks;
    size_t *queue, *came_from, queued;
};

/* Marks what `from` leads to, breadth first, without passing instructions that have the mark
 * `avoided`. It leaves them in the queue, the nearest first. */
static void spread(struct walk *walk, size_t from, unsigned mark, unsigned avoided)
{
    walk->queued = 0;
    for (size_t done = 0;; from = walk->queue[done++]) {
        const struct successors *after = &walk->flow->successors[from];
        const size_t targets[] = {after->next, after->jump};
        for (size_t i = 0; i < COUNT_OF(targets); i++) {
            if (targets[i] < walk->flow->steps.count &&
                !(walk->marks[targets[i]] & (mark | avoided))) {
                walk->marks[targets[i]] |= mark;
                walk->came_from[targets[i]] = from;
                walk->queue[walk->queued++] = targets[i];
            }
        }
        if (done == walk->queued)
            return;
    }
}

static void clear_mark(struct walk *walk, unsigned mark)
{
    for (size_t i = 0; i < walk->flow->steps.count; i++)
        walk->marks[i] &= ~mark;
}

/* Whether every way from the function's entry to `start` passes `index`. */
static bool is_unavoidable(struct walk *walk, size_t index, size_t start)
{
    walk->marks[index] |= AVOIDED;
    spread(walk, 0, REACHED, AVOIDED);
    bool is_reached = walk->marks[start] & REACHED;
    clear_mark(walk, REACHED | AVOIDED);
    return !is_reached;
}

/* Marks one way from the function's entry to `start`. The head of every loop around `start` lies on
 * it, so what can be reached only across it belongs to a later turn. */
static void mark_way_in(struct walk *walk, size_t start)
{
    spread(walk, 0, REACHED, 0);
    for (size_t i = start; i > 0 && walk->marks[i] & REACHED; i = walk->came_from[i])
        walk->marks[i] |= ON_WAY_IN;
    clear_mark(walk, REACHED);
    walk->marks[0] |= ON_WAY_IN;
}

static void mark_ways_back(struct walk *walk, size_t start)
{
    bool changed = true;
    walk->marks[start] |= LEADS_BACK;
    for (int sweep = 0; changed && sweep < SWEEP_LIMIT; sweep++) {
        changed = false;
        for (size_t i = walk->flow->steps.count; i-- > 0;) {
            const struct successors *after = &walk->flow->successors[i];
            unsigned added = (walk->marks[after->next] | walk->marks[after->jump]) & LEADS_BACK &
                             ~walk->marks[i];
            walk->marks[i] |= added;
            changed |= added != 0;
        }
    }
}

/* ---- What those instructions call ---- */

struct survey {
    struct process *process;
    struct call_sites *sites;
    const struct module *module;
    struct calls_around *found;
    HASH_TABLE_OF(uint64_t, bool) followed; /* functions, by their start */
    uint64_t followed_bytes, decoded_bytes;
    uint64_t address; /* of the instruction in the frame's function that is being followed */
    bool soon;
};

/* False if there is no room for it. */
static bool add_call(nearby_call_vector *calls, struct nearby_call call)
{
    FOR_EACH_ITEM (listed, *calls) {
        bool is_same = listed->site == call.site;
        if (!strcmp(listed->function.name, call.function.name) &&
            (is_same || calls->count >= SEPARATE_CALL_LIMIT)) {
            *listed = call.soon && !listed->soon ? call : *listed;
            listed->envelope = is_same ? listed->envelope : (struct constant_envelope){0};
            return true;
        }
    }
    if (calls->count == CALL_LIMIT)
        return false;
    *vector_append(calls) = call;
    return true;
}

/* This also knows an entry that a profiling tool has replaced. */
static struct mpi_function mpi_function_at(struct process *process, struct callee *callee)
{
    callee_locate(process, callee);
    struct mpi_function function = mpi_function_of(process, callee->module, callee->name);
    return function.name[0] || !callee->name ? function
                                             : mpi_function_replaced_by(process, callee->name);
}

/* A nonblocking one is the only local function that has an identity. */
static bool is_collective_function(const char *name)
{
    struct call_type type = call_type_of(name);
    return type.class == CALL_COLLECTIVE || type.class == CALL_DERIVED ||
           (type.class == CALL_LOCAL && type.identity >= 0);
}

/* NULL in a library's code, whose lines would tell the user nothing. */
static const char *location_at(const struct survey *survey, uint64_t address)
{
    const struct module *module = survey->module;
    const struct source_frame *frame =
        users_frame_at(survey->process, module, place_at(module, module->bias + address));
    return frame ? frame->location : NULL;
}

/* Whether a function of a system library runs code of the program that it is given. */
static bool runs_program_code(const char *name)
{
    static const char *const prefixes[] = {"GOMP_",       "__kmpc_",      "pthread_create",
                                           "thrd_create", "_ZNSt6thread", "longjmp"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return true;
    }
    return false;
}

/* Each call site costs a pass over its function. */
static void add_envelope(struct survey *survey, const struct flow_step *step, const char *symbol,
                         struct nearby_call *call)
{
    struct elf_file *file = survey->module->file;
    survey->decoded_bytes += unwind_range_at(file, step->address).size;
    if (survey->decoded_bytes <= DECODED_BYTES_LIMIT &&
        survey->found->later.count < SEPARATE_CALL_LIMIT)
        call->envelope =
            constant_envelope_at(survey->sites, file, step->address, step->kind != FLOW_CALL,
                                 call->function.name, !strstr(symbol, call->function.name));
}

static void follow_branch(struct survey *survey, const struct flow_step *step);

static void follow_function(struct survey *survey, uint64_t address)
{
    struct code_range range = unwind_range_at(survey->module->file, address);
    /* A fragment that the compiler split off a function ends in a jump into the middle of that. */
    if (range.size && range.start != address)
        return;
    bool is_new;
    hash_insert(&survey->followed, &is_new, address);
    if (!is_new)
        return;
    /* Counting a least size for each also bounds the depth of the recursion. */
    survey->followed_bytes += range.size + 128;
    if (!range.size || survey->followed_bytes > FOLLOWED_BYTES_LIMIT) {
        survey->found->is_partial = true;
        return;
    }
    const struct function_flow *flow = function_flow_at(survey->module->file, address);
    FOR_EACH_ITEM (step, flow->steps) {
        if (step->kind != FLOW_PLAIN && step->kind != FLOW_END &&
            step->target.code - range.start >= range.size)
            follow_branch(survey, step);
    }
}

static void follow_branch(struct survey *survey, const struct flow_step *step)
{
    struct callee callee = callee_of_branch(survey->module, step->target);
    struct mpi_function function = mpi_function_at(survey->process, &callee);
    if (function.name[0]) {
        struct nearby_call call = {function, location_at(survey, survey->address),
                                   .soon = survey->soon};
        bool has_envelope = has_envelope_arguments(function.name);
        call.site = has_envelope || is_collective_function(function.name) ? step->address : 0;
        if (has_envelope)
            add_envelope(survey, step, callee.name, &call);
        survey->found->is_partial |= !add_call(&survey->found->later, call);
    } else if (callee.module == survey->module) {
        follow_function(survey, callee.address - survey->module->bias);
    } else if (!callee.module || callee.module->kind != MODULE_SYSTEM ||
               runs_program_code(callee.name ? callee.name : "")) {
        survey->found->is_partial = true;
    }
}

/* Follows the calls among the queued instructions that are, or are not, to be made soon. */
static void follow_queued(struct survey *survey, const struct walk *walk, bool soon)
{
    const unsigned in_turn = REACHED_IN_TURN | LEADS_BACK;
    survey->soon = soon;
    for (size_t i = 0; i < walk->queued; i++) {
        size_t index = walk->queue[i];
        const struct flow_step *step = &walk->flow->steps.items[index];
        bool leaves = step->kind != FLOW_PLAIN && step->kind != FLOW_END &&
                      walk->flow->successors[index].jump == walk->flow->steps.count;
        if (leaves &&
            soon == (!survey->found->in_loop || (walk->marks[index] & in_turn) == in_turn)) {
            survey->address = step->address;
            follow_branch(survey, step);
        }
    }
}

/* A jump through a pointer may lead anywhere, so in its function no call is known to have run. */
static void find_earlier(struct survey *survey, struct walk *walk, size_t start)
{
    int tried = 0;
    if (walk->flow->exits.jumps_through_pointer || !(walk->marks[start] & ON_WAY_IN))
        return;
    for (size_t i = start; i-- > 0 && tried < EARLIER_LIMIT;) {
        const struct flow_step *step = &walk->flow->steps.items[i];
        if (step->kind != FLOW_CALL || !(walk->marks[i] & ON_WAY_IN))
            continue;
        struct callee callee = callee_of_branch(survey->module, step->target);
        struct mpi_function function = mpi_function_at(survey->process, &callee);
        if (!is_collective_function(function.name))
            continue;
        tried++;
        if (is_unavoidable(walk, i, start))
            add_call(
                &survey->found->earlier,
                (struct nearby_call){function, location_at(survey, step->address), .soon = false});
    }
}

static void survey_frame(struct process *process, struct call_sites *sites,
                         const struct frame *frame, struct calls_around *found)
{
    const struct module *module = frame->module;
    uint64_t address = frame_address(frame) - module->bias;
    const struct function_flow *flow = function_flow_at(module->file, address);
    size_t count = flow->steps.count;
    if (count == 0) {
        found->is_partial = true;
        return;
    }
    struct walk walk = {flow, xcalloc(count + 1, 1), xcalloc(count, sizeof(size_t)),
                        xcalloc(count, sizeof(size_t)), 0};
    size_t start = step_holding(&flow->steps, address);
    mark_way_in(&walk, start);
    struct survey survey = {process, sites, module, .found = found};
    find_earlier(&survey, &walk, start);
    mark_ways_back(&walk, start);
    spread(&walk, start, REACHED_IN_TURN, ON_WAY_IN);
    spread(&walk, start, REACHED, 0);
    found->in_loop = walk.marks[start] & REACHED;

    follow_queued(&survey, &walk, true);
    follow_queued(&survey, &walk, false);
    hash_deinit(&survey.followed);
    free(walk.marks);
    free(walk.queue);
    free(walk.came_from);
}

struct calls_around find_calls_around(struct process *process, struct call_sites *sites,
                                      const struct stack *stack, const struct mpi_call *call)
{
    struct calls_around all = {.is_partial =
                                   stack->cut_short || call->caller >= stack->frames.count};
    if (stack->python.count)
        return (struct calls_around){.is_partial = true};
    for (size_t i = call->caller; i < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        const struct module *module = frame->module;
        if (module && module->kind == MODULE_SYSTEM)
            continue;
        if (!module || !module->file || module->kind != MODULE_APPLICATION ||
            i - call->caller >= FRAME_LIMIT) {
            all.is_partial = true;
            break;
        }
        bool is_new;
        struct calls_around *own =
            calls_around_at(sites, module->file, frame->pc - module->bias, &is_new);
        if (is_new)
            survey_frame(process, sites, frame, own);
        FOR_EACH_ITEM (earlier, own->earlier)
            add_call(&all.earlier, *earlier);
        FOR_EACH_ITEM (later, own->later) {
            struct nearby_call seen = *later;
            seen.soon &= !all.in_loop;
            all.is_partial |= !add_call(&all.later, seen);
        }
        all.is_partial |= own->is_partial;
        all.in_loop |= own->in_loop;
    }
    return all;
}

void calls_around_deinit(struct calls_around *calls)
{
    free(calls->earlier.items);
    free(calls->later.items);
}
