/* usage: message-mistakes NAME
 * Hangs because of the mistake in the function of that name. tests/e2e/test_why_messages.py has the
 * number of ranks and the cause of each, and finds lines by the words in their comments. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

enum { LARGE = 1 << 21, REQUEST = 21, REPLY = 22, DETAILS = 23, READY = 24 };

static char out[LARGE], in[LARGE], space[LARGE + MPI_BSEND_OVERHEAD];
static int rank, size;

static void send_after_barrier(void)
{
    if (rank == 0)
        MPI_Recv(in, 4, MPI_CHAR, 1, REPLY, WORLD, IGNORE); /* early receive */
    MPI_Barrier(WORLD);                                     /* barrier between */
    if (rank == 1)
        MPI_Send(out, 4, MPI_CHAR, 0, REPLY, WORLD); /* late send */
}

static void no_send_before_barrier(void)
{
    if (rank == 0)
        MPI_Recv(in, 4, MPI_CHAR, 1, REPLY, WORLD, IGNORE);
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Send(out, 4, MPI_CHAR, 0, DETAILS, WORLD);
    else
        MPI_Recv(in, 4, MPI_CHAR, 1, DETAILS, WORLD, IGNORE);
}

static void no_receive_before_barrier(void)
{
    if (rank == 0)
        MPI_Ssend(out, 4, MPI_CHAR, 1, REQUEST, WORLD);
    MPI_Barrier(WORLD);
}

/* The pointer hides what lies ahead of each rank. */
static void send_behind_pointer(void)
{
    void (*volatile exchange)(void) = no_receive_before_barrier;
    if (rank == 0)
        MPI_Recv(in, 4, MPI_CHAR, 1, REPLY, WORLD, IGNORE);
    else
        MPI_Barrier(WORLD);
    exchange();
}

static void ring_of_sends_with_one_tag(void)
{
    MPI_Send(out, LARGE, MPI_CHAR, (rank + 1) % size, REQUEST, WORLD);
    MPI_Recv(in, LARGE, MPI_CHAR, (rank + size - 1) % size, REQUEST, WORLD, IGNORE);
}

/* By then rank 2 is in MPI_Finalize, where MPICH reads no message. Its sender keeps no tag. */
static void late_send_to_wrong_rank(void)
{
    MPI_Alltoall(out, 1, MPI_CHAR, in, 1, MPI_CHAR, WORLD);
    if (rank == 0) {
        sleep(1);
        MPI_Send(out, LARGE, MPI_CHAR, 2, REQUEST, WORLD);
    } else if (rank == 1) {
        MPI_Recv(in, LARGE, MPI_CHAR, 0, REQUEST, WORLD, IGNORE);
    }
}

static void tags_received_in_other_order(void)
{
    if (rank == 0) {
        MPI_Ssend(out, 4, MPI_CHAR, 1, REQUEST, WORLD);
        MPI_Ssend(out, 4, MPI_CHAR, 1, DETAILS, WORLD);
    } else {
        MPI_Recv(in, 4, MPI_CHAR, 0, DETAILS, WORLD, IGNORE);
        MPI_Recv(in, 4, MPI_CHAR, 0, REQUEST, WORLD, IGNORE);
    }
}

static void posted_receive_has_other_tag(void)
{
    MPI_Request request;
    MPI_Irecv(in, LARGE, MPI_CHAR, 1 - rank, REPLY, WORLD, &request);
    MPI_Send(out, LARGE, MPI_CHAR, 1 - rank, REQUEST, WORLD);
    MPI_Wait(&request, IGNORE);
}

static void posted_wildcard_has_other_tag(void)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Irecv(in, 4, MPI_CHAR, MPI_ANY_SOURCE, REPLY, WORLD, &request);
        MPI_Barrier(WORLD);
        MPI_Wait(&request, IGNORE);
    } else {
        MPI_Ssend(out, 4, MPI_CHAR, 0, REQUEST, WORLD);
        MPI_Barrier(WORLD);
    }
}

static void receive_on_rotated_communicator(void)
{
    MPI_Comm rotated;
    MPI_Comm_split(WORLD, 0, (rank + 1) % size, &rotated);
    MPI_Comm_set_name(rotated, "rotated");
    if (rank == 1)
        MPI_Send(out, 4, MPI_CHAR, 0, REPLY, WORLD);
    if (rank == 0)
        MPI_Recv(in, 4, MPI_CHAR, 1, REPLY, rotated, IGNORE);
}

