/* ranks: 3
 * cases: split, intercomm, intercomm-any-source
 * trap on: ch4 stock, ucx stock, openmpi ucx
 * probable: never
 * rank 0: blocked in MPI_Recv; from rank 2, which another communicator numbers differently
 * rank 1: blocked in MPI_Recv
 * rank 2: outside MPI, sleeping
 * cause: None. Rank 0 seems to wait for rank 1 if its source is taken for a world rank, or looked up in the local group. */
#include "hold.h"

int main(int argc, char **argv)
{
    int rank = start(MPI_THREAD_SINGLE), source = 1, destination = 0;
    MPI_Comm comm, local;
    if (strcmp(argv[1], "split") == 0) {
        MPI_Comm_split(MPI_COMM_WORLD, rank == 1, rank, &comm);
    } else {
        /* The local group is ranks 1 and 0, in that order, and the remote group is rank 2. */
        MPI_Comm_split(MPI_COMM_WORLD, rank == 2, -rank, &local);
        MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, rank == 2 ? 1 : 2, OTHER, &comm);
        source = strcmp(argv[1], "intercomm") == 0 ? 0 : MPI_ANY_SOURCE;
        destination = 1;
    }
    if (rank == 0) {
        receive_from(source, OTHER, comm);
        send_to(1, QUESTION, MPI_COMM_WORLD);
    } else if (rank == 1) {
        receive_from(0, QUESTION, MPI_COMM_WORLD);
    } else {
        hold_asleep();
        send_to(destination, OTHER, comm);
    }
    return MPI_Finalize();
}
