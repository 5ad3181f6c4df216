#include "snapshot/file/file.h"
#include "snapshot/file/input.h"
#include "snapshot/file/lines.h"
#include "snapshot/file/merge.h"
#include "snapshot/record_json.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Lines that are no rank records, such as a job's own output in a batch log. */
struct other_lines {
    long count;
    bool has_text;      /* some line is not even meant to be JSON, so this is a log */
    char *warning;      /* about the first */
    struct error fault; /* what is wrong with the first, if it is not in a log */
};

struct snapshot_reader {
    struct merge merge;
    long records;
    struct other_lines others;

    /* Of the file in hand. */
    const char *name;
    struct line_splitter splitter;
    bool has_begun;
    long faulty_line; /* where a record that could not be taken began, or 0 */
};

static bool explain_fault(struct error *error)
{
    if (error->code == ERROR_CUT_OFF)
        return fail(error, "the line is cut off. Copy the file again, or remove the line to read "
                           "the other ranks");
    if (error->code == ERROR_DAMAGED)
        return fail(error,
                    "the line is cut off or %s. Remove it to read the other ranks. Without -l, "
                    "srun mixes its tasks' long lines",
                    error->message);
    return false;
}

static const char *find_in(const struct line *line, const char *text)
{
    return memmem(line->text, line->size, text, strlen(text));
}

static void skip_to(struct line *line, const char *place)
{
    line->size -= place - line->text;
    line->text = place;
    line_skip_blanks(line);
}

/* `error` says why the line is no record. */
static void pass_over(struct snapshot_reader *reader, const struct line *line,
                      const struct error *error)
{
    struct other_lines *others = &reader->others;
    others->has_text |= *line->text != '{' || *line->label;
    if (others->count++)
        return;
    fail(&others->fault, "%s:%ld: %s", reader->name, line->number, error->message);
    others->warning = xasprintf("%s:%ld: passed over a message, and any other line that is not a "
                                "rank record: %s%s%.*s",
                                reader->name, line->number, line->label, *line->label ? ": " : "",
                                line->size < 60 ? (int)line->size : 60, line->text);
}

/* What is left of a rank record must not pass for a job's output. */
static bool has_start_of_record(const struct line *line)
{
    size_t compared = line->size < strlen(RECORD_START) ? line->size : strlen(RECORD_START);
    return (compared > 2 && !memcmp(line->text, RECORD_START, compared)) ||
           find_in(line, "\"type\":\"rank\"") || find_in(line, "\"type\": \"rank\"");
}

static bool has_end_of_record(const struct line *line)
{
    enum { LONGER_THAN_MESSAGES = 100000 };
    return line->text[line->size - 1] == '}' &&
           (find_in(line, "\"looks\":") || (*line->label && line->size > LONGER_THAN_MESSAGES));
}

/* Takes the JSON object that the line begins with, and moves past it. */
static bool take_object(struct snapshot_reader *reader, struct line *line, struct error *error)
{
    struct record_source source;
    struct rank_record *record =
        record_parse_source(line->text, line->size, reader->merge.consumer->parts, &source, error);
    if (!record) {
        explain_fault(error);
        if (has_start_of_record(line))
            return false;
        pass_over(reader, line, error);
        line->size = 0;
        return true;
    }
    struct record_origin origin = {reader->name, line->number, source.digest};
    bool is_rank = !strcmp(or_empty(record->type), "rank");
    bool is_taken = merge_add(&reader->merge, record, &origin, error);
    reader->records += is_rank;
    if (!is_rank)
        pass_over(reader, line, error);
    skip_to(line, line->text + source.size);
    return is_taken || !is_rank;
}

/* Moves to the next record on the line, past a time stamp or another such prefix. */
static bool take_text(struct snapshot_reader *reader, struct line *line, struct error *error)
{
    const char *record = find_in(line, RECORD_START);
    fail(error,
         "\"%.*s\" is not a rank record. A snapshot has one JSON object on each line, as `mpiq "
         "snapshot` writes it",
         line->size < 60 ? (int)line->size : 60, line->text);
    if (!record && has_end_of_record(line))
        return fail(error,
                    "the line is not a rank record, but only the end of one. pdsh does that past "
                    "128 KiB: on each host, pipe the snapshot through `fold -b -w 4000`");
    if (!record)
        pass_over(reader, line, error);
    skip_to(line, record ? record : line->text + line->size);
    return true;
}

