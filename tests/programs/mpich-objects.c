/* ranks: 2
 * Objects that MPICH keeps in ways of its own. Each rank prints "ready". Then rank 0 holds the lock
 * on its part of a window and waits to make another, while rank 1 waits for that lock. */
#include <mpi.h>
#include <stdio.h>

enum { MANY = 40, LARGE = 1 << 20 };

MPI_Datatype large_vector, large_darray, real_of_kind, pairs;
MPI_Message from_self, large_message, no_message;
MPI_Win contested;
MPI_File closed_files[MANY];

static int rank, data[LARGE];

static void make_datatypes(void)
{
    MPI_Type_vector_c(3, 2, 5000000000, MPI_CHAR, &large_vector);
    MPI_Type_create_darray_c(2, rank, 1, (MPI_Count[]){10}, (int[]){MPI_DISTRIBUTE_BLOCK},
                             (int[]){MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2}, MPI_ORDER_FORTRAN,
                             MPI_INT, &large_darray);
    MPI_Type_create_f90_real(10, 100, &real_of_kind);
    MPI_Type_contiguous(3, MPI_DOUBLE_INT, &pairs);
    MPI_Type_set_name(MPI_SHORT, "renamed");
}

/* These are more than a pool's first array holds. Those with an even number are freed again. */
static void make_many(void)
{
    MPI_Info infos[MANY];
    MPI_Win windows[MANY];
    for (int i = 0; i < MANY; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        MPI_Info_create(&infos[i]);
        MPI_Info_set(infos[i], "number", number);
        MPI_Win_create(data, i, 1, MPI_INFO_NULL, MPI_COMM_SELF, &windows[i]);
    }
    for (int i = 0; i < MANY; i += 2) {
        MPI_Info_free(&infos[i]);
        MPI_Win_free(&windows[i]);
    }
}

static void probe_messages(void)
{
    MPI_Request sends[2];
    MPI_Isend(data, 5, MPI_INT, 0, 3, MPI_COMM_SELF, &sends[0]);
    MPI_Mprobe(0, MPI_ANY_TAG, MPI_COMM_SELF, &from_self, MPI_STATUS_IGNORE);
    MPI_Isend(data, LARGE, MPI_INT, 1 - rank, 4, MPI_COMM_WORLD, &sends[1]);
    MPI_Mprobe(1 - rank, MPI_ANY_TAG, MPI_COMM_WORLD, &large_message, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &no_message, MPI_STATUS_IGNORE);
}

/* With so many, the C library leaves the start of some of their freed records as it was. */
static void close_files(void)
{
    for (int i = 0; i < MANY; i++)
        MPI_File_open(MPI_COMM_SELF, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &closed_files[i]);
    for (int i = 0; i < MANY; i++) {
        MPI_File copy = closed_files[i];
        MPI_File_close(&copy);
    }
}

int main(int argc, char **argv)
{
    MPI_Win unfinished;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    make_datatypes();
    MPI_Win_create(data, 1000, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &contested);
    make_many();
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, contested);
    MPI_Barrier(MPI_COMM_WORLD);
    probe_messages(); /* after the barrier, which a large message may hold up in a socket */
    close_files();
    puts("ready");
    fflush(stdout);
    if (rank == 0)
        MPI_Win_create(data, 2000, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &unfinished);
    else
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, contested);
    return 1;
}
