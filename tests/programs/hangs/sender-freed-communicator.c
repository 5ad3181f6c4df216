/* ranks: 2
 * verdict: deadlock
 * finding: peer-finalized
 * behind: none
 * rank 0: blocked in MPI_Recv on "work", source 1, tag 2
 * rank 1: blocked in MPI_Finalize; has freed "work"
 * cause: The receiver expects one message more than the sender sends before it cleans up. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Comm work;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &work);
    MPI_Comm_set_name(work, "work");
    for (int i = 0; i < 3 - rank; i++) {
        if (rank == 0)
            MPI_Recv(&value, 1, MPI_INT, 1, 2, work, MPI_STATUS_IGNORE);
        else
            MPI_Send(&value, 1, MPI_INT, 0, 2, work);
    }
    MPI_Comm_free(&work);
    MPI_Finalize();
    return 0;
}
