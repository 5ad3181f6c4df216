/* Making and freeing communicators. Every member derives the same id without a message, from what
 * they all know: the parent's id, which of its collectives this is, and who the members are. */
#include "recorder/records.h"

#include <stdlib.h>
#include <string.h>

struct record_index comms_by_handle = EMPTY_INDEX(comms_by_handle);

static MPI_Group world_group;

/* Ids fit a double, for the sake of JSON's readers. MPI_COMM_WORLD has 0. */
enum { ID_BITS = 53, SELF_SEED = 1, PARENT_SEED, INTERCOMM_SEED, STRING_SEED };

static bool ask_for_group(struct mpiq_group *group, MPI_Comm comm, bool remote)
{
    MPI_Group members;
    if ((remote ? MPI(Comm_remote_group) : MPI(Comm_group))(comm, &members) != MPI_SUCCESS)
        return false;
    bool known = group_translate(group, members, world_group);
    MPI(Group_free)(&members);
    return known;
}

static bool ask_for_members(struct mpiq_comm *record)
{
    MPI_Comm handle = AS(MPI_Comm, record->handle);
    int inter = 0;
    MPI(Comm_test_inter)(handle, &inter);
    MPI(Comm_rank)(handle, &record->rank);
    return ask_for_group(&record->group, handle, false) &&
           (!inter || ask_for_group(&record->remote_group, handle, true));
}

static bool copy_members(struct mpiq_comm *record, const struct mpiq_comm *from)
{
    record->rank = from->rank;
    return group_copy(&record->group, &from->group) &&
           group_copy(&record->remote_group, &from->remote_group);
}

/* An unlisted communicator with the members of `like` or, if that is NULL, those that it has. */
static struct comm *comm_create(word handle, const struct mpiq_comm *like)
{
    if (!recorder.recording || handle == HANDLE(MPI_COMM_NULL))
        return NULL;
    struct comm *comm = calloc(1, sizeof *comm);
    if (comm) {
        struct mpiq_comm *record = &comm->record;
        mpiq_comm_init(record);
        record->handle = handle;
        record->journal = &comm->journal;
        comm->journal.parent = MPIDBG_UNKNOWN;
        record->unknown = MPIQ_UNKNOWN_TOPOLOGY | MPIQ_UNKNOWN_ATTRIBUTES;
        if (like ? copy_members(record, like) : ask_for_members(record))
            return comm;
        free((void *)record->group.ranks);
        free(comm);
    }
    give_up_proofs();
    return NULL;
}

/* The same for both sides of an intercommunicator. */
static uint64_t members_hash(const struct comm *comm)
{
    return group_hash(&comm->record.group) + group_hash(&comm->record.remote_group);
}

static void comm_publish(struct comm *comm, uint64_t id)
{
    struct mpiq_comm *record = &comm->record;
    record->id = id >> (64 - ID_BITS);
    record->flags |= record->remote_group.size ? MPIDBG_COMM_INFO_INTERCOMM : 0;
    comm->peers = record->remote_group.size ? record->remote_group.size : record->group.size;
    comm->outside =
        group_reaches_outside(&record->group) || group_reaches_outside(&record->remote_group);
    comm->wait_kind = comm->outside ? MPIDBG_CALL_OTHER : MPIDBG_CALL_WAIT_ALL;
    comm->references = 1;
    records_open();
    comm_reclaim_handle(record->handle);
    index_add(&comms_by_handle, &comm->entry, record->handle);
    mpiq_append(&mpiq_registry.comms, &record->link);
    records_close();
}

/* Call it before the communicator is published. `parent` may be NULL. */
static void set_origin(struct comm *comm, const struct frame *frame, const struct comm *parent)
{
    journal_set_origin(&comm->journal.journal, frame);
    if (parent)
        comm->journal.parent = (int64_t)parent->record.id;
}

static void ask_for_name(struct comm *comm)
{
    char name[1024] = "";
    int length;
    MPI(Comm_get_name)(AS(MPI_Comm, comm->record.handle), name, &length);
    records_open();
    memset(comm->record.name, 0, sizeof comm->record.name);
    memcpy(comm->record.name, name, strnlen(name, sizeof comm->record.name - 1));
    records_close();
}

void comm_describe(struct comm *comm, struct comm *parent)
{
    struct mpiq_comm *record = &comm->record;
    if (record->flags & MPIDBG_COMM_INFO_FREED_HANDLE)
        return;
    record->fortran_handle = FORTRAN_COMM(record->handle);
    ask_for_name(comm);
    topology_describe(comm);
    errhandler_inherit(&record->errhandler, MPIDBG_OBJECT_COMM, record->handle);
    attributes_inherit(comm, parent);
}

static struct comm *add_predefined(MPI_Comm handle, const struct mpiq_comm *like, uint64_t seed)
{
    struct comm *comm = comm_create(HANDLE(handle), like);
    if (comm) {
        comm->record.flags = MPIDBG_COMM_INFO_PREDEFINED;
        comm_publish(comm, seed ? hash_mix(seed, members_hash(comm)) : 0);
        comm_describe(comm, NULL);
    }
    return comm;
}

