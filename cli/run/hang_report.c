#include "cli/run/hang_report.h"

#include "report/why.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void save_snapshot(const char *path, const record_vector *records)
{
    struct error error;
    struct snapshot_writer *writer = snapshot_writer_create(path, &error);
    for (size_t i = 0; writer && i < records->count; i++)
        snapshot_writer_add(writer, records->items[i]);
    if (writer && snapshot_writer_commit(writer, &error))
        complain("saved the job's state. See it with: mpiq --snapshot %s", path);
    else
        complain("%s", error.message);
}

/* Each hung job gets a file of its own: hang.jsonl, hang-2.jsonl. The caller frees the path. */
static char *snapshot_path(const char *chosen, int job_number)
{
    struct stat status;
    if (job_number == 1 || !strcmp(chosen, "-") ||
        (stat(chosen, &status) == 0 && !S_ISREG(status.st_mode)))
        return xstrdup(chosen);
    const char *slash = strrchr(chosen, '/'), *name = slash ? slash + 1 : chosen;
    const char *ending = strchrnul(name + (*name == '.'), '.');
    return xasprintf("%.*s-%d%s", (int)(ending - chosen), chosen, job_number, ending);
}

/* Standard output is the job's. */
void report_hang(const struct run_options *options, const struct watch_state *state,
                 const struct round *round)
{
    const struct invocation *invocation = options->invocation;
    if (!round->diagnosis) {
        complain("%s", round->error.message);
        return;
    }
    char *text;
    size_t size;
    FILE *out = xopen_memstream(&text, &size);
    struct report_options style = {wants_colour() && isatty(STDERR_FILENO), invocation->all};
    if (invocation->format == FORMAT_JSON)
        why_print_json(out, round->diagnosis);
    else
        why_print_text(out, round->diagnosis, &style);
    fclose(out);
    fwrite(text, 1, size, stderr); /* in one piece, among the job's own messages */
    free(text);
    if (options->snapshot) {
        char *path = snapshot_path(options->snapshot, state->ended_jobs + 1);
        save_snapshot(path, &round->records);
        free(path);
    }
}

void summarize_deadlock(struct watch_state *state, const struct diagnosis *diagnosis)
{
    const char *cause = NULL;
    FOR_EACH_ITEM (finding, diagnosis->findings) {
        if (!cause && finding->role == FINDING_CAUSE)
            cause = finding->title;
    }
    bool is_proved = diagnosis->verdict == VERDICT_DEADLOCK;
    char *ranks = ranks_in_words(is_proved ? &diagnosis->deadlocked : &diagnosis->probable);
    snprintf(state->verdict, sizeof state->verdict, "%s of %s%s%s",
             is_proved ? "deadlock" : "probable deadlock (--end-on probable)", ranks,
             cause ? "; likely cause: " : "", or_empty(cause));
    free(ranks);
}
