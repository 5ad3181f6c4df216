/* ranks: 2
 * trap on: ob1 stock
 * build: -fopenmp
 * probable: allowed; nothing shows that the semaphore will be posted
 * rank 0: blocked in MPI_Recv; one OpenMP task waits on a semaphore, and the next will send
 * rank 1: blocked in MPI_Recv
 * cause: None. The task ends in a jump to sem_wait, so its thread seems to sleep in the OpenMP runtime. */
#define _GNU_SOURCE
#include "signals.h"

static int order;

static void post_when_told(int number)
{
    (void)number;
    if (is_time_to_go())
        sem_post(gate());
}

int main(void)
{
    if (start(MPI_THREAD_MULTIPLE) == 1) {
        answer_rank_0(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
    sem_init(gate(), 0, 0);
    /* A handler of this signal does not itself stand in the way of a proof. */
    signal_on_new_files(SIGHUP, post_when_told);
#pragma omp parallel num_threads(2)
#pragma omp master
    {
#pragma omp task depend(out : order)
        {
            say("holding");
            sem_wait(gate());
        }
#pragma omp task depend(in : order)
        send_to(1, QUESTION, MPI_COMM_WORLD);
        receive_from(1, ANSWER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
