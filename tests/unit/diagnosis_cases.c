#include "tests/unit/diagnosis_cases.h"

#include "mpihandles_interface.h"
#include "snapshot/record_json.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static enum evidence evidence;
static json_t *records;
static struct diagnosis *latest;
static unsigned handles;
static char answer[256];

json_t *parse(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!value)
        abort();
    return value;
}

void job_end(void)
{
    json_decref(records);
    if (latest)
        diagnosis_destroy(latest);
    records = NULL;
    latest = NULL;
}

void job_begin(enum evidence kind, int size)
{
    static const char *const sees[] = {
        [OPEN_MPI] = "'matching','collective-messages','all-requests'",
        [SAMPLE] = "'matching','calls'",
        [RECORDER] = "'calls'",
        [UCX] = "'queues','collective-messages','all-requests'",
        [UCX_AND_RECORDER] = "'queues','collective-messages','calls'",
        [STACKS] = ""};
    job_end();
    evidence = kind;
    records = json_array();
    for (int rank = 0; rank < size; rank++) {
        json_array_append_new(
            records,
            parse("{'rank':%d,'size':%d,'phase':'initialized','sees':[%s],'calls':[],"
                  "'looks':{'moved':false,'ran':true,'id':'a'},'threads':[{'id':1,'frames':[{'"
                  "function':'main'}]}],"
                  "'communicators':[{'id':'0','name':'MPI_COMM_WORLD','rank':%d,'group':'0-%d','"
                  "sends':[],"
                  "'receives':[],'unexpected':%s,'history':[],'collectives':{'started':0},"
                  "'traffic':{'bits':16,'peers':[]}}]}",
                  rank, size, sees[kind], rank, size - 1, kind == RECORDER ? "null" : "[]"));
        update(record_of(rank), parse("{'host':'n1'}"));
        if (kind == UCX || kind == UCX_AND_RECORDER)
            update(record_of(rank), parse("{'inbound':'drained'}"));
        if (kind == UCX) {
            update(world_of(rank), parse("{'traffic':null,'collectives':null}"));
            update_samples(rank, parse("{'steady':true}"));
        }
        if (kind == RECORDER || kind == UCX_AND_RECORDER)
            update(json_object_get(world_of(rank), "traffic"), parse("{'bits':64}"));
        if (kind == STACKS) {
            update(record_of(rank), parse("{'communicators':null}"));
            update_samples(rank, parse("{'moved':null,'steady':true}"));
        }
    }
}

json_t *record_of(int rank)
{
    return json_array_get(records, rank);
}

static json_t *last_of(json_t *object, const char *key)
{
    json_t *list = json_object_get(object, key);
    return json_array_get(list, json_array_size(list) - 1);
}

json_t *world_of(int rank)
{
    return json_array_get(json_object_get(record_of(rank), "communicators"), 0);
}

static bool lists_calls(void)
{
    return evidence == SAMPLE || evidence == RECORDER || evidence == UCX_AND_RECORDER;
}

json_t *call_of(int rank)
{
    return last_of(record_of(rank), lists_calls() ? "calls" : "threads");
}

void update(json_t *object, json_t *members)
{
    json_object_update(object, members);
    json_decref(members);
}

static json_t *append(json_t *object, const char *key, json_t *item)
{
    json_array_append_new(json_object_get(object, key), item);
    return item;
}

/* Gives the counter's new value. */
static int count(int rank, int peer, const char *counter, int tag)
{
    if (evidence == UCX)
        return (int)++handles;
    json_t *traffic = json_object_get(world_of(rank), "traffic"), *entry = NULL, *item;
    size_t i;
    json_array_foreach (json_object_get(traffic, "peers"), i, item)
        entry = json_integer_value(json_object_get(item, "world_peer")) == peer ? item : entry;
    if (!entry)
        entry = append(traffic, "peers",
                       parse("{'world_peer':%d,'sent':0,'arrived':0,'received':0}", peer));
    int value = (int)json_integer_value(json_object_get(entry, counter)) + 1;
    char key[32];
    snprintf(key, sizeof key, "%s_digest", counter);
    uint64_t digest = strtoull(or_empty(json_string_value(json_object_get(entry, key))), NULL, 16) +
                      mpidbg_tag_digest(tag);
    update(entry, parse("{'%s':%d,'%s':'0x%" PRIx64 "'}", counter, value, key, digest));
    append(world_of(rank), "history",
           parse("{'direction':'%s','world_peer':%d,'tag':%d,'sequence':%d}", counter, peer, tag,
                 value));
    return value;
}

static json_t *post(int rank, const char *list, int peer, int tag)
{
    json_t *operation = parse("{'state':%s,'world_peer':%d,'tag':%d,'request':'0x%x'}",
                              evidence == RECORDER ? "null" : "'pending'", peer, tag, ++handles);
    if (peer == WILDCARD)
        update(operation, parse("{'world_peer':'any'}"));
    if (tag == WILDCARD)
        update(operation, parse("{'tag':'any'}"));
    return append(world_of(rank), list, operation);
}

json_t *post_receive(int rank, int from, int tag)
{
    return post(rank, "receives", from, tag);
}

