#include "tests/unit/fake_host.h"

#include <stdlib.h>
#include <string.h>

struct fake_allocator fake_allocator;

static void require(bool condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "fake host: %s\n", complaint);
        abort();
    }
}

static void *enlarged(void *items, size_t count, size_t size)
{
    items = reallocarray(items, count + 1, size);
    require(items, "out of memory");
    return items;
}

/* Fresh memory is not zero, so that a plugin that assumes so is found out. */
static void *allocate(size_t size)
{
    if (++fake_allocator.allocations == fake_allocator.failing_allocation)
        return NULL;
    fake_allocator.live++;
    return memset(enlarged(NULL, size, 1), 0xa5, size);
}

static void release(void *memory)
{
    require(memory, "NULL was freed");
    fake_allocator.live--;
    free(memory);
}

static void print(const char *text)
{
    fputs(text, stderr);
}

static char *error_string(int code)
{
    return code == mqs_ok ? "no error" : "error in the fake host";
}

static void put_image_info(mqs_image *image, mqs_image_info *info)
{
    ((struct fake_process *)image)->image_info = info;
    ((struct fake_process *)image)->has_image_info = true;
}

static mqs_image_info *get_image_info(mqs_image *image)
{
    require(((struct fake_process *)image)->has_image_info, "image info read before it was put");
    return ((struct fake_process *)image)->image_info;
}

static void put_process_info(mqs_process *process, mqs_process_info *info)
{
    ((struct fake_process *)process)->process_info = info;
    ((struct fake_process *)process)->has_process_info = true;
}

static mqs_process_info *get_process_info(mqs_process *process)
{
    require(((struct fake_process *)process)->has_process_info, "info read before it was put");
    return ((struct fake_process *)process)->process_info;
}

const mqs_basic_callbacks fake_basic_callbacks = {
    allocate,         release,          print, error_string, put_image_info, get_image_info,
    put_process_info, get_process_info,
};

/* Writes seven ints, as a host that was built against Open MPI's header does. */
static void get_type_sizes(mqs_process *process, mqs_target_type_sizes *sizes)
{
    int word = ((struct fake_process *)process)->pointer_size;
    const int seven[] = {2, 4, word, 8, word, 1, word};
    memcpy(sizes, seven, sizeof seven);
}

static int find_symbol(mqs_image *image, char *name, mqs_taddr_t *address)
{
    struct fake_process *process = (struct fake_process *)image;
    for (size_t i = 0; i < process->symbol_count; i++) {
        if (strcmp(process->symbols[i].name, name) == 0) {
            *address = process->symbols[i].address;
            return mqs_ok;
        }
    }
    *address = process->source ? process->source_symbol(process->source, name) : 0;
    if (*address)
        fake_define(process, name, *address);
    return *address ? mqs_ok : mqs_no_information;
}

static int find_function(mqs_image *image, char *name, mqs_lang_code language, mqs_taddr_t *address)
{
    (void)language;
    return find_symbol(image, name, address);
}

static mqs_type *find_type(mqs_image *image, char *name, mqs_lang_code language)
{
    (void)image;
    require(!strchr(name, ' ') && language == mqs_lang_c, "a type's name must be one C token");
    return NULL;
}

static int get_global_rank(mqs_process *process)
{
    (void)process;
    return MQS_INVALID_PROCESS;
}

static mqs_image *get_image(mqs_process *process)
{
    return (mqs_image *)process;
}

static bool read_regions(const struct fake_process *process, mqs_taddr_t address, size_t size,
                         unsigned char *bytes)
{
    for (size_t i = 0; size > 0 && i < process->region_count;) {
        const struct fake_region *region = &process->regions[i++];
        size_t offset = address - region->address;
        if (address >= region->address && offset < region->size) {
            size_t piece = size < region->size - offset ? size : region->size - offset;
            memcpy(bytes, region->bytes + offset, piece);
            address += piece, bytes += piece, size -= piece;
            i = 0;
        }
    }
    return size == 0;
}

static int fetch_data(mqs_process *opaque, mqs_taddr_t address, int size, void *bytes)
{
    struct fake_process *process = (struct fake_process *)opaque;
    require(size > 0, "a fetch of no bytes");
    process->fetched_bytes += size;
    if (++process->fetches == process->failing_fetch)
        return mqs_no_information;
    if (!process->source)
        return read_regions(process, address, size, bytes) ? mqs_ok : mqs_no_information;
    if (!process->source_read(process->source, address, size, bytes))
        return mqs_no_information;
    fake_map(process, address, bytes, size);
    return mqs_ok;
}

