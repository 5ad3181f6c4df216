/* An MPI with MPICH's ABI and nothing inside that mpiq could read, to be built as libmpi.so.12. A
 * call prints what it was given, and sleeps for ever. */
#define _GNU_SOURCE
#include <stdio.h>
#include <unistd.h>

int PMPI_Init(void *argc, void *argv)
{
    return 0;
}

int PMPI_Initialized(int *flag)
{
    *flag = 1;
    return 0;
}

int MPI_Sendrecv(void *out, int count, int out_type, int destination, int send_tag, void *in,
                 int in_count, int in_type, int source, int receive_tag, int comm, void *status)
{
    dprintf(STDOUT_FILENO,
            "given %d count=%d destination=%d send_tag=%d source=%d receive_tag=%d\n", gettid(),
            count, destination, send_tag, source, receive_tag);
    for (;;)
        sleep(1000);
}
