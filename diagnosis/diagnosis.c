/* The life of a diagnosis, and the order of its steps. */

#include "diagnosis/findings.h"
#include "diagnosis/intake.h"
#include "diagnosis/messages.h"
#include "diagnosis/passes.h"
#include "diagnosis/sets.h"
#include "diagnosis/words.h"
#include "diagnosis/worlds.h"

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
                               &diagnosis->behind, &diagnosis->probable};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        rank_set_deinit(sets[i]);
    for (size_t i = 0; i < diagnosis->cycles.count; i++)
        rank_set_deinit(&diagnosis->cycles.items[i]);
    FOR_EACH_ITEM (finding, diagnosis->findings)
        finding_deinit(finding);
    free(diagnosis->cycles.items);
    free(diagnosis->findings.items);
    free(diagnosis->relaunch);
    worlds_destroy(diagnosis->facts->worlds);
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
    if (number < 0 || number >= RANK_LIMIT || rank_at(job, (int)number) != &job->absent_rank)
        return;
    size = size > number && size <= RANK_LIMIT ? size : number + 1;
    diagnosis->size = job->size = size > job->size ? (int)size : job->size;
    job_add_record(job, record, (int)number);
    worlds_add_record(job, record, (int)number);
    if (job->earlier && diagnosis_has_stood_still(job->earlier, record))
        job->ranks.items[job->ranks.count - 1].sample_id = text_intern(&job->texts, "both rounds");

    int precedence =
        (int)number + RANK_LIMIT * (record->error ? 2 : !text_is_known(record->runtime));
    if (job->ranks.count == 1 || precedence < job->naming_precedence) {
        job->naming_precedence = precedence;
        name_job(diagnosis, record);
    }
}

void diagnosis_finish(struct diagnosis *diagnosis)
{
    struct job *job = diagnosis->facts;
    job_close(job);
    match_messages(job);
    build_waits(job);
    for (int number = 0; number < job->size; number++) {
        if (rank_at(job, number)->state == RANK_UNREAD)
            ranks_add(&diagnosis->unread, number);
    }
    find_verdict(diagnosis);
    if (diagnosis->verdict == VERDICT_STALLED && !diagnosis->probable.count &&
        !diagnosis->findings.count)
        find_causes_of_stall(diagnosis);
    find_gaps(diagnosis);
    find_world_findings(diagnosis);
    find_activities(diagnosis);
    if (diagnosis->origin.under_run) {
        free(diagnosis->relaunch);
        diagnosis->relaunch = NULL;
    }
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
    struct call_summary summary = {call->thread,       call->step.name, call->site,
                                   call->communicator, false,           NULL};
    summary.waits_for = links_text(job, call, diagnosis->shares_sets, &summary.any);
    return summary;
}
