#include "report/objects.h"

#include <inttypes.h>
#include <string.h>

enum { NUMBERS_SHOWN = 16, GROUP_WIDTH = 60 };

static void add_group(struct sheet *sheet, const char *label, const json_t *comm, const char *key)
{
    const char *group = member_text(comm, key);
    add_field(sheet, label);
    if (!*group)
        sheet_add(sheet, "cannot tell");
    else if (strlen(group) <= GROUP_WIDTH || sheet_shows_all(sheet))
        sheet_add(sheet, "%s", group);
    else
        sheet_add(sheet, "%.*s... (--all shows the rest)", GROUP_WIDTH, group);
}

/* `world` says that the numbers are world ranks, and so may fold by offset. */
static void add_numbers(struct sheet *sheet, const char *label, const json_t *topology,
                        const char *key, bool world)
{
    json_t *numbers = json_object_get(topology, key), *number;
    if (!numbers)
        return;
    add_field(sheet, label);
    size_t i, count = json_array_size(numbers);
    if (!count)
        sheet_add(sheet, json_is_array(numbers) ? "none" : "cannot tell");
    json_array_foreach (numbers, i, number) {
        if (i == NUMBERS_SHOWN && !sheet_shows_all(sheet)) {
            sheet_add(sheet, " ... %zu more; --all shows them", count - i);
            break;
        }
        sheet_add(sheet, "%s", i ? " " : "");
        if (world)
            sheet_peer(sheet, json_integer_value(number));
        else
            sheet_add(sheet, "%" JSON_INTEGER_FORMAT, json_integer_value(number));
    }
}

/* "Cartesian 2 (periodic) x 3", or "" where there is no topology to speak of. */
static struct phrase topology_phrase(const json_t *topology)
{
    const char *kind = member_text(topology, "kind");
    if (strcmp(kind, "cartesian") != 0)
        return phrase("%s", strcmp(kind, "none") == 0                ? ""
                            : strcmp(kind, "distributed-graph") == 0 ? "distributed graph"
                                                                     : kind);
    struct phrase words = phrase("Cartesian");
    size_t i;
    json_t *length;
    json_array_foreach (json_object_get(topology, "dims"), i, length) {
        const json_t *periodic = json_array_get(json_object_get(topology, "periods"), i);
        words = phrase("%s%s%" JSON_INTEGER_FORMAT "%s", words.text, i ? " x " : " ",
                       json_integer_value(length), json_is_true(periodic) ? " (periodic)" : "");
    }
    return words;
}

static void add_attributes(struct sheet *sheet, const json_t *comm)
{
    json_t *attributes = json_object_get(comm, "attributes"), *attribute;
    size_t i;
    json_array_foreach (attributes, i, attribute) {
        sheet_item(sheet, i, json_array_size(attributes), 1, "attributes");
        add_field(sheet, "attribute");
        const char *name = member_text(attribute, "name"), *value = member_text(attribute, "value");
        if (*name)
            sheet_add(sheet, "%s", name);
        else
            sheet_add(sheet, "key %" PRId64, member_integer(attribute, "keyval", -1));
        if (strncmp(value, "0x", 2) == 0)
            sheet_detail(sheet, " = %s", value);
        else if (*value)
            sheet_add(sheet, " = %s", value);
    }
    add_if_incomplete(sheet, 1, comm, "attributes", "attributes");
}

static void add_derived(struct sheet *sheet, const json_t *comm, const char *key, const char *label)
{
    json_t *objects = json_object_get(comm, key), *object;
    size_t i;
    json_array_foreach (objects, i, object) {
        sheet_item(sheet, i, json_array_size(objects), 1, key);
        add_field(sheet, label);
        const char *name = member_text(object, "name");
        sheet_add(sheet, *name ? "\"%s\"" : "unnamed%s", name);
        sheet_detail(sheet, " %s", member_text(object, "handle"));
        const json_t *lock = json_object_get(object, "lock");
        int64_t target = member_integer(lock, "target", -1);
        if (json_is_object(lock))
            sheet_note(sheet, "%s lock on %s", member_text(lock, "mode"),
                       target < 0 ? "every rank" : phrase("its rank %" PRId64, target).text);
    }
    add_if_incomplete(sheet, 1, comm, key, key);
}

static void add_activity(struct sheet *sheet, const json_t *comm)
{
    size_t requests = json_array_size(json_object_get(comm, "requests"));
    const json_t *collectives = json_object_get(comm, "collectives");
    bool in_collective = member_flag(collectives, "in_progress");
    if (requests || in_collective)
        sheet_line(sheet, 1);
    if (requests)
        sheet_note(sheet, "%s%s", member_lists(comm, "incomplete", "requests") ? "at least " : "",
                   count_phrase((int64_t)requests, "pending request").text);
    if (in_collective)
        sheet_note(sheet, "in %s",
                   *member_text(collectives, "name") ? member_text(collectives, "name")
                                                     : "a collective");
}

