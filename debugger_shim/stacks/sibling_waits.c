#include "debugger_shim/stacks/sibling_waits.h"

#include "debugger_shim/process/process_private.h"
#include "debugger_shim/stacks/callees.h"
#include "debugger_shim/stacks/thread_roles.h"

#include <linux/futex.h>
#include <signal.h>
#include <string.h>

/* The arguments of the system call, and the words at the start of glibc's pthread_mutex_t. */
enum { FUTEX_ADDRESS, FUTEX_OPERATION, FUTEX_EXPECTED, FUTEX_TIME_LIMIT };
enum { MUTEX_LOCK, MUTEX_DEPTH, MUTEX_OWNER };
enum { LOCKED_WITH_WAITERS = 2 };

void capture_wait(struct process *process, const struct thread *thread, struct stack *stack)
{
    stack->system_call = system_call_of(process, thread);
    uint64_t address = stack->system_call.arguments[FUTEX_ADDRESS];
    if (stack->system_call.kind == SYSTEM_CALL_FUTEX ||
        stack->system_call.kind == SYSTEM_CALL_RESTART)
        stack->has_futex_words =
            process_read(process, address, stack->futex_words, sizeof stack->futex_words);
}

bool is_in_untimed_futex_wait(const struct stack *stack)
{
    const struct system_call *call = &stack->system_call;
    int operation = (int)call->arguments[FUTEX_OPERATION] & FUTEX_CMD_MASK;
    return call->kind == SYSTEM_CALL_FUTEX && call->is_unfinished &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
           !call->arguments[FUTEX_TIME_LIMIT];
}

/* When the stop ends, the kernel compares the word again. If that is as expected, the thread goes
 * back to sleep; if not, it has been released and has not yet run. */
static bool will_sleep_on(const struct stack *stack)
{
    return is_in_untimed_futex_wait(stack) && stack->has_futex_words &&
           stack->futex_words[0] == (uint32_t)stack->system_call.arguments[FUTEX_EXPECTED];
}

/* No other process can wake a thread that waits on a private futex. */
static bool is_private(const struct stack *stack)
{
    return stack->system_call.arguments[FUTEX_OPERATION] & FUTEX_PRIVATE_FLAG;
}

/* ---- Frames and modules ---- */

static bool is_static_program(const struct module *module)
{
    return module->file && module->order == 0 && !elf_file_segment(module->file, PT_INTERP);
}

/* The innermost frame outside the C library, or NULL. */
static const struct frame *caller_of_c_library(const struct stack *stack)
{
    FOR_EACH_ITEM (frame, stack->frames) {
        if (!frame->module || !is_c_library(frame->module->path))
            return frame;
    }
    return NULL;
}

bool is_in_c_function(const struct stack *stack, const char *part)
{
    const struct frame *caller = caller_of_c_library(stack);
    FOR_EACH_ITEM (frame, stack->frames) {
        /* A frame of a stripped library may have no name, but its caller's instruction has. */
        bool is_inner =
            !caller || frame < caller ||
            (frame == stack->frames.items && frame->module && is_static_program(frame->module));
        const char *name = is_inner ? symbol_of_frame(frame) : callee_of(frame).name;
        if (name && strstr(name, part))
            return true;
        if (frame == caller)
            break;
    }
    return false;
}

/* Whether a module may call a function that begins with one of these names. */
static bool may_call(const struct module *module, const char *const *names)
{
    if (!module->file || is_static_program(module))
        return true;
    FOR_EACH_ITEM (import, *symbols_imported(module->file)) {
        for (const char *const *name = names; *name; name++)
            if (!strncmp(import->name, *name, strlen(*name)))
                return true;
    }
    return false;
}

/* ---- Joins and mutexes ---- */

/* A join sleeps on a futex in the C library's record of the other thread, for as long as that holds
 * the thread's id. The kernel clears it when the thread ends. */
static const struct stack *joined_thread(const struct stacks *stacks, const struct stack *stack)
{
    enum { THREAD_RECORD_BYTES = 2048 };
    const struct module *module = stack->frames.items[0].module;
    if (!module || !(is_c_library(module->path) || is_static_program(module)) ||
        !will_sleep_on(stack) || is_private(stack))
        return NULL;
    FOR_EACH_ITEM (other, stacks->threads) {
        uint64_t offset = stack->system_call.arguments[FUTEX_ADDRESS] - other->thread_pointer;
        if (other != stack && other->thread_pointer && offset < THREAD_RECORD_BYTES)
            return other;
    }
    return NULL;
}

static const struct stack *thread_with_inner_id(const struct stacks *stacks, pid_t id)
{
    FOR_EACH_ITEM (other, stacks->threads) {
        if (id > 0 && other->inner_thread == id)
            return other;
    }
    return NULL;
}

static bool is_locking_mutex(const struct stack *stack)
{
    return stack->system_call.is_unfinished && stack->has_futex_words &&
           (is_in_c_function(stack, "pthread_mutex_") || is_in_c_function(stack, "mtx_lock"));
}

