#include "debugger_shim/stacks/python_frames.h"

#include "debugger_shim/process/process_private.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_LIMIT = 4096, FRAME_LIMIT = 256, LINE_TABLE_LIMIT = 1 << 20 };

/* Offsets, as offsetof gives them with CPython's own headers. These are the same in each version.
 */
enum {
    OBJECT_TYPE = 8,
    BYTES_SIZE = 16,
    BYTES_DATA = 32,
    STRING_STATE = 32,
    THREAD_NEXT = 8,
    FRAME_INSTRUCTION = 56,
    CODE_FILE = 112,
    CODE_NAME = 128,
    CODE_LINE_TABLE = 136,
};

static const struct layout {
    int version;
    /* From 3.13 on these two change between patch releases, and are instead where _PyRuntime
     * publishes them. */
    int runtime_interpreters, interpreter_threads;
    int thread_id, thread_frame;
    int cframe_frame; /* -1 if thread_frame leads straight to the frame */
    int frame_code, frame_previous;
    int code_first_line, code_instructions;
    int ascii_data;
} layouts[] = {
    {0x30b, 40, 16, 160, 56, 8, 32, 48, 72, 184, 48},
    {0x30c, 40, 72, 144, 56, 0, 0, 8, 68, 192, 40},
    {0x30d, 40, 72, 160, 72, -1, 0, 8, 68, 200, 40},
};

struct python {
    struct process *process;
    const struct layout *layout;
    uint64_t runtime;
    uint64_t code_type;
};

/* 0 if it cannot be read, which ends every walk. */
static uint64_t word(const struct python *python, uint64_t address)
{
    uint64_t value = 0;
    process_read_word(python->process, address, &value);
    return value;
}

static uint64_t address_in(const struct module *module, const char *name)
{
    const struct symbol *symbol = symbol_named(module->file, name);
    return symbol ? module->bias + symbol->address : 0;
}

static bool find_python(struct python *python)
{
    const struct process *process = python->process;
    for (size_t i = 0; i < process->modules.count && process->facts.pointer_size == 8; i++) {
        const struct module *module = &process->modules.items[i];
        const char *name = basename(module->path);
        if (!module->file ||
            (strncmp(name, "python", 6) != 0 && strncmp(name, "libpython", 9) != 0) ||
            !(python->runtime = address_in(module, "_PyRuntime")))
            continue;
        python->code_type = address_in(module, "PyCode_Type");
        uint64_t version = word(python, address_in(module, "Py_Version")) >> 16;
        for (size_t k = 0; k < COUNT_OF(layouts); k++)
            if (version == (uint64_t)layouts[k].version)
                python->layout = &layouts[k];
    }
    return python->layout != NULL;
}

static uint64_t innermost_frame(const struct python *python, pid_t id)
{
    const struct layout *layout = python->layout;
    uint64_t interpreters = layout->runtime_interpreters, threads = layout->interpreter_threads;
    if (layout->version >= 0x30d) {
        interpreters = word(python, python->runtime + interpreters);
        threads = word(python, python->runtime + threads);
    }
    uint64_t thread = word(python, word(python, python->runtime + interpreters) + threads);
    for (int i = 0; thread && i < THREAD_LIMIT; i++, thread = word(python, thread + THREAD_NEXT)) {
        if (word(python, thread + layout->thread_id) != (uint64_t)id)
            continue;
        uint64_t frame = word(python, thread + layout->thread_frame);
        return layout->cframe_frame < 0 ? frame : word(python, frame + layout->cframe_frame);
    }
    return 0;
}

