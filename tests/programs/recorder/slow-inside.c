/* ranks: 3
 * usage: slow-inside SECONDS CASE...
 * Correct jobs in which every rank stands still inside MPI for that long, in each of the cases. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int rank, seconds, data[2];
static MPI_Comm world;

static void dawdle(void)
{
    static int last_case = -1;
    if (last_case != data[1])
        for (unsigned left = seconds; left;)
            left = sleep(left);
    last_case = data[1];
}

static void slow_op(void *in, void *out, int *count, MPI_Datatype *type)
{
    dawdle();
}

static void reduction(void)
{
    int result;
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(slow_op, 1, &op);
    MPI_Ireduce(data, &result, 1, MPI_INT, op, 0, world, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int slow_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    if (rank == 1)
        dawdle();
    *copied = 0;
    return MPI_SUCCESS;
}

static void duplicate(void)
{
    int key;
    MPI_Comm copy;
    MPI_Comm_create_keyval(slow_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(world, key, NULL);
    MPI_Comm_dup(world, &copy);
    MPI_Comm_delete_attr(world, key);
}

static void slow_handler(MPI_Comm *comm, int *code, ...)
{
    dawdle();
}

/* The MPI refuses a receive that would never be matched. */
static void handler(void)
{
    MPI_Comm comm;
    MPI_Errhandler errors;
    MPI_Comm_dup(world, &comm);
    MPI_Comm_create_errhandler(slow_handler, &errors);
    MPI_Comm_set_errhandler(comm, errors);
    if (rank == 0)
        MPI_Recv(data, 1, MPI_DATATYPE_NULL, 1, 0, comm, MPI_STATUS_IGNORE);
}

/* Stands in for a huge transfer, a slow network or a slow disk: the first access takes long. */
static char *slow_page;

static void page_in(int signal)
{
    dawdle();
    /* NOLINTNEXTLINE(bugprone-signal-handler): on Linux it is a bare system call. */
    mprotect(slow_page, 4096, PROT_READ | PROT_WRITE);
}

static void *slow_memory(void)
{
    signal(SIGSEGV, page_in);
    return slow_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void transfer(void)
{
    if (rank == 0)
        MPI_Ssend(data, 1, MPI_INT, 1, 0, world);
    else if (rank == 1)
        MPI_Recv(slow_memory(), 1, MPI_INT, MPI_ANY_SOURCE, 0, world, MPI_STATUS_IGNORE);
}

static void broadcast(void)
{
    MPI_Bcast(rank == 1 ? slow_memory() : data, 1, MPI_INT, 1, world);
}

static void window(void)
{
    static int cell;
    MPI_Win win;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, world, &win);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Get_accumulate(data, 1, MPI_INT, slow_memory(), 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM,
                           win);
        MPI_Win_unlock(1, win);
    }
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"reduction", reduction}, {"duplicate", duplicate}, {"handler", handler},
                 {"transfer", transfer},   {"broadcast", broadcast}, {"window", window}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world = MPI_COMM_WORLD, &rank);
    seconds = atoi(argv[1]);
    for (int word = 2; word < argc; word++)
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
            if (strcmp(argv[word], cases[i].name) == 0) {
                data[1] = word;
                cases[i].run();
                MPI_Barrier(world);
                if (rank == 0)
                    printf("%s done\n", cases[i].name);
            }
    return MPI_Finalize();
}
