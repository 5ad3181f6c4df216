# ranks: 2
# Comments give each rank's call.
from mpi4py import MPI


class Halo:
    def exchange(self, comm):
        buffer = bytearray(4)
        comm.Recv(buffer, source=1, tag=1)  # 0 mpi_call MPI_Recv


print("ready", flush=True)
if MPI.COMM_WORLD.rank == 0:
    Halo().exchange(MPI.COMM_WORLD)
else:
    MPI.COMM_WORLD.Barrier()  # 1 mpi_call MPI_Barrier
