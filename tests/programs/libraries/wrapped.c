/* One function makes every call, so the line that calls MPI is the same on all ranks. */
#include <mpi.h>

static int total;

static void sum(MPI_Comm comm)
{
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, comm);
}

static void write_log(MPI_Comm comm)
{
    sum(comm); /* in the log */
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm copy, grid;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 2}, (int[]){0, 0}, 0, &grid);
    if (rank == 2)
        write_log(copy);
    sum(grid);
    return MPI_Finalize();
}
