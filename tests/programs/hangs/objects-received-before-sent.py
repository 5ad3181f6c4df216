# ranks: 3
# verdict: deadlock
# finding: receive-cycle
# behind: 2
# rank 0: blocked in MPI_Mprobe on MPI_COMM_WORLD, source 1, tag 3
# rank 1: blocked in MPI_Mprobe on MPI_COMM_WORLD, source 0, tag 3
# rank 2: blocked in MPI_Allgather on MPI_COMM_WORLD
# cause: Ranks 0 and 1 both receive first. mpi4py probes for an object before it receives it.
from mpi4py import MPI

comm = MPI.COMM_WORLD
if comm.rank < 2:
    theirs = comm.recv(source=1 - comm.rank, tag=3)
    comm.send({"rank": comm.rank}, dest=1 - comm.rank, tag=3)
everything = comm.allgather(comm.rank)
