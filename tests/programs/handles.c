/* ranks: 4
 * Makes every kind of communicator, request, status and error handler, and hangs. Each rank writes
 * what MPI itself says of them to answers.RANK, a line of JSON each, with the members that mpiq
 * should give (docs/records.md), and then prints "ready". */
#include <inttypes.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define ADDRESS(value) ((uint64_t)(uintptr_t)(value))
#define HEX "\"0x%" PRIx64 "\""

enum { RANKS = 4, BIG = 1 << 18, NEVER_SENT = 999 };

/* For `mpiq handle` to find by name. */
MPI_Comm grid, null_comm, freed_comm;
MPI_Request wildcard_receive, null_request, freed_request;
MPI_Errhandler comm_handler, null_handler, freed_handler;
MPI_Status received_status, cancelled_status, proc_null_status;
MPI_Fint fortran_grid;

static FILE *answers;
static int rank, left, right, keyval, data[16][8];
static double big[BIG];
static MPI_Comm reversed, half, inter, lingering;

static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(answers, format, arguments);
    va_end(arguments);
}

static void say_ints(const char *key, const int *values, int count)
{
    say(",\"%s\":[", key);
    for (int i = 0; i < count; i++)
        say("%s%d", i ? "," : "", values[i]);
    say("]");
}

static void say_rank(const char *key, int value)
{
    if (value == MPI_ANY_SOURCE || value == MPI_PROC_NULL)
        say(",\"%s\":\"%s\"", key, value == MPI_PROC_NULL ? "null" : "any");
    else
        say(",\"%s\":%d", key, value);
}

static void say_tag(int tag)
{
    say(tag == MPI_ANY_TAG ? ",\"tag\":\"any\"" : ",\"tag\":%d", tag);
}

/* ---- Communicators ---- */

static int world_ranks(MPI_Comm comm, int remote, int *translated)
{
    int size;
    MPI_Group group, world;
    (remote ? MPI_Comm_remote_group : MPI_Comm_group)(comm, &group);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &size);
    MPI_Group_translate_ranks(group, size, (int[]){0, 1, 2, 3}, world, translated);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return size;
}

static void say_topology(MPI_Comm comm)
{
    int kind, first[8], second[8], third[8], fourth[8], count, other_count, weighted;
    MPI_Topo_test(comm, &kind);
    say(",\"topology\":{\"kind\":");
    if (kind == MPI_CART) {
        MPI_Cartdim_get(comm, &count);
        MPI_Cart_get(comm, count, first, second, third);
        say("\"cartesian\"");
        say_ints("dims", first, count);
        say_ints("periods", second, count);
    } else if (kind == MPI_GRAPH) {
        MPI_Graphdims_get(comm, &count, &other_count);
        MPI_Graph_get(comm, count, other_count, first, second);
        say("\"graph\"");
        say_ints("index", first, count);
        say_ints("edges", second, other_count);
    } else if (kind == MPI_DIST_GRAPH) {
        MPI_Dist_graph_neighbors_count(comm, &count, &other_count, &weighted);
        MPI_Dist_graph_neighbors(comm, count, first, second, other_count, third, fourth);
        say("\"distributed-graph\"");
        say_ints("sources", first, count);
        say_ints("destinations", third, other_count);
        if (weighted) {
            say_ints("source_weights", second, count);
            say_ints("destination_weights", fourth, other_count);
        }
    } else {
        say("\"none\"");
    }
    say("}");
}

static void say_attributes(MPI_Comm comm)
{
    const struct {
        const char *name;
        int keyval;
    } keys[] = {{"MPI_TAG_UB", MPI_TAG_UB},
                {"MPI_HOST", MPI_HOST},
                {"MPI_IO", MPI_IO},
                {"MPI_WTIME_IS_GLOBAL", MPI_WTIME_IS_GLOBAL},
#ifdef MPI_APPNUM
                {"MPI_APPNUM", MPI_APPNUM},
#endif
                {NULL, keyval}};
    const char *separator = "";
    say(",\"attributes\":[");
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        int *value, found;
        MPI_Comm_get_attr(comm, keys[i].keyval, &value, &found);
        if (!found)
            continue;
        say("%s{\"keyval\":%d,", separator, keys[i].keyval);
        if (keys[i].name)
            say("\"name\":\"%s\",\"value\":\"%d\"}", keys[i].name, *value);
        else
            say("\"value\":" HEX "}", ADDRESS(value));
        separator = ",";
    }
    say("]");
}

