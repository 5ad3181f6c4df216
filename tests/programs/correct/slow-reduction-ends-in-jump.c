/* ranks: 2
 * cases: blocking, background
 * trap on: mpich recorded, ucx stock
 * lacking on: sample
 * probable: never
 * rank 0: sleeping, in its reduction function: inside MPI_Reduce, or inside an MPI_Recv that advances an MPI_Ireduce
 * rank 1: blocked in MPI_Recv
 * cause: None. Rank 1 has done its part and freed the communicator. The function ends in a jump, so the stack does not show it. */
#include "hold.h"

static void add_slowly(void *in, void *out, int *count, MPI_Datatype *type)
{
    *(int *)out += *(int *)in;
    create_file("reducing");
    sem_wait(closed_gate());
}

int main(int argc, char **argv)
{
    int rank = start(MPI_THREAD_FUNNELED), sum;
    MPI_Comm comm;
    MPI_Op add;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Op_create(add_slowly, 1, &add);
    if (rank == 1)
        await_file("ready", NO_TIMEOUT);
    if (strcmp(argv[1], "background") == 0) {
        MPI_Ireduce(&rank, &sum, 1, MPI_INT, add, 0, comm, &request);
        create_file("ready");
    } else {
        create_file("ready");
        MPI_Reduce(&rank, &sum, 1, MPI_INT, add, 0, comm);
    }
    if (rank == 0) {
        receive_from(1, QUESTION, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        send_to(1, ANSWER, MPI_COMM_WORLD);
    } else {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
        if (strcmp(argv[1], "background") == 0)
            await_file("reducing", NO_TIMEOUT);
        send_to(0, QUESTION, MPI_COMM_WORLD);
        receive_from(0, ANSWER, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
