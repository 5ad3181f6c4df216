/* Defines MPI_X and PMPI_X for every wrapped row of mpi_functions/table.h. Both names are needed,
 * since Fortran bindings and other profiling tools call the second. */

/* Packing two stores into one vector takes more instructions than it saves. So does moving code
 * between branches, which keeps values in registers that a wrapper must then save. */
#if defined __GNUC__ && !defined __clang__
#pragma GCC optimize("no-tree-slp-vectorize", "no-tree-sink", "no-code-hoisting", "no-tree-pre")
#endif

/* Every wrapper uses the root, so this file goes by its hidden name. */
extern struct mpiq_registry mpiq_registry __asm__("mpiq_hidden_registry")
    __attribute__((visibility("hidden")));

#include "recorder/catalog.h"
#include "recorder/completion.h"
#include "recorder/transfers.h"

INLINE int wrap(const struct function *function, handler *record, word *arguments, const void *site,
                const void *stack, bool profiled)
{
    const struct binding *binding = function->binding;
    if (!profiled && UNLIKELY(!__atomic_load_n(&binding->direct, __ATOMIC_ACQUIRE))) {
        if (!binding->tool)
            bind_function(function);
        if (binding->tool)
            return call_with(binding->tool, function->arity, arguments);
    }
    struct frame *frame = frame_begin(function, site, stack, profiled);
    if (UNLIKELY(!frame))
        return binding->real ? call_with(binding->real, function->arity, arguments)
                             : call_any(function, NULL, NULL);
    int result = record(frame, function, arguments);
    return function->hot ? result : end_call(frame, result, true);
}

#define PARAMETER(i) word argument##i
#define PARAMETER_NONE void
#define VALUE(i) argument##i
#define VALUE_NONE 0

/* The assembler names keep these apart from mpi.h's prototypes. */
#define ENTRY(symbol, row, n, record, profiled)                                                    \
    __attribute__((visibility("default"))) int wrap_##symbol(WORDS_##n(PARAMETER)) __asm__(        \
        #symbol);                                                                                  \
    int wrap_##symbol(WORDS_##n(PARAMETER))                                                        \
    {                                                                                              \
        const struct function *function = &function_##row;                                         \
        const void *site = __builtin_return_address(0), *stack = __builtin_dwarf_cfa();            \
        struct thread *thread = this_thread;                                                       \
        if (function->hot && !(profiled) && LIKELY(function->binding->direct) &&                   \
            is_quick_call(thread, site))                                                           \
            return record(frame_begin_outermost(thread, function, site, stack), function,          \
                          (word[]){WORDS_##n(VALUE)});                                             \
        return wrap_carefully_##row((word[]){WORDS_##n(VALUE)}, site, stack, profiled);            \
    }

#define FUNCTION(row, n, ...)                                                                      \
    {                                                                                              \
        .name = "MPI_" #row, .binding = &binding_##row, .arity = (n), __VA_ARGS__                  \
    }
#define DEFINE(row, n, record, ...)                                                                \
    static struct binding binding_##row;                                                           \
    static const struct function function_##row = FUNCTION(row, n, __VA_ARGS__);                   \
    __attribute__((noinline)) static int wrap_carefully_##row(word *arguments, const void *site,   \
                                                              const void *stack, bool profiled)    \
    {                                                                                              \
        static const struct function careful = FUNCTION(row, n, .careful = true, __VA_ARGS__);     \
        return wrap(&careful, record, arguments, site, stack, profiled);                           \
    }                                                                                              \
    ENTRY(MPI_##row, row, n, record, false)                                                        \
    ENTRY(PMPI_##row, row, n, record, true)

#define ONE(row, n, type, ...) DEFINE(row, n, __VA_ARGS__, )
#if WRAPS_LARGE_COUNTS
#define TWO(row, n, ...) ONE(row, n, __VA_ARGS__) ONE(row##_c, n, __VA_ARGS__, .large = true)
#define LARGE(row, n, ...) ONE(row, n, __VA_ARGS__, .large = true)
#else
#define TWO ONE
#endif
#define UNWRAPPED(row, type)
#define LOCAL_FAMILY(prefix)

#include "mpi_functions/table.h"
