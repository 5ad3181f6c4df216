/* The order of the steps, and the verdict. */
#include "diagnosis/doubts.h"
#include "diagnosis/intake.h"
#include "diagnosis/messages.h"
#include "diagnosis/passes.h"
#include "diagnosis/sets.h"
#include "diagnosis/words.h"

#include <stdlib.h>
#include <string.h>

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {[VERDICT_DEADLOCK] = "deadlock",
                                        [VERDICT_RUNNING] = "running",
                                        [VERDICT_WAITING] = "waiting",
                                        [VERDICT_STALLED] = "stalled",
                                        [VERDICT_UNKNOWN] = "unknown"};
    return names[verdict];
}

const char *rank_state_name(enum rank_state state)
{
    static const char *const names[] = {[RANK_UNREAD] = "unread",
                                        [RANK_ACTIVE] = "active",
                                        [RANK_BLOCKED] = "blocked",
                                        [RANK_EXITED] = "exited"};
    return names[state];
}

struct diagnosis *diagnosis_create(void)
{
    struct diagnosis *diagnosis = xcalloc(1, sizeof *diagnosis);
    diagnosis->facts = job_create();
    diagnosis->job = diagnosis->program = diagnosis->runtime = "";
    return diagnosis;
}

struct diagnosis *diagnosis_create_after(const struct diagnosis *earlier)
{
    struct diagnosis *diagnosis = diagnosis_create();
    diagnosis->facts->earlier = earlier;
    return diagnosis;
}

bool diagnosis_has_stood_still(const struct diagnosis *earlier, const struct rank_record *record)
{
    int64_t number = number_or(record->rank, -1);
    uint64_t progress_mark = progress_mark_of(record);
    return progress_mark && number >= 0 && number < earlier->size &&
           progress_mark == rank_at(earlier->facts, (int)number)->progress_mark;
}

void diagnosis_destroy(struct diagnosis *diagnosis)
{
    struct rank_set *sets[] = {&diagnosis->deadlocked, &diagnosis->waiting_for, &diagnosis->unread,
                               &diagnosis->behind};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        rank_set_deinit(sets[i]);
    for (size_t i = 0; i < diagnosis->cycles.count; i++)
        rank_set_deinit(&diagnosis->cycles.items[i]);
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        rank_set_deinit(&diagnosis->findings.items[i].ranks);
        free(diagnosis->findings.items[i].text);
    }
    free(diagnosis->cycles.items);
    free(diagnosis->findings.items);
    free(diagnosis->relaunch);
    job_destroy(diagnosis->facts);
    free(diagnosis);
}

