"""On 2 ranks: loads MPI with dlopen, exchanges an object, then waits for tag 99."""

from mpi4py import MPI

world = MPI.COMM_WORLD
other = 1 - world.rank
assert world.sendrecv({"from": world.rank}, other, 5) == {"from": other}
world.recv(source=other, tag=99)
