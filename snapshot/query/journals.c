/* What the program did earlier, through the handles interface: journals, past messages and freed
 * requests. A plugin or a runtime may have none of these, and the members then stay absent. */
#include "snapshot/query/private.h"

/* ---- Past calls ---- */

static struct amount_record *amount_of(struct plugin_query *query,
                                       const struct mpidbg_amount_t *given)
{
    struct amount_record *amount = new_in_record(query, struct amount_record);
    amount->presence = VALUE_KNOWN;
    amount->type_size = plugin_number(given->type_size);
    amount->datatype = shared_name(query, given->datatype, sizeof given->datatype);
    if (given->count != MPIDBG_UNKNOWN) {
        amount->count = known_number(given->count);
        return amount;
    }
    int code = given->num_counts < 0 ? MPIDBG_ERR_UNAVAILABLE : MPIDBG_SUCCESS;
    list_for_answer(query, &amount->counts, code, given->num_counts);
    for (size_t i = 0; i < amount->counts.count; i++)
        amount->counts.items[i] = plugin_number(given->counts[i]);
    return amount;
}

static struct leaders_record *leaders_of(struct plugin_query *query,
                                         const struct mpidbg_past_call_t *given)
{
    struct leaders_record *leaders = new_in_record(query, struct leaders_record);
    leaders->presence = VALUE_KNOWN;
    leaders->local_leader = plugin_number(given->local_leader);
    if (given->flags & MPIDBG_PAST_CALL_INFO_LEADS) {
        leaders->peer_communicator = comm_id_of(query, given->peer_comm);
        leaders->remote_leader = plugin_number(given->remote_leader);
        leaders->world_remote_leader = plugin_number(given->world_remote_leader);
    }
    return leaders;
}

static struct call_record *past_call(struct plugin_query *query,
                                     const struct mpidbg_past_call_t *given)
{
    struct call_record *call = new_in_record(query, struct call_record);
    fill_origin(query, &given->call, given->call.sequence != MPIDBG_UNKNOWN, call);
    call->order = plugin_number(given->order);
    call->nonblocking = given->flags & MPIDBG_PAST_CALL_INFO_NONBLOCKING;
    if (given->flags & MPIDBG_PAST_CALL_INFO_SENDS)
        call->sent = amount_of(query, &given->sent);
    if (given->flags & MPIDBG_PAST_CALL_INFO_RECEIVES)
        call->received = amount_of(query, &given->received);
    if (*given->operation)
        call->operation = shared_name(query, given->operation, sizeof given->operation);
    if (given->flags & MPIDBG_PAST_CALL_INFO_BRIDGES)
        call->leaders = leaders_of(query, given);
    if (given->flags & MPIDBG_PAST_CALL_INFO_TAGGED)
        call->tag = plugin_number(given->tag);
    if (given->group)
        call->group = group_text(query, given->group, given->group_size);
    return call;
}

static void copy_details(const struct call_record *const *found, struct call_record *call)
{
    if (!found || (*found)->name != call->name)
        return;
    call->order = (*found)->order;
    call->nonblocking = (*found)->nonblocking;
    call->sent = (*found)->sent;
    call->received = (*found)->received;
    call->operation = (*found)->operation;
    call->leaders = (*found)->leaders;
    call->tag = (*found)->tag;
    call->group = (*found)->group;
}

void add_details_of_call(struct plugin_query *query, const struct mpidbg_call_t *given,
                         struct call_record *call)
{
    if (given->comm)
        copy_details(hash_find(&query->newest_calls, {(uint64_t)given->thread, given->call_site}),
                     call);
}

void add_details_of_origin(struct plugin_query *query, const struct mpidbg_call_t *given,
                           struct call_record *origin)
{
    copy_details(hash_find(&query->collectives, {given->comm, (uint64_t)given->sequence}), origin);
}

