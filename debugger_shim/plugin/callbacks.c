/* The three callback tables, served from a debuggee. */
#include "debugger_shim/plugin/plugin.h"

#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

struct plugin_usage plugin_usage;

/* The type callbacks are given no image, so a type remembers its debuggee. */
struct mqs_type_ {
    const struct debuggee *debuggee;
    void *type;
    mqs_type *next;
};

static void *allocate(size_t size)
{
    /* Some plugins fill only part of what they allocate, and read the rest. */
    void *memory = calloc(1, size ? size : 1);
    plugin_usage.allocations += memory != NULL;
    return memory;
}

static void release(void *memory)
{
    plugin_usage.frees += memory != NULL;
    free(memory);
}

static void print_debug(const char *text)
{
    if (text && getenv("MPIQ_PLUGIN_DEBUG")) {
        fputs("plugin: ", stderr);
        text_print(stderr, text);
        fputc('\n', stderr);
    }
}

static char *error_string(int code)
{
    return code == mqs_ok               ? "no error"
           : code == mqs_no_information ? "the plugin has no information"
           : code == mqs_end_of_list    ? "the end of a list"
                                        : "an unknown error";
}

static void put_image_info(mqs_image *image, mqs_image_info *info)
{
    image->info = info;
}

static mqs_image_info *get_image_info(mqs_image *image)
{
    return image->info;
}

static void put_process_info(mqs_process *process, mqs_process_info *info)
{
    process->info = info;
}

static mqs_process_info *get_process_info(mqs_process *process)
{
    return process->info;
}

mqs_basic_callbacks plugin_basic_callbacks = {
    allocate,       release,        print_debug,      error_string,
    put_image_info, get_image_info, put_process_info, get_process_info,
};

static void get_type_sizes(mqs_process *process, mqs_target_type_sizes *sizes)
{
    const struct debuggee *debuggee = process->image.debuggee;
    *sizes = (mqs_target_type_sizes){2, 4, debuggee->long_size, 8, debuggee->pointer_size};
}

static int look_up(bool (*find)(void *, const char *, uint64_t *), const mqs_image *image,
                   const char *name, mqs_taddr_t *address)
{
    uint64_t found;
    if (!name || !find(image->debuggee->context, name, &found))
        return mqs_no_information;
    if (address)
        *address = found;
    return mqs_ok;
}

static int find_function(mqs_image *image, char *name, mqs_lang_code language, mqs_taddr_t *address)
{
    (void)language;
    return look_up(image->debuggee->calls->find_function, image, name, address);
}

static int find_symbol(mqs_image *image, char *name, mqs_taddr_t *address)
{
    return look_up(image->debuggee->calls->find_symbol, image, name, address);
}

static mqs_type *find_type(mqs_image *image, char *name, mqs_lang_code language)
{
    (void)language;
    const struct debuggee *debuggee = image->debuggee;
    if (name && strncmp(name, "struct ", strlen("struct ")) == 0)
        name += strlen("struct ");
    void *found = name ? debuggee->calls->find_type(debuggee->context, name) : NULL;
    if (!found)
        return NULL;
    mqs_type *type = xcalloc(1, sizeof *type);
    *type = (mqs_type){debuggee, found, image->types};
    return image->types = type;
}

static int field_offset(mqs_type *type, char *field)
{
    if (!type || !field)
        return -1;
    return type->debuggee->calls->field_offset(type->debuggee->context, type->type, field);
}

static int type_size(mqs_type *type)
{
    return type ? type->debuggee->calls->type_size(type->debuggee->context, type->type) : -1;
}

mqs_image_callbacks plugin_image_callbacks = {
    get_type_sizes, find_function, find_symbol, find_type, field_offset, type_size,
};

static int get_global_rank(mqs_process *process)
{
    return process->image.debuggee->rank;
}

static mqs_image *get_image(mqs_process *process)
{
    return &process->image;
}

static int fetch_data(mqs_process *process, mqs_taddr_t address, int size, void *buffer)
{
    const struct debuggee *debuggee = process->image.debuggee;
    plugin_usage.fetches++;
    if (size < 0 || (size && !debuggee->calls->read(debuggee->context, address, size, buffer))) {
        plugin_usage.failed_fetches++;
        return mqs_no_information;
    }
    plugin_usage.fetched_bytes += size;
    return mqs_ok;
}

static void target_to_host(mqs_process *process, const void *in, void *out, int size)
{
    if (size <= 0)
        return;
    unsigned char *bytes = memmove(out, in, size);
    if (process->image.debuggee->big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
        return;
    for (int low = 0, high = size - 1; low < high; low++, high--) {
        unsigned char byte = bytes[low];
        bytes[low] = bytes[high];
        bytes[high] = byte;
    }
}

mqs_process_callbacks plugin_process_callbacks = {
    get_global_rank,
    get_image,
    fetch_data,
    target_to_host,
};

mqs_process *plugin_process_create(const struct plugin *plugin, const struct debuggee *debuggee)
{
    mqs_process *process = xcalloc(1, sizeof *process);
    process->plugin = plugin;
    process->image.debuggee = debuggee;
    return process;
}

void plugin_process_destroy(mqs_process *process)
{
    const struct plugin *plugin = process->plugin;
    mqs_image *image = &process->image;
    if (process->info && process->through_handles)
        plugin->mpidbg.finalize_per_process(process, process->info);
    else if (process->info)
        plugin->mqs.destroy_process_info(process->info);
    if (image->info && process->through_handles)
        plugin->mpidbg.finalize_per_image(image, image->info);
    else if (image->info)
        plugin->mqs.destroy_image_info(image->info);
    for (mqs_type *type = image->types, *next; type; type = next) {
        next = type->next;
        free(type);
    }
    free(process);
}
