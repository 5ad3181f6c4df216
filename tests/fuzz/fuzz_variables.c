/* libFuzzer target. An input's first line is an expression, which is evaluated in this very
 * process. The rest is both the memory of the variable `fuzzed` and the code of a DWARF location.
 */
#include "debugger_shim/arguments/call_site.h"
#include "debugger_shim/variables/location_machine.h"
#include "debugger_shim/variables/lookup.h"
#include "report/variables.h"
#include "snapshot/variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct opaque_comm *MPI_Comm;

struct fuzzed_node {
    int index, table[2][3];
    enum { RED, GREEN = -4 } colour;
    unsigned low : 3;
    int high : 29;
    bool flag;
    char label[8];
    float narrow;
    long double wide;
    double _Complex wave;
    __extension__ __int128 large;
    union {
        long whole;
        const char *text;
    };
    MPI_Comm comm;
    struct fuzzed_node *next;
    double *field;
};

/* The input gives the first, and the second points to it. */
struct fuzzed_node fuzzed[2];

static enum lack get_input(void *context, enum input input, uint64_t argument, uint64_t *value)
{
    (void)context;
    *value = input == INPUT_BASE_TYPE
                 ? (argument & (TYPE_IS_SIGNED | TYPE_IS_REAL)) | 1U << argument % 4
                 : argument * 0x9e3779b97f4a7c15U;
    return argument % 16 == 15 ? LACK_REGISTER : LACK_NONE;
}

static enum lack load(void *process, uint64_t address, size_t size, uint64_t *value)
{
    struct storage storage = storage_in_memory((uintptr_t)fuzzed + address % sizeof *fuzzed);
    return storage_read_number(process, storage, size, false, value);
}

static void locate(struct process *process, struct bytes code)
{
    struct arena arena = {0};
    struct location_inputs inputs = {get_input, load, process, code.size % 9, code.size % 2};
    struct storage storage = location_evaluate(&arena, code, &inputs);
    char bytes[24];
    for (uint64_t offset = 0; offset < sizeof bytes; offset += 5)
        storage_read(process, storage_at(storage, offset), bytes, sizeof bytes - offset);
    arena_deinit(&arena);
}

/* The third rank differs from the others, so that the report compares their parts. */
static void print(struct names *names, const char *expression, size_t choice)
{
    record_vector records = {0};
    for (int rank = 0; rank < 3; rank++) {
        struct rank_record *record = *vector_append(&records) = record_create();
        record->rank = known_number(rank);
        fuzzed[0].table[1][2] ^= rank == 2;
        record_add_variable(record, names, expression);
    }
    char *text;
    size_t length;
    FILE *out = xopen_memstream(&text, &length);
    report_variables(out, &records, &(struct report_options){.all = choice % 2});
    fclose(out);
    /* A terminal would obey it, so it must have been escaped. */
    if (memchr(text, '\033', length))
        abort();
    free(text);
    record_vector_deinit(&records);
}

/* Any other name costs a search of all the debug information. */
static bool has_only_short_searches(const struct expression *expression)
{
    return !expression ||
           ((expression->kind != EXPRESSION_NAME || !strcmp(expression->name, "fuzzed")) &&
            has_only_short_searches(expression->operand) &&
            has_only_short_searches(expression->first) &&
            has_only_short_searches(expression->last));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct process *process;
    static struct global_index *globals;
    struct error error;
    if (!process) {
        process = process_open_live(file_cache_create(), getpid(), &error);
        globals = global_index_create();
    }
    const uint8_t *end = size ? memchr(data, '\n', size) : NULL;
    if (!process)
        abort();
    if (!end)
        return 0;
    struct bytes rest = {end + 1, data + size - end - 1};
    memset(fuzzed, 0, sizeof fuzzed);
    memcpy(fuzzed, rest.data, rest.size < sizeof *fuzzed ? rest.size : sizeof *fuzzed);
    fuzzed[1] = (struct fuzzed_node){
        .text = (const char *)fuzzed, .next = fuzzed, .field = (double *)fuzzed};
    locate(process, rest);

    struct names names;
    names_init(&names, process, NULL, NULL, globals);
    const char *text = arena_copy(&names.arena, data, end - data);
    if (has_only_short_searches(expression_parse(&names.arena, text, &error)))
        print(&names, text, size);
    names_deinit(&names);
    return 0;
}
