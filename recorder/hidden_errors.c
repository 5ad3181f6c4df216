/* From 4.3 on, MPICH returns MPI_SUCCESS from a call that has failed if the program's own error
 * handler has seen the error. The call has then sent nothing and made no handle. To learn of that,
 * the recorder gives the MPI a relay in place of each handler function. */
#include "recorder/records.h"

enum { RELAYS = 16 };

static word callbacks[RELAYS];

/* While its handler runs, a call waits for nothing that its arguments name. */
static void show_as_failed(struct thread *thread, const struct mpiq_call *call)
{
    thread->failed_call = (struct mpiq_call){
        .name = call->name, .call_site = call->call_site, .kind = MPIDBG_CALL_OTHER};
    mpiq_set_call(&thread->record, &thread->failed_call);
}

/* A handler gets an object and a code, and at most one more argument from MPICH. */
static void relay(int index, word object, word code, word extra)
{
    struct thread *thread = this_thread;
    const struct mpiq_call *failed = thread->record.call;
    if (failed)
        show_as_failed(thread, failed);
    ((void (*)(word, word, ...))AS(void *, callbacks[index]))(object, code, extra);
    if (failed)
        mpiq_set_call(&thread->record, failed);
    if (thread != &no_thread && !thread->idle) {
        thread->handler_ran = true;
        become_careful();
    }
}

#define EACH_RELAY(X)                                                                              \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_RELAY(index)                                                                        \
    static void relay_##index(word object, word code, word extra)                                  \
    {                                                                                              \
        relay(index, object, code, extra);                                                         \
    }
#define NAME_RELAY(index) relay_##index,
EACH_RELAY(DEFINE_RELAY)

word relay_for(word callback)
{
    static void (*const relays[RELAYS])(word, word, word) = {EACH_RELAY(NAME_RELAY)};
    if (!MAY_HIDE_ERRORS || !callback)
        return callback;
    for (int i = 0; i < RELAYS; i++) {
        word taken = 0;
        if (__atomic_compare_exchange_n(&callbacks[i], &taken, callback, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE) ||
            taken == callback)
            return (word)relays[i];
        if (callback == (word)relays[i]) /* a Fortran binding has passed it on to the C function */
            return callback;
    }
    give_up_proofs();
    return callback;
}
