#include "exchange.h"

#include <mpi.h>

void exchange_wait(void)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
