/* The text of a file in which gzip members and plain text may follow one another, as `cat` leaves
 * them. zlib's own gzread would drop plain text after a member without a word. */
#ifndef MPIQ_SNAPSHOT_FILE_INPUT_H
#define MPIQ_SNAPSHOT_FILE_INPUT_H

#include "support/error.h"

#include <stddef.h>

struct input_sink {
    /* Gets the text in pieces, none of which is empty. */
    bool (*take)(const char *bytes, size_t size, void *context, struct error *error);
    void *context;
};

/* Reads to the end, or until `take` fails. */
bool input_read(int descriptor, struct input_sink sink, struct error *error);

#endif
