/* ranks: 3
 * tested on: mpich ucx recorded, ob1 recorded
 * verdict: deadlock
 * finding: collective-count-mismatch
 * behind: 1
 * rank 0: blocked in MPI_Barrier on MPI_COMM_WORLD; expected nothing from rank 2 in the second gather
 * rank 1: blocked in MPI_Barrier on MPI_COMM_WORLD
 * rank 2: blocked in MPI_Gatherv on MPI_COMM_WORLD, root 0
 * cause: A rank with nothing in the second block keeps the length of the first, so it sends data for which the root has a count of 0. */
#include <mpi.h>

enum { RANKS = 3, CHUNK = 1 << 18 };
static double mine[CHUNK], all[RANKS * CHUNK];

static int owns(int rank, int block)
{
    return block == 0 || rank < 2;
}

int main(int argc, char **argv)
{
    int rank, length = 0, counts[RANKS], offsets[RANKS];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int block = 0; block < 2; block++) {
        for (int r = 0; r < RANKS; r++) {
            counts[r] = owns(r, block) ? CHUNK : 0;
            offsets[r] = r * CHUNK;
        }
        if (owns(rank, block))
            length = CHUNK;
        MPI_Gatherv(mine, length, MPI_DOUBLE, all, counts, offsets, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
