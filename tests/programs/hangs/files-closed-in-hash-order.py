# ranks: 2
# tested on: ob1 shared-memory
# verdict: deadlock
# finding: call-order
# behind: none
# rank 0: blocked in MPI_File_close; on one file, from Output.__del__
# rank 1: blocked in MPI_File_close; on the other file, from Output.__del__
# cause: Objects that close MPI files are destroyed in the order of a set of strings, and each rank has its own hash seed.
import os
import sys

# Seeds are random by default, so this fixes two that give different orders.
if "PYTHONHASHSEED" not in os.environ:
    rank = int(os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["PMI_RANK"])
    os.execve(
        sys.executable,
        [sys.executable, *sys.argv],
        dict(os.environ, PYTHONHASHSEED=("1", "5")[rank]),
    )

from mpi4py import MPI


class Output:
    def __init__(self, name):
        mode = MPI.MODE_CREATE | MPI.MODE_WRONLY | MPI.MODE_DELETE_ON_CLOSE
        self.file = MPI.File.Open(MPI.COMM_WORLD, name + ".out", mode)

    def __del__(self):
        self.file.Close()


outputs = {name: Output(name) for name in ("density", "velocity")}
for name in set(outputs):
    del outputs[name]