static void target_to_host(mqs_process *process, const void *from, void *to, int size)
{
    bool host_is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    bool swaps = ((struct fake_process *)process)->big_endian != host_is_big;
    for (int i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[swaps ? size - 1 - i : i];
}

void fake_init(struct fake_process *process)
{
    static const mqs_image_callbacks image_callbacks = {get_type_sizes, find_function, find_symbol,
                                                        find_type,      NULL,          NULL};
    static const mqs_process_callbacks process_callbacks = {get_global_rank, get_image, fetch_data,
                                                            target_to_host};
    *process = (struct fake_process){
        .host = {&fake_basic_callbacks, &image_callbacks, &process_callbacks, (mqs_image *)process,
                 (mqs_process *)process},
        .pointer_size = 8,
    };
}

void fake_deinit(struct fake_process *process)
{
    for (size_t i = 0; i < process->region_count; i++)
        free(process->regions[i].bytes);
    free(process->regions);
    free(process->symbols);
}

void fake_map(struct fake_process *process, mqs_taddr_t address, const void *bytes, size_t size)
{
    process->regions = enlarged(process->regions, process->region_count, sizeof *process->regions);
    process->regions[process->region_count++] =
        (struct fake_region){address, size, memcpy(enlarged(NULL, size, 1), bytes, size)};
}

void fake_define(struct fake_process *process, const char *name, mqs_taddr_t address)
{
    process->symbols = enlarged(process->symbols, process->symbol_count, sizeof *process->symbols);
    struct fake_symbol *symbol = &process->symbols[process->symbol_count++];
    snprintf(symbol->name, sizeof symbol->name, "%s", name);
    symbol->address = address;
}

void fake_poke(struct fake_process *process, mqs_taddr_t address, uint64_t value, int width)
{
    for (size_t i = 0; i < process->region_count; i++) {
        const struct fake_region *region = &process->regions[i];
        for (int byte = 0; byte < width; byte++) {
            size_t offset = address + byte - region->address;
            if (offset < region->size)
                region->bytes[offset] =
                    value >> 8 * (process->big_endian ? width - 1 - byte : byte);
        }
    }
}

struct wound fake_wound(struct fake_process *process, const struct fake_region *region, size_t word,
                        uint64_t value)
{
    int width =
        region->size < (size_t)process->pointer_size ? (int)region->size : process->pointer_size;
    size_t offset = word % (region->size / width) * width;
    struct wound wound = {region->address + offset, width, 0};
    for (int i = 0; i < width; i++)
        wound.original =
            wound.original << 8 | region->bytes[offset + (process->big_endian ? i : width - 1 - i)];
    fake_poke(process, wound.address, value, width);
    return wound;
}

void fake_heal(struct fake_process *process, struct wound wound)
{
    fake_poke(process, wound.address, wound.original, wound.width);
}

void fake_save(const struct fake_process *process, FILE *file)
{
    fprintf(file, "target %d %d\n", process->pointer_size, process->big_endian);
    for (size_t i = 0; i < process->symbol_count; i++)
        fprintf(file, "symbol %s %lx\n", process->symbols[i].name, process->symbols[i].address);
    for (size_t i = 0; i < process->region_count; i++) {
        const struct fake_region *region = &process->regions[i];
        fprintf(file, "memory %lx %zu\n", region->address, region->size);
        for (size_t at = 0, zeros; at<region->size; at += zeros> 2 ? zeros : 1) {
            for (zeros = 0; at + zeros < region->size && !region->bytes[at + zeros];)
                zeros++;
            if (zeros > 2)
                fprintf(file, "z%zu.", zeros);
            else
                fprintf(file, "%02x", region->bytes[at]);
        }
        fputc('\n', file);
    }
}

static void load_region(struct fake_process *process, FILE *file, mqs_taddr_t address, size_t size)
{
    unsigned char *bytes = memset(enlarged(NULL, size, 1), 0, size);
    for (size_t at = 0, zeros; at < size; at += zeros) {
        if (fscanf(file, " z%zu.", &zeros) != 1) {
            require(fscanf(file, "%2hhx", &bytes[at]) == 1, "bad bytes in a capture");
            zeros = 1;
        }
    }
    fake_map(process, address, bytes, size);
    free(bytes);
}

void fake_load(struct fake_process *process, const char *path)
{
    FILE *file = fopen(path, "r");
    require(file, path);
    fake_init(process);
    int big_endian;
    require(fscanf(file, "target %d %d ", &process->pointer_size, &big_endian) == 2, path);
    process->big_endian = big_endian;
    char name[64];
    mqs_taddr_t address;
    size_t size;
    while (fscanf(file, " symbol %63s %lx", name, &address) == 2)
        fake_define(process, name, address);
    while (fscanf(file, " memory %lx %zu", &address, &size) == 2)
        load_region(process, file, address, size);
    fclose(file);
}
