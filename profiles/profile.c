#include "profiles/runtimes.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* Where two profiles have the same name, the earlier one counts. */
static const struct profile *const profiles[] = {
    &standard_profile, &openmpi_profile, &mpich_profile,
    &sample_profile,   &network_profile, &system_profile,
};

/* ---- Ways in which a text can match an entry of a list ---- */

typedef bool matcher(const char *text, const char *entry);

static bool equals(const char *text, const char *entry)
{
    return !strcmp(text, entry);
}

static bool begins_with(const char *text, const char *entry)
{
    while (*entry && *text == *entry)
        text++, entry++;
    return !*entry;
}

/* Compilers name the parts and copies of a function like "name.cold" and "name.isra.0". */
static bool names_function(const char *text, const char *entry)
{
    return begins_with(text, entry) && strchr(".", text[strlen(entry)]);
}

static bool begins_in_any_case_with(const char *text, const char *entry)
{
    return !strncasecmp(text, entry, strlen(entry));
}

static bool contains(const char *text, const char *entry)
{
    return strstr(text, entry) != NULL;
}

static bool fits_pattern(const char *text, const char *entry)
{
    return fnmatch(entry, text, 0) == 0;
}

static const char *find_entry(name_list list, matcher *matches, const char *text)
{
    for (; text && list && *list; list++)
        if (matches(text, *list))
            return *list;
    return NULL;
}

/* Both members are NULL if nothing matches. */
struct match {
    const struct profile *profile;
    const char *entry;
};

static struct match search_lists(size_t list_offset, matcher *matches, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        const name_list *list = (const void *)((const char *)profiles[i] + list_offset);
        const char *entry = find_entry(*list, matches, text);
        if (entry)
            return (struct match){profiles[i], entry};
    }
    return (struct match){0};
}

/* Searches one member of every profile. */
#define SEARCH(list, matches, text) search_lists(offsetof(struct profile, list), matches, text)

/* Counts through one member of every profile. */
static const char *entry_at(size_t list_offset, size_t index)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        const name_list *list = (const void *)((const char *)profiles[i] + list_offset);
        for (name_list entry = *list; entry && *entry; entry++)
            if (index-- == 0)
                return *entry;
    }
    return NULL;
}

#define ENTRY_AT(list, index) entry_at(offsetof(struct profile, list), index)

/* ---- Libraries ---- */

enum module_kind profile_module_kind(const char *path)
{
    const struct profile *profile = SEARCH(libraries, fits_pattern, basename(path)).profile;
    return profile ? profile->kind : MODULE_APPLICATION;
}

bool profile_is_mpi_library(const char *path)
{
    return SEARCH(rank_library_prefixes, begins_with, basename(path)).entry;
}

bool is_c_library(const char *module)
{
    return module && SEARCH(c_library_prefixes, begins_with, basename(module)).entry;
}

bool profile_starts_plain_threads(const char *path)
{
    return SEARCH(plain_thread_starters, fits_pattern, basename(path)).entry;
}

bool profile_has_worker_threads(const char *path)
{
    return SEARCH(worker_thread_libraries, fits_pattern, basename(path)).entry;
}

const char *profile_worker_library_symbol(size_t index)
{
    return ENTRY_AT(worker_library_symbols, index);
}

const char *profile_marking_symbol(enum module_kind kind, size_t index)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        for (name_list entry = profiles[i]->marking_symbols; entry && *entry; entry++)
            if (profiles[i]->kind == kind && index-- == 0)
                return *entry;
    return NULL;
}

char *profile_component_symbol(const char *path)
{
    const char *name = basename(path);
    char *symbol;
    if (!SEARCH(component_prefixes, begins_with, name).entry ||
        asprintf(&symbol, "%.*s_component", (int)strcspn(name, "."), name) < 0)
        return NULL;
    return symbol;
}

bool profile_is_in_component_directory(const char *path)
{
    return SEARCH(component_directories, fits_pattern, path).entry;
}

bool profile_is_language_binding(const char *path)
{
    return SEARCH(language_bindings, fits_pattern, basename(path)).entry;
}

bool profile_is_python_binding(const char *path)
{
    return SEARCH(python_bindings, contains, path).entry;
}

/* ---- Symbols ---- */

const char *profile_mpi_symbol(size_t index)
{
    return ENTRY_AT(mpi_symbols, index);
}

