#include "collect/fan_out.h"

#include "collect/child.h"
#include "cli/command.h"
#include "snapshot/file/lines.h"
#include "snapshot/file/merge.h"
#include "snapshot/record.h"
#include "support/text.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* One dead host makes srun give up its whole step. So the hosts that have not answered are asked
 * again in groups, which shrink with each round until the dead ones are alone. */
enum { GROUP_LIMIT = 32, ROUND_LIMIT = 5, LOSSES_SHOWN = 10 };

struct node {
    const char *name;
    enum { NODE_AWAITED, NODE_ANSWERED, NODE_LOST } state;
    char *cause;   /* of its loss */
    bool given_up; /* by the launcher */
};

struct fan {
    struct gathering *gathering;
    const struct cluster *cluster;
    word_list remote;
    VECTOR_OF(struct node) nodes; /* sorted by name */
    size_t answered;
    struct merge merge;
    bool shows_progress;
};

/* One run of the launcher. */
struct attempt {
    struct fan *fan;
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

static word_list remote_words(const struct gathering *gathering, const struct cluster *cluster)
{
    const struct job_choice *choice = gathering->choice;
    const struct gather_request *request = gathering->request;
    const char *program = getenv("MPIQ_REMOTE");
    word_list words = {0};
    *vector_append(&words) = program ? xstrdup(program) : realpath("/proc/self/exe", NULL);
    words_add(&words, "snapshot");
    words_add(&words, "--output=-");
    *vector_append(&words) = xasprintf("--node-request=%u,%d,%d", request->parts,
                                       request->two_looks, request->spare_moving);
    *vector_append(&words) = xasprintf("--interval=%g", choice->interval);
    *vector_append(&words) = xasprintf("--rank-timeout=%g", choice->rank_timeout);
    if (cluster->slurm_job)
        *vector_append(&words) = xasprintf("--slurm=%s", cluster->slurm_job);
    if (choice->job)
        *vector_append(&words) = xasprintf("--job=%s", choice->job);
    if (choice->plugin) {
        char *path = strcmp(choice->plugin, "target") ? realpath(choice->plugin, NULL) : NULL;
        *vector_append(&words) = xasprintf("--plugin=%s", path ? path : choice->plugin);
        free(path);
    }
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

static struct node *node_named(const struct fan *fan, const char *name)
{
    struct node key = {.name = name};
    return bsearch(&key, fan->nodes.items, fan->nodes.count, sizeof key, by_name);
}

static void show_progress(const struct fan *fan, bool finished)
{
    if (fan->shows_progress && finished)
        fputs("\r\033[K", stderr);
    else if (fan->shows_progress)
        fprintf(stderr, "\rmpiq: %zu of %zu hosts have answered", fan->answered, fan->nodes.count);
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

static void take_answer(struct fan *fan, struct node *node, const char *problem)
{
    node->state = *problem ? NODE_LOST : NODE_ANSWERED;
    free(node->cause);
    node->cause = *problem ? xstrdup(problem) : NULL;
    fan->answered++;
}

/* Anything that is not JSON is a login banner, or was cut off by its host's end. */
static bool take_output(const struct line *line, void *context, struct error *error)
{
    struct attempt *attempt = context;
    struct fan *fan = attempt->fan;
    json_t *record = json_loadb(line->text, line->size, 0, NULL);
    const char *type = member_text(record, "type");
    struct node *node =
        node_named(fan, fan->cluster->slurm_job ? member_text(record, "host") : line->label);
    struct record_origin origin = {.source = node ? node->name : "another host"};
    bool taken = true;
    if (!strcmp(type, "rank"))
        taken = merge_add(&fan->merge, record, &origin, error) ||
                fail(error, "%s: %s", origin.source, error->message);
    else if (!strcmp(type, "node") && node && node->state == NODE_AWAITED)
        take_answer(fan, node, member_text(record, "error"));
    if (*type)
        attempt->deadline = monotonic_seconds() + fan->gathering->choice->node_timeout;
    json_decref(record);
    return taken;
}

static bool take_message(const struct line *line, void *context, struct error *error)
{
    (void)error;
    struct attempt *attempt = context;
    struct node *node = node_named(attempt->fan, line->label);
    const char *colon = memchr(line->text, ':', line->size);
    if (!node && colon && !strcmp(line->label, "clush")) {
        char *name = xasprintf("%.*s", (int)(colon - line->text), line->text);
        node = node_named(attempt->fan, name);
        free(name);
        if (node)
            node->given_up = true;
    }
    if (!node)
        remember(&attempt->message, line);
    else if (node->state == NODE_AWAITED && !(node->given_up && node->cause))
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
    const struct fan *fan = attempt->fan;
    const struct job_choice *choice = fan->gathering->choice;
    char *nodeset = attempt->count == fan->nodes.count
                        ? xstrdup(fan->cluster->nodeset)
                        : joined_names(attempt->nodes, attempt->count);
    word_list words = {0};
    fan->cluster->command(fan->cluster, nodeset, attempt->count, &fan->remote, &words);
    *vector_append(&words) = NULL;
    bool started = tool_start(&attempt->tool, words.items, error);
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
    for (bool any = true; any;) {
        struct pollfd watched[GROUP_LIMIT][TOOL_STREAMS];
        for (size_t i = 0; i < count; i++) {
            for (int stream = 0; stream < TOOL_STREAMS; stream++)
                watched[i][stream] = (struct pollfd){
                    attempt_runs(&attempts[i]) ? attempts[i].tool.streams[stream] : -1, POLLIN, 0};
        }
        show_progress(attempts->fan, false);
        poll(watched[0], count * TOOL_STREAMS, 200);
        any = false;
        for (size_t i = 0; i < count; i++) {
            struct attempt *attempt = &attempts[i];
            for (int stream = 0; stream < TOOL_STREAMS; stream++) {
                char bytes[65536];
                size_t size = watched[i][stream].revents
                                  ? tool_read(&attempt->tool, stream, bytes, sizeof bytes)
                                  : 0;
                if (!line_splitter_feed(&attempt->splitters[stream], bytes, size, error))
                    return false;
            }
            attempt->timed_out |= attempt_runs(attempt) && monotonic_seconds() > attempt->deadline;
            any |= attempt_runs(attempt);
        }
    }
    return true;
}

/* Gives up on the hosts that are to blame for their own silence, or on all at the last round. */
static void attempt_end(struct attempt *attempt, double deadline, bool last)
{
    const struct fan *fan = attempt->fan;
    tool_stop(&attempt->tool, deadline);
    size_t silent = 0;
    for (size_t i = 0; i < attempt->count; i++)
        silent += attempt->nodes[i]->state == NODE_AWAITED && !attempt->nodes[i]->given_up;
    bool to_blame =
        attempt->timed_out ? silent == 1 : attempt->count == 1 || !fan->cluster->slurm_job;
    for (size_t i = 0; i < attempt->count; i++) {
        struct node *node = attempt->nodes[i];
        if (node->state != NODE_AWAITED || !(to_blame || last || node->given_up))
            continue;
        node->state = NODE_LOST;
        if (attempt->timed_out && !node->given_up) {
            free(node->cause);
            node->cause = xasprintf("timed out after %g s; --node-timeout allows longer",
                                    fan->gathering->choice->node_timeout);
        } else if (!node->cause) {
            node->cause = xstrdup(attempt->message ? attempt->message : "mpiq ended early there");
        }
    }
    for (int stream = 0; stream < TOOL_STREAMS; stream++)
        line_splitter_deinit(&attempt->splitters[stream]);
    free(attempt->message);
}

static bool run_round(struct fan *fan, int round, struct error *error)
{
    struct node **awaited = xcalloc(fan->nodes.count, sizeof *awaited);
    size_t count = 0, started = 0, answered_before = fan->answered;
    for (size_t i = 0; i < fan->nodes.count; i++) {
        if (fan->nodes.items[i].state == NODE_AWAITED)
            awaited[count++] = &fan->nodes.items[i];
    }
    size_t limit = round == 0 ? 1 : GROUP_LIMIT, groups = count < limit ? count : limit;
    struct attempt attempts[GROUP_LIMIT];
    for (; started < groups; started++) {
        size_t first = count * started / groups, end = count * (started + 1) / groups;
        attempts[started] =
            (struct attempt){.fan = fan, .nodes = awaited + first, .count = end - first};
        if (!attempt_start(&attempts[started], error))
            break;
    }
    bool good = started == groups && (!groups || follow(attempts, groups, error));

    bool last = round == ROUND_LIMIT - 1 || (round > 0 && fan->answered == answered_before);
    double deadline = monotonic_seconds() + 0.5;
    for (size_t i = 0; i < started; i++)
        tool_interrupt(&attempts[i].tool);
    for (size_t i = 0; i < started; i++)
        attempt_end(&attempts[i], deadline, last);
    free(awaited);
    return good;
}

/* Warns of each lost host, and gives the words for a rank that has no record. */
static void report_losses(const struct fan *fan, struct error *absence)
{
    size_t lost = 0;
    struct error line, names = {""};
    for (size_t i = 0; i < fan->nodes.count; i++) {
        const struct node *node = &fan->nodes.items[i];
        if (node->state != NODE_LOST || ++lost > LOSSES_SHOWN)
            continue;
        fail(&names, "%s%s%s", names.message, lost > 1 ? ", " : "", node->name);
        fail(&line, "cannot read host %s: %s%s", node->name, node->cause,
             strstr(node->cause, fan->remote.items[0])
                 ? ". If mpiq has another path there, set MPIQ_REMOTE to it"
                 : "");
        /* Where the job's size is known, its missing ranks are what counts as unread. */
        (fan->merge.size ? gathering_warn : gathering_lose)(fan->gathering, line.message);
    }
    if (lost > LOSSES_SHOWN) {
        fail(&names, "%s and %zu more", names.message, lost - LOSSES_SHOWN);
        fail(&line, "cannot read %zu more hosts", lost - LOSSES_SHOWN);
        gathering_warn(fan->gathering, line.message);
    }
    if (lost)
        fail(absence, "not on any host that answered; no answer from %s", names.message);
    else
        fail(absence, "not found on %s: it has ended, or runs on another host",
             fan->cluster->description);
}

static void add_placeholders(const struct fan *fan, const char *cause)
{
    json_t *record = record_create();
    json_object_update_new(record,
                           json_pack("{so si si so}", "job", text_json(fan->merge.job), "rank", 0,
                                     "size", fan->merge.size, "error", text_json(cause)));
    for (int rank = 0; rank < fan->merge.size; rank++) {
        json_integer_set(json_object_get(record, "rank"), rank);
        if (!merge_has(&fan->merge, rank))
            gathering_add(fan->gathering, record);
    }
    json_decref(record);
}

bool fan_out(struct gathering *gathering, const struct cluster *cluster, struct error *error)
{
    struct fan fan = {.gathering = gathering,
                      .cluster = cluster,
                      .remote = remote_words(gathering, cluster),
                      .merge = {&gathering->consumer, .rereads = true},
                      .shows_progress = !gathering->request->quiet && isatty(STDERR_FILENO)};
    for (char *rest = cluster->names, *name; (name = strsep(&rest, " \n"));) {
        if (*name)
            vector_append(&fan.nodes)->name = name;
    }
    bool good = fan.nodes.count > 0;
    if (good)
        qsort(fan.nodes.items, fan.nodes.count, sizeof *fan.nodes.items, by_name);
    else
        fail(error, "no host is named by %s", cluster->description);
    for (int round = 0; good && round < ROUND_LIMIT; round++)
        good = run_round(&fan, round, error);
    show_progress(&fan, true);

    if (good) {
        struct error absence;
        merge_finish(&fan.merge);
        report_losses(&fan, &absence);
        if (fan.merge.job)
            add_placeholders(&fan, absence.message);
        else if (!gathering->totals->unread)
            good =
                fail(error, "found no MPI rank of yours%s on %s",
                     gathering->choice->ranks.count ? " among --ranks" : "", cluster->description);
    }
    for (size_t i = 0; i < fan.nodes.count; i++)
        free(fan.nodes.items[i].cause);
    free(fan.nodes.items);
    merge_deinit(&fan.merge);
    words_deinit(&fan.remote);
    return good;
}
