#include "snapshot/file_parser.h"

#include "snapshot/file.h"
#include "snapshot/record.h"
#include "support/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    BATCH_BYTES = 32 << 10,
    BLOCK_BYTES = 256 << 10,
    RING_SIZE = 16,
    THREAD_LIMIT = 3,
};

struct arena {
    VECTOR_OF(char *) blocks; /* each of BLOCK_BYTES, and kept for the next batch */
    VECTOR_OF(void *) large;
    size_t blocks_used;
    size_t left; /* in the newest block */
};

struct batch_line {
    size_t end; /* in the batch's text */
    long number;
};

struct batch {
    struct byte_buffer text;
    VECTOR_OF(struct batch_line) lines;
    VECTOR_OF(struct parsed_line) results;
    json_error_t fault; /* parsing ends at the first */
    struct arena arena;
    bool parsed;
};

/* Batches are numbered from 0, and go round the ring: handed <= claimed <= filled. */
struct parser {
    parsed_line_taker *take;
    void *context;
    unsigned unwanted;
    struct batch ring[RING_SIZE];
    size_t handed, claimed, filled;
    pthread_mutex_t lock;
    pthread_cond_t work_arrived, work_done;
    pthread_t threads[THREAD_LIMIT];
    int thread_count;
    bool closing;
};

/* Set only while this thread parses. Jansson's allocator is otherwise the ordinary one. */
static _Thread_local struct arena *active_arena;

static void *allocate(size_t size)
{
    struct arena *arena = active_arena;
    if (!arena)
        return malloc(size);
    size = (size + 7) & ~(size_t)7;
    if (size > BLOCK_BYTES / 4)
        return *vector_append(&arena->large) = xreallocarray(NULL, size, 1);
    if (size > arena->left) {
        if (arena->blocks_used++ == arena->blocks.count)
            *vector_append(&arena->blocks) = xreallocarray(NULL, BLOCK_BYTES, 1);
        arena->left = BLOCK_BYTES;
    }
    char *memory = arena->blocks.items[arena->blocks_used - 1] + BLOCK_BYTES - arena->left;
    arena->left -= size;
    return memory;
}

static void release(void *memory)
{
    if (!active_arena)
        free(memory);
}

static void arena_empty(struct arena *arena, size_t blocks_to_keep)
{
    while (arena->large.count)
        free(arena->large.items[--arena->large.count]);
    while (arena->blocks.count > blocks_to_keep)
        free(arena->blocks.items[--arena->blocks.count]);
    arena->blocks_used = arena->left = 0;
}

bool record_text_fits(const char *text, size_t size, struct error *error)
{
    if (size <= OBJECT_LIMIT)
        return true;
    size_t objects = 0, values = 0;
    bool in_string = false;
    for (size_t i = 0; i < size && objects <= OBJECT_LIMIT && values <= VALUE_LIMIT; i++) {
        if (text[i] == '"') {
            in_string = !in_string;
        } else if (in_string) {
            i += text[i] == '\\';
        } else {
            objects += text[i] == '{';
            values += text[i] == ',' || text[i] == '[';
        }
    }
    if (objects > OBJECT_LIMIT)
        return fail(error, "the record is past the limit of %d operations and other objects",
                    OBJECT_LIMIT);
    return values <= VALUE_LIMIT ||
           fail(error, "the record is past the limit of %d values", VALUE_LIMIT);
}

/* Files that lack their last newline run together when they are concatenated. */
static bool parse_line(struct batch *batch, struct line line, unsigned unwanted)
{
    for (; line.size; line_skip_blanks(&line)) {
        json_t *value = json_loadb(line.text, line.size, JSON_DISABLE_EOF_CHECK, &batch->fault);
        size_t used = value ? (size_t)batch->fault.position : 0;
        uint64_t digest = (uint64_t)used << 32 | crc32_z(0, (const Bytef *)line.text, used);
        *vector_append(&batch->results) =
            (struct parsed_line){line.number, value, &batch->fault, digest};
        if (!value)
            return false;
        if (unwanted)
            record_keep(value, PART_ALL & ~unwanted);
        line.text += used;
        line.size -= used;
    }
    return true;
}

/* Call with the lock held. */
static void parse_next_batch(struct parser *parser)
{
    struct batch *batch = &parser->ring[parser->claimed++ % RING_SIZE];
    pthread_mutex_unlock(&parser->lock);
    active_arena = &batch->arena;
    for (size_t i = 0, start = 0; i < batch->lines.count; start = batch->lines.items[i++].end) {
        struct line line = {batch->text.bytes + start, batch->lines.items[i].end - start, "",
                            batch->lines.items[i].number};
        if (!parse_line(batch, line, parser->unwanted))
            break;
    }
    active_arena = NULL;
    pthread_mutex_lock(&parser->lock);
    batch->parsed = true;
    pthread_cond_signal(&parser->work_done);
}