static void arrive(int rank, int from, int tag, int sequence, bool sender_waits)
{
    if (evidence != RECORDER) {
        count(rank, from, "arrived", tag);
        update(
            post(rank, "unexpected", from, tag),
            parse("{'sequence':%d,'sender_waits':%s}", sequence, sender_waits ? "true" : "false"));
    }
}

json_t *post_send(int rank, int to, int tag, int64_t bytes, bool arrives)
{
    json_t *send = post(rank, "sends", to, tag);
    int sequence = count(rank, to, "sent", tag);
    update(send, parse("{'sequence':%d,'bytes':%" PRId64 "}", sequence, bytes));
    if (arrives)
        arrive(to, rank, tag, sequence, true);
    return send;
}

void sent(int rank, int to, int tag, bool received)
{
    int sequence = count(rank, to, "sent", tag);
    if (received)
        count(to, rank,
              evidence == RECORDER || evidence == UCX_AND_RECORDER ? "received" : "arrived", tag);
    else
        arrive(to, rank, tag, sequence, false);
}

void enter(int rank, const char *name, json_t *first, json_t *second)
{
    json_t *requests =
        json_pack("[O*O*]", json_object_get(first, "request"), json_object_get(second, "request"));
    const char *kind = strcmp(name, "MPI_Waitany") ? "wait-all" : "wait-any";
    json_t *thread = last_of(record_of(rank), "threads"), *call = NULL;
    update(thread, parse("{'mpi_call':{'name':'%s','location':'a.c:1','frame':1},"
                         "'frames':[{'function':'opal_progress'},{'function':'main'}]}",
                         name));
    if (lists_calls())
        call = parse("{'thread':1,'name':'%s','kind':'%s','communicator':'0'}", name, kind);
    else if (second && evidence == OPEN_MPI)
        call = parse("{'kind':'%s'}", kind);
    if (call)
        json_object_set_new(append(record_of(rank), "calls", call), "requests", requests);
    else
        json_object_set_new(thread, "holds", json_pack("{so}", "in_registers", requests));
}

void receive(int rank, int from, int tag)
{
    enter(rank, "MPI_Recv", post_receive(rank, from, tag), NULL);
}

void enter_collective(int rank, const char *name, int sequence, int root, int64_t bytes)
{
    enter(rank, name, NULL, NULL);
    update(call_of(rank), parse("{'kind':'collective','sequence':%d,'root':%d,'bytes':%" PRId64 "}",
                                sequence, root, bytes));
    update(world_of(rank),
           parse("{'collectives':{'started':%d,'name':'%s','root':%d}}", sequence, name, root));
}

void finalize(int rank)
{
    enter(rank, "MPI_Finalize", NULL, NULL);
    update(call_of(rank), parse("{'kind':'finalize'}"));
    update(record_of(rank), parse("{'phase':'finalizing'}"));
}

struct rank_record *typed_record(int rank)
{
    char *text = json_dumps(record_of(rank), JSON_COMPACT);
    struct error error;
    struct rank_record *record = record_parse(text, strlen(text), PART_ALL, NULL, &error);
    if (!record)
        abort();
    free(text);
    return record;
}

static const struct diagnosis *fill(struct diagnosis *diagnosis)
{
    struct diagnosis *earlier = latest;
    latest = diagnosis;
    for (int rank = (int)json_array_size(records); rank-- > 0;) {
        struct rank_record *record = typed_record(rank);
        diagnosis_add(latest, record);
        record_destroy(record);
    }
    diagnosis_finish(latest);
    if (earlier)
        diagnosis_destroy(earlier);
    return latest;
}

const struct diagnosis *diagnose(void)
{
    return fill(diagnosis_create());
}

const struct diagnosis *diagnose_again(void)
{
    return fill(diagnosis_create_after(latest));
}

void begin_cycle(enum evidence kind, int size)
{
    job_begin(kind, size);
    receive(0, 1, 7);
    receive(1, 0, 7);
}

void update_samples(int rank, json_t *members)
{
    update(json_object_get(record_of(rank), "looks"), members);
}

void read_apart(int rank)
{
    update_samples(rank, parse("{'id':'other %d'}", rank));
}

const char *outcome(void)
{
    bool probable = diagnose()->probable.count;
    char *ranks = rank_set_text(probable                   ? &latest->probable
                                : latest->deadlocked.count ? &latest->deadlocked
                                                           : &latest->waiting_for);
    snprintf(answer, sizeof answer, "%s%s%s", probable ? "probable" : verdict_name(latest->verdict),
             *ranks ? " " : "", ranks);
    free(ranks);
    return answer;
}

static const char *kinds(bool only_assumptions)
{
    char *end = answer;
    *end = '\0';
    FOR_EACH_ITEM (finding, latest->findings) {
        if (finding->assumption || !only_assumptions)
            end = stpcpy(stpcpy(end, end == answer ? "" : " "), finding->kind);
    }
    return answer;
}

const char *finding_kinds(void)
{
    return kinds(false);
}

const char *assumption_kinds(void)
{
    return kinds(true);
}

const char *waits_for(int rank)
{
    struct call_summary call = diagnosis_call(latest, rank, 0);
    snprintf(answer, sizeof answer, "%s %s", call.any ? "any" : "all",
             call.waits_for ? call.waits_for : "?");
    free(call.waits_for);
    return answer;
}
