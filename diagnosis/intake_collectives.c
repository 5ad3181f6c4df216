/* What members gave to their collectives and where they called them, and their neighbours. */
#include "diagnosis/intake_parts.h"

/* A count or a size beyond this is garbage, and a product of two within it cannot overflow. */
static const int64_t LARGEST_FACTOR = INT32_MAX;

static int64_t factor_of(struct number number)
{
    int64_t value = number_or(number, -1);
    return value >= 0 && value <= LARGEST_FACTOR ? value : -1;
}

static struct amount amount_of(struct intake *intake, const struct amount_record *listed)
{
    struct job *job = intake->job;
    if (!listed)
        return (struct amount){.count = -1, .type_size = -1, .datatype = job->empty};
    struct amount amount = {.exists = true,
                            .count = factor_of(listed->count),
                            .type_size = factor_of(listed->type_size),
                            .counts.first = (int)job->numbers.count,
                            .datatype = intake_text(intake, listed->datatype)};
    for (; is_whole(listed->counts) && amount.counts.count < (int)listed->counts.count;
         amount.counts.count++)
        *vector_append(&job->numbers) = (int)factor_of(listed->counts.items[amount.counts.count]);
    return amount;
}

static int intake_details(struct intake *intake, const struct call_record *call)
{
    struct job *job = intake->job;
    const struct leaders_record *leaders = call->leaders;
    if (!call->sent && !call->received && !leaders && !call->group)
        return NONE;
    struct step_details details = {
        .sent = amount_of(intake, call->sent),
        .received = amount_of(intake, call->received),
        .operation = intake_text(intake, call->operation),
        .group = intake_text(intake, call->group),
        .peer_communicator = intake_text(intake, leaders ? leaders->peer_communicator : NULL),
        .local_leader = leaders ? intake_peer(leaders->local_leader) : UNTOLD,
        .remote_leader = leaders ? intake_peer(leaders->world_remote_leader) : UNTOLD,
        .tag = intake_tag(call->tag),
    };
    *vector_append(&job->details) = details;
    return (int)job->details.count - 1;
}

struct step intake_step(struct intake *intake, const struct call_record *call)
{
    const char *name = intake_text(intake, call->name);
    return (struct step){.name = name,
                         .type = call_type_of(name),
                         .sequence = intake->rank->bypassed ? -1 : number_or(call->sequence, -1),
                         .bytes = number_or(call->bytes, -1),
                         .root = intake_peer(call->root),
                         .order = number_or(call->order, -1),
                         .details = intake_details(intake, call),
                         .location = intake_text(intake, call->location)};
}

/* A compiler may make several calls of one line, which are joined here. */
struct span intake_sites(struct intake *intake, const call_site_list *sites)
{
    enum { SITE_LIMIT = 256 };
    struct job *job = intake->job;
    struct span span = {(int)job->sites.count, 0};
    if (!is_whole(*sites) || sites->count > SITE_LIMIT || intake->rank->bypassed)
        return span;
    FOR_EACH_ITEM (listed, *sites) {
        struct site site = {intake_text(intake, listed->name),
                            intake_text(intake, listed->location), number_or(listed->calls, 0),
                            number_or(listed->first, 0), number_or(listed->last, 0)};
        struct site *twin = NULL;
        if (site.first <= 0 || site.last < site.first || site.calls <= 0 ||
            site.calls > INT64_MAX / SITE_LIMIT)
            continue;
        FOR_SPAN (i, span) {
            struct site *other = &job->sites.items[i];
            twin = other->name == site.name && *site.location && other->location == site.location
                       ? other
                       : twin;
        }
        if (twin) {
            twin->calls += site.calls;
            twin->last = site.last > twin->last ? site.last : twin->last;
        } else {
            *vector_append(&job->sites) = site;
            span.count++;
        }
    }
    return span;
}

