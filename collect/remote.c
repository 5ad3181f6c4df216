#include "collect/remote.h"

#include "collect/child.h"
#include "collect/node.h"
#include "snapshot/file/lines.h"
#include "snapshot/file/merge.h"
#include "snapshot/file/pack.h"
#include "snapshot/record_json.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One dead host makes srun give up its whole step. So the hosts that have not answered are asked
 * again in further waves, whose groups shrink until the dead ones are alone. */
enum { GROUP_LIMIT = 32, WAVE_LIMIT = 5, LOSSES_SHOWN = 10 };

struct node {
    const char *name;
    const struct cluster_part *part;
    enum { NODE_PENDING, NODE_ANSWERED, NODE_LOST } state;
    char *cause;   /* of its loss */
    bool given_up; /* by the launcher */
};

struct remote_collection {
    struct collection *collection;
    const struct cluster *cluster;
    word_list command;
    VECTOR_OF(struct node) nodes; /* sorted by name */
    size_t *part_sizes;           /* the hosts that each part names */
    size_t answered;
    struct merge merge;
    bool shows_progress;
    bool has_told_of_damage;
};

/* One run of the launcher. */
struct attempt {
    struct remote_collection *remote;
    struct node **nodes;
    size_t count;
    struct tool tool;
    struct line_splitter splitters[TOOL_STREAMS];
    double deadline; /* moves on whenever a record arrives */
    bool timed_out;
    char *message; /* of the launcher, about no host that it names */
};

void words_add(word_list *words, const char *word)
{
    *vector_append(words) = xstrdup(word);
}

static void words_deinit(word_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
}

static word_list remote_command(const struct collection *collection, const struct cluster *cluster)
{
    const struct job_choice *choice = collection->choice;
    const char *program = getenv("MPIQ_REMOTE");
    word_list words = {0};
    *vector_append(&words) = program ? xstrdup(program) : realpath("/proc/self/exe", NULL);
    words_add(&words, "snapshot");
    words_add(&words, "--output=-");
    *vector_append(&words) = node_request_option(collection->request);
    *vector_append(&words) = xasprintf("--interval=%g", choice->interval);
    *vector_append(&words) = xasprintf("--rank-timeout=%g", choice->rank_timeout);
    if (cluster->slurm_job)
        *vector_append(&words) = xasprintf("--slurm=%s", cluster->slurm_job);
    else if (choice->users.kind == USERS_ONE)
        *vector_append(&words) = xasprintf("--user=%u", choice->users.user);
    if (choice->job)
        *vector_append(&words) = xasprintf("--job=%s", choice->job);
    if (choice->plugin) {
        char *path = strcmp(choice->plugin, "target") ? realpath(choice->plugin, NULL) : NULL;
        *vector_append(&words) = xasprintf("--plugin=%s", path ? path : choice->plugin);
        free(path);
    }
    FOR_EACH_ITEM (expression, collection->request->expressions)
        *vector_append(&words) = xasprintf("--print=%s", *expression);
    if (choice->ranks.count) {
        char *ranks = rank_group_text(&choice->ranks);
        *vector_append(&words) = xasprintf("--ranks=%s", ranks);
        free(ranks);
    }
    return words;
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const struct node *)left)->name, ((const struct node *)right)->name);
}

static struct node *node_named(const struct remote_collection *remote, const char *name)
{
    struct node key = {.name = name};
    return bsearch(&key, remote->nodes.items, remote->nodes.count, sizeof key, by_name);
}

static void show_progress(const struct remote_collection *remote, bool finished)
{
    if (remote->shows_progress && finished)
        fputs("\r\033[K", stderr);
    else if (remote->shows_progress)
        fprintf(stderr, "\rmpiq: %zu of %zu hosts have answered", remote->answered,
                remote->nodes.count);
}

/* Keeps the line likeliest to name a cause. Banners and warnings come before it; and what follows
 * an error only tells of its effects. */
static void remember(char **cause, const struct line *line)
{
    if (*cause && strcasestr(*cause, "error"))
        return;
    free(*cause);
    *cause = xasprintf("%.*s", line->size < 400 ? (int)line->size : 400, line->text);
}

/* srun may lose a task's own message. It then tells only the exit code, which is ENOENT's number if
 * the program was not found. */
static bool suggests_wrong_path(const struct remote_collection *remote, const char *cause)
{
    const char *code = strstr(cause, "Exited with exit code ");
    return strstr(cause, remote->command.items[0]) ||
           (code && !strcmp(code, "Exited with exit code 2"));
}

