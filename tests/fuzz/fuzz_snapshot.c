/* libFuzzer target: reads a snapshot, and makes every report from it. */
#include "report/stacks.h"
#include "report/variables.h"
#include "report/why.h"
#include "snapshot/file/file.h"
#include "snapshot/query/handle.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* Reports take time linear in the job's size, which a few digits make huge. */
enum { LARGEST_JOB = 2000 };

static void keep_in_rank_order(struct rank_record *record, void *context)
{
    record_vector *records = context;
    if (record->rank.value >= LARGEST_JOB || number_or(record->size, 0) > LARGEST_JOB) {
        record_destroy(record);
        return;
    }
    struct rank_record **place = vector_append(records);
    for (; place > records->items && place[-1]->rank.value > record->rank.value; place--)
        *place = place[-1];
    *place = record;
}

static void diagnose(FILE *out, const record_vector *records, const struct report_options *options)
{
    struct diagnosis *diagnosis = diagnosis_create();
    FOR_EACH_ITEM (record, *records)
        diagnosis_add(diagnosis, *record);
    diagnosis_finish(diagnosis);
    why_print_text(out, diagnosis, options);
    why_print_json(out, diagnosis);
    why_print_dot(out, diagnosis);
    why_print_html(out, diagnosis);
    diagnosis_destroy(diagnosis);
}

static void show_handle(FILE *out, const record_vector *records,
                        const struct report_options *options, size_t choice)
{
    static const struct handle_query queries[] = {
        {MPIDBG_OBJECT_COMM, "MPI_COMM_WORLD", false},
        {MPIDBG_OBJECT_COMM, "3", true},
        {MPIDBG_OBJECT_COMM, "MPI_COMM_NULL", false},
        {MPIDBG_OBJECT_REQUEST, "0x5567e69a4ac0", false},
        {MPIDBG_OBJECT_ERRHANDLER, "MPI_ERRORS_ARE_FATAL", false},
        {MPIDBG_OBJECT_DATATYPE, "MPI_INT", false},
        {MPIDBG_OBJECT_DATATYPE, "particle", false},
        {MPIDBG_OBJECT_WINDOW, "1", true},
    };
    FOR_EACH_ITEM (record, *records) {
        handle_find_saved(*record, &queries[choice % COUNT_OF(queries)]);
        record_keep(*record, 0);
    }
    report_handle(out, records, options);
    report_json(out, records);
}

static void make_reports(const record_vector *records, size_t choice)
{
    struct report_options options = {.all = choice % 2};
    char *text;
    size_t length;
    FILE *out = xopen_memstream(&text, &length);
    diagnose(out, records, &options);
    report_queues(out, records, &options);
    report_comms(out, records, &options);
    report_requests(out, records, &options);
    report_errhandlers(out, records, &options);
    report_objects(out, records, &options);
    report_stacks(out, records, &options);
    report_variables(out, records, &options);
    report_json(out, records);
    show_handle(out, records, &options, choice);
    fclose(out);
    /* A terminal would obey it, so it must have been escaped. */
    if (memchr(text, '\033', length))
        abort();
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[32];
    int fd = memfd_create("snapshot", 0);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    record_vector records = {0};
    struct snapshot_consumer consumer = {
        .deliver = keep_in_rank_order, .context = &records, .parts = PART_ALL | PART_OBJECTS};
    struct error error;
    if (snapshot_read((char *[]){path}, 1, &consumer, &error) && records.count)
        make_reports(&records, size);
    record_vector_deinit(&records);
    close(fd);
    return 0;
}

/* ---- Mutations that leave valid JSON, since changed bytes seldom get past the parser ---- */

struct place {
    json_t *parent, *value;
    const char *key; /* NULL in an array */
    size_t index;
};

typedef VECTOR_OF(struct place) place_list;

static void list_places(json_t *parent, place_list *places)
{
    struct place place = {.parent = parent};
    json_array_foreach (parent, place.index, place.value) {
        *vector_append(places) = place;
        list_places(place.value, places);
    }
    json_object_foreach (parent, place.key, place.value) {
        *vector_append(places) = place;
        list_places(place.value, places);
    }
}

static json_t *odd_value(unsigned *seed)
{
    static const char *const texts[] = {"null",
                                        "true",
                                        "false",
                                        "[]",
                                        "{}",
                                        "[null]",
                                        "[{}]",
                                        "0.5",
                                        "0",
                                        "1",
                                        "2",
                                        "3",
                                        "-1",
                                        "64",
                                        "65536",
                                        "2147483647",
                                        "-2147483648",
                                        "9223372036854775807",
                                        "-9223372036854775808",
                                        "\"\"",
                                        "\"any\"",
                                        "\"null\"",
                                        "\"root\"",
                                        "\"0\"",
                                        "\"7-0\"",
                                        "\"0,0\"",
                                        "\"0-999:2\"",
                                        "\"\\u001b[2J\"",
                                        "\"%n%s\""};
    return json_loads(texts[rand_r(seed) % COUNT_OF(texts)], JSON_DECODE_ANY, NULL);
}

static void change_one_value(json_t *records, unsigned *seed)
{
    place_list places = {0};
    list_places(records, &places);
    if (!places.count)
        return;
    struct place place = places.items[rand_r(seed) % places.count];
    struct place other = places.items[rand_r(seed) % places.count];
    enum { REMOVE, ODD, ALSO_ODD, COPY, ADD, CHANGE_COUNT };
    int change = rand_r(seed) % CHANGE_COUNT;
    /* A member of the same name has a value that makes sense here. */
    for (size_t tries = places.count; change == COPY && place.key && tries; tries--) {
        if (!other.key || strcmp(other.key, place.key) != 0)
            other = places.items[rand_r(seed) % places.count];
    }
    free(places.items);
    if (change == REMOVE && place.key)
        json_object_del(place.parent, place.key);
    else if (change == REMOVE)
        json_array_remove(place.parent, place.index);
    else if (change == ADD && !place.key)
        json_array_append_new(place.parent, json_deep_copy(place.value));
    else if (change == ADD)
        json_object_set_new(place.parent, other.key ? other.key : "", json_deep_copy(other.value));
    else if (place.key)
        json_object_set_new(place.parent, place.key,
                            change == COPY ? json_deep_copy(other.value) : odd_value(seed));
    else
        json_array_set_new(place.parent, place.index,
                           change == COPY ? json_deep_copy(other.value) : odd_value(seed));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    char *text = (char *)data;
    json_t *records = json_array(), *record;
    json_error_t end;
    for (size_t used = 0;
         (record = json_loadb(text + used, size - used, JSON_DISABLE_EOF_CHECK, &end));
         used += end.position)
        json_array_append_new(records, record);
    if (!json_array_size(records) || rand_r(&seed) % 5 == 0) {
        json_decref(records);
        return LLVMFuzzerMutate(data, size, room);
    }
    change_one_value(records, &seed);
    size = 0;
    for (size_t i = 0; i < json_array_size(records); i++) {
        size_t length =
            json_dumpb(json_array_get(records, i), text + size, room - size, JSON_COMPACT);
        if (length >= room - size)
            break;
        size += length;
        text[size++] = '\n';
    }
    json_decref(records);
    return size;
}
