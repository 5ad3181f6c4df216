/* usage: scripted DIRECTORY single|multiple
 * Does what the file "script" in that directory says. tests/e2e/random_jobs.py writes it, with a
 * line for each step:
 *     rank thread action communicator peer tag bytes slot slots
 * The file "board" is memory that it shares with the test. A step that holds has the number of a
 * gate as its tag. The test opens gate N on the board, and by unlocking the file "gate.N". */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST = 1 << 20, SLOTS = 64, MOST_STEPS = 4096, MOST_RANKS = 8, NEVER_SENT = 999 };
enum { WORLD, DUPLICATE, HALF, SIDE, TEMPORARY, WINDOW, COMMUNICATORS };

static volatile struct {
    int held_at, opened; /* the latest gate at which a rank has come to wait; the latest open one */
    struct {
        int pid, line[2]; /* the line of the script that each thread is at, from 1 */
    } ranks[MOST_RANKS];
} * board;

static struct step {
    char action[16];
    int rank, thread, comm, peer, tag, bytes, slot, slots;
} steps[MOST_STEPS];

/* Each thread has a buffer for blocking receives, after those of the slots. */
static char out[LONGEST], in[SLOTS + 2][LONGEST];
static MPI_Request requests[SLOTS];
static MPI_Comm comms[COMMUNICATORS];
static int rank, step_count;
static const char *directory;

#define IS(name) (strcmp(step->action, name) == 0)

static int open_file(const char *name, int number)
{
    char path[4096];
    snprintf(path, sizeof path, number ? "%s/%s.%d" : "%s/%s", directory, name, number);
    return open(path, O_RDWR);
}

static void exchange(const struct step *step)
{
    MPI_Comm comm = comms[step->comm];
    MPI_Request *request = &requests[step->slot];
    char *own = in[SLOTS + step->thread];
    int peer = step->peer < 0 ? MPI_ANY_SOURCE : step->peer;
    int tag = step->tag < 0 ? MPI_ANY_TAG : step->tag, result = 0;
    if (IS("Send"))
        MPI_Send(out, step->bytes, MPI_BYTE, peer, tag, comm);
    else if (IS("Ssend"))
        MPI_Ssend(out, step->bytes, MPI_BYTE, peer, tag, comm);
    else if (IS("Isend"))
        MPI_Isend(out, step->bytes, MPI_BYTE, peer, tag, comm, request);
    else if (IS("Issend"))
        MPI_Issend(out, step->bytes, MPI_BYTE, peer, tag, comm, request);
    else if (IS("Recv"))
        MPI_Recv(own, LONGEST, MPI_BYTE, peer, tag, comm, MPI_STATUS_IGNORE);
    else if (IS("Irecv"))
        MPI_Irecv(in[step->slot], LONGEST, MPI_BYTE, peer, tag, comm, request);
    else if (IS("Probe"))
        MPI_Probe(peer, tag, comm, MPI_STATUS_IGNORE);
    else if (IS("Sendrecv"))
        MPI_Sendrecv(out, step->bytes, MPI_BYTE, peer, tag, own, LONGEST, MPI_BYTE, peer, tag, comm,
                     MPI_STATUS_IGNORE);
    else if (IS("Wait"))
        MPI_Wait(request, MPI_STATUS_IGNORE);
    else if (IS("Waitall"))
        MPI_Waitall(step->slots, request, MPI_STATUSES_IGNORE);
    else if (IS("Waitany"))
        MPI_Waitany(step->slots, request, &result, MPI_STATUS_IGNORE);
    else if (IS("Test"))
        while (!result)
            MPI_Test(request, &result, MPI_STATUS_IGNORE);
    else if (IS("Iprobe"))
        while (!result)
            MPI_Iprobe(peer, tag, comm, &result, MPI_STATUS_IGNORE);
}

static int gate_number, gate_file;

/* It ends in a jump, and so leaves no frame on the stack. */
static void add_slowly(void *from, void *to, int *count, MPI_Datatype *type)
{
    board->held_at = gate_number;
    flock(gate_file, LOCK_SH);
}

