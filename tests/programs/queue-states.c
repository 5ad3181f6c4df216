/* ranks: 4
 * Stands still with operations in every state and on every kind of communicator.
 * tests/e2e/test_openmpi_queues.py has the queues. Each rank prints "ready" when it is about done. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { BIG = 1 << 22 };
static int big[2 * BIG], small[16];

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

/* The gaps keep the receiver from copying it all by itself. */
static MPI_Datatype strided(void)
{
    MPI_Datatype type;
    MPI_Type_vector(BIG, 1, 2, MPI_INT, &type);
    MPI_Type_set_name(type, "strided");
    MPI_Type_commit(&type);
    return type;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Request request[12];
    MPI_Comm half, inter;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half); /* {2, 0} and {3, 1} */
    MPI_Comm_set_name(half, "half");
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank % 2 ? 2 : 3, 99, &inter);
    MPI_Comm_set_name(inter, "inter");

    if (rank == 0) {
        MPI_Probe(1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Probe(1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv_init(small, 3, MPI_INT, 3, 3, MPI_COMM_WORLD, &request[0]);
        MPI_Irecv(big, 1, strided(), MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request[1]);
        MPI_Irecv(small + 4, 4, MPI_INT, 1, MPI_ANY_TAG, MPI_COMM_WORLD, &request[2]);
        MPI_Start(&request[0]);
        MPI_Irecv(small + 8, 1, MPI_INT, 0, 4, inter, &request[3]);
        MPI_Irecv(small + 9, 1, MPI_INT, 0, 5, half, &request[4]);
        MPI_Ibarrier(half, &request[5]);
        ready();
        pause();
    } else if (rank == 1) {
        MPI_Isend(big, 1, strided(), 0, 1, MPI_COMM_WORLD, &request[0]);
        MPI_Send(small, 2, MPI_INT, 0, 2, MPI_COMM_WORLD);
        MPI_Issend(small, 1, MPI_INT, 3, 8, MPI_COMM_WORLD, &request[1]);
        MPI_Issend(small, 0, MPI_INT, 2, 7, MPI_COMM_WORLD, &request[2]);
        MPI_Issend(small, 1, MPI_INT, 2, 6, MPI_COMM_WORLD, &request[3]);
        MPI_Issend(small, 1, MPI_INT, 0, 9, inter, &request[4]);
        ready();
        MPI_Waitall(5, request, MPI_STATUSES_IGNORE);
    } else if (rank == 2) {
        ready();
        MPI_Probe(MPI_ANY_SOURCE, 10, half, MPI_STATUS_IGNORE);
    } else {
        MPI_Message message;
        MPI_Send(small, 5, MPI_INT, 2, 11, MPI_COMM_WORLD);
        MPI_Irecv(small, 1, MPI_INT, 0, 12, MPI_COMM_WORLD, &request[0]);
        MPI_Request_free(&request[0]);
        ready();
        MPI_Mprobe(1, 13, inter, &message, MPI_STATUS_IGNORE);
    }
    MPI_Abort(MPI_COMM_WORLD, 1);
    return 1;
}
