/* Causes in MPI_Intercomm_create and MPI_Comm_create_group, whose callers find each other by ranks
 * and a tag, as messages do. */
#include "diagnosis/collective_search.h"

static const struct cause_kind leader_mismatch = {
    "intercomm-leader-mismatch", "the leaders of MPI_Intercomm_create do not meet",
    "Name the other group's local leader as the remote leader, by its rank in the peer "
    "communicator, "
    "and give both leaders the same peer communicator and tag.",
    "Print the leaders, the peer communicator and the tag on each rank."};
static const struct cause_kind group_mismatch = {
    "group-mismatch", "the groups or tags of MPI_Comm_create_group differ",
    "Pass the same group, in the same order, and the same tag on every member of the group.",
    "Print the group and the tag on each rank."};

/* A rank's part in MPI_Intercomm_create. */
struct leadership {
    enum { LEADS_PERHAPS, LEADS, FOLLOWS } role;
    int local_leader, remote_leader, tag; /* ranks; negative if unknown */
    const char *peer_communicator;
};

static const struct step_details *details_of(const struct job *job, const struct call *call)
{
    return call->step.details == NONE ? NULL : &job->details.items[call->step.details];
}

/* A leader waits for a message from outside its group, or for one with the program's tag. */
static struct leadership leadership_by_messages(const struct job *job, const struct call *call)
{
    struct leadership found = {LEADS_PERHAPS, NONE, NONE, NONE, job->empty};
    FOR_SPAN (i, call->awaited) {
        const struct operation *receive = &job->operations.items[job->awaited.items[i].operation];
        if (receive->kind != OP_RECEIVE || !job->awaited.items[i].likely || receive->peer < 0)
            continue;
        bool is_from_outside =
            call->view != NONE && !counterpart(job, &job->views.items[call->view], receive->peer);
        if (!receive->internal || is_from_outside)
            return (struct leadership){LEADS, call->rank, receive->peer,
                                       receive->internal ? NONE : receive->tag,
                                       job->views.items[receive->view].id};
        found.role = receive->view == call->view ? FOLLOWS : LEADS_PERHAPS;
    }
    return found;
}

static struct leadership leadership_of(const struct job *job, const struct call *call)
{
    const struct step_details *details = details_of(job, call);
    if (!details || details->local_leader < 0 || !has_members(job, call->view))
        return leadership_by_messages(job, call);
    int leader = group_member(job->views.items[call->view].group, details->local_leader);
    return (struct leadership){leader == call->rank ? LEADS : FOLLOWS, leader,
                               details->remote_leader, details->tag, details->peer_communicator};
}

/* NULL unless the rank is blocked in the same function as `call`. */
static const struct call *like_call_of(const struct job *job, const struct call *call, int rank)
{
    const struct call *its = first_blocked_call(job, rank);
    return its && its->step.name == call->step.name ? its : NULL;
}

static struct words *propose_leaders(struct search *search, const struct call *call, int other,
                                     enum support support)
{
    struct words *words = propose_case(search, &leader_mismatch, support, call->rank, other);
    if (words) {
        say_text(words, "In MPI_Intercomm_create");
        say_step_location(words, search->job, call->rank, &call->step);
        say(words, ", rank %d names rank ", call->rank);
    }
    return words;
}

static bool examine_follower(struct search *search, const struct call *call, struct leadership own)
{
    const struct call *its = like_call_of(search->job, call, own.local_leader);
    if (!its || its->communicator != call->communicator)
        return false;
    int its_leader = leadership_of(search->job, its).local_leader;
    if (its_leader < 0 || its_leader == own.local_leader)
        return false;
    struct words *words = propose_leaders(search, call, its->rank, SUPPORT_CERTAIN);
    if (words)
        say(words, "%d as the local leader, but that rank names rank %d.", its->rank, its_leader);
    return true;
}

static bool examine_leader(struct search *search, const struct call *call, struct leadership own)
{
    const struct job *job = search->job;
    const struct call *its = like_call_of(job, call, own.remote_leader);
    if (!its)
        return false;
    struct leadership remote = leadership_of(job, its);
    bool mutual = remote.role == LEADS && remote.remote_leader == call->rank;
    bool tags_differ = own.tag >= 0 && remote.tag >= 0 && own.tag != remote.tag;
    bool communicators_differ = *own.peer_communicator && *remote.peer_communicator &&
                                own.peer_communicator != remote.peer_communicator;
    if (remote.role == LEADS_PERHAPS || (remote.role == LEADS && remote.remote_leader < 0) ||
        (mutual && !tags_differ && !communicators_differ))
        return false;
    /* A leader that names a third rank may only be busy with another intercommunicator first. */
    bool in_view = mutual || remote.role == FOLLOWS;
    struct words *words =
        propose_leaders(search, call, its->rank, in_view ? SUPPORT_SHOWN : SUPPORT_FITS);
    if (!words)
        return true;
    say(words, "%d as the remote leader", its->rank);
    if (remote.role == FOLLOWS && remote.local_leader >= 0)
        say(words, ", but the leader of that rank's group is rank %d.", remote.local_leader);
    else if (remote.role == FOLLOWS)
        say_text(words, ", but that rank is not the leader of its group.");
    else if (!mutual)
        say(words, ", but that rank names rank %d.", remote.remote_leader);
    else if (tags_differ)
        say(words, " with tag %d, but that rank uses tag %d.", own.tag, remote.tag);
    else
        say_text(words, ", but the two pass different peer communicators.");
    return true;
}

static bool examine_group(struct search *search, const struct call *call)
{
    struct job *job = search->job;
    const struct step_details *own = details_of(job, call);
    int set = own && *own->group ? set_to_walk(job, own->group) : NONE;
    for (size_t i = 0; set != NONE && i < job->sets.items[set].ranks.count; i++) {
        int member = job->sets.items[set].ranks.items[i];
        const struct call *its = like_call_of(job, call, member);
        const struct step_details *other = its ? details_of(job, its) : NULL;
        if (!its && find_gone_peer(search, call, member))
            return true;
        if (!other || (other->group == own->group && other->tag == own->tag))
            continue;
        struct words *words =
            propose_case(search, &group_mismatch, SUPPORT_LIKELY, call->rank, member);
        if (words) {
            say_text(words, "In MPI_Comm_create_group");
            say_step_location(words, job, call->rank, &call->step);
            say(words,
                ", rank %d passes the group %.80s with tag %d, and rank %d the group %.80s with "
                "tag %d.",
                call->rank, own->group, own->tag, member, other->group, other->tag);
        }
        return true;
    }
    return false;
}

bool examine_tagged_call(struct search *search, const struct call *call)
{
    if (!is_function(&call->step, "MPI_Intercomm_create"))
        return examine_group(search, call);
    struct leadership own = leadership_of(search->job, call);
    if (own.role != LEADS)
        return examine_follower(search, call, own);
    return examine_leader(search, call, own) || find_gone_peer(search, call, own.remote_leader);
}

void suspect_tagged_call(struct search *search, const struct call *call, int member)
{
    bool has_leaders = is_function(&call->step, "MPI_Intercomm_create");
    struct words *words = propose_case(search, has_leaders ? &leader_mismatch : &group_mismatch,
                                       SUPPORT_FITS, call->rank, member);
    if (words) {
        say(words, "Rank %d waits in ", call->rank);
        say_step(words, search->job, call->rank, &call->step);
        say(words,
            " for rank %d, which is in that function too. Their %s, communicators or tags may "
            "differ.",
            member, has_leaders ? "leaders" : "groups");
    }
}