/* `comm` is 0 for the journal of a window or a file. A communicator's list has only collectives. */
static call_list past_calls(struct plugin_query *query, const struct mpidbg_journal_t *journal,
                            mqs_taddr_t comm)
{
    call_list list;
    list_for_answer(query, &list, MPIDBG_SUCCESS, journal->num_calls);
    list.count = 0;
    for (int i = 0; i < journal->num_calls; i++) {
        const struct mpidbg_call_t *given = &journal->calls[i].call;
        const struct call_record *call = past_call(query, &journal->calls[i]);
        const struct call_record **newest =
            hash_insert(&query->newest_calls, NULL, {(uint64_t)given->thread, given->call_site});
        if (!*newest || (*newest)->order.value <= call->order.value)
            *newest = call;
        if (comm && given->sequence == MPIDBG_UNKNOWN)
            continue;
        if (comm)
            *hash_insert(&query->collectives, NULL, {comm, (uint64_t)given->sequence}) = call;
        list.items[list.count++] = *call;
    }
    return list;
}

static call_site_list call_sites(struct plugin_query *query, const struct mpidbg_journal_t *journal)
{
    call_site_list list;
    bool is_partial = journal->flags & MPIDBG_JOURNAL_INFO_SITES_PARTIAL;
    list_for_answer(query, &list, is_partial ? MPIDBG_INCOMPLETE : MPIDBG_SUCCESS,
                    journal->num_sites);
    for (size_t i = 0; i < list.count; i++) {
        const struct mpidbg_call_site_t *given = &journal->sites[i];
        list.items[i] =
            (struct call_site_record){.presence = VALUE_KNOWN,
                                      .name = shared_name(query, given->name, sizeof given->name),
                                      .location = location_of(query, given->call_site),
                                      .calls = plugin_number(given->calls),
                                      .first = plugin_number(given->first),
                                      .last = plugin_number(given->last)};
    }
    return list;
}

/* ---- Journals ---- */

static void add_own_journal(struct plugin_query *query, const struct mpidbg_journal_t *journal,
                            struct comm_record *comm)
{
    if (is_known(comm->collectives)) {
        comm->collectives.recent = past_calls(query, journal, comm->handle.value);
        comm->collectives.sites = call_sites(query, journal);
    }
    if (!*journal->origin.name)
        return;
    comm->origin = new_in_record(query, struct call_record);
    fill_origin(query, &journal->origin, false, comm->origin);
    if (journal->origin.comm)
        comm->origin->communicator = comm_id_of(query, journal->origin.comm);
}

static void add_derived_journal(struct plugin_query *query, const struct mpidbg_journal_t *journal,
                                struct derived_record *derived)
{
    derived->location = location_of(query, journal->origin.call_site);
    if (journal->object.kind == MPIDBG_OBJECT_WINDOW)
        derived->fences = plugin_number(journal->fences);
    if (journal->flags & MPIDBG_JOURNAL_INFO_ACCESS)
        derived->access_group =
            group_text(query, journal->access_group, journal->access_group_size);
    if (journal->flags & MPIDBG_JOURNAL_INFO_EXPOSURE)
        derived->exposure_group =
            group_text(query, journal->exposure_group, journal->exposure_group_size);
    derived->recent = past_calls(query, journal, 0);
    derived->sites = call_sites(query, journal);
}

/* The record of a journal's window or file, or NULL. A freed one is added. Live ones are listed in
 * the order of their journals, so each search goes on from `*next`. */
static struct derived_record *derived_for(struct plugin_query *query,
                                          const struct mpidbg_journal_t *journal,
                                          struct comm_record *comm, size_t next[2])
{
    bool is_window = journal->object.kind == MPIDBG_OBJECT_WINDOW;
    if (journal->flags & MPIDBG_JOURNAL_INFO_FREED) {
        derived_list *freed = is_window ? &comm->freed_windows : &comm->closed_files;
        struct derived_record *derived = list_append(&query->record->arena, freed);
        fill_derived(query, &journal->object, derived);
        return derived;
    }
    derived_list *live = is_window ? &comm->windows : &comm->files;
    for (size_t *at = &next[is_window]; *at < live->count; ++*at)
        if (live->items[*at].handle.value == journal->object.handle)
            return &live->items[*at];
    return NULL;
}

