/* The diagnosis as one page that needs no other file. Its script holds no text from the job. */
#include "report/why_html.h"

#include "report/why_activity.h"
#include "report/why_places.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum { CYCLES_SHOWN = 5, QUEUE_LINES_SHOWN = 20, SOURCE_WIDTH = 140 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<meta http-equiv=\"Content-Security-Policy\"\n"
    " content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root{color-scheme:light dark;--ink:#1c2128;--dim:#59636e;--line:#c4ccd4;--paper:#fff;\n"
    " --panel:#f5f7f9;--red:#c21f2c;--pink:#ffeceb;--amber:#9a6200;--cream:#fff6d6;\n"
    " --green:#1a7f37}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6ebf0;--dim:#9aa5b1;--line:#47515c;\n"
    " --paper:#11151a;--panel:#1b2129;--red:#ff8078;--pink:#3a1c1e;--amber:#e3b341;\n"
    " --cream:#33290f;--green:#56d364}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);\n"
    " max-width:1120px;margin:20px auto;padding:0 20px;overflow-wrap:anywhere}\n"
    "h1{font-size:20px;font-weight:400;margin:0} h2{font-size:16px;margin:18px 0 6px}\n"
    "p{margin:6px 0} small,.place{color:var(--dim)} h2 small{font-weight:400}\n"
    "#verdict{color:var(--amber)} #verdict.deadlock{color:var(--red)}\n"
    "#verdict.running{color:var(--green)}\n"
    ".finding{border:1px solid var(--line);border-radius:6px;padding:8px 12px;margin:8px 0}\n"
    "svg{display:block;max-width:100%;margin:auto}\n"
    "svg text{text-anchor:middle;font-size:12px;fill:var(--ink)}\n"
    "svg .ranks{font-weight:700;font-size:14px} svg .call{font-size:14px}\n"
    "svg .place{fill:var(--dim)} rect{fill:var(--panel);stroke:var(--line);stroke-width:1.5}\n"
    ".cause rect{fill:var(--pink);stroke:var(--red)}\n"
    ".awaited rect{fill:var(--cream);stroke:var(--amber)}\n"
    ".edge{fill:none;stroke:var(--dim);stroke-width:1.3} .edge.any{stroke-dasharray:6 4}\n"
    ".edge.cycle{stroke:var(--red);stroke-width:2.4} .node.dimmed{opacity:.25}\n"
    "#arrow0{fill:var(--dim)} #arrow1{fill:var(--red)}\n"
    "input{font:inherit;width:100%;box-sizing:border-box;padding:6px 10px}\n"
    ".group{background:var(--panel);border-left:4px solid var(--line);margin:8px 0;\n"
    " padding:6px 12px} summary{cursor:pointer} summary .place{margin:0 8px}\n"
    ".group.cause{border-color:var(--red)} .group.awaited{border-color:var(--amber)}\n"
    ".panes{display:flex;flex-wrap:wrap;gap:0 24px} .panes>div{flex:2 1 300px}\n"
    ".panes>div:first-child{flex-grow:5}\n"
    "pre{font-size:13px;margin:2px 0 6px;white-space:pre-wrap}\n"
    "</style>\n";

static const char script[] =
    "<script>\n"
    "const filter = document.getElementById('filter');\n"
    "const groups = [...document.querySelectorAll('.group')];\n"
    "const node = index => document.getElementById('node' + index);\n"
    "const holds = (group, rank) => group.dataset.ranks.split(',').some(run => {\n"
    "  const [first, last = first] = run.split('-').map(Number);\n"
    "  return first <= rank && rank <= last;\n"
    "});\n"
    "filter.addEventListener('input', () => {\n"
    "  const wanted = filter.value.trim().toLowerCase();\n"
    "  const rank = /^(?:rank\\s*)?(\\d+)$/.exec(wanted);\n"
    "  groups.forEach((group, index) => {\n"
    "    group.hidden = rank ? !holds(group, +rank[1])\n"
    "                        : !group.textContent.toLowerCase().includes(wanted);\n"
    "    node(index).classList.toggle('dimmed', group.hidden);\n"
    "  });\n"
    "  document.getElementById('nothing').hidden = groups.some(group => !group.hidden);\n"
    "});\n"
    "groups.forEach((group, index) => node(index).parentNode.addEventListener('click', () => {\n"
    "  group.open = true;\n"
    "  group.hidden = false;\n"
    "}));\n"
    "</script>\n";

