"""Fetches and bytes that the mqs_* functions need for rank 0 of known-queues, beside those of
Open MPI's own plugin wherever that can read the job (it needs debug information).

usage: plugin_cost.py [PART_OF_A_RUNTIME'S_NAME]
"""

from __future__ import annotations

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import BUILD, OPENMPIS, PLUGIN, Job, build, wait_until  # noqa: E402
from native_runtimes import NATIVE_RUNTIMES, living_ranks  # noqa: E402
from test_openmpi_queues import probe  # noqa: E402

# Arguments of known-queues, and the most fetches and bytes allowed.
CASES = [((0, 0), 150, 128e3), ((10000, 100), 2200, 16e6), ((100000, 1000), 22000, 160e6)]
LARGEST_FOR_THE_PEER = 10000  # its cost grows with the square of the size

# The same arguments and the most fetches, over UCX, libfabric and MPICH's own lists.
NATIVE_CASES = [((0, 0), 3000), ((10000, 100), 3000)]


def cost(plugin: Path, pid: int) -> tuple[int, int]:
    output = subprocess.check_output([BUILD / "bench/count_fetches", plugin, str(pid)], text=True)
    fetches, size = map(int, output.split())
    return fetches, size


def measure_ob1(wanted: str) -> None:
    for mpi in (mpi for mpi in OPENMPIS if wanted in f"{mpi}-ob1"):
        own_plugins = mpi.prefix.glob("lib/openmpi/libompi_dbg_msgq.so") if mpi.prefix else []
        peer = next(iter(own_plugins), None) if mpi.version >= (5,) else None
        for arguments, most_fetches, most_bytes in CASES:
            with Job(mpi, 3, build(mpi, "known-queues.c"), *arguments) as job:
                pid = job.wait_for().pids()[0]
                time.sleep(0.5)
                fetches, size = cost(PLUGIN, pid)
                verdict = "met" if fetches <= most_fetches and size <= most_bytes else "MISSED"
                line = f"{mpi} {arguments}: {fetches} fetches, {size / 1e3:.0f} KB"
                line += f" (target {most_fetches}, {most_bytes / 1e3:.0f} KB: {verdict})"
                if peer and arguments[0] <= LARGEST_FOR_THE_PEER:
                    fetches, size = cost(peer, pid)
                    line += f"; Open MPI's plugin: {fetches} fetches, {size / 1e3:.0f} KB"
                print(line, flush=True)


def has_posted_all(pid: int) -> bool:
    return " tag 7 " in probe("queues", pid)


def measure_native(wanted: str) -> None:
    for runtime in (runtime for runtime in NATIVE_RUNTIMES if wanted in str(runtime)):
        for arguments, most_fetches in NATIVE_CASES:
            with runtime.job(3, build(runtime.mpi, "known-queues.c"), *arguments) as job:
                pid = living_ranks(job)[0]
                wait_until(partial(has_posted_all, pid), "the last receive")
                fetches, size = cost(PLUGIN, pid)
            verdict = "met" if fetches <= most_fetches else "MISSED"
            line = f"{runtime} {arguments}: {fetches} fetches, {size / 1e3:.0f} KB"
            print(f"{line} (target {most_fetches}: {verdict})", flush=True)


def main() -> None:
    wanted = sys.argv[1] if len(sys.argv) > 1 else ""
    measure_ob1(wanted)
    measure_native(wanted)


if __name__ == "__main__":
    main()