static void say_comm(const char *label, MPI_Comm comm)
{
    if (comm == MPI_COMM_NULL)
        return;
    int own_rank, is_inter, length, ranks[RANKS];
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Errhandler handler;
    MPI_Comm_rank(comm, &own_rank);
    MPI_Comm_get_name(comm, name, &length);
    MPI_Comm_test_inter(comm, &is_inter);
    int size = world_ranks(comm, 0, ranks);
    say("{\"type\":\"comm\",\"label\":\"%s\",\"handle\":" HEX, label, ADDRESS(comm));
    say(",\"fortran_handle\":%d,\"name\":\"%s\",\"rank\":%d,\"size\":%d", MPI_Comm_c2f(comm), name,
        own_rank, size);
    say_ints("group", ranks, size);
    if (is_inter)
        say_ints("remote_group", ranks, world_ranks(comm, 1, ranks));
    MPI_Comm_get_errhandler(comm, &handler);
    if (handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_RETURN)
        say(",\"errhandler\":\"MPI_ERRORS_%s\"",
            handler == MPI_ERRORS_RETURN ? "RETURN" : "ARE_FATAL");
    else
        say(",\"errhandler\":" HEX, ADDRESS(handler));
    MPI_Errhandler_free(&handler);
    say_topology(comm);
    say_attributes(comm);
    say("}\n");
}

static void make_topologies(void)
{
    MPI_Comm comm;
    MPI_Cart_create(WORLD, 3, (int[]){2, 1, 2}, (int[]){1, 0, 0}, 0, &grid);
    MPI_Comm_set_name(grid, "grid");
    MPI_Comm_set_errhandler(grid, comm_handler);
    fortran_grid = MPI_Comm_c2f(grid);
    say_comm("grid", grid);
    MPI_Comm_dup(grid, &comm);
    say_comm("copy of grid", comm);
    MPI_Cart_sub(grid, (int[]){1, 0, 0}, &comm);
    say_comm("column", comm);
    MPI_Graph_create(WORLD, 3, (int[]){1, 3, 4}, (int[]){1, 0, 2, 1}, 0, &comm);
    say_comm("graph", comm);
    MPI_Dist_graph_create_adjacent(WORLD, 2, (int[]){left, right}, (int[]){5, 6}, 2,
                                   (int[]){right, left}, (int[]){5, 6}, MPI_INFO_NULL, 0, &comm);
    say_comm("weighted ring", comm);
#ifdef ADJACENT_GRAPHS_ONLY /* for MVAPICH 4.1, whose MPI_Dist_graph_create never returns here */
    MPI_Dist_graph_create_adjacent(WORLD, rank == 0 ? 3 : 0, (int[]){1, 2, 3}, MPI_UNWEIGHTED,
                                   rank > 0, (int[]){0}, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm);
#else
    MPI_Dist_graph_create(WORLD, rank > 0, &rank, (int[]){1}, (int[]){0}, MPI_UNWEIGHTED,
                          MPI_INFO_NULL, 0, &comm);
#endif
    say_comm("star", comm);
}

static void make_comms(void)
{
    MPI_Comm comm;
    MPI_Group world, pair;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    say_comm("world", WORLD);
    say_comm("self", MPI_COMM_SELF);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "reversed");
    MPI_Comm_set_attr(reversed, keyval, &data);
    MPI_Comm_set_errhandler(reversed, MPI_ERRORS_RETURN);
    say_comm("reversed", reversed);
    MPI_Comm_dup(reversed, &comm);
    say_comm("copy of reversed", comm);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){3, 1}, &pair);
    MPI_Comm_create(WORLD, pair, &comm);
    say_comm("created", comm);
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Comm_set_name(half, "a name of 63 characters, which is as long as one can be ......");
    say_comm("half", half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 5, &inter);
    MPI_Comm_set_name(inter, "bridge");
    say_comm("inter", inter);
    MPI_Intercomm_merge(inter, rank % 2 == 0, &comm);
    say_comm("merged", comm);
    make_topologies();
}