void html_print(FILE *out, const char *text)
{
    char *printable = text_printable(text);
    for (const char *letter = printable; *letter; letter++) {
        if (strchr("&<>\"'", *letter))
            fprintf(out, "&#%d;", *letter);
        else
            fputc(*letter, out);
    }
    free(printable);
}

const char *html_role(enum rank_role role)
{
    static const char *const classes[] = {
        [ROLE_CAUSE] = "cause",
        [ROLE_AWAITED] = "awaited",
        [ROLE_BEHIND] = "behind",
        [ROLE_OTHER] = "other",
    };
    return classes[role];
}

/* Frees the text. */
static void print_between(FILE *out, const char *before, char *text, const char *after)
{
    fputs(before, out);
    html_print(out, text);
    fputs(after, out);
    free(text);
}

static void print_answer(FILE *out, const struct diagnosis *diagnosis)
{
    fprintf(out, "<h1><b id=\"verdict\" class=\"%s\">%s</b>", verdict_name(diagnosis->verdict),
            why_verdict_word(diagnosis));
    print_between(out, why_shows_deadlock(diagnosis) ? " in " : ": ", why_job_words(diagnosis),
                  "</h1>\n");
    if (diagnosis->samples)
        print_between(out, "<p>", why_samples_words(diagnosis), "</p>\n");
    print_between(out, "<p>", why_summary(diagnosis), "</p>\n");
    for (size_t i = 0; i < diagnosis->cycles.count && i < CYCLES_SHOWN; i++)
        print_between(out, "<p><b>Cycle:</b> ", why_cycle_words(&diagnosis->cycles.items[i], false),
                      "</p>\n");
    if (diagnosis->cycles.count > CYCLES_SHOWN)
        fprintf(out, "<p>And %zu more cycles.</p>\n", diagnosis->cycles.count - CYCLES_SHOWN);
    if (diagnosis->behind.count)
        print_between(out, "<p><b>Merely stuck behind:</b> ", ranks_in_words(&diagnosis->behind),
                      "</p>\n");
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const struct finding *finding = &diagnosis->findings.items[i];
        const char *label = why_finding_label(diagnosis, i);
        if (finding->assumption)
            fprintf(out, "<p class=\"finding\"><b>%s:</b> ", label);
        else
            fprintf(out, "<p class=\"finding\"><b>%s: %s.</b> ", label, finding->title);
        print_between(out, "",
                      finding->assumption ? why_assumption_words(finding)
                                          : why_finding_words(finding),
                      "<br>");
        if (finding->pros.count || finding->cons.count)
            print_between(out, "", why_evidence_words(finding), "<br>");
        const char *relaunch = why_relaunch(diagnosis, finding);
        if (!relaunch)
            fprintf(out, "<b>%s:</b> ", why_advice_label(finding));
        if (relaunch)
            print_between(out, "To see more, relaunch under the recorder: <code>",
                          xstrdup(relaunch), "</code></p>\n");
        else
            print_between(out, "", xstrdup(finding->fix), "</p>\n");
    }
}

/* Frees the lines. */
static void print_lines(FILE *out, char *lines)
{
    for (char *rest = lines; rest && *rest; fputc('\n', out))
        html_print(out, strsep(&rest, "\n"));
    free(lines);
}

