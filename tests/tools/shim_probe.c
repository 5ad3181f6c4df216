/* Shows the tests what debugger_shim sees of any process, MPI or not.
 *
 *   shim_probe [-e EXECUTABLE] [-s SYSROOT] PID|CORE QUESTION...
 *
 * Prints a line of JSON for each question, then one with the process's facts. */
#include "debugger_shim/process/adapter.h"
#include "snapshot/record_json.h"
#include "snapshot/threads.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void end_line(struct json_writer *out)
{
    json_writer_destroy(out);
    putchar('\n');
    fflush(stdout);
}

static void read_variable(struct json_writer *out, struct process *process, const char *name)
{
    uint64_t address, size;
    char bytes[65] = "";
    if (!process_find_symbol(process, name, &address, &size) || size >= sizeof bytes ||
        !process_read(process, address, bytes, size))
        json_write_null(out, NULL);
    else if (size != 4)
        json_write_text(out, NULL, bytes);
    else
        json_write_integer(out, NULL,
                           decode_unsigned(bytes, size, process_facts(process)->big_endian));
}

/* "NAME" gives the size, and "NAME.MEMBER" the offset. */
static void measure_type(struct json_writer *out, struct process *process, char *name)
{
    const struct type *type = process_find_type(process, strsep(&name, "."));
    if (type)
        json_write_integer(out, NULL, name ? type_member_offset(type, name) : type_size(type));
    else
        json_write_null(out, NULL);
}

static void describe_function(struct json_writer *out, struct process *process, const char *name)
{
    struct debuggee debuggee = process_as_debuggee(process);
    struct code_place place = {0};
    uint64_t address;
    if (debuggee.calls->find_function(debuggee.context, name, &address))
        debuggee.calls->describe_code(debuggee.context, address, &place);
    json_begin_array(out, NULL);
    json_write_text(out, NULL, place.function);
    json_write_text(out, NULL, place.location);
    json_end_array(out);
}

/* Writes the `threads` of a record that has no later member. */
static void write_threads(struct json_writer *out, struct process *process)
{
    struct rank_record *record = record_create();
    struct stacks *stacks = stacks_capture(process);
    record_add_threads(record, process, stacks);
    stacks_destroy(stacks);

    char *text;
    size_t length;
    FILE *stream = xopen_memstream(&text, &length);
    record_print(stream, record);
    fclose(stream);
    *strrchr(text, '}') = '\0';
    json_write_source(out, NULL, strchr(text, '['));
    free(text);
    record_destroy(record);
}

static void answer(struct json_writer *out, struct process *process, const char *question,
                   char *about)
{
    struct error error;
    uint64_t address;
    if (!strcmp(question, "address") && process_find_symbol(process, about, &address, NULL)) {
        json_write_integer(out, NULL, address);
    } else if (!strcmp(question, "read")) {
        read_variable(out, process, about);
    } else if (!strcmp(question, "type")) {
        measure_type(out, process, about);
    } else if (!strcmp(question, "function")) {
        describe_function(out, process, about);
    } else if (!strcmp(question, "getenv")) {
        char *value = process_getenv(process, about);
        json_write_text(out, NULL, value);
        free(value);
    } else if (!strcmp(question, "stop")) {
        if (process_stop(process, &error))
            json_write_bool(out, NULL, true);
        else
            json_write_text(out, NULL, error.message);
    } else if (!strcmp(question, "resume")) {
        process_resume(process);
        json_write_bool(out, NULL, true);
    } else if (!strcmp(question, "wait")) { /* for a line or the end of standard input */
        json_write_bool(out, NULL, getchar() != EOF);
    } else if (!strcmp(question, "threads")) {
        write_threads(out, process);
    } else {
        json_write_null(out, NULL);
    }
}

static void write_facts(struct json_writer *out, struct process *process)
{
    const struct process_facts *facts = process_facts(process);
    json_write_integer(out, "pid", facts->pid);
    json_write_text(out, "program", facts->program);
    json_write_bool(out, "was_stopped", facts->was_stopped);
    json_begin_array(out, "warnings");
    FOR_EACH_ITEM (warning, facts->warnings)
        json_write_text(out, NULL, *warning);
    json_end_array(out);
    json_begin_array(out, "modules");
    for (size_t i = 0; process_module_path(process, i); i++)
        json_write_text(out, NULL, process_module_path(process, i));
    json_end_array(out);
}

int main(int argc, char **argv)
{
    struct core_paths paths = {0};
    for (int option; (option = getopt(argc, argv, "e:s:")) != -1;)
        *(option == 'e' ? &paths.executable : &paths.sysroot) = optarg;
    paths.core = argv[optind];
    if (!paths.core)
        return 2;

    struct error error;
    struct file_cache *cache = file_cache_create();
    pid_t pid = strtol(paths.core, NULL, 10);
    struct process *process =
        pid ? process_open_live(cache, pid, &error) : process_open_core(cache, &paths, &error);
    for (int i = optind + 1; process && i < argc; i++) {
        char *about = argv[i];
        const char *question = strsep(&about, "=");
        struct json_writer *out = json_writer_create(stdout);
        answer(out, process, question, about ? about : "");
        end_line(out);
    }
    struct json_writer *out = json_writer_create(stdout);
    json_begin_object(out, NULL);
    if (process)
        write_facts(out, process);
    else
        json_write_text(out, "error", error.message);
    json_end_object(out);
    end_line(out);
    process_close(process);
    file_cache_destroy(cache);
    return 0;
}