/* Says which members the record has as null. A plugin with no handles knows none of them. */
static void add_unknowns(struct sheet *sheet, const json_t *comm)
{
    static const char *const members[][2] = {
        {"errhandler", "error handler"}, {"topology", "topology"}, {"attributes", "attributes"},
        {"requests", "requests"},        {"windows", "windows"},   {"files", "files"}};
    bool begun = false;
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (!json_is_null(json_object_get(comm, members[i][0])))
            continue;
        if (!begun)
            add_field(sheet, "cannot tell");
        begun = true;
        sheet_note(sheet, "%s", members[i][1]);
    }
}

static void add_identity(struct sheet *sheet, const json_t *comm)
{
    bool inter = json_object_get(comm, "remote_group");
    int64_t size = member_integer(comm, "size", -1), rank = member_integer(comm, "rank", -1);
    bool alone = size == 1 && !inter;
    bool named = *member_text(comm, "name");
    sheet_add(sheet, "%s", alone && !named ? "a communicator" : comm_phrase(comm).text);
    if (inter)
        sheet_note(sheet, "an intercommunicator");
    sheet_note(sheet, "%s",
               alone      ? "the rank alone"
               : size < 0 ? "of unknown size"
                          : count_phrase(size, "member").text);
    if (member_flag(comm, "freed"))
        sheet_note(sheet, "freed but still in use");
    if (alone)
        return;
    sheet_detail(sheet, "%s", rank < 0 ? "" : phrase(", own rank %" PRId64, rank).text);
    add_group(sheet, "members", comm, "group");
    if (inter)
        add_group(sheet, "remote group", comm, "remote_group");
    if (named) {
        add_field(sheet, "id");
        sheet_add(sheet, "%s", member_text(comm, "id"));
    }
}

void add_comm(struct sheet *sheet, const json_t *comm)
{
    add_identity(sheet, comm);
    add_handles(sheet, comm);
    const json_t *topology = json_object_get(comm, "topology");
    if (*topology_phrase(topology).text) {
        add_field(sheet, "topology");
        sheet_add(sheet, "%s", topology_phrase(topology).text);
    }
    add_numbers(sheet, "index", topology, "index", false);
    add_numbers(sheet, "edges", topology, "edges", false);

    sheet_part(sheet);
    const char *errhandler = member_text(comm, "errhandler");
    if (*errhandler) {
        bool own = strncmp(errhandler, "0x", 2) == 0;
        add_field(sheet, "error handler");
        sheet_add(sheet, "%s", own ? "the program's own" : errhandler);
        sheet_detail(sheet, "%s%s", own ? " " : "", own ? errhandler : "");
    }
    add_attributes(sheet, comm);
    add_derived(sheet, comm, "windows", "window");
    add_derived(sheet, comm, "files", "file");
    add_unknowns(sheet, comm);

    sheet_part(sheet);
    int64_t size = member_integer(comm, "size", 0);
    bool world =
        size > 0 && strcmp(member_text(comm, "group"), phrase("0-%" PRId64, size - 1).text) == 0;
    add_numbers(sheet, "sources", topology, "sources", world);
    add_numbers(sheet, "  weights", topology, "source_weights", false);
    add_numbers(sheet, "destinations", topology, "destinations", world);
    add_numbers(sheet, "  weights", topology, "destination_weights", false);

    sheet_part(sheet);
    add_activity(sheet, comm);
}

struct phrase comm_summary(const json_t *comm)
{
    const char *remote = member_text(comm, "remote_group");
    struct phrase topology = topology_phrase(json_object_get(comm, "topology"));
    return phrase("%s, rank %" PRId64 " of %" PRId64 "%s%.60s%s%s%s", comm_phrase(comm).text,
                  member_integer(comm, "rank", -1), member_integer(comm, "size", -1),
                  *remote ? ", remote group " : "", remote, *topology.text ? ", " : "",
                  topology.text, member_flag(comm, "freed") ? ", freed" : "");
}

void report_comms(FILE *out, const json_t *records, const struct report_options *options)
{
    print_overview(out, records, "");
    struct sheet *sheet = sheet_create(records, options);
    size_t i, k;
    json_t *record, *comm;
    json_array_foreach (records, i, record) {
        const json_t *comms = list_or_explain(sheet, records, i, "communicators", "communicators");
        json_array_foreach (comms, k, comm) {
            if (!member_flag(comm, "internal")) {
                sheet_entry(sheet, i);
                add_comm(sheet, comm);
            }
        }
    }
    sheet_finish(sheet, out);
    print_troubles(out, records, "communicators", options);
}
