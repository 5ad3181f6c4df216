#include "collect/resample.h"

#include "mpi_functions/call_types.h"

#include <stdlib.h>
#include <string.h>

enum {
    RETRY_LIMIT = 6,       /* further samples, to find a thread in its waiting loop */
    FUTILE_RANK_LIMIT = 2, /* after which the runtime's loop is taken to be unknown */
    SAMPLE_LIMIT = 20,
    /* A thread is polling once the samples that find it in a poll lead the others by the first
     * number, and is not once the others lead by the second. Of threads that poll for a tenth of
     * their time, one in 60,000 is mistaken; of those that poll for nine tenths, one in 700. */
    LEAD_FOR_POLLING = 5,
    LEAD_AGAINST_POLLING = 3,
};

/* The samples of a thread that may be polling, or spinning in its OpenMP runtime. */
struct tally {
    pid_t thread;
    bool is_of_openmp;
    int lead;
    bool seen_in_poll;
    enum truth only_yields; /* absent until it is needed */
};
typedef VECTOR_OF(struct tally) tally_list;
typedef VECTOR_OF(pid_t) thread_ids;

static bool is_in_class(const struct thread_record *thread, enum call_class class)
{
    return is_known(thread->mpi_call) &&
           call_type_of(or_empty(thread->mpi_call.name)).class == class;
}

static bool is_in_blocking_call(const struct thread_record *thread)
{
    return is_known(thread->mpi_call) && !is_in_class(thread, CALL_LOCAL) &&
           !is_in_class(thread, CALL_POLL);
}

static bool was_running(const struct resampling *resampling, const struct thread_record *thread)
{
    const struct thread_usage *usage =
        process_usage_find(resampling->after, (pid_t)thread->id.value);
    return usage && usage->state == 'R';
}

static const struct thread_record *find_thread(const struct rank_record *record, pid_t id)
{
    FOR_EACH_ITEM (thread, record->threads) {
        if (thread->id.value == id)
            return thread;
    }
    return NULL;
}

/* ---- Polling ---- */

static bool is_in_polling_loop(const struct thread_record *thread)
{
    return is_in_class(thread, CALL_POLL) || is_known(thread->next_poll);
}

static bool sleeps_between_polls(const struct thread_record *thread)
{
    return is_known(thread->next_poll) && thread->activity.kind == ACTIVITY_SLEEPING;
}

static bool spins_in_openmp(const struct thread_record *thread)
{
    return thread->activity.kind == ACTIVITY_WAITING_IN_OPENMP && !thread->activity.untimed;
}

/* A thread that gives its processor away is found where it did so, however long it has computed
 * before. */
static bool hides_work_behind_yield(const struct resampling *resampling, struct tally *tally,
                                    const struct thread_record *thread)
{
    if (!thread->frames.count || !strstr(or_empty(thread->frames.items[0].function), "sched_yield"))
        return false;
    const struct thread_usage *before = process_usage_find(resampling->before, tally->thread);
    if (tally->only_yields == WORD_ABSENT)
        tally->only_yields = truth_of(before && thread_only_yields(before));
    return tally->only_yields == TRUTH_NO;
}

static bool only_napped(const struct resampling *resampling, pid_t thread)
{
    const struct thread_usage *before = process_usage_find(resampling->before, thread);
    const struct thread_usage *after = process_usage_find(resampling->after, thread);
    return before && after && thread_only_napped(before, after);
}

/* A loop of MPI_Iprobe has no request to show, so any thread that runs may be one. */
static tally_list find_possible_pollers(const struct resampling *resampling,
                                        const struct rank_record *record)
{
    tally_list tallies = {0};
    if (record->phase == PHASE_UNINITIALIZED || record->phase == PHASE_FINALIZED)
        return tallies;
    FOR_EACH_ITEM (thread, record->threads) {
        if (thread->role != THREAD_OF_RUNTIME && !is_in_blocking_call(thread) &&
            (was_running(resampling, thread) || is_in_polling_loop(thread)) &&
            !thread->activity.untimed)
            *vector_append(&tallies) = (struct tally){.thread = (pid_t)thread->id.value,
                                                      .is_of_openmp = spins_in_openmp(thread)};
    }
    return tallies;
}

