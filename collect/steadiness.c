#include "collect/steadiness.h"

#include "collect/shared_pages.h"
#include "debugger_shim/processors/processor.h"
#include "debugger_shim/stacks/mpi_calls.h"
#include "mpi_functions/call_types.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How much is watched: of the stack above a call, and of shared memory. */
enum { CALLERS_BYTES = 16 << 10, SHARED_BYTES = 512 << 10 };

/* Memory that stays as it is while the rank stands still. */
struct watched_range {
    uint64_t address;
    size_t size;
    unsigned char *bytes;
    enum change meaning; /* of a difference */
};

struct steadiness {
    uint64_t calls_digest;
    VECTOR_OF(struct watched_range) ranges;
    VECTOR_OF(int) return_counters; /* file descriptors */
    unsigned char *scratch;         /* has room for any range */
    enum change change;
};

/* The frame that made the thread's blocking MPI call, or NULL. A polling loop leaves its calls all
 * the time, and gets nowhere by that. */
static const struct frame *blocked_caller(struct process *process, const struct stack *stack)
{
    struct mpi_call call = find_mpi_call(process, stack);
    if (call.position != INSIDE_MPI || call.caller == 0 || call.caller >= stack->frames.count)
        return NULL;
    enum call_class class = call_type_of(call.function.name).class;
    return class == CALL_LOCAL || class == CALL_POLL ? NULL : &stack->frames.items[call.caller];
}

static uint64_t mix(uint64_t digest, uint64_t value)
{
    return (digest ^ digest >> 29 ^ value) * UINT64_C(0x9e3779b97f4a7c15);
}

/* The registers that are kept for the caller often hold the counter of its loop. */
static uint64_t digest_of_call(const struct stack *stack, const struct frame *caller)
{
    uint64_t digest = mix(mix(stack->thread, caller->pc), caller->sp);
    for (int number = 0; number < REGISTER_LIMIT; number++)
        if ((caller->registers.known & stack->processor->preserved) >> number & 1)
            digest = mix(digest, caller->registers.values[number]);
    return digest;
}

/* `bytes` is what the range held at the stop, or NULL to read it now. */
static void watch_range(struct steadiness *steadiness, struct process *process, uint64_t address,
                        size_t size, const void *bytes, enum change meaning)
{
    struct watched_range range = {address, size, xcalloc(size + 1, 1), meaning};
    if (bytes)
        memcpy(range.bytes, bytes, size);
    if (bytes || process_read(process, address, range.bytes, size))
        *vector_append(&steadiness->ranges) = range;
    else
        free(range.bytes);
}

static void watch_stack(struct steadiness *steadiness, struct process *process,
                        const struct stack *stack, const struct frame *caller)
{
    const uint64_t *words = stack->words.items;
    uint64_t low = stack->frames.items[0].sp;
    size_t callee_at = (caller[-1].sp - low) / sizeof *words;
    size_t caller_at = (caller->sp - low) / sizeof *words;
    if (caller_at > stack->words.count)
        return;
    for (size_t at = caller_at; at-- > callee_at;) {
        if (words[at] == caller->pc) {
            watch_range(steadiness, process, low + at * sizeof *words, sizeof *words, &words[at],
                        CHANGE_CALL_RETURNED);
            break;
        }
    }
    size_t size = (stack->words.count - caller_at) * sizeof *words;
    watch_range(steadiness, process, caller->sp, size < CALLERS_BYTES ? size : CALLERS_BYTES,
                &words[caller_at], CHANGE_POSSIBLE);
}

/* Has the processor count how often the thread comes to the return address, which catches even a
 * loop that leaves no trace in memory. Unlike a debugger's breakpoint, this one sends no signal and
 * ends with its descriptor. Many hosts forbid it, and the samples then stand alone. */
static void count_returns(struct steadiness *steadiness, pid_t thread, uint64_t return_address)
{
    struct perf_event_attr event = {.type = PERF_TYPE_BREAKPOINT,
                                    .size = sizeof event,
                                    .bp_type = HW_BREAKPOINT_X,
                                    .bp_addr = return_address,
                                    .bp_len = sizeof(long),
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int counter = (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (counter >= 0)
        *vector_append(&steadiness->return_counters) = counter;
}

struct steadiness *steadiness_create(struct process *process, const struct stacks *stacks,
                                     bool watches_shared_memory)
{
    size_t page_size = getpagesize();
    struct steadiness *steadiness = xcalloc(1, sizeof *steadiness);
    steadiness->scratch = xcalloc(CALLERS_BYTES + page_size, 1);
    FOR_EACH_ITEM (stack, stacks->threads) {
        const struct frame *caller = blocked_caller(process, stack);
        if (!caller)
            continue;
        steadiness->calls_digest += digest_of_call(stack, caller);
        watch_stack(steadiness, process, stack, caller);
        count_returns(steadiness, stack->thread, caller->pc);
    }
    if (watches_shared_memory) {
        page_list pages =
            shared_pages_choose(process_facts(process)->pid, SHARED_BYTES / page_size);
        FOR_EACH_ITEM (page, pages)
            watch_range(steadiness, process, *page, page_size, NULL, CHANGE_POSSIBLE);
        free(pages.items);
    }
    return steadiness;
}

static void close_counters(struct steadiness *steadiness)
{
    FOR_EACH_ITEM (counter, steadiness->return_counters)
        close(*counter);
    steadiness->return_counters.count = 0;
}

void steadiness_destroy(struct steadiness *steadiness)
{
    if (!steadiness)
        return;
    close_counters(steadiness);
    FOR_EACH_ITEM (range, steadiness->ranges)
        free(range->bytes);
    free(steadiness->ranges.items);
    free(steadiness->return_counters.items);
    free(steadiness->scratch);
    free(steadiness);
}

static void note_change(struct steadiness *steadiness, enum change change)
{
    if (change > steadiness->change)
        steadiness->change = change;
}

enum change steadiness_sample(struct steadiness *steadiness, struct process *process)
{
    FOR_EACH_ITEM (counter, steadiness->return_counters) {
        uint64_t returns;
        if (read(*counter, &returns, sizeof returns) == sizeof returns && returns)
            note_change(steadiness, CHANGE_CALL_RETURNED);
    }
    FOR_EACH_ITEM (range, steadiness->ranges) {
        if (range->meaning <= steadiness->change)
            continue;
        if (!process_read(process, range->address, steadiness->scratch, range->size))
            note_change(steadiness, CHANGE_POSSIBLE);
        else if (memcmp(steadiness->scratch, range->bytes, range->size) != 0)
            note_change(steadiness, range->meaning);
    }
    /* Each return that is counted costs the rank a few microseconds. */
    if (steadiness->change == CHANGE_CALL_RETURNED)
        close_counters(steadiness);
    return steadiness->change;
}

enum change steadiness_compare(struct steadiness *steadiness, struct process *process,
                               const struct stacks *stacks)
{
    uint64_t digest = 0;
    bool cut_short = false;
    FOR_EACH_ITEM (stack, stacks->threads) {
        const struct frame *caller = blocked_caller(process, stack);
        digest += caller ? digest_of_call(stack, caller) : 0;
        cut_short |= stack->cut_short;
    }
    if (digest != steadiness->calls_digest)
        note_change(steadiness, cut_short ? CHANGE_POSSIBLE : CHANGE_CALL_RETURNED);
    return steadiness_sample(steadiness, process);
}
