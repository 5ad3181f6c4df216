/* ranks: 2
 * verdict: waiting
 * waiting for: rank 0
 * rank 0: outside MPI, sleeping; in a callback of MPI_Finalize
 * rank 1: blocked in MPI_Recv on MPI_COMM_WORLD, source 0, tag 1
 * cause: Rank 0 is inside MPI_Finalize, but the delete callback of an attribute of MPI_COMM_SELF sends after ten minutes. */
#include <mpi.h>
#include <unistd.h>

static int say_goodbye(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    sleep(600);
    return MPI_Send(value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank, key, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_goodbye, &key, NULL);
    if (rank == 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, key, &value);
    else
        MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
