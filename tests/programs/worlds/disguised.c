/* A rank of the sample runtime that seems to be another launcher's. Once MPI is up, it spoils the
 * names of its own launcher's variables where /proc shows them. If KEEP is set, PMI_* stay. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char **environ;

int main(int argc, char **argv)
{
    int value, keeps = getenv("KEEP") != NULL;
    MPI_Init(&argc, &argv);
    for (char **entry = environ; *entry; entry++) {
        if (!strncmp(*entry, "MPIQ_SAMPLE_JOB=", 16) || (!keeps && !strncmp(*entry, "PMI_", 4)))
            **entry = '_';
    }
    puts("ready");
    fflush(stdout);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
