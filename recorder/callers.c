/* Tells the program's calls from the MPI's own, and finds their sites behind language bindings. */
#include "recorder/calls.h"
#include "recorder/record_index.h"

#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

struct module {
    word start, size; /* of its code */
    enum caller caller;
};

enum { MAX_MODULES = 128, MAX_BINDING_FRAMES = 16, MAX_BINDING_WORDS = 1 << 13 };

static struct module modules[MAX_MODULES];
static int module_count;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static enum caller caller_by_name(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (starts_with(name, "mca_") || starts_with(name, "libmca_") ||
        starts_with(name, "libmpiq_record_"))
        return CALLER_LIBRARY;
    if (starts_with(name, "libmpi") && (strstr(name, "fort") || strstr(name, "mpifh") ||
                                        strstr(name, "usempi") || strstr(name, "cxx")))
        return CALLER_BINDING;
    return CALLER_PROGRAM;
}

/* `data` comes in with the address as its `start`. */
static int describe_module(struct dl_phdr_info *info, size_t size, void *data)
{
    struct module *module = data;
    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        word start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && module->start - start < segment->p_memsz) {
            *module = (struct module){start, segment->p_memsz, caller_by_name(info->dlpi_name)};
            return 1;
        }
    }
    return 0;
}

/* A new module is of the kind `caller`, unless that is CALLER_PROGRAM and its name says more. */
static struct module find_module(const void *address, enum caller caller)
{
    for (int i = 0; i < __atomic_load_n(&module_count, __ATOMIC_ACQUIRE); i++)
        if ((word)address - modules[i].start < modules[i].size)
            return modules[i];
    struct module module = {(word)address, 1, CALLER_PROGRAM};
    if (!dl_iterate_phdr(describe_module, &module))
        return module; /* generated code */
    if (caller != CALLER_PROGRAM)
        module.caller = caller;
    pthread_mutex_lock(&adding);
    if (module_count < MAX_MODULES) {
        modules[module_count] = module;
        __atomic_store_n(&module_count, module_count + 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&adding);
    return module;
}

void note_module(const void *address, enum caller caller)
{
    if (address)
        find_module(address, caller);
}

enum caller classify_caller(struct thread *thread, const void *address)
{
    struct module module = find_module(address, CALLER_PROGRAM);
    if (module.caller == CALLER_PROGRAM) {
        thread->program = module.start;
        thread->program_size = module.size;
        /* In this order, since another thread may be in become_careful. */
        __atomic_store_n(&thread->quick_size, module.size, __ATOMIC_SEQ_CST);
        if (__atomic_load_n(&recorder.careful, __ATOMIC_SEQ_CST))
            thread->quick_size = 0;
    }
    return module.caller;
}

struct unwinding {
    int frames;
    const void *site;
    const void *const *stack; /* the lowest address of the program's frame */
};

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *context, void *data)
{
    struct unwinding *unwinding = data;
    const void *address = AS(const void *, _Unwind_GetIP(context));
    if (!address || ++unwinding->frames > MAX_BINDING_FRAMES)
        return _URC_END_OF_STACK;
    if (find_module(address, CALLER_PROGRAM).caller != CALLER_PROGRAM)
        return _URC_NO_REASON;
    unwinding->site = address;
    unwinding->stack = AS(const void *const *, _Unwind_GetCFA(context));
    return _URC_END_OF_STACK;
}

/* Unwinding takes microseconds, so a thread remembers where on the stack it found the program's
 * return address (`depth`, by the binding's site), and which of the program's sites are real. A
 * binding whose frame varies in size yields no known site there, and is unwound again.
 *
 * Both kinds of site share one hash table, in which none displaces another: two that did so in a
 * loop would cost an unwinding each time. The table is emptied when it is half full. */
enum site_kind { SITE_OF_PROGRAM, SITE_OF_BINDING, SITE_OF_LIBRARY };

struct known_site {
    const void *address; /* NULL in a free slot */
    uint32_t depth;
    enum site_kind kind;
};

enum { SITE_SLOTS = 4096 };

/* The slot that has the address, or else the free one where it belongs. */
INLINE struct known_site *slot_for(const struct thread *thread, const void *address)
{
    uint32_t at = (uint32_t)(word)address * UINT32_C(0x9e3779b1) / (UINT32_MAX / SITE_SLOTS + 1);
    while (UNLIKELY(thread->sites[at].address != address) && thread->sites[at].address)
        at = (at + 1) % SITE_SLOTS;
    return &thread->sites[at];
}

static void add_site(struct thread *thread, struct known_site site)
{
    if (thread->site_count == SITE_SLOTS / 2) {
        memset(thread->sites, 0, SITE_SLOTS * sizeof *thread->sites);
        thread->site_count = 0;
    }
    struct known_site *slot = slot_for(thread, site.address);
    thread->site_count += !slot->address;
    *slot = site;
}

/* The program's site behind one of that kind, or NULL. */
INLINE const void *remembered_site(const struct thread *thread, const void *site,
                                   enum site_kind kind, const void *const *stack)
{
    const struct known_site *known = slot_for(thread, site);
    if (known->kind != kind)
        return NULL;
    const struct known_site *guess = slot_for(thread, stack[known->depth]);
    return guess->kind == SITE_OF_PROGRAM ? guess->address : NULL;
}

const void *known_site_behind_binding(const struct thread *thread, const void *site,
                                      const void *stack)
{
    return thread->sites ? remembered_site(thread, site, SITE_OF_BINDING, stack) : NULL;
}

const void *site_behind_binding(struct thread *thread, const void *site, enum caller caller,
                                const void *stack)
{
    const void *const *words = stack;
    enum site_kind kind = caller == CALLER_BINDING ? SITE_OF_BINDING : SITE_OF_LIBRARY;
    if (!thread->sites && !(thread->sites = calloc(SITE_SLOTS, sizeof *thread->sites)))
        return site;
    const void *remembered = remembered_site(thread, site, kind, words);
    if (remembered)
        return remembered;
    struct unwinding unwinding = {0};
    _Unwind_Backtrace(look_at_frame, &unwinding);
    if (!unwinding.site)
        return site;
    add_site(thread, (struct known_site){unwinding.site, 0, SITE_OF_PROGRAM});
    size_t depth = unwinding.stack - words;
    while (depth < MAX_BINDING_WORDS && depth-- > 0)
        if (words[depth] == unwinding.site) {
            add_site(thread, (struct known_site){site, (uint32_t)depth, kind});
            break;
        }
    return unwinding.site;
}
