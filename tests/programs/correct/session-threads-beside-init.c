/* ranks: 2
 * trap on: ob1 stock
 * lacking on: sample, without-sessions, openmpi ucx
 * probable: never
 * rank 0: blocked in MPI_Recv; another thread sleeps, and will send
 * rank 1: blocked in MPI_Recv
 * cause: None. MPI_Init asked for no threads, but a session was granted MPI_THREAD_MULTIPLE. */
#include "hold.h"

static MPI_Comm comm;

static void *ask_later(void *unused)
{
    hold_asleep();
    send_to(1, QUESTION, comm);
    return unused;
}

int main(void)
{
    int rank;
    MPI_Session session;
    MPI_Info info;
    MPI_Group group;
    pthread_t thread;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Init(NULL, NULL);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) {
        pthread_create(&thread, NULL, ask_later, NULL);
        receive_from(1, ANSWER, comm);
        pthread_join(thread, NULL);
    } else {
        answer_rank_0(comm);
    }
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return MPI_Session_finalize(&session);
}
