/* What the files that turn a plugin's answers into JSON share. Hosts use snapshot/collect.h. */
#ifndef MPIQ_SNAPSHOT_READING_H
#define MPIQ_SNAPSHOT_READING_H

#include "snapshot/query/query.h"

struct reading {
    const struct debuggee *debuggee;
    const struct handle_exports *mpidbg;
    struct wanted wanted;
    mqs_process *process;
    struct mpidbg_process_handle_t *handle; /* NULL if the handles interface gave nothing */
    char runtime[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_process_info_bitmap_t flags;
    enum mpidbg_phase_t phase;
    int rank;
    int size;
    json_t *members;   /* those that had to be made while the process was stopped */
    json_t *ids;       /* of communicators, windows and files, by handle */
    json_t *locations; /* of the call sites looked up so far, by address */
    uint64_t value;    /* of the number or the variable in wanted.handle */
    bool has_value;
    struct mpidbg_request_handle_t *unlisted_request; /* which has that value; or NULL */
};

/* ---- values.c. Setters take over their value; NULL becomes null. ---- */

void set_member(json_t *object, const char *key, json_t *value);
void set_flag(json_t *object, const char *key, bool flag); /* absent when false */
void append_text(json_t *object, const char *key, const char *text);

/* Sets a list that an accessor returned with `code`: null unless some of it could be read, and
 * named in `incomplete` if only some. Gives the new array, or NULL. */
json_t *set_list(json_t *object, const char *key, int code);
bool list_was_read(int code);

json_t *number_json(int64_t number); /* null for MPIDBG_UNKNOWN */
json_t *rank_json(int rank);         /* the special values are words */
json_t *tag_json(int tag);
json_t *state_json(int state);
json_t *envelope_json(int peer, int world_peer, int tag, int64_t bytes);
json_t *id_json(uint64_t id);
json_t *name_json(const char *name, size_t size); /* null if empty */
json_t *word_json(const char *const *words, size_t count, unsigned index);
json_t *group_json(const int *ranks, int count); /* null unless all are ranks of this job */

json_t *id_of(const struct reading *reading, mqs_taddr_t handle);
void note_id(const struct reading *reading, mqs_taddr_t handle, json_t *id);
void set_location(const struct reading *reading, json_t *object, mqs_taddr_t call_site);
json_t *function_json(const struct reading *reading, mqs_taddr_t address);

/* These free the plugin's array. */
void set_handles(json_t *object, const char *key, int code, int count, mqs_taddr_t *handles);
void set_vendor(json_t *object, int count, struct mpidbg_vendor_pair_t *pairs);
void plugin_free(void *array);

/* Keeps the order of each peer's operations. */
void sort_by_peer(json_t *operations);

/* ---- Objects, through the handles interface; NULL for a value that is no such object. ---- */

json_t *comm_json(const struct reading *reading, mqs_taddr_t value);
json_t *request_json(const struct reading *reading, mqs_taddr_t value);
json_t *opened_request_json(const struct reading *reading, struct mpidbg_request_handle_t *handle);
json_t *errhandler_json(const struct reading *reading, mqs_taddr_t value);
json_t *object_json(const struct reading *reading, enum mpidbg_object_kind_t kind,
                    mqs_taddr_t value);
json_t *status_json(const struct mpidbg_status_t *status);
json_t *operation_json(const struct reading *reading, const struct mpidbg_operation_t *operation,
                       mqs_op_class queue);
json_t *origin_json(const struct reading *reading, const struct mpidbg_call_t *call,
                    bool collective);
json_t *call_json(const struct reading *reading, const struct mpidbg_call_t *call);

/* Fills reading->members through the message-queue interface alone. */
void read_queues(struct reading *reading);

/* The two halves of finding wanted.handle: while the process is stopped, and afterwards. */
void handle_read(struct reading *reading);
void handle_fill(const struct reading *reading, json_t *record);

#endif