/* ---- Error handlers, windows and files ---- */

static void on_comm_error(MPI_Comm *comm, int *code, ...)
{
    MPI_Abort(*comm, *code);
}

static void say_errhandler(const char *label, MPI_Errhandler handler, const char *kind,
                           uint64_t address, const char *function)
{
    say("{\"type\":\"errhandler\",\"label\":\"%s\",\"handle\":" HEX ",\"fortran_handle\":%d", label,
        ADDRESS(handler), MPI_Errhandler_c2f(handler));
    if (function)
        say(",\"kind\":\"%s\",\"language\":\"C\",\"callback\":{\"address\":" HEX
            ",\"name\":\"%s\"}}\n",
            kind, address, function);
    else
        say(",\"name\":\"%s\",\"predefined\":true}\n", label);
}

#ifndef MPIQ_SAMPLE_RUNTIME
static void on_window_error(MPI_Win *window, int *code, ...)
{
    MPI_Abort(WORLD, *code + !window);
}

static void on_file_error(MPI_File *file, int *code, ...)
{
    MPI_Abort(WORLD, *code + !file);
}

static void make_window_and_file(void)
{
    static int cell;
    MPI_Win window;
    MPI_File file;
    MPI_Errhandler handler;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, reversed, &window);
    MPI_Win_set_name(window, "cells");
    MPI_Win_create_errhandler(on_window_error, &handler);
    MPI_Win_set_errhandler(window, handler);
    say_errhandler("window", handler, "window", ADDRESS(on_window_error), "on_window_error");
    say("{\"type\":\"window\",\"label\":\"window\",\"handle\":" HEX ",\"name\":\"cells\"}\n",
        ADDRESS(window));
    MPI_File_open(grid, "output.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_create_errhandler(on_file_error, &handler);
    MPI_File_set_errhandler(file, handler);
    say_errhandler("file", handler, "file", ADDRESS(on_file_error), "on_file_error");
    say("{\"type\":\"file\",\"label\":\"file\",\"handle\":" HEX ",\"name\":\"output.dat\"}\n",
        ADDRESS(file));
}
#endif

/* ---- Requests and statuses ---- */

static void say_status_members(const MPI_Status *status)
{
    int cancelled, bytes;
    MPI_Test_cancelled(status, &cancelled);
    MPI_Get_count(status, MPI_BYTE, &bytes);
    say("\"cancelled\":%s", cancelled ? "true" : "false");
    if (!cancelled) {
        say_rank("source", status->MPI_SOURCE);
        say_tag(status->MPI_TAG);
        say(",\"bytes\":%d", bytes);
    }
}

static void say_status(const char *variable, const MPI_Status *status)
{
    say("{\"type\":\"status\",\"label\":\"%s\",\"address\":" HEX ",", variable, ADDRESS(status));
    say_status_members(status);
    say("}\n");
}

/* Leaves the line open, for say_operation or say_end. */
static void say_request(const char *label, MPI_Request request, const char *kind, const char *state)
{
    say("{\"type\":\"request\",\"label\":\"%s\",\"handle\":" HEX ",\"fortran_handle\":%d", label,
        ADDRESS(request), MPI_Request_c2f(request));
    say(",\"kind\":\"%s\",\"state\":\"%s\"", kind, state);
    int complete = strcmp(state, "complete") != 0;
    MPI_Status status;
    while (!complete) {
        MPI_Request_get_status(request, &complete, &status);
        if (complete && strcmp(kind, "receive") == 0) {
            say(",\"status\":{");
            say_status_members(&status);
            say("}");
        }
    }
}

static void say_end(MPI_Comm comm, const char *flag)
{
    if (comm != MPI_COMM_NULL)
        say(",\"comm_handle\":" HEX, ADDRESS(comm));
    say(flag ? ",\"%s\":true}\n" : "}\n", flag);
}

