/* ranks: 2
 * trap on: ob1 stock, mpich recorded, sample
 * build: -rdynamic; on the sample runtime the library has a copy of the MPI, and must call the program's
 * library: libpsmodel.so
 * probable: never
 * rank 0: blocked in MPI_Recv; a thread of the library sleeps, and will send
 * rank 1: blocked in MPI_Recv
 * cause: None. The library is the user's, although its name begins like that of the network library libpsm. */
#include "hold.h"

#include <dlfcn.h>

#ifdef LIBRARY
void *publish(void *unused)
{
    hold_asleep();
    send_to(1, QUESTION, MPI_COMM_WORLD);
    return unused;
}
#else
int main(void)
{
    pthread_t thread;
    void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
    if (start(MPI_THREAD_MULTIPLE) == 0) {
        pthread_create(&thread, NULL, (void *(*)(void *))dlsym(library, "publish"), NULL);
        receive_from(1, ANSWER, MPI_COMM_WORLD);
        pthread_join(thread, NULL);
    } else {
        answer_rank_0(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
#endif
