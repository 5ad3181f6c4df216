"""`mpiq why` on large jobs: synthetic snapshots beside `jq -c .rank`, and 64 live ranks.

Usage: scale.py [halo|barrier|wildcard|scattered|live...].
Needs jq, GNU time and 1 GB of temporary space.
"""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MPIQ, OPENMPIS, SCRATCH, Job, build
from settled import why_settled
from synthetic import CAUSES, write_scattered_wait, write_snapshot

SIZES = (20_000, 100_000)
LIVE_RANKS = 64
DEADLOCK = 3


@dataclass
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float  # at the peak of its largest process
    output: str


def cost(*command: object, status: int = 0, runs: int = 1) -> Cost:
    """Of the run that took the median time."""
    costs = []
    for _ in range(runs):
        start = time.monotonic()
        timed = ["/usr/bin/time", "--format=%U %S %M", *map(str, command)]
        result = subprocess.run(timed, capture_output=True, text=True)
        seconds = time.monotonic() - start
        assert result.returncode == status, result.stderr
        user, system, kilobytes = map(float, result.stderr.split()[-3:])
        costs.append(Cost(seconds, user + system, kilobytes / 1000, result.stdout))
    median = statistics.median_low(one.seconds for one in costs)
    return next(one for one in costs if one.seconds == median)


def measure_snapshots(shape: str) -> None:
    costs = []
    for size in SIZES:
        path = write_snapshot(SCRATCH / "snapshot.jsonl", shape, size)
        runs = 3 if size == SIZES[0] else 1
        why = cost(MPIQ, "why", "--snapshot", path, status=DEADLOCK, runs=runs)
        jq = cost("jq", "-c", ".rank", path, runs=runs)
        print(f"{shape}, {size} ranks, {path.stat().st_size / 1e6:.0f} MB")
        ours, theirs = why.processor_seconds, jq.processor_seconds
        print(f"  why {ours:.2f} s of processor, jq {theirs:.2f} s:", end=" ")
        print(f"{ours / theirs:.2f}x (target: at most 0.25x)")
        print(f"  {why.megabytes:.0f} MB (target: under 1000)")
        print(f"  {len(why.output.splitlines())} lines (target: at most 24)", flush=True)
        costs.append(why)
    small, large = costs
    print(f"{shape}, {SIZES[1] // SIZES[0]}x the ranks:", end=" ")
    print(f"{large.processor_seconds / small.processor_seconds:.1f}x the time,", end=" ")
    print(f"{large.megabytes / small.megabytes:.1f}x the memory")


def measure_scattered() -> None:
    """JSON where each rank waits for every second rank."""
    for size in 2_000, 8_000:
        path = write_scattered_wait(SCRATCH / "snapshot.jsonl", size)
        for options in (), ("--shared-sets",):
            why = cost(MPIQ, "--snapshot", path, "--format=json", *options, status=DEADLOCK)
            print(f"scattered, {size} ranks {options}: {why.processor_seconds:.2f} s,", end=" ")
            print(f"{len(why.output) / 1e6:.1f} MB of JSON")


def measure_live() -> None:
    mpi, saved = OPENMPIS[0], SCRATCH / "live.jsonl"
    with Job(mpi, LIVE_RANKS, build(mpi, "shapes.c"), "halo") as job:
        places = ["MPI_Barrier"] * LIVE_RANKS
        places[LIVE_RANKS // 2 + 1] = "MPI_Waitall"
        assert why_settled(job.wait_for(), places)["deadlocked"] == f"0-{LIVE_RANKS - 1}"
        costs = {
            "why": cost(MPIQ, "why", *job.target, status=DEADLOCK, runs=3),
            "queues": cost(MPIQ, "queues", *job.target, runs=3),
            "snapshot": cost(MPIQ, "snapshot", "-o", saved, *job.target, runs=3),
        }
    print(f"{mpi}, {LIVE_RANKS} live ranks")
    for name, one in costs.items():
        print(
            f"  {name:9}{one.seconds:.2f} s, {one.processor_seconds:.2f} s of processor,", end=" "
        )
        print(f"{one.megabytes:.0f} MB")
    print(f"  {saved.stat().st_size / LIVE_RANKS / 1000:.1f} KB a rank")


def main() -> None:
    for case in sys.argv[1:] or [*CAUSES, "scattered", "live"]:
        if case == "live":
            measure_live()
        elif case == "scattered":
            measure_scattered()
        else:
            measure_snapshots(case)


if __name__ == "__main__":
    main()
