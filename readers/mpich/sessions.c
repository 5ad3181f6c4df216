/* Sessions. */
#include "readers/mpich/objects.h"

#include <string.h>

/* MPIR_Session, counted from the end of its mutex. From 5.0 it has no thread level of its own. */
enum { SESSION_ERRHANDLER = 0, SESSION_SET_COUNT = 32, SESSION_SETS = 40 };

/* MPIR_Pset, a process set of 5.0 */
enum { SET_NAME = 0, SET_GROUP = 8, SET_SIZE = 16, MAX_SETS = 1 << 16 };

enum { SESSION_NULL = 0x38000000 };

struct session_layout {
    int thread_level, size;
};

static struct session_layout session_layout(const struct mpich *mpi)
{
    int series = mpi->layout.series;
    return series >= 50   ? (struct session_layout){LAYOUT_ABSENT, 56}
           : series == 43 ? (struct session_layout){20, 40}
           : series == 42 ? (struct session_layout){16, 32}
                          : (struct session_layout){8, 16};
}

static mqs_taddr_t session_pool(struct mpich *mpi)
{
    return mpich_find_pool(mpi, "MPIR_Session_mem", MPICH_SESSION, 0);
}

int mpich_offset_after_mutex(struct mpich *mpi)
{
    enum { HEADER_SIZE = 8 };
    if (!mpi->after_mutex)
        mpi->after_mutex = mpich_object_size(mpi, session_pool(mpi)) - session_layout(mpi).size;
    return mpi->after_mutex >= HEADER_SIZE ? mpi->after_mutex : LAYOUT_ABSENT;
}

/* A session that has been finalized lives on while it has groups, but its sets are freed. */
static void note_groups_of(struct mpich *mpi, struct view *session, int at, address_map *held)
{
    static const char world[] = "mpi://WORLD";
    int count = view_int(session, at + SESSION_SET_COUNT);
    struct view sets = view_array(mpi->target, view_pointer(session, at + SESSION_SETS),
                                  count <= MAX_SETS ? count : 0, SET_SIZE);
    char first_name[sizeof world + 1];
    if (target_string(mpi->target, view_pointer(&sets, SET_NAME), first_name, sizeof first_name) ||
        strcmp(first_name, world) != 0)
        return;
    for (int64_t i = 0; i < count; i++)
        address_map_add(&mpi->target->scratch, held, view_pointer(&sets, i * SET_SIZE + SET_GROUP),
                        0);
}

void mpich_note_groups_of_sessions(struct mpich *mpi, address_map *held)
{
    view_list sessions = {0};
    if (mpi->layout.series < 50 || mpich_offset_after_mutex(mpi) == LAYOUT_ABSENT)
        return;
    mpich_live_objects(mpi, session_pool(mpi), &sessions);
    for (size_t i = 0; i < sessions.count; i++)
        note_groups_of(mpi, &sessions.items[i], mpich_offset_after_mutex(mpi), held);
}

static enum problem read_session(struct mpich *mpi, struct view *view)
{
    int at = mpich_offset_after_mutex(mpi), level_at = session_layout(mpi).thread_level;
    view_require(view, at != LAYOUT_ABSENT);
    int level = level_at == LAYOUT_ABSENT ? mpich_thread_level(mpi) : view_int(view, at + level_at);
    mqs_taddr_t errhandler = view_pointer(view, at + SESSION_ERRHANDLER);
    if (view->error)
        return view->error;
    struct model_object *session =
        mpich_add_object(mpi, MPIDBG_OBJECT_SESSION, view_unsigned(view, MPICH_OBJECT_HANDLE, 4));
    if (!session)
        return PROBLEM_NO_MEMORY;
    session->session.errhandler = mpich_errhandler_at(mpi, errhandler);
    /* Before 4.2 MPI_Session_get_info claims the highest level, whichever the session has. */
    int lowest = mpi->layout.series < 42 ? MPIDBG_THREAD_MULTIPLE : MPIDBG_THREAD_SINGLE;
    if (level >= lowest && level <= MPIDBG_THREAD_MULTIPLE)
        session->session.thread_level = level;
    return PROBLEM_NONE;
}

void mpich_read_sessions(struct mpich *mpi)
{
    mpi->model->capabilities[MPIDBG_OBJECT_SESSION] = MPIDBG_OBJECT_CAP_BASIC;
    mpich_add_predefined(mpi, MPIDBG_OBJECT_SESSION, SESSION_NULL, "MPI_SESSION_NULL",
                         MPIDBG_OBJECT_INFO_NULL);
    mpich_read_pool(mpi, MPIDBG_OBJECT_SESSION, session_pool(mpi), read_session);
}
