/* The diagnosis for a terminal: the answer first, and one screen however large the job. */
#include "report/why_activity.h"
#include "report/why_places.h"
#include "report/why_words.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum { GROUPS_SHOWN = 8, CYCLES_SHOWN = 2, CAUSES_SHOWN = 3, FRAMES_SHOWN = 6, WIDTH = 100 };

struct page {
    FILE *out;
    const struct diagnosis *diagnosis;
    const struct report_options *options;
};

static void print_styled(const struct page *page, const char *style, const char *text)
{
    if (page->options->colour)
        fprintf(page->out, "\033[%sm", style);
    text_print(page->out, text);
    if (page->options->colour)
        fputs("\033[0m", page->out);
}

/* Ends the line, which is at `column`, breaking it between words. Frees the text. */
static void print_wrapped(FILE *out, int column, char *text)
{
    char *printable = text_printable(text), *rest = NULL;
    for (char *word = strtok_r(printable, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        bool fits = column + 1 + text_width(word) <= WIDTH;
        fprintf(out, "%s%s", !column ? "" : fits ? " " : "\n  ", word);
        column = (fits ? column + 1 : 2) + text_width(word);
    }
    fputc('\n', out);
    free(printable);
    free(text);
}

static void print_heading(const struct page *page)
{
    static const char *const styles[] = {
        [VERDICT_DEADLOCK] = "1;31", [VERDICT_RUNNING] = "1;32", [VERDICT_WAITING] = "1;33",
        [VERDICT_STALLED] = "1;33",  [VERDICT_UNKNOWN] = "1",
    };
    char *job = why_job_words(page->diagnosis);
    print_styled(
        page, styles[page->diagnosis->probable.count ? VERDICT_STALLED : page->diagnosis->verdict],
        why_verdict_word(page->diagnosis));
    fputs(why_shows_deadlock(page->diagnosis) ? " in " : ": ", page->out);
    text_print(page->out, job);
    fputs("\n\n", page->out);
    free(job);
}

static char *group_name(const struct page *page, const struct rank_set *ranks)
{
    if (!page->options->all)
        return ranks_in_words(ranks);
    char *list = rank_set_text(ranks),
         *name = xasprintf("rank%s %s", ranks->count == 1 ? "" : "s", list);
    free(list);
    return name;
}

static int widen(int width, const char *text)
{
    char *printable = text_printable(text);
    int needed = text_width(printable);
    free(printable);
    return needed > width && needed <= WIDTH / 2 ? needed : width;
}

static void print_cell(const struct page *page, const char *style, const char *text, int width)
{
    int padding = width - widen(0, text);
    print_styled(page, style, text);
    fprintf(page->out, "%*s", width || *text ? padding + 2 : 0, "");
}

/* Without --all, only the innermost frames of the first thread. */
static void print_stack(const struct page *page, const struct rank_group *group, int indent)
{
    char *stack = xstrdup(diagnosis_rank(page->diagnosis, rank_set_at(&group->ranks, 0)).stack),
         *rest = NULL, *next_thread = page->options->all ? NULL : strstr(stack, "\n\n");
    if (next_thread)
        next_thread[1] = '\0';
    int hidden = -FRAMES_SHOWN;
    for (const char *letter = stack; *letter && !page->options->all; letter++)
        hidden += *letter == '\n';
    if (hidden > 0 || next_thread)
        fprintf(page->out, "%*s... (--all, or `mpiq stacks`, shows the rest)\n", indent, "");
    for (char *line = strtok_r(stack, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (hidden-- > 0)
            continue;
        fprintf(page->out, "%*s", indent, "");
        print_styled(page, "2", line);
        fputc('\n', page->out);
    }
    free(stack);
}

/* The groups that matter most are chosen, and then shown in rank order. */
static void print_groups(const struct page *page, struct folding *folding)
{
    size_t shown = page->options->all || folding->groups.count <= GROUPS_SHOWN
                       ? folding->groups.count
                       : GROUPS_SHOWN;
    why_sort_by_rank(folding, shown);
    int name_width = 0, location_width = 0;
    for (size_t i = 0; i < shown; i++) {
        const struct rank_group *group = &folding->groups.items[i];
        char *name = group_name(page, &group->ranks);
        name_width = widen(name_width, name);
        for (size_t line = 0; line < group->lines.count; line++)
            location_width = widen(location_width, group->lines.items[line].location);
        free(name);
    }
    for (size_t i = 0; i < shown; i++) {
        const struct rank_group *group = &folding->groups.items[i];
        char *name = group_name(page, &group->ranks);
        for (size_t line = 0; line < group->lines.count; line++) {
            fputs("  ", page->out);
            print_cell(page, why_group_stands_out(group) ? "1" : "0", line ? "" : name, name_width);
            print_cell(page, "36", group->lines.items[line].location, location_width);
            text_print(page->out, group->lines.items[line].text);
            fputc('\n', page->out);
        }
        if (page->diagnosis->verdict == VERDICT_UNKNOWN && !page->diagnosis->probable.count)
            print_stack(page, group, name_width + 6);
        free(name);
    }
    int left_out = 0;
    for (size_t i = shown; i < folding->groups.count; i++)
        left_out += folding->groups.items[i].ranks.count;
    if (left_out)
        fprintf(page->out, "  and %d more rank%s elsewhere (--all shows them)\n", left_out,
                left_out == 1 ? "" : "s");
    fputc('\n', page->out);
}

static void print_cycles(const struct page *page)
{
    const struct diagnosis *diagnosis = page->diagnosis;
    for (size_t i = 0; i < diagnosis->cycles.count; i++) {
        if (i == CYCLES_SHOWN && !page->options->all) {
            fprintf(page->out, "  and %zu more (--all shows them)\n", diagnosis->cycles.count - i);
            break;
        }
        print_styled(page, "1", "Cycle:");
        print_wrapped(page->out, (int)strlen("Cycle:"),
                      why_cycle_words(&diagnosis->cycles.items[i], page->options->all));
    }
    if (diagnosis->behind.count) {
        char *behind = group_name(page, &diagnosis->behind);
        fprintf(page->out, "Merely stuck behind: %s\n", behind);
        free(behind);
    }
}

static void print_findings(const struct page *page)
{
    const struct diagnosis *diagnosis = page->diagnosis;
    size_t left_out = 0;
    bool relaunch_shown = false;
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const struct finding *finding = &diagnosis->findings.items[i];
        bool is_cause = finding->role == FINDING_CAUSE;
        if (is_cause && i >= CAUSES_SHOWN && !finding->is_rival && !page->options->all) {
            left_out++;
            continue;
        }
        const char *label = why_finding_label(diagnosis, i);
        char *lead = finding->assumption ? xasprintf("%s:", label)
                                         : xasprintf("%s: %s.", label, finding->title);
        print_styled(page, "1", lead);
        print_wrapped(page->out, text_width(lead),
                      finding->assumption ? why_assumption_words(finding)
                                          : why_finding_words(finding));
        free(lead);
        if (finding->pros.count || finding->cons.count)
            print_wrapped(page->out, fprintf(page->out, " "), why_evidence_words(finding));
        const char *relaunch = why_relaunch(diagnosis, finding);
        if (relaunch && relaunch_shown)
            continue;
        if (relaunch) {
            relaunch_shown = true;
            fputs("  To see more, relaunch under the recorder:\n    ", page->out);
            text_print(page->out, relaunch);
            fputc('\n', page->out);
        } else {
            print_wrapped(page->out, fprintf(page->out, "  %s:", why_advice_label(finding)),
                          xstrdup(finding->fix));
        }
    }
    if (left_out)
        fprintf(page->out, "And %zu less likely cause%s (--all shows them).\n", left_out,
                left_out == 1 ? "" : "s");
}

static void print_places(const struct page *page, const struct folding *folding)
{
    static const char lead[] = "Look first at";
    char *lines = why_parting_lines(page->diagnosis, page->options->all, WIDTH);
    char *ranks = why_key_ranks_lines(page->diagnosis, folding, (int)strlen(lead), WIDTH);
    fprintf(page->out, "%s%s", *lines ? "\n" : "", lines);
    free(lines);
    if (ranks) {
        fputc('\n', page->out);
        print_styled(page, "1", lead);
        fputs(ranks, page->out);
    }
    free(ranks);
}

void why_print_text(FILE *out, const struct diagnosis *diagnosis,
                    const struct report_options *options)
{
    struct page page = {out, diagnosis, options};
    struct folding folding = {0};
    diagnosis_fold_rows(diagnosis, options->all ? SIZE_MAX : GROUPS_SHOWN, &folding);
    print_heading(&page);
    print_groups(&page, &folding);
    if (diagnosis->samples)
        print_wrapped(out, 0, why_samples_words(diagnosis));
    if (diagnosis->deadlocked.count + diagnosis->probable.count < diagnosis->size)
        print_wrapped(out, 0, why_summary(diagnosis));
    print_cycles(&page);
    print_findings(&page);
    print_places(&page, &folding);
    folding_deinit(&folding);
}
