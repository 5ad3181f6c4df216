/* Usage: spawner ends|one-ends|waits|parent-ends
 * Spawns two processes, and waits for a message from the second, which never sends one. With "ends"
 * both finalize, with "one-ends" only the second does, and with "waits" both wait for the parent.
 * With "parent-ends" they wait too, and the parent finalizes. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, value;
    MPI_Comm parent, children = MPI_COMM_NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                       MPI_ERRCODES_IGNORE);
        MPI_Comm_set_name(children, "models");
    }
    /* MPICH's MPI_Comm_spawn fails if the new processes end before it has connected to them. */
    MPI_Barrier(parent == MPI_COMM_NULL ? children : parent);
    puts("ready");
    fflush(stdout);
    if (parent == MPI_COMM_NULL && strcmp(argv[1], "parent-ends") != 0)
        MPI_Recv(&value, 1, MPI_INT, 1, 3, children, MPI_STATUS_IGNORE);
    else if (parent != MPI_COMM_NULL && strcmp(argv[1], "ends") != 0 &&
             (strcmp(argv[1], "one-ends") != 0 || rank == 0))
        MPI_Recv(&value, 1, MPI_INT, 0, 5, parent, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