void comms_start(MPI_Group world)
{
    world_group = world;
}

bool group_from_argument(struct mpiq_group *group, word argument)
{
    /* Asking about a bad group would raise its error on another handler than the program expects.
     */
    return recorder.recording && may_be_group(HANDLE(argument)) &&
           group_translate(group, AS(MPI_Group, argument), world_group);
}

void comms_add_predefined(void)
{
    int rank = mpiq_registry.world_rank;
    const struct mpiq_comm all = {.rank = rank,
                                  .group = {.size = mpiq_registry.world_size, .stride = 1}};
    const struct mpiq_comm alone = {.group = {.size = 1, .first = rank, .stride = 1}};
    struct comm *world = add_predefined(MPI_COMM_WORLD, &all, 0);
    if (world)
        attributes_add_predefined(world);
    add_predefined(MPI_COMM_SELF, &alone, SELF_SEED);
    MPI_Comm parent;
    if (MPI(Comm_get_parent)(&parent) == MPI_SUCCESS)
        add_predefined(parent, NULL, PARENT_SEED);
}

void comms_stop(bool mpi_has_ended)
{
    recorder.recording = false;
    if (!mpi_has_ended)
        MPI(Group_free)(&world_group);
}

/* How often each set of members has made a communicator in a way that has no parent to count on. */
struct tally {
    struct entry entry;
    uint64_t count;
};

enum { MAX_TALLIES = 1 << 16 };
static struct record_index tallies = EMPTY_INDEX(tallies);

static void publish_by_tally(struct comm *comm, uint64_t seed)
{
    uint64_t key = hash_mix(seed, members_hash(comm));
    records_open();
    struct tally *tally = INDEX_FIND(&tallies, key, struct tally);
    if (!tally && tallies.count < MAX_TALLIES && (tally = calloc(1, sizeof *tally)))
        index_add(&tallies, &tally->entry, key);
    uint64_t count = tally ? tally->count++ : mpiq_registry.progress;
    records_close();
    if (!tally)
        give_up_proofs();
    comm_publish(comm, hash_mix(key, count));
    comm_describe(comm, NULL);
}

static uint64_t child_id(const struct comm *parent, int64_t sequence, const struct comm *comm)
{
    return hash_mix(hash_mix(parent->record.id, sequence), members_hash(comm));
}

/* The new handle is the last argument, or the one at `count` where error codes follow it. */
int record_comm_create(struct frame *frame, const struct function *function, word *arguments)
{
    struct comm *parent =
        collective_enter(frame, ARGUMENT(function, arguments, object), MPIQ_OTHER_COLLECTIVE, NULL);
    if (function->kind == COMM_JOINED)
        frame->call.kind = MPIDBG_CALL_OTHER;
    int result = forward(function, arguments);
    frame->call.kind = MPIDBG_CALL_OTHER;
    if (parent && result == MPI_SUCCESS) {
        bool duplicates = function->kind == COMM_DUPLICATE;
        word handle =
            handle_at(arguments[(function->count ? function->count : function->arity) - 1]);
        struct comm *comm = comm_create(handle, duplicates ? &parent->record : NULL);
        if (comm) {
            set_origin(comm, frame, parent);
            comm_publish(comm, child_id(parent, frame->call.sequence, comm));
            comm_describe(comm, duplicates ? parent : NULL);
        }
    } else if (parent) {
        give_up_proofs();
    }
    records_open();
    collective_leave(frame, parent, MPIQ_OTHER_COLLECTIVE);
    records_close();
    return result;
}

/* The record is made at once, since a program may learn of the end without a wait or a test. */
int record_comm_idup(struct frame *frame, const struct function *function, word *arguments)
{
    struct mpiq_past_call details = plain_call();
    records_open();
    struct request *request =
        collective_request(frame, arguments[0], MPIQ_OTHER_COLLECTIVE, &details);
    records_close();
    int result = record_other(frame, function, arguments);
    if (!request)
        return result;
    struct comm *parent = comm_of(&request->record), *comm = NULL;
    if (result == MPI_SUCCESS)
        comm = comm_create(handle_at(arguments[function->arity - 2]), &parent->record);
    if (comm) {
        set_origin(comm, frame, parent);
        comm_publish(comm, child_id(parent, request->record.sequence, comm));
        comm->references++;
        request->duplicate = comm;
    } else {
        give_up_proofs();
    }
    records_open();
    request_publish(request, result, LAST_ARGUMENT(function, arguments));
    records_close();
    return result;
}

static struct comm *made_by(const struct frame *frame, const struct comm *parent,
                            word handle_pointer, int result)
{
    struct comm *comm = result == MPI_SUCCESS ? comm_create(handle_at(handle_pointer), NULL) : NULL;
    if (comm)
        set_origin(comm, frame, parent);
    return comm;
}

