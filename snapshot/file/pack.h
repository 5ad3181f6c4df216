/* Packs: the form in which a host sends its ranks' records to the mpiq that collects them.
 *
 * A pack holds many records on one line, and shares what is equal between them. It loses nothing
 * that JSON would carry, so every report is the same as from a snapshot. The form follows the
 * schema, and so both ends must have the same pack_fingerprint. It is never saved. */
#ifndef MPIQ_SNAPSHOT_FILE_PACK_H
#define MPIQ_SNAPSHOT_FILE_PACK_H

#include "snapshot/file/lines.h"
#include "snapshot/record.h"

enum { PACK_FINGERPRINT_BITS = 32 };

/* Differs between two builds if one would misread the other's packs. It is never 0. */
uint64_t pack_fingerprint(void);

struct pack_writer *pack_writer_create(void);
void pack_writer_destroy(struct pack_writer *writer);

/* False for a record that is very large, or has what a newer mpiq wrote. That one must go as JSON,
 * and the pack is then full. */
bool pack_writer_add(struct pack_writer *writer, const struct rank_record *record);

/* A full pack must be taken before another record is added. */
bool pack_writer_is_full(const struct pack_writer *writer);

/* Gives the pack as a line, or NULL if it has no record, and begins another. The caller frees it.
 */
char *pack_writer_take(struct pack_writer *writer);

bool line_is_pack(const struct line *line);

/* Gives each record to `deliver`, with the duty to destroy it, for as long as that returns true.
 * False if the line is damaged. Nothing in it is trusted. */
bool pack_read(const struct line *line, bool (*deliver)(struct rank_record *record, void *context),
               void *context);

#endif
