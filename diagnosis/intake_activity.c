/* What a rank's threads do outside MPI: for the proof, and for the report. */
#include "diagnosis/activity_words.h"
#include "diagnosis/intake_parts.h"

#include <stdlib.h>

/* A rank's node holds if any of its threads may go on. A thread that only a sibling can release
 * adds nothing to that, and so needs no node of its own. */
doubt_set doubts_about_thread(const struct intake *intake, const struct thread_record *thread)
{
    if (thread->joining || thread->activity.for_sibling)
        return intake->record->handles_signals ? DOUBT(IDLE_THREADS) : 0;
    return thread->idle ? DOUBT(IDLE_THREADS) : DOUBT(BUSY_THREADS);
}

struct thread_record thread_in_next_poll(const struct thread_record *thread)
{
    struct thread_record in_poll = *thread;
    size_t count = thread->frames.count, caller = (size_t)number_or(thread->next_poll.frame, -1);
    struct frame_record *frames = in_poll.frames.items = xcalloc(count + 1, sizeof *frames);
    for (size_t i = 0; i < count; i++)
        frames[i] = thread->frames.items[i];
    /* What is inlined there belongs to the sleep. */
    while (caller < count && frames[caller].inlined)
        caller++;
    in_poll.mpi_call = thread->next_poll;
    in_poll.mpi_call.frame = caller < count ? known_number((int64_t)caller) : UNKNOWN_NUMBER;
    if (caller < count) {
        frames[caller].location = thread->next_poll.location;
        frames[caller].source = frames[caller].callee = NULL;
    }
    return in_poll;
}

static const char *text_or_null(struct intake *intake, const char *text)
{
    return text && *text ? intake_text(intake, text) : NULL;
}

static int32_t id_or_zero(struct number id)
{
    return is_known(id) && id.value > 0 && id.value <= INT32_MAX ? (int32_t)id.value : 0;
}

static const struct thread_record *thread_with_id(const struct rank_record *record, int32_t id)
{
    FOR_EACH_ITEM (thread, record->threads) {
        if (id && id_or_zero(thread->id) == id)
            return thread;
    }
    return NULL;
}

/* The innermost of the user's frames from `first` on, or NULL. */
static const struct frame_record *own_frame(const struct thread_record *thread, int64_t first)
{
    return first >= 0 && first < thread->frames.count ? user_frame_from(thread, (size_t)first)
                                                      : NULL;
}

/* ---- The thread that speaks for the rank ---- */

/* The higher, the more it tells. The main thread counts most, unless it only waits for others. */
static int interest_of(const struct thread_record *thread, bool is_main)
{
    switch (thread->activity.kind) {
    case ACTIVITY_WAITING_FOR_THREAD:
    case ACTIVITY_WAITING_IN_OPENMP:
        return 1;
    case ACTIVITY_WAITING:
        return 2;
    case ACTIVITY_COMPUTING:
        return is_main ? 7 : 6;
    case ACTIVITY_SLEEPING:
        return is_main ? 5 : thread->idle ? 1 : 3;
    default:
        return thread->activity.kind < FIRST_WORD ? 0 : is_main ? 7 : thread->idle ? 1 : 4;
    }
}

const struct thread_record *telling_thread(const struct rank_record *record)
{
    const struct thread_record *best = NULL;
    int most = -1;
    FOR_EACH_ITEM (thread, record->threads) {
        if (thread->role == THREAD_OF_RUNTIME || is_present(thread->mpi_call) ||
            !thread->frames.count)
            continue;
        int interest = interest_of(thread, thread == record->threads.items);
        /* Of equals, as in a record without `activity`, one that runs the user's code tells most.
         */
        const struct frame_record *own = user_frame_from(thread, 0);
        interest = 4 * interest + (thread->joining ? 0 : !own ? 1 : own->user ? 3 : 2);
        if (interest > most) {
            best = thread;
            most = interest;
        }
    }
    return best;
}

static struct number total_cpu_percent(const struct rank_record *record)
{
    struct number total = UNKNOWN_NUMBER;
    FOR_EACH_ITEM (thread, record->threads) {
        int64_t percent = number_or(thread->activity.cpu_percent, -1);
        if (percent >= 0 && percent <= 100)
            total = known_number(total.value + percent);
    }
    return total;
}

static void take_thread(struct intake *intake, const struct thread_record *thread,
                        struct rank_activity *activity)
{
    const struct activity_record *seen = &thread->activity;
    activity->kind = seen->kind >= FIRST_WORD ? seen->kind : WORD_UNKNOWN;
    activity->thread = id_or_zero(thread->id);
    activity->other_thread = id_or_zero(seen->thread);
    activity->child = id_or_zero(seen->child);
    activity->wants_mutex = is_present(seen->mutex);
    activity->file = text_or_null(intake, seen->file);
    activity->program = text_or_null(intake, seen->program);
}

