/* Jobs for `mpiq run`, chosen by the first argument:
 *   buffered  two ranks send before they receive, which works only if small sends are buffered
 *   partial   ranks 0 and 1 deadlock, while ranks 2 and 3 exchange messages for ever
 *   slow      rank 0 waits for rank 1, which stays outside MPI until the file "go" exists
 *   busy      two ranks exchange messages until the file "go" exists
 * At the end, each rank prints how often a stop has interrupted its naps. */
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static int stops;

/* Unlike most ways to sleep, epoll_wait fails when a debugger stops and resumes the thread. */
static int nap_and_check_for_go(void)
{
    static int nothing;
    struct epoll_event event;
    nothing = nothing ? nothing : epoll_create1(0);
    stops += epoll_wait(nothing, &event, 1, 20) < 0 && errno == EINTR;
    return access("go", F_OK) == 0;
}

int main(int argc, char **argv)
{
    int rank, go = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *job = argv[1];
    int partner = rank ^ 1;
    fputs("ready\n", stdout); /* in one write: MPICH leaves stdout unbuffered */
    fflush(stdout);

    if (strcmp(job, "buffered") == 0) {
        MPI_Send(&rank, 1, MPI_INT, partner, 0, MPI_COMM_WORLD);
        MPI_Recv(&go, 1, MPI_INT, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(job, "slow") == 0) {
        while (rank == 1 && !nap_and_check_for_go())
            continue;
        MPI_Bcast(&go, 1, MPI_INT, 1, MPI_COMM_WORLD);
    } else if (strcmp(job, "partial") == 0 && rank < 2) {
        MPI_Recv(&go, 1, MPI_INT, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        while (!go) {
            int here = nap_and_check_for_go(), there;
            MPI_Sendrecv(&here, 1, MPI_INT, partner, 0, &there, 1, MPI_INT, partner, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            go = here || there;
        }
    }
    printf("rank %d: %d stops\n", rank, stops);
    MPI_Finalize();
    return 0;
}
