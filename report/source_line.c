#include "report/source_line.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_LIMIT = 32 << 20, LINE_BYTES = 400 };

static bool has_source_suffix(const char *path)
{
    static const char *const suffixes[] = {
        "c",   "h",   "cc",  "hh",  "cpp", "hpp",  "cxx", "hxx", "c++", "h++", "tcc", "tpp",
        "ipp", "inl", "inc", "cu",  "cuh", "hip",  "f",   "for", "ftn", "fpp", "f77", "f90",
        "f95", "f03", "f08", "f18", "cuf", "fypp", "py",  "pyx", "rs",  "upc",
    };
    const char *dot = strrchr(basename(path), '.');
    for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++)
        if (!strcasecmp(dot + 1, suffixes[i]))
            return true;
    return false;
}

/* Reads to the end of the line, and keeps its start, with a space for each run of blanks. False at
 * the end of the file. */
static bool read_line(FILE *file, char line[LINE_BYTES], long *bytes_left)
{
    size_t length = 0;
    int byte = getc_unlocked(file);
    bool exists = byte != EOF && *bytes_left > 0;
    for (; byte != EOF && --*bytes_left > 0 && byte != '\n'; byte = getc_unlocked(file)) {
        bool is_blank = strchr(" \t\r\f", byte);
        if (length + 1 < LINE_BYTES && (!is_blank || (length && line[length - 1] != ' ')))
            line[length++] = (char)(is_blank ? ' ' : byte);
    }
    line[length - (length && line[length - 1] == ' ')] = '\0';
    return exists;
}

static char *find_line(FILE *file, long number, bool must_be_script)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char line[LINE_BYTES] = "";
    long bytes_left = FILE_LIMIT;
    if (!read_line(file, line, &bytes_left) ||
        (must_be_script && (strncmp(line, "#!", 2) != 0 || !strstr(line, "python"))))
        return NULL;
    for (long i = 1; i < number; i++)
        if (!read_line(file, line, &bytes_left))
            return NULL;
    size_t skipped = strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0;
    return line[skipped] ? xstrdup(line + skipped) : NULL;
}

/* Root reads other users' jobs, which must not make it show a file that is root's alone. */
static bool may_be_shown(const struct stat *status)
{
    return S_ISREG(status->st_mode) && (status->st_uid != 0 || status->st_mode & S_IROTH);
}

/* Opening a device may have effects, so the kind of file is checked before as well as after. */
static FILE *open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode) || status->st_size == 0)
        return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
    FILE *file = fd >= 0 && fstat(fd, status) == 0 && may_be_shown(status) ? fdopen(fd, "r") : NULL;
    if (!file && fd >= 0)
        close(fd);
    return file;
}

char *source_line_of(const struct code_frame *frame, bool *is_edited)
{
    const char *name = basename(frame->source);
    size_t length = strlen(name);
    *is_edited = false;
    if (!length || strncmp(frame->location, name, length) != 0 || frame->location[length] != ':')
        return NULL;
    long number = strtol(frame->location + length + 1, NULL, 10);
    char *path = number > 0 ? realpath(frame->source, NULL) : NULL, *line = NULL;
    struct stat status;
    FILE *file = path ? open_regular(path, &status) : NULL;
    if (file) {
        bool is_source = has_source_suffix(path),
             is_newer = frame->built && status.st_mtime > frame->built;
        line = is_newer ? NULL : find_line(file, number, !is_source);
        *is_edited = is_newer && is_source;
        fclose(file);
    }
    free(path);
    return line;
}