static void say_shell_word(struct words *words, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    bool quoted = !*word || word[strspn(word, plain)];
    say_text(words, quoted ? " '" : " ");
    for (; *word; word++)
        say_text(words, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    say_text(words, quoted ? "'" : "");
}

static void name_job(struct diagnosis *diagnosis, const struct rank_record *record)
{
    struct text_pool *texts = &diagnosis->facts->texts;
    diagnosis->job = text_intern(texts, or_empty(record->job));
    diagnosis->program = text_intern(texts, or_empty(record->program));
    diagnosis->runtime = text_intern(texts, or_empty(record->runtime));
    int64_t launcher = number_or(record->launcher, 0);
    diagnosis->launcher = launcher > 0 && launcher <= INT32_MAX ? (int)launcher : 0;

    struct words words = {0};
    FOR_EACH_ITEM (word, record->command) {
        say_text(&words, words.length ? "" : "mpiq run --");
        say_shell_word(&words, or_empty(*word));
    }
    free(diagnosis->relaunch);
    diagnosis->relaunch = words.text;
}

void diagnosis_add(struct diagnosis *diagnosis, const struct rank_record *record)
{
    struct job *job = diagnosis->facts;
    int64_t number = number_or(record->rank, -1), size = number_or(record->size, 0);
    if (number < 0 || number >= RANK_LIMIT)
        return;
    bool *seen = hash_insert(&job->ranks_seen, NULL, (int)number);
    if (*seen)
        return;
    *seen = true;
    size = size > number && size <= RANK_LIMIT ? size : number + 1;
    diagnosis->size = job->size = size > job->size ? (int)size : job->size;
    job_add_record(job, record, (int)number);
    if (job->earlier && diagnosis_has_stood_still(job->earlier, record))
        job->ranks.items[job->ranks.count - 1].sample_id = text_intern(&job->texts, "both rounds");

    int precedence = (int)number + (record->error ? RANK_LIMIT : 0);
    if (job->ranks.count == 1 || precedence < job->naming_precedence) {
        job->naming_precedence = precedence;
        name_job(diagnosis, record);
    }
}

/* A rank in MPI_Finalize releases nobody, so its node says nothing about its own fate. */
static bool find_deadlocked(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    bool *may_go_on = graph_solve(&job->graph, DOUBT_NODE), found = false;
    for (size_t i = 0; i < job->ranks.count; i++) {
        struct rank *rank = &job->ranks.items[i];
        rank->stuck = rank->state == RANK_BLOCKED && !may_go_on[rank->node];
        found |= rank->stuck && !rank->finalizing;
    }
    for (int number = 0; found && number < job->size; number++) {
        if (rank_at(job, number)->stuck)
            ranks_add(&diagnosis->deadlocked, number);
    }
    free(may_go_on);
    return found;
}

static void mark_awaited(const struct job *job, int number)
{
    struct rank *rank = rank_at(job, number);
    if (rank->state == RANK_ACTIVE && !rank->finalizing)
        rank->role = ROLE_AWAITED;
}

static void find_awaited(struct diagnosis *diagnosis)
{
    const struct job *job = diagnosis->facts;
    bool *set_seen = xcalloc(job->sets.count, sizeof *set_seen);
    for (size_t i = 0; i < job->links.count; i++) {
        const struct link *link = &job->links.items[i];
        if (!link->is_set) {
            mark_awaited(job, link->target);
        } else if (!set_seen[link->target]) {
            set_seen[link->target] = true;
            for (size_t j = 0; j < job->sets.items[link->target].ranks.count; j++)
                mark_awaited(job, job->sets.items[link->target].ranks.items[j]);
        }
    }
    /* Links show only the likely waits, and release may come by another way. */
    bool named = false;
    for (size_t i = 0; i < job->ranks.count; i++)
        named |= job->ranks.items[i].role == ROLE_AWAITED;
    for (int number = 0; number < job->size; number++) {
        if (!named)
            mark_awaited(job, number);
        if (rank_at(job, number)->role == ROLE_AWAITED)
            ranks_add(&diagnosis->waiting_for, number);
    }
    free(set_seen);
}

static enum verdict judge_without_deadlock(struct diagnosis *diagnosis)
{
    struct job *job = diagnosis->facts;
    bool awaits_finalize = job->sets.items[job->unfinalized].ranks.count > 0;
    int all_finalize = set_node(job, job->unfinalized, ALL_OF);
    bool *helped = graph_solve(&job->graph, NONE);
    bool moved = false, blocked = false, active = false, stuck = false, blind = false;
    for (size_t i = 0; i < job->ranks.count; i++) {
        struct rank *rank = &job->ranks.items[i];
        bool released =
            rank->finalizing ? awaits_finalize && helped[all_finalize] : helped[rank->node];
        rank->stuck = rank->state == RANK_BLOCKED && !released;
        moved |= rank->moved;
        blocked |= rank->state == RANK_BLOCKED;
        active |= rank->state == RANK_ACTIVE;
        stuck |= rank->stuck;
        blind |= rank->stuck &&
                 (!rank->has_queues || (!rank->sampled_twice && may_be_moving(job, rank)));
    }
    free(helped);
    if (moved || (active && !blocked))
        return VERDICT_RUNNING;
    if (blocked && !stuck)
        find_awaited(diagnosis);
    if (diagnosis->waiting_for.count)
        return VERDICT_WAITING;
    return blind || !blocked ? VERDICT_UNKNOWN : VERDICT_STALLED;
}

/* Without a proof, a cycle may suggest a cause but is not itself reported. */
static void forget_cycles(struct diagnosis *diagnosis)
{
    for (size_t i = 0; i < diagnosis->facts->ranks.count; i++)
        diagnosis->facts->ranks.items[i].role = ROLE_OTHER;
    while (diagnosis->cycles.count)
        rank_set_deinit(&diagnosis->cycles.items[--diagnosis->cycles.count]);
    rank_set_deinit(&diagnosis->behind);
}

void diagnosis_finish(struct diagnosis *diagnosis)
{
    struct job *job = diagnosis->facts;
    job_index_ranks(job);
    match_messages(job);
    build_waits(job);
    for (int number = 0; number < job->size; number++) {
        if (rank_at(job, number)->state == RANK_UNREAD)
            ranks_add(&diagnosis->unread, number);
    }
    diagnosis->verdict =
        find_deadlocked(diagnosis) ? VERDICT_DEADLOCK : judge_without_deadlock(diagnosis);
    if (diagnosis->verdict == VERDICT_DEADLOCK || diagnosis->verdict == VERDICT_STALLED) {
        find_cycles(diagnosis);
        find_causes(diagnosis);
    }
    if (diagnosis->verdict == VERDICT_STALLED)
        forget_cycles(diagnosis);
    find_gaps(diagnosis);
}

struct rank_summary diagnosis_rank(const struct diagnosis *diagnosis, int number)
{
    const struct rank *rank = rank_at(diagnosis->facts, number);
    return (struct rank_summary){rank->state, rank->calls.count, rank->error, rank->stack};
}

struct call_summary diagnosis_call(const struct diagnosis *diagnosis, int rank, int index)
{
    const struct job *job = diagnosis->facts;
    const struct call *call = &job->calls.items[rank_at(job, rank)->calls.first + index];
    struct call_summary summary = {call->thread,       call->step.name, call->location,
                                   call->communicator, false,           NULL};
    summary.waits_for = links_text(job, call, &summary.any);
    return summary;
}
