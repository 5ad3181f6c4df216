/* The wait-for graph for Graphviz. */
#include "report/why_words.h"
#include "support/text.h"

#include <stdlib.h>

/* Inside a quoted label, where Graphviz also expands HTML entities. */
static void print_escaped(FILE *out, const char *text)
{
    char *printable = text_printable(text);
    for (const char *letter = printable; *letter; letter++) {
        if (*letter == '&')
            fputs("&amp;", out);
        else
            fprintf(out, *letter == '"' || *letter == '\\' ? "\\%c" : "%c", *letter);
    }
    free(printable);
}

static void print_group(FILE *out, size_t index, const struct rank_group *group)
{
    static const char *const styles[] = {
        [ROLE_CAUSE] = "color=red, fillcolor=mistyrose, penwidth=2",
        [ROLE_AWAITED] = "color=darkorange, fillcolor=lightyellow, penwidth=2",
        [ROLE_BEHIND] = "fillcolor=whitesmoke",
        [ROLE_OTHER] = "color=gray, fillcolor=white",
    };
    char *ranks = ranks_in_words(&group->ranks);
    fprintf(out, "  group%zu [%s, label=\"%s", index, styles[group->role], ranks);
    for (size_t i = 0; i < group->lines.count; i++) {
        fputs(*group->lines.items[i].location ? "\\n" : "", out);
        print_escaped(out, group->lines.items[i].location);
        fputs("\\n", out);
        print_escaped(out, group->lines.items[i].text);
    }
    fputs("\"];\n", out);
    free(ranks);
}

void why_print_dot(FILE *out, const struct diagnosis *diagnosis)
{
    struct folding folding = {0};
    why_picture(diagnosis, &folding);
    char *job = why_job_words(diagnosis);
    fprintf(out, "digraph wait_for {\n  labelloc=t;\n  label=\"%s: ", why_verdict_word(diagnosis));
    print_escaped(out, job);
    fputs("\";\n  node [shape=box, style=\"rounded,filled\"];\n", out);
    for (size_t i = 0; i < folding.groups.count; i++)
        print_group(out, i, &folding.groups.items[i]);
    for (size_t i = 0; i < folding.edges.count; i++) {
        const struct group_edge *edge = &folding.edges.items[i];
        fprintf(out, "  group%d -> group%d [style=%s%s];\n", edge->from, edge->to,
                edge->any ? "dashed" : "solid", edge->on_cycle ? ", color=red, penwidth=2" : "");
    }
    fputs("}\n", out);
    free(job);
    folding_deinit(&folding);
}
