/* ranks: 2
 * Never calls MPI_Init. Both ranks wait for tag 99 on a communicator made from a process set. */
#include <mpi.h>

int main(void)
{
    int rank;
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "sessions", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_set_name(comm, "set");
    MPI_Comm_rank(comm, &rank);
    MPI_Recv(&rank, 1, MPI_INT, 1 - rank, 99, comm, MPI_STATUS_IGNORE);
    return MPI_Session_finalize(&session);
}
