#include "snapshot/file/file.h"
#include "snapshot/file/merge.h"
#include "snapshot/file_parser.h"
#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_BYTES = 128 << 10 };

struct file_reading {
    struct merge merge;
    struct parser *parser;
    const char *name;
    long records;        /* in this file */
    long notes;          /* launchers' messages in this file */
    bool fault_is_named; /* the error has its file and line */
};

static bool fail_at(struct file_reading *reading, long line, struct error *error)
{
    reading->fault_is_named = true;
    return fail(error, "%s:%ld: %s", reading->name, line, error->message);
}

static bool explain_fault(const json_error_t *fault, struct error *error)
{
    if (json_error_code(fault) == json_error_premature_end_of_input ||
        strstr(fault->text, "near end of file"))
        return fail(error, "the line is cut off. Copy the file again, or remove the line to read "
                           "the other ranks");
    return fail(error,
                "the line is cut off or damaged at byte %d (%s). Remove it to read the other "
                "ranks. Without -l, srun mixes its tasks' long lines",
                fault->position, fault->text);
}

static bool take_parsed(const struct parsed_line *line, void *context, struct error *error)
{
    struct file_reading *reading = context;
    struct record_origin origin = {reading->name, line->number, line->digest};
    reading->records++;
    bool taken = line->value ? merge_add(&reading->merge, line->value, &origin, error)
                             : explain_fault(line->fault, error);
    return taken || fail_at(reading, line->number, error);
}

/* What the tools that collect a snapshot write to standard error, which users often capture too. */
static bool is_launcher_note(const struct line *line)
{
    static const char *const tools[] = {"mpiq", "srun", "slurmstepd", "clush", "pdsh"};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        size_t length = strlen(tools[i]);
        if (!strncmp(line->label, tools[i], length) ||
            (line->size > length && !memcmp(line->text, tools[i], length) &&
             line->text[length] == ':'))
            return true;
    }
    return false;
}

static bool take_line(const struct line *line, void *context, struct error *error)
{
    struct file_reading *reading = context;
    int shown = line->size < 60 ? (int)line->size : 60;
    if (*line->text != '{' && is_launcher_note(line)) {
        const struct snapshot_consumer *consumer = reading->merge.consumer;
        char *warning = xasprintf("%s:%ld: passed over a message, and any more like it: %.*s",
                                  reading->name, line->number, shown, line->text);
        if (!reading->notes++ && consumer->warn)
            consumer->warn(warning, consumer->context);
        free(warning);
        return true;
    }
    if (*line->text != '{')
        return fail(error,
                    "\"%.*s\" is not a rank record. A snapshot has one JSON object on each line, "
                    "as `mpiq snapshot` writes it",
                    shown, line->text);
    return record_text_fits(line->text, line->size, error) &&
           parser_add(reading->parser, line, error);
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

static bool split_stream(gzFile stream, struct line_splitter *splitter, struct error *error)
{
    char *bytes = xreallocarray(NULL, READ_BYTES, 1);
    bool good = true;
    int count, code;
    for (bool first = true; good && (count = gzread(stream, bytes, READ_BYTES)) > 0; first = false)
        good = (!first || check_start(bytes, count, error)) &&
               line_splitter_feed(splitter, bytes, count, error);
    free(bytes);
    if (!good)
        return false;
    const char *cause = gzerror(stream, &code), *after_name = strstr(cause, ": ");
    cause = after_name ? after_name + 2 : cause;
    if (code == Z_ERRNO)
        return fail(error, "cannot read it: %s", cause);
    if (code != Z_OK)
        return fail(error, "the compressed file is cut off or damaged (%s). Copy it again", cause);
    return line_splitter_finish(splitter, error);
}

static bool read_file(struct file_reading *reading, const char *path, struct error *error)
{
    bool is_input = !strcmp(path, "-");
    reading->name = is_input ? "standard input" : path;
    reading->records = reading->notes = 0;
    int fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    gzFile stream = fd < 0 ? NULL : gzdopen(fd, "r");
    if (!stream)
        return fail(error, "cannot open the snapshot %s: %s", reading->name, strerror(errno));
    gzbuffer(stream, READ_BYTES / 2);

    struct line_splitter splitter = {.take = take_line, .context = reading};
    bool good = split_stream(stream, &splitter, error);
    /* A fault on an earlier line, which the parser still holds, is the one to report. */
    good = !reading->fault_is_named && parser_flush(reading->parser, error) && good;
    if (!good && !reading->fault_is_named)
        fail_at(reading, splitter.lines_ended + 1, error);
    line_splitter_deinit(&splitter);
    gzclose(stream);
    return good;
}

bool snapshot_read(char *const *paths, size_t count, const struct snapshot_consumer *consumer,
                   struct error *error)
{
    struct file_reading reading = {.merge = {.consumer = consumer}};
    reading.parser = parser_create(take_parsed, &reading, consumer->unwanted);
    bool good = true, any = false;
    for (size_t i = 0; i < count && good; i++) {
        good = read_file(&reading, paths[i], error);
        any |= reading.records > 0;
    }
    if (good && !any)
        good = fail(error, "%s holds no rank records%s. Save a job with `mpiq snapshot -o FILE`",
                    reading.name, count > 1 ? ", nor do the other files" : "");
    if (good)
        merge_finish(&reading.merge);
    parser_destroy(reading.parser);
    merge_deinit(&reading.merge);
    return good;
}
