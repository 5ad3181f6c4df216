/* ranks: 2
 * usage: mpich-states MODE
 * Each rank prints "ready", and then:
 *   ping-pong, allreduce   runs for ever, and sends the same data every time;
 *   poll                   tests and probes for a message that never comes;
 *   unread                 rank 1 has a message waiting, and stays outside MPI;
 *   self                   waits with a send and a receive on MPI_COMM_SELF that do not match;
 *   collectives            rank 0 has started a nonblocking barrier, and waits in a broadcast;
 *   threads, session       stands still with MPI_THREAD_MULTIPLE, or with a session besides;
 *   freed                  has freed two of three duplicates of the world, and kept "last";
 *   finalize               rank 0 is in MPI_Finalize, and rank 1 waits for it;
 *   callback               rank 0 is in MPI_Finalize, in an attribute's delete function. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int rank, out, in;

static void ready(void)
{
    puts("ready");
    fflush(stdout);
}

static int stand_still(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)comm, (void)keyval, (void)value, (void)state;
    ready();
    return pause();
}

static void run_for_ever(const char *mode)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int flag;
    if (strcmp(mode, "poll") == 0)
        MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &request);
    ready();
    for (;;) {
        if (request != MPI_REQUEST_NULL) {
            MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
            MPI_Iprobe(1 - rank, 2, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
        } else if (strcmp(mode, "allreduce") == 0) {
            MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        } else {
            MPI_Sendrecv(&out, 1, MPI_INT, 1 - rank, 1, &in, 1, MPI_INT, 1 - rank, 1,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

static void keep_last_of_three(void)
{
    MPI_Comm comms[3];
    for (int i = 0; i < 3; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        MPI_Barrier(comms[i]);
    }
    MPI_Comm_set_name(comms[2], "last");
    MPI_Comm_free(&comms[0]);
    MPI_Comm_free(&comms[1]);
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    int level = strcmp(mode, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, keyval;
    MPI_Request requests[2];
    MPI_Session session;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    if (strstr("ping-pong allreduce poll", mode)) {
        run_for_ever(mode);
    } else if (strcmp(mode, "unread") == 0 && rank == 0) {
        while (access("go", F_OK) != 0)
            usleep(1000);
        MPI_Send(&out, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
    } else if (strcmp(mode, "self") == 0) {
        MPI_Isend(&out, 1, MPI_INT, 0, 3, MPI_COMM_SELF, &requests[0]);
        MPI_Irecv(&in, 1, MPI_INT, 0, 4, MPI_COMM_SELF, &requests[1]);
    } else if (strcmp(mode, "collectives") == 0 && rank == 0) {
        MPI_Ibarrier(MPI_COMM_WORLD, &requests[0]);
        ready();
        MPI_Bcast(&in, 1, MPI_INT, 1, MPI_COMM_WORLD);
    } else if (strcmp(mode, "session") == 0) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    } else if (strcmp(mode, "freed") == 0) {
        keep_last_of_three();
    } else if (strcmp(mode, "finalize") == 0 && rank == 0) {
        ready();
        MPI_Finalize();
        pause();
    } else if (strcmp(mode, "callback") == 0 && rank == 0) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, stand_still, &keyval, NULL);
        MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
        MPI_Finalize();
    }
    ready();
    return pause();
}