/* A compact str as UTF-8, or NULL. The caller frees it. */
static char *read_string(const struct python *python, uint64_t string)
{
    enum { KIND_SHIFT = 2, COMPACT = 1 << 5, ASCII = 1 << 6 };
    uint64_t state = word(python, string + STRING_STATE),
             length = word(python, string + BYTES_SIZE);
    size_t width = state >> KIND_SHIFT & 7;
    /* One that is not ASCII has more members before its characters. */
    size_t extra = state & ASCII ? 0 : python->layout->version == 0x30b ? 24 : 16;
    unsigned char units[4 * PATH_MAX];
    if (!(state & COMPACT) || width > 4 || length > PATH_MAX ||
        !process_read(python->process, string + python->layout->ascii_data + extra, units,
                      length * width))
        return NULL;
    char *text = xcalloc(length + 1, 4), *end = text;
    for (size_t i = 0; i < length; i++) {
        uint32_t code = decode_unsigned(units + i * width, width, false);
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
        while (more--)
            *end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    return text;
}

/* Each entry of a location table begins with the byte 1KKKKLLL: its kind, and how many
 * instructions it covers, less one. No other byte has its top bit set. 0 if there is no line. */
static int64_t find_line(struct bytes table, int64_t line, uint64_t instruction)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LINE = 15 };
    for (size_t at = 0; at < table.size; at++) {
        if (!(table.data[at] & 0x80))
            continue;
        unsigned kind = table.data[at] >> 3 & 15, covered = (table.data[at] & 7) + 1;
        if (kind == NO_COLUMNS || kind == LONG_FORM) {
            int64_t change = 0; /* six bits a byte, with the sign lowest */
            for (int i = 0; i < 5 && at + 1 + i < table.size; i++) {
                change |= (int64_t)(table.data[at + 1 + i] & 63) << 6 * i;
                if (!(table.data[at + 1 + i] & 64))
                    break;
            }
            line += change & 1 ? -(change >> 1) : change >> 1;
        } else if (kind >= ONE_LINE && kind < NO_COLUMNS) {
            line += kind - ONE_LINE;
        }
        if (instruction < covered)
            return kind == NO_LINE ? 0 : line;
        instruction -= covered;
    }
    return 0;
}

static int64_t line_of(const struct python *python, uint64_t frame, uint64_t code)
{
    uint64_t table = word(python, code + CODE_LINE_TABLE), size = word(python, table + BYTES_SIZE);
    uint64_t offset =
        word(python, frame + FRAME_INSTRUCTION) - code - python->layout->code_instructions;
    int32_t first_line = (int32_t)word(python, code + python->layout->code_first_line);
    if (size > LINE_TABLE_LIMIT)
        return 0;
    unsigned char *entries = xcalloc(size + 1, 1);
    int64_t line = process_read(python->process, table + BYTES_DATA, entries, size)
                       ? find_line((struct bytes){entries, size}, first_line, offset / 2)
                       : 0;
    free(entries);
    return line;
}

python_frames python_frames_read(struct process *process, pid_t thread)
{
    python_frames frames = {0};
    struct python python = {.process = process};
    uint64_t frame = find_python(&python) ? innermost_frame(&python, thread) : 0;
    for (int i = 0; frame && i < FRAME_LIMIT; i++) {
        uint64_t code = word(&python, frame + python.layout->frame_code);
        bool is_code = word(&python, code + OBJECT_TYPE) == python.code_type;
        char *file = is_code ? read_string(&python, word(&python, code + CODE_FILE)) : NULL;
        /* "<shim>" marks where C called Python. */
        if (file && strcmp(file, "<shim>") != 0 && !strstr(file, "-packages/mpi4py/")) {
            long long line = line_of(&python, frame, code);
            *vector_append(&frames) =
                (struct source_frame){read_string(&python, word(&python, code + CODE_NAME)),
                                      line > 0 ? xasprintf("%s:%lld", basename(file), line) : NULL};
        }
        free(file);
        frame = word(&python, frame + python.layout->frame_previous);
    }
    return frames;
}

void python_frames_deinit(python_frames *frames)
{
    for (size_t i = 0; i < frames->count; i++) {
        free(frames->items[i].function);
        free(frames->items[i].location);
    }
    free(frames->items);
}
