/* What one stopped MPI process holds, in terms that name no runtime. Readers fill it; mqs/ and
 * handles/ only copy from it. Ranks, tags and unknown numbers use the MPIDBG_ constants, and
 * mpihandles_interface.h gives the meaning of each shared structure. */
#ifndef MPIQ_READERS_MODEL_H
#define MPIQ_READERS_MODEL_H

#include "mpihandles_interface.h"
#include "readers/address_map.h"
#include "readers/problem.h"

/* Larger counts are refused as PROBLEM_TOO_LARGE. */
enum { MODEL_MAX_RANKS = 1 << 24, MODEL_MAX_OBJECTS = 1 << 22 };

enum { MODEL_QUEUES = 3, MODEL_COLLECTIVE_KINDS = 14 };
enum { MODEL_OBJECT_KINDS = MPIDBG_OBJECT_MESSAGE + 1 };

struct model_pair {
    const char *key; /* static */
    char value[MPIDBG_MAX_SHORT_NAME];
};

struct model_attribute {
    const char *name; /* static; NULL unless predefined */
    char value[24];
    int keyval;
};

typedef LIST_OF(int) int_list;
typedef LIST_OF(mqs_taddr_t) address_list;
typedef LIST_OF(struct model_pair) pair_list;
typedef LIST_OF(struct mpidbg_operation_t) operation_list;

/* The communicator's flags say which members apply. */
struct model_topology {
    bool known;
    int_list dims, periods;
    int_list index, edges;
    int_list sources, source_weights, destinations, destination_weights;
};

struct model_collectives {
    int64_t started;
    int in_progress;
    int root;
    char name[MPIDBG_MAX_SHORT_NAME];
    LIST_OF(struct mpidbg_call_t) recent; /* with no requests */
    /* By the kinds of mqs_get_comm_coll_state; valid if `by_kind`. */
    bool by_kind;
    int calls[MODEL_COLLECTIVE_KINDS];
    bool active[MODEL_COLLECTIVE_KINDS];
};

struct model_comm {
    mqs_taddr_t handle;
    mqs_taddr_t former_handle; /* With FREED_OBJECT, `handle` only identifies what is kept of it. */
    int fortran_handle;
    int flags; /* enum mpidbg_comm_info_bitmap_t */
    uint64_t id;
    char name[MPIDBG_MAX_OBJECT_NAME];
    int rank;
    int size;
    int_list group, remote_group;        /* world ranks */
    operation_list queues[MODEL_QUEUES]; /* by mqs_op_class; internal operations included */
    int counter_bits;
    LIST_OF(struct mpidbg_traffic_t) traffic;
    LIST_OF(struct mpidbg_message_t) history;
    LIST_OF(struct mpidbg_past_message_t) past_messages;
    LIST_OF(struct mpidbg_journal_t) journals;
    struct model_collectives collectives;
    struct model_topology topology;
    LIST_OF(struct model_attribute) attributes;
    LIST_OF(struct mpidbg_derived_t) derived;
    mqs_taddr_t errhandler; /* 0 if unknown */
    pair_list vendor;
    address_list requests; /* derived by model_finish */
};

struct model_request {
    mqs_taddr_t handle;
    mqs_taddr_t address; /* of the MPI's own object, if that is not the handle; or 0 */
    int fortran_handle;
    int flags; /* enum mpidbg_request_info_bitmap_t */
    enum mpidbg_request_kind_t kind;
    mqs_taddr_t comm;
    struct mpidbg_operation_t operation; /* its `state` serves every kind of request */
    struct mpidbg_call_t *origin;        /* NULL if unknown */
    bool lacks_handle; /* The runtime has given it none, so `handle` only identifies it. */
    bool has_status;
    struct mpidbg_status_t status;
    struct {
        mqs_taddr_t query, free, cancel, state;
    } generalized;
    pair_list vendor;
};

struct model_errhandler {
    mqs_taddr_t handle;
    int fortran_handle;
    int flags; /* enum mpidbg_errhandler_info_bitmap_t */
    char name[MPIDBG_MAX_OBJECT_NAME];
    mqs_taddr_t callback;
    bool is_null;
    pair_list vendor;
    address_list users; /* derived by model_finish */
};

struct model_info_pair {
    const char *key, *value; /* from model_text */
};

typedef LIST_OF(int64_t) int64_list;

/* The arguments of a datatype's constructor, as from MPI_Type_get_contents_c. */
struct model_contents {
    bool known;
    bool is_circular; /* derived by model_finish */
    int64_list integers, addresses, large_counts;
    address_list datatypes; /* each is in the model too, predefined or freed as it may be */
};

/* An object of a kind that is read only on demand: a window, a file, a datatype, a group, an op, an
 * info, a session or a message. */
struct model_object {
    mqs_taddr_t handle;
    int fortran_handle;
    int flags;             /* enum mpidbg_object_info_bitmap_t */
    const char *name;      /* static or from model_text; "" if it has none, NULL if unknown */
    mqs_taddr_t call_site; /* of the call that made it, or 0 */
    int_list members;      /* world ranks, of a group, a window or a file */
    pair_list vendor;
    union {
        struct {
            struct mpidbg_datatype_t datatype;
            struct model_contents contents;
        };
        struct {
            struct mpidbg_window_t window;
            LIST_OF(struct mpidbg_window_lock_t) locks;
        };
        struct mpidbg_op_t op;
        LIST_OF(struct model_info_pair) info;
        struct mpidbg_file_t file;
        struct mpidbg_session_t session;
        struct mpidbg_matched_message_t message;
    };
};
typedef LIST_OF(struct model_object) object_list;

