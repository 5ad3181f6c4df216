/* usage: scripted SCRIPT
 * Does what a script of tests/e2e/random_programs.py says, a line for each step:
 *     rank action communicator peer tag bytes slot slots
 * Each rank keeps the number of its step in the file step.RANK, and a pause lasts until the file
 * "go" exists. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST = 1 << 20, SLOTS = 64 };
static char out[LONGEST], in[SLOTS + 1][LONGEST];
static MPI_Request requests[SLOTS];
static MPI_Comm comms[3];

struct step {
    char action[16];
    int rank, comm, peer, tag, bytes, slot, slots;
};

static void perform(const struct step *step)
{
    MPI_Comm comm = comms[step->comm];
    MPI_Request *request = &requests[step->slot];
    int peer = step->peer < 0 ? MPI_ANY_SOURCE : step->peer;
    int tag = step->tag < 0 ? MPI_ANY_TAG : step->tag, value = 0, result;
#define IS(name) (strcmp(step->action, name) == 0)
    if (IS("Send"))
        MPI_Send(out, step->bytes, MPI_BYTE, peer, tag, comm);
    else if (IS("Ssend"))
        MPI_Ssend(out, step->bytes, MPI_BYTE, peer, tag, comm);
    else if (IS("Isend"))
        MPI_Isend(out, step->bytes, MPI_BYTE, peer, tag, comm, request);
    else if (IS("Issend"))
        MPI_Issend(out, step->bytes, MPI_BYTE, peer, tag, comm, request);
    else if (IS("Recv"))
        MPI_Recv(in[SLOTS], LONGEST, MPI_BYTE, peer, tag, comm, MPI_STATUS_IGNORE);
    else if (IS("Irecv"))
        MPI_Irecv(in[step->slot], LONGEST, MPI_BYTE, peer, tag, comm, request);
    else if (IS("Probe"))
        MPI_Probe(peer, tag, comm, MPI_STATUS_IGNORE);
    else if (IS("Sendrecv"))
        MPI_Sendrecv(out, step->bytes, MPI_BYTE, peer, tag, in[SLOTS], LONGEST, MPI_BYTE, peer, tag,
                     comm, MPI_STATUS_IGNORE);
    else if (IS("Wait"))
        MPI_Wait(request, MPI_STATUS_IGNORE);
    else if (IS("Waitall"))
        MPI_Waitall(step->slots, request, MPI_STATUSES_IGNORE);
    else if (IS("Waitany"))
        MPI_Waitany(step->slots, request, &result, MPI_STATUS_IGNORE);
    else if (IS("Barrier"))
        MPI_Barrier(comm);
    else if (IS("Allreduce"))
        MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, comm);
    else if (IS("Bcast"))
        MPI_Bcast(&value, 1, MPI_INT, peer, comm);
    else if (IS("Reduce"))
        MPI_Reduce(&value, &result, 1, MPI_INT, MPI_SUM, peer, comm);
    else if (IS("Finalize"))
        MPI_Finalize();
    else if (IS("work"))
        usleep(20000);
    while (IS("pause") && access("go", F_OK) != 0)
        usleep(5000);
}

int main(int argc, char **argv)
{
    int rank;
    char name[32];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(comms[0] = MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &comms[2]);
    /* Some MPIs need both ends to be inside MPI for the first message between two ranks. */
    MPI_Alltoall(out, 1, MPI_BYTE, in, 1, MPI_BYTE, MPI_COMM_WORLD);
    for (int slot = 0; slot < SLOTS; slot++)
        requests[slot] = MPI_REQUEST_NULL;
    snprintf(name, sizeof name, "step.%d", rank);
    int progress = open(name, O_WRONLY | O_CREAT, 0600), number = 0;
    FILE *script = fopen(argv[1], "r");
    struct step step;
    while (fscanf(script, "%d %15s %d %d %d %d %d %d", &step.rank, step.action, &step.comm,
                  &step.peer, &step.tag, &step.bytes, &step.slot, &step.slots) == 8) {
        if (step.rank != rank)
            continue;
        if (pwrite(progress, name, snprintf(name, sizeof name, "%9d", number++), 0) < 0)
            return 1;
        perform(&step);
    }
    return 0;
}
