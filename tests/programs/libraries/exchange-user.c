#include "exchange.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    exchange_wait();
    return MPI_Finalize();
}
