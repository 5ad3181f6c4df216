#include "sample_runtime/call.h"

#include "sample_runtime/errors.h"
#include "sample_runtime/transport.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_key_t thread_key;

static void forget_thread(void *record)
{
    transport_lock();
    mpiq_unlink(record);
    transport_unlock();
    free(record);
}

static void create_thread_key(void)
{
    pthread_key_create(&thread_key, forget_thread);
}

static struct mpiq_thread *this_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_thread_key);
    struct mpiq_thread *thread = pthread_getspecific(thread_key);
    if (!thread) {
        thread = allocate(sizeof *thread);
        mpiq_thread_add(thread);
        pthread_setspecific(thread_key, thread);
    }
    return thread;
}

struct call *call_enter(struct call *call, const char *name, const void *call_site)
{
    if (mpiq_registry.phase != MPIDBG_PHASE_INITIALIZED)
        fatal("%s was called %s", name,
              mpiq_registry.phase == MPIDBG_PHASE_FINALIZED ? "after MPI_Finalize"
                                                            : "before MPI_Init");
    mpiq_call_init(&call->record);
    call->record.name = name;
    call->record.call_site = call_site;
    call->error_comm = MPI_COMM_WORLD;
    transport_lock();
    return call;
}

int leave(struct call *call)
{
    if (call->shown && call->record.kind != MPIDBG_CALL_POLL)
        mpiq_note_progress();
    if (call->error)
        errors_raise(call);
    call_suspend(call);
    return call->error;
}

static void publish(struct call *call)
{
    if (call->record.kind != MPIDBG_CALL_POLL)
        mpiq_change_begin();
    mpiq_set_call(this_thread(), &call->record);
}

void call_show(struct call *call, enum mpidbg_call_kind_t kind)
{
    call->record.kind = kind;
    call->shown = true;
    publish(call);
}

void call_wait(struct call *call, bool (*done)(const struct call *))
{
    mpiq_change_end();
    while (!done(call))
        transport_sleep();
    mpiq_change_begin();
}

void call_suspend(struct call *call)
{
    if (call->shown) {
        mpiq_set_call(this_thread(), NULL);
        if (call->record.kind != MPIDBG_CALL_POLL)
            mpiq_change_end();
    }
    transport_unlock();
}

void call_resume(struct call *call)
{
    transport_lock();
    if (call->shown)
        publish(call);
}
