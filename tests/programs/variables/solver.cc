// Says what its variables hold, and hangs in a receive inside a member function.
#include "say.h"

#include <array>
#include <memory>
#include <mpi.h>
#include <string>
#include <vector>

int rank;

namespace physics
{
enum class Scheme : unsigned char { Euler, Verlet = 200 };
Scheme scheme = Scheme::Verlet;
volatile int order = 2;
namespace detail
{
volatile int order = 3;
}
} // namespace physics

namespace
{
volatile long unnamed = -8;
}

struct Shared {
    int shared = 31;
};

struct Base : virtual Shared {
    int id = 12, hidden = 1;
    virtual ~Base() = default;
};

struct Solver : Base {
    static int instances;
    int hidden = 2, step = 50 + rank;
    std::vector<double> field{0.5, 1.5, 2.5};
    std::vector<int> empty;
    std::array<int, 2> shape{{3, 4}};
    std::unique_ptr<Base> owned{new Base};
    std::shared_ptr<int> counted = std::make_shared<int>(6);
    std::string name = "a name that is too long for the string itself";
    __attribute__((noinline)) void run(const int &limit);
};

int Solver::instances = 1;

void Solver::run(const int &limit)
{
    int token = 0;
    KEPT("%d", step);
    KEPT("%d", this->id);
    KEPT("%d", hidden);
    KEPT("%d", shared);
    KEPT("%d", limit);
    KEPT("%d", instances);
    KEPT("%d", Solver::instances);
    KEPT("%g", field[2]);
    KEPT("%d", shape[1]);
    KEPT("%d", owned->id);
    KEPT("%d", *counted);
    KEPT("%d", physics::order);
    KEPT("%d", physics::detail::order);
    KEPT("%ld", unnamed);
    SAY("kept", "name", "%s", name.c_str());
    SAY("kept", "field", "%s", "0.5 1.5 2.5");
    SAY("kept", "empty", "%s", "");
    SAY("kept", "scheme", "%s", "Verlet");
    SAY("kept", "run::token", "%d", token);
    READY();
    MPI_Recv(&token, 1, MPI_INT, rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("%d %d", step, limit);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Solver solver;
    solver.run(argc + 20);
}
