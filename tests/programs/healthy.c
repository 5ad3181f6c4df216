/* usage: healthy [mixed|ping-pong|ring|allreduce]
 * Runs for ever, and spends nearly all its time in blocking calls: by default, of every kind. At any
 * one moment its ranks look much like a deadlock. Each prints "ready" first. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { LARGE = 1 << 15 };
static int out[LARGE], in[LARGE];

static void pass_token(MPI_Comm comm, int rank, int size, int count, int from_any)
{
    int left = from_any ? MPI_ANY_SOURCE : (rank + size - 1) % size, right = (rank + 1) % size;
    if (rank == 0)
        MPI_Ssend(out, count, MPI_INT, right, 1, comm);
    MPI_Probe(left, 1, comm, MPI_STATUS_IGNORE);
    MPI_Recv(in, count, MPI_INT, left, 1, comm, MPI_STATUS_IGNORE);
    if (rank != 0)
        MPI_Send(out, count, MPI_INT, right, 1, comm);
}

static void shift(MPI_Comm comm, int rank, int size, int count)
{
    int left = (rank + size - 1) % size, right = (rank + 1) % size, index;
    MPI_Request requests[2];
    MPI_Irecv(in, count, MPI_INT, left, 2, comm, &requests[0]);
    MPI_Isend(out, count, MPI_INT, right, 2, comm, &requests[1]);
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(out, count, MPI_INT, left, 3, in, count, MPI_INT, right, 3, comm,
                 MPI_STATUS_IGNORE);
}

static void mixed(int rank, int size, unsigned round)
{
    int count = round % 3 ? 1 : LARGE, root = (int)(round % size);
    MPI_Comm comm = MPI_COMM_WORLD;
    if (round % 5 < 2)
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    pass_token(comm, rank, size, count, round % 2);
    MPI_Bcast(in, count, MPI_INT, root, comm);
    shift(comm, rank, size, count);
    MPI_Reduce(out, in, count, MPI_INT, MPI_SUM, root, comm);
    MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, comm);
    MPI_Barrier(comm);
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
}

/* In the other patterns every round is the same, down to the requests that the MPI reuses. */

static void ping_pong(int rank, int size, unsigned round)
{
    if ((round + rank) % 2)
        MPI_Recv(in, 1, MPI_INT, rank ^ 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(out, 1, MPI_INT, rank ^ 1, 1, MPI_COMM_WORLD);
}

static void ring(int rank, int size, unsigned round)
{
    MPI_Sendrecv(out, 1, MPI_INT, (rank + 1) % size, 1, in, 1, MPI_INT, (rank + size - 1) % size, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void allreduce(int rank, int size, unsigned round)
{
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank, size;
    const char *name = argc > 1 ? argv[1] : "mixed";
    void (*pattern)(int, int, unsigned) = strcmp(name, "ping-pong") == 0   ? ping_pong
                                          : strcmp(name, "ring") == 0      ? ring
                                          : strcmp(name, "allreduce") == 0 ? allreduce
                                                                           : mixed;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    puts("ready");
    fflush(stdout);
    for (unsigned round = 0;; round++)
        pattern(rank, size, round);
}