/* comm, group, tag, new. Only the group takes part, so this is no collective of the parent's. */
int record_comm_create_group(struct frame *frame, const struct function *function, word *arguments)
{
    /* It is not on the stack, which an error handler may unwind without us. */
    struct mpiq_group *group = calloc(1, sizeof *group);
    struct mpiq_past_call details = plain_call(), *entry = NULL;
    details.flags = MPIDBG_PAST_CALL_INFO_TAGGED;
    details.tag = (int)arguments[2];
    details.group = group && group_from_argument(group, arguments[1]) ? group : NULL;
    records_open();
    struct comm *parent = comm_find(arguments[0]);
    uint64_t seed = hash_mix(parent ? parent->record.id : 0, details.tag);
    if (parent) {
        parent->references++;
        entry = journal_add(&parent->journal.journal, &parent->journal_state, frame, &details);
    }
    show_call(frame, MPIDBG_CALL_OTHER, parent ? &parent->record : NULL, NULL, 0);
    records_close();

    int result = forward(function, arguments);
    struct comm *comm = made_by(frame, parent, arguments[3], result);

    records_open();
    hide_call(frame);
    mpiq_note_progress();
    if (entry && entry->group == group)
        entry->group = NULL;
    if (parent)
        comm_release(parent);
    records_close();
    if (group)
        free((void *)group->ranks);
    free(group);
    if (comm)
        publish_by_tally(comm, seed);
    return result;
}

/* local communicator, local leader, peer communicator, remote leader, tag. The last three count
 * only on the leader. */
static void describe_leaders(const word *arguments, struct mpiq_past_call *call)
{
    call->flags = MPIDBG_PAST_CALL_INFO_BRIDGES;
    call->local_leader = (int)arguments[1];
    records_open();
    const struct comm *local = comm_find(arguments[0]), *peer = comm_find(arguments[2]);
    if (local && local->record.rank == call->local_leader) {
        int leader = (int)arguments[3];
        call->flags |= MPIDBG_PAST_CALL_INFO_LEADS | MPIDBG_PAST_CALL_INFO_TAGGED;
        call->tag = (int)arguments[4];
        call->remote_leader = leader;
        call->peer_comm = peer ? peer->record.id : UINT64_MAX;
        call->world_remote_leader = MPIDBG_UNKNOWN;
        if (peer && leader >= 0 && leader < peer->peers)
            call->world_remote_leader = group_member(
                peer->record.remote_group.size ? &peer->record.remote_group : &peer->record.group,
                leader);
    }
    records_close();
}

/* The two sides share no parent, and only their leaders know the tag. */
int record_intercomm_create(struct frame *frame, const struct function *function, word *arguments)
{
    static int in_progress;
    if (__atomic_fetch_add(&in_progress, 1, __ATOMIC_RELAXED))
        give_up_proofs(); /* two threads may finish in another order on another rank */
    struct mpiq_past_call details = plain_call();
    if (function->kind == COMM_BRIDGED)
        describe_leaders(arguments, &details);
    struct comm *local = collective_enter(
        frame, function->object ? ARGUMENT(function, arguments, object) : HANDLE(MPI_COMM_NULL),
        MPIQ_OTHER_COLLECTIVE, &details);
    frame->call.kind = MPIDBG_CALL_OTHER;
    int result = forward(function, arguments);
    struct comm *comm = made_by(frame, local, LAST_ARGUMENT(function, arguments), result);
    if (comm)
        publish_by_tally(comm, INTERCOMM_SEED);
    __atomic_sub_fetch(&in_progress, 1, __ATOMIC_RELAXED);
    records_open();
    collective_leave(frame, local, MPIQ_OTHER_COLLECTIVE);
    records_close();
    return result;
}

/* ..., string tag, info, error handler, new */
int record_comm_from_groups(struct frame *frame, const struct function *function, word *arguments)
{
    int result = record_other(frame, function, arguments);
    struct comm *comm = made_by(frame, NULL, LAST_ARGUMENT(function, arguments), result);
    if (comm)
        publish_by_tally(
            comm, hash_mix(STRING_SEED, hash_text(AS(char *, arguments[function->arity - 4]))));
    return result;
}

/* Freeing is collective in name only, and programs rely on that, so it gets no sequence number. */
int record_comm_free(struct frame *frame, const struct function *function, word *arguments)
{
    records_open();
    struct comm *comm = arguments[0] ? comm_find(handle_at(arguments[0])) : NULL;
    if (comm)
        comm->references++;
    records_close();
    int result = record_other(frame, function, arguments);
    if (comm) {
        records_open();
        /* Another thread may have been given the handle already. */
        if (result == MPI_SUCCESS && !(comm->record.flags & MPIDBG_COMM_INFO_FREED_HANDLE)) {
            comm->references--;
            comm_forget(comm);
        } else {
            comm_release(comm);
        }
        records_close();
    }
    return result;
}

int record_comm_set_name(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    records_open();
    struct comm *comm = comm_find(arguments[0]);
    records_close();
    if (comm && result == MPI_SUCCESS)
        ask_for_name(comm);
    return result;
}
