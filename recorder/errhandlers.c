/* Error handlers, each of which lives while the program holds it or an object uses it. */
#include "recorder/records.h"

#include <stdlib.h>

struct errhandler {
    struct mpiq_errhandler record;
    struct entry entry;
    int holds;
    int users;
};

static struct record_index errhandlers = EMPTY_INDEX(errhandlers);

static struct errhandler *find(word handle)
{
    return INDEX_FIND(&errhandlers, handle, struct errhandler);
}

/* Needs the records open. One that was made out of our sight, as Open MPI's Fortran binding does,
 * has no callback. */
static struct errhandler *find_or_add(word handle, int fortran_handle)
{
    struct errhandler *errhandler = find(handle);
    if (errhandler || !(errhandler = calloc(1, sizeof *errhandler)))
        return errhandler;
    errhandler->record.handle = handle;
    errhandler->record.fortran_handle = fortran_handle;
    index_add(&errhandlers, &errhandler->entry, handle);
    mpiq_append(&mpiq_registry.errhandlers, &errhandler->record.link);
    return errhandler;
}

/* Needs the records open. */
static void adjust(struct errhandler *errhandler, int holds, int users)
{
    if (!errhandler || errhandler->record.flags & MPIDBG_ERRH_INFO_PREDEFINED)
        return;
    errhandler->holds += holds;
    errhandler->users += users;
    if (holds > 0)
        errhandler->record.flags &= ~MPIDBG_ERRH_INFO_FREED_HANDLE;
    else if (holds < 0 && errhandler->holds <= 0)
        errhandler->record.flags |= MPIDBG_ERRH_INFO_FREED_HANDLE;
    if (errhandler->holds > 0 || errhandler->users > 0)
        return;
    index_remove(&errhandlers, &errhandler->entry);
    mpiq_unlink(&errhandler->record.link);
    free(errhandler);
}

static void add(word handle, const char *name, int flags, word callback)
{
    int fortran_handle = FORTRAN_ERRHANDLER(handle);
    records_open();
    struct errhandler *errhandler = find_or_add(handle, fortran_handle);
    if (errhandler) {
        errhandler->record.name = name;
        errhandler->record.flags = flags;
        errhandler->record.callback = callback;
        errhandler->holds = 1;
    }
    records_close();
}

void errhandlers_add_predefined(void)
{
    add(HANDLE(MPI_ERRORS_ARE_FATAL), "MPI_ERRORS_ARE_FATAL", MPIDBG_ERRH_INFO_PREDEFINED, 0);
    add(HANDLE(MPI_ERRORS_RETURN), "MPI_ERRORS_RETURN", MPIDBG_ERRH_INFO_PREDEFINED, 0);
    if (ERRORS_ABORT && library_function("PMPI_Session_init"))
        add(ERRORS_ABORT, "MPI_ERRORS_ABORT", MPIDBG_ERRH_INFO_PREDEFINED, 0);
}

void errhandler_release(uint64_t *user)
{
    struct errhandler *errhandler = find(*user);
    *user = 0;
    adjust(errhandler, 0, -1);
}

/* Needs the records open. */
static void assign(uint64_t *user, word handle, int fortran_handle)
{
    adjust(find_or_add(handle, fortran_handle), 0, 1);
    errhandler_release(user);
    *user = handle;
}

void errhandler_inherit(uint64_t *user, enum mpidbg_object_kind_t kind, word object)
{
    MPI_Errhandler handle;
    int result;
    if (kind == MPIDBG_OBJECT_COMM)
        result = MPI(Comm_get_errhandler)(AS(MPI_Comm, object), &handle);
    else if (kind == MPIDBG_OBJECT_WINDOW)
        result = MPI(Win_get_errhandler)(AS(MPI_Win, object), &handle);
    else
        result = MPI(File_get_errhandler)(AS(MPI_File, object), &handle);
    if (result != MPI_SUCCESS)
        return;
    int fortran_handle = FORTRAN_ERRHANDLER(HANDLE(handle));
    records_open();
    assign(user, HANDLE(handle), fortran_handle);
    records_close();
    MPI(Errhandler_free)(&handle);
}

