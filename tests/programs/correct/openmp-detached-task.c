/* ranks: 2
 * trap on: ob1 stock
 * build: -fopenmp
 * probable: allowed; nothing shows that the event will be fulfilled
 * rank 0: blocked in MPI_Recv; an OpenMP thread waits for a detached task, and will then send
 * rank 1: blocked in MPI_Recv
 * cause: None. No thread runs the task, which ends when a signal's handler says so. */
#define _GNU_SOURCE
#include "signals.h"

#include <omp.h>

static omp_event_handle_t pending;

static void fulfil_when_told(int number)
{
    (void)number;
    if (is_time_to_go())
        omp_fulfill_event(pending);
}

int main(void)
{
    if (start(MPI_THREAD_MULTIPLE) == 1) {
        answer_rank_0(MPI_COMM_WORLD);
        return MPI_Finalize();
    }
    /* A handler of this signal does not itself stand in the way of a proof. */
    signal_on_new_files(SIGHUP, fulfil_when_told);
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        receive_from(1, ANSWER, MPI_COMM_WORLD);
    } else {
        omp_event_handle_t event = 0;
#pragma omp task detach(event)
        {
            pending = event;
            say("holding");
        }
#pragma omp taskwait
        send_to(1, QUESTION, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
