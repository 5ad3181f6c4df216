/* How a call of the program's passes through the recorder: its function, thread and frame. */
#ifndef MPIQ_RECORDER_CALLS_H
#define MPIQ_RECORDER_CALLS_H

#include "recorder/abi.h"

#define INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define COLD __attribute__((cold))

/* Keeps a value in a register, where the compiler would rather work it out twice. */
#define KEEP(variable) __asm__("" : "+r"(variable))

/* Declared again so that the compiler knows it to be rare. */
/* NOLINTBEGIN(readability-redundant-declaration) */
COLD struct mpiq_traffic *mpiq_traffic_create(struct mpiq_comm *comm, int peer);
/* NOLINTEND(readability-redundant-declaration) */

/* Where a wrapped function leads, found on its first call. */
struct binding {
    void *real;  /* the MPI's PMPI_ function, or its synchronous twin under --sync-sends */
    void *tool;  /* another profiling tool's MPI_ function, or NULL */
    bool direct; /* there is a `real` and no `tool` */
};

/* How the arguments of a collective give its data. */
enum data_form {
    DATA_NONE,
    DATA_BROADCAST,      /* buffer, count, datatype */
    DATA_REDUCE,         /* two buffers, count, datatype, operation */
    DATA_REDUCE_SCATTER, /* the same with counts */
    /* These have the sending side and then the receiving one. */
    DATA_EQUAL,
    DATA_SENDS_VARY,
    DATA_RECEIVES_VARY,
    DATA_BOTH_VARY,
    DATA_EACH_TYPE_VARIES,
    DATA_OF_NEIGHBOURS = 0x10 /* may be added to those */
};

/* A row of mpi_functions/table.h. Positions of arguments count from 1, and 0 means that there is
 * none. */
struct function {
    const char *name;
    struct binding *binding;
    const char *synchronous; /* the function that takes its place under --sync-sends */
    int8_t arity;
    bool large;    /* counts are MPI_Count */
    bool sequence; /* it is collective over its window or file */
    bool hot;      /* its handler is inlined, and ends the call itself: see FORWARD_AND_END */
    bool careful;  /* for a hot handler */
    int8_t data;   /* enum data_form */
    int8_t kind;   /* what its handler tells functions apart by */
    int8_t mode;   /* enum mpidbg_operation_info_bitmap_t, or COMPLETION_TESTS */
    int8_t object; /* the communicator, window or file */
    int8_t root;   /* or the target of a lock */
    int8_t count;  /* the datatype follows it */
    int8_t root_count;
};

#define ARGUMENT(function, arguments, role) ((arguments)[(function)->role - 1])
#define LAST_ARGUMENT(function, arguments) ARGUMENT(function, arguments, arity)

struct datatype {
    word handle;
    uint64_t epoch;
    int64_t size;
    const char *name;
};

enum { DATATYPE_CACHE = 16 };

/* Room that grows to the largest need of a thread's calls. */
struct scratch {
    void *memory;
    size_t size;
};

/* The operations that a blocking call may have. */
enum { SENT, RECEIVED, PROBED, FRAME_OPERATIONS };

enum { MOST_HOT_ARGUMENTS = 7 };

/* One call in progress. It is not on the stack, which an error handler may unwind without us. */
struct frame {
    struct mpiq_call call;
    struct thread *thread;
    struct frame *outer;                /* the call whose callback made this one, or NULL */
    const struct mpiq_call *outer_call; /* as that was shown, or NULL */
    const void *stack; /* kept here while an inner call has the thread's stack_address */
    struct mpiq_request operations[FRAME_OPERATIONS];
    struct mpiq_request *operation_list[FRAME_OPERATIONS];
    struct mpiq_request *one_request; /* what MPI_Wait or MPI_Test was given */
    MPI_Status status;                /* for a status that only we need */
    struct scratch requests, statuses;
    word arguments[MOST_HOT_ARGUMENTS]; /* see SET_ASIDE */
    bool abandoned;
};

