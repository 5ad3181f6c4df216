/* All ranks are in a receive that a destructor holds. Rank 0 has left its scope as usual, rank 1
 * and rank 2 by an exception, and rank 3 while it handles one that it has caught. */
#include <mpi.h>

#include <cstdio>
#include <stdexcept>

struct Diverged {
};

struct Phase {
    ~Phase()
    {
        int value;
        std::puts("ready");
        std::fflush(stdout);
        MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
};

__attribute__((noinline)) static void step(int rank)
{
    Phase phase;
    if (rank == 1)
        throw std::out_of_range("cell 12 of 10");
    if (rank == 2)
        throw Diverged();
}

int main(int argc, char **argv) /* NOLINT(bugprone-exception-escape): it never gets that far. */
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    try {
        if (rank == 3)
            throw std::runtime_error("caught");
        step(rank);
    } catch (...) {
        step(0);
    }
    return MPI_Finalize();
}
