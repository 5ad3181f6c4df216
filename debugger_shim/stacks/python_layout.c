#include "debugger_shim/stacks/python_layout.h"

#include "debugger_shim/process/process_private.h"

#include <string.h>

enum { OLDEST = 9, FIRST_TO_PUBLISH = 13, NEWEST = 14 };

#define OBJECTS                                                                                    \
    .object_type = 8, .bytes_size = 16, .bytes_data = 32, .string_length = 16, .string_state = 32

/* As offsetof gives them with CPython's own headers. */
/* clang-format off */
static const struct python_layout unpublished[] = {
    {.minor = 9, .runtime_interpreters = 32, .interpreter_threads = 8,
     .thread_next = 8, .thread_frame = 24, .thread_pthread = 176,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 104,
     .code_file = 104, .code_name = 112, .code_first_line = 40, .code_line_table = 120,
     .ascii_data = 48, OBJECTS},
    {.minor = 10, .runtime_interpreters = 32, .interpreter_threads = 8,
     .thread_next = 8, .thread_frame = 24, .thread_pthread = 176,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
     .code_file = 104, .code_name = 112, .code_first_line = 40, .code_line_table = 120,
     .ascii_data = 48, OBJECTS},
    {.minor = 11, .runtime_interpreters = 40, .interpreter_threads = 16,
     .thread_next = 8, .thread_frame = 56, .thread_pthread = 152, .thread_id = 160,
     .cframe_frame = 8, .frame_previous = 48, .frame_code = 32, .frame_instruction = 56,
     .code_file = 112, .code_name = 128, .code_first_line = 72, .code_line_table = 136,
     .code_instructions = 184, .ascii_data = 48, OBJECTS},
    {.minor = 12, .runtime_interpreters = 40, .interpreter_threads = 72,
     .thread_next = 8, .thread_frame = 56, .thread_pthread = 136, .thread_id = 144,
     .cframe_frame = 0, .frame_previous = 8, .frame_code = 0, .frame_instruction = 56,
     .code_file = 112, .code_name = 128, .code_first_line = 68, .code_line_table = 136,
     .code_instructions = 192, .ascii_data = 40, OBJECTS},
};
/* clang-format on */

/* From 3.13 on, _PyRuntime begins with a _Py_DebugOffsets, whose own layout is fixed within a minor
 * release. These say where in it each offset stands, in 3.13 and in 3.14; 0 if nowhere. */
#define PUBLISHED(member, ...)                                                                     \
    {                                                                                              \
        offsetof(struct python_layout, member),                                                    \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
static const struct {
    size_t member;
    uint16_t at[NEWEST - FIRST_TO_PUBLISH + 1];
} published[] = {
    PUBLISHED(runtime_interpreters, 40, 40), PUBLISHED(interpreter_next, 64, 64),
    PUBLISHED(interpreter_threads, 72, 72),  PUBLISHED(thread_next, 168, 192),
    PUBLISHED(thread_frame, 184, 208),       PUBLISHED(thread_pthread, 192, 216),
    PUBLISHED(thread_id, 200, 224),          PUBLISHED(frame_previous, 232, 256),
    PUBLISHED(frame_code, 240, 264),         PUBLISHED(frame_instruction, 248, 272),
    PUBLISHED(frame_copy_index, 0, 304),     PUBLISHED(code_file, 280, 320),
    PUBLISHED(code_name, 296, 336),          PUBLISHED(code_line_table, 304, 344),
    PUBLISHED(code_first_line, 312, 352),    PUBLISHED(code_instructions, 344, 384),
    PUBLISHED(code_copies, 0, 392),          PUBLISHED(object_type, 360, 408),
    PUBLISHED(bytes_size, 520, 600),         PUBLISHED(bytes_data, 528, 608),
    PUBLISHED(string_state, 544, 624),       PUBLISHED(string_length, 552, 632),
    PUBLISHED(ascii_data, 560, 640),
};

static bool read_published(struct process *process, uint64_t runtime, struct python_layout *layout)
{
    enum { FREE_THREADED = 2 };
    uint64_t words[96];
    if (!process_read(process, runtime, words, sizeof words) || memcmp(words, "xdebugpy", 8) != 0)
        return false;
    layout->free_threaded = words[FREE_THREADED];
    for (size_t i = 0; i < COUNT_OF(published); i++) {
        size_t at = published[i].at[layout->minor - FIRST_TO_PUBLISH];
        if (at)
            memcpy((char *)layout + published[i].member, &words[at / 8], sizeof *words);
    }
    return true;
}

/* 0 if unknown. Before 3.11 no variable has the version, but each release added functions. */
static int minor_version(struct process *process, const struct module *module)
{
    const struct symbol *symbol = symbol_named(module->file, "Py_Version");
    uint64_t version = 0;
    if (!symbol)
        return symbol_named(module->file, "Py_NewRef")                ? 10
               : symbol_named(module->file, "PyThreadState_GetFrame") ? 9
                                                                      : 0;
    process_read_word(process, module->bias + symbol->address, &version);
    return version >> 24 == 3 ? (int)(version >> 16 & 0xff) : 0;
}

bool python_layout_find(struct process *process, const struct module *module, uint64_t runtime,
                        struct python_layout *layout)
{
    *layout = (struct python_layout){.minor = minor_version(process, module)};
    if (layout->minor < OLDEST || layout->minor > NEWEST || process->facts.pointer_size != 8)
        return false;
    if (layout->minor >= FIRST_TO_PUBLISH)
        return read_published(process, runtime, layout);
    *layout = unpublished[layout->minor - OLDEST];
    return true;
}
