/* As much of Open MPI 6 as mpiq can see from outside. With -DCORE this is libopen_mpi, which holds
 * the runtime; with -DENTRIES it is libmpi, which only calls that; otherwise it is a program. */
#include <stdio.h>
#include <unistd.h>

extern char ompi_mpi_comm_world[512];
int wait_in_core(void);
int MPI_Recv(void *buffer, int count, void *type, int source, int tag, void *comm, void *status);

#if defined(CORE)

const char ompi_version_string[] = "6.0.0";
char ompi_mpi_comm_world[512], ompi_mpi_communicators[128];
int ompi_mpi_state = 2;

int wait_in_core(void)
{
    puts("ready");
    fflush(stdout);
    return pause();
}

#elif defined(ENTRIES)

int PMPI_Init(int *argc, char ***argv)
{
    return 0;
}

int MPI_Recv(void *buffer, int count, void *type, int source, int tag, void *comm, void *status)
{
    return wait_in_core() + 1;
}

#else

int main(void)
{
    return MPI_Recv(NULL, 0, NULL, -1, 7, ompi_mpi_comm_world, NULL) + 1;
}

#endif
