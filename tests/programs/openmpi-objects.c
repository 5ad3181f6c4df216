/* ranks: 2
 * States in which Open MPI's objects are hard to read. The argument is one of:
 *     thread        a second thread makes the datatype `hidden`
 *     large-heap    `hidden` lies at the bottom of a heap that is larger than mpiq searches
 *     contended     rank 0 holds a lock for which rank 1 waits, and each has one to itself */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

MPI_Datatype hidden;
MPI_Win contended, quiet;
void *volatile block;

static void *make_datatype(void *unused)
{
    MPI_Datatype row;
    MPI_Type_contiguous(7, MPI_DOUBLE, &row);
    MPI_Type_vector(3, 1, 2, row, &hidden);
    MPI_Type_set_name(hidden, "hidden");
    return unused;
}

int main(int argc, char **argv)
{
    int rank, level;
    void *base;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "thread") == 0) {
        pthread_create(&thread, NULL, make_datatype, NULL);
        pthread_join(thread, NULL);
    } else if (strcmp(argv[1], "large-heap") == 0) {
        make_datatype(NULL);
        for (int i = 0; i < 1200; i++)
            block = malloc(64 << 10);
    } else {
        MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &contended);
        MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &quiet);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, quiet);
        if (rank == 0)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, contended);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    puts("ready");
    fflush(stdout);
    if (contended && rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, contended);
    pause();
    return 0;
}
