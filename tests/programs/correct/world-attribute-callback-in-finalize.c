/* ranks: 2
 * trap on: mpich recorded
 * lacking on: sample, openmpi
 * probable: never
 * rank 0: outside MPI, sleeping; in a delete callback of MPI_COMM_WORLD, inside MPI_Finalize
 * rank 1: blocked in MPI_Recv
 * cause: None on MPICH, which runs such callbacks while MPI still works. The standard promises that only for MPI_COMM_SELF. */
#include "hold.h"

static int at_finalize(MPI_Comm comm, int key, void *attribute, void *state)
{
    hold_asleep();
    send_to(1, OTHER, comm);
    return MPI_SUCCESS;
}

int main(void)
{
    int key;
    if (start(MPI_THREAD_SINGLE) == 0) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
        MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    } else {
        receive_from(0, OTHER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
