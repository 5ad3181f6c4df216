#include "report/text_table_private.h"

#include "report/phrases.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ENTRIES_SHOWN = 20, PARTS_SHOWN = 8, COLUMN_LIMIT = 8 };

struct printer {
    const struct text_table *table;
    FILE *out;
    bool used_offsets;
    bool wrapped;
    bool dropped_handles;
};

static void expand_slot(struct printer *printer, const struct slot *slot, FILE *text)
{
    if (slot->detail) {
        fputs(slot->same ? slot->detail : slot->otherwise, text);
        printer->dropped_handles |= !slot->same && strstr(slot->detail, "0x");
    } else if (slot->same) {
        fprintf(text, "%" PRId64, slot->peer);
    } else {
        fputc('r', text);
        if (slot->offset)
            fprintf(text, "%+" PRId64, slot->offset);
        printer->used_offsets = true;
        printer->wrapped |= slot->wraps;
    }
}

/* The layout with its slots filled and its hidden items gone. */
static char *expand(struct printer *printer, const struct group *group)
{
    char *expanded;
    size_t length, slot = 0;
    int hidden = 0;
    FILE *text = xopen_memstream(&expanded, &length);
    for (const char *at = group->layout; *at; at++) {
        if (*at == MARK_HIDE || *at == MARK_SHOW)
            hidden += *at == MARK_HIDE ? 1 : -1;
        else if (!hidden && *at == MARK_SLOT)
            expand_slot(printer, &group->slots.items[slot], text);
        else if (!hidden)
            fputc(*at, text);
        slot += *at == MARK_SLOT;
    }
    fclose(text);
    return expanded;
}

/* The width of the cell that begins at *at, which moves to the mark that ends it. */
static int skip_cell(const char **at)
{
    int width = 0;
    for (; **at && **at != MARK_COLUMN && **at != '\n'; ++*at)
        width += (**at & 0xc0) != 0x80;
    return width;
}

static void measure_columns(const char *text, int widths[COLUMN_LIMIT])
{
    for (int column = 0; *text; text += *text != '\0') {
        int width = skip_cell(&text);
        if (*text == MARK_COLUMN && width > widths[column])
            widths[column] = width;
        column = *text != MARK_COLUMN ? 0 : column + (column + 1 < COLUMN_LIMIT);
    }
}

/* Aligns the columns. One that is empty on every line takes no room, and no line ends in blanks. */
static void print_aligned(FILE *out, const char *text, int indent)
{
    int widths[COLUMN_LIMIT] = {0};
    measure_columns(text, widths);
    for (int column = 0, owed = 0; *text; text += *text != '\0') {
        const char *cell = text;
        int width = skip_cell(&text), blanks = (int)strspn(cell, " ");
        if (blanks < width) {
            fprintf(out, "%*s%.*s", owed, "", (int)(text - cell), cell);
            owed = 0;
        } else {
            owed += width;
        }
        if (*text == MARK_COLUMN) {
            bool only_indent = blanks == widths[column];
            owed += widths[column] - width + (only_indent ? 0 : 2);
            column += column + 1 < COLUMN_LIMIT;
        } else if (*text) {
            fputc('\n', out);
            owed = indent;
            column = 0;
        }
    }
}

static void print_heading(const struct printer *printer, const struct group *group)
{
    char *heading = group->ranks.count ? ranks_phrase(&group->ranks, printer->table->options.all)
                                       : xasprintf("process %" PRId64, group->pid);
    fprintf(printer->out, printer->table->options.colour ? "\033[1m%s\033[0m" : "%s", heading);
    free(heading);
}

/* What all of an entry's ranks share comes first, and needs no heading. */
static void print_parts(struct printer *printer, const struct group *entry)
{
    size_t headed = 0;
    for (int shared = 1; shared >= 0; shared--) {
        for (size_t i = 0; i < entry->parts.count; i++) {
            const struct group *part = entry->parts.items[i];
            if ((part->ranks.count == entry->ranks.count) != shared ||
                (!shared && ++headed > PARTS_SHOWN && !printer->table->options.all))
                continue;
            char *text = expand(printer, part);
            const char *body = text;
            if (!shared) {
                fputs("\n  ", printer->out);
                print_heading(printer, part);
                fputc(':', printer->out);
                if (!strchr(text + 1, '\n'))
                    body += strspn(text, "\n ") - 1; /* a single line follows its heading */
            }
            print_aligned(printer->out, body, shared ? 0 : 2);
            free(text);
        }
    }
    if (headed > PARTS_SHOWN && !printer->table->options.all)
        fprintf(printer->out, "\n  ... %zu more like these; --all shows them",
                headed - PARTS_SHOWN);
}

static void print_section(struct printer *printer, size_t first, size_t count)
{
    const struct text_table *table = printer->table;
    FILE *out = printer->out;
    size_t shown = table->options.all || count < ENTRIES_SHOWN ? count : ENTRIES_SHOWN;
    bool was_long = true;
    for (size_t i = 0; i < shown; i++) {
        const struct group *entry = table->root.parts.items[first + i];
        char *text = expand(printer, entry);
        bool is_long = strchr(text, '\n') || entry->parts.count;
        if (is_long || was_long)
            fputc('\n', out);
        was_long = is_long;
        print_heading(printer, entry);
        fputs(*text && *text != '\n' ? ": " : "", out);
        size_t title = strcspn(text, "\n");
        char *first_line = xasprintf("%.*s", (int)title, text);
        print_aligned(out, first_line, 0);
        free(first_line);
        print_aligned(out, text + title, 0);
        print_parts(printer, entry);
        fputc('\n', out);
        free(text);
    }
    if (shown < count)
        fprintf(out, "\n... %zu more entries; --all shows them, and --ranks picks some\n",
                count - shown);
}

void text_table_print(const struct text_table *table, FILE *out)
{
    struct printer printer = {.table = table, .out = out};
    size_t first = 0;
    FOR_EACH_ITEM (end, table->section_ends) {
        print_section(&printer, first, *end - first);
        first = *end;
    }
    if (printer.used_offsets || printer.dropped_handles)
        fputc('\n', out);
    if (printer.used_offsets)
        fprintf(out, "r is each rank's own number%s.\n",
                printer.wrapped ? ", and wraps around at the ends of the job" : "");
    if (printer.dropped_handles)
        fputs("Addresses that differ between ranks are left out; --ranks N shows one rank's.\n",
              out);
}

char *text_table_first_line(const struct text_table *table)
{
    char *text = expand(&(struct printer){.table = table}, table->entry), *end = text;
    for (const char *at = text; *at && *at != '\n'; at++)
        if (*at != MARK_COLUMN)
            *end++ = *at;
        else if (at[1] && at[1] != MARK_COLUMN && at[1] != '\n')
            *end++ = ' ';
    *end = '\0';
    return text;
}
