/* Rank 0 waits for a message that nobody sends, in code that Boost's headers put in the program. */
#include <boost/mpi/collectives/all_reduce.hpp>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>

int main(int argc, char **argv)
{
    boost::mpi::environment environment(argc, argv);
    boost::mpi::communicator world;
    int value = 0;
    if (world.rank() == 0)
        world.recv(1, 3, value);
    return boost::mpi::all_reduce(world, value, std::plus<int>());
}
