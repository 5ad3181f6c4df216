/* ranks: 2
 * Stands still with an unmatched send and receive on each of three communicators, which MPICH
 * spreads over its VCIs. Each rank prints "ready" just before it polls for ever. */
#include <mpi.h>
#include <stdio.h>

enum { COMMS = 3 };

int main(int argc, char **argv)
{
    int rank, provided, found = 0, data[2 * COMMS] = {0};
    MPI_Comm comm[COMMS];
    MPI_Request request[2 * COMMS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < COMMS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm[i]);
        MPI_Comm_set_name(comm[i], (char[]){'c', (char)('0' + i), '\0'});
    }
    for (int i = 0; i < COMMS && rank == 0; i++) {
        MPI_Issend(&data[i], 1, MPI_INT, 1, i, comm[i], &request[i]);
        MPI_Irecv(&data[COMMS + i], 1, MPI_INT, 1, 9, comm[i], &request[COMMS + i]);
    }
    puts("ready");
    fflush(stdout);
    for (int i = 0; !found; i = (i + 1) % COMMS)
        MPI_Iprobe(1 - rank, 99, comm[i], &found, MPI_STATUS_IGNORE);
    MPI_Abort(MPI_COMM_WORLD, 1);
    return 1;
}