/* Files that lack their last newline run together when they are concatenated. */
static bool take_line(const struct line *line, void *context, struct error *error)
{
    struct snapshot_reader *reader = context;
    for (struct line rest = *line; rest.size;) {
        if (!(*rest.text == '{' ? take_object : take_text)(reader, &rest, error)) {
            reader->faulty_line = line->number;
            return false;
        }
    }
    return true;
}

static bool check_start(const char *bytes, size_t size, struct error *error)
{
    static const struct {
        const char *start, *advice;
    } others[] = {
        {"\177ELF", "this is a core file or a program, not a snapshot. Cores go after --core"},
        {"\xff\xfe", "the file is in UTF-16. Convert it: iconv -f UTF-16 -t UTF-8"},
        {"\xfe\xff", "the file is in UTF-16. Convert it: iconv -f UTF-16 -t UTF-8"},
        {"\x1f\x8b", "the file is compressed twice. Use: zcat FILE | mpiq --snapshot -"},
        {"BZh", "the file is compressed with bzip2. Use: bzcat FILE | mpiq --snapshot -"},
        {"\3757zXZ", "the file is compressed with xz. Use: xzcat FILE | mpiq --snapshot -"},
        {"\x28\xb5\x2f\xfd",
         "the file is compressed with zstd. Use: zstdcat FILE | mpiq --snapshot -"},
        {"PK\3\4", "the file is a zip archive. Use: unzip -p FILE | mpiq --snapshot -"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        size_t length = strlen(others[i].start);
        if (size >= length && !memcmp(bytes, others[i].start, length))
            return fail(error, "%s", others[i].advice);
    }
    return !memchr(bytes, '\0', size < 512 ? size : 512) ||
           fail(error, "the file is not UTF-8 text, as a snapshot is: it holds NUL bytes");
}

static bool take_bytes(const char *bytes, size_t size, void *context, struct error *error)
{
    struct snapshot_reader *reader = context;
    bool is_start = !reader->has_begun;
    reader->has_begun = true;
    return (!is_start || check_start(bytes, size, error)) &&
           line_splitter_feed(&reader->splitter, bytes, size, error);
}

static bool read_file(struct snapshot_reader *reader, const char *path, struct error *error)
{
    bool is_input = !strcmp(path, "-");
    reader->name = is_input ? "standard input" : path;
    int descriptor = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail(error, "cannot open the snapshot %s: %s", reader->name, strerror(errno));
    reader->has_begun = false;
    reader->splitter = (struct line_splitter){.take = take_line, .context = reader};
    bool good = input_read(descriptor, (struct input_sink){take_bytes, reader}, error) &&
                line_splitter_finish(&reader->splitter, error);
    if (!good)
        fail(error, "%s:%ld: %s", reader->name,
             reader->faulty_line ? reader->faulty_line : reader->splitter.lines_ended + 1,
             error->message);
    line_splitter_deinit(&reader->splitter);
    close(descriptor);
    return good;
}

/* Among records alone, a stray JSON object is a mistake. In a log it is the job's output. */
static bool judge_other_lines(const struct snapshot_reader *reader, size_t file_count,
                              struct error *error)
{
    const struct other_lines *others = &reader->others;
    const struct snapshot_consumer *consumer = reader->merge.consumer;
    if (others->count && (!others->has_text || !reader->records))
        return fail(error, "%s%s", others->fault.message,
                    !reader->records && others->count > 1 ? ". No other line is one either" : "");
    if (!reader->records)
        return fail(error, "%s holds no rank records%s. Save a job with `mpiq snapshot -o FILE`",
                    reader->name, file_count > 1 ? ", nor do the other files" : "");
    if (others->count && consumer->warn)
        consumer->warn(others->warning, consumer->context);
    return true;
}

bool snapshot_read(char *const *paths, size_t count, const struct snapshot_consumer *consumer,
                   struct error *error)
{
    struct snapshot_reader reader = {.merge = {.consumer = consumer}};
    bool good = true;
    for (size_t i = 0; i < count && good; i++)
        good = read_file(&reader, paths[i], error);
    good = good && judge_other_lines(&reader, count, error);
    if (good)
        merge_finish(&reader.merge);
    merge_deinit(&reader.merge);
    free(reader.others.warning);
    return good;
}