/* Rank 2 sends only when it is told to, so the wildcard always gets rank 1's message. */
static void wildcard_takes_named_message(void)
{
    if (rank == 0) {
        MPI_Recv(in, 4, MPI_CHAR, MPI_ANY_SOURCE, REPLY, WORLD, IGNORE); /* greedy receive */
        MPI_Send(out, 0, MPI_CHAR, 2, READY, WORLD);
        MPI_Recv(in, 4, MPI_CHAR, 1, REPLY, WORLD, IGNORE);
        return;
    }
    if (rank == 2)
        MPI_Recv(in, 0, MPI_CHAR, 0, READY, WORLD, IGNORE);
    MPI_Send(out, 4, MPI_CHAR, 0, REPLY, WORLD);
}

static void posted_wildcard_takes_message(void)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Ssend(out, 4, MPI_CHAR, 1, REQUEST, WORLD);
        return;
    }
    MPI_Irecv(in, 4, MPI_CHAR, 0, MPI_ANY_TAG, WORLD, &request);
    MPI_Recv(in + 4, 4, MPI_CHAR, 0, REQUEST, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
}

/* Rank 0 means to take one request from each of the others. Rank 1 is already in its next round. */
static void wildcard_takes_next_round(void)
{
    MPI_Status status = {0};
    if (rank == 1) {
        MPI_Send(out, 4, MPI_CHAR, 0, REQUEST, WORLD);
        MPI_Send(out, 4, MPI_CHAR, 0, REQUEST, WORLD);
    } else if (rank == 2) {
        MPI_Recv(in, 0, MPI_CHAR, 0, READY, WORLD, IGNORE);
        MPI_Send(out, 4, MPI_CHAR, 0, REQUEST, WORLD);
    } else {
        for (volatile int other = 1; other < size; other++)
            MPI_Recv(in, 4, MPI_CHAR, MPI_ANY_SOURCE, REQUEST, WORLD, &status); /* round receive */
        MPI_Send(out, 0, MPI_CHAR, 2, READY, WORLD);
        MPI_Recv(in, 4, MPI_CHAR, status.MPI_SOURCE, DETAILS, WORLD, IGNORE);
    }
}

static void buffers_detached_in_a_ring(void)
{
    void *buffer;
    int bytes;
    MPI_Buffer_attach(space, sizeof space);
    MPI_Bsend(out, LARGE, MPI_CHAR, (rank + 1) % size, DETAILS, WORLD);
    MPI_Buffer_detach(&buffer, &bytes);
    MPI_Recv(in, LARGE, MPI_CHAR, MPI_ANY_SOURCE, DETAILS, WORLD, IGNORE);
}

static void receive_not_started(void)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Ssend(out, 4, MPI_CHAR, 1, REQUEST, WORLD);
        return;
    }
    MPI_Recv_init(in, 4, MPI_CHAR, 0, REQUEST, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

/* What this does is undefined. Open MPI waits for ever. */
static void wait_on_freed_request(void)
{
    MPI_Request requests[1], original;
    if (rank == 0) {
        MPI_Recv(in, 0, MPI_CHAR, 1, READY, WORLD, IGNORE);
        MPI_Send(out, 4, MPI_CHAR, 1, REPLY, WORLD);
        return;
    }
    MPI_Irecv(in, 4, MPI_CHAR, 0, REPLY, WORLD, &original);
    requests[0] = original;
    MPI_Request_free(&original); /* early free */
    MPI_Send(out, 0, MPI_CHAR, 0, READY, WORLD);
    MPI_Waitall(1, requests, (MPI_Status[1]){0});
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    /* Only one of these can be reached from any call, as in a program with a single mistake. */
#define MISTAKE(function)                                                                          \
    if (!strcmp(argv[1], #function))                                                               \
    exit((function(), MPI_Finalize()))
    MISTAKE(send_after_barrier);
    MISTAKE(no_send_before_barrier);
    MISTAKE(no_receive_before_barrier);
    MISTAKE(send_behind_pointer);
    MISTAKE(ring_of_sends_with_one_tag);
    MISTAKE(late_send_to_wrong_rank);
    MISTAKE(tags_received_in_other_order);
    MISTAKE(posted_receive_has_other_tag);
    MISTAKE(posted_wildcard_has_other_tag);
    MISTAKE(receive_on_rotated_communicator);
    MISTAKE(wildcard_takes_named_message);
    MISTAKE(posted_wildcard_takes_message);
    MISTAKE(wildcard_takes_next_round);
    MISTAKE(buffers_detached_in_a_ring);
    MISTAKE(receive_not_started);
    MISTAKE(wait_on_freed_request);
    return 2;
}
