/* Threads and their calls, off the hot path: first calls, callbacks and calls that never return. */
#include "recorder/records.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

struct recorder recorder = {.datatype_epoch = 1};
struct thread no_thread;
_Thread_local struct thread *this_thread = &no_thread;

/* Threads end outside MPI's rules for who may call when, so their list has a lock of its own. */
static pthread_mutex_t thread_list = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_key;

void lock_slowly(void)
{
    for (unsigned tries = 0; __atomic_test_and_set(&recorder.locked, __ATOMIC_ACQUIRE); tries++)
        if (tries > 64)
            sched_yield();
}

void become_careful(void)
{
    pthread_mutex_lock(&thread_list);
    __atomic_store_n(&recorder.careful, true, __ATOMIC_SEQ_CST);
    for (struct mpiq_link *link = mpiq_registry.threads.first; link; link = link->next)
        ((struct thread *)((char *)link - offsetof(struct thread, record)))->quick_size = 0;
    pthread_mutex_unlock(&thread_list);
}

void give_up_proofs(void)
{
    __atomic_or_fetch(&mpiq_registry.flags, MPIDBG_PROCESS_INFO_UNMODELLED, __ATOMIC_RELAXED);
}

int call_any(const struct function *function, void *target, const word *arguments)
{
    if (target)
        return call_with(target, function->arity, arguments);
    warn("%s was called, but no MPI library in this process has it.", function->name);
    return MPI_ERR_OTHER;
}

void *scratch_grow(struct scratch *scratch, size_t size)
{
    free(scratch->memory);
    scratch->memory = malloc(2 * size);
    scratch->size = scratch->memory ? 2 * size : 0;
    return scratch->memory;
}

/* For a frame that is zeroed. */
static struct frame *frame_init(struct frame *frame, struct thread *thread)
{
    static const enum mpidbg_request_kind_t kinds[FRAME_OPERATIONS] = {
        [SENT] = MPIDBG_REQUEST_SEND,
        [RECEIVED] = MPIDBG_REQUEST_RECEIVE,
        [PROBED] = MPIDBG_REQUEST_PROBE};
    frame->thread = thread;
    mpiq_call_init(&frame->call);
    for (int i = 0; i < FRAME_OPERATIONS; i++) {
        mpiq_request_init(&frame->operations[i]);
        frame->operations[i].kind = kinds[i];
        frame->operations[i].state = MPIDBG_STATE_UNOBSERVED;
        frame->operations[i].operation_flags = MPIDBG_OP_INFO_BLOCKING;
        frame->operation_list[i] = &frame->operations[i];
    }
    frame->operations[PROBED].bytes = frame->operations[PROBED].count = 0;
    return frame;
}

static struct frame *frame_create(struct thread *thread)
{
    struct frame *frame = calloc(1, sizeof *frame);
    return frame ? frame_init(frame, thread) : NULL;
}

static void frame_destroy(struct frame *frame)
{
    free(frame->requests.memory);
    free(frame->statuses.memory);
    if (frame != &frame->thread->first_frame)
        free(frame);
}

static struct frame *innermost(const struct thread *thread)
{
    if (thread->nested)
        return thread->nested;
    return thread->idle ? NULL : thread->base;
}

/* Takes back a call that a jump or an exception has left. Its frame stays allocated, since a
 * user-level thread that merely yielded looks the same, and will come back to it. */
static void abandon_innermost(struct thread *thread)
{
    struct frame *frame = innermost(thread);
    give_up_proofs();
    become_careful();
    records_open();
    hide_call(frame);
    for (int i = 0; i < FRAME_OPERATIONS; i++)
        operation_abandon(&frame->operations[i]);
    records_close();
    if (frame == thread->base)
        thread->idle = thread->base = frame_create(thread);
    else
        thread->nested = frame->outer == thread->base ? NULL : frame->outer;
    if (frame->outer)
        thread->record.stack_address = frame->outer->stack;
    frame->outer = NULL;
    frame->outer_call = NULL;
    frame->abandoned = true;
}