struct thread {
    struct frame first_frame; /* `base`, until a call is left by a jump */
    struct mpiq_thread record;
    struct frame *idle;         /* `base`, unless a call is in progress */
    word program, program_size; /* the code that the last call came from, unless it was a binding */
    word quick_size;            /* that size, or 0 once calls must be careful */
    struct frame *base;
    struct frame *nested; /* the innermost call, if it is not `base` */
    bool handler_ran;     /* an error handler has returned into the call in progress */
    struct datatype datatypes[DATATYPE_CACHE];
    struct known_site *sites;
    int site_count;
    struct mpiq_call failed_call; /* shown while an error handler runs */
};

/* A thread that has no record yet has `no_thread`, which is never idle and never changes. */
extern struct thread no_thread __attribute__((visibility("hidden")));
extern _Thread_local struct thread *this_thread __attribute__((tls_model("initial-exec")));

struct recorder {
    bool recording;
    bool threaded;
    bool careful; /* see may_end_quickly; it is never cleared */
    bool locked;
    bool sync_sends;
    int standard_mode; /* of sends that name no mode: enum mpidbg_operation_info_bitmap_t */
    word null_request;
    uint64_t datatype_epoch;
    struct datatype datatypes[DATATYPE_CACHE]; /* for calls that need not be careful */
};

extern struct recorder recorder __attribute__((visibility("hidden")));

/* ---- binding.c ---- */

/* Fills the function's binding. */
void bind_function(const struct function *function);

/* Whether the process's MPI has our ABI. If it does not, this says so, once. */
bool library_is_ours(void);

/* Writes a line to standard error. */
void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- callers.c ---- */

enum caller { CALLER_PROGRAM, CALLER_BINDING, CALLER_LIBRARY };

/* Whose code a return address is in. For the program's, `thread` learns its range. */
enum caller classify_caller(struct thread *thread, const void *address);

/* Counts the module of an address as the MPI's, or as a layer between the program and the MPI. */
void note_module(const void *address, enum caller caller);

/* The program's return address, for a call that came through a binding. */
const void *site_behind_binding(struct thread *thread, const void *site, enum caller caller,
                                const void *stack);

/* The same if the thread has seen this site of a binding before; otherwise NULL. */
const void *known_site_behind_binding(const struct thread *thread, const void *site,
                                      const void *stack);

/* ---- frames.c ---- */

/* NULL if the call is not to be recorded. `profiled` is true for a call by the PMPI_ name. */
struct frame *frame_begin_slowly(const struct function *function, const void *site,
                                 const void *stack, bool profiled);
COLD void frame_end_slowly(struct frame *frame);
COLD void *scratch_grow(struct scratch *scratch, size_t size);
COLD void lock_slowly(void);

/* From now on, every call is careful. */
COLD void become_careful(void);

/* From now on the records prove nothing. */
COLD void give_up_proofs(void);

/* Calls `target`, or fails if the MPI lacks the function. */
int call_any(const struct function *function, void *target, const word *arguments);

/* ---- The hot path ---- */

/* clang-format off */
#define WORDS_0(each) each##_NONE
#define WORDS_1(each) each(0)
#define WORDS_2(each) WORDS_1(each), each(1)
#define WORDS_3(each) WORDS_2(each), each(2)
#define WORDS_4(each) WORDS_3(each), each(3)
#define WORDS_5(each) WORDS_4(each), each(4)
#define WORDS_6(each) WORDS_5(each), each(5)
#define WORDS_7(each) WORDS_6(each), each(6)
#define WORDS_8(each) WORDS_7(each), each(7)
#define WORDS_9(each) WORDS_8(each), each(8)
#define WORDS_10(each) WORDS_9(each), each(9)
#define WORDS_11(each) WORDS_10(each), each(10)
#define WORDS_12(each) WORDS_11(each), each(11)
#define WORDS_13(each) WORDS_12(each), each(12)
#define WORD_TYPE(i) word
#define WORD_TYPE_NONE void
#define WORD_VALUE(i) arguments[i]
#define WORD_VALUE_NONE
#define CALL_CASE(n) case n: return ((int (*)(WORDS_##n(WORD_TYPE)))target)(WORDS_##n(WORD_VALUE));

