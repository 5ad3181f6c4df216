/* Ways for a correct program to be slow for as long as a test needs: until the file "go" exists in
 * its working directory. Each prints "holding" when the slow part has begun. */
#ifndef HOLD_H
#define HOLD_H

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

static inline int exists(const char *name)
{
    return access(name, F_OK) == 0;
}

static inline void create_file(const char *name)
{
    close(creat(name, 0600));
}

enum { NO_TIMEOUT = -1, TEN_MINUTES = 600 * 1000 };

/* The thread does not run at all in the meantime. */
static inline void await_file(const char *name, int timeout_ms)
{
    char events[4096];
    struct pollfd watch = {inotify_init(), POLLIN, 0};
    inotify_add_watch(watch.fd, ".", IN_CREATE);
    while (!exists(name))
        if (poll(&watch, 1, timeout_ms) > 0 && read(watch.fd, events, sizeof events) < 0)
            break;
    close(watch.fd);
}

static inline void hold_asleep(void)
{
    say("holding");
    while (!exists("go"))
        usleep(20000);
}

static inline void compute(long steps)
{
    for (volatile long step = 0; step < steps; step++)
        continue;
}

static inline void hold_computing(void)
{
    say("holding");
    while (!exists("go"))
        compute(1000000);
}

/* ---- In a function that leaves no frame ---- */

static inline sem_t *gate(void)
{
    static sem_t semaphore;
    return &semaphore;
}

static inline void *open_gate_later(void *unused)
{
    await_file("go", NO_TIMEOUT);
    for (int waiter = 0; waiter < 100; waiter++)
        sem_post(gate());
    return unused;
}

/* Returns the semaphore on which to wait. A callback whose last act is sem_wait(closed_gate()) ends
 * in a jump, so its thread's stack shows none of the program's code above the MPI's. */
static inline sem_t *closed_gate(void)
{
    static pthread_t opener;
    if (!opener) {
        sem_init(gate(), 0, 0);
        pthread_create(&opener, NULL, open_gate_later, NULL);
        say("holding");
    }
    return gate();
}

/* ---- In the MPI's own code ---- */

static inline void *serve_page_faults(void *descriptor)
{
    struct uffd_msg fault;
    if (read(*(int *)descriptor, &fault, sizeof fault) == sizeof fault)
        say("holding");
    await_file("go", NO_TIMEOUT);
    close(*(int *)descriptor);
    return NULL;
}

enum { SLOW_BYTES = 1 << 16 };

/* Memory whose first use blocks in the kernel, as if it came from a slow disk. It stands in for a
 * huge transfer. Receive into it with every_other_int(), which the kernel cannot copy for the MPI.
 */
static inline void *slow_memory(void)
{
    static int faults;
    pthread_t server;
    void *memory =
        mmap(NULL, SLOW_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_api api = {.api = UFFD_API};
    struct uffdio_register range = {.range = {(unsigned long)memory, SLOW_BYTES},
                                    .mode = UFFDIO_REGISTER_MODE_MISSING};
    faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    if (ioctl(faults, UFFDIO_API, &api) != 0 || ioctl(faults, UFFDIO_REGISTER, &range) != 0)
        say("not holding: needs userfaultfd");
    else
        pthread_create(&server, NULL, serve_page_faults, &faults);
    return memory;
}

static inline MPI_Datatype every_other_int(int count)
{
    MPI_Datatype type;
    MPI_Type_vector(count, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

/* ---- What the programs have in common ---- */

/* Returns the rank. Some MPIs need both ends to be inside MPI for the first message between two
 * ranks, so every pair exchanges one. */
static inline int start(int thread_level)
{
    int provided, rank, out[8] = {0}, in[8];
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    if (provided < thread_level)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
    return rank;
}

static inline void send_to(int peer, int tag, MPI_Comm comm)
{
    MPI_Send(&tag, 1, MPI_INT, peer, tag, comm);
}

static inline void receive_from(int peer, int tag, MPI_Comm comm)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, peer, tag, comm, MPI_STATUS_IGNORE);
}

enum { QUESTION = 1, ANSWER = 2, OTHER = 3 };

/* Rank 1's part in most programs. While rank 0 waits for the answer and has yet to ask, the two
 * look like a cycle. */
static inline void answer_rank_0(MPI_Comm comm)
{
    receive_from(0, QUESTION, comm);
    send_to(0, ANSWER, comm);
}

#endif