static bool is_decided(const struct tally *tally)
{
    return tally->lead >= LEAD_FOR_POLLING || tally->lead <= -LEAD_AGAINST_POLLING;
}

static bool is_polling(const struct tally *tally)
{
    return tally->lead >= LEAD_FOR_POLLING && tally->seen_in_poll;
}

/* Samples nearly always find a thread that sleeps between polls asleep, whatever else it does. So
 * there the time that it runs between two sleeps decides, and at once. */
static int weigh_sample(const struct resampling *resampling, struct tally *tally,
                        const struct thread_record *thread)
{
    enum { DECISIVE = LEAD_FOR_POLLING + LEAD_AGAINST_POLLING };
    if (tally->is_of_openmp)
        return thread->activity.kind == ACTIVITY_WAITING_IN_OPENMP ? 1 : -DECISIVE;
    if (sleeps_between_polls(thread))
        return only_napped(resampling, tally->thread) ? DECISIVE : -DECISIVE;
    bool agrees = is_known(thread->mpi_call) || is_known(thread->next_poll);
    return agrees && !hides_work_behind_yield(resampling, tally, thread) ? 1 : -1;
}

static void count_sample(const struct resampling *resampling, tally_list *tallies,
                         const struct rank_record *record)
{
    FOR_EACH_ITEM (tally, *tallies) {
        const struct thread_record *thread = find_thread(record, tally->thread);
        if (!thread || is_in_blocking_call(thread)) {
            tally->lead = -LEAD_AGAINST_POLLING;
            continue;
        }
        /* A loop may have a poll that it never makes, so one that spins must be seen in it. */
        tally->seen_in_poll |= is_in_class(thread, CALL_POLL) || sleeps_between_polls(thread);
        /* Its work may have drawn the earlier samples, so a sleep can still undo their lead. */
        if (!is_decided(tally) || (tally->lead > 0 && sleeps_between_polls(thread)))
            tally->lead += weigh_sample(resampling, tally, thread);
    }
}

/* ---- Choosing among samples ---- */

static bool is_amid_change(const struct rank_record *record)
{
    bool matching = false;
    FOR_EACH_ITEM (thread, record->threads)
        matching |= (thread->mpi_state.bits & MPI_STATE_MATCHING) != 0;
    return record->changing || matching;
}

static bool misses_waiting_loop(const struct resampling *resampling,
                                const struct thread_record *thread)
{
    const struct waiting_loop_search *search = resampling->search;
    return (search->found || search->futile_ranks < FUTILE_RANK_LIMIT) &&
           is_in_blocking_call(thread) && !(thread->mpi_state.bits & MPI_STATE_WAITING) &&
           was_running(resampling, thread);
}

/* A runtime that lists its calls does so only after the thread has entered one. */
static bool misses_listed_poll(const struct rank_record *record)
{
    FOR_EACH_ITEM (call, record->calls) {
        if (call->kind == CALL_KIND_POLL && call->requests.count)
            return false;
    }
    return record->sees.bits & SEES_CALLS;
}

/* How far a sample is from showing best what a thread polls for; 0 if it does not seem to poll. */
static size_t distance_from_poll(const tally_list *tallies, const struct rank_record *record,
                                 const struct thread_record *thread)
{
    bool seems_to_poll = false;
    FOR_EACH_ITEM (tally, *tallies)
        seems_to_poll |=
            tally->thread == thread->id.value && tally->lead > 0 && !tally->is_of_openmp;
    if (!seems_to_poll || sleeps_between_polls(thread))
        return 0;
    if (is_in_class(thread, CALL_POLL))
        return misses_listed_poll(record);
    return is_known(thread->next_poll) ? 2 : 3;
}

