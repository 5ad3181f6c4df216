#include "snapshot/file/file.h"
#include "snapshot/record_json.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct snapshot_writer {
    char *path;
    char *temporary; /* its name until it is whole; NULL for a stream */
    bool unnamed;    /* it has not got that name yet, so it vanishes if mpiq is killed */
    int fd;
    int stream; /* where what `fd` holds goes at the end, or -1 */
    gzFile out;
    int failure; /* an errno */
};

/* Many network file systems cannot make a file that has no name. */
static int open_temporary(struct snapshot_writer *writer, mode_t mode)
{
    unsigned unique;
    if (getentropy(&unique, sizeof unique) != 0)
        return -1;
    writer->temporary = xasprintf("%s.%08x.tmp", writer->path, unique);
    char *copy = xstrdup(writer->path);
    int fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    free(copy);
    writer->unnamed = fd >= 0;
    return fd >= 0 ? fd : open(writer->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
}

static int open_destination(struct snapshot_writer *writer, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout")) {
        writer->path = xstrdup("standard output");
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    if (exists && !S_ISREG(status.st_mode)) {
        writer->path = xstrdup(path);
        return open(path, O_WRONLY | O_CLOEXEC);
    }
    /* A symbolic link stays, and the file behind it is replaced. */
    writer->path = realpath(path, NULL);
    if (!writer->path)
        writer->path = xstrdup(path);
    int fd = open_temporary(writer, exists ? status.st_mode & 0777 : 0666);
    if (fd >= 0 && exists)
        fchmod(fd, status.st_mode & 0777); /* whatever the umask */
    return fd;
}

static bool fail_to_write(struct snapshot_writer *writer, int cause, struct error *error)
{
    fail(error, "cannot write the snapshot to %s: %s. Choose another place with -o", writer->path,
         strerror(cause));
    snapshot_writer_abandon(writer);
    return false;
}

static struct snapshot_writer *create(const char *path, bool holds_back, struct error *error)
{
    struct snapshot_writer *writer = xcalloc(1, sizeof *writer);
    const char *suffix = strrchr(path, '.');
    writer->fd = open_destination(writer, path);
    writer->stream = holds_back && !writer->temporary ? writer->fd : -1;
    if (writer->stream >= 0)
        writer->fd = memfd_create("snapshot", MFD_CLOEXEC);
    if (writer->fd >= 0)
        writer->out = gzdopen(fcntl(writer->fd, F_DUPFD_CLOEXEC, 0),
                              suffix && !strcmp(suffix, ".gz") ? "w" : "wT");
    if (writer->out)
        return writer;
    fail_to_write(writer, errno, error);
    return NULL;
}

struct snapshot_writer *snapshot_writer_create(const char *path, struct error *error)
{
    return create(path, false, error);
}

struct snapshot_writer *snapshot_writer_create_held(const char *path, struct error *error)
{
    return create(path, true, error);
}

static void note(struct snapshot_writer *writer, bool succeeded)
{
    if (!succeeded && !writer->failure)
        writer->failure = errno ? errno : EIO;
}

/* No mpiq would read a file with so long a line. */
static void add_as_unread(struct snapshot_writer *writer, const struct rank_record *record)
{
    struct error reason;
    fail(&reason, "its record is past the limit of %d MiB for a snapshot", LINE_LIMIT >> 20);
    fprintf(stderr, "mpiq: rank %d is saved as unread: %s\n", (int)number_or(record->rank, 0),
            reason.message);
    snapshot_writer_add(writer, &(struct rank_record){.type = record->type,
                                                      .format = record->format,
                                                      .job = record->job,
                                                      .rank = record->rank,
                                                      .size = record->size,
                                                      .host = record->host,
                                                      .pid = record->pid,
                                                      .error = reason.message});
}

void snapshot_writer_add(struct snapshot_writer *writer, const struct rank_record *record)
{
    char *text;
    size_t size;
    FILE *line = xopen_memstream(&text, &size);
    record_print(line, record);
    note(writer, fclose(line) == 0);
    if (size > LINE_LIMIT)
        add_as_unread(writer, record);
    else
        snapshot_writer_add_line(writer, text, size);
    free(text);
}

void snapshot_writer_add_line(struct snapshot_writer *writer, const char *line, size_t size)
{
    note(writer, gzfwrite(line, size, 1, writer->out) == 1);
    /* Whoever reads the stream keeps what came before this host was lost. */
    if (!writer->temporary)
        note(writer, gzflush(writer->out, Z_SYNC_FLUSH) == Z_OK);
}

static bool put_in_place(struct snapshot_writer *writer)
{
    char link[40];
    snprintf(link, sizeof link, "/proc/self/fd/%d", writer->fd);
    if (fsync(writer->fd) != 0 ||
        (writer->unnamed && linkat(AT_FDCWD, link, AT_FDCWD, writer->temporary, AT_SYMLINK_FOLLOW)))
        return false;
    writer->unnamed = false;
    return rename(writer->temporary, writer->path) == 0;
}

static bool pour_into_stream(const struct snapshot_writer *writer)
{
    char bytes[65536];
    ssize_t count;
    for (off_t done = 0; (count = pread(writer->fd, bytes, sizeof bytes, done)) > 0;
         done += count) {
        if ((count = write(writer->stream, bytes, count)) < 0)
            break;
    }
    return count == 0;
}

bool snapshot_writer_commit(struct snapshot_writer *writer, struct error *error)
{
    note(writer, gzclose(writer->out) == Z_OK);
    writer->out = NULL;
    if (writer->temporary && !writer->failure)
        note(writer, put_in_place(writer));
    if (writer->stream >= 0 && !writer->failure)
        note(writer, pour_into_stream(writer));
    if (writer->failure)
        return fail_to_write(writer, writer->failure, error);
    writer->unnamed = true;
    snapshot_writer_abandon(writer);
    return true;
}

void snapshot_writer_abandon(struct snapshot_writer *writer)
{
    if (writer->out)
        gzclose(writer->out);
    if (writer->fd >= 0) {
        close(writer->fd);
        if (writer->temporary && !writer->unnamed)
            unlink(writer->temporary);
    }
    if (writer->stream >= 0)
        close(writer->stream);
    free(writer->temporary);
    free(writer->path);
    free(writer);
}
