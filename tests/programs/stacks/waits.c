/* Each rank waits for ever in the call that its argument names: `waits recv probe` on two ranks. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static char large[1 << 20];

int main(int argc, char **argv)
{
    int rank, size, index, *exposed;
    MPI_Request requests[2];
    MPI_Win window;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    int peer = (rank + 1) % size;
    const char *call = argv[1 + rank];
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "Win_fence"))
            MPI_Win_allocate(sizeof *exposed, 1, MPI_INFO_NULL, WORLD, &exposed, &window);
    /* Some MPIs change to collectives in shared memory after the first few. */
    for (int i = 0; i < 8; i++)
        MPI_Allreduce(MPI_IN_PLACE, large, 1, MPI_INT, MPI_SUM, WORLD);
    if (!strncmp(call, "Wait", 4))
        for (int i = 0; i < 2; i++)
            MPI_Irecv(large + i, 1, MPI_CHAR, peer, 1 + i, WORLD, &requests[i]);
    puts("ready");
    fflush(stdout);

    if (!strcmp(call, "Recv"))
        MPI_Recv(large, 1, MPI_CHAR, peer, 1, WORLD, MPI_STATUS_IGNORE);
    else if (!strcmp(call, "Send"))
        MPI_Send(large, sizeof large, MPI_CHAR, peer, 3, WORLD);
    else if (!strcmp(call, "Probe"))
        MPI_Probe(peer, 1, WORLD, MPI_STATUS_IGNORE);
    else if (!strcmp(call, "Wait"))
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    else if (!strcmp(call, "Waitall"))
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    else if (!strcmp(call, "Waitany"))
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    else if (!strcmp(call, "Allreduce"))
        MPI_Allreduce(MPI_IN_PLACE, large, 1, MPI_INT, MPI_SUM, WORLD);
    else if (!strcmp(call, "Win_fence"))
        MPI_Win_fence(0, window);
    else if (!strcmp(call, "Finalize"))
        MPI_Finalize();
    for (;;)
        pause();
}
