#include "snapshot/file/input.h"

#include "support/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { BUFFER_BYTES = 128 << 10, GZIP_ONLY = 16 + MAX_WBITS };

static const unsigned char GZIP_START[] = {0x1f, 0x8b, Z_DEFLATED};

struct input {
    int descriptor;
    struct input_sink sink;
    z_stream stream; /* its input is the unread part of `raw`, also for plain text */
    bool has_ended, is_in_member, follows_member;
    unsigned char raw[BUFFER_BYTES], inflated[BUFFER_BYTES];
};

/* Gets enough bytes to tell whether a member begins, unless the file ends first. */
static bool fill(struct input *input, struct error *error)
{
    z_stream *stream = &input->stream;
    while (stream->avail_in < sizeof GZIP_START && !input->has_ended) {
        stream->next_in = memmove(input->raw, stream->next_in, stream->avail_in);
        ssize_t count = read(input->descriptor, input->raw + stream->avail_in,
                             sizeof input->raw - stream->avail_in);
        if (count < 0 && errno != EINTR)
            return fail(error, "cannot read it: %s", strerror(errno));
        stream->avail_in += count > 0 ? count : 0;
        input->has_ended = count == 0;
    }
    return true;
}

static bool give(const struct input *input, const unsigned char *bytes, size_t size,
                 struct error *error)
{
    return !size || input->sink.take((const char *)bytes, size, input->sink.context, error);
}

static bool fail_as_damaged(const char *cause, struct error *error)
{
    return fail(error, "the compressed file is cut off or damaged (%s). Copy it again", cause);
}

static bool read_compressed(struct input *input, struct error *error)
{
    z_stream *stream = &input->stream;
    int code;
    do {
        stream->next_out = input->inflated;
        stream->avail_out = sizeof input->inflated;
        code = inflate(stream, Z_NO_FLUSH);
        if (code != Z_OK && code != Z_STREAM_END && code != Z_BUF_ERROR)
            return fail_as_damaged(stream->msg ? stream->msg : zError(code), error);
        if (!give(input, input->inflated, sizeof input->inflated - stream->avail_out, error))
            return false;
    } while (code == Z_OK && !stream->avail_out);
    input->is_in_member = code != Z_STREAM_END;
    input->follows_member = true;
    return true;
}

/* JSON never has the first byte of a member. Tapes and `dd` pad a member with zeros. */
static bool read_plain(struct input *input, struct error *error)
{
    z_stream *stream = &input->stream;
    const unsigned char *start = stream->next_in;
    const unsigned char *next = memchr(start + 1, GZIP_START[0], stream->avail_in - 1);
    input->follows_member &= !*start;
    size_t size = input->follows_member ? 1 : next ? (size_t)(next - start) : stream->avail_in;
    stream->next_in += size;
    stream->avail_in -= size;
    return input->follows_member || give(input, start, size, error);
}

static bool read_all(struct input *input, struct error *error)
{
    z_stream *stream = &input->stream;
    while (fill(input, error)) {
        if (!stream->avail_in)
            return !input->is_in_member || fail_as_damaged("unexpected end of file", error);
        if (!input->is_in_member && stream->avail_in >= sizeof GZIP_START &&
            !memcmp(stream->next_in, GZIP_START, sizeof GZIP_START))
            input->is_in_member = inflateReset(stream) == Z_OK;
        if (!(input->is_in_member ? read_compressed : read_plain)(input, error))
            return false;
    }
    return false;
}

bool input_read(int descriptor, struct input_sink sink, struct error *error)
{
    struct input *input = xcalloc(1, sizeof *input);
    input->descriptor = descriptor;
    input->sink = sink;
    input->stream.next_in = input->raw;
    bool done = inflateInit2(&input->stream, GZIP_ONLY) == Z_OK
                    ? read_all(input, error)
                    : fail(error, "there is no memory to decompress it");
    inflateEnd(&input->stream);
    free(input);
    return done;
}
