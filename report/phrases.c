#include "report/phrases.h"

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

struct phrase comm_phrase(const struct comm_record *comm)
{
    const char *name = comm ? or_empty(comm->name) : "", *id = comm ? or_empty(comm->id) : "";
    if (!*name)
        return *id ? phrase("communicator %s", id) : phrase("an unknown communicator");
    return phrase(strncmp(name, "MPI_COMM_", strlen("MPI_COMM_")) == 0 ? "%s" : "\"%s\"", name);
}

struct phrase tag_phrase(struct number tag)
{
    if (!is_known(tag))
        return phrase("unknown tag");
    return tag.value == MPIDBG_ANY ? phrase("any tag") : phrase("tag %" PRId64, tag.value);
}

struct phrase bytes_phrase(struct number bytes)
{
    return phrase("%s", number_or(bytes, -1) < 0 ? "unknown size" : size_text(bytes.value).text);
}

struct phrase number_phrase(struct number number)
{
    return is_known(number) ? phrase("%" PRId64, number.value) : phrase("unknown");
}

struct address_text address_phrase(struct address address)
{
    return is_known(address) ? address_text(address.value) : (struct address_text){""};
}

const char *truth_phrase(enum truth truth)
{
    return truth == TRUTH_YES ? "yes" : truth == TRUTH_NO ? "no" : "cannot tell";
}

struct phrase lock_phrase(const struct lock_record *lock)
{
    int64_t target = number_or(lock->target, MPIDBG_UNKNOWN);
    const char *mode = lock_mode_word(lock->mode);
    return phrase("%s lock on %s", *mode ? mode : "a",
                  target == MPIDBG_ANY ? "every rank"
                  : target < 0         ? "an unknown rank"
                                       : phrase("its rank %" PRId64, target).text);
}

struct phrase function_phrase(const struct function_record *function)
{
    const char *name = or_empty(function->name), *location = or_empty(function->location);
    if (!is_known(*function))
        return phrase("unknown");
    return phrase("%s%s%s", *name ? name : address_phrase(function->address).text,
                  *location ? " at " : "", location);
}
