/* ranks: 2
 * verdict: deadlock
 * build: -fopenmp
 * finding: undecided; what the other threads have ahead is not known
 * behind: none
 * rank 0: blocked in MPI_Recv on MPI_COMM_WORLD, source 1, tag 1; its OpenMP workers are idle
 * rank 1: blocked in MPI_Allreduce on MPI_COMM_WORLD; its OpenMP workers are idle
 * cause: Rank 1 never sends. Under MPI_THREAD_MULTIPLE a worker might, but only the blocked thread can wake it. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, provided;
    double sum = 0, total;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel for reduction(+ : sum) num_threads(3)
    for (int i = 0; i < 1000; i++)
        sum += i;
    if (rank == 0)
        MPI_Recv(&total, 1, MPI_DOUBLE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
