/* Shows the tests what debugger_shim sees of any process, MPI or not.
 *
 *   shim_probe [-e EXECUTABLE] [-s SYSROOT] PID|CORE QUESTION...
 *
 * Prints a line of JSON for each question, then one with the process's facts. */
#include "debugger_shim/process/adapter.h"
#include "snapshot/threads.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_answer(json_t *answer)
{
    json_dumpf(answer, stdout, JSON_ENCODE_ANY);
    json_decref(answer);
    putchar('\n');
    fflush(stdout);
}

static json_t *read_variable(struct process *process, const char *name)
{
    uint64_t address, size;
    unsigned char bytes[64];
    if (!process_find_symbol(process, name, &address, &size) || size > sizeof bytes ||
        !process_read(process, address, bytes, size))
        return json_null();
    if (size != 4)
        return text_json_bounded((char *)bytes, size);
    return json_integer(decode_unsigned(bytes, size, process_facts(process)->big_endian));
}

/* "NAME" gives the size, and "NAME.MEMBER" the offset. */
static json_t *measure_type(struct process *process, char *name)
{
    const struct type *type = process_find_type(process, strsep(&name, "."));
    if (!type)
        return json_null();
    return json_integer(name ? type_member_offset(type, name) : type_size(type));
}

static json_t *describe_function(struct process *process, const char *name)
{
    struct debuggee debuggee = process_as_debuggee(process);
    struct code_place place = {0};
    uint64_t address;
    if (debuggee.calls->find_function(debuggee.context, name, &address))
        debuggee.calls->describe_code(debuggee.context, address, &place);
    return json_pack("[ss]", place.function, place.location);
}

static json_t *answer(struct process *process, const char *question, char *about)
{
    struct error error;
    uint64_t address;
    if (!strcmp(question, "address"))
        return process_find_symbol(process, about, &address, NULL) ? json_integer(address)
                                                                   : json_null();
    if (!strcmp(question, "read"))
        return read_variable(process, about);
    if (!strcmp(question, "type"))
        return measure_type(process, about);
    if (!strcmp(question, "function"))
        return describe_function(process, about);
    if (!strcmp(question, "getenv")) {
        char *value = process_getenv(process, about);
        json_t *text = value ? text_json(value) : json_null();
        free(value);
        return text;
    }
    if (!strcmp(question, "stop"))
        return process_stop(process, &error) ? json_true() : text_json(error.message);
    if (!strcmp(question, "resume")) {
        process_resume(process);
        return json_true();
    }
    if (!strcmp(question, "wait")) /* for a line or the end of standard input */
        return json_boolean(getchar() != EOF);
    if (!strcmp(question, "threads")) {
        struct stacks *stacks = stacks_capture(process);
        json_t *threads = threads_to_json(process, stacks, NULL);
        stacks_destroy(stacks);
        return threads;
    }
    return json_null();
}

static json_t *facts_json(struct process *process)
{
    const struct process_facts *facts = process_facts(process);
    json_t *warnings = json_array(), *modules = json_array();
    for (size_t i = 0; i < facts->warnings.count; i++)
        json_array_append_new(warnings, text_json(facts->warnings.items[i]));
    for (size_t i = 0; process_module_path(process, i); i++)
        json_array_append_new(modules, text_json(process_module_path(process, i)));
    return json_pack("{si so sb so so}", "pid", facts->pid, "program", text_json(facts->program),
                     "was_stopped", facts->was_stopped, "warnings", warnings, "modules", modules);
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
        print_answer(answer(process, question, about ? about : ""));
    }
    print_answer(process ? facts_json(process)
                         : json_pack("{so}", "error", text_json(error.message)));
    process_close(process);
    file_cache_destroy(cache);
    return 0;
}