void add_journals(struct plugin_query *query, struct mpidbg_comm_handle_t *handle,
                  struct comm_record *comm)
{
    int count = 0;
    struct mpidbg_journal_t *journals = NULL;
    if (!query->mpidbg->comm_query_journals)
        return;
    int code = query->mpidbg->comm_query_journals(handle, &count, &journals);
    size_t next[2] = {0};
    for (size_t i = 0; i < answer_size(code, count); i++) {
        struct derived_record *derived;
        if (journals[i].object.kind == MPIDBG_OBJECT_COMM)
            add_own_journal(query, &journals[i], comm);
        else if ((derived = derived_for(query, &journals[i], comm, next)))
            add_derived_journal(query, &journals[i], derived);
    }
    plugin_free(journals);
}

/* ---- Past messages ---- */

static struct past_message_record past_message(struct plugin_query *query,
                                               const struct mpidbg_message_t *given)
{
    return (struct past_message_record){.presence = VALUE_KNOWN,
                                        .direction =
                                            given->received ? DIRECTION_RECEIVED : DIRECTION_SENT,
                                        .peer = plugin_number(given->peer),
                                        .world_peer = plugin_number(given->world_peer),
                                        .tag = plugin_number(given->tag),
                                        .bytes = plugin_number(given->bytes),
                                        .sequence = plugin_number(given->sequence),
                                        .location = location_of(query, given->call_site)};
}

static void add_plain_history(struct plugin_query *query, struct mpidbg_comm_handle_t *handle,
                              struct comm_record *comm)
{
    int count = 0;
    struct mpidbg_message_t *messages = NULL;
    int code = query->mpidbg->comm_query_history(handle, &count, &messages);
    list_for_answer(query, &comm->history, code, count);
    for (size_t i = 0; i < comm->history.count; i++)
        comm->history.items[i] = past_message(query, &messages[i]);
    plugin_free(messages);
}

void add_history(struct plugin_query *query, struct mpidbg_comm_handle_t *handle,
                 struct comm_record *comm)
{
    int count = 0, code = MPIDBG_ERR_UNAVAILABLE;
    struct mpidbg_past_message_t *messages = NULL;
    if (query->mpidbg->comm_query_past_messages)
        code = query->mpidbg->comm_query_past_messages(handle, &count, &messages);
    if (answer_presence(code) == VALUE_UNKNOWN) {
        add_plain_history(query, handle, comm);
        return;
    }
    list_for_answer(query, &comm->history, code, count);
    comm->history.count = 0;
    for (int i = 0; i < count; i++) {
        struct past_message_record message = past_message(query, &messages[i].message);
        int flags = messages[i].flags;
        message.order = plugin_number(messages[i].order);
        message.any_source = flags & MPIDBG_PAST_MESSAGE_INFO_ANY_SOURCE;
        message.any_tag = flags & MPIDBG_PAST_MESSAGE_INFO_ANY_TAG;
        message.synchronous = flags & MPIDBG_PAST_MESSAGE_INFO_SYNCHRONOUS;
        message.buffered = flags & MPIDBG_PAST_MESSAGE_INFO_BUFFERED;
        if (flags & MPIDBG_PAST_MESSAGE_INFO_PROBED) {
            message.sequence = (struct number){0};
            *list_append(&query->record->arena, &comm->probed) = message;
        } else {
            comm->history.items[comm->history.count++] = message;
        }
    }
    plugin_free(messages);
}

/* ---- Freed requests ---- */

void add_freed_requests(struct plugin_query *query)
{
    int count = 0;
    struct mpidbg_freed_request_t *requests = NULL;
    if (!query->mpidbg->process_query_freed_requests)
        return;
    int code = query->mpidbg->process_query_freed_requests(query->handle, &count, &requests);
    if (answer_presence(code) != VALUE_UNKNOWN)
        list_for_answer(query, &query->record->freed_requests, code, count);
    for (size_t i = 0; i < answer_size(code, count); i++)
        fill_freed_request(query, &requests[i], &query->record->freed_requests.items[i]);
    plugin_free(requests);
}
