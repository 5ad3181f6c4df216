"""Blocks two threads in MPICH, through ctypes, so that any Python can run it."""

import ctypes
import sys
import threading

mpi = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
WORLD, THREAD_MULTIPLE = 0x44000000, 3


class Halo:
    def __init__(self, tag):
        for _ in range(100):  # so that the interpreter specialises the calls
            if tag:
                mpi.MPI_Probe(0, tag, WORLD, ctypes.c_void_p(1))  # blocks


def échange(tag):
    for each in [0] * 100 + [tag]:
        Halo(each)  # constructs


mpi.MPI_Init_thread(None, None, THREAD_MULTIPLE, ctypes.byref(ctypes.c_int()))
threading.Thread(target=échange, args=(2,)).start()
échange(1)  # from the top
