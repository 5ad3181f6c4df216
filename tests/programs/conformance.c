/* ranks: 4 or more
 * Checks MPI's semantics. It passes on every MPI, which shows that the checks are right, and so
 * that the sample runtime is. Rank 0 prints each check's name; a failure aborts the job. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define CHECK(condition) check(condition, #condition, __LINE__)

enum { BIG = 1 << 17, MAX_RANKS = 256 };

static int rank, size, left, right;
static int big_out[BIG], big_in[BIG];

static void check(int holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d, line %d: failed: %s\n", rank, line, condition);
    MPI_Abort(WORLD, 1);
}

static int count_of(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static int class_of(int code)
{
    int error_class;
    MPI_Error_class(code, &error_class);
    return error_class;
}

static int big_is_from(int source)
{
    for (int i = 0; i < BIG; i++)
        if (big_in[i] != source + i)
            return 0;
    memset(big_in, 0, sizeof big_in);
    return 1;
}

/* ---- Point-to-point ---- */

static void messages_of_any_size_arrive_whole(void)
{
    static const int counts[] = {0, 1, 1023, 1024, 1025, 8192, 8193, BIG};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        MPI_Status status;
        int count = counts[i];
        MPI_Sendrecv(big_out, count, MPI_INT, right, 1, big_in, BIG, MPI_INT, left, 1, WORLD,
                     &status);
        CHECK(count_of(&status, MPI_INT) == count && status.MPI_SOURCE == left);
        CHECK(count == 0 || big_in[count - 1] == left + count - 1);
        CHECK(count == BIG ? big_is_from(left) : big_in[count] == 0);
    }
    int value = rank;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, right, 2, left, 2, WORLD, IGNORE);
    CHECK(value == left);
    MPI_Sendrecv(big_out, BIG, MPI_INT, 0, 3, big_in, BIG, MPI_INT, 0, 3, MPI_COMM_SELF, IGNORE);
    CHECK(big_is_from(rank));
}

static void messages_do_not_overtake(void)
{
    enum { FLOOD = 600 };
    MPI_Request sends[FLOOD + 1];
    MPI_Status status;
    MPI_Isend(big_out, BIG, MPI_INT, right, 5, WORLD, &sends[FLOOD]);
    for (int i = 0; i < FLOOD; i++)
        MPI_Isend(&big_out[i], 1, MPI_INT, right, i % 3, WORLD, &sends[i]);
    MPI_Recv(big_in, BIG, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_TAG == 5 && status.MPI_SOURCE == left && big_is_from(left));
    for (int tag = 2; tag >= 0; tag--) {
        for (int i = tag, value; i < FLOOD; i += 3) {
            MPI_Recv(&value, 1, MPI_INT, left, tag, WORLD, IGNORE);
            CHECK(value == left + i);
        }
    }
    MPI_Waitall(FLOOD + 1, sends, MPI_STATUSES_IGNORE);
}

