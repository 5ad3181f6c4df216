#include "report/value_text.h"

#include "report/phrases.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A short text takes no further item once it has this many bytes. */
enum { SHORT_LENGTH = 120 };

struct value_writer {
    FILE *out;
    const struct rank_record *record;
    struct value_style style;
};

static bool has_object(const struct value_record *value)
{
    return value->handle && is_known(value->handle->object);
}

bool value_has_items(const struct value_record *value)
{
    return (value->kind == KIND_ARRAY || value->kind == KIND_STRUCTURE) && !has_object(value);
}

/* Its members tell it from another of the same name, and are the same on each of them. */
static void write_comm(FILE *out, const struct comm_record *comm)
{
    fputs(comm_phrase(comm).text, out);
    if (!comm->predefined && *or_empty(comm->group))
        fprintf(out, " (world rank%s %.60s%s)", comm->size.value == 1 ? "" : "s", comm->group,
                strlen(comm->group) > 60 ? "..." : "");
    if (comm->freed)
        fputs(" (freed)", out);
}

static void write_object(const struct value_writer *writer, const struct any_object *object,
                         bool is_item)
{
    if (object->comm && !object->comm->null) {
        write_comm(writer->out, object->comm);
        return;
    }
    struct rank_record holder = *writer->record;
    holder.object = *object;
    char *line = report_handle_line(&holder);
    fprintf(writer->out, is_item && strchr(or_empty(line), ',') ? "(%s)" : "%s", or_empty(line));
    free(line);
}

static void write_unknown_handle(FILE *out, const struct value_record *value)
{
    const char *text = or_empty(value->text), *reason = or_empty(value->handle->not_found);
    if (strstr(reason, text))
        fprintf(out, "<%s>", reason);
    else
        fprintf(out, "%s <%s>", text, *reason ? reason : "cannot tell");
}

static void write_string(FILE *out, const struct value_record *value)
{
    fputc('"', out);
    for (const char *letter = or_empty(value->text); *letter; letter++) {
        if (*letter == '"')
            fputc('\\', out);
        fputc(*letter, out);
    }
    fputs(value->truncated ? "\"..." : "\"", out);
}

static void write_value(const struct value_writer *writer, const struct value_record *value,
                        bool is_item);

static void write_items(const struct value_writer *writer, const struct value_record *value)
{
    size_t shown = 0;
    fputc('{', writer->out);
    FOR_EACH_ITEM (item, value->items) {
        if (writer->style.is_short && ftell(writer->out) >= SHORT_LENGTH)
            break;
        fprintf(writer->out, "%s%s%s", shown++ ? ", " : "", or_empty(item->name),
                item->name ? " = " : "");
        write_value(writer, item, true);
    }
    if (value->truncated || shown < value->items.count) {
        fputs(shown ? ", ..." : "...", writer->out);
        if (is_known(value->length))
            fprintf(writer->out, " (%" PRId64 " in all)", value->length.value);
    }
    fputc('}', writer->out);
}

static void write_value(const struct value_writer *writer, const struct value_record *value,
                        bool is_item)
{
    FILE *out = writer->out;
    if (has_object(value))
        write_object(writer, &value->handle->object, is_item);
    else if (value_has_items(value))
        write_items(writer, value);
    else if (!text_is_known(value->text))
        fprintf(out, "<%s>", *or_empty(value->problem) ? value->problem : "cannot tell");
    else if (value->handle)
        write_unknown_handle(out, value);
    else if (value->kind == KIND_STRING)
        write_string(out, value);
    else if (value->kind == KIND_NONE)
        fprintf(out, "<%s>", value->text);
    else if (value->kind == KIND_POINTER && writer->style.hides_addresses &&
             !strncmp(value->text, "0x", 2))
        fputs("<not null>", out);
    else
        fputs(value->text, out);
}

char *value_text(const struct rank_record *record, const struct value_record *value,
                 struct value_style style)
{
    char *text;
    size_t length;
    struct value_writer writer = {xopen_memstream(&text, &length), record, style};
    write_value(&writer, value, false);
    fclose(writer.out);
    return text;
}
