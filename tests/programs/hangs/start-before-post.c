/* ranks: 2
 * tested on: mpich ucx recorded, ob1 recorded
 * verdict: deadlock
 * verdict on recorded: probable; nothing shows that a window call moves no data
 * finding: start-before-post
 * behind: none
 * rank 0: blocked in MPI_Win_start on window "halo"; an MPI that starts lazily may block in MPI_Win_complete instead
 * rank 1: blocked in MPI_Win_start on window "halo"
 * cause: Both ranks open their access epoch before they expose their own window. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, *cell;
    MPI_Win win;
    MPI_Group all, peer;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int other = 1 - rank;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_set_name(win, "halo");
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &other, &peer);
    MPI_Win_start(peer, 0, win);
    MPI_Win_post(peer, 0, win);
    MPI_Put(&rank, 1, MPI_INT, other, 0, 1, MPI_INT, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
