/* ranks: 3
 * cases: buffer-detach, intercomm-create, win-lock
 * trap on: mpich recorded, ucx stock, ob1 stock
 * lacking on: sample
 * probable: never
 * rank 0: in MPI_Buffer_detach, MPI_Intercomm_create or MPI_Win_lock, which needs rank 2
 * rank 1: blocked in MPI_Recv
 * rank 2: outside MPI, sleeping
 * cause: None. mpiq may not know whom the call waits for, and must then allow that it is the rank that sleeps. */
#include "hold.h"

enum { BYTES = 1 << 20 };
static int rank;

static void buffer_detach(void)
{
    static char data[BYTES], space[BYTES + MPI_BSEND_OVERHEAD];
    void *buffer;
    int size;
    if (rank == 0) {
        MPI_Buffer_attach(space, sizeof space);
        MPI_Bsend(data, BYTES, MPI_CHAR, 2, OTHER, MPI_COMM_WORLD);
        MPI_Buffer_detach(&buffer, &size);
    } else if (rank == 2) {
        hold_asleep();
        MPI_Recv(data, BYTES, MPI_CHAR, 0, OTHER, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void intercomm_create(void)
{
    MPI_Comm comm;
    if (rank == 2)
        hold_asleep();
    if (rank != 1)
        MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 2 - rank, OTHER, &comm);
}

static MPI_Win window = MPI_WIN_NULL;

/* Rank 2 holds the lock on rank 1's memory. */
static void win_lock(void)
{
    int *memory, value;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    if (rank == 1)
        return;
    if (rank == 0)
        receive_from(2, OTHER, MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    MPI_Win_flush(1, window);
    if (rank == 2) {
        send_to(0, OTHER, MPI_COMM_WORLD);
        hold_asleep();
    }
    MPI_Win_unlock(1, window);
}

int main(int argc, char **argv)
{
    rank = start(MPI_THREAD_SINGLE);
    if (strcmp(argv[1], "buffer-detach") == 0)
        buffer_detach();
    else if (strcmp(argv[1], "intercomm-create") == 0)
        intercomm_create();
    else
        win_lock();
    if (rank == 0)
        send_to(1, QUESTION, MPI_COMM_WORLD);
    else if (rank == 1)
        receive_from(0, QUESTION, MPI_COMM_WORLD);
    if (window != MPI_WIN_NULL)
        MPI_Win_free(&window);
    return MPI_Finalize();
}
