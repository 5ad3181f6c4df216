/* Loops that poll for tag 7 from the last rank, which sends tag 8 to each of them. Usage: polling
 * CASE... gives one for each other rank. A comment with a case's name marks its poll. */
#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <unistd.h>

static const int WANTED = 7, SENT = 8;

__attribute__((noinline)) static bool has_arrived(MPI_Request *request)
{
    int done;
    MPI_Test(request, &done, MPI_STATUS_IGNORE); /* helper */
    return done;
}

static MPI_Request *volatile no_request;

/* The loop also has a test, which it never makes. */
static void probe(int source, bool sleeps)
{
    for (int found = 0; !found;) {
        if (no_request)
            MPI_Test(no_request, &found, MPI_STATUS_IGNORE);
        MPI_Iprobe(source, WANTED, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE); /* probe */
        if (sleeps)
            usleep(1000);
    }
}

/* The polling loop lies inside the loop over steps, which does other things. */
static void test_in_steps(const std::string &name, int source, int steps)
{
    bool sleeps = name == "test-sleep", uses_helper = name == "helper", uses_list = name == "list";
    for (int step = 0, value; step < steps; step++) {
        MPI_Request request;
        int done = 0;
        MPI_Irecv(&value, 1, MPI_INT, source, WANTED, MPI_COMM_WORLD, &request);
        if (uses_helper) {
            while (!has_arrived(&request))
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
        } else if (uses_list) {
            for (double start = MPI_Wtime(); !done; sleep(1)) {
                MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE); /* list */
                if (MPI_Wtime() > start + 3600)
                    std::puts("still waiting");
            }
        } else {
            while (!done) {
                MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* test */
                if (sleeps)
                    usleep(1000);
            }
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    int rank, last = argc - 1, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    /* Some MPIs need both ends inside MPI for the first message between two ranks. */
    for (int other = 0; other < last; other++) {
        if (rank == last)
            MPI_Ssend(&value, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
        else if (rank == other)
            MPI_Recv(&value, 1, MPI_INT, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int other = 0; rank == last && other < last; other++)
        MPI_Send(&value, 1, MPI_INT, other, SENT, MPI_COMM_WORLD);
    std::string name = rank == last ? "" : argv[rank + 1];
    std::puts("ready");
    std::fflush(stdout);
    if (rank == last)
        MPI_Recv(&value, 1, MPI_INT, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (name.rfind("probe", 0) == 0)
        probe(last, name == "probe-sleep");
    else
        test_in_steps(name, last, argc);
    return MPI_Finalize();
}