/* The threads that another sample might show better. The caller frees the items. */
static thread_ids find_unclear_threads(const struct resampling *resampling,
                                       const tally_list *tallies, const struct rank_record *record)
{
    thread_ids unclear = {0};
    FOR_EACH_ITEM (thread, record->threads) {
        bool is_unclear = misses_waiting_loop(resampling, thread) ||
                          thread->mpi_state.bits & MPI_STATE_MATCHING ||
                          (record->changing && thread->role != THREAD_OF_RUNTIME);
        is_unclear |= distance_from_poll(tallies, record, thread) > 0;
        if (is_unclear)
            *vector_append(&unclear) = (pid_t)thread->id.value;
    }
    return unclear;
}

/* Records that are caught amid a change prove nothing, so that counts most. */
static size_t count_flaws(const struct resampling *resampling, const tally_list *tallies,
                          const struct rank_record *record)
{
    thread_ids unclear = find_unclear_threads(resampling, tallies, record);
    free(unclear.items);
    size_t flaws = unclear.count;
    FOR_EACH_ITEM (thread, record->threads)
        flaws += distance_from_poll(tallies, record, thread);
    return flaws + (is_amid_change(record) ? 5 * (size_t)record->threads.count : 0);
}

static bool shows_movement(const struct rank_record *earlier, const struct rank_record *later)
{
    return later->samples.moved == TRUTH_YES || later->samples.steady == TRUTH_NO ||
           (is_known(earlier->progress) && is_known(later->progress) &&
            earlier->progress.value != later->progress.value);
}

static void note_waiting_loops(struct waiting_loop_search *search, const struct rank_record *record)
{
    FOR_EACH_ITEM (thread, record->threads)
        search->found |= (thread->mpi_state.bits & MPI_STATE_WAITING) != 0;
}

/* NULL if there is no need, or no way. */
static struct rank_record *sample_if_useful(const struct resampling *resampling,
                                            const tally_list *tallies,
                                            const struct rank_record *best, int taken)
{
    thread_ids threads = find_unclear_threads(resampling, tallies, best);
    if (taken > RETRY_LIMIT && !tallies->count)
        threads.count = 0;
    FOR_EACH_ITEM (tally, *tallies) {
        if (!is_decided(tally))
            *vector_append(&threads) = tally->thread;
    }
    struct rank_record *record =
        threads.count && taken < SAMPLE_LIMIT
            ? resampling->sample(threads.items, threads.count, resampling->context)
            : NULL;
    free(threads.items);
    return record;
}

static void conclude(const struct resampling *resampling, const tally_list *tallies,
                     struct rank_record *record)
{
    bool futile = false;
    FOR_EACH_ITEM (thread, record->threads) {
        futile |= misses_waiting_loop(resampling, thread);
        FOR_EACH_ITEM (tally, *tallies) {
            if (tally->thread != thread->id.value)
                continue;
            thread->polling = is_polling(tally) && is_in_polling_loop(thread);
            thread->idle = tally->is_of_openmp && tally->lead >= LEAD_FOR_POLLING;
        }
    }
    resampling->search->futile_ranks += futile;
}

struct rank_record *resample(const struct resampling *resampling, struct rank_record *record)
{
    tally_list tallies = find_possible_pollers(resampling, record);
    count_sample(resampling, &tallies, record);
    note_waiting_loops(resampling->search, record);
    bool moved = false;
    struct rank_record *next;
    for (int taken = 1; !moved && (next = sample_if_useful(resampling, &tallies, record, taken));
         taken++) {
        count_sample(resampling, &tallies, next);
        note_waiting_loops(resampling->search, next);
        moved = shows_movement(record, next);
        bool is_better = moved || count_flaws(resampling, &tallies, next) <
                                      count_flaws(resampling, &tallies, record);
        record_destroy(is_better ? record : next);
        record = is_better ? next : record;
    }
    if (!moved)
        conclude(resampling, &tallies, record);
    free(tallies.items);
    return record;
}
