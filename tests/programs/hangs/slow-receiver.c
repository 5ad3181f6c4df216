/* ranks: 3
 * verdict: waiting
 * waiting for: rank 1
 * rank 0: blocked in MPI_Send on MPI_COMM_WORLD, dest 1, tag 6; 4194304 bytes
 * rank 1: outside MPI, sleeping
 * rank 2: blocked in MPI_Finalize
 * cause: The receiver of a large message comes for it after ten minutes. */
#include <mpi.h>
#include <unistd.h>

enum { N = 1 << 20 };
static int data[N];

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(data, N, MPI_INT, 1, 6, MPI_COMM_WORLD);
    if (rank == 1) {
        sleep(600);
        MPI_Recv(data, N, MPI_INT, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