static void *help(void *argument)
{
    struct parser *parser = argument;
    pthread_mutex_lock(&parser->lock);
    while (!parser->closing) {
        if (parser->claimed < parser->filled)
            parse_next_batch(parser);
        else
            pthread_cond_wait(&parser->work_arrived, &parser->lock);
    }
    pthread_mutex_unlock(&parser->lock);
    return NULL;
}

/* The caller's thread parses too, so a thread that cannot be started costs only time. */
static void start_helpers(struct parser *parser)
{
    cpu_set_t processors;
    int wanted = sched_getaffinity(0, sizeof processors, &processors) ? THREAD_LIMIT
                                                                      : CPU_COUNT(&processors) - 1;
    while (parser->thread_count < wanted && parser->thread_count < THREAD_LIMIT &&
           pthread_create(&parser->threads[parser->thread_count], NULL, help, parser) == 0)
        parser->thread_count++;
}

static bool hand_back_oldest(struct parser *parser, struct error *error)
{
    struct batch *batch = &parser->ring[parser->handed % RING_SIZE];
    pthread_mutex_lock(&parser->lock);
    while (!batch->parsed) {
        if (parser->claimed < parser->filled)
            parse_next_batch(parser);
        else
            pthread_cond_wait(&parser->work_done, &parser->lock);
    }
    batch->parsed = false;
    pthread_mutex_unlock(&parser->lock);
    parser->handed++;

    bool taken = true;
    for (size_t i = 0; i < batch->results.count && taken; i++)
        taken = parser->take(&batch->results.items[i], parser->context, error);
    batch->text.size = batch->lines.count = batch->results.count = 0;
    if (batch->text.capacity > 32 * BATCH_BYTES) {
        free(batch->text.bytes);
        batch->text = (struct byte_buffer){0};
    }
    arena_empty(&batch->arena, 32);
    return taken;
}

/* Passes the newest batch on, and hands back all but `may_remain` batches. */
static bool submit(struct parser *parser, size_t may_remain, struct error *error)
{
    pthread_mutex_lock(&parser->lock);
    parser->filled++;
    pthread_cond_signal(&parser->work_arrived);
    pthread_mutex_unlock(&parser->lock);
    while (parser->filled - parser->handed > may_remain) {
        if (!hand_back_oldest(parser, error))
            return false;
    }
    return true;
}

bool parser_add(struct parser *parser, const struct line *line, struct error *error)
{
    struct batch *batch = &parser->ring[parser->filled % RING_SIZE];
    byte_buffer_append(&batch->text, line->text, line->size);
    *vector_append(&batch->lines) = (struct batch_line){batch->text.size, line->number};
    if (batch->text.size < BATCH_BYTES)
        return true;
    if (!parser->thread_count && parser->filled - parser->handed == 1)
        start_helpers(parser);
    bool huge = batch->text.size > 32 * BATCH_BYTES;
    return submit(parser, huge ? 0 : RING_SIZE - 1, error);
}

bool parser_flush(struct parser *parser, struct error *error)
{
    return submit(parser, 0, error);
}

struct parser *parser_create(parsed_line_taker *take, void *context, unsigned unwanted)
{
    json_object_seed(0);
    json_set_alloc_funcs(allocate, release);
    struct parser *parser = xcalloc(1, sizeof *parser);
    parser->take = take;
    parser->context = context;
    parser->unwanted = unwanted;
    pthread_mutex_init(&parser->lock, NULL);
    pthread_cond_init(&parser->work_arrived, NULL);
    pthread_cond_init(&parser->work_done, NULL);
    return parser;
}

void parser_destroy(struct parser *parser)
{
    pthread_mutex_lock(&parser->lock);
    parser->closing = true;
    pthread_cond_broadcast(&parser->work_arrived);
    pthread_mutex_unlock(&parser->lock);
    for (int i = 0; i < parser->thread_count; i++)
        pthread_join(parser->threads[i], NULL);
    for (struct batch *batch = parser->ring; batch < parser->ring + RING_SIZE; batch++) {
        arena_empty(&batch->arena, 0);
        free(batch->arena.blocks.items);
        free(batch->arena.large.items);
        free(batch->text.bytes);
        free(batch->lines.items);
        free(batch->results.items);
    }
    free(parser);
}
