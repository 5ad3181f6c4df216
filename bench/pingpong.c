/* ranks: 2
 * usage: pingpong latency | pingpong memory MESSAGES
 *
 * latency  For each way to exchange, prints its name and pairs of nanoseconds for one message or
 * one halo step: by the MPI library's own functions, then by the names that the recorder takes
 *          over. The two alternate within a time slice, so that both see the same machine.
 * memory   Prints each rank's heap and resident bytes after the first 1% of the messages, and after
 *          all of them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAIRS = 301, ROUND_TRIPS = 200, WINDOW = 50 };

struct entries {
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *recv;
    __typeof__(MPI_Isend) *isend;
    __typeof__(MPI_Irecv) *irecv;
    __typeof__(MPI_Wait) *wait;
    __typeof__(MPI_Waitall) *waitall;
};

static int rank;

static struct entries entries_in(void *library)
{
    return (struct entries){dlsym(library, "MPI_Send"),  dlsym(library, "MPI_Recv"),
                            dlsym(library, "MPI_Isend"), dlsym(library, "MPI_Irecv"),
                            dlsym(library, "MPI_Wait"),  dlsym(library, "MPI_Waitall")};
}

/* Found by a function that the recorder leaves alone. */
static void *mpi_library(void)
{
    Dl_info info;
    if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &info))
        abort();
    return dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
}

static void take_own_cpu(void)
{
    cpu_set_t allowed, own;
    sched_getaffinity(0, sizeof allowed, &allowed);
    CPU_ZERO(&own);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && seen++ == rank)
            CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static void exchange_one(const struct entries *mpi, int sends, int tag, int count)
{
    static double data;
    MPI_Status status;
    if (sends)
        mpi->send(&data, count, MPI_CHAR, !rank, tag, MPI_COMM_WORLD);
    else
        mpi->recv(&data, count, MPI_CHAR, !rank, tag, MPI_COMM_WORLD, &status);
}

static void blocking(const struct entries *mpi, int sends)
{
    exchange_one(mpi, sends, 1, 8);
}

static void changing(const struct entries *mpi, int sends)
{
    static unsigned calls;
    exchange_one(mpi, sends, (int)(calls % 1024), 8 - (int)(calls / 2 % 2));
    calls++;
}

/* Both ranks send two messages and receive two, with tags and sizes that change. */
static void halo(const struct entries *mpi, int sends)
{
    static unsigned steps;
    static double in[2][8], out[2][8];
    MPI_Request requests[4];
    int tag = (int)(steps % 1024), count = 1 + (int)(steps % 8);
    steps++;
    for (int i = 0; i < 2; i++)
        mpi->irecv(in[i], count, MPI_DOUBLE, !rank, tag + i, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < 2; i++)
        mpi->isend(out[i], count, MPI_DOUBLE, !rank, tag + i, MPI_COMM_WORLD, &requests[2 + i]);
    mpi->waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void nonblocking(const struct entries *mpi, int sends)
{
    static double data;
    MPI_Request request;
    if (sends)
        mpi->isend(&data, 1, MPI_DOUBLE, !rank, 1, MPI_COMM_WORLD, &request);
    else
        mpi->irecv(&data, 1, MPI_DOUBLE, !rank, 1, MPI_COMM_WORLD, &request);
    mpi->wait(&request, MPI_STATUS_IGNORE);
}

static void measure_latency(const char *name, void (*step)(const struct entries *, int))
{
    const struct entries ways[] = {entries_in(mpi_library()), entries_in(RTLD_DEFAULT)};
    static double nanoseconds[PAIRS][2];
    for (int block = 0; block < 2 * PAIRS; block++) {
        int way = (block + block / 2) % 2; /* each goes first in every other pair */
        double start = MPI_Wtime();
        for (int i = 0; i < 2 * ROUND_TRIPS; i++)
            step(&ways[way], i % 2 == rank);
        nanoseconds[block / 2][way] = (MPI_Wtime() - start) * 1e9 / (2 * ROUND_TRIPS);
    }
    for (int pair = 0; rank == 0 && pair < PAIRS; pair++)
        printf("%s %.1f %.1f\n", name, nanoseconds[pair][0], nanoseconds[pair][1]);
}

static void print_memory(const char *when)
{
    char sizes[128], *resident;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(sizes, sizeof sizes, file) || !(resident = strchr(sizes, ' ')))
        abort();
    fclose(file);
    struct mallinfo2 heap = mallinfo2();
    printf("%s %zu %ld\n", when, heap.uordblks + heap.hblkhd,
           strtol(resident, NULL, 10) * sysconf(_SC_PAGESIZE));
    fflush(stdout);
}

/* Ever new tags, wildcards, collectives and communicators: all that could pile up. */
static void exchange(long messages)
{
    static int tag;
    static double in[WINDOW], out;
    MPI_Request requests[2 * WINDOW];
    for (long round = 0; round < messages / (2 * WINDOW); round++) {
        MPI_Comm comm = MPI_COMM_WORLD;
        if (round % 100 == 0)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        for (int i = 0; i < WINDOW; i++) {
            tag = (tag + 1) % 32767;
            MPI_Irecv(&in[i], 1, MPI_DOUBLE, i % 2 ? !rank : MPI_ANY_SOURCE, tag, comm,
                      &requests[i]);
            MPI_Isend(&out, 1, MPI_DOUBLE, !rank, tag, comm, &requests[WINDOW + i]);
        }
        MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
        MPI_Barrier(comm);
        if (comm != MPI_COMM_WORLD)
            MPI_Comm_free(&comm);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    take_own_cpu();
    if (argc > 2) {
        long messages = strtol(argv[2], NULL, 10);
        print_memory("start");
        exchange(messages / 100);
        print_memory("early");
        exchange(messages - messages / 100);
        print_memory("late");
    } else {
        measure_latency("blocking", blocking);
        measure_latency("changing", changing);
        measure_latency("nonblocking", nonblocking);
        measure_latency("halo", halo);
    }
    return MPI_Finalize();
}
