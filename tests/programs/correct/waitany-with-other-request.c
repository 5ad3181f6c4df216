/* ranks: 3
 * cases: comm-idup, ibarrier, file
 * trap on: ob1 stock, ucx stock, ch4 stock
 * lacking on: sample
 * file lacking on: openmpi; its write needs no other rank
 * probable: never
 * rank 0: blocked in MPI_Waitany; on a receive from rank 1, and on a request that needs rank 2
 * rank 1: blocked in MPI_Recv
 * rank 2: outside MPI, sleeping
 * cause: None. Ranks 0 and 1 look like a cycle to one who sees only the requests of sends and receives. */
#include "hold.h"

static MPI_Comm pair, copy;
static MPI_File file;

static MPI_Request begin(const char *kind, int rank)
{
    static int data[1024];
    MPI_Request request;
    if (strcmp(kind, "comm-idup") == 0)
        MPI_Comm_idup(pair, &copy, &request);
    else if (strcmp(kind, "ibarrier") == 0)
        MPI_Ibarrier(pair, &request);
    else
        MPI_File_iwrite_at_all(file, rank, data, 1024, MPI_INT, &request);
    return request;
}

int main(int argc, char **argv)
{
    int rank = start(MPI_THREAD_SINGLE), answer, index;
    int has_file = rank != 1 && strcmp(argv[1], "file") == 0;
    MPI_Request requests[2];
    MPI_Comm_split(MPI_COMM_WORLD, rank == 1, rank, &pair);
    if (has_file)
        MPI_File_open(pair, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (rank == 0) {
        MPI_Irecv(&answer, 1, MPI_INT, 1, ANSWER, MPI_COMM_WORLD, &requests[0]);
        requests[1] = begin(argv[1], rank);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        send_to(1, QUESTION, MPI_COMM_WORLD);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        answer_rank_0(MPI_COMM_WORLD);
    } else {
        hold_asleep();
        requests[0] = begin(argv[1], rank);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    if (has_file)
        MPI_File_close(&file);
    return MPI_Finalize();
}
