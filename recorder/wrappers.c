/* Defines MPI_X and PMPI_X for every wrapped row of mpi_functions/table.h. Both names are needed,
 * since Fortran bindings and other profiling tools call the second. */
#include "recorder/messages.h"

INLINE int wrap(const struct function *function, handler *record, word *arguments, const void *site,
                const void *stack, bool profiled)
{
    const struct binding *binding = function->binding;
    if (!profiled && UNLIKELY(!binding->direct)) {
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
    frame_end(frame);
    return result_for_program(result);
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
        word arguments[] = {WORDS_##n(VALUE)};                                                     \
        return wrap(function, record, arguments, site, stack, profiled);                           \
    }

#define DEFINE(row, n, record, ...)                                                                \
    static struct binding binding_##row;                                                           \
    static const struct function function_##row = {                                                \
        .name = "MPI_" #row, .binding = &binding_##row, .arity = (n), __VA_ARGS__};                \
    ENTRY(MPI_##row, row, n, record, false)                                                        \
    ENTRY(PMPI_##row, row, n, record, true)

#define ONE(row, n, type, ...) DEFINE(row, n, __VA_ARGS__, )
#if WRAPS_LARGE_COUNTS
#define TWO(row, n, ...) ONE(row, n, __VA_ARGS__) ONE(row##_c, n, __VA_ARGS__, .large = true)
#else
#define TWO ONE
#endif
#define UNWRAPPED(row, type)
#define LOCAL_FAMILY(prefix)

#include "mpi_functions/table.h"