static void say_operation(const void *buffer, int count, MPI_Datatype type, int peer, int tag,
                          MPI_Comm comm, const char *flag)
{
    int size, ranks[RANKS];
    MPI_Type_size(type, &size);
    world_ranks(comm, comm == inter, ranks);
    say(",\"buffer\":" HEX ",\"count\":%d,\"bytes\":%d,\"datatype\":\"%s\"", ADDRESS(buffer), count,
        count * size, type == MPI_INT ? "MPI_INT" : "MPI_DOUBLE");
    say_rank("peer", peer);
    say_rank("world_peer", peer == MPI_ANY_SOURCE ? peer : ranks[peer]);
    say_tag(tag);
    say_end(comm, flag);
}

/* Calls `function` with the arguments that follow, and describes the request. */
#define POST(label, kind, state, flag, request, function, ...)                                     \
    (function(__VA_ARGS__, request), say_request(label, *(request), kind, state),                  \
     say_operation(__VA_ARGS__, flag))

static int query_job(void *state, MPI_Status *status)
{
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, state != NULL);
}

static int free_job(void *state)
{
    return state ? MPI_SUCCESS : MPI_ERR_ARG;
}

static int cancel_job(void *state, int complete)
{
    return state || complete ? MPI_SUCCESS : MPI_ERR_ARG;
}

static void make_generalized_request(const char *label, const char *state, void *extra_state)
{
    MPI_Request request;
    MPI_Grequest_start(query_job, free_job, cancel_job, extra_state, &request);
    if (strcmp(state, "complete") == 0)
        MPI_Grequest_complete(request);
    say_request(label, request, "generalized", state);
    say(",\"generalized\":{\"query\":{\"address\":" HEX ",\"name\":\"query_job\"}",
        ADDRESS(query_job));
    say(",\"free\":{\"name\":\"free_job\"},\"cancel\":{\"name\":\"cancel_job\"}");
    say(",\"extra_state\":" HEX "}", ADDRESS(extra_state));
    say_end(MPI_COMM_NULL, NULL);
}

static void make_statuses(void)
{
    MPI_Request request;
    MPI_Sendrecv(data[0], 3, MPI_INT, right, 21, data[1], 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 WORLD, &received_status);
    say_status("received_status", &received_status);
    MPI_Recv(data[1], 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &proc_null_status);
    say_status("proc_null_status", &proc_null_status);
    MPI_Irecv(data[1], 1, MPI_INT, left, NEVER_SENT, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &cancelled_status);
    say_status("cancelled_status", &cancelled_status);
    MPI_Barrier(WORLD);
}

