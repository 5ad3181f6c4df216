/* What the files that turn a plugin's answers into a record share. Hosts use query.h. */
#ifndef MPIQ_SNAPSHOT_QUERY_PRIVATE_H
#define MPIQ_SNAPSHOT_QUERY_PRIVATE_H

#include "snapshot/query/query.h"
#include "support/hash_table.h"
#include "support/text_pool.h"

/* What the stopped process has shown of the object that is sought. */
struct process_search {
    const struct handle_query *sought; /* or NULL */
    uint64_t value;                    /* of the number or the variable that it names */
    bool has_value;
    struct mpidbg_request_handle_t *unlisted_request; /* which has that value; or NULL */
    /* For an on-demand kind: the object or, if it is NULL, the plugin's code for why not. */
    struct mpidbg_object_handle_t *object;
    int code;
};

struct number_pair {
    uint64_t first, second;
};

struct plugin_query {
    const struct debuggee *debuggee;
    const struct handle_exports *mpidbg;
    unsigned parts;
    unsigned kinds; /* the bit 1 << kind of each on-demand kind that `handle` has */
    mqs_process *process;
    struct mpidbg_process_handle_t *handle; /* NULL if the handles interface gave nothing */
    /* For each on-demand kind that `handle` lacks: the reading that a search has made, or NULL. */
    struct mpidbg_process_handle_t *further_readings[HANDLE_KIND_COUNT];
    char runtime[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_process_info_bitmap_t flags;
    enum mpidbg_phase_t phase;
    int rank;
    int size;
    struct process_search search;

    /* Where answers go. Until the query is `filled`, this is a record of its own, for the members
     * that have to be made while the process is stopped. From then on it is the caller's. */
    struct rank_record *record;
    bool filled;
    struct rank_record *last_found; /* owns the object that plugin_query_find found; or NULL */

    /* These point into the caller's record, so they are not for use while the process is stopped.
     */
    HASH_TABLE_OF(mqs_taddr_t, const char *) ids;       /* of communicators, windows and files */
    HASH_TABLE_OF(mqs_taddr_t, const char *) locations; /* of the call sites looked up so far */
    /* Calls from journals: by thread and call site, and by communicator and sequence. */
    HASH_TABLE_OF(struct number_pair, const struct call_record *) newest_calls, collectives;
    struct text_pool plugin_texts;
    VECTOR_OF(const char *) record_texts; /* by the text_number of each of plugin_texts */
};

/* ---- values.c: the values of the plugin's interfaces, as those of a record ---- */

/* A zeroed object in the record's arena. */
#define new_in_record(query, type) ((type *)arena_allocate(&(query)->record->arena, sizeof(type)))

/* Gives a list the `size` zeroed items that an accessor returned with `code`. If the accessor
 * failed, the list is unknown and has none. */
#define list_for_answer(query, list, code, size)                                                   \
    (list_allocate(&(query)->record->arena, list, answer_size(code, size)),                        \
     (list)->presence = answer_presence(code))

enum presence answer_presence(int code);
size_t answer_size(int code, int count);

/* The record's word for a plugin's value, by a table that the value indexes. */
#define word_from(table, value)                                                                    \
    ((size_t)(value) < COUNT_OF(table) && (table)[value] ? (table)[value] : WORD_UNKNOWN)

/* MPIDBG_UNKNOWN is unknown. Special ranks and tags stay as they are. */
static inline struct number plugin_number(int64_t number)
{
    return number == MPIDBG_UNKNOWN ? UNKNOWN_NUMBER : known_number(number);
}

/* As record_text, but equal texts share one copy. */
const char *shared_text(struct plugin_query *query, const char *text);
/* The same for a field of `size` bytes, which is unknown if it is empty. */
const char *shared_name(struct plugin_query *query, const char *name, size_t size);
/* The same for the name of a JSON member; NULL if the text is not UTF-8, and so cannot be one. */
const char *shared_key(struct plugin_query *query, const char *key);

const char *id_text(struct plugin_query *query, uint64_t id);
/* Unknown unless all are ranks of this job. */
const char *group_text(struct plugin_query *query, const int *ranks, int count);

/* The id of a communicator, window or file that is already in the record; otherwise unknown. */
const char *id_of(const struct plugin_query *query, mqs_taddr_t handle);
/* The same for a communicator that may not be in the record yet. */
const char *comm_id_of(struct plugin_query *query, mqs_taddr_t handle);
/* A predefined handler's name, or else its handle. */
const char *errhandler_label(struct plugin_query *query, mqs_taddr_t value);
/* Absent if the call site is 0. */
const char *location_of(struct plugin_query *query, mqs_taddr_t call_site);
struct function_record function_at(struct plugin_query *query, mqs_taddr_t address);

/* These free the plugin's array. */
address_list take_handles(struct plugin_query *query, int code, int count, mqs_taddr_t *handles);
vendor_list take_vendor(struct plugin_query *query, int count, struct mpidbg_vendor_pair_t *pairs);
void plugin_free(void *array);

/* Sorts the sends and the unexpected messages by peer, and keeps the order of each peer's. */
void sort_queues(operation_list queues[QUEUE_COUNT]);

/* ---- Objects, through the handles interface. Each function fills a zeroed object. One that gives
 * false has found no such object, and has changed nothing. ---- */

bool fill_comm(struct plugin_query *query, mqs_taddr_t value, struct comm_record *record);
bool fill_request(struct plugin_query *query, mqs_taddr_t value, struct request_record *request);
void fill_opened_request(struct plugin_query *query, struct mpidbg_request_handle_t *handle,
                         struct request_record *request);
bool fill_errhandler(struct plugin_query *query, mqs_taddr_t value,
                     struct errhandler_record *errhandler);
bool fill_object(struct plugin_query *query, enum mpidbg_object_kind_t kind, mqs_taddr_t value,
                 struct object_record *record);
void fill_opened_object(struct plugin_query *query, enum mpidbg_object_kind_t kind,
                        struct mpidbg_object_handle_t *handle, struct object_record *record);
void fill_freed_request(struct plugin_query *query, const struct mpidbg_freed_request_t *given,
                        struct request_record *request);
void fill_derived(struct plugin_query *query, const struct mpidbg_derived_t *given,
                  struct derived_record *derived);
void fill_status(const struct mpidbg_status_t *given, struct status_record *status);
void fill_operation(struct plugin_query *query, const struct mpidbg_operation_t *given,
                    mqs_op_class queue, struct operation_record *operation);
void fill_origin(struct plugin_query *query, const struct mpidbg_call_t *given, bool collective,
                 struct call_record *call);
void fill_call(struct plugin_query *query, const struct mpidbg_call_t *given,
               struct call_record *call);

/* An object of a listed kind that stands alone; absent if the value is none. */
struct any_object query_object(struct plugin_query *query, enum mpidbg_object_kind_t kind,
                               mqs_taddr_t value);

/* Adds to the record the program's objects of one such kind, and its capabilities. */
void add_objects_on_demand(struct plugin_query *query, enum mpidbg_object_kind_t kind);

static inline bool wants_kind(const struct plugin_query *query, enum mpidbg_object_kind_t kind)
{
    return (query->parts & handle_kinds[kind].part) == handle_kinds[kind].part;
}

/* Adds to the record all that the handles interface has of the query's parts. */
void fill_rank(struct plugin_query *query);

/* ---- journals.c ---- */

/* Adds to a communicator whose collectives, windows and files are filled. */
void add_journals(struct plugin_query *query, struct mpidbg_comm_handle_t *handle,
                  struct comm_record *comm);
void add_history(struct plugin_query *query, struct mpidbg_comm_handle_t *handle,
                 struct comm_record *comm);
void add_freed_requests(struct plugin_query *query);

/* Each adds what the journals so far know of a call in progress, or of a collective's origin. */
void add_details_of_call(struct plugin_query *query, const struct mpidbg_call_t *given,
                         struct call_record *call);
void add_details_of_origin(struct plugin_query *query, const struct mpidbg_call_t *given,
                           struct call_record *origin);

/* ---- queues.c ---- */

/* Adds to the record what the message-queue interface alone gives. The queues are not yet sorted.
 */
void query_message_queues(struct plugin_query *query);

/* ---- search_process.c ---- */

/* The two halves of finding an object: while the process is stopped, and once the record is filled.
 * A copy of what is found goes into the arena of `storage`. */
void process_search_read(struct plugin_query *query, struct process_search *search);
void process_search_finish(struct plugin_query *query, const struct process_search *search,
                           struct rank_record *storage);
void process_search_deinit(const struct plugin_query *query, struct process_search *search);

#endif
