/* MPI_Finalize first runs the delete callbacks of the predefined communicators' attributes, which
 * may still communicate. Those of one communicator run newest first, so an older attribute of ours,
 * a marker, shows their end. The rank is finalizing once every marker has been deleted. */
#include "recorder/records.h"

#include <pthread.h>

/* MPI_COMM_SELF, MPI_COMM_WORLD and the parent. */
enum { MOST_MARKED = 3 };

static pthread_mutex_t marking = PTHREAD_MUTEX_INITIALIZER;
static word marked[MOST_MARKED];
static int marked_count;
static int markers_left; /* It stays above 0 if some callbacks have no marker. */

static struct frame *finalize_frame; /* NULL outside MPI_Finalize */
static bool is_past_callbacks, is_last_user;

static void pass_callbacks(void)
{
    is_past_callbacks = true;
    is_last_user = remove_user();
    if (!is_last_user)
        return;
    records_open();
    finalize_frame->call.kind = MPIDBG_CALL_FINALIZE;
    __atomic_or_fetch(&mpiq_registry.flags, MPIDBG_PROCESS_INFO_FINALIZING, __ATOMIC_RELAXED);
    mpiq_note_progress();
    records_close();
}

static int delete_marker(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)comm, (void)keyval, (void)value, (void)state;
    if (__atomic_sub_fetch(&markers_left, 1, __ATOMIC_RELAXED) == 0 && finalize_frame)
        pass_callbacks();
    return MPI_SUCCESS;
}

static int never_copy(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)keyval, (void)state, (void)value, (void)copy;
    *copied = 0;
    return MPI_SUCCESS;
}

static void set_marker(word comm)
{
    int keyval;
    __atomic_add_fetch(&markers_left, 1, __ATOMIC_RELAXED);
    if (MPI(Comm_create_keyval)(never_copy, delete_marker, &keyval, NULL) != MPI_SUCCESS)
        return;
    MPI(Comm_set_attr)(AS(MPI_Comm, comm), keyval, NULL);
    MPI(Comm_free_keyval)(&keyval);
}

static bool has_callbacks_in_finalize(word handle)
{
    if (!RUNS_ALL_CALLBACKS_FIRST)
        return handle == HANDLE(MPI_COMM_SELF);
    records_open();
    const struct comm *comm = comm_find(handle);
    bool is_predefined = comm && comm->record.flags & MPIDBG_COMM_INFO_PREDEFINED;
    records_close();
    return is_predefined;
}

void expect_finalize_callbacks(word comm)
{
    if (!recorder.recording || !has_callbacks_in_finalize(comm))
        return;
    pthread_mutex_lock(&marking);
    int at = 0;
    while (at < marked_count && marked[at] != comm)
        at++;
    if (at == marked_count && at < MOST_MARKED) {
        marked[marked_count++] = comm;
        set_marker(comm);
    }
    pthread_mutex_unlock(&marking);
}

/* datatype, key, value. Nothing shows when the callbacks of predefined datatypes are over. */
int record_type_set_attr(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    if (RUNS_ALL_CALLBACKS_FIRST && result == MPI_SUCCESS && is_predefined_datatype(arguments[0]))
        __atomic_store_n(&markers_left, INT32_MAX / 2, __ATOMIC_RELAXED);
    return result;
}

int record_finalize(struct frame *frame, const struct function *function, word *arguments)
{
    show_call(frame, MPIDBG_CALL_OTHER, NULL, NULL, 0);
    finalize_frame = frame;
    if (markers_left == 0)
        pass_callbacks();
    int result = forward(function, arguments);
    finalize_frame = NULL;
    if (!is_past_callbacks && result == MPI_SUCCESS)
        is_last_user = remove_user_of_ended_mpi();
    if (is_last_user)
        set_phase(MPIDBG_PHASE_FINALIZED);
    hide_call(frame);
    return result;
}
