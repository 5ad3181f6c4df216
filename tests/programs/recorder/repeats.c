/* ranks: 2
 * usage: repeats [jump]
 * Rank 0 sends and rank 1 receives from one line each, changing one thing after every few calls.
 * Then rank 1 waits for tag 99 there, and rank 0 in a synchronous send with tag 98.
 * With "jump", an error handler first leaves a repeated receive by longjmp. */
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>

static int rank, data[8];
static jmp_buf escape;
static int (*send)(const void *, int, MPI_Datatype, int, int, MPI_Comm) = MPI_Send;

static void move(int *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    MPI_Status status;
    if (rank == 0)
        send(buffer, count, type, peer, tag, comm); /* SENDS */
    else
        MPI_Recv(buffer, count, type, peer, tag, comm, &status); /* RECEIVES */
}

static void thrice(int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    for (int i = 0; i < 3; i++)
        move(data + i, count, type, peer, tag, comm);
}

static void jump(MPI_Comm *comm, int *code, ...)
{
    longjmp(escape, 1);
}

static void jump_out_of_a_repeat(void)
{
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(jump, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    if (!setjmp(escape))
        for (int i = 0; i < 4; i++)
            move(data, rank == 0 && i == 3 ? 2 : 1, MPI_INT, !rank, 1, comm);
}

int main(int argc, char **argv)
{
    MPI_Comm comm, world = MPI_COMM_WORLD;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    if (argc > 1)
        jump_out_of_a_repeat();
    for (int i = 0; i < 100; i++) /* so that the rings have gone round */
        thrice(1, MPI_INT, !rank, 0, world);
    thrice(1, MPI_INT, !rank, 1, world);
    thrice(2, MPI_INT, !rank, 1, world);
    thrice(2, MPI_SHORT, !rank, 1, world);
    thrice(2, MPI_SHORT, MPI_PROC_NULL, 1, world);
    for (int tag = 2; tag < 4; tag++)
        thrice(1, MPI_INT, rank ? MPI_ANY_SOURCE : 1, rank ? MPI_ANY_TAG : tag, world);
    for (int length = 3; length < 5; length++) { /* the handle is reused */
        MPI_Type_contiguous(length, MPI_INT, &type);
        MPI_Type_commit(&type);
        thrice(1, type, !rank, 4, world);
        MPI_Type_free(&type);
    }
    for (int i = 0; i < 3; i++) { /* other calls come between the repeats */
        move(data, 1, MPI_INT, !rank, 5, world);
        if (rank == 0)
            MPI_Isend(data, 1, MPI_INT, 1, 6, world, &request);
        else
            MPI_Irecv(data, 1, MPI_INT, 0, 6, world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 2; i++) { /* the handle is reused */
        if (i)
            MPI_Comm_free(&comm);
        MPI_Comm_dup(world, &comm);
        thrice(1, MPI_INT, !rank, 7, comm);
    }
    MPI_Comm_set_name(comm, "second");

    /* Each hangs in a repeat, with another buffer than before. */
    int tag = rank ? 99 : 98;
    printf("rank %d: buffer %p\n", rank, (void *)(data + 2));
    fflush(stdout);
    MPI_Request requests[4];
    for (int i = 0; i < 2; i++)
        if (rank == 0)
            MPI_Isend(data + 4, 1, MPI_INT, 1, 99, world, &requests[i]);
        else
            MPI_Irecv(data + 4 + i, 1, MPI_INT, 0, 98, world, &requests[i]);
    send = MPI_Ssend;
    thrice(1, MPI_INT, !rank, tag, world);
    return MPI_Finalize();
}
