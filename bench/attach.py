"""The cost of looking at 8 hung ranks: `mpiq queues` against GDB, `mpiq why` against eu-stack, and
`mpiq why` over MPICH and UCX against ob1. With the argument `runtimes`, only the last."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MPICHES, MPIQ, OPENMPIS, Job, Mpi, build

RANKS = 8
PAUSE = 0.05


def run(*command: object) -> tuple[float, float]:
    """A command's seconds, and the peak megabytes of its largest process."""
    start = time.monotonic()
    timed = ["/usr/bin/time", "--format=%M", *map(str, command)]
    result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert result.returncode in (0, 3), result.stderr
    return time.monotonic() - start, int(result.stderr.split()[-1]) / 1024


def median_run(*command: object) -> tuple[float, float]:
    runs = [run(*command) for _ in range(7)]
    return statistics.median(seconds for seconds, _ in runs), max(size for _, size in runs)


def compare_with_debuggers() -> None:
    os.environ["DEBUGINFOD_URLS"] = ""
    for mpi in OPENMPIS:
        with Job(mpi, RANKS, build(mpi, "stacks/ring.c", "-O2")) as job:
            pids = job.wait_for().pids()
            gdb = sum(run("gdb", "-nx", "-batch", "-p", pid, "-ex", "bt")[0] for pid in pids)
            eu_stack = sum(median_run("eu-stack", "-p", pid)[0] for pid in pids)
            queues, megabytes = median_run(MPIQ, "queues", *job.target)
            stacks, _ = median_run(MPIQ, "stacks", *job.target)
            why = median_run(MPIQ, "why", "--interval", PAUSE, *job.target)[0] - PAUSE
        print(f"{mpi}, {RANKS} ranks")
        print(f"  queues  {queues:.3f} s, GDB {gdb:.2f} s: {gdb / queues:.0f}x faster (target 30x)")
        print(f"  queues  {megabytes:.1f} MB (target: under 50)")
        print(f"  stacks  {stacks:.3f} s, eu-stack {eu_stack:.3f} s: {stacks / eu_stack:.2f}x")
        print(
            f"  why     {why:.3f} s without its pause: {why / eu_stack:.2f}x (target: at most 3x)"
        )


def time_why(mpi: Mpi, ucx: bool = False) -> float:
    with Job(mpi, RANKS, build(mpi, "stacks/ring.c", "-O2"), ucx=ucx) as job:
        return median_run(MPIQ, "why", *job.wait_for().target)[0]


def compare_runtimes() -> None:
    """As a user runs it, so with its pause, in which some runtimes are sampled many times."""
    ob1 = time_why(OPENMPIS[0])
    print(f"why, {RANKS} ranks: {ob1:.3f} s on {OPENMPIS[0]} over ob1")
    for mpi in (*MPICHES, *OPENMPIS):
        ucx = mpi.family == "openmpi"
        seconds = time_why(mpi, ucx)
        name = f"{mpi} over UCX" if ucx else str(mpi)
        print(f"  {name:34} {seconds:.3f} s: {seconds / ob1:.2f}x (target: at most 1.5x)")


if __name__ == "__main__":
    if sys.argv[1:] != ["runtimes"]:
        compare_with_debuggers()
    compare_runtimes()
