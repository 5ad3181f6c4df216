/* ranks: 1
 * usage: halo STEPS single|multiple (blocking|nonblocking|polling)...
 *
 * A halo exchange of one rank with itself, for counting instructions. Each step moves two messages,
 * from two places, with tags and sizes that change. When polling, a step is two tests that find
 * nothing. Each way is warmed up, and then runs within one call of `measured`. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 8, TAGS = 1000, WARM_UP_STEPS = 10 };
static double out[2][MOST], in[2][MOST];

static void blocking(int tag, int count)
{
    MPI_Send(out[0], count, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD);
    MPI_Send(out[1], count, MPI_DOUBLE, 0, tag + 1, MPI_COMM_WORLD);
    MPI_Recv(in[0], count, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in[1], count, MPI_DOUBLE, 0, tag + 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void nonblocking(int tag, int count)
{
    MPI_Request requests[4];
    MPI_Irecv(in[0], count, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in[1], count, MPI_DOUBLE, 0, tag + 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(out[0], count, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(out[1], count, MPI_DOUBLE, 0, tag + 1, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void poll_in_vain(int steps)
{
    MPI_Request request;
    int done;
    MPI_Irecv(in[0], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; i < 2 * steps; i++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Send(out[0], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void run(const char *way, int steps)
{
    if (strcmp(way, "polling") == 0) {
        poll_in_vain(steps);
        return;
    }
    void (*exchange)(int, int) = strcmp(way, "blocking") == 0 ? blocking : nonblocking;
    for (int step = 0; step < steps; step++)
        exchange(step % TAGS, 1 + step % MOST);
}

static void measured(const char *way, int steps)
{
    run(way, steps);
}

int main(int argc, char **argv)
{
    int level = strcmp(argv[2], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    for (int i = 3; i < argc; i++) {
        run(argv[i], WARM_UP_STEPS);
        measured(argv[i], atoi(argv[1]));
    }
    return MPI_Finalize();
}