static void collective(const struct step *step)
{
    MPI_Comm comm = comms[step->comm];
    MPI_Op op = MPI_SUM;
    int value = 0, result;
    if (IS("Allreduce") && step->tag) {
        gate_file = open_file("gate", gate_number = step->tag);
        MPI_Op_create(add_slowly, 1, &op);
    }
    if (IS("Barrier"))
        MPI_Barrier(comm);
    else if (IS("Allreduce"))
        MPI_Allreduce(&value, &result, 1, MPI_INT, op, comm);
    else if (IS("Bcast"))
        MPI_Bcast(&value, 1, MPI_INT, step->peer, comm);
    else if (IS("Reduce"))
        MPI_Reduce(&value, &result, 1, MPI_INT, op, step->peer, comm);
    else if (IS("Comm_dup"))
        MPI_Comm_dup(comm, &comms[TEMPORARY]);
    else if (IS("Comm_free"))
        MPI_Comm_free(&comms[TEMPORARY]);
    else if (IS("Finalize"))
        MPI_Finalize();
#ifndef MPIQ_SAMPLE_RUNTIME
    else if (IS("Ibarrier"))
        MPI_Ibarrier(comm, &requests[step->slot]);
    else if (IS("Iallreduce"))
        MPI_Iallreduce(out, in[step->slot], 1, MPI_INT, op, comm, &requests[step->slot]);
#endif
}

static void use_window(const struct step *step)
{
#ifndef MPIQ_SAMPLE_RUNTIME
    static MPI_Win window;
    int *memory, value;
    if (IS("Win_allocate")) {
        MPI_Win_allocate(sizeof value, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    } else if (IS("Win_fence")) {
        MPI_Win_fence(0, window);
    } else if (IS("Win_lock")) {
        /* An MPI may put off taking the lock until data must move. */
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, step->peer, 0, window);
        MPI_Get(&value, 1, MPI_INT, step->peer, 0, 1, MPI_INT, window);
        MPI_Win_flush(step->peer, window);
    } else if (IS("Win_unlock")) {
        MPI_Win_unlock(step->peer, window);
    } else if (IS("Win_free")) {
        MPI_Win_free(&window);
    }
#endif
}

static void hold(const struct step *step)
{
    int found;
    if (!IS("sleep") && !IS("compute") && !IS("poll") && !IS("input"))
        return;
    board->held_at = step->tag;
    if (IS("input"))
        flock(open_file("gate", step->tag), LOCK_SH);
    int polls = IS("poll"), sleeps = IS("sleep");
    while (board->opened < step->tag) {
        if (polls)
            MPI_Iprobe(MPI_ANY_SOURCE, NEVER_SENT, comms[SIDE], &found, MPI_STATUS_IGNORE);
        else if (sleeps)
            usleep(1000);
    }
}

static void *run_thread(void *first);

/* The second thread's steps follow the one that spawns it. */
static void use_threads(struct step *step)
{
    static pthread_t helper;
    static sem_t work;
    if (IS("spawn")) {
        sem_init(&work, 0, 0);
        pthread_create(&helper, NULL, run_thread, step + 1);
    } else if (IS("join")) {
        pthread_join(helper, NULL);
    } else if (IS("signal")) {
        sem_post(&work);
    } else if (IS("await")) {
        sem_wait(&work);
    }
}

static void *run_thread(void *first)
{
    struct step *step = first;
    for (int thread = step->thread; step < steps + step_count; step++) {
        if (step->rank != rank || step->thread != thread)
            continue;
        board->ranks[rank].line[thread] = (int)(step - steps) + 1;
        if (IS("exit"))
            break;
        exchange(step);
        collective(step);
        use_window(step);
        use_threads(step);
        hold(step);
    }
    return NULL;
}

static void read_script(void)
{
    FILE *script = fdopen(open_file("script", 0), "r");
    for (struct step *step = steps; step_count < MOST_STEPS; step++, step_count++)
        if (fscanf(script, "%d %d %15s %d %d %d %d %d %d", &step->rank, &step->thread, step->action,
                   &step->comm, &step->peer, &step->tag, &step->bytes, &step->slot,
                   &step->slots) != 9)
            break;
    fclose(script);
}

/* MPICH's ranks never yield, so with more of them than processors each message waits for the end
 * of a time slice. Linux lets a thread ask for short ones from 6.12 on, and before that ignores
 * this. */
static void ask_for_short_time_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline, period;
    } attributes = {.size = sizeof attributes, .nice = nice(0), .slice_ns = 100000};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

int main(int argc, char **argv)
{
    int level = strcmp(argv[2], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    directory = argv[1];
    read_script();
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, open_file("board", 0), 0);
    ask_for_short_time_slices();
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(comms[WORLD] = MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[DUPLICATE]);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[SIDE]);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &comms[HALF]);
    /* Some MPIs need both ends to be inside MPI for the first message between two ranks. */
    MPI_Alltoall(out, 1, MPI_BYTE, in, 1, MPI_BYTE, MPI_COMM_WORLD);
    for (int slot = 0; slot < SLOTS; slot++)
        requests[slot] = MPI_REQUEST_NULL;
    board->ranks[rank].pid = getpid();
    run_thread(steps);
    return 0;
}