struct model_predefined {
    enum mpidbg_object_kind_t kind;
    const char *name; /* static */
    mqs_taddr_t handle;
};

/* Null handles and other predefined objects are members of the lists, with their flags. */
struct model {
    struct plugin_arena arena; /* holds everything that the model points to */
    int references;
    unsigned wanted_kinds; /* see model_wants */

    /* Why objects or queues are missing. `reason` is static text without a percent sign. */
    enum problem problem;
    const char *reason;

    char runtime[MPIDBG_MAX_OBJECT_NAME];
    enum mpidbg_phase_t phase;
    int flags; /* enum mpidbg_process_info_bitmap_t */
    int world_rank;
    int world_size;
    bool has_progress;
    uint64_t progress;
    int capabilities[MODEL_OBJECT_KINDS]; /* by enum mpidbg_object_kind_t */

    LIST_OF(struct model_comm) comms;
    LIST_OF(struct model_request) requests;
    LIST_OF(struct mpidbg_freed_request_t) freed_requests;
    LIST_OF(struct model_errhandler) errhandlers;
    object_list objects[MODEL_OBJECT_KINDS]; /* of the kinds that are read on demand */
    LIST_OF(struct model_predefined) predefined;
    LIST_OF(struct mpidbg_call_t) calls;
    pair_list vendor;

    address_map index[MODEL_OBJECT_KINDS]; /* built by model_finish */
};

/* An empty model with one reference, or NULL. */
struct model *model_create(const mqs_basic_callbacks *host);
void model_release(struct model *model);

/* Notes the first problem. A NULL reason stands for the problem's own text. */
void model_note_problem(struct model *model, enum problem problem, const char *reason);

/* Each appends an object in which everything is unknown, or gives NULL. Earlier ones may move. */
struct model_comm *model_add_comm(struct model *model, mqs_taddr_t handle);
struct model_request *model_add_request(struct model *model, mqs_taddr_t handle);
struct model_errhandler *model_add_errhandler(struct model *model, mqs_taddr_t handle);

struct model_object *model_add_object(struct model *model, enum mpidbg_object_kind_t kind,
                                      mqs_taddr_t handle);

/* The same with a static name, which also joins the predefined names. `flags` is 0 or
 * MPIDBG_OBJECT_INFO_NULL. */
struct model_object *model_add_predefined_object(struct model *model,
                                                 enum mpidbg_object_kind_t kind, mqs_taddr_t handle,
                                                 const char *name, int flags);

/* Whether objects of this kind are `struct model_object`, and are read only on demand. */
static inline bool is_on_demand(int kind)
{
    return kind >= MPIDBG_OBJECT_WINDOW && kind < MODEL_OBJECT_KINDS;
}

/* Whether the reader is to fill objects[kind] and capabilities[kind]. Only at DEPTH_ALL. */
static inline bool model_wants(const struct model *model, int kind)
{
    return model->wanted_kinds >> kind & 1;
}

/* A copy that lasts as long as the model, or NULL when out of memory. */
const char *model_text(struct model *model, const char *text);

/* Describes an operation's unnamed datatype in a few words. `counts` are the first arguments of its
 * constructor, of which two at most are used. `element` is the name of the type that it is built
 * from, or "" if that has none. An unknown combiner changes nothing. */
void model_describe_datatype(struct mpidbg_operation_t *operation, int combiner,
                             const int64_t *counts, size_t num_counts, const char *element);

void model_add_predefined(struct model *model, enum mpidbg_object_kind_t kind, const char *name,
                          mqs_taddr_t handle);
void model_add_pair(struct model *model, pair_list *pairs, const char *key, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Values in which every number is unknown. */
struct mpidbg_operation_t model_blank_operation(void);
struct mpidbg_call_t model_blank_call(void);

/* Whether the program, not the MPI, started it and no wait or test has retired it. */
bool model_is_pending(const struct model_request *request);

/* The world rank of a point-to-point peer. Special ranks stay as they are. */
int model_world_rank(const struct model_comm *comm, int peer);

/* An id that is equal on all members, from a context id that they share and from both groups. */
uint64_t model_comm_id(const struct model *model, const struct model_comm *comm, uint32_t context);

/* Indexes the objects and derives what follows from them. Call it again after adding any. */
void model_finish(struct model *model);

/* Look-ups in a finished model; NULL if there is no such object. */
struct model_comm *model_find_comm(const struct model *model, mqs_taddr_t handle);
struct model_request *model_find_request(const struct model *model, mqs_taddr_t handle);
struct model_errhandler *model_find_errhandler(const struct model *model, mqs_taddr_t handle);
struct model_object *model_find_object(const struct model *model, enum mpidbg_object_kind_t kind,
                                       mqs_taddr_t handle);

/* What listing and looking up need to know of an object of any kind. */
struct model_entry {
    void *object;
    mqs_taddr_t handle;
    int fortran_handle;
    bool is_listed;
};

/* The length and extent of the list of any kind. A kind that has no list is EXTENT_UNKNOWN. */
size_t model_count(const struct model *model, int kind, enum extent *extent);
struct model_entry model_entry_at(const struct model *model, int kind, size_t position);
void *model_find(const struct model *model, int kind, mqs_taddr_t handle);

/* For model_finish: sets `is_circular` in each datatype that contains itself, or such a type. */
void model_mark_circular_datatypes(struct model *model);

/* Joins the on-demand objects of two finished models of one process, and leaves the result in both.
 * The MPI's own answer stands where it has one. Each then points into the other's memory, so the
 * one that is kept must adopt the other's arena. */
void model_join_objects(struct model *own, struct model *recorded);

#endif
