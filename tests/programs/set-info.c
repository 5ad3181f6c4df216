/* usage: set-info some|all
 * MPI_Comm_set_info is collective, although no MPI that the tests use waits in it. Built with
 * -DLIBRARY and preloaded, this file makes it synchronise, as the standard allows.
 * With "some", rank 0 alone calls it, while rank 1 waits for rank 0's next message. With "all",
 * both call it, on different communicators. */
#include <mpi.h>
#include <string.h>

#ifdef LIBRARY
int PMPI_Comm_set_info(MPI_Comm comm, MPI_Info info)
{
    return PMPI_Barrier(comm);
}

int MPI_Comm_set_info(MPI_Comm comm, MPI_Info info)
{
    return PMPI_Barrier(comm);
}
#else
int main(int argc, char **argv)
{
    int rank, value = 0;
    MPI_Comm copy;
    MPI_Info info;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Info_create(&info);
    if (rank == 0 || strcmp(argv[1], "all") == 0)
        MPI_Comm_set_info(rank == 0 ? MPI_COMM_WORLD : copy, info);
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
    else
        MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
#endif