static struct sibling_wait wait_for_mutex(struct process *process, const struct stacks *stacks,
                                          const struct stack *stack)
{
    const struct stack *holder =
        thread_with_inner_id(stacks, (pid_t)stack->futex_words[MUTEX_OWNER]);
    bool is_proved = holder && will_sleep_on(stack) && is_private(stack) &&
                     stack->futex_words[MUTEX_LOCK] == LOCKED_WITH_WAITERS &&
                     !is_runtime_thread(process, holder);
    return (struct sibling_wait){WAITS_FOR_MUTEX, holder, is_proved};
}

/* ---- OpenMP ---- */

/* LLVM's and Intel's runtimes have GCC's entries too. */
static bool is_openmp_runtime(const struct module *module)
{
    return module && module->file && module->kind == MODULE_SYSTEM &&
           symbol_named(module->file, "GOMP_barrier");
}

/* libgomp makes the system call itself or through syscall(), and libomp waits on a condition
 * variable. A task that ends in a jump to the C library leaves the same frames, but there the
 * runtime's call goes through a pointer. */
static bool sleeps_in_openmp_runtime(const struct stack *stack)
{
    const struct frame *frame = caller_of_c_library(stack);
    if (!frame || !is_openmp_runtime(frame->module) || !is_in_untimed_futex_wait(stack))
        return false;
    const char *callee = callee_of(frame).name;
    return frame == stack->frames.items ||
           (callee && (!strcmp(callee, "pthread_cond_wait") || !strcmp(callee, "syscall")));
}

bool is_in_openmp_wait(const struct stack *stack)
{
    const struct frame *frame = caller_of_c_library(stack);
    if (!frame || !is_openmp_runtime(frame->module) || stack->cut_short)
        return false;
    if (frame != stack->frames.items && !is_in_c_function(stack, "sched_yield"))
        return false;
    for (; frame < stack->frames.items + stack->frames.count; frame++) {
        if (frame->module && frame->module->kind == MODULE_SYSTEM)
            continue;
        const char *entry = callee_of(frame).name;
        return entry && (strstr(entry, "_barrier") || !strcmp(entry, "GOMP_loop_end") ||
                         !strcmp(entry, "GOMP_parallel") || !strcmp(entry, "__kmpc_fork_call"));
    }
    return true;
}

/* A barrier also waits for detached tasks, which anything that can call this function completes. */
static bool may_detach_tasks(const struct process *process)
{
    static const char *const fulfillers[] = {"omp_fulfill_event", NULL};
    FOR_EACH_ITEM (module, process->modules) {
        if (module->kind != MODULE_SYSTEM && may_call(module, fulfillers))
            return true;
    }
    return false;
}

struct sibling_wait find_sibling_wait(struct process *process, const struct stacks *stacks,
                                      const struct stack *stack)
{
    if (!stack->frames.count)
        return (struct sibling_wait){WAITS_FOR_NO_SIBLING, NULL, false};
    const struct stack *joined = joined_thread(stacks, stack);
    if (joined)
        return (struct sibling_wait){WAITS_IN_JOIN, joined, !is_runtime_thread(process, joined)};
    if (is_locking_mutex(stack))
        return wait_for_mutex(process, stacks, stack);
    if (sleeps_in_openmp_runtime(stack))
        return (struct sibling_wait){WAITS_IN_OPENMP, NULL,
                                     will_sleep_on(stack) && is_private(stack) &&
                                         !may_detach_tasks(process)};
    return (struct sibling_wait){WAITS_FOR_NO_SIBLING, NULL, false};
}

/* ---- Signals ---- */

static const uint64_t TIMER_SIGNALS =
    SIGNAL_BIT(SIGALRM) | SIGNAL_BIT(SIGVTALRM) | SIGNAL_BIT(SIGPROF);

/* Signals that bring news, besides SIGUSR1. The C library keeps 32 and 33 for itself. */
static const uint64_t EVENT_SIGNALS =
    SIGNAL_BIT(SIGUSR2) | SIGNAL_BIT(SIGIO) | SIGNAL_BIT(SIGCHLD) | ~(SIGNAL_BIT(34) - 1);

/* `otherwise` is the answer for a core. */
static uint64_t caught_signals(const struct process *process, uint64_t otherwise)
{
    struct task_status status;
    return !process->facts.is_core && procfs_status(process->facts.pid, &status)
               ? status.caught_signals
               : otherwise;
}

bool catches_timer_signals(const struct process *process)
{
    return caught_signals(process, 0) & TIMER_SIGNALS;
}

/* Whether the executable, or a library of the program that calls MPI, can set a handler. */
static bool may_set_handlers(const struct process *process)
{
    static const char *const mpi[] = {"MPI_", "PMPI_", "mpi_", NULL};
    static const char *const setters[] = {"signal",          "sigaction",  "sigset",
                                          "__sysv_signal",   "bsd_signal", "_gfortran_signal",
                                          "_gfortran_alarm", NULL};
    FOR_EACH_ITEM (module, process->modules) {
        if (module->kind == MODULE_APPLICATION && may_call(module, setters) &&
            (module->order == 0 || may_call(module, mpi)))
            return true;
    }
    return false;
}

/* MPICH catches SIGUSR1 itself, so that alone says nothing about the program. */
bool may_handle_signals(const struct process *process)
{
    uint64_t caught = caught_signals(process, SIGNAL_BIT(SIGUSR1));
    return caught & (TIMER_SIGNALS | EVENT_SIGNALS) ||
           (caught & SIGNAL_BIT(SIGUSR1) && may_set_handlers(process));
}
