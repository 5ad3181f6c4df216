/* ranks: 2
 * verdict: stalled
 * finding: other-threads
 * rank 0: blocked in MPI_Recv on MPI_COMM_WORLD, source 1, tag 1
 * rank 1: blocked in MPI_Recv on MPI_COMM_WORLD, source 0, tag 1
 * cause: The main threads look like a cycle, but a second thread of rank 0 sends after ten minutes. */
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

static void *send_late(void *unused)
{
    int value = 0;
    sleep(600);
    MPI_Send(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
    return unused;
}

int main(int argc, char **argv)
{
    int rank, value = 0;
    pthread_t sender;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &value);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        pthread_create(&sender, NULL, send_late, NULL);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0)
        pthread_join(sender, NULL);
    else
        MPI_Send(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
