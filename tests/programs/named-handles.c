/* Keeps one handle of each sort in a global variable, then hangs in a halo exchange whose tags do
 * not match. Rank 0 prints "NAME C-VALUE FORTRAN-VALUE" for some of them, and each rank "ready".
 * With the argument "walk" it does not hang, and is for stepping through in a debugger. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

MPI_Comm ring, hostile, no_comm;
MPI_Fint fortran_ring;
MPI_Errhandler handler;
MPI_Request halo[2], idle, generalized;
MPI_Status statuses[2];

struct exchange {
    int step;
    MPI_Comm comm;
    MPI_Request requests[2];
} swap;

static void on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

static int query_job(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int free_job(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_job(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static void walk(void)
{
    int value = 0;
    MPI_Comm local;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_dup(MPI_COMM_SELF, &local);
    MPI_Comm_set_name(local, "before");
    MPI_Irecv(&value, 1, MPI_INT, 0, 77, local, &request); /* walk from here */
    MPI_Comm_set_name(local, "after");
    MPI_Ssend(&(int){1}, 1, MPI_INT, 0, 77, local);
    MPI_Wait(&request, &statuses[0]);
    MPI_Comm_free(&local);
}

int main(int argc, char **argv)
{
    static int out[3], in[3];
    int rank, size, periodic = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = (rank + size - 1) % size, right = (rank + 1) % size;

    no_comm = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &ring);
    MPI_Comm_set_name(ring, "ring");
    fortran_ring = MPI_Comm_c2f(ring);
    MPI_Comm_dup(MPI_COMM_WORLD, &hostile);
    MPI_Comm_set_name(hostile, "a\033[2J\nb\xff\xc2\x9b%n");
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(ring, handler);
    for (int i = 0; i < 2; i++)
        MPI_Sendrecv(out, 2 + i, MPI_INT, right, 40 + i, in, 3, MPI_INT, left, MPI_ANY_TAG, ring,
                     &statuses[i]);
    if (argc > 1 && strcmp(argv[1], "walk") == 0) {
        walk();
        return MPI_Finalize();
    }

    MPI_Grequest_start(query_job, free_job, cancel_job, NULL, &generalized);
    MPI_Recv_init(in, 1, MPI_INT, left, 14, hostile, &idle);
    MPI_Irecv(in, 3, MPI_INT, left, 5, ring, &halo[0]);
    MPI_Issend(out, 3, MPI_INT, right, 6, ring, &halo[1]);
    swap = (struct exchange){1, ring, {halo[0], MPI_REQUEST_NULL}};
    if (rank == 0) {
        printf("ring %#jx %d\n", (uintmax_t)(uintptr_t)ring, (int)fortran_ring);
        printf("handler %#jx %d\n", (uintmax_t)(uintptr_t)handler,
               (int)MPI_Errhandler_c2f(handler));
        printf("receive %#jx %d\n", (uintmax_t)(uintptr_t)halo[0], (int)MPI_Request_c2f(halo[0]));
    }
    MPI_Barrier(ring); /* so that each send has arrived */
    puts("ready");
    fflush(stdout);
    MPI_Waitall(2, halo, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