static void take_failures(struct intake *intake, const struct thread_record *thread)
{
    struct rank_activity *activity = &intake->rank->activity;
    if (is_known(thread->exception) && !activity->has_exception) {
        activity->has_exception = true;
        activity->exception_type = text_or_null(intake, thread->exception.type);
        activity->exception_message = text_or_null(intake, thread->exception.message);
    }
    if (!is_known(thread->crash) || activity->signal)
        return;
    const struct frame_record *frame = own_frame(thread, number_or(thread->crash.frame, -1));
    *activity = (struct rank_activity){
        .kind = ACTIVITY_CRASHED,
        .thread = id_or_zero(thread->id),
        .signal = text_or_null(intake, thread->crash.signal),
        .fault_function = frame ? text_or_null(intake, frame->function) : NULL,
        .fault_location = frame ? text_or_null(intake, frame->location) : NULL,
        .has_exception = activity->has_exception,
        .exception_type = activity->exception_type,
        .exception_message = activity->exception_message};
}

/* ---- Mutexes ---- */

static void say_thread(struct words *words, const struct thread_record *thread)
{
    const struct frame_record *frame = own_frame(thread, number_or(thread->mpi_call.frame, 0));
    say(words, "thread %d", id_or_zero(thread->id));
    if (frame && *or_empty(frame->location))
        say(words, " (at %s)", frame->location);
    else if (frame && *or_empty(frame->function))
        say(words, " (in %s)", frame->function);
}

static const struct thread_record *awaited_thread(const struct rank_record *record,
                                                  const struct thread_record *thread)
{
    return thread->activity.for_sibling || thread->idle
               ? thread_with_id(record, id_or_zero(thread->activity.thread))
               : NULL;
}

/* Follows the threads that hold or are joined, to one that waits for no other. Gives `first` if
 * the way comes back to that, and NULL if it ends in another circle. */
static const struct thread_record *end_of_chain(const struct rank_record *record,
                                                const struct thread_record *first)
{
    enum { CHAIN_LIMIT = 16 };
    const struct thread_record *thread = first;
    for (int step = 0; step < CHAIN_LIMIT; step++) {
        const struct thread_record *next = awaited_thread(record, thread);
        if (!next || next == first)
            return next ? next : thread;
        thread = next;
    }
    return NULL;
}

static void describe_chain(struct intake *intake, const struct thread_record *first,
                           const struct thread_record *end)
{
    struct words words = {0};
    const struct thread_record *thread = first;
    say_thread(&words, first);
    do {
        const struct thread_record *next = awaited_thread(intake->record, thread);
        bool joins = thread->activity.kind == ACTIVITY_WAITING_FOR_THREAD;
        say_text(&words, thread == first ? " waits for " : ", which waits for ");
        say_text(&words, joins ? "the end of " : "a mutex that is held by ");
        if (next == thread)
            say_text(&words, "the same thread");
        else if (next == first)
            say(&words, "thread %d", id_or_zero(first->id));
        else
            say_thread(&words, next);
        thread = next;
    } while (thread != end);
    if (is_known(end->mpi_call)) {
        say(&words, ", which is in %s", *or_empty(end->mpi_call.name) ? end->mpi_call.name : "MPI");
    } else if (end != first) {
        struct rank_activity activity = {0};
        take_thread(intake, end, &activity);
        say_activity(&words, ", which is ", &activity, true);
    }
    intake->rank->mutex_chain = intake_text(intake, words.text);
    intake->rank->threads_deadlocked = end == first;
    free(words.text);
}

/* A circle tells more than a chain. */
static void take_mutex_chain(struct intake *intake, const struct thread_record *thread)
{
    if (!is_present(thread->activity.mutex) || intake->rank->threads_deadlocked ||
        !awaited_thread(intake->record, thread))
        return;
    const struct thread_record *end = end_of_chain(intake->record, thread);
    if (end && (end == thread || !intake->rank->mutex_chain))
        describe_chain(intake, thread, end);
}

void intake_activity(struct intake *intake)
{
    const struct rank_record *record = intake->record;
    struct rank *rank = intake->rank;
    rank->progress = record->progress;
    if (rank->state == RANK_UNREAD)
        return;
    const struct thread_record *telling = telling_thread(record);
    if (!rank->calls.count) {
        rank->activity.kind = WORD_UNKNOWN;
        rank->activity.cpu_percent = total_cpu_percent(record);
        if (telling)
            take_thread(intake, telling, &rank->activity);
    }
    if (rank->stopped)
        rank->activity = (struct rank_activity){.kind = ACTIVITY_STOPPED};
    FOR_EACH_ITEM (thread, record->threads) {
        take_failures(intake, thread);
        take_mutex_chain(intake, thread);
    }
}