static void receives_match_in_posting_order(void)
{
    int values[3];
    MPI_Request receives[3];
    MPI_Irecv(&values[0], 1, MPI_INT, left, 4, WORLD, &receives[0]);
    MPI_Irecv(&values[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &receives[1]);
    MPI_Irecv(&values[2], 1, MPI_INT, left, 4, WORLD, &receives[2]);
    MPI_Barrier(WORLD); /* whose messages no wildcard may take */
    for (int i = 0; i < 3; i++)
        MPI_Rsend(&i, 1, MPI_INT, right, 4, WORLD);
    MPI_Waitall(3, receives, MPI_STATUSES_IGNORE);
    CHECK(values[0] == 0 && values[1] == 1 && values[2] == 2 && receives[1] == MPI_REQUEST_NULL);
}

static void synchronous_send_waits_and_buffered_send_does_not(void)
{
    static char space[sizeof big_out + MPI_BSEND_OVERHEAD];
    int value, done, bytes;
    void *detached;
    MPI_Request send;
    MPI_Buffer_attach(space, sizeof space);
    MPI_Bsend(big_out, BIG, MPI_INT, right, 2, WORLD);
    MPI_Issend(&rank, 1, MPI_INT, right, 1, WORLD, &send);
    MPI_Barrier(WORLD);
    MPI_Test(&send, &done, IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Recv(&value, 1, MPI_INT, left, 1, WORLD, IGNORE);
    MPI_Recv(big_in, BIG, MPI_INT, left, 2, WORLD, IGNORE);
    MPI_Wait(&send, IGNORE);
    MPI_Buffer_detach(&detached, &bytes);
    CHECK(value == left && big_is_from(left) && detached == space && bytes == sizeof space);
}

static void probe_leaves_the_message(void)
{
    int found;
    MPI_Status status;
    MPI_Request send;
    MPI_Isend(big_out, BIG - 1, MPI_INT, right, 6, WORLD, &send);
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_SOURCE == left && status.MPI_TAG == 6);
    CHECK(count_of(&status, MPI_INT) == BIG - 1 && count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
    MPI_Iprobe(left, 7, WORLD, &found, IGNORE);
    CHECK(!found);
    MPI_Iprobe(left, 6, WORLD, &found, &status);
    CHECK(found && status.MPI_TAG == 6);
    MPI_Recv(big_in, BIG, MPI_INT, left, 6, WORLD, IGNORE);
    MPI_Wait(&send, IGNORE);
}

static void null_peers_and_requests_complete_at_once(void)
{
    int index, flag;
    MPI_Status status;
    MPI_Request none = MPI_REQUEST_NULL;
    MPI_Ssend(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(&index, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    CHECK(count_of(&status, MPI_INT) == 0);
    MPI_Wait(&none, &status);
    CHECK(status.MPI_SOURCE == MPI_ANY_SOURCE && status.MPI_TAG == MPI_ANY_TAG);
    MPI_Waitany(1, &none, &index, IGNORE);
    CHECK(index == MPI_UNDEFINED);
    MPI_Testany(1, &none, &index, &flag, IGNORE);
    CHECK(flag && index == MPI_UNDEFINED);
    MPI_Waitsome(1, &none, &flag, &index, MPI_STATUSES_IGNORE);
    CHECK(flag == MPI_UNDEFINED);
}

static void waits_and_tests_retire_only_what_is_complete(void)
{
    int values[4], indices[4], index, flag, done;
    MPI_Request receives[4];
    MPI_Status statuses[4];
    for (int tag = 0; tag < 4; tag++)
        MPI_Irecv(&values[tag], 1, MPI_INT, left, tag, WORLD, &receives[tag]);
    MPI_Testany(4, receives, &index, &flag, IGNORE);
    MPI_Testsome(4, receives, &done, indices, statuses);
    CHECK(!flag && index == MPI_UNDEFINED && done == 0);
    MPI_Barrier(WORLD);
    MPI_Send(&rank, 1, MPI_INT, right, 2, WORLD);
    for (flag = 0; !flag;)
        MPI_Request_get_status(receives[2], &flag, IGNORE);
    MPI_Testall(4, receives, &flag, statuses);
    CHECK(!flag && receives[2] != MPI_REQUEST_NULL);
    MPI_Waitany(4, receives, &index, statuses);
    CHECK(index == 2 && statuses[0].MPI_TAG == 2 && receives[2] == MPI_REQUEST_NULL);
    MPI_Barrier(WORLD);
    MPI_Send(&rank, 1, MPI_INT, right, 3, WORLD);
    MPI_Waitsome(4, receives, &done, indices, statuses);
    CHECK(done == 1 && indices[0] == 3 && statuses[0].MPI_TAG == 3);
    MPI_Barrier(WORLD);
    MPI_Send(&rank, 1, MPI_INT, right, 1, WORLD);
    MPI_Send(&rank, 1, MPI_INT, right, 0, WORLD);
    for (flag = 0; !flag;)
        MPI_Testall(4, receives, &flag, statuses);
    CHECK(statuses[1].MPI_TAG == 1 && values[0] == left && receives[0] == MPI_REQUEST_NULL);
}

static void persistent_requests_restart(void)
{
    int out, in;
    MPI_Request pair[2];
    MPI_Recv_init(&in, 1, MPI_INT, MPI_ANY_SOURCE, 8, WORLD, &pair[0]);
    MPI_Ssend_init(&out, 1, MPI_INT, right, 8, WORLD, &pair[1]);
    MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    for (out = 0; out < 3; out++) {
        MPI_Startall(2, pair);
        MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
        CHECK(in == out && pair[0] != MPI_REQUEST_NULL);
    }
    MPI_Request_free(&pair[0]);
    MPI_Request_free(&pair[1]);
    CHECK(pair[0] == MPI_REQUEST_NULL);
}

static void cancel_and_free_leave_matching_intact(void)
{
    int value, cancelled;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&value, 1, MPI_INT, left, 9, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    MPI_Barrier(WORLD);
    MPI_Isend(big_out, BIG, MPI_INT, right, 9, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(big_in, BIG, MPI_INT, left, 9, WORLD, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled && big_is_from(left));
}

static int query_job(void *calls, MPI_Status *status)
{
    *(int *)calls |= 1;
    status->MPI_SOURCE = status->MPI_TAG = 5;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int free_job(void *calls)
{
    *(int *)calls |= 2;
    return MPI_SUCCESS;
}

static int cancel_job(void *calls, int complete)
{
    *(int *)calls |= complete ? 8 : 4;
    return MPI_SUCCESS;
}

static void *complete_job(void *request)
{
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

static void generalized_request_calls_back(void)
{
    int calls = 0, done;
    pthread_t thread;
    MPI_Request request;
    MPI_Status status;
    MPI_Grequest_start(query_job, free_job, cancel_job, &calls, &request);
    MPI_Test(&request, &done, IGNORE);
    MPI_Cancel(&request);
    CHECK(!done && calls == 4);
    MPI_Request copy = request;
    pthread_create(&thread, NULL, complete_job, &copy);
    MPI_Wait(&request, &status);
    pthread_join(thread, NULL);
    CHECK(calls == 7 && count_of(&status, MPI_INT) == 3 && status.MPI_TAG == 5);
}

static void *exchange_in_thread(void *tag_address)
{
    int tag = *(int *)tag_address;
    for (int out = 0, in; out < 10; out++) {
        MPI_Sendrecv(&out, 1, MPI_INT, right, tag, &in, 1, MPI_INT, left, tag, WORLD, IGNORE);
        CHECK(in == out);
    }
    return NULL;
}

static void threads_communicate_at_once(void)
{
    int tags[] = {1, 2, 3};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, exchange_in_thread, &tags[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

/* ---- Collectives ---- */

/* Pairs of a factor and a summand: composing such functions does not commute. */
static void compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (unsigned *first = in, *then = inout, left_over = *count; left_over--;
         first += 2, then += 2) {
        then[1] += then[0] * first[1];
        then[0] *= first[0];
    }
}

static void reductions_combine_in_rank_order(void)
{
    int sum = rank;
    double most, mine = rank / 2.0;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == size * (size - 1) / 2);
    MPI_Reduce(&mine, &most, 1, MPI_DOUBLE, MPI_MAX, 2, WORLD);
    CHECK(rank != 2 || most == (size - 1) / 2.0);
    MPI_Allreduce(big_out, big_in, BIG, MPI_INT, MPI_MIN, WORLD);
    CHECK(big_is_from(0));
    MPI_Scan(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == rank * (rank + 1) / 2);
    unsigned char bit = 1 << rank % 4, bits;
    MPI_Allreduce(&bit, &bits, 1, MPI_BYTE, MPI_BOR, WORLD);
    CHECK(bits == 15);
    int located[] = {rank % 2, rank}, best[2];
    MPI_Allreduce(located, best, 1, MPI_2INT, MPI_MAXLOC, WORLD);
    CHECK(best[0] == 1 && best[1] == 1);

    MPI_Op op;
    MPI_Datatype pair;
    unsigned function[] = {3, rank}, composed[2], expected = 0;
    MPI_Op_create(compose, 0, &op);
    MPI_Type_contiguous(2, MPI_UNSIGNED, &pair);
    MPI_Type_commit(&pair);
    MPI_Allreduce(function, composed, 1, pair, op, WORLD);
    for (int i = 0; i < size; i++)
        expected = expected * 3 + i;
    CHECK(composed[1] == expected);
    MPI_Type_free(&pair);
    MPI_Op_free(&op);
}

static int has_shape(MPI_Datatype type, int bytes, MPI_Aint lower, MPI_Aint extent)
{
    int own_bytes;
    MPI_Aint own_lower, own_extent;
    MPI_Type_size(type, &own_bytes);
    MPI_Type_get_extent(type, &own_lower, &own_extent);
    return own_bytes == bytes && own_lower == lower && own_extent == extent;
}

/* Whether one item has the ints at these positions, in this order. The type is freed while the
 * send still needs it. */
static int selects(MPI_Datatype type, int count, const int *positions)
{
    int in[16], holds;
    MPI_Request request;
    MPI_Status status;
    MPI_Type_commit(&type);
    MPI_Issend(big_out, 1, type, right, 1, WORLD, &request);
    MPI_Type_free(&type);
    MPI_Recv(in, 16, MPI_INT, left, 1, WORLD, &status);
    MPI_Wait(&request, IGNORE);
    holds = count_of(&status, MPI_INT) == count;
    for (int i = 0; i < count; i++)
        holds = holds && in[i] == left + positions[i];
    return holds;
}

#define INTS(...) ((int[]){__VA_ARGS__})
#define SELECTS(type, ...) selects(type, sizeof INTS(__VA_ARGS__) / sizeof(int), INTS(__VA_ARGS__))

static void derived_datatypes_select_their_items(void)
{
    MPI_Datatype type, part, copy;
    MPI_Type_vector(3, 2, 4, MPI_INT, &type);
    CHECK(has_shape(type, 24, 0, 40) && SELECTS(type, 0, 1, 4, 5, 8, 9));
    MPI_Type_create_hvector(2, 1, 12, MPI_INT, &type);
    CHECK(has_shape(type, 8, 0, 16) && SELECTS(type, 0, 3));
    MPI_Type_indexed(3, INTS(2, 0, 1), INTS(7, 5, 2), MPI_INT, &type);
    CHECK(has_shape(type, 12, 8, 28) && SELECTS(type, 7, 8, 2));
    MPI_Type_create_hindexed(2, INTS(1, 2), (MPI_Aint[]){20, 4}, MPI_INT, &type);
    CHECK(has_shape(type, 12, 4, 20) && SELECTS(type, 5, 1, 2));
    MPI_Type_create_indexed_block(2, 2, INTS(6, 1), MPI_INT, &type);
    CHECK(has_shape(type, 16, 4, 28) && SELECTS(type, 6, 7, 1, 2));
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){8, 0}, MPI_INT, &type);
    CHECK(has_shape(type, 8, 0, 12) && SELECTS(type, 2, 0));
    MPI_Type_create_subarray(2, INTS(3, 4), INTS(2, 2), INTS(1, 2), MPI_ORDER_C, MPI_INT, &type);
    CHECK(has_shape(type, 16, 0, 48) && SELECTS(type, 6, 7, 10, 11));
    MPI_Type_create_subarray(2, INTS(3, 4), INTS(2, 2), INTS(1, 2), MPI_ORDER_FORTRAN, MPI_INT,
                             &type);
    CHECK(has_shape(type, 16, 0, 48) && SELECTS(type, 7, 8, 10, 11));
    MPI_Type_create_resized(MPI_INT, -4, 12, &part);
    MPI_Type_contiguous(3, part, &type);
    MPI_Type_dup(type, &copy);
    MPI_Type_free(&part);
    MPI_Type_free(&type);
    CHECK(has_shape(copy, 12, -4, 36) && SELECTS(copy, 0, 3, 6));
}

struct sample {
    double weight;
    char mark;
};

static void add_weights(void *in, void *inout, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++)
        ((struct sample *)inout)[i].weight += ((struct sample *)in)[i].weight;
}

static void derived_datatypes_leave_their_gaps_alone(void)
{
    MPI_Datatype strided, column, sample, placed;
    MPI_Type_vector(2, 1, size, MPI_INT, &strided);
    MPI_Type_create_resized(strided, 0, sizeof(int), &column);
    MPI_Type_commit(&column);
    MPI_Allgather(INTS(rank, -rank), 2, MPI_INT, big_in, 1, column, WORLD);
    for (int i = 0; i < size; i++)
        CHECK(big_in[i] == i && big_in[size + i] == -i);
    big_in[size + right] = rank;
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, big_in, 1, column, WORLD);
    CHECK(big_in[left] == rank && big_in[size + left] == left && big_in[size + right] == -rank);
    big_in[0] = big_in[1] = big_in[size] = rank;
    MPI_Sendrecv_replace(big_in, 1, column, right, 1, left, 1, WORLD, IGNORE);
    CHECK(big_in[0] == left && big_in[1] == rank && big_in[size] == left);

    struct sample own[] = {{1, 'a'}, {rank, 'a'}}, total[2];
    MPI_Op op;
    MPI_Op_create(add_weights, 1, &op);
    MPI_Type_create_struct(2, INTS(1, 1), (MPI_Aint[]){0, sizeof(double)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &sample);
    MPI_Type_commit(&sample);
    CHECK(has_shape(sample, 9, 0, sizeof *own));
    MPI_Allreduce(own, total, 2, sample, op, WORLD);
    CHECK(total[0].weight == size && total[1].weight * 2 == size * (size - 1));

    MPI_Aint address;
    MPI_Get_address(&own[1], &address);
    MPI_Type_create_hindexed(1, INTS(1), &address, sample, &placed);
    MPI_Type_commit(&placed);
    MPI_Bcast(MPI_BOTTOM, 1, placed, 2, WORLD);
    CHECK(own[0].weight == 1 && own[1].weight == 2);
    MPI_Op_free(&op);
    MPI_Type_free(&strided);
    MPI_Type_free(&column);
    MPI_Type_free(&sample);
    MPI_Type_free(&placed);
}

static void collectives_move_each_block_to_its_place(void)
{
    int all[MAX_RANKS], counts[MAX_RANKS], reversed[MAX_RANKS], one = -1;
    for (int i = 0; i < size; i++) {
        counts[i] = 1;
        reversed[i] = size - 1 - i;
    }
    MPI_Bcast(rank == 1 ? big_out : big_in, BIG, MPI_INT, 1, WORLD);
    CHECK(rank == 1 || big_is_from(1));
    MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, 3, WORLD);
    MPI_Scatterv(all, counts, reversed, MPI_INT, &one, 1, MPI_INT, 3, WORLD);
    CHECK(one == size - 1 - rank);
    MPI_Gatherv(&one, 1, MPI_INT, all, counts, reversed, MPI_INT, 0, WORLD);
    MPI_Scatter(all, 1, MPI_INT, &one, 1, MPI_INT, 0, WORLD);
    CHECK(one == rank);
    all[rank] = rank * 7;
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, WORLD);
    CHECK(all[left] == left * 7 && all[right] == right * 7 && all[rank] == rank * 7);
    MPI_Allgatherv(&rank, 1, MPI_INT, all, counts, reversed, MPI_INT, WORLD);
    CHECK(memcmp(all, reversed, size * sizeof *all) == 0);
    MPI_Alltoall(big_out, 1, MPI_INT, all, 1, MPI_INT, WORLD);
    CHECK(all[left] == left + rank && all[rank] == 2 * rank);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, all, counts, reversed, MPI_INT,
                  WORLD);
    CHECK(all[reversed[left]] == left + reversed[rank]);
}

/* ---- Communicators ---- */

static void communicators_keep_their_messages_apart(void)
{
    int value, found, length;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm copy;
    MPI_Request send, receive;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Isend(&rank, 1, MPI_INT, right, 0, copy, &send);
    MPI_Comm_compare(WORLD, copy, &value);
    MPI_Comm_get_name(copy, name, &length);
    CHECK(value == MPI_CONGRUENT && length == 0);
    MPI_Comm_set_name(copy, "copy");
    MPI_Comm_get_name(copy, name, &length);
    CHECK(strcmp(name, "copy") == 0 && MPI_Comm_f2c(MPI_Comm_c2f(copy)) == copy);
    MPI_Probe(left, 0, copy, IGNORE);
    MPI_Iprobe(left, 0, WORLD, &found, IGNORE);
    MPI_Irecv(&value, 1, MPI_INT, left, 0, copy, &receive);
    CHECK(!found && MPI_Request_f2c(MPI_Request_c2f(receive)) == receive);
    MPI_Comm_free(&copy);
    MPI_Wait(&receive, IGNORE);
    MPI_Wait(&send, IGNORE);
    CHECK(value == left && copy == MPI_COMM_NULL);
}

static void split_and_create_order_their_members(void)
{
    int new_rank, new_size, world_rank, chosen[] = {3, 1};
    MPI_Comm comm;
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Comm_split(WORLD, rank ? 1 : MPI_UNDEFINED, -rank, &comm);
    CHECK((comm == MPI_COMM_NULL) == (rank == 0));
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_rank(comm, &new_rank);
        MPI_Comm_size(comm, &new_size);
        MPI_Comm_group(comm, &group);
        MPI_Group_translate_ranks(group, 1, &(int){0}, world, &world_rank);
        CHECK(new_rank == size - 1 - rank && new_size == size - 1 && world_rank == size - 1);
        MPI_Group_free(&group);
        MPI_Comm_free(&comm);
    }
    MPI_Group_incl(world, 2, chosen, &group);
    MPI_Group_rank(group, &new_rank);
    MPI_Comm_create(WORLD, group, &comm);
    CHECK(new_rank == (rank == 3 ? 0 : rank == 1 ? 1 : MPI_UNDEFINED));
    if (new_rank != MPI_UNDEFINED) {
        world_rank = rank;
        MPI_Bcast(&world_rank, 1, MPI_INT, 0, comm);
        CHECK(world_rank == 3);
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&group);
    MPI_Group_excl(world, 2, chosen, &group);
    MPI_Group_translate_ranks(group, 1, &(int){1}, world, &world_rank);
    CHECK(world_rank == 2);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
}

