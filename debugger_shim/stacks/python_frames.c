#include "debugger_shim/stacks/python_frames.h"

#include "debugger_shim/process/process_private.h"
#include "debugger_shim/stacks/python_layout.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { INTERPRETER_LIMIT = 64, THREAD_LIMIT = 4096, FRAME_LIMIT = 256, LINE_TABLE_LIMIT = 1 << 20 };

struct python {
    struct process *process;
    struct python_layout layout;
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

static int32_t integer(const struct python *python, uint64_t address)
{
    int32_t value = 0;
    process_read(python->process, address, &value, sizeof value);
    return value;
}

static uint64_t address_in(const struct module *module, const char *name)
{
    const struct symbol *symbol = symbol_named(module->file, name);
    return symbol ? module->bias + symbol->address : 0;
}

bool module_is_python(const struct module *module)
{
    const char *name = module && module->file ? basename(module->path) : "";
    if (!strncmp(name, "python", 6))
        return module->order == 0;
    return !strncmp(name, "libpython", 9) && address_in(module, "_PyRuntime");
}

static bool find_python(struct python *python)
{
    FOR_EACH_ITEM (module, python->process->modules) {
        if (!module->file || (module->order != 0 && !module_is_python(module)))
            continue;
        python->runtime = address_in(module, "_PyRuntime");
        python->code_type = address_in(module, "PyCode_Type");
        if (python->runtime &&
            python_layout_find(python->process, module, python->runtime, &python->layout))
            return true;
    }
    return false;
}

/* The kernel's id does not fit in another pid namespace, and the pthread_t may be unknown. */
static bool is_state_of(const struct python *python, uint64_t state, pid_t id, uint64_t pthread)
{
    const struct python_layout *layout = &python->layout;
    return (pthread && word(python, state + layout->thread_pthread) == pthread) ||
           (layout->thread_id && word(python, state + layout->thread_id) == (uint64_t)id);
}

static uint64_t innermost_frame(const struct python *python, pid_t id, uint64_t pthread)
{
    const struct python_layout *layout = &python->layout;
    uint64_t interpreter = word(python, python->runtime + layout->runtime_interpreters);
    for (int i = 0, threads = 0; interpreter && i < INTERPRETER_LIMIT; i++) {
        for (uint64_t state = word(python, interpreter + layout->interpreter_threads);
             state && threads++ < THREAD_LIMIT; state = word(python, state + layout->thread_next)) {
            if (!is_state_of(python, state, id, pthread))
                continue;
            uint64_t frame = word(python, state + layout->thread_frame);
            if (layout->minor == 11 || layout->minor == 12)
                frame = word(python, frame + layout->cframe_frame);
            if (frame)
                return frame;
        }
        interpreter = word(python, interpreter + layout->interpreter_next);
    }
    return 0;
}

/* A compact str as UTF-8, or NULL. The caller frees it. */
static char *read_string(const struct python *python, uint64_t string)
{
    enum { WIDTH = 7, COMPACT = 1 << 3, ASCII = 1 << 4 };
    const struct python_layout *layout = &python->layout;
    int interned_bits = layout->free_threaded && layout->minor >= 14 ? 8 : 2;
    uint64_t state = word(python, string + layout->string_state) >> interned_bits,
             length = word(python, string + layout->string_length);
    size_t width = state & WIDTH;
    /* One that is not ASCII has more members before its characters. */
    size_t extra = state & ASCII ? 0 : layout->minor <= 11 ? 24 : 16;
    unsigned char units[4 * PATH_MAX];
    if (!(state & COMPACT) || width > 4 || length > PATH_MAX ||
        !process_read(python->process, string + layout->ascii_data + extra, units, length * width))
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

/* Each entry is two bytes: the bytes of code until the line changes, and by how much it does. */
static int64_t line_in_3_9(struct bytes table, int64_t line, uint64_t offset)
{
    for (size_t at = 0; at + 1 < table.size && table.data[at] <= offset; at += 2) {
        offset -= table.data[at];
        line += (int8_t)table.data[at + 1];
    }
    return line;
}

/* Each entry is two bytes: the bytes of code that it covers, and how their line differs from the
 * one before. 0 if there is no line. */
static int64_t line_in_3_10(struct bytes table, int64_t line, uint64_t offset)
{
    for (size_t at = 0; at + 1 < table.size; at += 2) {
        bool has_line = (int8_t)table.data[at + 1] != INT8_MIN;
        line += has_line ? (int8_t)table.data[at + 1] : 0;
        if (offset < table.data[at])
            return has_line ? line : 0;
        offset -= table.data[at];
    }
    return 0;
}

/* Each entry of a location table begins with the byte 1KKKKLLL: its kind, and how many
 * instructions it covers, less one. No other byte has its top bit set. 0 if there is no line. */
static int64_t line_in_3_11(struct bytes table, int64_t line, uint64_t instruction)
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

/* How many bytes into its function's instructions a frame is. */
static uint64_t instruction_offset(const struct python *python, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = &python->layout;
    if (layout->minor <= 10) {
        int64_t last = integer(python, frame + layout->frame_instruction);
        return last < 0 ? 0 : layout->minor == 9 ? last : 2 * last;
    }
    uint64_t first = code + layout->code_instructions;
    if (layout->free_threaded && layout->code_copies) {
        /* The copies follow their count. */
        uint64_t index = (uint32_t)integer(python, frame + layout->frame_copy_index);
        first = word(python, word(python, code + layout->code_copies) + 8 * (index + 1));
    }
    return word(python, frame + layout->frame_instruction) - first;
}

static int64_t line_of(const struct python *python, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = &python->layout;
    uint64_t object = word(python, code + layout->code_line_table);
    uint64_t size = word(python, object + layout->bytes_size);
    uint64_t offset = instruction_offset(python, frame, code);
    int64_t first = integer(python, code + layout->code_first_line), line = 0;
    if (size > LINE_TABLE_LIMIT)
        return 0;
    unsigned char *entries = xcalloc(size + 1, 1);
    struct bytes table = {entries, size};
    if (process_read(python->process, object + layout->bytes_data, entries, size))
        line = layout->minor == 9    ? line_in_3_9(table, first, offset)
               : layout->minor == 10 ? line_in_3_10(table, first, offset)
                                     : line_in_3_11(table, first, offset / 2);
    free(entries);
    return line;
}

/* "<shim>" marks where C called Python, and "__init__" where the interpreter called a constructor.
 * Python's own tracebacks leave out the import machinery too. */
static bool is_hidden(const char *file)
{
    return !strcmp(file, "<shim>") || !strcmp(file, "__init__") ||
           !strncmp(file, "<frozen importlib.", strlen("<frozen importlib.")) ||
           strstr(file, "-packages/mpi4py/");
}

python_frames python_frames_read(struct process *process, pid_t thread, uint64_t pthread)
{
    enum { REFERENCE_TAGS = 3 };
    python_frames frames = {0};
    struct python python = {.process = process};
    const struct python_layout *layout = &python.layout;
    uint64_t frame = find_python(&python) ? innermost_frame(&python, thread, pthread) : 0;
    for (int i = 0; frame && i < FRAME_LIMIT; i++) {
        uint64_t code = word(&python, frame + layout->frame_code) & ~(uint64_t)REFERENCE_TAGS;
        bool is_code = word(&python, code + layout->object_type) == python.code_type;
        char *file = is_code ? read_string(&python, word(&python, code + layout->code_file)) : NULL;
        if (file && !is_hidden(file)) {
            long long line = line_of(&python, frame, code);
            *vector_append(&frames) = (struct source_frame){
                .function = read_string(&python, word(&python, code + layout->code_name)),
                .location = line > 0 ? xasprintf("%s:%lld", basename(file), line) : NULL,
                .path = xstrdup(file)};
        }
        free(file);
        frame = word(&python, frame + layout->frame_previous);
    }
    return frames;
}

void python_frames_deinit(python_frames *frames)
{
    FOR_EACH_ITEM (frame, *frames)
        source_frame_deinit(frame);
    free(frames->items);
}
