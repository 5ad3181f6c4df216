/* ranks: 2
 * tested on: mpich ucx recorded, ob1 shared-memory without-sessions
 * verdict: deadlock
 * verdict on mpich: probable; the exchange need not wait for any rank
 * finding: graph-edge-mismatch
 * behind: none
 * rank 0: blocked in MPI_Barrier on MPI_COMM_WORLD; has left the exchange
 * rank 1: blocked in MPI_Neighbor_alltoall on the graph
 * cause: Rank 1 lists rank 0 as a source, but rank 0, which has nothing to send, lists no destination. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, out = 0, in, weight = 1;
    MPI_Comm graph;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int other = 1 - rank, destinations = rank;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &other, &weight, destinations, &other,
                                   &weight, MPI_INFO_NULL, 0, &graph);
    MPI_Neighbor_alltoall(&out, 1, MPI_INT, &in, 1, MPI_INT, graph);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
