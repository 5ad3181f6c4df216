/* The recorder's objects, each built around a registry record, and the functions that its files
 * share. Unless its comment says otherwise, a function needs the records closed. */
#ifndef MPIQ_RECORDER_RECORDS_H
#define MPIQ_RECORDER_RECORDS_H

#include "recorder/journals.h"
#include "recorder/record_index.h"

struct comm {
    struct mpiq_comm record;
    struct entry entry;
    int peers;      /* the size of the group that messages go to */
    int references; /* the program's handle, requests, collectives, windows and files */
    bool outside; /* it has members of another job, so nothing is known of what a call waits for */
    enum mpidbg_call_kind_t wait_kind; /* of a blocking send or receive, as `outside` gives it */
    struct mpiq_comm_journal journal;
    struct journal_state journal_state;
    struct kept_counts kept_counts[KEPT_COUNTS];
    unsigned kept_counts_taken;
    int freed_derived_count;
};

/* The memory of a history. */
struct message_ring {
    struct mpiq_message messages[MPIQ_HISTORY_SLOTS];
    uint64_t notes[MPIQ_HISTORY_SLOTS];
};

/* What a wait or a test must do for a request. Those from FORM_SHARED on need no status, and wait
 * only for ranks of this job. */
enum request_form {
    FORM_OTHER,    /* any that is none of the following */
    FORM_UNUSED,   /* it has ended, and stays in the index for the next one that gets its handle */
    FORM_WILDCARD, /* as FORM_RECEIVE, with a wildcard or MPI_PROC_NULL */
    FORM_SHARED,   /* it stands for all the finished operations with its handle */
    FORM_SEND,     /* from MPI_Isend or one of its modes, and not cancelled */
    FORM_RECEIVE   /* likewise from MPI_Irecv */
};

struct request {
    struct mpiq_request record;
    struct entry entry;
    enum request_form form;
    struct mpiq_generalized generalized;
    int claims; /* by waits and tests in progress */
    enum mpiq_collective_kind collective;
    struct comm *duplicate; /* the communicator that MPI_Comm_idup is making */
    bool statusless;        /* the MPI will not say what it received */
};

#pragma GCC visibility push(hidden)

extern struct record_index comms_by_handle, requests_by_handle;

/* The communicator of the latest message, or one that no handle finds. */
extern struct comm *latest_comm;

/* ---- frames.c ---- */

/* For a call that may wait for anything. */
handler record_other;

/* For a call that waits for no other process, and is no progress. */
int forward_locally(struct frame *frame, const struct function *function, const word *arguments);

/* ---- datatypes.c ---- */

/* Fills in `datatype`, and gives it back. */
COLD struct datatype *datatype_describe(struct datatype *datatype, word handle);
bool is_predefined_datatype(word handle);

/* Where a datatype belongs in the cache. Where several threads may be in MPI, each has a cache of
 * its own, and checks its age. */
INLINE struct datatype *datatype_slot(struct thread *thread, word handle, bool careful)
{
    struct datatype *datatype =
        (careful ? thread->datatypes : recorder.datatypes) +
        (uint32_t)handle * UINT32_C(0x9e3779b1) / (UINT32_MAX / DATATYPE_CACHE + 1);
    KEEP(datatype);
    return datatype;
}

INLINE bool is_cached(const struct datatype *datatype, word handle, bool careful)
{
    return LIKELY(datatype->handle == handle) &&
           (!careful ||
            LIKELY(datatype->epoch == __atomic_load_n(&recorder.datatype_epoch, __ATOMIC_RELAXED)));
}

INLINE const struct datatype *datatype_of(struct thread *thread, word argument)
{
    struct datatype *datatype = datatype_slot(thread, HANDLE(argument), true);
    if (!is_cached(datatype, HANDLE(argument), true))
        datatype_describe(datatype, HANDLE(argument));
    return datatype;
}

INLINE int64_t bytes_of(const struct datatype *datatype, int64_t count)
{
    return LIKELY((datatype->size | count) >= 0) ? (int64_t)((uint64_t)count * datatype->size)
                                                 : MPIDBG_UNKNOWN;
}

/* ---- comms.c ---- */

