#include "report/why_places.h"

#include "diagnosis/places.h"
#include "report/source_line.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDES_SHOWN = 4,
    SIDES_SHOWN_WITH_ALL = 64,
    KEY_RANKS = 4,
    COLUMN_LIMIT = 32,
    TEXT_WIDTH = 40
};

enum column { RANKS, LOCATION, FUNCTION, TEXT, COLUMN_COUNT };

struct row {
    char *cells[COLUMN_COUNT]; /* printable */
};

struct listing {
    VECTOR_OF(struct row) rows;
    bool has_source, has_callers;
    const char *edited_file; /* the first that is newer than the code, or NULL */
};

static char *take_printable(char *text)
{
    char *printable = text_printable(text);
    free(text);
    return printable;
}

static char *function_words(const char *before, const char *function)
{
    struct words words = {0};
    say_text(&words, *function ? before : "");
    say_short_name(&words, function);
    return words_take(&words);
}

static void add_side(struct listing *listing, const struct side *side)
{
    FOR_EACH_ITEM (shown, side->frames) {
        bool is_edited;
        char *source = source_line_of(shown->frame, &is_edited);
        listing->has_source |= source != NULL;
        if (is_edited && !listing->edited_file)
            listing->edited_file = basename(shown->frame->source);
        *vector_append(&listing->rows) = (struct row){{
            [RANKS] = shown == side->frames.items ? ranks_in_words(&side->ranks) : xstrdup(""),
            [LOCATION] = text_printable(shown->frame->location),
            [FUNCTION] = take_printable(function_words("in ", shown->frame->function)),
            [TEXT] = take_printable(source ? source : function_words("calls ", shown->callee)),
        }};
    }
    listing->has_callers |= side->frames.count > 1;
}

static void say_cut(struct words *words, const char *text, int width)
{
    if (text_width(text) <= width) {
        say_text(words, text);
        return;
    }
    size_t length = 0;
    for (int letters = 0; letters < width - 3; letters++)
        while ((text[++length] & 0xc0) == 0x80)
            ;
    say(words, "%.*s...", (int)length, text);
}

static void say_rows(struct words *words, const struct listing *listing, int width)
{
    int widths[TEXT] = {0};
    FOR_EACH_ITEM (row, listing->rows) {
        for (int column = 0; column < TEXT; column++) {
            int needed = text_width(row->cells[column]);
            if (needed > widths[column] && needed <= COLUMN_LIMIT)
                widths[column] = needed;
        }
    }
    FOR_EACH_ITEM (row, listing->rows) {
        int used = 0, padding = 2;
        for (int column = 0; column < COLUMN_COUNT; column++) {
            const char *cell = row->cells[column];
            int needed = text_width(cell), wanted = column < TEXT ? widths[column] : 0;
            if (needed)
                say(words, "%*s", padding, "");
            used += needed ? padding : 0;
            int room = width - used > TEXT_WIDTH ? width - used : TEXT_WIDTH;
            say_cut(words, cell, column == TEXT ? room : needed);
            used += needed;
            padding = needed ? 2 + (wanted > needed ? wanted - needed : 0)
                             : padding + (wanted ? wanted + 2 : 0);
        }
        say_text(words, "\n");
    }
}

static void say_heading(struct words *words, const struct parting *parting, bool has_callers)
{
    char *function = take_printable(
        function_words(" in ", parting->function ? parting->function->function : ""));
    say(words, "%s%s%s:\n", parting->function ? "The ranks part ways" : "In the source", function,
        has_callers ? " (outermost call first)" : "");
    free(function);
}

char *why_parting_lines(const struct diagnosis *diagnosis, bool all, int width)
{
    struct parting parting = {0};
    struct listing listing = {0};
    struct words words = {0};
    if (diagnosis->verdict != VERDICT_RUNNING)
        diagnosis_parting(diagnosis, all ? SIDES_SHOWN_WITH_ALL : SIDES_SHOWN, &parting);
    FOR_EACH_ITEM (side, parting.sides)
        add_side(&listing, side);
    bool has_name = parting.function && *parting.function->function;
    if (has_name || listing.has_source || listing.has_callers || listing.edited_file) {
        say_heading(&words, &parting, listing.has_callers);
        say_rows(&words, &listing, width);
        if (parting.ranks_left_out)
            say(&words, "  and %d more rank%s elsewhere (`mpiq stacks` shows them)\n",
                parting.ranks_left_out, parting.ranks_left_out == 1 ? "" : "s");
    }
    if (listing.edited_file) {
        char *name = text_printable(listing.edited_file);
        say(&words, "  %s is newer than the running code, so its text is not shown.\n", name);
        free(name);
    }
    FOR_EACH_ITEM (row, listing.rows)
        for (int column = 0; column < COLUMN_COUNT; column++)
            free(row->cells[column]);
    free(listing.rows.items);
    parting_deinit(&parting);
    return words_take(&words);
}

char *why_process_words(const struct diagnosis *diagnosis, int rank)
{
    struct rank_process process = diagnosis_process(diagnosis, rank);
    if (!process.pid)
        return xasprintf("%s%.255s", *process.host ? "on " : "", process.host);
    return xasprintf("pid %" PRId64 "%s%.255s", process.pid, *process.host ? " on " : "",
                     process.host);
}

char *why_key_ranks_lines(const struct diagnosis *diagnosis, const struct folding *folding,
                          int column, int width)
{
    struct rank_set ranks = {0};
    struct words words = {0};
    if (diagnosis->verdict != VERDICT_RUNNING)
        diagnosis_key_ranks(diagnosis, folding, KEY_RANKS, &ranks);
    for (int i = 0; i < ranks.count; i++) {
        int number = rank_set_at(&ranks, i), left = ranks.count - 1 - i;
        char *process = take_printable(why_process_words(diagnosis, number));
        char *item = xasprintf(" rank %d (%s)%s", number, process,
                               left > 1 ? ","
                               : left   ? " and"
                                        : ".");
        bool fits = i == 0 || column + text_width(item) <= width;
        column = (fits ? column : 1) + text_width(item);
        say_text(&words, fits ? "" : "\n ");
        say_text(&words, item);
        say_text(&words, left ? "" : "\n");
        free(item);
        free(process);
    }
    rank_set_deinit(&ranks);
    return words.text;
}
