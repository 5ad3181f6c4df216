#include "report/objects.h"

#include <inttypes.h>
#include <string.h>

enum { NUMBERS_SHOWN = 16, GROUP_WIDTH = 60 };

static void add_group(struct text_table *table, const char *label, const char *group)
{
    add_field(table, label);
    if (!*or_empty(group))
        text_table_add(table, "cannot tell");
    else if (strlen(group) <= GROUP_WIDTH || text_table_shows_all(table))
        text_table_add(table, "%s", group);
    else
        text_table_add(table, "%.*s... (--all shows the rest)", GROUP_WIDTH, group);
}

/* World ranks may fold by their offset from each rank. */
static void add_numbers(struct text_table *table, const char *label, number_list numbers,
                        bool are_world_ranks)
{
    if (!is_present(numbers))
        return;
    add_field(table, label);
    if (!numbers.count)
        text_table_add(table, is_whole(numbers) ? "none" : "cannot tell");
    for (size_t i = 0; i < numbers.count; i++) {
        if (i == NUMBERS_SHOWN && !text_table_shows_all(table)) {
            text_table_add(table, " ... %zu more; --all shows them", numbers.count - i);
            break;
        }
        text_table_add(table, "%s", i ? " " : "");
        if (are_world_ranks && is_known(numbers.items[i]))
            text_table_peer(table, numbers.items[i].value);
        else
            text_table_add(table, "%s", number_phrase(numbers.items[i]).text);
    }
}

/* "Cartesian 2 (periodic) x 3", or "" where there is no topology to speak of. */
static struct phrase topology_phrase(const struct topology_record *topology)
{
    if (topology->kind == TOPOLOGY_GRAPH)
        return phrase("graph");
    if (topology->kind == TOPOLOGY_DISTRIBUTED_GRAPH)
        return phrase("distributed graph");
    if (topology->kind != TOPOLOGY_CARTESIAN)
        return (struct phrase){""};
    struct phrase words = phrase("Cartesian");
    for (size_t i = 0; i < topology->dims.count; i++) {
        bool periodic = i < topology->periods.count && topology->periods.items[i] == TRUTH_YES;
        words = phrase("%s%s%s%s", words.text, i ? " x " : " ",
                       number_phrase(topology->dims.items[i]).text, periodic ? " (periodic)" : "");
    }
    return words;
}

static void add_attributes(struct text_table *table, const struct comm_record *comm)
{
    for (size_t i = 0; i < comm->attributes.count; i++) {
        const struct attribute_record *attribute = &comm->attributes.items[i];
        const char *value = or_empty(attribute->value);
        text_table_item(table, i, comm->attributes.count, 1, "attributes");
        add_field(table, "attribute");
        if (*or_empty(attribute->name))
            text_table_add(table, "%s", attribute->name);
        else
            text_table_add(table, "key %" PRId64, number_or(attribute->keyval, -1));
        if (strncmp(value, "0x", 2) == 0)
            text_table_detail(table, " = %s", value);
        else if (*value)
            text_table_add(table, " = %s", value);
    }
    add_if_partial(table, 1, comm->attributes.presence, "attributes");
}

static void add_windows_or_files(struct text_table *table, derived_list objects,
                                 const char *singular, const char *plural)
{
    for (size_t i = 0; i < objects.count; i++) {
        const struct derived_record *object = &objects.items[i];
        text_table_item(table, i, objects.count, 1, plural);
        add_field(table, singular);
        if (*or_empty(object->name))
            text_table_add(table, "\"%s\"", object->name);
        else
            text_table_add(table, "unnamed");
        text_table_detail(table, " %s", address_phrase(object->handle).text);
        if (is_known(object->lock))
            text_table_note(table, "%s", lock_phrase(&object->lock).text);
    }
    add_if_partial(table, 1, objects.presence, plural);
}

static void add_activity(struct text_table *table, const struct comm_record *comm)
{
    bool in_collective = comm->collectives.in_progress == TRUTH_YES;
    if (comm->requests.count || in_collective)
        text_table_line(table, 1);
    if (comm->requests.count)
        text_table_note(table, "%s%s", is_whole(comm->requests) ? "" : "at least ",
                        count_phrase(comm->requests.count, "pending request").text);
    if (in_collective)
        text_table_note(table, "in %s",
                        *or_empty(comm->collectives.name) ? comm->collectives.name
                                                          : "a collective");
}

static bool cannot_be_told(enum presence presence)
{
    return presence == VALUE_UNKNOWN || presence == VALUE_FOREIGN;
}