static void intercommunicator_addresses_the_remote_group(void)
{
    int alone = rank == 0, value, remote_size;
    MPI_Comm side, inter, copy, merged;
    MPI_Status status;
    MPI_Comm_split(WORLD, alone, 0, &side);
    MPI_Intercomm_create(side, alone ? 0 : 1, WORLD, alone ? 2 : 0, 40, &inter);
    MPI_Comm_dup(inter, &copy);
    MPI_Comm_test_inter(copy, &value);
    MPI_Comm_remote_size(copy, &remote_size);
    CHECK(value && remote_size == (alone ? size - 1 : 1));
    if (!alone)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, copy);
    for (int i = 0; alone && i < remote_size; i++) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, &status);
        CHECK(value == status.MPI_SOURCE + 1);
    }
    MPI_Barrier(inter);
    MPI_Intercomm_merge(inter, alone, &merged);
    MPI_Comm_rank(merged, &value);
    CHECK(value == left);
    MPI_Barrier(merged);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

static int count_deletion(MPI_Comm comm, int keyval, void *value, void *deletions)
{
    (void)comm, (void)keyval, (void)value;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static void attributes_are_copied_and_deleted(void)
{
    int copied_key, private_key, deletions = 0, found, *value;
    MPI_Comm first, second;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &value, &found);
    CHECK(found && *value >= 32767);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &copied_key, &deletions);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &private_key, NULL);
    MPI_Comm_dup(WORLD, &first);
    MPI_Comm_set_attr(first, copied_key, &size);
    MPI_Comm_set_attr(first, copied_key, &rank);
    MPI_Comm_set_attr(first, private_key, &size);
    MPI_Comm_dup(first, &second);
    MPI_Comm_get_attr(second, copied_key, &value, &found);
    CHECK(found && value == &rank && deletions == 1);
    MPI_Comm_get_attr(second, private_key, &value, &found);
    CHECK(!found);
    MPI_Comm_delete_attr(first, copied_key);
    MPI_Comm_free_keyval(&copied_key);
    MPI_Comm_free_keyval(&private_key);
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
    CHECK(deletions == 3 && copied_key == MPI_KEYVAL_INVALID);
}