static void take_answer(struct remote_collection *remote, struct node *node, const char *problem)
{
    node->state = *problem ? NODE_LOST : NODE_ANSWERED;
    free(node->cause);
    node->cause = *problem ? xstrdup(problem) : NULL;
    remote->answered++;
}

/* NULL unless the line is one JSON object. Anything else is a login banner, or was cut off by its
 * host's end. */
static struct rank_record *parse_line(const struct line *line)
{
    struct error ignored;
    size_t used;
    struct rank_record *record =
        record_parse(line->text, line->size, PART_ALL | PART_OBJECTS, &used, &ignored);
    if (!record)
        return NULL;
    struct line rest = {.text = line->text + used, .size = line->size - used};
    line_skip_blanks(&rest);
    if (!rest.size)
        return record;
    record_destroy(record);
    return NULL;
}

/* One line of a launcher's output. */
struct arrival {
    struct attempt *attempt;
    const char *label;
    struct node *node; /* of the latest record, or NULL */
    bool is_taken;
    struct error *error;
};

static bool take_record(struct rank_record *record, void *context)
{
    struct arrival *arrival = context;
    struct remote_collection *remote = arrival->attempt->remote;
    const char *type = or_empty(record->type);
    const char *host = remote->cluster->slurm_job ? or_empty(record->host) : arrival->label;
    if (!arrival->node || strcmp(arrival->node->name, host) != 0)
        arrival->node = node_named(remote, host);
    struct node *node = arrival->node;
    bool is_from_mpiq = *type;
    if (!strcmp(type, "rank")) {
        struct record_origin origin = {.source = node ? node->name : "another host"};
        arrival->is_taken = merge_add(&remote->merge, record, &origin, arrival->error) ||
                            fail(arrival->error, "%s: %s", origin.source, arrival->error->message);
    } else {
        if (!strcmp(type, "node") && node && node->state == NODE_PENDING)
            take_answer(remote, node, or_empty(record->error));
        record_destroy(record);
    }
    if (is_from_mpiq)
        arrival->attempt->deadline = monotonic_seconds() + remote->collection->choice->node_timeout;
    return arrival->is_taken;
}

static bool take_output(const struct line *line, void *context, struct error *error)
{
    struct arrival arrival = {context, line->label, .is_taken = true, .error = error};
    struct remote_collection *remote = arrival.attempt->remote;
    if (!line_is_pack(line)) {
        struct rank_record *record = parse_line(line);
        return !record || take_record(record, &arrival);
    }
    if (!pack_read(line, take_record, &arrival) && !remote->has_told_of_damage) {
        remote->has_told_of_damage = true;
        collection_warn(remote->collection, "some records were damaged on their way from another "
                                            "host, so their ranks may be unread. Try again");
    }
    return arrival.is_taken;
}

static bool take_message(const struct line *line, void *context, struct error *error)
{
    (void)error;
    struct attempt *attempt = context;
    struct node *node = node_named(attempt->remote, line->label);
    const char *colon = memchr(line->text, ':', line->size);
    if (!node && colon && !strcmp(line->label, "clush")) {
        char *name = xasprintf("%.*s", (int)(colon - line->text), line->text);
        node = node_named(attempt->remote, name);
        free(name);
        if (node)
            node->given_up = true;
    }
    if (!node)
        remember(&attempt->message, line);
    else if (node->state == NODE_PENDING && !(node->given_up && node->cause))
        remember(&node->cause, line);
    return true;
}

static char *joined_names(struct node *const *nodes, size_t count)
{
    struct byte_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        byte_buffer_append(&text, nodes[i]->name, strlen(nodes[i]->name));
        byte_buffer_append(&text, i + 1 < count ? "," : "", 1);
    }
    return text.bytes;
}

static bool attempt_start(struct attempt *attempt, struct error *error)
{
    const struct remote_collection *remote = attempt->remote;
    const struct job_choice *choice = remote->collection->choice;
    const struct cluster_part *part = attempt->nodes[0]->part;
    char *nodeset = attempt->count == remote->part_sizes[part - remote->cluster->parts.items]
                        ? xstrdup(part->nodeset)
                        : joined_names(attempt->nodes, attempt->count);
    word_list words = {0};
    struct host_group group = {nodeset, attempt->count, part->het_group};
    remote->cluster->command(remote->cluster, &group, &remote->command, &words);
    *vector_append(&words) = NULL;
    bool started = tool_start(&attempt->tool, words.items, remote->cluster->run_as, error);
    words_deinit(&words);
    free(nodeset);
    attempt->splitters[TOOL_OUTPUT] = (struct line_splitter){take_output, .context = attempt};
    attempt->splitters[TOOL_MESSAGES] = (struct line_splitter){take_message, .context = attempt};
    attempt->deadline = monotonic_seconds() + choice->interval + choice->node_timeout;
    return started;
}