static void print_places(FILE *out, const struct diagnosis *diagnosis,
                         const struct folding *folding)
{
    char *lines = why_parting_lines(diagnosis, false, SOURCE_WIDTH);
    char *ranks = why_key_ranks_lines(diagnosis, folding, 0, SOURCE_WIDTH);
    fputs("<pre id=\"parting\">", out);
    print_lines(out, lines);
    fputs("</pre>\n", out);
    if (ranks) {
        fputs("<p id=\"next\"><b>Look first at</b>", out);
        print_lines(out, ranks);
        fputs("</p>\n", out);
    }
}

/* Frees the lines. */
static void print_pane(FILE *out, const char *title, int rank, char *lines)
{
    fprintf(out, "<div><small>%s of rank %d</small><pre>%s", title, rank, *lines ? "" : "none");
    print_lines(out, lines);
    fputs("</pre></div>", out);
}

static void print_group(FILE *out, const struct diagnosis *diagnosis, size_t index,
                        const struct rank_group *group)
{
    int first = rank_set_at(&group->ranks, 0);
    struct rank_summary rank = diagnosis_rank(diagnosis, first);
    fprintf(out, "<details id=\"group%zu\" class=\"group %s\"%s", index, html_role(group->role),
            why_group_stands_out(group) ? " open" : "");
    print_between(out, " data-ranks=\"", rank_set_text(&group->ranks), "\"><summary>");
    print_between(out, "<b>", ranks_in_words(&group->ranks), "</b>");
    for (size_t i = 0; i < group->lines.count; i++) {
        fputs(i ? "<br>" : "", out);
        print_between(out, " <span class=\"place\">", xstrdup(group->lines.items[i].location),
                      "</span>");
        print_between(out, " ", xstrdup(group->lines.items[i].text), "");
    }
    char *process = why_process_words(diagnosis, first);
    fputs("</summary>", out);
    if (*process)
        print_between(out, "<small class=\"process\">", xasprintf("Rank %d: %s", first, process),
                      "</small>");
    free(process);
    fputs("<div class=\"panes\">", out);
    if (*rank.error) {
        print_pane(out, "State", first, xstrdup(rank.error));
    } else if (rank.state != RANK_UNREAD) {
        print_pane(out, "Queues", first, diagnosis_queues(diagnosis, first, QUEUE_LINES_SHOWN));
        print_pane(out, "Stack", first, xstrdup(*rank.stack ? rank.stack : "cannot be read"));
    }
    fputs("</div></details>\n", out);
}

static void print_legend(FILE *out, const struct diagnosis *diagnosis,
                         const struct folding *folding)
{
    bool dashed = false;
    for (size_t i = 0; i < folding->edges.count; i++)
        dashed |= folding->edges.items[i].any;
    fprintf(out, "<h2>Who waits for whom <small>%s%s</small></h2>\n",
            diagnosis->cycles.count         ? "Red marks the cycle."
            : why_shows_deadlock(diagnosis) ? "Red marks the ranks that the rest are stuck behind."
            : diagnosis->waiting_for.count  ? "Yellow marks the ranks that can release the rest."
                                            : "",
            dashed ? " Of dashed arrows, any one is enough." : "");
}

void why_print_html(FILE *out, const struct diagnosis *diagnosis)
{
    struct folding folding = {0};
    why_picture(diagnosis, &folding);
    fprintf(out, "%s<title>mpiq: %s, ", head, verdict_name(diagnosis->verdict));
    print_between(out, "", why_job_words(diagnosis), "</title></head><body>\n");
    print_answer(out, diagnosis);
    print_places(out, diagnosis, &folding);
    print_legend(out, diagnosis, &folding);
    why_print_svg(out, &folding);
    fputs(
        "<h2><label for=\"filter\">Ranks</label></h2>\n"
        "<input id=\"filter\" type=\"search\" placeholder=\"Filter by rank, call, file or tag\">\n"
        "<p id=\"nothing\" hidden>No rank matches.</p>\n",
        out);
    for (size_t i = 0; i < folding.groups.count; i++)
        print_group(out, diagnosis, i, &folding.groups.items[i]);
    fprintf(out, "%s</body></html>\n", script);
    folding_deinit(&folding);
}
