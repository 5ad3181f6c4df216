/* ranks: 2
 * Exchanges messages for ever, on communicators that come and go. Every operation goes to or comes
 * from the other rank or any, has a tag from 1 to 40, and has 4 * tag * tag * tag bytes, so one
 * that was pieced together from two shows. */
#include <mpi.h>
#include <stdio.h>

enum { TAGS = 40, BATCH = 4 };
static int out[TAGS * TAGS * TAGS], in[BATCH][TAGS * TAGS * TAGS];

static void exchange(MPI_Comm comm, int peer, unsigned round)
{
    MPI_Request requests[2 * BATCH];
    for (unsigned i = 0; i < BATCH; i++) {
        int tag = (int)((round * 7 + i * 11) % TAGS) + 1, count = tag * tag * tag;
        MPI_Isend(out, count, MPI_INT, peer, tag, comm, &requests[i]);
        MPI_Irecv(in[i], count, MPI_INT, i % 2 ? MPI_ANY_SOURCE : peer, tag, comm,
                  &requests[BATCH + i]);
    }
    MPI_Waitall(2 * BATCH, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    puts("ready");
    fflush(stdout);
    for (unsigned round = 0;; round++) {
        MPI_Comm comm = MPI_COMM_WORLD;
        if (round % 8 == 0)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        exchange(comm, 1 - rank, round);
        if (comm != MPI_COMM_WORLD)
            MPI_Comm_free(&comm);
    }
}
