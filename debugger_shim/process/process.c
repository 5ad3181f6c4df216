#include "debugger_shim/process/process_private.h"
#include "support/work_steps.h"

#include "debugger_shim/elf/symbols.h"

#include <stdlib.h>
#include <string.h>

void process_close(struct process *process)
{
    if (!process)
        return;
    process_resume(process);
    if (process->operations->close)
        process->operations->close(process);
    for (size_t i = 0; i < process->modules.count; i++)
        free(process->modules.items[i].path);
    for (size_t i = 0; i < process->facts.warnings.count; i++)
        free(process->facts.warnings.items[i]);
    free(process->modules.items);
    free(process->threads.items);
    free(process->facts.warnings.items);
    free(process->facts.program);
    free(process);
}

bool process_stop(struct process *process, struct error *error)
{
    enum work_step outer = work_step_begin(STEP_STOPPING, NULL);
    bool stopped = !process->operations->stop || process->operations->stop(process, error);
    work_step_end(outer);
    return stopped;
}

void process_resume(struct process *process)
{
    if (process->operations->resume)
        process->operations->resume(process);
}

const struct process_facts *process_facts(const struct process *process)
{
    return &process->facts;
}

void process_warn(struct process *process, char *message)
{
    for (size_t i = 0; i < process->facts.warnings.count; i++) {
        if (!strcmp(process->facts.warnings.items[i], message)) {
            free(message);
            return;
        }
    }
    *vector_append(&process->facts.warnings) = message;
}

bool process_read(struct process *process, uint64_t address, void *buffer, size_t size)
{
    return size == 0 ||
           (address + size > address && process->operations->read(process, address, buffer, size));
}

bool process_read_word(struct process *process, uint64_t address, uint64_t *word)
{
    unsigned char bytes[sizeof *word];
    if (!process_read(process, address, bytes, process->facts.pointer_size))
        return false;
    *word = decode_unsigned(bytes, process->facts.pointer_size, process->facts.big_endian);
    return true;
}

bool process_read_string(struct process *process, uint64_t address, char *buffer, size_t size)
{
    enum { PIECE = 256 }; /* divides a page, as the next page may not be mapped */
    for (size_t done = 0, piece; done < size; done += piece) {
        piece = PIECE - (address + done) % PIECE;
        piece = piece < size - done ? piece : size - done;
        if (!process_read(process, address + done, buffer + done, piece))
            return false;
        if (memchr(buffer + done, 0, piece))
            return true;
    }
    return false;
}

char *process_getenv(struct process *process, const char *name)
{
    size_t size = 0, length = strlen(name);
    char *strings = process->operations->read_environment(process, &size);
    /* In a core the arguments come first, and may look like variables: take the last match. */
    const char *found = NULL, *entry;
    for (size_t at = 0; (entry = bytes_string((struct bytes){(void *)strings, size}, at));
         at += strlen(entry) + 1)
        if (!strncmp(entry, name, length) && entry[length] == '=')
            found = entry + length + 1;
    char *value = found ? xstrdup(found) : NULL;
    free(strings);
    return value;
}

const char *process_module_path(const struct process *process, size_t index)
{
    return index < process->modules.count ? process->modules.items[index].path : NULL;
}

bool process_find_symbol(struct process *process, const char *name, uint64_t *address,
                         uint64_t *size)
{
    const struct symbol *best = NULL;
    for (size_t i = 0; i < process->modules.count && !(best && best->is_global); i++) {
        const struct module *module = &process->modules.items[i];
        const struct symbol *symbol = module->file ? symbol_named(module->file, name) : NULL;
        if (symbol && (!best || symbol->is_global)) {
            best = symbol;
            *address = module->bias + symbol->address;
        }
    }
    if (best && size)
        *size = best->size;
    return best != NULL;
}