/* callback, new. The kind is the MPIDBG_ERRH_INFO_ flag of the objects that it is for. */
int record_errhandler_create(struct frame *frame, const struct function *function, word *arguments)
{
    word callback = arguments[0];
    arguments[0] = relay_for(callback);
    int result = forward_locally(frame, function, arguments);
    if (result == MPI_SUCCESS && recorder.recording)
        add(handle_at(arguments[1]), NULL, function->kind | MPIDBG_ERRH_INFO_C_CALLBACK, callback);
    return result;
}

int record_errhandler_free(struct frame *frame, const struct function *function, word *arguments)
{
    records_open();
    adjust(arguments[0] ? find(handle_at(arguments[0])) : NULL, -1, 0);
    records_close();
    return forward_locally(frame, function, arguments);
}

int record_set_errhandler(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    if (result != MPI_SUCCESS || !recorder.recording)
        return result;
    word handle = HANDLE(arguments[1]);
    int fortran_handle = FORTRAN_ERRHANDLER(handle);
    records_open();
    if (function->kind == MPIDBG_OBJECT_COMM) {
        struct comm *comm = comm_find(arguments[0]);
        if (comm)
            assign(&comm->record.errhandler, handle, fortran_handle);
    } else {
        static uint64_t file_default;
        struct mpiq_derived *object = derived_find(function->kind, arguments[0]);
        if (object || function->kind == MPIDBG_OBJECT_FILE)
            assign(object ? &object->errhandler : &file_default, handle, fortran_handle);
    }
    records_close();
    return result;
}

int record_get_errhandler(struct frame *frame, const struct function *function, word *arguments)
{
    int result = forward_locally(frame, function, arguments);
    records_open();
    adjust(result == MPI_SUCCESS ? find(handle_at(arguments[1])) : NULL, 1, 0);
    records_close();
    return result;
}

/* Open MPI's Fortran bindings make a handler without the C function, and MPICH's do not say that
 * it is a Fortran one. The error argument may be absent in `use mpi_f08`. */
typedef void fortran_creator(void *callback, MPI_Fint *errhandler, MPI_Fint *error);

#define FORTRAN_CREATOR(name, kind)                                                                \
    __attribute__((visibility("default"))) fortran_creator name;                                   \
    void name(void *callback, MPI_Fint *errhandler, MPI_Fint *error)                               \
    {                                                                                              \
        static fortran_creator *real;                                                              \
        if (!real && !(real = library_function(#name)))                                            \
            return;                                                                                \
        real(recorder.recording ? AS(void *, relay_for((word)callback)) : callback, errhandler,    \
             error);                                                                               \
        if (recorder.recording && (!error || *error == MPI_SUCCESS))                               \
            add(ERRHANDLER_FROM_FORTRAN(*errhandler), NULL,                                        \
                (kind) | MPIDBG_ERRH_INFO_FORTRAN_CALLBACK, (word)callback);                       \
    }

FORTRAN_CREATOR(mpi_comm_create_errhandler_, MPIDBG_ERRH_INFO_COMMUNICATOR)
FORTRAN_CREATOR(mpi_comm_create_errhandler_f08_, MPIDBG_ERRH_INFO_COMMUNICATOR)
FORTRAN_CREATOR(mpi_win_create_errhandler_, MPIDBG_ERRH_INFO_WINDOW)
FORTRAN_CREATOR(mpi_win_create_errhandler_f08_, MPIDBG_ERRH_INFO_WINDOW)
FORTRAN_CREATOR(mpi_file_create_errhandler_, MPIDBG_ERRH_INFO_FILE)
FORTRAN_CREATOR(mpi_file_create_errhandler_f08_, MPIDBG_ERRH_INFO_FILE)
