#include "cli/check/conduct.h"

#include "support/memory.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    struct pass *pass; /* NULL between passes */
    enum callback failing;
    uint64_t number;
    uint64_t serial; /* of the pass */
    void *blocks;    /* a search tree of those that the plugin holds */
    uint64_t live_blocks, live_bytes;
    mqs_image_callbacks image;
    mqs_process_callbacks process;
} watch;

static bool is_to_fail(enum callback callback)
{
    return watch.pass && ++watch.pass->calls[callback] == watch.number && callback == watch.failing;
}

/* ---- The host's allocator ---- */

struct block {
    unsigned char *memory;
    size_t size;
    uint64_t serial;
};

enum { GUARD_SIZE = 64 };

static int by_address(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    return ((uintptr_t)a->memory > (uintptr_t)b->memory) -
           ((uintptr_t)a->memory < (uintptr_t)b->memory);
}

static void *allocate(size_t size)
{
    unsigned char *memory =
        is_to_fail(CALLBACK_MALLOC) || size > INT32_MAX ? NULL : malloc(size + GUARD_SIZE);
    if (!memory)
        return NULL;
    struct block *block = xcalloc(1, sizeof *block);
    *block = (struct block){memset(memory, POISON, size + GUARD_SIZE), size, watch.serial};
    tsearch(block, &watch.blocks, by_address);
    watch.live_blocks++;
    watch.live_bytes += size;
    return memory;
}

static void release(void *memory)
{
    struct block **found = tfind(&(struct block){.memory = memory}, &watch.blocks, by_address);
    if (!found) {
        if (memory)
            note_fault(FAULT_BAD_FREE, "%s frees memory twice, or memory that is not the host's",
                       conduct->function);
        return;
    }
    struct block *block = *found;
    if (!is_poison(block->memory + block->size, GUARD_SIZE))
        note_fault(FAULT_OVERRUN, "something wrote past the end of a block of %zu bytes",
                   block->size);
    if (block->serial == watch.serial) {
        watch.live_blocks--;
        watch.live_bytes -= block->size;
    }
    tdelete(block, &watch.blocks, by_address);
    free(memory);
    free(block);
}

/* ---- The target ---- */

static int fetch_data(mqs_process *process, mqs_taddr_t address, int size, void *buffer)
{
    if (is_to_fail(CALLBACK_FETCH))
        return mqs_no_information;
    int code = watch.process.mqs_fetch_data_fp(process, address, size, buffer);
    if (watch.pass && code == mqs_ok)
        watch.pass->fetched_bytes += size;
    return code;
}

static int find_symbol(mqs_image *image, char *name, mqs_taddr_t *address)
{
    return is_to_fail(CALLBACK_LOOK_UP) ? mqs_no_information
                                        : watch.image.mqs_find_symbol_fp(image, name, address);
}

static int find_function(mqs_image *image, char *name, mqs_lang_code language, mqs_taddr_t *address)
{
    return is_to_fail(CALLBACK_LOOK_UP)
               ? mqs_no_information
               : watch.image.mqs_find_function_fp(image, name, language, address);
}

static mqs_type *find_type(mqs_image *image, char *name, mqs_lang_code language)
{
    return is_to_fail(CALLBACK_LOOK_UP) ? NULL
                                        : watch.image.mqs_find_type_fp(image, name, language);
}

void watch_callbacks(void)
{
    watch.image = plugin_image_callbacks;
    watch.process = plugin_process_callbacks;
    plugin_basic_callbacks.mqs_malloc_fp = allocate;
    plugin_basic_callbacks.mqs_free_fp = release;
    plugin_image_callbacks.mqs_find_symbol_fp = find_symbol;
    plugin_image_callbacks.mqs_find_function_fp = find_function;
    plugin_image_callbacks.mqs_find_type_fp = find_type;
    plugin_process_callbacks.mqs_fetch_data_fp = fetch_data;
}

void watch_begin(struct pass *pass, enum callback failing, uint64_t number)
{
    *pass = (struct pass){0};
    watch.pass = pass;
    watch.failing = failing;
    watch.number = number;
    watch.serial++;
    watch.live_blocks = watch.live_bytes = 0;
}

void watch_end(void)
{
    /* A plugin that always leaks is not reported again for each failure. */
    bool is_news =
        watch.pass == &conduct->plain || watch.live_blocks > conduct->plain.leaked_blocks;
    watch.pass->leaked_blocks = watch.live_blocks;
    if (watch.live_blocks && is_news)
        note_fault(FAULT_LEAK,
                   "the destroy functions leave %" PRIu64 " bytes in %" PRIu64 " block%s",
                   watch.live_bytes, watch.live_blocks, watch.live_blocks == 1 ? "" : "s");
    watch.pass = NULL;
}

/* ---- The C library's allocators ---- */

/* clang-format off */
#define ALLOCATORS(X) \
    X(malloc) X(calloc) X(realloc) X(reallocarray) X(strdup) X(strndup) \
    X(aligned_alloc) X(memalign) X(posix_memalign) X(_Znwm) X(_Znam)
/* clang-format on */

/* Each takes at most three words and returns one, so one signature passes them all on. */
typedef uintptr_t allocator(uintptr_t, uintptr_t, uintptr_t);

#define X(name)                                                                                    \
    static allocator *real##name;                                                                  \
    static uintptr_t watched##name(uintptr_t a, uintptr_t b, uintptr_t c)                          \
    {                                                                                              \
        note_fault(FAULT_OUTSIDE_ALLOCATION, "%s calls %s instead of the host's allocator",        \
                   conduct->function, #name[0] == '_' ? "operator new" : #name);                   \
        return real##name(a, b, c);                                                                \
    }
ALLOCATORS(X)
#undef X

static void divert(allocator **slot, allocator **real, allocator *watched)
{
    uintptr_t page_size = sysconf(_SC_PAGESIZE);
    if (mprotect((char *)slot - (uintptr_t)slot % page_size, page_size, PROT_READ | PROT_WRITE) !=
        0)
        return;
    *real = *slot;
    *slot = watched;
}

/* The value of an entry of the dynamic section, in which the loader has relocated addresses. */
static uintptr_t dynamic_entry(const struct link_map *map, int tag)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr;
    return 0;
}

/* Points the library's own references at the watchers, so that the host's calls do not count. */
static void divert_relocations(const struct link_map *map, int table_tag, int size_tag)
{
    const ElfW(Rela) *table = (void *)dynamic_entry(map, table_tag);
    const ElfW(Sym) *symbols = (void *)dynamic_entry(map, DT_SYMTAB);
    const char *names = (void *)dynamic_entry(map, DT_STRTAB);
    if (!table || !symbols || !names)
        return;
    for (size_t i = 0; i < dynamic_entry(map, size_tag) / sizeof *table; i++) {
        const char *symbol = names + symbols[ELF64_R_SYM(table[i].r_info)].st_name;
#define X(name)                                                                                    \
    if (strcmp(symbol, #name) == 0)                                                                \
        divert((allocator **)(map->l_addr + table[i].r_offset), &real##name, watched##name);
        ALLOCATORS(X)
#undef X
    }
}

void watch_allocators(void *library)
{
    struct link_map *map;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return;
    divert_relocations(map, DT_RELA, DT_RELASZ);
    if (dynamic_entry(map, DT_PLTREL) == DT_RELA)
        divert_relocations(map, DT_JMPREL, DT_PLTRELSZ);
}
