#include "debugger_shim/stacks/polling_loops.h"

#include "debugger_shim/elf/control_flow.h"
#include "debugger_shim/elf/unwind_table.h"
#include "debugger_shim/stacks/callees.h"
#include "mpi_functions/call_types.h"

#include <stdlib.h>
#include <string.h>

/* How far the search goes: in frames, in calls below a loop, in functions, and in nested loops. */
enum { FRAME_LIMIT = 8, DEPTH_LIMIT = 8, FUNCTION_LIMIT = 128, NESTING_LIMIT = 16 };

/* A function's instructions, and the one in question. */
struct flow_graph {
    const struct flow_step *steps;
    const struct successors *successors;
    size_t count, at;
};

static struct flow_graph flow_graph_at(struct elf_file *file, uint64_t address)
{
    const struct function_flow *flow = function_flow_at(file, address);
    return (struct flow_graph){flow->steps.items, flow->successors, flow->steps.count,
                               step_holding(&flow->steps, address)};
}

struct search {
    struct process *process;
    int functions_left;
    bool prefers_test;
};

/* A set of a function's instructions, with one more place, always false, for "no successor". */
static bool *set_create(const struct flow_graph *graph, bool is_full)
{
    bool *set = xcalloc(graph->count + 1, sizeof *set);
    memset(set, is_full, graph->count);
    return set;
}

/* The instructions that follow `start`, in one step or more, without leaving `allowed`. */
static bool *reached_from(const struct flow_graph *graph, size_t start, const bool *allowed)
{
    bool *reached = set_create(graph, false);
    size_t *pending = xcalloc(graph->count + 1, sizeof *pending), count = 0;
    for (pending[count++] = start; count;) {
        struct successors after = graph->successors[pending[--count]];
        for (int i = 0; i < 2; i++) {
            size_t next = i ? after.jump : after.next;
            if (allowed[next] && !reached[next]) {
                reached[next] = true;
                pending[count++] = next;
            }
        }
    }
    free(pending);
    return reached;
}

/* Takes out of `set` the instructions from which no way within it leads to one of `goals`. */
static void keep_leading_to(const struct flow_graph *graph, bool *set, const bool *goals)
{
    enum { SWEEP_LIMIT = 64 };
    bool *leads = set_create(graph, false), changed = true;
    for (int sweep = 0; changed && sweep < SWEEP_LIMIT; sweep++) {
        changed = false;
        for (size_t i = graph->count; i-- > 0;) {
            struct successors after = graph->successors[i];
            if (set[i] && !leads[i] && (goals[i] || leads[after.next] || leads[after.jump]))
                changed = leads[i] = true;
        }
    }
    memcpy(set, leads, graph->count);
    free(leads);
}

/* The instructions on the ways within `allowed` from the graph's own back to it. */
static bool *cycle_within(const struct flow_graph *graph, const bool *allowed)
{
    bool *cycle = reached_from(graph, graph->at, allowed), *goal = set_create(graph, false);
    goal[graph->at] = true;
    keep_leading_to(graph, cycle, goal);
    free(goal);
    return cycle;
}

/* ---- What a call does ---- */

/* Whether a call can return without work or traffic, and the poll that it then makes, if any. */
struct effect {
    bool is_idle;
    struct poll_site poll;
};

static struct effect effect_of_function(struct search *search, const struct module *module,
                                        uint64_t address, bool is_past_it, int depth);