const char *profile_after_entry_prefix(const char *symbol)
{
    const char *prefix = SEARCH(entry_prefixes, begins_in_any_case_with, symbol).entry;
    return prefix ? symbol + strlen(prefix) : NULL;
}

const char *profile_after_inner_entry_prefix(const char *symbol)
{
    const char *prefix = SEARCH(inner_entry_prefixes, begins_in_any_case_with, symbol).entry;
    return prefix ? symbol + strlen(prefix) : NULL;
}

bool profile_is_internal_symbol(const char *symbol)
{
    return SEARCH(internal_prefixes, begins_in_any_case_with, symbol).entry;
}

bool profile_is_progress_function(const char *symbol)
{
    return SEARCH(progress_functions, names_function, symbol).entry;
}

bool profile_is_callback_caller(const char *symbol)
{
    return SEARCH(callback_callers, names_function, symbol).entry;
}

enum library_call profile_library_call(const char *symbol)
{
    const char *name = symbol ? symbol + strspn(symbol, "_") : NULL;
    if (SEARCH(yielding_functions, equals, name).entry)
        return LIBRARY_CALL_YIELDS;
    if (SEARCH(sleeping_functions, equals, name).entry)
        return LIBRARY_CALL_SLEEPS;
    if (SEARCH(polling_functions, equals, name).entry)
        return LIBRARY_CALL_POLLS;
    return SEARCH(copying_functions, equals, name).entry ? LIBRARY_CALL_COPIES : LIBRARY_CALL_OTHER;
}

/* ---- Constants ---- */

const struct abi *profile_abi(const char *path, bool (*defines)(void *file, const char *symbol),
                              void *file)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        const struct abi *abi = profiles[i]->abi;
        if (abi && (find_entry(abi->libraries, fits_pattern, basename(path)) ||
                    (abi->symbol && defines(file, abi->symbol))))
            return abi;
    }
    return NULL;
}

/* ---- Frames ---- */

static bool rule_fits(const struct frame_rule *rule, const struct frame_record *frame)
{
    if (rule->function)
        return begins_with(or_empty(frame->function), rule->function);
    if (rule->pattern)
        return fits_pattern(or_empty(frame->function), rule->pattern);
    return contains(or_empty(frame->module), rule->module);
}

static unsigned state_of_frames(const struct frame_rule *rules, const struct frame_record *frames,
                                size_t count)
{
    unsigned state = 0;
    for (size_t i = 0; rules && i < count; i++)
        for (const struct frame_rule *rule = rules; rule->state; rule++)
            if (rule_fits(rule, &frames[i]))
                state |= rule->state;
    return state;
}

static unsigned state_by_profile(const struct profile *profile, const struct thread_record *thread)
{
    const struct frame_record *frames = thread->frames.items;
    unsigned state = state_of_frames(profile->frames, frames, thread->frames.count);
    for (size_t i = 0; i < thread->frames.count; i++) {
        if (!find_entry(profile->progress_functions, names_function, frames[i].function))
            continue;
        /* What is inlined into the progress function is a part of it. */
        while (i > 0 && frames[i - 1].inlined)
            i--;
        return state | state_of_frames(profile->frames_inside_progress, frames, i);
    }
    return state;
}

unsigned profile_mpi_state(const struct thread_record *thread)
{
    unsigned state = 0;
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        state |= state_by_profile(profiles[i], thread);
    return state;
}

/* ---- Processes ---- */

bool profile_is_launcher_process(const char *name)
{
    return SEARCH(launcher_processes, begins_with, name).entry;
}

bool profile_is_daemon_process(const char *name)
{
    return SEARCH(daemon_processes, begins_with, name).entry;
}

/* ---- Recorders ---- */

static enum recorder recorder_of(struct match match)
{
    return match.profile ? match.profile->recorder : RECORDER_UNDECIDED;
}

enum recorder profile_recorder_for_library(const char *name)
{
    return recorder_of(SEARCH(linked_libraries, fits_pattern, basename(name)));
}

enum recorder profile_recorder_for_launcher(const char *path)
{
    return recorder_of(SEARCH(launchers, fits_pattern, basename(path)));
}

enum recorder profile_recorder_for_launcher_library(const char *name)
{
    return recorder_of(SEARCH(launcher_libraries, fits_pattern, basename(name)));
}
