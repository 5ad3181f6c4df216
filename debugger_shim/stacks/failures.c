#include "debugger_shim/stacks/failures.h"

#include "debugger_shim/process/process_private.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* ---- Fatal signals ---- */

static const char *fatal_signal_name(int number)
{
    static const char *const names[] = {
        [SIGILL] = "SIGILL", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",
        [SIGFPE] = "SIGFPE", [SIGSYS] = "SIGSYS",   [SIGSEGV] = "SIGSEGV"};
    return number > 0 && (size_t)number < COUNT_OF(names) ? names[number] : NULL;
}

static bool has_siginfo(const struct signal_frame *frame)
{
    enum { HIGHEST_FAULT_CODE = 15 };
    return frame->number > 0 && frame->number <= 64 && frame->error == 0 &&
           ((frame->code >= SI_TKILL && frame->code <= HIGHEST_FAULT_CODE) ||
            frame->code == SI_KERNEL);
}

/* The kernel does not keep the number of the signal that is being handled. It blocks that signal,
 * unless asked not to, so what has been blocked since tells most. Gives 0 if nothing tells. */
static int handled_signal(const struct signal_frame *frame, uint64_t blocked_now)
{
    uint64_t since = blocked_now & ~frame->blocked_before;
    if (__builtin_popcountll(since) == 1)
        return __builtin_ffsll((long long)since);
    if (has_siginfo(frame) && (!since || since & SIGNAL_BIT(frame->number)))
        return frame->number;
    int fault = frame->fault_signal;
    return fault && (!since || since & SIGNAL_BIT(fault)) ? fault : 0;
}

bool find_crash(struct process *process, const struct stack *stack, struct crash *crash)
{
    struct task_status status = {0};
    bool is_innermost = true;
    *crash = (struct crash){0};
    for (size_t i = 1; i < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        struct signal_frame saved;
        if (frame->is_return_address ||
            !signal_frame_read(process, frame[-1].sp, frame->pc, &saved))
            continue;
        if (is_innermost && !process->facts.is_core)
            procfs_status(stack->thread, &status);
        const char *name = fatal_signal_name(handled_signal(&saved, status.blocked_signals));
        if (name)
            *crash = (struct crash){name, frame};
        status.blocked_signals = saved.blocked_before;
        is_innermost = false;
    }
    return crash->frame;
}

/* ---- Exceptions, as the Itanium C++ ABI lays them out for 64-bit programs ---- */

enum { RUNTIME_TLS_LIMIT = 64, LIBRARY_LIMIT = 4096, SCANNED_WORDS_LIMIT = 4096 };

/* Offsets from an _Unwind_Exception, whose first member says which runtime made it. */
enum { TYPE_AT = -80, HANDLER_COUNT_AT = -40, THROWN_OBJECT_AT = 32 };

/* libstdc++, if the program uses it. */
static const struct module *cxx_runtime(const struct process *process)
{
    FOR_EACH_ITEM (module, process->modules) {
        const GElf_Phdr *tls =
            module->file && module->kind == MODULE_SYSTEM && module->serves_program
                ? elf_file_segment(module->file, PT_TLS)
                : NULL;
        if (tls && tls->p_memsz <= RUNTIME_TLS_LIMIT &&
            symbol_named(module->file, "__cxa_get_globals"))
            return module;
    }
    return NULL;
}

/* The loader's number for a module's thread-local storage, or 0. Its list begins at the second word
 * of _r_debug, and each entry has the bias first and the next entry fourth. */
static uint64_t tls_number(struct process *process, const struct module *module)
{
    uint64_t number_at = thread_member_offset(process, "_thread_db_link_map_l_tls_modid");
    uint64_t entry, words[4], number;
    if (!number_at || !process_find_symbol(process, "_r_debug", &entry, NULL) ||
        !process_read_word(process, entry + 8, &entry))
        return 0;
    for (int i = 0; i < LIBRARY_LIMIT && process_read(process, entry, words, sizeof words); i++) {
        if (words[0] == module->bias)
            return process_read_word(process, entry + number_at, &number) ? number : 0;
        entry = words[3];
    }
    return 0;
}

