/* Three ranks leave known facts in their journals, and then each hangs in another way. */
#include <mpi.h>
#include <stddef.h>
#include <string.h>

static int rank;
static const MPI_Comm world = MPI_COMM_WORLD;
static int out[64], in[64];

static MPI_Comm named_copy(const char *name)
{
    MPI_Comm copy;
    MPI_Comm_dup(world, &copy); /* COPIES */
    MPI_Comm_set_name(copy, name);
    return copy;
}

static MPI_Group group_of(int count, const int *ranks)
{
    MPI_Group all, some;
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, count, ranks, &some);
    return some;
}

/* Arguments that the MPI ignores on a rank are null there. */
static void amounts(void)
{
    MPI_Comm comm = named_copy("amounts");
    const int counts[] = {1, 0, 2}, offsets[] = {0, 8, 16}, ones[] = {1, 1, 1};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE};
    const MPI_Datatype mine[] = {types[rank], types[rank], types[rank]};
    MPI_Bcast(out, 3, MPI_SHORT, 1, comm);
    MPI_Gather(rank ? (void *)out : MPI_IN_PLACE, rank ? 2 : -1, rank ? MPI_INT : MPI_DATATYPE_NULL,
               in, 2, MPI_INT, 0, comm);
    MPI_Reduce(out, in, 5, MPI_INT, MPI_MAX, 2, comm);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, offsets, MPI_INT, comm);
    MPI_Gatherv(out, counts[rank], MPI_INT, in, rank ? NULL : counts, rank ? NULL : offsets,
                MPI_INT, 0, comm);
    MPI_Scatterv(out, rank ? NULL : counts, rank ? NULL : offsets, MPI_INT, in, counts[rank],
                 MPI_INT, 0, comm);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, comm);
    MPI_Alltoallw(out, ones, offsets, types, in, ones, offsets, mine, comm);

    int next = (rank + 1) % 3, previous = (rank + 2) % 3, sent = rank + 1, expected = previous + 1;
    MPI_Dist_graph_create_adjacent(world, 1, &previous, ones, 1, &next, ones, MPI_INFO_NULL, 0,
                                   &comm);
    MPI_Comm_set_name(comm, "ring");
    MPI_Neighbor_alltoallv(out, &sent, offsets, MPI_INT, in, &expected, offsets, MPI_INT, comm);
}

static void loops(void)
{
    MPI_Comm comm = named_copy("loops");
    for (int i = 0; i < (rank ? 100 : 99); i++)
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, comm); /* LOOPS */
    for (int i = 0; i < (rank ? 50 : 51); i++)
        MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, comm); /* LOOPS AGAIN */
}

static void messages(void)
{
    static char space[1024 + MPI_BSEND_OVERHEAD];
    MPI_Comm comm = named_copy("messages");
    MPI_Request request;
    MPI_Status status;
    if (rank == 1) {
        MPI_Buffer_attach(space, sizeof space);
        MPI_Bsend(out, 1, MPI_INT, 0, 5, comm);
        MPI_Ssend(out, 2, MPI_INT, 0, 6, comm);
        MPI_Send(out, 3, MPI_INT, 0, 7, comm);
        MPI_Issend(out, 4, MPI_INT, 2, 8, comm, &request); /* STARTS */
        MPI_Request_free(&request);                        /* FREES */
    } else if (rank == 0) {
        MPI_Recv(in, 9, MPI_INT, MPI_ANY_SOURCE, 5, comm, MPI_STATUS_IGNORE); /* TAKES ANY */
        MPI_Irecv(in, 9, MPI_INT, 1, MPI_ANY_TAG, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 3; i++)
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status); /* PROBES */
        MPI_Recv(in, 9, MPI_INT, 1, 7, comm, &status);
    }
}

static void windows_and_files(void)
{
    char name[256] = "";
    int *cell, ended = 0;
    MPI_Win window;
    MPI_File file;
    MPI_Win_allocate(4, 4, MPI_INFO_NULL, world, &cell, &window); /* FIRST WINDOW */
    MPI_Win_set_name(window, "first");
    MPI_Win_fence(0, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_free(&window);

    memset(name, 'x', 140);
    memcpy(name + 140, ".tmp", sizeof ".tmp");
    MPI_File_open(world, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_close(&file);

    MPI_Win_allocate(4, 4, MPI_INFO_NULL, world, &cell, &window);
    for (int round = 0; round < 2; round++) {
        if (rank == 0)
            MPI_Win_post(group_of(2, (int[]){2, 1}), 0, window);
        else
            MPI_Win_start(group_of(1, (int[]){0}), 0, window);
        if (rank == 1 || (rank == 2 && round == 0))
            MPI_Win_complete(window);
        while (rank == 0 && round == 0 && !ended)
            MPI_Win_test(window, &ended);
    }
}

/* What a wait does with a stale handle is undefined. Open MPI's never returns. */
static void wait_on_freed_request(void)
{
    MPI_Request request, copy;
    MPI_Recv_init(in, 1, MPI_INT, 0, 3, MPI_COMM_SELF, &request);
    MPI_Start(&request);
    copy = request;
    MPI_Request_free(&request);
    MPI_Waitall(1, &copy, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Comm alone, never;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    if (argc > 1)
        wait_on_freed_request();
    amounts();
    loops();
    messages();
    windows_and_files();
    MPI_Comm_split(world, rank, 0, &alone);
    MPI_Comm last = named_copy("last");
    if (rank == 0) {
        MPI_Iallreduce(out, in, 7, MPI_FLOAT, MPI_MIN, last, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Intercomm_create(alone, 0, world, 2, 11, &never);
    } else {
        MPI_Comm_create_group(world, group_of(2, (int[]){2, 0}), 12, &never);
    }
    MPI_Finalize();
    return 0;
}
