/* Rank 0 blocks in many calls at once, a thread for each, while rank 1 sleeps. Each thread first
 * prints what it is about to pass:
 *
 *     passes THREAD CASE FUNCTION ARGUMENT=VALUE...
 *
 * The file is valid C and C++. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define PASSES(format, ...) printf("passes %d %s " format "\n", gettid(), __func__, __VA_ARGS__)
#define HANDLE(handle) ((unsigned long)(uintptr_t)(handle) & (~0UL >> (64 - 8 * sizeof(handle))))
#define WORLD HANDLE(MPI_COMM_WORLD)
/* Keeps the call before it from becoming a jump. */
#define RETURNED() __asm__ volatile("")

/* The compiler cannot know these. */
static volatile int peer = 1, size = 2, some_tag = 30;
static int buffer[64];

struct halo {
    MPI_Comm comm;
    int neighbours[3], tag;
};

APART static void constants(MPI_Comm comm)
{
    PASSES("MPI_Recv source=1 receive_tag=7 count=3 communicator=%lu on_world=1", WORLD);
    MPI_Recv(buffer, 3, MPI_INT, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    RETURNED();
}

APART static void wildcards(MPI_Comm comm)
{
    PASSES("MPI_Probe source=any receive_tag=any communicator=%lu", HANDLE(comm));
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    PASSES("%lu", HANDLE(comm));
}

APART static void on_the_stack(MPI_Comm comm)
{
    int tag = some_tag;
    PASSES("MPI_Sendrecv destination=null send_tag=4 source=any receive_tag=%d count=2 "
           "communicator=%lu",
           tag, HANDLE(comm));
    MPI_Sendrecv(buffer, 2, MPI_INT, MPI_PROC_NULL, 4, buffer + 2, 5, MPI_INT, MPI_ANY_SOURCE, tag,
                 comm, MPI_STATUS_IGNORE);
    RETURNED();
}

APART static void arithmetic(MPI_Comm comm)
{
    int rank = peer - 1, ranks = size, tag = some_tag;
    PASSES("MPI_Ssend destination=1 send_tag=%d count=1 communicator=%lu", 3 * some_tag + 1,
           HANDLE(comm));
    MPI_Ssend(buffer, rank == 0, MPI_INT, (rank + 1) % ranks, 3 * tag + 1, comm);
    PASSES("%d %d %d %lu", rank, ranks, tag, HANDLE(comm));
}

APART static void incremented(MPI_Comm comm)
{
    int tag = some_tag;
    PASSES("MPI_Mprobe source=1 receive_tag=%d communicator=%lu on_world=1", tag, WORLD);
    MPI_Message message;
    MPI_Mprobe(1, tag++, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    PASSES("%d", tag);
}

APART static void on_the_heap(MPI_Comm comm)
{
    struct halo *halo = (struct halo *)calloc(1, sizeof *halo);
    int side = size;
    halo->comm = comm;
    halo->neighbours[side] = peer;
    halo->tag = some_tag;
    PASSES("MPI_Recv source=1 receive_tag=%d count=1 communicator=%lu", halo->tag, HANDLE(comm));
    __asm__ volatile("" : : "r"(halo) : "memory");
    MPI_Recv(buffer, 1, MPI_INT, halo->neighbours[side], halo->tag, halo->comm, MPI_STATUS_IGNORE);
    PASSES("%d %d", side, halo->tag);
    free(halo);
}

/* With optimisation, this keeps no copy of its arguments, and the next leaves no frame. */
APART void probe_in_frame(int tag, MPI_Comm comm, int source)
{
    MPI_Probe(source, tag, comm, MPI_STATUS_IGNORE);
    RETURNED();
}

APART int probe_by_jump(MPI_Comm comm, int tag, int source)
{
    return MPI_Probe(source, tag + 100, comm, MPI_STATUS_IGNORE);
}

APART static void wrapper(MPI_Comm comm)
{
    PASSES("MPI_Probe source=1 receive_tag=12 communicator=%lu", HANDLE(comm));
    probe_in_frame(12, comm, 1);
    PASSES("%lu", HANDLE(comm));
}

APART static void jumping_wrapper(MPI_Comm comm)
{
    PASSES("MPI_Probe source=1 receive_tag=113 communicator=%lu", HANDLE(comm));
    probe_by_jump(comm, 13, 1);
    PASSES("%lu", HANDLE(comm));
}

APART static void one_request(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Irecv(buffer, 1, MPI_INT, 1, 0, comm, &request);
    PASSES("MPI_Wait requests=%lu", HANDLE(request));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

APART static void several_requests(MPI_Comm comm)
{
    MPI_Request *requests = (MPI_Request *)calloc(3, sizeof(MPI_Request));
    int index;
    requests[1] = MPI_REQUEST_NULL;
    MPI_Irecv(buffer, 1, MPI_INT, 1, 0, comm, &requests[0]);
    MPI_Irecv(buffer, 1, MPI_INT, 1, 1, comm, &requests[2]);
    PASSES("MPI_Waitany requests=%lu,%lu", HANDLE(requests[0]), HANDLE(requests[2]));
    MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
    free(requests);
}

APART static void broadcast(MPI_Comm comm)
{
    PASSES("MPI_Bcast root=1 count=9 communicator=%lu", HANDLE(comm));
    MPI_Bcast(buffer, 9, MPI_INT, 1, comm);
    PASSES("%lu", HANDLE(comm));
}

/* The root's own count means nothing here. */
APART static void gather_in_place(MPI_Comm comm)
{
    PASSES("MPI_Gather root=0 count=6 communicator=%lu on_world=1", WORLD);
    MPI_Gather(MPI_IN_PLACE, 55, MPI_INT, buffer, 6, MPI_INT, 0, MPI_COMM_WORLD);
    RETURNED();
}

APART static void polling(MPI_Comm comm)
{
    PASSES("MPI_Iprobe source=1 receive_tag=14 communicator=%lu", HANDLE(comm));
    for (int found = 0; !found;)
        MPI_Iprobe(1, 14, comm, &found, MPI_STATUS_IGNORE);
    PASSES("%lu", HANDLE(comm));
}

/* The frame is larger than the copy that mpiq takes of a stack. */
APART static void large_frame(MPI_Comm comm)
{
    MPI_Request requests[2];
    char data[300 << 10];
    MPI_Irecv(data, sizeof data, MPI_CHAR, 1, 0, comm, &requests[0]);
    MPI_Irecv(buffer, 1, MPI_INT, 1, 1, comm, &requests[1]);
    PASSES("MPI_Waitall requests=%lu,%lu", HANDLE(requests[0]), HANDLE(requests[1]));
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
}

/* No message comes, so the buffer need not be that large. */
APART static void large_count(MPI_Comm comm)
{
#if MPI_VERSION >= 4
    PASSES("MPI_Recv_c source=1 receive_tag=15 count=5000000000 communicator=%lu", HANDLE(comm));
    MPI_Recv_c(buffer, 5000000000, MPI_CHAR, 1, 15, comm, MPI_STATUS_IGNORE);
#else
    PASSES("MPI_Recv source=1 receive_tag=15 count=2147483647 communicator=%lu", HANDLE(comm));
    MPI_Recv(buffer, INT32_MAX, MPI_CHAR, 1, 15, comm, MPI_STATUS_IGNORE);
#endif
    PASSES("%lu", HANDLE(comm));
}

/* ---- Traps, in which a careless reader finds 77 ---- */

static int global_tag = 5;
static int *volatile shared_tag;

APART static void trap_changed_global(MPI_Comm comm)
{
    PASSES("MPI_Probe source=1 receive_tag=5 communicator=%lu", HANDLE(comm));
    MPI_Probe(1, global_tag, comm, MPI_STATUS_IGNORE);
    RETURNED();
}

APART static void trap_changed_local(MPI_Comm comm)
{
    int tag = 6;
    shared_tag = &tag;
    PASSES("MPI_Probe source=1 receive_tag=6 communicator=%lu", HANDLE(comm));
    MPI_Probe(1, tag, comm, MPI_STATUS_IGNORE);
    shared_tag = NULL;
}

APART static void trap_call_through_pointer(MPI_Comm comm)
{
    int (*volatile probe)(MPI_Comm, int, int) = probe_by_jump;
    PASSES("MPI_Probe source=1 receive_tag=177 communicator=%lu", HANDLE(comm));
    probe(comm, 77, 1);
    RETURNED();
}

/* No compiler can be relied on to lay these out so. Each passes the tag 41, and comes to the call
 * by a way that skips the instruction before it. */
void probe_past_table(MPI_Comm comm) __asm__("probe_past_table");
void probe_past_fragment(MPI_Comm comm) __asm__("probe_past_fragment");
#define PROBE_PAST(name, way, fragment)                                                            \
    __asm__(".pushsection .text; .globl " name "; .type " name ", @function; " name ":"            \
            ".cfi_startproc; sub $8, %rsp; .cfi_def_cfa_offset 16;"                                \
            "mov %rdi, %rdx; mov $41, %esi; test %rsp, %rsp;" way "mov $77, %esi;"                 \
            "1: mov $1, %edi; mov %rsp, %rcx; call MPI_Probe@PLT; ud2;"                            \
            ".cfi_endproc; .size " name ", . - " name ";" fragment ".popsection")
PROBE_PAST("probe_past_table", "lea 1f(%rip), %rax; jz 2f; jmp *%rax; 2:", "");
PROBE_PAST("probe_past_fragment", "jnz 2f;",
           "2: .cfi_startproc; .cfi_def_cfa_offset 16; jmp 1b; .cfi_endproc;");

APART static void trap_jump_table(MPI_Comm comm)
{
    PASSES("MPI_Probe source=1 receive_tag=41 communicator=%lu", HANDLE(comm));
    probe_past_table(comm);
    RETURNED();
}

APART static void trap_fragment(MPI_Comm comm)
{
    PASSES("MPI_Probe source=1 receive_tag=41 communicator=%lu", HANDLE(comm));
    probe_past_fragment(comm);
    RETURNED();
}

static struct job {
    void (*run)(MPI_Comm);
    MPI_Comm comm;
} jobs[] = {
    {constants},
    {wildcards},
    {on_the_stack},
    {arithmetic},
    {incremented},
    {on_the_heap},
    {wrapper},
    {jumping_wrapper},
    {one_request},
    {several_requests},
    {broadcast},
    {gather_in_place},
    {polling},
    {large_frame},
    {large_count},
    {trap_changed_global},
    {trap_changed_local},
    {trap_call_through_pointer},
    {trap_jump_table},
    {trap_fragment},
};
enum { JOB_COUNT = sizeof jobs / sizeof *jobs };

static void *start(void *job)
{
    ((struct job *)job)->run(((struct job *)job)->comm);
    abort();
}

int main(int argc, char **argv)
{
    int provided, rank;
    pthread_t thread;
    pthread_attr_t attributes;
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < JOB_COUNT; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &jobs[i].comm);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 19);
    for (int i = 0; rank == 0 && i < JOB_COUNT; i++)
        pthread_create(&thread, &attributes, start, &jobs[i]);
    if (rank == 0)
        printf("cases %d\n", JOB_COUNT);

    /* The test makes this file once every thread has blocked. */
    while (access("change", F_OK) != 0)
        usleep(20000);
    if (rank == 0) {
        global_tag = *shared_tag = 77;
        puts("changed");
    }
    pause();
    return 0;
}
