"""Rank 0 stays outside MPI, while rank 1 waits for it in the import or at exit."""

import os
import sys
import threading

rank = os.environ["OMPI_COMM_WORLD_RANK"]
if rank == "0" and sys.argv[1] == "import":
    threading.Event().wait()  # before the import
__import__("mpi4py.MPI")
if rank == "0":
    threading.Event().wait()  # after the import
