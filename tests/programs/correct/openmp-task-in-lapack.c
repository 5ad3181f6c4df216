/* ranks: 2
 * trap on: mpich recorded, ob1 stock
 * build: -fopenmp
 * library: libopenblas.so.0
 * probable: never
 * rank 0: blocked in MPI_Recv; one OpenMP task computes in the library, and the next will send
 * rank 1: blocked in MPI_Recv
 * cause: None. The task ends in a jump to the library, so its thread looks like one of OpenBLAS's own. */
#include "hold.h"

#include <dlfcn.h>

#ifdef LIBRARY
void dpotrf_(void)
{
    hold_computing();
}
#else
static void (*factorise)(void);
static int matrix;

int main(void)
{
    factorise = (void (*)(void))dlsym(dlopen(getenv("LIBRARY"), RTLD_NOW), "dpotrf_");
    if (start(MPI_THREAD_MULTIPLE) == 1) {
        answer_rank_0(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task depend(out : matrix)
        factorise();
#pragma omp task depend(in : matrix)
        send_to(1, QUESTION, MPI_COMM_WORLD);
        receive_from(1, ANSWER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
#endif
