// ranks: 1
// The main thread joins one that is blocked in MPI. A third waits for a join with a time limit.
#include <cstdio>
#include <ctime>
#include <mpi.h>
#include <pthread.h>
#include <thread>
#include <unistd.h>

namespace solver
{
template <typename T> struct Halo {
    __attribute__((noinline)) T receive(int tag)
    {
        T item;
        MPI_Status status;
        MPI_Recv(&item, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &status); // 0 mpi_call MPI_Recv
        return item;
    }
};
} // namespace solver

static void *idle(void *)
{
    for (;;)
        pause();
}

static void *join_with_limit(void *)
{
    pthread_t other;
    timespec limit = {time(nullptr) + 3600, 0};
    pthread_create(&other, nullptr, idle, nullptr);
    pthread_timedjoin_np(other, nullptr, &limit);
    return nullptr;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t timed;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    pthread_create(&timed, nullptr, join_with_limit, nullptr);
    std::thread receiver([&] { solver::Halo<int>().receive(argc); });
    std::puts("ready");
    std::fflush(stdout);
    receiver.join();
    return MPI_Finalize();
}
