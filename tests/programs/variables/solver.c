/* Says what its variables hold, and hangs in a receive. Rank 2 is one step ahead. It is linked with
 * library.c. */
#include "say.h"

#include <complex.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum phase { SETUP, SOLVE = 5, FAILED = -2 };

struct grid {
    int n[2];
    double dx;
    double *u;
    struct grid *coarser;
    char label[8];
    unsigned level : 3;
    int shift : 5;
    union {
        int whole;
        unsigned char bytes[4];
    };
    MPI_Comm comm;
};

struct hidden;
struct hidden *library_open(int rank);
extern int library_calls;

int rank, shadowed = 1, table[2][3] = {{1, 2, 3}, {4, 5, 6}}, large[1000];
static volatile int twice = 11;
enum phase phase = FAILED;
const char *title = "heat \"2d\"", *no_title, *hostile = "\033[2J\377";
uint64_t huge = UINT64_MAX;
int8_t tiny = -3;
char letter = 'x';
bool converged = true;
float single = 0.1F;
long double extended = 1.25L;
double complex wave = 1.5 - 2 * I;
_Thread_local int per_thread;
struct hidden *opaque;
struct grid *nowhere = (struct grid *)16, settings = {.n = {640, 480}, .label = "defaults"};
int (*callback)(const char *) = puts;
MPI_Request pending[2];
MPI_Status status;

static inline __attribute__((always_inline)) void exchange(const struct grid *grid, int tag,
                                                           const int *depth)
{
    int token = 7 * tag;
    KEPT("%d", token);
    MAYBE("%d", tag);
    MAYBE("%d", *depth);
    READY();
    /* Its seventh argument is pushed on the stack. */
    MPI_Recv(&token, 1, MPI_INT, rank, tag, grid->comm, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) int solve(struct grid *grid, int step, int passed)
{
    static int calls = 40;
    volatile int shadowed = 2;
    int squares[step % 3 + 2], depth = step - 4000;
    struct {
        int low, high;
    } span = {step - 1, step * 3};
    for (int i = 0; i < step % 3 + 2; i++)
        squares[i] = i * i + rank;
    calls += step;
    KEPT("%d", calls);
    MAYBE("%d", step);
    KEPT("%d", shadowed);
    MAYBE("%d", passed);
    MAYBE("%d", span.high);
    MAYBE("%d", squares[1]);
    KEPT("%d", grid->n[1]);
    KEPT("%g", (*grid).dx);
    KEPT("%g", grid->u[grid->n[0] - 1]);
    KEPT("%d", grid->coarser->n[0]);
    KEPT("%s", grid->label);
    KEPT("%d", grid->level);
    KEPT("%d", grid->shift);
    KEPT("%d", grid->bytes[1]);
    SAY("kept", "grid->u[1]@2", "%g %g", grid->u[1], grid->u[2]);
    {
        volatile int block = 1;
        (void)block;
    }
    {
        volatile int block = 2;
        KEPT("%d", block);
        exchange(grid, step % 100, &depth);
    }
    printf("%p %g", (void *)squares, grid->dx);
    return step + span.low + span.high + calls;
}

/* It has no frame pointer when it is optimised, as it has no array of varying size. */
__attribute__((noinline)) void wait_plainly(MPI_Comm comm)
{
    int token = 1234 + rank, beside[4] = {5, 6, 7, 8};
    SAY("kept", "beside", "%d %d %d %d", beside[0], beside[1], beside[2], beside[3]);
    KEPT("%d", token);
    READY();
    MPI_Recv(&token, 1, MPI_INT, rank, 1, comm, MPI_STATUS_IGNORE);
    printf("%p", (void *)beside);
}

/* It addresses its variables from the stack pointer, although it has a frame pointer. */
__attribute__((noinline)) void wait_aligned(MPI_Comm comm)
{
    _Alignas(64) int token = 4321 + rank;
    KEPT("%d", token);
    READY();
    MPI_Recv(&token, 1, MPI_INT, rank, 1, comm, MPI_STATUS_IGNORE);
    printf("%d", token);
}

static void say_globals(void)
{
    KEPT("%d", rank);
    KEPT("%d", twice);
    KEPT("%d", table[1][2]);
    KEPT("%s", title);
    KEPT("%lu", huge);
    KEPT("%d", tiny);
    KEPT("%g", single);
    KEPT("%Lg", extended);
    KEPT("%d", per_thread);
    KEPT("%d", library_calls);
    SAY("kept", "::shadowed", "%d", shadowed);
    SAY("kept", "table", "%s", "1 2 3 4 5 6");
    SAY("kept", "phase", "%s", "FAILED");
    SAY("kept", "no_title", "%s", "null");
    SAY("kept", "letter", "'%c'", letter);
    SAY("kept", "converged", "%s", "true");
    SAY("kept", "wave", "(%g, %g)", creal(wave), cimag(wave));
    SAY("kept", "opaque->secret", "%d", 900 + rank);
    SAY("kept", "library.c::twice", "%d", 22);
    SAY("kept", "library_open::opened", "%d", 1);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    setvbuf(stdout, NULL, _IOLBF, 0);
    double u[4] = {0.5, 1.5, 2.5 + rank, 3.5};
    struct grid coarse = {.n = {2, 4}},
                fine = {{4, rank == 2 ? 9 : 8}, 0.25, u, &coarse, "fine", 5, -7};
    fine.whole = 0x0304;
    MPI_Comm_dup(MPI_COMM_WORLD, &fine.comm);
    MPI_Comm_set_name(fine.comm, "halo");
    MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, fine.comm);
    MPI_Irecv(&large[999], 1, MPI_INT, rank, 41, fine.comm, &pending[0]);
    MPI_Send(&rank, 1, MPI_INT, rank, 41, fine.comm);
    MPI_Wait(&pending[0], &status);
    MPI_Irecv(&large[998], 1, MPI_INT, 0, 42, fine.comm, &pending[1]);
    large[77] = rank == 2;
    per_thread = 70 + rank;
    opaque = library_open(rank);
    say_globals();
    SAY("kept", "main::fine.dx", "%g", fine.dx);
    if (argc > 1 && *argv[1] == 'p')
        wait_plainly(fine.comm);
    if (argc > 1 && *argv[1] == 'a')
        wait_aligned(fine.comm);
    return solve(&fine, rank == 2 ? 4171 : 4170, 99) + 1;
}
