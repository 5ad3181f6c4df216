/* Draws the wait-for graph in rows: the cause on top, and below each group its waiters. */
#include "report/why_html.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    BOX_WIDTH = 230,
    BOX_HEIGHT = 80,
    GAP_X = 56,
    GAP_Y = 52,
    MARGIN = 12,
    ARCH = 34,
    COLUMNS = 4
};

struct label_style {
    const char *class;
    int y, letters;
};

static const struct label_style ranks_style = {"ranks", -20, 23}, call_style = {"call", -2, 27},
                                arguments_style = {"arguments", 14, 32},
                                place_style = {"place", 30, 32};

struct place {
    int row, column;
    int x, y; /* of the middle */
};

/* How many waits each group is from one that is the cause, or that waits for no other. */
static int *depths_of(const struct folding *folding)
{
    int count = (int)folding->groups.count, *depths = xcalloc(count, sizeof *depths);
    for (size_t i = 0; i < folding->edges.count; i++) {
        const struct group_edge *edge = &folding->edges.items[i];
        if (edge->from != edge->to && folding->groups.items[edge->from].role != ROLE_CAUSE)
            depths[edge->from] = count;
    }
    for (int round = 0; round < count; round++) {
        for (size_t i = 0; i < folding->edges.count; i++) {
            const struct group_edge *edge = &folding->edges.items[i];
            if (depths[edge->to] + 1 < depths[edge->from])
                depths[edge->from] = depths[edge->to] + 1;
        }
    }
    return depths;
}

static struct place *lay_out(const struct folding *folding, int *width, int *height)
{
    int count = (int)folding->groups.count, *depths = depths_of(folding), rows = 0, widest = 1;
    struct place *places = xcalloc(count, sizeof *places);
    int *row_lengths = xcalloc(count, sizeof *row_lengths);
    for (int depth = 0; depth <= count; depth++) {
        for (int i = 0, placed = 0; i < count; i++) {
            if (depths[i] != depth)
                continue;
            rows += placed++ % COLUMNS == 0;
            places[i] = (struct place){.row = rows - 1, .column = row_lengths[rows - 1]++};
            widest = row_lengths[rows - 1] > widest ? row_lengths[rows - 1] : widest;
        }
    }
    *width = widest * (BOX_WIDTH + GAP_X) - GAP_X + 2 * MARGIN;
    *height = rows * (BOX_HEIGHT + GAP_Y) - GAP_Y + 2 * ARCH;
    for (int i = 0; i < count; i++) {
        places[i].x = (*width + (2 * places[i].column + 1 - row_lengths[places[i].row]) *
                                    (BOX_WIDTH + GAP_X)) /
                      2;
        places[i].y = ARCH + places[i].row * (BOX_HEIGHT + GAP_Y) + BOX_HEIGHT / 2;
    }
    free(depths);
    free(row_lengths);
    return places;
}

/* Opposite edges between two boxes keep to different sides, so that a cycle shows as one. */
static void print_path(FILE *out, const struct place *from, const struct place *to)
{
    int way = to->x >= from->x ? 1 : -1, half = BOX_HEIGHT / 2;
    if (from->row != to->row) {
        int down = to->y > from->y ? 1 : -1, middle = (from->y + to->y) / 2;
        int start = from->x + 14 * down, end = to->x + 14 * down + (from->x - to->x) / 8;
        fprintf(out, "M%d %d C%d %d %d %d %d %d", start, from->y + down * half, start, middle, end,
                middle, end, to->y - down * half);
    } else if (abs(from->column - to->column) == 1) {
        fprintf(out, "M%d %d H%d", from->x + way * BOX_WIDTH / 2, from->y - way * 10,
                to->x - way * BOX_WIDTH / 2);
    } else {
        int edge = from->y - way * half, top = edge - way * ARCH, spread = from == to ? 24 : -40;
        fprintf(out, "M%d %d C%d %d %d %d %d %d", from->x - way * spread, edge,
                from->x - way * spread, top, to->x + way * spread, top, to->x + way * spread, edge);
    }
}