static void cartesian_topology_is_row_major(void)
{
    int dims[3] = {0, 0, 0}, periods[2], coords[2], source, dest, value;
    MPI_Comm grid, row;
    MPI_Dims_create(72, 2, dims);
    CHECK(dims[0] * dims[1] == 72 && dims[0] >= dims[1] && dims[1] >= 6);
    dims[0] = dims[2] = 0, dims[1] = 3;
    MPI_Dims_create(24, 3, dims);
    CHECK(dims[0] == 4 && dims[1] == 3 && dims[2] == 2);
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 0, &grid);
    CHECK((grid == MPI_COMM_NULL) == (rank >= 4));
    if (grid == MPI_COMM_NULL)
        return;
    MPI_Cart_get(grid, 2, dims, periods, coords);
    CHECK(periods[0] && !periods[1] && coords[0] == rank / 2 && coords[1] == rank % 2);
    MPI_Cart_rank(grid, (int[]){-1, 1}, &value);
    MPI_Cart_shift(grid, 0, 1, &source, &dest);
    CHECK(value == 3 && source == (rank + 2) % 4 && dest == source);
    MPI_Cart_shift(grid, 1, 1, &source, &dest);
    CHECK(source == (rank % 2 ? rank - 1 : MPI_PROC_NULL));
    MPI_Cart_sub(grid, (int[]){1, 0}, &row);
    MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, row);
    MPI_Cart_get(row, 1, dims, periods, coords);
    CHECK(value == 2 + 2 * (rank % 2) && periods[0] && coords[0] == rank / 2);
    MPI_Comm_free(&row);
    MPI_Comm_free(&grid);
}

