/* ranks: 3
 * Stands still with a send of every kind. tests/e2e/test_ucx.py has the queues.
 * Rank 0 is outside MPI, so rank 1 fills its ring, and holds the rest of its sends itself.
 * Rank 2 sends to rank 1 from two threads. Each rank prints "ready" just before it blocks. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { FLOOD = 600, BIG = 1 << 20 };
static char big[BIG], attached[2 * BIG];

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

static void *send_big(void *unused)
{
    MPI_Send(big, BIG, MPI_CHAR, 1, 5, MPI_COMM_WORLD);
    return unused;
}

/* Connects every pair, and ends with a message from rank 0, after which it calls MPI no more. */
static void connect_all(int rank)
{
    char out[3] = {0}, in[3];
    MPI_Alltoall(out, 1, MPI_CHAR, in, 1, MPI_CHAR, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Send(out, 1, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    else if (rank == 1)
        MPI_Recv(in, 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static MPI_Request request[FLOOD];
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    connect_all(rank);
    if (rank == 0) {
        ready();
        pause();
    } else if (rank == 1) {
        for (int i = 0; i < FLOOD; i++)
            MPI_Isend(big, 8, MPI_CHAR, 0, 1, MPI_COMM_WORLD, &request[i]);
        ready();
        MPI_Send(big, 12, MPI_CHAR, 0, 2, MPI_COMM_WORLD);
    } else {
        pthread_t thread;
        MPI_Buffer_attach(attached, sizeof attached);
        MPI_Bsend(big, BIG / 2, MPI_CHAR, 1, 3, MPI_COMM_WORLD);
        MPI_Ssend_init(big, 5, MPI_INT, 1, 4, MPI_COMM_WORLD, &request[0]);
        MPI_Start(&request[0]);
        pthread_create(&thread, NULL, send_big, NULL);
        ready();
        MPI_Ssend(big, 24, MPI_CHAR, 1, 6, MPI_COMM_WORLD);
    }
    MPI_Abort(MPI_COMM_WORLD, 1);
    return 1;
}