INLINE int call_with(void *target, int arity, const word *arguments)
{
    switch (arity) {
    CALL_CASE(0) CALL_CASE(1) CALL_CASE(2) CALL_CASE(3) CALL_CASE(4) CALL_CASE(5) CALL_CASE(6)
    CALL_CASE(7) CALL_CASE(8) CALL_CASE(9) CALL_CASE(10) CALL_CASE(11) CALL_CASE(12) CALL_CASE(13)
    default: __builtin_unreachable();
    }
}
/* clang-format on */

/* Among the recorder's functions, the result of a failed call for which the MPI gave MPI_SUCCESS.
 */
enum { HIDDEN_ERROR = INT32_MIN };

INLINE int true_result(int result)
{
    if (!MAY_HIDE_ERRORS || LIKELY(!this_thread->handler_ran))
        return result;
    this_thread->handler_ran = false;
    return result == MPI_SUCCESS ? HIDDEN_ERROR : result;
}

INLINE int result_for_program(int result)
{
    return MAY_HIDE_ERRORS && UNLIKELY(result == HIDDEN_ERROR) ? MPI_SUCCESS : result;
}

/* Does what the program asked for. It is quicker if `arity` is a constant. */
INLINE int forward_with(const struct function *function, int arity, const word *arguments)
{
    void *real = function->binding->real;
    return true_result(__builtin_constant_p(arity) ? call_with(real, arity, arguments)
                                                   : call_any(function, real, arguments));
}

INLINE int forward(const struct function *function, const word *arguments)
{
    return forward_with(function, function->arity, arguments);
}

/* Records are read and changed only between an opening and a closing, which do not nest. */
INLINE void records_open_if(bool careful)
{
    if (careful && recorder.threaded && __atomic_test_and_set(&recorder.locked, __ATOMIC_ACQUIRE))
        lock_slowly();
    mpiq_change_begin();
}

INLINE void records_close_if(bool careful)
{
    mpiq_change_end();
    if (careful && recorder.threaded)
        __atomic_clear(&recorder.locked, __ATOMIC_RELEASE);
}

INLINE void records_open(void)
{
    records_open_if(true);
}

INLINE void records_close(void)
{
    records_close_if(true);
}

/* Another thread may just have filled the binding. */
INLINE bool is_bound(const struct function *function)
{
    return __atomic_load_n(&function->binding->real, __ATOMIC_ACQUIRE);
}

INLINE struct frame *frame_start(struct thread *thread, struct frame *frame,
                                 const struct function *function, const void *site,
                                 const void *stack)
{
    thread->record.stack_address = stack;
    frame->call.name = function->name;
    frame->call.call_site = site;
    return frame;
}

/* Whether a call comes straight from the program, on a thread that is in no other call. */
INLINE bool is_outermost_call(const struct thread *thread, const void *site)
{
    return LIKELY(thread->idle) && LIKELY((word)site - thread->program < thread->program_size);
}

/* The same, and that it need not be careful. */
INLINE bool is_quick_call(const struct thread *thread, const void *site)
{
    return LIKELY(thread->idle) && LIKELY((word)site - thread->program < thread->quick_size);
}

/* For such a call. */
INLINE struct frame *frame_begin_outermost(struct thread *thread, const struct function *function,
                                           const void *site, const void *stack)
{
    struct frame *frame = function->careful ? thread->idle : &thread->first_frame;
    thread->idle = NULL;
    return frame_start(thread, frame, function, site, stack);
}