static bool attempt_runs(const struct attempt *attempt)
{
    return !attempt->timed_out && !tool_has_ended(&attempt->tool);
}

/* Reads from the attempts until each has ended or has been silent for too long. */
static bool follow(struct attempt *attempts, size_t count, struct error *error)
{
    struct pollfd(*watched)[TOOL_STREAMS] = xcalloc(count, sizeof *watched);
    bool good = true;
    for (bool any = true; any && good;) {
        for (size_t i = 0; i < count; i++) {
            for (int stream = 0; stream < TOOL_STREAMS; stream++)
                watched[i][stream] = (struct pollfd){
                    attempt_runs(&attempts[i]) ? attempts[i].tool.streams[stream] : -1, POLLIN, 0};
        }
        show_progress(attempts->remote, false);
        poll(watched[0], count * TOOL_STREAMS, 200);
        any = false;
        for (size_t i = 0; i < count; i++) {
            struct attempt *attempt = &attempts[i];
            for (int stream = 0; stream < TOOL_STREAMS; stream++) {
                char bytes[65536];
                size_t size = watched[i][stream].revents
                                  ? tool_read(&attempt->tool, stream, bytes, sizeof bytes)
                                  : 0;
                good = good && line_splitter_feed(&attempt->splitters[stream], bytes, size, error);
            }
            attempt->timed_out |= attempt_runs(attempt) && monotonic_seconds() > attempt->deadline;
            any |= attempt_runs(attempt);
        }
    }
    free(watched);
    return good;
}

/* Gives up on the hosts that are to blame for their own silence, or on all at the last wave. */
static void attempt_end(struct attempt *attempt, double deadline, bool last)
{
    const struct remote_collection *remote = attempt->remote;
    tool_stop(&attempt->tool, deadline);
    size_t silent = 0;
    for (size_t i = 0; i < attempt->count; i++)
        silent += attempt->nodes[i]->state == NODE_PENDING && !attempt->nodes[i]->given_up;
    bool to_blame =
        attempt->timed_out ? silent == 1 : attempt->count == 1 || !remote->cluster->slurm_job;
    for (size_t i = 0; i < attempt->count; i++) {
        struct node *node = attempt->nodes[i];
        if (node->state != NODE_PENDING || !(to_blame || last || node->given_up))
            continue;
        node->state = NODE_LOST;
        if (attempt->timed_out && !node->given_up) {
            free(node->cause);
            node->cause = xasprintf("timed out after %g s; --node-timeout allows longer",
                                    remote->collection->choice->node_timeout);
        } else if (!node->cause) {
            node->cause = xstrdup(attempt->message ? attempt->message : "mpiq ended early there");
        }
    }
    for (int stream = 0; stream < TOOL_STREAMS; stream++)
        line_splitter_deinit(&attempt->splitters[stream]);
    free(attempt->message);
}

typedef VECTOR_OF(struct attempt) attempt_list;

/* Splits each part's pending hosts into its share of `limit` groups, and at least one. The attempts
 * point into `pending`, which has room for all hosts. */
static attempt_list plan_wave(struct remote_collection *remote, size_t limit, struct node **pending)
{
    attempt_list attempts = {0};
    size_t parts = remote->cluster->parts.count, share = (limit + parts - 1) / parts;
    FOR_EACH_ITEM (part, remote->cluster->parts) {
        size_t count = 0;
        FOR_EACH_ITEM (node, remote->nodes) {
            if (node->state == NODE_PENDING && node->part == part)
                pending[count++] = node;
        }
        size_t groups = count < share ? count : share;
        for (size_t i = 0; i < groups; i++) {
            size_t first = count * i / groups, end = count * (i + 1) / groups;
            *vector_append(&attempts) =
                (struct attempt){.remote = remote, .nodes = pending + first, .count = end - first};
        }
        pending += count;
    }
    return attempts;
}

static bool run_wave(struct remote_collection *remote, int wave, struct error *error)
{
    struct node **pending = xcalloc(remote->nodes.count, sizeof *pending);
    attempt_list planned = plan_wave(remote, wave == 0 ? 1 : GROUP_LIMIT, pending);
    struct attempt *attempts = planned.items;
    size_t started = 0, answered_before = remote->answered;
    while (started < planned.count && attempt_start(&attempts[started], error))
        started++;
    bool good = started == planned.count && (!started || follow(attempts, started, error));

    bool last = wave == WAVE_LIMIT - 1 || (wave > 0 && remote->answered == answered_before);
    double deadline = monotonic_seconds() + 0.5;
    for (size_t i = 0; i < started; i++)
        tool_interrupt(&attempts[i].tool);
    for (size_t i = 0; i < started; i++)
        attempt_end(&attempts[i], deadline, last);
    free(attempts);
    free(pending);
    return good;
}