/* Cuts the text at `stop`, if it has that, and at the width of a box. */
static void print_label(FILE *out, const struct label_style *style, const char *text,
                        const char *stop)
{
    char *label = text_printable(text), *end = stop ? strstr(label, stop) : NULL;
    if (end)
        *end = '\0';
    end = label;
    for (int letters = 0; *end; end++) {
        if ((*end & 0xc0) != 0x80 && ++letters > style->letters)
            break;
    }
    bool cut = *end;
    *end = '\0';
    fprintf(out, "<text class=\"%s\" y=\"%d\">", style->class, style->y);
    html_print(out, label);
    fprintf(out, "%s</text>", cut ? "&#8230;" : "");
    free(label);
}

static void print_box(FILE *out, size_t index, const struct rank_group *group,
                      const struct place *place)
{
    const struct group_line *line = &group->lines.items[0];
    char *ranks = ranks_in_words(&group->ranks);
    if ((int)strlen(ranks) > ranks_style.letters) {
        free(ranks);
        ranks = xasprintf("%d ranks: %d, ...", group->ranks.count, rank_set_at(&group->ranks, 0));
    }
    fprintf(out,
            "<a href=\"#group%zu\"><g id=\"node%zu\" class=\"node %s\" transform=\"translate(%d "
            "%d)\"><title>",
            index, index, html_role(group->role), place->x, place->y);
    html_print(out, line->text);
    fprintf(out, "</title><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"8\"/>",
            -BOX_WIDTH / 2, -BOX_HEIGHT / 2, BOX_WIDTH, BOX_HEIGHT);
    print_label(out, &ranks_style, ranks, NULL);
    /* A call's line is its name and then what it waits for, of which one thing fits. */
    const char *below_library = strstr(line->text, " > MPI_");
    const char *call = below_library ? below_library + strlen(" > ") : line->text;
    const char *rest = group->state == RANK_BLOCKED ? strchr(call, ' ') : NULL;
    print_label(out, &call_style, call, rest ? " " : ":");
    if (rest && !strchr(rest, ';'))
        print_label(out, &arguments_style, rest + 1, strstr(rest, ", on ") ? ", on " : ":");
    print_label(out, &place_style, line->location, NULL);
    fputs("</g></a>\n", out);
    free(ranks);
}

void why_print_svg(FILE *out, const struct folding *folding)
{
    int width, height;
    struct place *places = lay_out(folding, &width, &height);
    fprintf(out,
            "<svg role=\"img\" aria-label=\"Wait-for graph\" width=\"%d\" viewBox=\"0 0 %d %d\">\n",
            width, width, height);
    for (int on_cycle = 0; on_cycle < 2; on_cycle++)
        fprintf(
            out,
            "<marker id=\"arrow%d\" viewBox=\"0 0 10 10\" refX=\"9\" refY=\"5\" orient=\"auto\" "
            "markerUnits=\"userSpaceOnUse\" markerWidth=\"11\" markerHeight=\"11\"><path d=\"M0 "
            "0L10 5L0 10z\"/></marker>\n",
            on_cycle);
    for (size_t i = 0; i < folding->edges.count; i++) {
        const struct group_edge *edge = &folding->edges.items[i];
        fprintf(out, "<path class=\"edge%s%s\" marker-end=\"url(#arrow%d)\" d=\"",
                edge->on_cycle ? " cycle" : "", edge->any ? " any" : "", edge->on_cycle);
        print_path(out, &places[edge->from], &places[edge->to]);
        fputs("\"/>\n", out);
    }
    for (size_t i = 0; i < folding->groups.count; i++)
        print_box(out, i, &folding->groups.items[i], &places[i]);
    fputs("</svg>\n", out);
    free(places);
}