static void graphs_name_their_neighbours(void)
{
    int kind, in, out, weighted, sources[2], dests[1], in_weight, out_weight;
    MPI_Comm graph, copy;
    MPI_Graph_create(WORLD, 3, (int[]){1, 3, 4}, (int[]){1, 0, 2, 1}, 0, &graph);
    if (rank < 3) {
        MPI_Comm_dup(graph, &copy);
        MPI_Topo_test(copy, &kind);
        MPI_Graph_neighbors_count(copy, 1, &in);
        MPI_Graph_neighbors(copy, 1, 2, sources);
        CHECK(kind == MPI_GRAPH && in == 2 && sources[0] == 0 && sources[1] == 2);
        MPI_Comm_free(&copy);
        MPI_Comm_free(&graph);
    }
    /* Each rank declares the edge that leaves its left neighbour. */
    MPI_Dist_graph_create(WORLD, 1, &left, (int[]){1}, &rank, (int[]){10 + rank}, MPI_INFO_NULL, 0,
                          &graph);
    MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
    MPI_Dist_graph_neighbors(graph, 1, sources, &in_weight, 1, dests, &out_weight);
    CHECK(in == 1 && out == 1 && weighted && sources[0] == left && dests[0] == right);
    CHECK(in_weight == 10 + rank && out_weight == 10 + right);
    MPI_Comm_free(&graph);
    MPI_Topo_test(WORLD, &kind);
    CHECK(kind == MPI_UNDEFINED);
}

