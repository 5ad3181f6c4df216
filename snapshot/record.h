/* Rank records (docs/records.md): their parts, and members of the common kinds. A record may come
 * from a file, so the getters take NULL and members of any type. */
#ifndef MPIQ_SNAPSHOT_RECORD_H
#define MPIQ_SNAPSHOT_RECORD_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { RECORD_FORMAT = 1 };

/* With no part, a record has the rank's identity, `runtime`, `phase` and `problem`, and of each of
 * the program's communicators its identity, groups, error handler and topology. */
enum record_part {
    PART_QUEUES = 0x01,       /* sends, receives, unexpected */
    PART_COMM_DETAILS = 0x02, /* attributes, requests, windows, files, collectives, vendor */
    PART_REQUESTS = 0x04,
    PART_ERRHANDLERS = 0x08,
    /* What only the diagnosis needs: the MPI's internal objects and operations, traffic, history,
     * sequence numbers, calls, progress, looks, `sees` and the rank's flags. */
    PART_EVIDENCE = 0x10,
    PART_THREADS = 0x20, /* added by the host, not by reading_fill */
    PART_ALL = 0x3f
};

/* A communicator's three queues, by mqs_op_class. */
extern const char *const queue_names[3];

/* {"type":"rank","format":1} */
json_t *record_create(void);

/* Drops all but these parts, so that a saved record equals one collected with only them. */
void record_keep(json_t *record, unsigned parts);
void comm_keep(json_t *comm, unsigned parts);

/* "" unless the member is a string. */
const char *member_text(const json_t *object, const char *key);
/* `otherwise` unless the member is an integer. */
int64_t member_integer(const json_t *object, const char *key, int64_t otherwise);
bool member_flag(const json_t *object, const char *key);
/* Whether the member is an array that holds this string. */
bool member_lists(const json_t *object, const char *key, const char *text);
/* Whether the member is an array that `incomplete` does not name. */
bool list_is_whole(const json_t *object, const char *key);
/* The first item of an array whose member `key` is this string, or NULL. */
json_t *item_with(const json_t *array, const char *key, const char *text);

struct address_text {
    char text[20];
};

/* "0x55b8" */
struct address_text address_text(uint64_t address);
json_t *address_json(uint64_t address);

#endif
