/* ranks: 2
 * usage: libfabric-queues CASE
 * Hangs in a state that libfabric's providers keep in a special way. Rank 1 ends in a receive from
 * rank 0 with tag 99, and each rank prints "ready" just before it blocks.
 *   flood    Rank 1 sends 70 messages of 4 B with the tags 0 to 69. Rank 0 waits for tag 98.
 *   large    On "reversed", rank 1 starts a send of 1 MiB with tag 1, and a synchronous one of
 *            2 MiB with tag 2. Rank 0 waits for any tag on MPI_COMM_WORLD.
 *   claimed  Rank 1 sends 4 B with tag 1 and with tag 2. Rank 0 takes the first with a matched
 *            probe, never receives it, and then probes for tag 98. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { MEBIBYTE = 1 << 20 };

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static char data[2 * MEBIBYTE];
    int rank, word = 0;
    MPI_Comm reversed;
    MPI_Request requests[2];
    MPI_Message message;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    int is_flood = strcmp(argv[1], "flood") == 0, is_large = strcmp(argv[1], "large") == 0;

    if (rank == 1) {
        if (is_large) {
            MPI_Isend(data, MEBIBYTE, MPI_CHAR, 1, 1, reversed, &requests[0]);
            MPI_Issend(data, 2 * MEBIBYTE, MPI_CHAR, 1, 2, reversed, &requests[1]);
        } else {
            for (int tag = is_flood ? 0 : 1; tag < (is_flood ? 70 : 3); tag++)
                MPI_Send(&word, 1, MPI_INT, 0, tag, MPI_COMM_WORLD);
        }
        ready();
        MPI_Recv(&word, 1, MPI_INT, 0, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (is_flood || is_large) {
        ready();
        MPI_Recv(&word, 1, MPI_INT, 1, is_flood ? 98 : MPI_ANY_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    } else {
        MPI_Mprobe(1, 1, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        ready();
        MPI_Probe(1, 98, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