/* Names the members that were asked for and are not known. A plugin with no handles knows none. */
static void add_unknowns(struct text_table *table, const struct comm_record *comm)
{
    const struct topology_record *topology = &comm->topology;
    const struct {
        bool unknown;
        const char *name;
    } members[] = {
        {comm->errhandler == UNKNOWN_TEXT, "error handler"},
        {is_present(*topology) && !*topology_kind_word(topology->kind), "topology"},
        {cannot_be_told(comm->attributes.presence), "attributes"},
        {cannot_be_told(comm->requests.presence), "requests"},
        {cannot_be_told(comm->windows.presence), "windows"},
        {cannot_be_told(comm->files.presence), "files"},
    };
    bool begun = false;
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (!members[i].unknown)
            continue;
        if (!begun)
            add_field(table, "cannot tell");
        begun = true;
        text_table_note(table, "%s", members[i].name);
    }
}

static void add_identity(struct text_table *table, const struct comm_record *comm)
{
    bool is_intercomm = comm->remote_group != NULL;
    int64_t size = number_or(comm->size, -1), rank = number_or(comm->rank, -1);
    bool alone = size == 1 && !is_intercomm;
    bool named = *or_empty(comm->name);
    text_table_add(table, "%s", alone && !named ? "a communicator" : comm_phrase(comm).text);
    if (is_intercomm)
        text_table_note(table, "an intercommunicator");
    text_table_note(table, "%s",
                    alone      ? "the rank alone"
                    : size < 0 ? "of unknown size"
                               : count_phrase(size, "member").text);
    if (comm->freed)
        text_table_note(table, "freed but still in use");
    if (alone)
        return;
    text_table_detail(table, "%s", rank < 0 ? "" : phrase(", own rank %" PRId64, rank).text);
    add_group(table, "members", comm->group);
    if (is_intercomm)
        add_group(table, "remote group", comm->remote_group);
    if (named) {
        add_field(table, "id");
        text_table_add(table, "%s", or_empty(comm->id));
    }
}

void add_comm(struct text_table *table, const struct comm_record *comm)
{
    const struct topology_record *topology = &comm->topology;
    add_identity(table, comm);
    add_handles(table, comm->handle, comm->fortran_handle);
    if (*topology_phrase(topology).text) {
        add_field(table, "topology");
        text_table_add(table, "%s", topology_phrase(topology).text);
    }
    add_numbers(table, "index", topology->index, false);
    add_numbers(table, "edges", topology->edges, false);

    text_table_part(table);
    const char *errhandler = or_empty(comm->errhandler);
    if (*errhandler) {
        bool own = strncmp(errhandler, "0x", 2) == 0;
        add_field(table, "error handler");
        text_table_add(table, "%s", own ? "the program's own" : errhandler);
        text_table_detail(table, "%s%s", own ? " " : "", own ? errhandler : "");
    }
    add_attributes(table, comm);
    add_windows_or_files(table, comm->windows, "window", "windows");
    add_windows_or_files(table, comm->files, "file", "files");
    add_unknowns(table, comm);

    text_table_part(table);
    int64_t size = number_or(comm->size, 0);
    bool are_world_ranks =
        size > 0 && strcmp(or_empty(comm->group), phrase("0-%" PRId64, size - 1).text) == 0;
    add_numbers(table, "sources", topology->sources, are_world_ranks);
    add_numbers(table, "  weights", topology->source_weights, false);
    add_numbers(table, "destinations", topology->destinations, are_world_ranks);
    add_numbers(table, "  weights", topology->destination_weights, false);

    text_table_part(table);
    add_activity(table, comm);
}

struct phrase comm_summary(const struct comm_record *comm)
{
    const char *remote = or_empty(comm->remote_group);
    struct phrase topology = topology_phrase(&comm->topology);
    return phrase("%s, rank %" PRId64 " of %" PRId64 "%s%.60s%s%s%s", comm_phrase(comm).text,
                  number_or(comm->rank, -1), number_or(comm->size, -1),
                  *remote ? ", remote group " : "", remote, *topology.text ? ", " : "",
                  topology.text, comm->freed ? ", freed" : "");
}

static bool has_partial_comms(const struct rank_record *record)
{
    return record->communicators.presence == VALUE_PARTIAL;
}

void report_comms(FILE *out, const record_vector *records, const struct report_options *options)
{
    print_overview(out, records, "");
    struct text_table *table = text_table_create(records, options);
    for (size_t i = 0; i < records->count; i++) {
        const struct rank_record *record = records->items[i];
        if (!has_list_or_explain(table, records, i, record->communicators.presence,
                                 "communicators"))
            continue;
        FOR_EACH_ITEM (comm, record->communicators) {
            if (!comm->internal && !comm->destroyed) {
                text_table_entry(table, i);
                add_comm(table, comm);
            }
        }
    }
    text_table_finish(table, out);
    print_troubles(out, records, has_partial_comms, options);
}
