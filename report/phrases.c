#include "report/phrases.h"

#include "snapshot/record.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS_WIDTH = 40 };

struct phrase phrase(const char *format, ...)
{
    struct phrase words;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

char *ranks_phrase(const struct rank_set *ranks, bool all)
{
    char *text = rank_set_text(ranks);
    if (strlen(text) > RANKS_WIDTH) {
        free(text);
        text = rank_group_text(ranks);
    }
    const char *cut = all || strlen(text) <= RANKS_WIDTH ? NULL : memrchr(text, ',', RANKS_WIDTH);
    char *words =
        cut ? xasprintf("ranks %.*s,... (%d in all)", (int)(cut - text), text, ranks->count)
            : xasprintf("rank%s %s", ranks->count == 1 ? "" : "s", text);
    free(text);
    return words;
}

struct phrase count_phrase(int64_t count, const char *singular)
{
    return phrase("%" PRId64 " %s%s", count, singular, count == 1 ? "" : "s");
}

struct phrase comm_phrase(const json_t *comm)
{
    const char *name = member_text(comm, "name"), *id = member_text(comm, "id");
    if (!*name)
        return *id ? phrase("communicator %s", id) : phrase("an unknown communicator");
    return phrase(strncmp(name, "MPI_COMM_", strlen("MPI_COMM_")) == 0 ? "%s" : "\"%s\"", name);
}

struct phrase tag_phrase(const json_t *object)
{
    int64_t tag = member_integer(object, "tag", INT64_MIN);
    if (tag != INT64_MIN)
        return phrase("tag %" PRId64, tag);
    return phrase(strcmp(member_text(object, "tag"), "any") == 0 ? "any tag" : "unknown tag");
}

struct phrase bytes_phrase(const json_t *object)
{
    int64_t bytes = member_integer(object, "bytes", -1);
    return phrase("%s", bytes < 0 ? "unknown size" : size_text(bytes).text);
}

struct phrase function_phrase(const json_t *function)
{
    const char *name = member_text(function, "name"), *location = member_text(function, "location");
    if (!json_is_object(function))
        return phrase("unknown");
    return phrase("%s%s%s", *name ? name : member_text(function, "address"),
                  *location ? " at " : "", location);
}
