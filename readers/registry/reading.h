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
    /* The rest is valid only if `has_journals`. */
    JOURNAL_RECORDS(RECORD, MEMBER)
#undef RECORD
#undef MEMBER
#define LINK(type, member) int type##_##member;
    struct {
        JOURNAL_LINKS(LINK)
    } links;
#undef LINK
    bool has_journals;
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
    address_map comm_ids; /* from each communicator's id, plus 1, to its position */
    bool keeps_journals;  /* some communicator has one */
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
enum problem registry_read_status(struct target *target, mqs_taddr_t address,
                                  struct mpidbg_status_t *status);

/* How many ranks a point-to-point peer is chosen from. */
static inline int registry_peer_count(const struct model_comm *comm)
{
    return comm->flags & MPIDBG_COMM_INFO_INTERCOMM ? (int)comm->remote_group.count : comm->size;
}

#endif