/* Warns of each lost host, and gives the words for a rank that has no record. */
static void report_losses(const struct remote_collection *remote, struct error *absence)
{
    size_t lost = 0;
    struct error line, names = {0};
    for (size_t i = 0; i < remote->nodes.count; i++) {
        const struct node *node = &remote->nodes.items[i];
        if (node->state != NODE_LOST || ++lost > LOSSES_SHOWN)
            continue;
        fail(&names, "%s%s%s", names.message, lost > 1 ? ", " : "", node->name);
        fail(&line, "cannot read host %s: %s%s", node->name, node->cause,
             suggests_wrong_path(remote, node->cause)
                 ? ". If mpiq has another path there, set MPIQ_REMOTE to it"
                 : "");
        /* Where the job's size is known, its missing ranks are what counts as unread. */
        (remote->merge.size ? collection_warn : collection_lose)(remote->collection, line.message);
    }
    if (lost > LOSSES_SHOWN) {
        fail(&names, "%s and %zu more", names.message, lost - LOSSES_SHOWN);
        fail(&line, "cannot read %zu more hosts", lost - LOSSES_SHOWN);
        collection_warn(remote->collection, line.message);
    }
    if (lost)
        fail(absence, "not on any host that answered; no answer from %s", names.message);
    else
        fail(absence, "not found on %s: it has ended, or runs on another host",
             remote->cluster->description);
}

static void add_placeholders(const struct remote_collection *remote, const char *cause)
{
    for (int rank = 0; rank < remote->merge.size; rank++) {
        if (merge_has(&remote->merge, rank))
            continue;
        struct rank_record *record = record_create();
        record->job = record_text(record, remote->merge.job);
        record->rank = known_number(rank);
        record->size = known_number(remote->merge.size);
        record->error = record_text(record, cause);
        collection_add(remote->collection, record);
    }
}

/* A host that several parts share is asked once, and reads the ranks of them all. */
static void list_nodes(struct remote_collection *remote)
{
    const struct cluster *cluster = remote->cluster;
    remote->part_sizes = xcalloc(cluster->parts.count, sizeof *remote->part_sizes);
    FOR_EACH_ITEM (part, cluster->parts) {
        for (char *rest = part->names, *name; (name = strsep(&rest, " \n"));) {
            if (!*name)
                continue;
            *vector_append(&remote->nodes) = (struct node){.name = name, .part = part};
            remote->part_sizes[part - cluster->parts.items]++;
        }
    }
    struct node *nodes = remote->nodes.items;
    if (!nodes)
        return;
    qsort(nodes, remote->nodes.count, sizeof *nodes, by_name);
    size_t kept = 1;
    for (size_t i = 1; i < remote->nodes.count; i++) {
        if (by_name(&nodes[i], &nodes[kept - 1]) != 0)
            nodes[kept++] = nodes[i];
    }
    remote->nodes.count = kept;
}

bool collect_remotely(struct collection *collection, const struct cluster *cluster,
                      struct error *error)
{
    struct remote_collection remote = {.collection = collection,
                                       .cluster = cluster,
                                       .command = remote_command(collection, cluster),
                                       .merge = {&collection->consumer, .rereads = true},
                                       .shows_progress =
                                           !collection->request->quiet && isatty(STDERR_FILENO)};
    list_nodes(&remote);
    bool good =
        remote.nodes.count > 0 || fail(error, "no host is named by %s", cluster->description);
    for (int wave = 0; good && wave < WAVE_LIMIT; wave++)
        good = run_wave(&remote, wave, error);
    show_progress(&remote, true);

    if (good) {
        struct error absence;
        merge_finish(&remote.merge);
        report_losses(&remote, &absence);
        if (remote.merge.job)
            add_placeholders(&remote, absence.message);
        else if (!collection->totals->unread)
            good = fail_with(error, ERROR_NO_JOB, "found no MPI rank of yours%s on %s",
                             collection->choice->ranks.count ? " among --ranks" : "",
                             cluster->description);
    }
    for (size_t i = 0; i < remote.nodes.count; i++)
        free(remote.nodes.items[i].cause);
    free(remote.nodes.items);
    free(remote.part_sizes);
    merge_deinit(&remote.merge);
    words_deinit(&remote.command);
    return good;
}
