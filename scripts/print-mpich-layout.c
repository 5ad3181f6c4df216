/* For derive-mpich-layouts: on 3 ranks of one host, prints this MPICH's struct mpich_layout. It
 * makes objects whose members have known values, and searches its own memory for them. */
#include <link.h>
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ABSENT = -1, KIND_COMM = 1, KIND_GROUP = 2, KIND_ERRHANDLER = 5, KIND_REQUEST = 11 };
enum { POOL_ARRAY = 48, MARKED_TAG = 12345, MARKED_BYTES = 77 };

static char *statics, *statics_end;

struct pool {
    char *record, *array;
    int kind_at, object_size;
};
static struct pool comms, requests;

static int int_at(const char *address)
{
    int value;
    memcpy(&value, address, sizeof value);
    return value;
}

static char *pointer_at(const char *address)
{
    char *value;
    memcpy(&value, address, sizeof value);
    return value;
}

static int is_static(const char *address)
{
    return address >= statics && address < statics_end - 8;
}

static int points_to_kind(const char *address, int kind)
{
    return is_static(pointer_at(address)) && (int_at(pointer_at(address)) >> 26 & 0xf) == kind;
}

static int required(int offset, const char *what)
{
    if (offset == ABSENT) {
        fprintf(stderr, "This MPICH has no place where %s.\n", what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return offset;
}

/* Sets `result` to the first offset `at` below `end` for which the condition holds, or ABSENT. */
#define SEARCH(result, end, step, condition)                                                       \
    do {                                                                                           \
        (result) = ABSENT;                                                                         \
        for (int at = 0; at + (step) <= (end) && (result) == ABSENT; at += (step))                 \
            (result) = (condition) ? at : ABSENT;                                                  \
    } while (0)

#define FIND(name, end, step, condition)                                                           \
    int name;                                                                                      \
    SEARCH(name, end, step, condition);                                                            \
    required(name, #condition)

static int find_statics(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; strstr(module->dlpi_name, "/libmpi") && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_memsz > segment->p_filesz) {
            statics = (char *)((module->dlpi_addr + segment->p_vaddr + 7) & ~(uintptr_t)7);
            statics_end = statics + segment->p_memsz - 256;
        }
    }
    return statics != NULL;
}

static struct pool find_pool(int kind)
{
    int first_handle = (int)(0x80000000U | (unsigned)kind << 26);
    FIND(record, statics_end - statics, 8,
         points_to_kind(statics + at + POOL_ARRAY, kind) &&
             int_at(pointer_at(statics + at + POOL_ARRAY)) == first_handle &&
             (int_at(statics + at + 36) == kind || int_at(statics + at + 40) == kind));
    struct pool pool = {statics + record, pointer_at(statics + record + POOL_ARRAY), 0, 0};
    pool.kind_at = int_at(pool.record + 40) == kind ? 40 : 36;
    pool.object_size = int_at(pool.record + pool.kind_at + 4);
    return pool;
}

static char *object_of(const struct pool *pool, int handle)
{
    enum { POOL_BLOCKS = 16, IN_ARRAY = 2 };
    char *start = (unsigned)handle >> 30 == IN_ARRAY
                      ? pool->array
                      : pointer_at(pointer_at(pool->record + POOL_BLOCKS));
    return start + (ptrdiff_t)(handle & 0xfff) * pool->object_size;
}

static char *find_world(void)
{
    FIND(world, statics_end - statics - comms.object_size, 8,
         int_at(statics + at) == MPI_COMM_WORLD &&
             int_at(statics + at + comms.object_size) == MPI_COMM_SELF);
    return statics + world;
}

static void print_process(char *world)
{
    int *tag_ub, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &tag_ub, &found);
    FIND(pair, statics_end - statics, 8,
         pointer_at(statics + at) == world &&
             pointer_at(statics + at + 8) == world + comms.object_size);
    char *member = statics + pair;
    /* It begins with the state, 2, and has the job's size and the node's at 16 and 24. */
    FIND(distance, 256, 8,
         int_at(member - at) == 2 && int_at(member - at + 16) == 3 && int_at(member - at + 24) > 0);
    FIND(attributes, 256, 4,
         int_at(member - distance + at + 12) == MPI_ERR_LASTCODE &&
             int_at(member - distance + at + 16) == *tag_ub);
    printf("     .process = {.world = %d, .attributes = %d},\n", distance, attributes);
}

