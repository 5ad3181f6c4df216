/* The rank record: all that mpiq knows of one rank. docs/records.md says what each member means;
 * a comment gives the JSON name where it differs. snapshot/record_schema.c ties the two together.
 *
 * A record may come from a file, so any member may be absent or unknown, and no value is to be
 * trusted. All that a record points to lives in its arena, or is static. */
#ifndef MPIQ_SNAPSHOT_RECORD_H
#define MPIQ_SNAPSHOT_RECORD_H

#include "snapshot/types/communicators.h"
#include "snapshot/types/handles.h"
#include "snapshot/types/operations.h"
#include "snapshot/types/threads.h"
#include "snapshot/types/variables.h"

enum { RECORD_FORMAT = 1 };

enum phase {
    PHASE_UNINITIALIZED = FIRST_WORD,
    PHASE_INITIALIZED,
    PHASE_FINALIZING,
    PHASE_FINALIZED
};

enum runtime_sees {
    SEES_MATCHING = 1 << 0,
    SEES_CALLS = 1 << 1,
    SEES_COLLECTIVE_MESSAGES = 1 << 2,
    SEES_QUEUES = 1 << 3,
    SEES_ALL_REQUESTS = 1 << 4,
};

enum inbound { INBOUND_DRAINED = FIRST_WORD, INBOUND_PENDING };

/* What changed between two samples of a live rank. */
struct samples_record {
    OBJECT_HEADER;
    const char *id; /* equal on ranks whose first samples all came before any second one */
    enum truth moved, ran, stopped;
    struct number pause_ms; /* how long all of those ranks were left to run in between */
    /* Where `progress` does not show every call: whether the rank stayed in the same calls, and all
     * further samples were alike. Absent if it was not watched. */
    enum truth steady;
};

/* A rank's place in its own MPI_COMM_WORLD, where the record numbers it otherwise. */
struct world_record {
    OBJECT_HEADER;
    struct number rank, size;
    const char *spawned_job, *foreign_launcher, *own_launcher;
};

struct rank_record {
    OBJECT_HEADER;
    const char *type; /* "rank", in a record that is one */
    struct number format;
    const char *job;
    struct number rank, size;
    const char *host;
    struct number pid;
    const char *program;
    struct number launcher;
    const char *error;
    bool exited;
    struct world_record world;
    bool no_other_job;
    struct number mpi_child;

    const char *runtime, *plugin, *problem;
    enum phase phase;
    bool changing, thread_multiple, unmodelled;
    bool recorder_bypassed; /* some module calls MPI functions past the recorder */
    bool progress_partial;
    bool handles_signals; /* a handler of the program's may end a thread's wait for a sibling */
    enum inbound inbound;
    vendor_list vendor;
    LIST_OF(struct comm_record) communicators;
    LIST_OF(struct request_record) requests;
    /* The latest that the program gave to MPI_Request_free, oldest first. The `state` is inactive
     * for one that was not started, and unknown for one that was: it may have ended since. */
    LIST_OF(struct request_record) freed_requests;
    LIST_OF(struct errhandler_record) errhandlers;
    /* The program's own objects of each on-demand kind: `windows`, `files`, `datatypes` and so on.
     */
    object_list objects[HANDLE_KIND_COUNT];
    struct capabilities_record capabilities;
    struct word_set sees; /* bits of enum runtime_sees */
    struct address progress;
    call_list calls;
    LIST_OF(struct named_object) predefined_names;

    struct any_object object;
    const char *not_found;
    bool may_exist; /* `not_found` says that mpiq cannot tell; of PART_PRIVATE */

    LIST_OF(struct variable_record) variables;
    LIST_OF(struct thread_record) threads;
    text_list warnings;
    struct samples_record samples; /* `looks` */
    text_list command;
    const char *time;

    struct arena arena;
};

/* The records of a job's ranks, in rank order. Whoever made the vector owns them. */
typedef VECTOR_OF(struct rank_record *) record_vector;

/* With no part, a record has the rank's identity, `runtime`, `phase` and `problem`, and of each of
 * the program's communicators its identity, groups, error handler and topology. */
enum record_part {
    PART_QUEUES = 0x01,       /* sends, receives, unexpected */
    PART_COMM_DETAILS = 0x02, /* attributes, requests, windows, files, collectives, vendor */
    PART_REQUESTS = 0x04,
    PART_ERRHANDLERS = 0x08,
    /* What only the diagnosis needs: the MPI's internal objects and operations, traffic, history,
     * sequence numbers, calls, progress, samples, `sees`, `mpi_state` and the rank's flags. */
    PART_EVIDENCE = 0x10,
    PART_THREADS = 0x20,
    PART_PREDEFINED_NAMES = 0x40,
    PART_VARIABLES = 0x1000, /* only those that were asked for by name */
    PART_ALL = 0x7f | PART_VARIABLES,
    PART_PRIVATE = 0x80, /* passes between mpiq's own processes, and is never shown or saved */
    /* Every on-demand kind. PART_ALL has none of them, as a diagnosis needs none. */
    PART_OBJECTS = 0x1ff0000,
    PART_CAPABILITIES = 0x1000000, /* comes with each */
};

#define PART_OF_KIND(kind) (0x1000U << (kind) | PART_CAPABILITIES)

/* A record with only `type` and `format`. */
struct rank_record *record_create(void);

/* Both accept what is empty or NULL. */
void record_destroy(struct rank_record *record);
void record_vector_deinit(record_vector *records);

struct rank_record *record_copy(const struct rank_record *record);

/* Sets in `record` each member that is present in `newer`, and destroys `newer`. */
void record_update(struct rank_record *record, struct rank_record *newer);

/* Drops all but these parts, so that a saved record equals one collected with only them. `object`
 * stays whole. */
void record_keep(struct rank_record *record, unsigned parts);
void comm_keep(struct comm_record *comm, unsigned parts);

/* A copy in the record's arena that shares nothing with `object`, and has its `type` set. */
struct any_object record_copy_object(struct rank_record *record, const struct any_object *object);

/* Whether one of the object's own lists is partial. */
bool record_has_partial_list(const struct rank_record *record);
bool comm_has_partial_list(const struct comm_record *comm);

/* A copy of a target's text for the record, as valid UTF-8. NULL gives UNKNOWN_TEXT. The second
 * form is for a field of `size` bytes, which may lack its NUL. */
const char *record_text(struct rank_record *record, const char *bytes);
const char *record_text_bounded(struct rank_record *record, const char *bytes, size_t size);

/* ---- The words that JSON has for these values; "" for one that is absent or not known ---- */

const char *queue_word(mqs_op_class queue);
const char *object_type_word(enum object_type type);
const char *transfer_state_word(enum transfer_state state);
const char *topology_kind_word(enum topology_kind kind);
const char *lock_mode_word(enum lock_mode mode);
const char *request_kind_word(enum request_kind kind);
const char *errhandler_kind_word(enum errhandler_kind kind);
const char *language_word(enum language language);
const char *phase_word(enum phase phase);
const char *activity_kind_word(enum activity_kind kind);
const char *combiner_word(unsigned combiner);
const char *window_flavor_word(unsigned flavor);
const char *thread_level_word(unsigned level);
/* These take the index of a bit. */
const char *epoch_word(unsigned index);
const char *file_mode_word(unsigned index);

#endif
