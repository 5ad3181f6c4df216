/* One reading of a process's registry records, shared by the files of this reader. */
#ifndef MPIQ_READERS_REGISTRY_READING_H
#define MPIQ_READERS_REGISTRY_READING_H

#include "mpiq_registry.h"
#include "readers/reader.h"
#include "registry/members.h"

/* layout.comm.rank is an offset, and layout.comm.record_size a size. */
struct registry_layout {
/* NOLINTBEGIN(bugprone-macro-parentheses): declarations take none */
#define RECORD(type, members)                                                                      \
    struct {                                                                                       \
        int record_size;                                                                           \
        members                                                                                    \
    } type;
#define MEMBER(type, member) int member;
    /* NOLINTEND(bugprone-macro-parentheses) */
    REGISTRY_RECORDS(RECORD, MEMBER)
    /* The rest is valid only if `has_journals` or `has_catalog`. */
    JOURNAL_RECORDS(RECORD, MEMBER)
    CATALOG_RECORDS(RECORD, MEMBER)
#undef RECORD
#undef MEMBER
#define LINK(type, member) int type##_##member;
    struct {
        JOURNAL_LINKS(LINK)
        CATALOG_LINKS(LINK)
    } links;
#undef LINK
    bool has_journals, has_catalog;
};

struct reading {
    struct target *target;
    struct model *model;
    enum depth depth;
    struct registry_layout layout;
    struct view root;
    /* From the address of each listed record to its position in model->comms, model->requests or
     * derived_handles. Pointers are resolved only here, so a stale one cannot invent an object. */
    address_map comms, requests, derived;
    address_list derived_handles;
    address_map comm_ids;  /* from each communicator's id, plus 1, to its position */
    bool keeps_journals;   /* some communicator has one */
    mqs_taddr_t catalog;   /* 0 if the runtime keeps none */
    address_map datatypes; /* from the address of each record to its position in the model */
};

typedef LIST_OF(struct view) view_list;

/* Finds the root and its layout. `reason` may get static text for a problem. */
enum problem registry_open(struct reading *reading, const char **reason);

/* The records, each once, of the mpiq_list at `offset` in `owner`. */
view_list registry_list(struct reading *reading, struct view *owner, int offset, int record_size);

/* Notes a view's error, if it has one, and says whether it is sound. */
bool registry_check(struct reading *reading, const struct view *view);

/* Notes damage, and marks the list that it cuts short. */
void registry_damage(struct reading *reading, enum extent *extent);

/* The text that a `const char *` member points to; empty for NULL. */
void registry_text(struct reading *reading, struct view *view, int offset, char *text, size_t size);

/* The same in the model's memory; NULL for NULL. */
const char *registry_name(struct reading *reading, struct view *view, int offset);

void registry_read_vendor(struct reading *reading, struct view *view, int offset, pair_list *pairs);

/* Each fills its last argument from a part of the record, and says whether that is sound. */
bool registry_read_group(struct reading *reading, struct view *record, int at, int_list *group);
bool registry_read_derived(struct reading *reading, struct view *record,
                           struct mpidbg_derived_t *derived);

/* The communicator with this id, or NULL. Needs all communicators read. */
const struct model_comm *registry_comm_with_id(const struct reading *reading, int64_t id);

void registry_read_comms(struct reading *reading);
void registry_read_journals(struct reading *reading, struct view *record, struct model_comm *comm);
void registry_read_past_messages(struct reading *reading, struct view *record, struct view *journal,
                                 struct model_comm *comm);
void registry_read_freed_requests(struct reading *reading);
void registry_read_traffic(struct reading *reading, struct view *record, struct model_comm *comm);
void registry_read_queues(struct reading *reading, struct view *record, struct model_comm *comm);
void registry_read_other_requests(struct reading *reading);
void registry_read_calls(struct reading *reading);
void registry_read_catalog(struct reading *reading);

/* Fills in the name of the datatype of a request's record, or else its description. */
void registry_name_datatype(struct reading *reading, struct view *record,
                            struct mpidbg_operation_t *operation);

/* Each fills in an object from its record, and says whether that is sound. */
typedef bool object_reader(struct reading *reading, struct view *record,
                           struct model_object *object);
object_reader registry_read_datatype, registry_read_window, registry_read_file;

/* Needs `datatypes`. Adds how a datatype was built, if that is kept and sound. */
void registry_read_contents(struct reading *reading, struct view *record,
                            struct model_object *type);

/* Adds what the communicators' records say of their windows, or of their files. */
void registry_place_derived(struct reading *reading, enum mpidbg_object_kind_t kind);

/* What a `const char *` member of the catalog points to, in the model's memory: "" for NULL, and
 * NULL if it cannot be read. */
const char *registry_catalog_text(struct reading *reading, struct view *view, int offset);

/* An enumeration's value, or MPIDBG_UNKNOWN if it is not from 0 to `last`. */
static inline int registry_choice(struct view *record, int offset, int last)
{
    int value = view_int(record, offset);
    return value >= 0 && value <= last ? value : MPIDBG_UNKNOWN;
}

/* The handle by which an object names its communicator. A freed one's may be another's by now. */
static inline mqs_taddr_t registry_live_handle(const struct model_comm *comm)
{
    return comm->flags & MPIDBG_COMM_INFO_FREED_HANDLE ? 0 : comm->handle;
}

enum problem registry_read_status(struct target *target, mqs_taddr_t address,
                                  struct mpidbg_status_t *status);

/* How many ranks a point-to-point peer is chosen from. */
static inline int registry_peer_count(const struct model_comm *comm)
{
    return comm->flags & MPIDBG_COMM_INFO_INTERCOMM ? (int)comm->remote_group.count : comm->size;
}

#endif
