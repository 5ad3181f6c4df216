/* ranks: 4
 * usage: tour [hang]
 * Goes through every family of calls that the recorder follows, and writes what each returned to
 * result.RANK. Every message is received. With "hang", rank 0 then waits for tag 99 from rank 1,
 * the others wait in a barrier, and the objects made by keep_objects are still alive. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, size, left, right;
static FILE *out;
static MPI_Comm world;

#define SHOW(...) (fprintf(out, "%d: ", __LINE__), fprintf(out, __VA_ARGS__), fputc('\n', out))

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static void show_status(const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    SHOW("source %d tag %d count %d", status->MPI_SOURCE, status->MPI_TAG, count);
}

static void blocking(void)
{
    static char room[4096];
    int in[4] = {0}, bytes;
    void *detached;
    MPI_Status status;
    MPI_Request request;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(&rank, 1, MPI_INT, right, 1, world);
    MPI_Recv(in, 4, MPI_INT, MPI_ANY_SOURCE, 1, world, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &bytes);
    MPI_Irecv(in + 1, 1, MPI_INT, left, 2, world, &request);
    MPI_Barrier(world);
    MPI_Rsend(&rank, 1, MPI_INT, right, 2, world);
    MPI_Wait(&request, &status);
    show_status(&status);
    MPI_Sendrecv(&rank, 1, MPI_INT, right, 3, in + 2, 2, MPI_INT, left, MPI_ANY_TAG, world,
                 MPI_STATUS_IGNORE);
    in[3] = rank;
    MPI_Sendrecv_replace(in + 3, 1, MPI_INT, right, 4, left, 4, world, &status);
    show_status(&status);
    MPI_Send(in, 1, MPI_INT, MPI_PROC_NULL, 5, world);
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 5, world, &status);
    show_status(&status);
    SHOW("%d %d %d %d", in[0], in[1], in[2], in[3]);
}

enum { BATCH = 6 };

static int complete_some(int way, MPI_Request *requests)
{
    int flag = 1, index = 0, done = 0, indices[BATCH];
    switch (way) {
    case 0:
        MPI_Waitall(BATCH, requests, MPI_STATUSES_IGNORE);
        return 1;
    case 1:
        MPI_Testall(BATCH, requests, &flag, MPI_STATUSES_IGNORE);
        return flag;
    case 2:
        MPI_Waitany(BATCH, requests, &index, MPI_STATUS_IGNORE);
        return index == MPI_UNDEFINED;
    case 3:
        MPI_Testany(BATCH, requests, &index, &flag, MPI_STATUS_IGNORE);
        return flag && index == MPI_UNDEFINED;
    case 4:
        MPI_Waitsome(BATCH, requests, &done, indices, MPI_STATUSES_IGNORE);
        return done == MPI_UNDEFINED;
    case 5:
        MPI_Testsome(BATCH, requests, &done, indices, MPI_STATUSES_IGNORE);
        return done == MPI_UNDEFINED;
    default:
        for (int i = 0; i < BATCH; i++) {
            MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE);
            done += flag;
        }
        return done == BATCH;
    }
}

static void nonblocking(void)
{
    int in[3];
    MPI_Request requests[BATCH];
    MPI_Recv_init(&in[0], 1, MPI_INT, MPI_ANY_SOURCE, 10, world, &requests[0]);
    MPI_Send_init(&rank, 1, MPI_INT, right, 10, world, &requests[1]);
    for (int way = 0; way < 7; way++) {
        MPI_Startall(1, requests);
        MPI_Start(&requests[1]);
        MPI_Irecv(&in[1], 1, MPI_INT, left, 11, world, &requests[2]);
        MPI_Irecv(&in[2], 1, MPI_INT, MPI_ANY_SOURCE, 12, world, &requests[3]);
        MPI_Isend(&way, 1, MPI_INT, right, 11, world, &requests[4]);
        MPI_Issend(&rank, 1, MPI_INT, right, 12, world, &requests[5]);
        while (!complete_some(way, requests))
            continue;
        SHOW("%d %d %d, null: %d %d", in[0], in[1], in[2], requests[0] == MPI_REQUEST_NULL,
             requests[4] == MPI_REQUEST_NULL);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);

    MPI_Status status;
    int cancelled;
    MPI_Irecv(in, 1, MPI_INT, left, 13, world, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, &status);
    MPI_Test_cancelled(&status, &cancelled);
    SHOW("cancelled %d", cancelled);
    MPI_Irecv(in, 1, MPI_INT, left, 13, world, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    for (int i = 0; i < BATCH; i++)
        MPI_Isend(&rank, 1, MPI_INT, i % 2 ? MPI_PROC_NULL : right, 14, world, &requests[i]);
    for (int i = 0; i < BATCH / 2; i++)
        MPI_Recv(in, 1, MPI_INT, left, 14, world, MPI_STATUS_IGNORE);
    MPI_Waitall(BATCH, requests, MPI_STATUSES_IGNORE);
}

static void probes(void)
{
    int in[3], flag = 0;
    MPI_Request requests[4];
    MPI_Message message;
    MPI_Status status;
    for (int i = 0; i < 3; i++)
        MPI_Isend(&rank, 1, MPI_INT, right, 20 + i, world, &requests[i]);
    MPI_Probe(MPI_ANY_SOURCE, 20, world, &status);
    show_status(&status);
    MPI_Iprobe(left, 20, world, &flag, MPI_STATUS_IGNORE);
    MPI_Recv(in, 1, MPI_INT, left, 20, world, MPI_STATUS_IGNORE);
    MPI_Mprobe(left, 21, world, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in + 1, 1, MPI_INT, &message, &status);
    show_status(&status);
    for (flag = 0; !flag;)
        MPI_Improbe(MPI_ANY_SOURCE, 22, world, &flag, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in + 2, 1, MPI_INT, &message, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    SHOW("%d %d %d", in[0], in[1], in[2]);
}

static void collectives(void)
{
    int all[4] = {0}, more[4], sum, ones[4] = {1, 1, 1, 1}, at[4] = {0, 1, 2, 3};
    MPI_Request requests[2];
    all[rank] = rank + 10;
    /* Arguments that do not count on a rank may be anything. */
    MPI_Gather(rank ? (void *)&all[rank] : MPI_IN_PLACE, 1, rank ? MPI_INT : MPI_DATATYPE_NULL, all,
               1, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, world);
    MPI_Scatter(all, 1, rank ? MPI_DATATYPE_NULL : MPI_INT, &sum, 1, MPI_INT, 0, world);
    MPI_Bcast(all, 4, MPI_INT, 0, world);
    MPI_Alltoallv(all, ones, at, MPI_INT, more, ones, at, MPI_INT, world);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, more, 1, MPI_INT, world);
    MPI_Scan(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, world);
    MPI_Iallreduce(MPI_IN_PLACE, all, 4, MPI_INT, MPI_SUM, world, &requests[0]);
    MPI_Ibarrier(MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    SHOW("%d %d %d", all[3], more[3], sum);
}

