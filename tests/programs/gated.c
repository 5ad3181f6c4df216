/* usage: gated transit|rounds|worker|pool LIBRARY
 * Jobs that a test leads from one state to the next: gate N opens when the file "N" exists. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank, value;

static void gate(int number)
{
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    while (access(name, F_OK) != 0)
        usleep(5000);
}

static void send_to(int peer, MPI_Comm comm)
{
    MPI_Send(&value, 1, MPI_INT, peer, 1, comm);
}

static void receive_from(int peer, MPI_Comm comm)
{
    MPI_Recv(&value, 1, MPI_INT, peer, 1, comm, MPI_STATUS_IGNORE);
}

/* Rank 0 answers a message that rank 1 sends after gate 1. */
static void transit(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        gate(1);
        send_to(0, MPI_COMM_WORLD);
    }
    receive_from(1 - rank, MPI_COMM_WORLD);
    if (rank == 0)
        send_to(1, MPI_COMM_WORLD);
}

/* Of four ranks, 0 waits for 3 until gate 1. Then 3 waits for 0 until gate 2, on a new
 * communicator that Open MPI gives the old one's id. */
static void rounds(void)
{
    for (int round = 1; round <= 2; round++) {
        int receiver = round == 1 ? 0 : 3;
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        if (rank == receiver)
            receive_from(3 - receiver, comm);
        else
            gate(round);
        if (rank == 3 - receiver)
            send_to(receiver, comm);
        MPI_Comm_free(&comm);
    }
}

static void *listen(void *unused)
{
    receive_from(1, MPI_COMM_WORLD);
    return unused;
}

static void *work(void *unused)
{
    gate(1);
    return unused;
}

/* Rank 0's main thread joins a worker that ends after gate 1, and then releases everyone. */
static void worker(void)
{
    pthread_t listener, helper;
    if (rank == 1) {
        receive_from(0, MPI_COMM_WORLD);
        send_to(0, MPI_COMM_WORLD);
        return;
    }
    pthread_create(&listener, NULL, listen, NULL);
    pthread_create(&helper, NULL, work, NULL);
    pthread_join(helper, NULL);
    send_to(1, MPI_COMM_WORLD);
    pthread_join(listener, NULL);
}

/* A deadlock, beside a thread that the library has started. */
static void pool(const char *library)
{
    pthread_t thread;
    void *(*serve)(void *) = (void *(*)(void *))dlsym(dlopen(library, RTLD_NOW), "serve");
    pthread_create(&thread, NULL, serve, NULL);
    receive_from(1 - rank, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int level = strchr("wp", argv[1][0]) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!strcmp(argv[1], "transit"))
        transit();
    else if (!strcmp(argv[1], "rounds"))
        rounds();
    else if (!strcmp(argv[1], "worker"))
        worker();
    else
        pool(argv[2]);
    MPI_Finalize();
    return 0;
}
