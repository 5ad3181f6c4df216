/* ranks: 6
 * usage: scripted-queues SCRIPT
 * Each line of the script is "rank action communicator peer tag bytes"; -1 is a wildcard. The
 * actions are r and s (MPI_Irecv, MPI_Issend), R and S (their persistent forms, started), i (a
 * persistent receive, never started), and w (wait for this rank's request number `peer`). Then
 * every rank blocks on "idle". */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { COMMS = 4, MOST_REQUESTS = 4096, MOST_BYTES = 1 << 17 };

static void make_comms(int rank, MPI_Comm comms[COMMS])
{
    static const char *const names[COMMS] = {"copy", "reversed", "half", "inter"};
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comms[1]);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &comms[2]);
    MPI_Intercomm_create(comms[2], 0, MPI_COMM_WORLD, 5 - rank % 2, 0, &comms[3]);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_set_name(comms[i], names[i]);
}

int main(int argc, char **argv)
{
    static MPI_Request requests[MOST_REQUESTS];
    static char buffers[MOST_REQUESTS][MOST_BYTES];
    MPI_Comm comms[COMMS], idle;
    int rank, actor, comm, peer, tag, bytes, count = 0;
    char action;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    make_comms(rank, comms);
    MPI_Comm_dup(MPI_COMM_WORLD, &idle);
    MPI_Comm_set_name(idle, "idle");

    FILE *script = fopen(argv[1], "r");
    if (!script)
        abort();
    while (fscanf(script, "%d %c %d %d %d %d", &actor, &action, &comm, &peer, &tag, &bytes) == 6) {
        if (actor != rank)
            continue;
        if (action == 'w') {
            MPI_Wait(&requests[peer], MPI_STATUS_IGNORE);
            continue;
        }
        char *buffer = buffers[count];
        MPI_Request *request = &requests[count++];
        peer = peer < 0 ? MPI_ANY_SOURCE : peer;
        tag = tag < 0 ? MPI_ANY_TAG : tag;
        if (action == 'r')
            MPI_Irecv(buffer, bytes, MPI_BYTE, peer, tag, comms[comm], request);
        else if (action == 's')
            MPI_Issend(buffer, bytes, MPI_BYTE, peer, tag, comms[comm], request);
        else if (action == 'S')
            MPI_Ssend_init(buffer, bytes, MPI_BYTE, peer, tag, comms[comm], request);
        else
            MPI_Recv_init(buffer, bytes, MPI_BYTE, peer, tag, comms[comm], request);
        if (action == 'R' || action == 'S')
            MPI_Start(request);
    }
    fclose(script);
    puts("ready");
    fflush(stdout);
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, idle, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
