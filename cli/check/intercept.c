#include "cli/check/intercept.h"

#include "support/hash_table.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Memory that the plugin has got from the host. */
struct block {
    size_t size;
    uint64_t serial; /* of the pass that allocated it */
    bool is_live;    /* the plugin has not freed it */
};

static struct {
    struct pass *pass; /* NULL between passes */
    enum callback failing;
    uint64_t number;
    uint64_t serial;                               /* of the pass */
    HASH_TABLE_OF(uintptr_t, struct block) blocks; /* by address */
    uint64_t live_blocks, live_bytes;
    mqs_image_callbacks image;
    mqs_process_callbacks process;
} state;

static bool is_to_fail(enum callback callback)
{
    return state.pass && ++state.pass->calls[callback] == state.number && callback == state.failing;
}

/* ---- The host's allocator ---- */

enum { GUARD_SIZE = 64 };

static void *allocate(size_t size)
{
    unsigned char *memory =
        is_to_fail(CALLBACK_MALLOC) || size > INT32_MAX ? NULL : malloc(size + GUARD_SIZE);
    if (!memory)
        return NULL;
    memset(memory, POISON, size + GUARD_SIZE);
    *hash_insert(&state.blocks, NULL, (uintptr_t)memory) = (struct block){size, state.serial, true};
    state.live_blocks++;
    state.live_bytes += size;
    return memory;
}

static void release(void *memory)
{
    struct block *block = hash_find(&state.blocks, (uintptr_t)memory);
    if (!block || !block->is_live) {
        if (memory)
            note_fault(FAULT_BAD_FREE, "%s frees memory twice, or memory that is not the host's",
                       conduct->function);
        return;
    }
    if (!is_poison((char *)memory + block->size, GUARD_SIZE))
        note_fault(FAULT_OVERRUN, "something wrote past the end of a block of %zu bytes",
                   block->size);
    if (block->serial == state.serial) {
        state.live_blocks--;
        state.live_bytes -= block->size;
    }
    block->is_live = false;
    free(memory);
}

/* ---- The target ---- */

static int fetch_data(mqs_process *process, mqs_taddr_t address, int size, void *buffer)
{
    if (is_to_fail(CALLBACK_FETCH))
        return mqs_no_information;
    int code = state.process.mqs_fetch_data_fp(process, address, size, buffer);
    if (state.pass && code == mqs_ok)
        state.pass->fetched_bytes += size;
    return code;
}

static int find_symbol(mqs_image *image, char *name, mqs_taddr_t *address)
{
    return is_to_fail(CALLBACK_LOOK_UP) ? mqs_no_information
                                        : state.image.mqs_find_symbol_fp(image, name, address);
}

static int find_function(mqs_image *image, char *name, mqs_lang_code language, mqs_taddr_t *address)
{
    return is_to_fail(CALLBACK_LOOK_UP)
               ? mqs_no_information
               : state.image.mqs_find_function_fp(image, name, language, address);
}

static mqs_type *find_type(mqs_image *image, char *name, mqs_lang_code language)
{
    return is_to_fail(CALLBACK_LOOK_UP) ? NULL
                                        : state.image.mqs_find_type_fp(image, name, language);
}

void intercept_callbacks(void)
{
    state.image = plugin_image_callbacks;
    state.process = plugin_process_callbacks;
    plugin_basic_callbacks.mqs_malloc_fp = allocate;
    plugin_basic_callbacks.mqs_free_fp = release;
    plugin_image_callbacks.mqs_find_symbol_fp = find_symbol;
    plugin_image_callbacks.mqs_find_function_fp = find_function;
    plugin_image_callbacks.mqs_find_type_fp = find_type;
    plugin_process_callbacks.mqs_fetch_data_fp = fetch_data;
}

void intercept_begin_pass(struct pass *pass, enum callback failing, uint64_t number)
{
    *pass = (struct pass){0};
    state.pass = pass;
    state.failing = failing;
    state.number = number;
    state.serial++;
    state.live_blocks = state.live_bytes = 0;
}

void intercept_end_pass(void)
{
    /* A plugin that always leaks is not reported again for each failure. */
    bool is_news =
        state.pass == &conduct->plain || state.live_blocks > conduct->plain.leaked_blocks;
    state.pass->leaked_blocks = state.live_blocks;
    if (state.live_blocks && is_news)
        note_fault(FAULT_LEAK,
                   "the destroy functions leave %" PRIu64 " bytes in %" PRIu64 " block%s",
                   state.live_bytes, state.live_blocks, state.live_blocks == 1 ? "" : "s");
    state.pass = NULL;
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
    static uintptr_t intercepted##name(uintptr_t a, uintptr_t b, uintptr_t c)                      \
    {                                                                                              \
        note_fault(FAULT_OUTSIDE_ALLOCATION, "%s calls %s instead of the host's allocator",        \
                   conduct->function, #name[0] == '_' ? "operator new" : #name);                   \
        return real##name(a, b, c);                                                                \
    }
ALLOCATORS(X)
#undef X

static void divert(allocator **slot, allocator **real, allocator *intercepted)
{
    uintptr_t page_size = sysconf(_SC_PAGESIZE);
    if (mprotect((char *)slot - (uintptr_t)slot % page_size, page_size, PROT_READ | PROT_WRITE) !=
        0)
        return;
    *real = *slot;
    *slot = intercepted;
}

/* The value of an entry of the dynamic section, in which the loader has relocated addresses. */
static uintptr_t dynamic_entry(const struct link_map *map, int tag)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr;
    return 0;
}

/* Points the library's own references at the interceptors, so that the host's calls do not count.
 */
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
        divert((allocator **)(map->l_addr + table[i].r_offset), &real##name, intercepted##name);
        ALLOCATORS(X)
#undef X
    }
}

void intercept_allocators(void *library)
{
    struct link_map *map;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return;
    divert_relocations(map, DT_RELA, DT_RELASZ);
    if (dynamic_entry(map, DT_PLTREL) == DT_RELA)
        divert_relocations(map, DT_JMPREL, DT_PLTRELSZ);
}
