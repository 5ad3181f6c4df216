#include "snapshot/file/file.h"
#include "snapshot/file/lines.h"
#include "snapshot/file/merge.h"
#include "snapshot/record_json.h"
#include "support/hash_table.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_BYTES = 128 << 10 };

struct snapshot_reader {
    struct merge merge;
    const char *name;
    long records;     /* in this file */
    long notes;       /* launchers' messages in this file */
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

/* Files that lack their last newline run together when they are concatenated. */
static bool take_records(struct snapshot_reader *reader, struct line line, struct error *error)
{
    for (size_t used; line.size; line.text += used, line.size -= used, line_skip_blanks(&line)) {
        struct rank_record *record =
            record_parse(line.text, line.size, reader->merge.consumer->parts, &used, error);
        reader->records++;
        if (!record)
            return explain_fault(error);
        struct record_origin origin = {reader->name, line.number, hash_bytes(line.text, used)};
        if (!merge_add(&reader->merge, record, &origin, error))
            return false;
    }
    return true;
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
    struct snapshot_reader *reader = context;
    int shown = line->size < 60 ? (int)line->size : 60;
    if (*line->text != '{' && is_launcher_note(line)) {
        const struct snapshot_consumer *consumer = reader->merge.consumer;
        char *warning = xasprintf("%s:%ld: passed over a message, and any more like it: %.*s",
                                  reader->name, line->number, shown, line->text);
        if (!reader->notes++ && consumer->warn)
            consumer->warn(warning, consumer->context);
        free(warning);
        return true;
    }
    if (*line->text != '{')
        return fail(error,
                    "\"%.*s\" is not a rank record. A snapshot has one JSON object on each line, "
                    "as `mpiq snapshot` writes it",
                    shown, line->text);
    if (take_records(reader, *line, error))
        return true;
    reader->faulty_line = line->number;
    return false;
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

static bool read_file(struct snapshot_reader *reader, const char *path, struct error *error)
{
    bool is_input = !strcmp(path, "-");
    reader->name = is_input ? "standard input" : path;
    reader->records = reader->notes = 0;
    int fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    gzFile stream = fd < 0 ? NULL : gzdopen(fd, "r");
    if (!stream)
        return fail(error, "cannot open the snapshot %s: %s", reader->name, strerror(errno));
    gzbuffer(stream, READ_BYTES / 2);

    struct line_splitter splitter = {.take = take_line, .context = reader};
    bool good = split_stream(stream, &splitter, error);
    if (!good)
        fail(error, "%s:%ld: %s", reader->name,
             reader->faulty_line ? reader->faulty_line : splitter.lines_ended + 1, error->message);
    line_splitter_deinit(&splitter);
    gzclose(stream);
    return good;
}

bool snapshot_read(char *const *paths, size_t count, const struct snapshot_consumer *consumer,
                   struct error *error)
{
    struct snapshot_reader reader = {.merge = {.consumer = consumer}};
    bool good = true, any = false;
    for (size_t i = 0; i < count && good; i++) {
        good = read_file(&reader, paths[i], error);
        any |= reader.records > 0;
    }
    if (good && !any)
        good = fail(error, "%s holds no rank records%s. Save a job with `mpiq snapshot -o FILE`",
                    reader.name, count > 1 ? ", nor do the other files" : "");
    if (good)
        merge_finish(&reader.merge);
    merge_deinit(&reader.merge);
    return good;
}