INLINE struct frame *frame_begin(const struct function *function, const void *site,
                                 const void *stack, bool profiled)
{
    struct thread *thread = this_thread;
    return LIKELY(is_bound(function)) && is_outermost_call(thread, site)
               ? frame_begin_outermost(thread, function, site, stack)
               : frame_begin_slowly(function, site, stack, profiled);
}

INLINE struct thread *thread_of(struct frame *frame, bool careful)
{
    return careful ? frame->thread : (struct thread *)frame;
}

INLINE void frame_end(struct frame *frame)
{
    if (LIKELY(frame == frame->thread->base))
        frame->thread->idle = frame;
    else
        frame_end_slowly(frame);
}

/* Shows the call as waiting on the first `count` of `requests`. */
INLINE void show_call_if(struct frame *frame, bool careful, enum mpidbg_call_kind_t kind,
                         const struct mpiq_comm *comm, struct mpiq_request *const *requests,
                         int count)
{
    frame->call.kind = kind;
    frame->call.comm = comm;
    if (count)
        frame->call.requests = requests;
    frame->call.request_count = count;
    mpiq_set_call(&thread_of(frame, careful)->record, &frame->call);
}

INLINE void show_call(struct frame *frame, enum mpidbg_call_kind_t kind,
                      const struct mpiq_comm *comm, struct mpiq_request *const *requests, int count)
{
    show_call_if(frame, true, kind, comm, requests, count);
}

INLINE void hide_call_if(struct frame *frame, bool careful)
{
    mpiq_set_call(&thread_of(frame, careful)->record, careful ? frame->outer_call : NULL);
}

INLINE void hide_call(struct frame *frame)
{
    hide_call_if(frame, true);
}

/* Gives the result for the program. */
INLINE int end_call(struct frame *frame, int result, bool careful)
{
    if (careful)
        frame_end(frame);
    else
        thread_of(frame, false)->idle = frame;
    return result_for_program(result);
}

/* The handlers of the calls that programs make by the million are compiled twice. The careful copy
 * serves every call. The other leaves out the checks for what is known not to be so: threads, an
 * outer call, a failure, an error handler that has run, or a call that was left by a jump. Whatever
 * may bring one of those about during a call uses become_careful. */
INLINE bool may_end_quickly(const struct function *function, int result)
{
    return !function->careful && LIKELY(result == MPI_SUCCESS) && LIKELY(!recorder.careful);
}

/* Makes the call, and leaves it to the caller to find its true result. */
INLINE int call_real(const struct function *function, const word *arguments)
{
    return call_with(function->binding->real, function->arity, arguments);
}

/* Makes the call, and gives end(frame, function, ..., its result, whether to be careful). */
#define FORWARD_AND_END(end, frame, function, arguments, ...)                                      \
    ({                                                                                             \
        int result_ = call_real(function, arguments);                                              \
        may_end_quickly(function, result_)                                                         \
            ? end(frame, function, __VA_ARGS__, MPI_SUCCESS, false)                                \
            : end(frame, function, __VA_ARGS__, true_result(result_), true);                       \
    })

/* Runs a statement that is seldom needed with the call's arguments in its frame. The compiler would
 * otherwise keep them, on every path, in registers that it must first save. */
#define SET_ASIDE(frame, function, arguments, statement)                                           \
    do {                                                                                           \
        copy_arguments((frame)->arguments, arguments, (function)->arity);                          \
        statement;                                                                                 \
        copy_arguments(arguments, (frame)->arguments, (function)->arity);                          \
    } while (0)

INLINE void copy_arguments(word *to, const word *from, int count)
{
#pragma GCC unroll 7
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

INLINE void *scratch_room(struct scratch *scratch, size_t size)
{
    return LIKELY(size <= scratch->size) ? scratch->memory : scratch_grow(scratch, size);
}

INLINE int64_t count_of(const struct function *function, word count)
{
    return function->large ? (int64_t)count : (int)count;
}

/* Records a call, makes it and gives its result. It may change `arguments`. */
typedef int handler(struct frame *frame, const struct function *function, word *arguments);

#endif
