/* ranks: 1
 * Waits, in a receive and then in a collective, for a slow process of a job that it has spawned. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int value = 5, sum;
    MPI_Comm other, merged;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    int is_child = other != MPI_COMM_NULL;
    if (is_child) {
        sleep(3);
        MPI_Send(&value, 1, MPI_INT, 0, 1, other);
    } else {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
        MPI_Recv(&value, 1, MPI_INT, 0, 1, other, MPI_STATUS_IGNORE);
    }
    MPI_Intercomm_merge(other, is_child, &merged);
    sleep(3 * is_child);
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, merged);
    printf("%d\n", sum);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
