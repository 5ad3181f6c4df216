#include "collect/node.h"

#include "collect/child.h"
#include "collect/identity.h"
#include "snapshot/file/pack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The value is "PARTS,TWO_SAMPLES,SPARE_MOVING". The fingerprint goes in the high bits of PARTS,
 * which are all that every earlier release ignores. */
enum { FINGERPRINT_SHIFT = 64 - PACK_FINGERPRINT_BITS };

/* How long a record may wait for others to share its pack. What is held back is lost with the
 * host, and meanwhile the host seems silent. */
static const double HOLDING_SECONDS = 0.5;

struct node_output {
    struct snapshot_writer *writer;
    struct pack_writer *pack; /* or NULL */
    double due;               /* when the pack is to be sent; 0 while it is empty */
};

char *node_request_option(const struct collect_request *request)
{
    return xasprintf("--node-request=%" PRIu64 ",%d,%d",
                     pack_fingerprint() << FINGERPRINT_SHIFT | request->parts, request->two_samples,
                     request->spare_moving);
}

/* Gives the fingerprint, or 0 if it has none. */
static uint64_t parse_request(const char *text, struct collect_request *request)
{
    char *rest;
    uint64_t first = strtoull(text, &rest, 10);
    request->parts = first & (PART_ALL | PART_OBJECTS);
    request->two_samples = !strncmp(rest, ",1", 2);
    request->spare_moving = !strcmp(rest, ",1,1");
    return first >> FINGERPRINT_SHIFT;
}

static void send_pack(struct node_output *output)
{
    char *line = output->pack ? pack_writer_take(output->pack) : NULL;
    if (line)
        snapshot_writer_add_line(output->writer, line, strlen(line));
    free(line);
    output->due = 0;
}

static void send_pack_if_due(void *context)
{
    struct node_output *output = context;
    if (output->due > 0 && monotonic_seconds() >= output->due)
        send_pack(output);
}

static void send_record(struct rank_record *record, void *context)
{
    struct node_output *output = context;
    if (!output->pack || !pack_writer_add(output->pack, record))
        snapshot_writer_add(output->writer, record);
    else if (output->due <= 0)
        output->due = monotonic_seconds() + HOLDING_SECONDS;
    record_destroy(record);
    if (output->pack && pack_writer_is_full(output->pack))
        send_pack(output);
    send_pack_if_due(output);
}

/* `problem` is NULL if the host has done its part. */
static void send_last_line(struct snapshot_writer *writer, const char *problem)
{
    struct slurm_place place;
    own_slurm_place(&place);
    char host[NAME_SIZE];
    host_name(host, &place);
    struct rank_record *answer = record_create();
    answer->type = "node";
    answer->host = record_text(answer, host);
    answer->error = problem ? record_text(answer, problem) : NULL;
    snapshot_writer_add(writer, answer);
    record_destroy(answer);
}

void node_answer(const struct job_choice *job, struct collect_request request, const char *asked,
                 struct snapshot_writer *writer)
{
    bool packs = parse_request(asked, &request) == pack_fingerprint();
    struct node_output output = {.writer = writer, .pack = packs ? pack_writer_create() : NULL};
    request.quiet = true;
    request.deliver = send_record;
    request.while_waiting = send_pack_if_due;
    request.context = &output;
    struct collect_totals totals;
    struct error error;
    bool done = collect(job, &request, &totals, &error);
    send_pack(&output);
    if (packs)
        pack_writer_destroy(output.pack);
    send_last_line(writer, done ? NULL : error.message);
}