/* Here `reversed` has rank 2, and `inter` has 1 local and 2 remote ranks. */
static void print_comm(char *world, MPI_Comm reversed_handle, MPI_Comm inter_handle)
{
    int size = comms.object_size, keyval, group, remote_group;
    char *self = world + size, *reversed = object_of(&comms, reversed_handle);
    char *inter = object_of(&comms, inter_handle);
    FIND(name, size, 4, strcmp(world + at, "MPI_COMM_WORLD") == 0);
    FIND(context, size, 4, int_at(world + at) == 0 && (int_at(self + at) & 0xffff) == 16);
    FIND(rank, size, 4, at > context && int_at(world + at) == 0 && int_at(reversed + at) == 2);
    FIND(local, size, 4,
         int_at(world + at) == 3 && int_at(self + at) == 1 && int_at(inter + at) == 1);
    FIND(remote, size, 4,
         int_at(world + at) == 3 && int_at(self + at) == 1 && int_at(inter + at) == 2);
    FIND(kind, size, 4, at > local && int_at(world + at) == 0 && int_at(inter + at) == 1);
    MPI_Comm_set_errhandler(reversed_handle, MPI_ERRORS_RETURN);
    FIND(errhandler, size, 8, points_to_kind(reversed + at, KIND_ERRHANDLER));
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    MPI_Comm_set_attr(reversed_handle, keyval, NULL);
    FIND(attributes, size, 8,
         is_static(pointer_at(reversed + at)) &&
             is_static(pointer_at(pointer_at(reversed + at) + 8)) &&
             int_at(pointer_at(pointer_at(reversed + at) + 8)) == keyval);
    /* Before 5.0 a communicator has groups only once the program has asked for them. */
    SEARCH(group, name, 8, points_to_kind(inter + at, KIND_GROUP) && context < 32);
    SEARCH(remote_group, name, 8,
           at > group && points_to_kind(inter + at, KIND_GROUP) && context < 32);
    printf("     .comm = {.size = %d, .context = %d, .receive_context = %d, .rank = %d,\n"
           "              .local_size = %d, .remote_size = %d, .kind = %d, .name = %d,\n"
           "              .errhandler = %d, .attributes = %d, .local_group = %d, "
           ".remote_group = %d},\n",
           size, context, context + (int_at(self + context) == 16 ? 4 : 2), rank, local, remote,
           kind, name, errhandler, attributes, group, remote_group);
}