/* A thread's vector has two words for each module, and its length before the first. */
static bool find_tls(struct process *process, const struct stack *stack,
                     const struct module *module, uint64_t *block)
{
    uint64_t vector_at = thread_member_offset(process, "_thread_db_pthread_dtvp");
    uint64_t number = tls_number(process, module), vector, length;
    return vector_at && number && stack->thread_pointer &&
           process_read_word(process, stack->thread_pointer + vector_at, &vector) &&
           process_read_word(process, vector - 16, &length) && number <= length &&
           process_read_word(process, vector + 16 * number, block);
}

/* The runtime counts a thread's uncaught exceptions in a variable that has no symbol. It follows a
 * pointer, and is the only small number in the runtime's thread-local storage. */
static bool has_uncaught_exception(struct process *process, const struct stack *stack)
{
    enum { MOST_AT_ONCE = 16 };
    const struct module *runtime = process->facts.pointer_size == 8 ? cxx_runtime(process) : NULL;
    uint64_t block, words[RUNTIME_TLS_LIMIT / 8];
    if (!runtime || !find_tls(process, stack, runtime, &block))
        return false;
    size_t count = elf_file_segment(runtime->file, PT_TLS)->p_memsz / 8;
    if (!process_read(process, block, words, count * 8))
        return false;
    for (size_t i = 1; i < count; i++)
        if (words[i] >= 1 && words[i] <= MOST_AT_ONCE &&
            (!words[i - 1] || words[i - 1] > MOST_AT_ONCE))
            return true;
    return false;
}

/* The standard library's classes that keep their text as a pointer after the virtual table. */
static bool has_plain_message(const char *type)
{
    static const char *const types[] = {
        "std::runtime_error",    "std::logic_error",    "std::out_of_range", "std::length_error",
        "std::invalid_argument", "std::domain_error",   "std::range_error",  "std::system_error",
        "std::overflow_error",   "std::underflow_error"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcmp(type, types[i]))
            return true;
    return false;
}

/* `header` is any word. A type's name is mangled, and GCC marks a local one with "*". */
static bool describe_exception(struct process *process, uint64_t header,
                               struct exception *exception)
{
    static const uint64_t gnu = 0x474e5543432b2b00, llvm = 0x434c4e47432b2b00;
    uint64_t maker, address;
    int32_t handlers;
    char name[sizeof exception->type];
    if (header % 16 || !process_read_word(process, header, &maker) ||
        (maker != gnu && maker != llvm) ||
        !process_read(process, header + HANDLER_COUNT_AT, &handlers, sizeof handlers) ||
        handlers > 0 || !process_read_word(process, header + TYPE_AT, &address) ||
        !process_read_word(process, address + 8, &address) ||
        !process_read_string(process, address, name, sizeof name))
        return false;
    char *symbol = xasprintf("_ZTS%s", name + (*name == '*')), *readable = readable_name(symbol);
    const char *type = strstr(readable, " for "); /* "typeinfo name for int" */
    snprintf(exception->type, sizeof exception->type, "%s", type ? type + strlen(" for ") : name);
    free(symbol);
    free(readable);
    if (!has_plain_message(exception->type) ||
        !process_read_word(process, header + THROWN_OBJECT_AT + 8, &address) ||
        !process_read_string(process, address, exception->message, sizeof exception->message))
        *exception->message = '\0';
    return true;
}

/* The frame whose objects are being destroyed keeps the exception's address, to pass it on. */
static void describe_from_stack(struct process *process, const struct stack *stack,
                                struct exception *exception)
{
    FOR_EACH_ITEM (frame, stack->frames) {
        for (int number = 0; number < REGISTER_LIMIT; number++)
            if (frame->is_return_address && frame->registers.known >> number & 1 &&
                describe_exception(process, frame->registers.values[number], exception))
                return;
    }
    for (size_t i = 0; i < stack->words.count && i < SCANNED_WORDS_LIMIT; i++)
        if (describe_exception(process, stack->words.items[stack->words.count - 1 - i], exception))
            return;
}

bool find_exception_in_flight(struct process *process, const struct stack *stack,
                              struct exception *exception)
{
    if (!has_uncaught_exception(process, stack))
        return false;
    *exception = (struct exception){"", ""};
    describe_from_stack(process, stack, exception);
    return true;
}