static void thread_destroy(void *data)
{
    struct thread *thread = data;
    this_thread = &no_thread;
    while (innermost(thread))
        abandon_innermost(thread);
    pthread_mutex_lock(&thread_list);
    mpiq_unlink(&thread->record.link);
    pthread_mutex_unlock(&thread_list);
    if (thread->base)
        frame_destroy(thread->base);
    free(thread->sites);
    free(thread);
}

static void create_thread_key(void)
{
    pthread_key_create(&thread_key, thread_destroy);
}

static struct thread *thread_create(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    thread->idle = thread->base = frame_init(&thread->first_frame, thread);
    pthread_once(&once, create_thread_key);
    pthread_setspecific(thread_key, thread);
    pthread_mutex_lock(&thread_list);
    mpiq_thread_add(&thread->record);
    pthread_mutex_unlock(&thread_list);
    return this_thread = thread;
}

/* The MPI calls itself by the PMPI_ names, except in its file code. An MPI_ name that returns into
 * the MPI is otherwise the last call of one of the program's callbacks, even if no recorded call
 * is in progress, or comes from a library of the program's that is named like one of the MPI's. */
static bool is_librarys_own(const struct thread *thread, const struct function *function,
                            bool profiled)
{
    const struct mpiq_call *outer = thread->record.call;
    return profiled || (outer && (strncmp(function->name, "MPI_File_", 9) == 0 ||
                                  strncmp(outer->name, "MPI_File_", 9) == 0));
}

static struct frame *next_frame(struct thread *thread, const void *stack)
{
    struct frame *outer = innermost(thread), *frame;
    if (outer)
        outer->stack = thread->record.stack_address;
    while ((outer = innermost(thread)) && outer->stack <= stack)
        abandon_innermost(thread);
    if (!outer) {
        frame = thread->idle;
        thread->idle = NULL;
    } else if ((frame = frame_create(thread))) {
        frame->outer = outer;
        frame->outer_call = thread->record.call;
        thread->nested = frame;
    }
    return frame;
}

__attribute__((noinline)) static struct frame *
begin_any_frame(const struct function *function, const void *site, const void *stack, bool profiled)
{
    if (!is_bound(function))
        bind_function(function);
    if (!function->binding->real || !library_is_ours())
        return NULL;
    struct thread *thread = this_thread != &no_thread ? this_thread : thread_create();
    struct frame *frame = NULL;
    if (thread) {
        enum caller caller = classify_caller(thread, site);
        if (caller == CALLER_LIBRARY && is_librarys_own(thread, function, profiled))
            return NULL;
        if (caller != CALLER_PROGRAM)
            site = site_behind_binding(thread, site, caller, stack);
        frame = next_frame(thread, stack);
    }
    if (!frame) {
        give_up_proofs();
        return NULL;
    }
    return frame_start(thread, frame, function, site, stack);
}

/* Every call of a Fortran program comes here, so the usual one is dealt with first. */
struct frame *frame_begin_slowly(const struct function *function, const void *site,
                                 const void *stack, bool profiled)
{
    struct thread *thread = this_thread;
    struct frame *frame = is_bound(function) ? thread->idle : NULL;
    const void *own_site = frame ? known_site_behind_binding(thread, site, stack) : NULL;
    if (!own_site)
        return begin_any_frame(function, site, stack, profiled);
    thread->idle = NULL;
    return frame_start(thread, frame, function, own_site, stack);
}

void frame_end_slowly(struct frame *frame)
{
    struct thread *thread = frame->thread;
    while (!frame->abandoned && thread->nested != frame)
        abandon_innermost(thread);
    if (!frame->abandoned) {
        thread->nested = frame->outer == thread->base ? NULL : frame->outer;
        thread->record.stack_address = frame->outer->stack;
    }
    frame_destroy(frame);
}

int record_other(struct frame *frame, const struct function *function, word *arguments)
{
    show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    int result = forward(function, arguments);
    records_open();
    hide_call(frame);
    mpiq_note_progress();
    records_close();
    return result;
}

int forward_locally(struct frame *frame, const struct function *function, const word *arguments)
{
    show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    int result = forward(function, arguments);
    hide_call(frame);
    return result;
}
