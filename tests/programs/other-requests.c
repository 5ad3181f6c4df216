/* ranks: 2
 * Rank 0 starts requests that are neither sends nor receives, and retires one of each kind. It
 * prints "LABEL HANDLE" for those that it keeps, and waits for its MPI_Comm_idup, which rank 1 never
 * joins. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int cells[8], data[8];

static void show(const char *label, MPI_Request request)
{
    printf("%s %p\n", label, (void *)request);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm parent, finished, unwaited, pending;
    MPI_Request request, retired[3];
    MPI_File file;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    MPI_Comm_set_name(parent, "parent");
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock_all(0, window);
    MPI_Comm_idup(MPI_COMM_WORLD, &finished, &retired[0]);
    MPI_File_iwrite_at(file, 0, data, 2, MPI_INT, &retired[1]);
    MPI_Rget(data + 2, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window, &retired[2]);
    if (rank == 0) {
        MPI_File_iwrite_at(file, 64, data, 2, MPI_INT, &request);
        show("file", request);
        MPI_Rget(data + 4, 1, MPI_INT, 1, 1, 1, MPI_INT, window, &request);
        show("window", request);
    }
    for (int i = 0; i < 3; i++) /* Open MPI 5.0.0 refuses these together in MPI_Waitall. */
        MPI_Wait(&retired[i], MPI_STATUS_IGNORE);
    MPI_Comm_idup(MPI_COMM_WORLD, &unwaited, &request);
    for (int is_done = 0; !is_done;)
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        show("complete-idup", request);
        MPI_Comm_idup(parent, &pending, &request);
        show("pending-idup", request);
    }
    puts("ready");
    fflush(stdout);
    if (rank == 0)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    pause();
    return 0;
}