enum comm_origin { COMM_DUPLICATE, COMM_SUBSET, COMM_JOINED, COMM_BRIDGED };

handler record_comm_create, record_comm_idup, record_comm_create_group, record_intercomm_create,
    record_comm_from_groups, record_comm_free, record_comm_set_name;

/* `world` is the group that gives world ranks; the recorder keeps it. */
void comms_start(MPI_Group world);
void comms_add_predefined(void);
void comms_stop(bool mpi_has_ended);

/* Fills an empty group with the world ranks of the program's group, and says whether it could. */
bool group_from_argument(struct mpiq_group *group, word argument);

/* Asks the MPI for what a communicator has inherited from `parent`, which may be NULL. */
void comm_describe(struct comm *comm, struct comm *parent);

/* ---- freed_comms.c; all of these need the records open ---- */

/* Ends the program's hold on a communicator. */
void comm_forget(struct comm *comm);

/* For a communicator that nothing uses any more. Only its identity and its counts are kept. */
COLD void comm_destroy(struct comm *comm);

/* The MPI has given out this handle. An older record that has it goes by its address from now. */
void comm_reclaim_handle(word handle);

/* Needs the records open. */
INLINE struct comm *comm_find(word argument)
{
    return INDEX_FIND(&comms_by_handle, HANDLE(argument), struct comm);
}

/* Needs the records open. Ends a communicator that nothing uses. A blocking call holds it by being
 * in a queue. */
INLINE void comm_check_use(struct comm *comm)
{
    if (UNLIKELY(comm->references == 0) && !comm->record.sends.first &&
        !comm->record.receives.first)
        comm_destroy(comm);
}

/* Needs the records open. */
INLINE void comm_release(struct comm *comm)
{
    comm->references--;
    comm_check_use(comm);
}

INLINE struct comm *comm_of(const struct mpiq_request *operation)
{
    return (struct comm *)operation->comm;
}

/* Needs the records open. Takes back the operation of a blocking call that may yet return and use
 * its communicator.
 */
INLINE void operation_abandon(struct mpiq_request *operation)
{
    if (operation->link.list)
        comm_of(operation)->references++;
    mpiq_unlink(&operation->link);
}

/* ---- groups.c ---- */

/* Each fills an empty group, and says whether it could. */
bool group_translate(struct mpiq_group *group, MPI_Group members, MPI_Group world);
bool group_copy(struct mpiq_group *group, const struct mpiq_group *from);
int group_member(const struct mpiq_group *group, int index);
uint64_t group_hash(const struct mpiq_group *group);
bool group_reaches_outside(const struct mpiq_group *group);

void topology_describe(struct comm *comm);
void topology_free(struct mpiq_topology *topology);

/* ---- attributes.c ---- */

handler record_set_attr, record_delete_attr, record_add_error;
void attributes_add_predefined(struct comm *world);
void attributes_inherit(struct comm *comm, struct comm *parent);
void attributes_free(struct comm *comm); /* Needs the records open. */

/* ---- errhandlers.c ---- */

handler record_errhandler_create, record_errhandler_free, record_set_errhandler,
    record_get_errhandler;
void errhandlers_add_predefined(void);

/* Makes `*user` the handler that the MPI has for an object of that kind. */
void errhandler_inherit(uint64_t *user, enum mpidbg_object_kind_t kind, word object);
void errhandler_release(uint64_t *user); /* Needs the records open. */

/* ---- hidden_errors.c ---- */

/* The function to give the MPI for one of the program's error handlers. */
word relay_for(word callback);

/* ---- lifecycle.c ---- */

handler record_init, record_session_init, record_session_finalize;
void set_phase(enum mpidbg_phase_t phase);

/* From now on, several threads may be in MPI at once. */
void expect_threads(void);

/* Each ends the use of MPI by MPI_Init or by a session, and says whether that was the last. The
 * second is for when MPI_Finalize has returned already. */
bool remove_user(void);
bool remove_user_of_ended_mpi(void);

/* ---- finalize.c ---- */

handler record_finalize, record_type_set_attr;

/* Call it before the program sets an attribute on a communicator. */
void expect_finalize_callbacks(word comm);

/* ---- requests.c ---- */