static void make_requests(void)
{
    MPI_Request request, send;
    POST("receive", "receive", "pending", NULL, &request, MPI_Irecv, data[2], 4, MPI_INT, 1, 11,
         reversed);
    POST("wildcard", "receive", "pending", NULL, &wildcard_receive, MPI_Irecv, data[3], 2, MPI_INT,
         MPI_ANY_SOURCE, MPI_ANY_TAG, grid);
    POST("remote receive", "receive", "pending", NULL, &request, MPI_Irecv, data[4], 1, MPI_INT, 1,
         12, inter);
    POST("synchronous send", "send", "pending", "synchronous", &request, MPI_Issend, data[5], 1,
         MPI_INT, right, 13, WORLD);
    POST("large send", "send", "pending", NULL, &request, MPI_Isend, big, BIG, MPI_DOUBLE, right,
         14, WORLD);
    POST("inactive send", "send", "inactive", "persistent", &request, MPI_Send_init, data[6], 5,
         MPI_INT, 0, 15, half);
    POST("inactive receive", "receive", "inactive", "persistent", &request, MPI_Recv_init, data[7],
         6, MPI_INT, 0, 16, half);

    MPI_Recv_init(data[8], 7, MPI_INT, left, 17, WORLD, &request);
    MPI_Start(&request);
    say_request("started receive", request, "receive", "pending");
    say_operation(data[8], 7, MPI_INT, left, 17, WORLD, "persistent");

    MPI_Recv_init(data[9], 1, MPI_INT, left, 18, WORLD, &request);
    MPI_Start(&request);
    MPI_Send(data[0], 1, MPI_INT, right, 18, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    say_request("finished receive", request, "receive", "inactive");
    say_operation(data[9], 1, MPI_INT, left, 18, WORLD, "persistent");

    MPI_Issend(data[0], 2, MPI_INT, right, 19, WORLD, &send);
    POST("complete receive", "receive", "complete", NULL, &request, MPI_Irecv, data[10], 8, MPI_INT,
         MPI_ANY_SOURCE, 19, WORLD);
    say_request("complete send", send, "send", "complete");
    say_operation(data[0], 2, MPI_INT, right, 19, WORLD, "synchronous");

    MPI_Irecv(data[11], 1, MPI_INT, left, NEVER_SENT, WORLD, &request);
    MPI_Cancel(&request);
    say_request("cancelled receive", request, "receive", "complete");
    say_operation(data[11], 1, MPI_INT, left, NEVER_SENT, WORLD, "cancelled");

    POST("freed receive", "receive", "pending", "freed", &request, MPI_Irecv, data[12], 1, MPI_INT,
         left, 20, WORLD);
    MPI_Request_free(&request);

    make_generalized_request("generalized", "pending", data[13]);
    make_generalized_request("complete generalized", "complete", data[14]);
#ifndef MPIQ_SAMPLE_RUNTIME
    if (rank == 0) {
        MPI_Ibarrier(grid, &request);
        say_request("collective", request, "collective", "pending");
        say_end(grid, NULL);
    }
#endif
}

/* Last, so that nothing new takes the place of what is freed. */
static void make_freed_objects(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Errhandler handler, in_use;
    MPI_Comm_create_errhandler(on_comm_error, &in_use);
    MPI_Comm_create_errhandler(on_comm_error, &handler);
    MPI_Comm_dup(WORLD, &lingering);
    MPI_Comm_set_errhandler(lingering, in_use);
    MPI_Comm_dup(WORLD, &comm);
    say_comm("lingering", lingering);
    say_errhandler("lingering", in_use, "communicator", ADDRESS(on_comm_error), "on_comm_error");
    POST("receive on a freed communicator", "receive", "pending", NULL, &request, MPI_Irecv,
         data[15], 1, MPI_INT, left, 22, lingering);
    MPI_Barrier(WORLD);

    MPI_Recv_init(data[1], 1, MPI_INT, left, NEVER_SENT, WORLD, &request);
    freed_request = request;
    freed_comm = comm;
    freed_handler = handler;
    MPI_Request_free(&request);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&lingering);
    MPI_Errhandler_free(&handler);
    MPI_Errhandler_free(&in_use);
}

int main(int argc, char **argv)
{
    char path[32];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    left = (rank + RANKS - 1) % RANKS;
    right = (rank + 1) % RANKS;
    snprintf(path, sizeof path, "answers.%d", rank);
    answers = fopen(path, "w");
    null_comm = MPI_COMM_NULL;
    null_request = MPI_REQUEST_NULL;
    null_handler = MPI_ERRHANDLER_NULL;

    MPI_Comm_create_errhandler(on_comm_error, &comm_handler);
    say_errhandler("MPI_ERRORS_ARE_FATAL", MPI_ERRORS_ARE_FATAL, NULL, 0, NULL);
    say_errhandler("MPI_ERRORS_RETURN", MPI_ERRORS_RETURN, NULL, 0, NULL);
    say_errhandler("grid", comm_handler, "communicator", ADDRESS(on_comm_error), "on_comm_error");
    make_comms();
#ifndef MPIQ_SAMPLE_RUNTIME
    make_window_and_file();
#endif
    make_statuses();
    make_requests();

    /* The call in which it hangs must make no new request. */
    MPI_Request last;
    POST("awaited", "receive", "pending", NULL, &last, MPI_Irecv, data[1], 1, MPI_INT, left,
         NEVER_SENT, WORLD);
    make_freed_objects();
    fflush(answers);
    puts("ready");
    fflush(stdout);
    MPI_Wait(&last, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