static int query(void *state, MPI_Status *status)
{
    MPI_Status_set_elements(status, MPI_INT, 3);
    MPI_Status_set_cancelled(status, 0);
    status->MPI_SOURCE = status->MPI_TAG = *(int *)state;
    return MPI_SUCCESS;
}

static int release(void *state)
{
    return state ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static int cancel(void *state, int complete)
{
    return release(state) + 0 * complete;
}

static void count_error(MPI_Comm *comm, int *code, ...)
{
    SHOW("handler: class %d, on the world: %d", class_of(*code), *comm == world);
}

static void errors(void)
{
    int in[2] = {0};
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_Comm_dup(world, &comm);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    SHOW("%d", class_of(MPI_Send(in, 1, MPI_INT, size, 0, comm)));
    SHOW("%d", class_of(MPI_Send(in, 1, MPI_INT, 0, -7, comm)));
    SHOW("%d", class_of(MPI_Send(in, -1, MPI_INT, 0, 0, comm)));
    SHOW("%d", class_of(MPI_Send(in, 1, MPI_DATATYPE_NULL, 0, 0, comm)));
    SHOW("%d", class_of(MPI_Irecv(in, 1, MPI_INT, -77, 0, comm, &request)));
    MPI_Isend(in, 2, MPI_INT, right, 1, comm, &request);
    SHOW("%d", class_of(MPI_Recv(&in[1], 0, MPI_INT, left, 1, comm, MPI_STATUS_IGNORE)));
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    /* For a wildcard the recorder asks for statuses, which must not change how a wait fails.
     * It does on Open MPI 5.0.11, which without statuses loses the error: see docs/recorder.md. */
#if OMPI_MAJOR_VERSION < 5
    MPI_Request pair[2];
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN); /* which MPICH uses for waits */
    for (int tag = 2; tag < 4; tag++) {
        MPI_Send(in, tag == 2 ? 2 : 0, MPI_INT, right, tag, comm);
        MPI_Probe(left, tag, comm, MPI_STATUS_IGNORE);
        MPI_Irecv(in, 0, MPI_INT, MPI_ANY_SOURCE, tag, comm, &pair[tag - 2]);
    }
    SHOW("%d", class_of(MPI_Waitall(2, pair, MPI_STATUSES_IGNORE)));
    SHOW("null: %d %d", pair[0] == MPI_REQUEST_NULL, pair[1] == MPI_REQUEST_NULL);
    MPI_Wait(&pair[1], MPI_STATUS_IGNORE);
    MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
#endif
    MPI_Comm_free(&comm);
}

/* As libraries do, the last call of the callback frees a communicator of theirs. */
static int free_inner(MPI_Comm comm, int keyval, void *inner, void *state)
{
    (void)comm, (void)keyval, (void)state;
    MPI_Barrier(*(MPI_Comm *)inner);
    return MPI_Comm_free(inner);
}