/* ---- Errors ---- */

static int handled_class;

static void remember_error(MPI_Comm *comm, int *code, ...)
{
    int comm_size;
    MPI_Comm_size(*comm, &comm_size);
    handled_class = comm_size == size ? class_of(*code) : MPI_ERR_UNKNOWN;
}

static void errors_reach_the_handler(void)
{
    int value, length;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Comm comm, child;
    MPI_Errhandler handler;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Send(&rank, 1, MPI_INT, size, 0, comm)) == MPI_ERR_RANK);
    CHECK(class_of(MPI_Send(&rank, 1, MPI_INT, 0, -5, comm)) == MPI_ERR_TAG);
    CHECK(class_of(MPI_Send(&rank, -1, MPI_INT, 0, 0, comm)) == MPI_ERR_COUNT);
    CHECK(class_of(MPI_Send(&rank, 1, MPI_DATATYPE_NULL, 0, 0, comm)) == MPI_ERR_TYPE);
    CHECK(class_of(MPI_Bcast(&value, 1, MPI_INT, size, comm)) == MPI_ERR_ROOT);
    MPI_Request send;
    MPI_Isend(big_out, 2, MPI_INT, right, 0, comm, &send);
    int code = MPI_Recv(&value, 1, MPI_INT, left, 0, comm, IGNORE);
    MPI_Wait(&send, IGNORE);
    MPI_Error_string(code, text, &length);
    CHECK(class_of(code) == MPI_ERR_TRUNCATE && length > 0);

    MPI_Comm_create_errhandler(remember_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_dup(comm, &child);
    MPI_Comm_free(&comm);
    MPI_Recv(&value, 1, MPI_INT, size, 0, child, IGNORE);
    CHECK(handled_class == MPI_ERR_RANK && handler == MPI_ERRHANDLER_NULL);
    MPI_Comm_call_errhandler(child, MPI_ERR_OTHER);
    CHECK(handled_class == MPI_ERR_OTHER);
    MPI_Comm_free(&child);
}

