"""How often sampling calls a job steady, or a rank polling: TRIES [RANKS [RUNTIME...]].

A healthy loop must never be steady, and a hung job nearly always. Without a runtime's name, it
tries every MPICH. For a host that forbids perf_event_open, run it as a user who is not root with
kernel.perf_event_paranoid=3, or in a container with the default seccomp profile.
"""

import json
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MPICHES, MPIS, Job, build, mpiq

HEALTHY = ("ping-pong", "ring", "allreduce")
CASES = (*HEALTHY, "receive", "test", "iprobe", "compute-and-test")


def stands_still(record: dict[str, Any]) -> bool:
    looks = record["looks"]
    return bool(looks.get("steady", looks["moved"] is False))


def count(job: Any, tries: int) -> tuple[int, int, int]:
    """The tries in which all ranks stood still, the ranks that did, and those that polled."""
    still_jobs = still_ranks = polling_ranks = 0
    for _ in range(tries):
        lines = mpiq("snapshot", "-o", "-", *job.target).stdout.splitlines()
        ranks = [record for record in map(json.loads, lines) if record["type"] == "rank"]
        still_jobs += all(map(stands_still, ranks))
        still_ranks += sum(map(stands_still, ranks))
        polling_ranks += sum("polling" in rank["threads"][0] for rank in ranks)
    return still_jobs, still_ranks, polling_ranks


def main() -> int:
    tries = int(sys.argv[1]) if sys.argv[1:] else 1000
    ranks = int(sys.argv[2]) if sys.argv[2:] else 4
    chosen = [mpi for mpi in MPIS if any(name in mpi.name for name in sys.argv[3:])]
    wrong = 0
    for mpi in chosen or MPICHES:
        print(f"{mpi}, {ranks} ranks, {tries} tries")
        for case in CASES:
            with Job(mpi, ranks, build(mpi, "sampled.c", "-O2"), case, busy=True) as job:
                jobs, still, polling = count(job.wait_for(), tries)
            print(f"  {case:17} still: {jobs} jobs, {still} ranks; polling: {polling} ranks")
            wrong += jobs if case in HEALTHY else 0
    return wrong > 0


if __name__ == "__main__":
    sys.exit(main())
