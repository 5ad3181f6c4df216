#include "snapshot/comm_description.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { DIMENSIONS_SHOWN = 6, SHORT_GROUP = 20 };

__attribute__((format(printf, 3, 4))) static void
add(struct comm_description *description, const char *separator, const char *format, ...)
{
    char part[sizeof description->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(part, sizeof part, format, arguments);
    va_end(arguments);
    size_t length = strlen(description->text);
    if (length + strlen(separator) + strlen(part) < sizeof description->text)
        stpcpy(stpcpy(description->text + length, length ? separator : ""), part);
}

static void add_topology(struct comm_description *description,
                         const struct topology_record *topology)
{
    if (topology->kind == TOPOLOGY_GRAPH || topology->kind == TOPOLOGY_DISTRIBUTED_GRAPH)
        add(description, ", ", topology->kind == TOPOLOGY_GRAPH ? "graph" : "distributed graph");
    if (topology->kind != TOPOLOGY_CARTESIAN)
        return;
    add(description, ", ", "Cartesian");
    for (size_t i = 0; topology->dims.count <= DIMENSIONS_SHOWN && i < topology->dims.count; i++)
        add(description, i ? " x " : " ", "%" PRId64, number_or(topology->dims.items[i], 0));
}

static void add_group(struct comm_description *description, const char *separator,
                      const char *group, struct number size)
{
    if (*group && strlen(group) <= SHORT_GROUP)
        add(description, separator, "rank%s %s", strpbrk(group, ",-") ? "s" : "", group);
    else if (is_known(size))
        add(description, separator, "%" PRId64 " ranks", size.value);
}

static bool has_all_ranks_in_order(const struct comm_record *comm, int64_t job_size)
{
    char whole[32];
    snprintf(whole, sizeof whole, "0-%" PRId64, job_size - 1);
    return job_size > 0 && !strcmp(or_empty(comm->group), job_size == 1 ? "0" : whole);
}

struct comm_description comm_describe(const struct comm_record *comm, int64_t job_size)
{
    struct comm_description description = {""};
    add_topology(&description, &comm->topology);
    if (comm->remote_group) {
        add(&description, ", ", "intercommunicator");
        if (*or_empty(comm->remote_group) && strlen(comm->remote_group) <= SHORT_GROUP)
            add_group(&description, " to ", comm->remote_group, UNKNOWN_NUMBER);
    } else if (!has_all_ranks_in_order(comm, job_size)) {
        add_group(&description, ", ", or_empty(comm->group), comm->size);
    } else if (!*description.text) {
        add(&description, ", ", "same ranks as MPI_COMM_WORLD");
    }
    if (comm->origin && *or_empty(comm->origin->location))
        add(&description, ", ", "made at %s", comm->origin->location);
    return description;
}