handler record_start, record_startall, record_cancel, record_request_free, record_grequest_start,
    record_grequest_complete, record_opaque_request;

/* Needs the records open. A started request that is in no list and no index yet, or NULL. `comm`
 * may be NULL. */
struct request *request_create(struct frame *frame, enum mpidbg_request_kind_t kind,
                               struct comm *comm);

/* Needs the records open. Gives a request its first facts, as request_create does. */
INLINE void request_begin(struct request *request, const struct frame *frame,
                          enum mpidbg_request_kind_t kind, struct comm *comm)
{
    request->record.comm = (struct mpiq_comm *)comm;
    request->record.origin = frame->call.name;
    request->record.call_site = frame->call.call_site;
    request->record.kind = kind;
    if (comm)
        comm->references++;
}

/* Needs the records open. Makes a request known by the handle that the MPI gave it, or ends it if
 * the call failed. */
void request_publish(struct request *request, int result, word handle_pointer);

/* Needs the records open. */
void request_destroy(struct request *request);

/* Needs the records open. Ends what a wait or a test has completed. `status` is NULL if it is not
 * known. */
void request_retire(struct request *request, const MPI_Status *status);

/* Needs the records open. */
INLINE struct request *request_find(word handle)
{
    struct request *request = INDEX_FIND(&requests_by_handle, handle, struct request);
    return request && request->form != FORM_UNUSED ? request : NULL;
}

/* ---- completion.h ---- */

enum completion { COMPLETE_ONE, COMPLETE_ALL, COMPLETE_ANY, COMPLETE_SOME };
enum { COMPLETION_TESTS = 1 };

/* ---- messages.c; the commonest calls are in transfers.h ---- */

handler record_sendrecv, record_persistent, record_isendrecv, record_mrecv;

/* Needs the records open. Call it before a communicator loses its handle. */
void forget_latest_comm(void);

/* ---- freed_requests.c; all of these need the records open ---- */

void freed_request_add(const struct frame *frame, const struct request *request);

/* The MPI has given out this handle, so it is no longer stale. */
void freed_request_reclaim_handle(word handle);

/* A wait or a test was given a handle that no live request has; and that call has ended. */
void freed_request_await(const struct thread *thread, word handle);
void freed_requests_end_wait(const struct thread *thread);

/* ---- amounts.c ---- */

/* Adds a collective's data to `call`, which has its root. */
void describe_amounts(struct thread *thread, const struct function *function, const word *arguments,
                      struct comm *comm, struct mpiq_past_call *call);

/* ---- collectives.c ---- */

handler record_collective, record_icollective, record_collective_init;

/* Shows a blocking collective, and gives its communicator if that is known. `details` is as for
 * journal_add, and gets its sequence number; NULL stands for a plain call. */
struct comm *collective_enter(struct frame *frame, word comm, enum mpiq_collective_kind kind,
                              struct mpiq_past_call *details);

/* Needs the records open. `comm` may be NULL. */
void collective_leave(struct frame *frame, struct comm *comm, enum mpiq_collective_kind kind);

/* Needs the records open. A nonblocking collective that is about to start, or NULL. */
struct request *collective_request(struct frame *frame, word comm, enum mpiq_collective_kind kind,
                                   struct mpiq_past_call *details);

/* ---- derived.c ---- */

enum window_step { WINDOW_SYNC, WINDOW_FENCE, WINDOW_LOCK, WINDOW_UNLOCK };
enum epoch_step { EPOCH_POST, EPOCH_START, EPOCH_COMPLETE, EPOCH_WAIT };
handler record_window_create, record_window, record_epoch, record_window_test, record_window_free,
    record_window_set_name, record_file, record_file_close, record_derived_request;

/* Makes the call that creates a window or a file, and lists that under its communicator. */
int derived_create(struct frame *frame, const struct function *function, word *arguments,
                   enum mpidbg_object_kind_t kind, const char *name);

/* Needs the records open. NULL if the window or file is unknown. */
struct mpiq_derived *derived_find(enum mpidbg_object_kind_t kind, word argument);

/* Ends the freed windows and closed files of a communicator that is listed no longer. */
void derived_drop_freed(struct comm *comm);

#pragma GCC visibility pop

#endif