static void callbacks(void)
{
    static MPI_Comm inner, at_exit;
    MPI_Comm outer;
    MPI_Request request;
    MPI_Status status;
    int keyval;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &keyval, NULL);
    MPI_Comm_dup(world, &outer);
    MPI_Comm_dup(world, &inner);
    MPI_Comm_set_attr(outer, keyval, &inner);
    MPI_Comm_free(&outer);
    MPI_Comm_dup(world, &at_exit);
    MPI_Comm_set_name(at_exit, "at exit");
    MPI_Comm_set_attr(MPI_COMM_SELF, keyval, &at_exit);
    MPI_Grequest_start(query, release, cancel, &rank, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    show_status(&status);
}

static void windows_and_files(MPI_Win *window, MPI_File *file)
{
    int *cell, in = -1;
    MPI_Request request;
    MPI_Win_allocate(16 * sizeof *cell, sizeof *cell, MPI_INFO_NULL, world, &cell, window);
    MPI_Win_set_name(*window, "cells");
    MPI_Win_fence(0, *window);
    MPI_Put(&rank, 1, MPI_INT, right, 0, 1, MPI_INT, *window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, *window);
    MPI_Win_lock_all(0, *window);
    MPI_Rget(&in, 1, MPI_INT, right, 0, 1, MPI_INT, *window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(*window);
    SHOW("%d %d", *cell, in);
    MPI_File_open(world, "tour.tmp", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, file);
    MPI_File_write_at_all(*file, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(*file);
    MPI_Barrier(world);
    MPI_File_iread_at(*file, left * sizeof rank, &in, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    SHOW("%d", in);
}

static void name(MPI_Comm comm, const char *text)
{
    int own, sum;
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_set_name(comm, text);
    MPI_Comm_rank(comm, &own);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    SHOW("%s: rank %d, sum %d", text, own, sum);
}

static void keep_objects(void)
{
    MPI_Comm half, comm, inter;
    MPI_Group all, some;
    MPI_Request request;
    MPI_Errhandler handler;
    int keyval, in[4];
    MPI_Comm_split(world, rank % 2, -rank, &half);
    name(half, "half");
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(half, keyval, (void *)0x1234);
    MPI_Comm_free_keyval(&keyval);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(half, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_idup(half, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    name(comm, "idup");
    MPI_Intercomm_create(half, 0, world, 3 - rank % 2, 7, &inter);
    name(inter, "inter");
    MPI_Intercomm_merge(inter, rank % 2, &comm);
    name(comm, "merged");
    MPI_Comm_group(world, &all);
    MPI_Group_incl(all, 3, (int[]){3, 0, 1}, &some);
    for (int i = 0; i < 2 && rank != 2; i++) {
        MPI_Comm_create_group(world, some, 5, &comm);
        name(comm, i ? "group again" : "group");
    }
    MPI_Comm_create(world, some, &comm);
    name(comm, "created");
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    name(comm, "node");
    MPI_Cart_create(world, 2, (int[]){2, 2}, (int[]){1, 0}, 0, &comm);
    name(comm, "grid");
    MPI_Cart_sub(comm, (int[]){1, 0}, &comm);
    name(comm, "column");
    MPI_Graph_create(world, 4, (int[]){1, 2, 3, 4}, (int[]){1, 0, 3, 2}, 0, &comm);
    name(comm, "graph");
    MPI_Dist_graph_create_adjacent(world, 1, &left, (int[]){5}, 1, &right, (int[]){5},
                                   MPI_INFO_NULL, 0, &comm);
    name(comm, "ring");
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, comm);
    SHOW("%d", in[0]);
}

static void mpi_4(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    int in[2], sum;
    MPI_Request requests[2];
    MPI_Isendrecv(&rank, 1, MPI_INT, right, 30, in, 1, MPI_INT, left, 30, world, requests);
    MPI_Allreduce_init(&rank, &sum, 1, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &requests[1]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[1]);
    SHOW("%d %d", in[0], sum);
#endif
#if MPI_VERSION >= 4
    MPI_Isend_c(&rank, 1, MPI_INT, right, 31, world, requests);
    MPI_Recv_c(in, 2, MPI_INT, MPI_ANY_SOURCE, 31, world, MPI_STATUS_IGNORE);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Bcast_c(in, 1, MPI_INT, 2, world);
    SHOW("%d", in[0]);
#endif
}

int main(int argc, char **argv)
{
    char path[32];
    MPI_Win window;
    MPI_File file;
    MPI_Init(&argc, &argv);
    world = MPI_COMM_WORLD;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    snprintf(path, sizeof path, "result.%d", rank);
    if (!(out = fopen(path, "w")))
        abort();
    blocking();
    nonblocking();
    probes();
    collectives();
    errors();
    callbacks();
    mpi_4();
    keep_objects();
    windows_and_files(&window, &file);
    if (argc > 1 && strcmp(argv[1], "hang") == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, left, 0, window);
        MPI_Barrier(world);
        if (rank == 0)
            MPI_Recv(path, 2, MPI_INT, 1, 99, world, MPI_STATUS_IGNORE); /* HANGS */
        MPI_Barrier(world);
    }
    MPI_File_close(&file);
    MPI_Win_free(&window);
    SHOW("%d", MPI_Finalize());
    return fclose(out);
}