static void run(void (*checks)(void), const char *name)
{
    checks();
    memset(big_in, 0, sizeof big_in);
    MPI_Barrier(WORLD);
    if (rank == 0)
        printf("ok %s\n", name);
    fflush(stdout);
}

#define RUN(checks) run(checks, #checks)

int main(int argc, char **argv)
{
    int level, flag;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(level == MPI_THREAD_MULTIPLE && size >= 4 && size <= MAX_RANKS);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    for (int i = 0; i < BIG; i++)
        big_out[i] = rank + i;

    RUN(messages_of_any_size_arrive_whole);
    RUN(messages_do_not_overtake);
    RUN(receives_match_in_posting_order);
    RUN(synchronous_send_waits_and_buffered_send_does_not);
    RUN(probe_leaves_the_message);
    RUN(null_peers_and_requests_complete_at_once);
    RUN(waits_and_tests_retire_only_what_is_complete);
    RUN(persistent_requests_restart);
    RUN(cancel_and_free_leave_matching_intact);
    RUN(generalized_request_calls_back);
    RUN(threads_communicate_at_once);
    RUN(reductions_combine_in_rank_order);
    RUN(derived_datatypes_select_their_items);
    RUN(derived_datatypes_leave_their_gaps_alone);
    RUN(collectives_move_each_block_to_its_place);
    RUN(communicators_keep_their_messages_apart);
    RUN(split_and_create_order_their_members);
    RUN(intercommunicator_addresses_the_remote_group);
    RUN(attributes_are_copied_and_deleted);
    RUN(cartesian_topology_is_row_major);
    RUN(graphs_name_their_neighbours);
    RUN(errors_reach_the_handler);

    MPI_Finalize();
    MPI_Finalized(&flag);
    if (flag && rank == 0)
        puts("all passed");
    return !flag;
}