/* Rank 1 has started a synchronous send, and has then sent the address of its request. */
static void print_extension(int extension)
{
    enum { COUNT_FROM_EXTENSION = 24, UNEXPECTED_AND_SYNCHRONOUS = 6, EXTENSION_SIZE = 320 };
    char *sender;
    MPI_Recv(&sender, sizeof sender, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int sender_at = ABSENT, status = ABSENT;
    if (extension != ABSENT) {
        FIND(message, 8 * requests.object_size, requests.object_size,
             int_at(requests.array + at + extension + COUNT_FROM_EXTENSION) == MARKED_BYTES);
        char *record = pointer_at(requests.array + message + extension);
        SEARCH(sender_at, EXTENSION_SIZE, 8, pointer_at(record + at) == sender);
        SEARCH(status, EXTENSION_SIZE, 8,
               ((uintptr_t)pointer_at(record + at) & ~(uintptr_t)0x100) ==
                   UNEXPECTED_AND_SYNCHRONOUS);
        required(sender_at, "a message names its sender's request");
        required(status, "a message is marked as synchronous");
    }
    printf("     .message = {.extension = %d},\n     .extension = {.status = %d, .sender = %d}},\n",
           extension, status, sender_at);
}

static void print_request(char *world)
{
    static int buffers[4];
    int size = requests.object_size, partner, extension;
    MPI_Request persistent, first, second, wildcard;
    MPI_Recv_init(&buffers[0], 1, MPI_INT, 0, MARKED_TAG, MPI_COMM_WORLD, &persistent);
    char *request = object_of(&requests, persistent);
    FIND(comm, size, 8, pointer_at(request + at) == world);
    FIND(device, size, 8, pointer_at(request + at + 8) == (char *)&buffers[0]);
    MPI_Start(&persistent);
    FIND(by_kind, size, 8, at > comm && points_to_kind(request + at, KIND_REQUEST));
    MPI_Send(&buffers[1], 1, MPI_INT, 0, MARKED_TAG, MPI_COMM_WORLD);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);
    MPI_Request_free(&persistent);

    MPI_Irecv(&buffers[1], 1, MPI_INT, 0, MARKED_TAG + 1, MPI_COMM_SELF, &first);
    MPI_Irecv(&buffers[2], 1, MPI_INT, 0, MARKED_TAG + 2, MPI_COMM_SELF, &second);
    request = object_of(&requests, first);
    FIND(next, size, 8, at > by_kind && pointer_at(request + at) == object_of(&requests, second));
    MPI_Send(buffers, 1, MPI_INT, 0, MARKED_TAG + 1, MPI_COMM_SELF);
    MPI_Send(buffers, 1, MPI_INT, 0, MARKED_TAG + 2, MPI_COMM_SELF);
    FIND(status, size, 4, int_at(request + at + 12) == MARKED_TAG + 1);
    MPI_Wait(&first, MPI_STATUS_IGNORE);
    MPI_Wait(&second, MPI_STATUS_IGNORE);

    /* The twin's address stands between `is_local` and `type`, which are both 1 here. */
    MPI_Irecv(&buffers[3], 1, MPI_INT, MPI_ANY_SOURCE, MARKED_TAG + 3, MPI_COMM_WORLD, &wildcard);
    request = object_of(&requests, wildcard);
    SEARCH(partner, device, 8,
           at > next + 8 && points_to_kind(request + at, KIND_REQUEST) &&
               int_at(request + at - 8) == 1 && int_at(request + at + 8) == 1);
    SEARCH(extension, size - 16, 8,
           partner != ABSENT && pointer_at(request + at + 16) == (char *)&buffers[3]);
    MPI_Send(buffers, 1, MPI_INT, 0, MARKED_TAG + 3, MPI_COMM_WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    printf("     .request = {.size = %d, .comm = %d, .status = %d, .by_kind = %d, .next = %d,\n"
           "                 .device = %d, .is_local = %d, .partner = %d, .type = %d},\n",
           size, comm, status, by_kind, next, device, partner == ABSENT ? ABSENT : partner - 8,
           partner, partner == ABSENT ? ABSENT : partner + 8);
    MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    print_extension(extension);
}

static void print_layout(MPI_Comm reversed, MPI_Comm inter)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING], name[32], number[32];
    int length;
    MPI_Get_library_version(version, &length);
    if (sscanf(version, "%31s Version: %31s", name, number) != 2)
        required(ABSENT, "its version is given");
    FIND(pool_size, 512, 8,
         at > 0 && int_at(requests.record + at + requests.kind_at) == KIND_REQUEST);
    /* MVAPICH numbers its releases by itself, and only 4.3 and later have the longer pools. */
    int series = MPICH_NUMVERSION / 10000000 * 10 + MPICH_NUMVERSION / 100000 % 100;
    printf("    /* %s %s */\n    {.series = %d,\n     .pool = {.size = %d, .kind = %d},\n", name,
           number, requests.kind_at == 40 && series < 43 ? 43 : series, pool_size,
           requests.kind_at);
    char *world = find_world();
    print_process(world);
    print_comm(world, reversed, inter);
    print_request(world);
}

int main(int argc, char **argv)
{
    static char message[MARKED_BYTES];
    int rank;
    MPI_Comm reversed, side, inter;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank == 0, 0, &inter);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    dl_iterate_phdr(find_statics, NULL);
    comms = find_pool(KIND_COMM);
    requests = find_pool(KIND_REQUEST);
    if (rank == 0) {
        print_layout(reversed, inter);
        MPI_Recv(message, sizeof message, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 1) {
        MPI_Request send;
        MPI_Issend(message, sizeof message, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &send);
        char *address = object_of(&requests, send);
        MPI_Send(&address, sizeof address, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