static void add_neighbour(struct job *job, struct span *span, int64_t position)
{
    *vector_append(&job->numbers) = position >= 0 && position < RANK_LIMIT ? (int)position : NOBODY;
    span->count++;
}

static struct span listed_neighbours(struct job *job, const number_list *list, int64_t first,
                                     int64_t end)
{
    struct span span = {(int)job->numbers.count, 0};
    for (int64_t i = first; i >= 0 && i < end && i < list->count; i++)
        add_neighbour(job, &span, number_or(list->items[i], -1));
    return span;
}

/* For each dimension the neighbour below and the one above. False if the grid is not whole. */
static bool add_grid_neighbours(struct job *job, struct span *span, const struct comm_record *comm,
                                int position)
{
    const struct topology_record *grid = &comm->topology;
    int64_t stride = number_or(comm->size, 0);
    for (size_t i = 0; i < grid->dims.count; i++) {
        int64_t length = number_or(grid->dims.items[i], 0);
        if (i >= grid->periods.count || length <= 0 || length > stride || stride > RANK_LIMIT)
            return false;
        stride /= length;
        int64_t coordinate = position / stride % length;
        for (int64_t next = coordinate - 1; next <= coordinate + 1; next += 2) {
            bool exists = grid->periods.items[i] == TRUTH_YES || (next >= 0 && next < length);
            add_neighbour(job, span,
                          exists ? position + ((next + length) % length - coordinate) * stride
                                 : -1);
        }
    }
    return true;
}

void intake_neighbours(struct intake *intake, struct view *view, const struct comm_record *comm)
{
    struct job *job = intake->job;
    const struct topology_record *topology = &comm->topology;
    int position = view->position;
    if (topology->kind == TOPOLOGY_DISTRIBUTED_GRAPH) {
        view->knows_neighbours = is_whole(topology->sources) && is_whole(topology->destinations);
        view->sources = listed_neighbours(job, &topology->sources, 0, INT64_MAX);
        view->destinations = listed_neighbours(job, &topology->destinations, 0, INT64_MAX);
    } else if (topology->kind == TOPOLOGY_GRAPH && position >= 0 &&
               position < (int)topology->index.count) {
        const struct number *end = &topology->index.items[position];
        view->knows_neighbours = is_whole(topology->index) && is_whole(topology->edges);
        view->sources = view->destinations = listed_neighbours(
            job, &topology->edges, position ? number_or(end[-1], -1) : 0, number_or(*end, 0));
    } else if (topology->kind == TOPOLOGY_CARTESIAN && position >= 0) {
        view->sources = (struct span){(int)job->numbers.count, 0};
        view->knows_neighbours = is_whole(topology->dims) && is_whole(topology->periods) &&
                                 add_grid_neighbours(job, &view->sources, comm, position);
        view->destinations = view->sources;
    }
}

static struct span nearby_calls_of(struct intake *intake, const nearby_call_list *calls)
{
    enum { NEARBY_LIMIT = 64 };
    struct span span = {(int)intake->job->nearby_calls.count, 0};
    for (; span.count < (int)calls->count && span.count < NEARBY_LIMIT; span.count++) {
        const struct nearby_call_record *call = &calls->items[span.count];
        *vector_append(&intake->job->nearby_calls) =
            (struct nearby_call){intake_text(intake, call->name),
                                 intake_text(intake, call->location),
                                 call->soon,
                                 intake_peer(call->destination),
                                 intake_tag(call->send_tag),
                                 intake_peer(call->source),
                                 intake_tag(call->receive_tag)};
    }
    return span;
}

void intake_calls_around(struct intake *intake, struct call *call,
                         const struct stack_call_record *seen)
{
    call->earlier_calls = nearby_calls_of(intake, &seen->earlier_calls);
    call->later_calls = nearby_calls_of(intake, &seen->later_calls);
    call->knows_later_calls =
        is_whole(seen->later_calls) && call->later_calls.count == (int)seen->later_calls.count;
    call->in_loop = seen->in_loop;
}
