"""Every program of tests/programs/hangs under `mpiq run`: how soon a deadlock is reported, and that
nothing else is ended. Times count from the start of the ranks, so they include MPI_Init.

Usage: run_reaction.py [RUNTIME...] [PROGRAM...]
"""

import contextlib
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from hangs import HANGS, Hang
from harness import MPIQ, PROGRAMS, Job, build
from runtimes import RECORDED, Runtime

PATIENCE = 5


def start(runtime: Runtime, hang: Hang) -> Job:
    if hang.source.suffix == ".py":
        program = [sys.executable, PROGRAMS / hang.source]
    else:
        program = [build(runtime.mpi, hang.source, *hang.flags)]
    return Job(runtime.mpi, hang.size, *program, ucx=runtime.ucx, before=(MPIQ, "run", "--"))


def time_deadlock(job: Job) -> tuple[float, float] | None:
    """The seconds until the report and until the end; None if there is no report."""
    began = time.monotonic()
    while "DEADLOCK" not in job.output():
        if time.monotonic() - began > 4 * PATIENCE:
            return None
        time.sleep(0.05)
    reported = time.monotonic() - began
    assert job.process.wait(60) == 3
    return reported, time.monotonic() - began


def measure(runtime: Runtime, hangs: list[Hang]) -> None:
    times, spared = {}, 0
    for hang in (hang for hang in hangs if hang.runs_on(runtime)):
        with start(runtime, hang) as job:
            job.pids()
            if hang.verdict != "deadlock":
                with contextlib.suppress(subprocess.TimeoutExpired):
                    job.process.wait(PATIENCE)
                assert not job.process.returncode, job.output()
                assert hang.verdict == "probable" or "DEADLOCK" not in job.output(), job.output()
                spared += 1
            elif found := time_deadlock(job):
                times[hang.name] = found
            else:
                print(f"{runtime}: MISSED {hang}", flush=True)
    slowest = max(times, key=lambda name: times[name][0])
    print(
        f"{runtime}: {len(times)} deadlocks reported in a median of "
        f"{statistics.median(reported for reported, _ in times.values()):.1f} s, at most "
        f"{times[slowest][0]:.1f} s ({slowest}; target {PATIENCE}), and over in at most "
        f"{max(ended for _, ended in times.values()):.1f} s; {spared} other jobs left alone",
        flush=True,
    )


def main() -> None:
    hangs = [hang for name, hang in HANGS.items() if name in sys.argv] or list(HANGS.values())
    for runtime in [runtime for runtime in RECORDED if str(runtime) in sys.argv] or RECORDED:
        measure(runtime, hangs)


if __name__ == "__main__":
    main()