static bool is_question_to_mpi(const char *name)
{
    return !strcmp(name, "MPI_Wtime") || !strcmp(name, "MPI_Comm_rank") ||
           !strcmp(name, "MPI_Comm_size");
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it */
static struct effect effect_of_call(struct search *search, const struct module *module,
                                    const struct flow_step *step, uint64_t end, int depth)
{
    struct callee callee = callee_of_branch(module, step->target);
    enum library_call library_call = profile_library_call(callee.name);
    if (library_call != LIBRARY_CALL_OTHER)
        return (struct effect){.is_idle = library_call != LIBRARY_CALL_COPIES};
    callee_locate(search->process, &callee);
    struct mpi_function function = mpi_function_of(search->process, callee.module, callee.name);
    if (!*function.name)
        function = mpi_function_replaced_by(search->process, callee.name);
    if (*function.name && call_type_of(function.name).class == CALL_POLL)
        return (struct effect){true, {function, module, module->bias + end, 0}};
    if (*function.name)
        return (struct effect){.is_idle = is_question_to_mpi(function.name)};
    if (!callee.module || callee.module->kind != MODULE_APPLICATION)
        return (struct effect){.is_idle = false};
    return effect_of_function(search, callee.module, callee.address, false, depth + 1);
}

static bool is_tail_call(const struct flow_graph *graph, size_t index)
{
    return graph->steps[index].kind == FLOW_JUMP && graph->successors[index].jump == graph->count;
}

/* Takes out of `set` the calls that are not idle, except the one at `spared`. Gives each call's
 * poll, by its index; the caller frees the array. */
/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it */
static struct poll_site **keep_idle(struct search *search, const struct module *module,
                                    const struct flow_graph *graph, bool *set, size_t spared,
                                    int depth)
{
    struct poll_site **polls = xcalloc(graph->count + 1, sizeof(struct poll_site *));
    for (size_t i = 0; i < graph->count; i++) {
        const struct flow_step *step = &graph->steps[i];
        if (!set[i] || (step->kind != FLOW_CALL && !is_tail_call(graph, i)))
            continue;
        uint64_t end = i + 1 < graph->count ? step[1].address : step->address + 1;
        struct effect effect = effect_of_call(search, module, step, end, depth);
        set[i] = effect.is_idle || i == spared;
        effect.poll.return_to_loop = module->bias + end;
        if (effect.poll.module)
            *(polls[i] = xcalloc(1, sizeof effect.poll)) = effect.poll;
    }
    return polls;
}

static bool is_preferred(const struct search *search, const struct poll_site *poll)
{
    return search->prefers_test == !strstr(poll->function.name, "probe");
}

/* Gives the first of the preferred polls within `set`, or else the first, or else one whose module
 * is NULL. Frees `polls`. */
static struct poll_site take_first_poll(const struct search *search, const struct flow_graph *graph,
                                        const bool *set, struct poll_site **polls)
{
    struct poll_site first = {.module = NULL};
    for (size_t i = 0; i < graph->count; i++) {
        if (polls[i] && set[i] &&
            (!first.module || (is_preferred(search, polls[i]) && !is_preferred(search, &first))))
            first = *polls[i];
        free(polls[i]);
    }
    free((void *)polls);
    return first;
}

/* From an instruction, or from just past it, to the function's return. */
/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it */
static struct effect effect_of_function(struct search *search, const struct module *module,
                                        uint64_t address, bool is_past_it, int depth)
{
    if (!module->file || depth > DEPTH_LIMIT || search->functions_left-- <= 0)
        return (struct effect){.is_idle = false};
    struct flow_graph graph = flow_graph_at(module->file, address - module->bias);
    if (!graph.count)
        return (struct effect){.is_idle = false};
    bool *exits = set_create(&graph, true), *ahead = reached_from(&graph, graph.at, exits);
    ahead[graph.at] = true;
    struct poll_site **polls =
        keep_idle(search, module, &graph, ahead, is_past_it ? graph.at : SIZE_MAX, depth);
    bool *ways = reached_from(&graph, graph.at, ahead);
    ways[graph.at] = ahead[graph.at];
    for (size_t i = 0; i < graph.count; i++)
        exits[i] = graph.steps[i].kind == FLOW_END || is_tail_call(&graph, i);
    keep_leading_to(&graph, ways, exits);
    struct effect effect = {ways[graph.at], take_first_poll(search, &graph, ways, polls)};
    effect.poll.module = effect.is_idle ? effect.poll.module : NULL;
    free(exits);
    free(ahead);
    free(ways);
    return effect;
}

/* ---- Loops ---- */

static bool calls_function(const struct module *module, const struct flow_graph *graph,
                           const bool *set, const char *name)
{
    for (size_t i = 0; i < graph->count; i++) {
        const char *callee = set[i] && graph->steps[i].kind == FLOW_CALL
                                 ? callee_of_branch(module, graph->steps[i].target).name
                                 : NULL;
        if (callee && !strcmp(callee, name))
            return true;
    }
    return false;
}

/* The loop within `outer` around the graph's instruction: what still goes round once the
 * instructions at which `outer` is entered are taken out. */
static bool *next_inner_loop(const struct flow_graph *graph, const bool *outer)
{
    bool *inside = set_create(graph, false);
    memcpy(inside, outer, graph->count);
    inside[0] = false;
    for (size_t i = 0; i < graph->count; i++)
        if (!outer[i])
            inside[graph->successors[i].next] = inside[graph->successors[i].jump] = false;
    bool *inner = cycle_within(graph, inside);
    free(inside);
    return inner;
}

static bool leads_to(const struct flow_graph *graph, size_t from, size_t to, const bool *allowed)
{
    bool *reached = reached_from(graph, from, allowed), leads = reached[to];
    free(reached);
    return leads;
}

/* Whether a turn of the cycle passes either a poll or the graph's instruction, and never both. Then
 * one branch lies on every way from each to the other. A huge cycle is taken to be such a one. */
static bool are_alternatives(const struct flow_graph *graph, bool *cycle, size_t poll)
{
    enum { BRANCH_LIMIT = 256 };
    int branches = 0;
    bool found = false;
    for (size_t i = 0; i < graph->count && !found && poll != graph->at; i++) {
        if (!cycle[i] || i == graph->at || graph->steps[i].kind != FLOW_CONDITIONAL_JUMP)
            continue;
        cycle[i] = false;
        found = ++branches > BRANCH_LIMIT || (!leads_to(graph, poll, graph->at, cycle) &&
                                              !leads_to(graph, graph->at, poll, cycle));
        cycle[i] = true;
    }
    return found;
}

enum finding { NO_LOOP, OTHER_LOOP, POLLING_LOOP };

/* A loop that only repeats a sleep which a signal has cut short counts as none. */
static enum finding judge_loop(struct search *search, const struct module *module,
                               const struct flow_graph *graph, const bool *loop,
                               struct poll_site *poll)
{
    bool *idle = set_create(graph, false);
    memcpy(idle, loop, graph->count);
    struct poll_site **polls = keep_idle(search, module, graph, idle, graph->at, 0);
    bool *cycle = cycle_within(graph, idle);
    /* A loop that either polls or sleeps may never poll. */
    bool *same_turn = set_create(graph, false);
    for (size_t i = 0; i < graph->count; i++)
        same_turn[i] = cycle[i] && polls[i] && !are_alternatives(graph, cycle, i);
    *poll = take_first_poll(search, graph, same_turn, polls);
    free(same_turn);
    enum finding finding = poll->module                                               ? POLLING_LOOP
                           : calls_function(module, graph, cycle, "__errno_location") ? NO_LOOP
                                                                                      : OTHER_LOOP;
    free(idle);
    free(cycle);
    return finding;
}

static enum finding examine_frame(struct search *search, const struct frame *frame,
                                  struct poll_site *poll)
{
    const struct module *module = frame->module;
    struct flow_graph graph = flow_graph_at(module->file, frame_address(frame) - module->bias);
    if (!graph.count)
        return OTHER_LOOP;
    bool *all = set_create(&graph, true), *loops[NESTING_LIMIT] = {cycle_within(&graph, all)};
    int count = 1;
    for (; count < NESTING_LIMIT && loops[count - 1][graph.at]; count++)
        loops[count] = next_inner_loop(&graph, loops[count - 1]);
    enum finding finding = NO_LOOP;
    while (count-- > 0) {
        if (finding == NO_LOOP && loops[count][graph.at])
            finding = judge_loop(search, module, &graph, loops[count], poll);
        free(loops[count]);
    }
    free(all);
    return finding;
}

static bool has_address(const struct frame *frame, const struct poll_site *poll)
{
    const struct module *module = frame->module;
    struct code_range range = unwind_range_at(module->file, frame_address(frame) - module->bias);
    return module == poll->module &&
           poll->return_address - 1 - module->bias - range.start < range.size;
}

/* The frames from `first` up to the loop's must be able to return to it with no more ado. */
static bool conclude(struct search *search, const struct frame *first, struct polling_loop *loop)
{
    const struct frame *looping = loop->frame;
    for (const struct frame *frame = first; frame <= looping; frame++) {
        if (frame < looping &&
            !effect_of_function(search, frame->module, frame_address(frame), true, 0).is_idle)
            return false;
        if (!loop->frame_has_poll && has_address(frame, &loop->poll))
            *loop = (struct polling_loop){loop->poll, frame, true};
    }
    return true;
}

bool find_polling_loop(struct process *process, const struct stack *stack,
                       struct polling_hints hints, struct polling_loop *loop)
{
    const struct frame *first = stack->frames.items, *end = first + stack->frames.count;
    while (first < end && first->module && first->module->kind == MODULE_SYSTEM)
        first++;
    if (first == end || stack->python.count)
        return false;
    enum library_call call = profile_library_call(callee_of(first).name);
    if (first != stack->frames.items && !hints.is_asleep &&
        (call == LIBRARY_CALL_OTHER || call == LIBRARY_CALL_COPIES))
        return false;
    struct search search = {process, FUNCTION_LIMIT, hints.has_requests};
    for (const struct frame *frame = first; frame < end && frame < first + FRAME_LIMIT; frame++) {
        if (!frame->module || !frame->module->file || frame->module->kind != MODULE_APPLICATION ||
            (frame != stack->frames.items && !frame->is_return_address))
            return false;
        *loop = (struct polling_loop){.frame = frame};
        enum finding finding = examine_frame(&search, frame, &loop->poll);
        if (finding != NO_LOOP)
            return finding == POLLING_LOOP && conclude(&search, first, loop);
    }
    return false;
}
