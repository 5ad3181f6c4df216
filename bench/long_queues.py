"""What a rank with very many posted receives costs `mpiq why` and the watcher of `mpiq run`.

Usage: long_queues.py why RUNTIME RECEIVES [OTHER_MPIQ...]
       long_queues.py watch RUNTIME RECEIVES [SECONDS]

RUNTIME is a name or traits, as in tests/e2e/runtimes.py. `why` measures other builds of mpiq on the
same job. `watch` lets the job merely wait for that long, and then deadlock. Needs GNU time.
"""

import contextlib
import os
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MPIQ, descendants
from runtimes import Runtime, named
from scale import DEADLOCK, cost

RUNS = 3


def processor_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


class LongestStop(threading.Thread):
    """The most processor time that a debugger takes during one stop of a process. That is how long
    the stop lasts on an idle host, and it stays the same on a busy one."""

    def __init__(self, pid: int) -> None:
        super().__init__()
        self.pid, self.seconds, self.is_over = pid, 0.0, False

    def run(self) -> None:
        at_start = None
        while not self.is_over:
            status = Path(f"/proc/{self.pid}/status").read_text()
            tracer = int(status.partition("TracerPid:")[2].split()[0])
            if not tracer:
                at_start = None
            else:
                with contextlib.suppress(OSError, IndexError):
                    used = processor_seconds(tracer)
                    at_start = at_start or used
                    self.seconds = max(self.seconds, used - at_start)
            time.sleep(0.002)


def measure_why(runtime: Runtime, receives: str, others: list[str]) -> None:
    with runtime.start(2, "many-receives.c", receives) as job:
        pids = job.wait_for().pids()
        (job.directory / "go").touch()
        time.sleep(1)
        for mpiq in [str(MPIQ), *others]:
            stop = LongestStop(pids[0])
            stop.start()
            try:
                why = cost(mpiq, "why", *job.target, status=DEADLOCK, runs=RUNS)
            finally:
                stop.is_over = True
            print(f"{mpiq}: {why.processor_seconds:.2f} s of processor, {why.seconds:.2f} s,")
            print(f"  {why.megabytes:.0f} MB, held for at most {stop.seconds:.2f} s", flush=True)


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


def measure_watcher(runtime: Runtime, receives: str, seconds: float) -> None:
    began = time.monotonic()
    with runtime.start(
        2, "many-receives.c", receives, before=(MPIQ, "run", "--"), busy=True
    ) as job:
        watcher = descendants(job.wait_for().process.pid)[0]
        time.sleep(seconds)
        used, elapsed = processor_seconds(watcher), time.monotonic() - began
        print(
            f"waiting: {used:.3f} s of processor in {elapsed:.0f} s, {used / elapsed:.2%}", end=""
        )
        print(f" (target: under 1%); {peak_megabytes(watcher):.0f} MB", flush=True)
        (job.directory / "go").touch()
        began = time.monotonic()
        _, status, usage = os.wait4(job.process.pid, 0)
        assert os.waitstatus_to_exitcode(status) == DEADLOCK, job.output()
        print(f"deadlock: ended after {time.monotonic() - began:.1f} s;", end=" ")
        print(f"{usage.ru_maxrss / 1000:.0f} MB in the largest process")


def main() -> None:
    work, wanted, receives, *rest = sys.argv[1:]
    for runtime in named(wanted):
        print(f"{runtime}, {receives} receives")
        if work == "why":
            measure_why(runtime, receives, rest)
        else:
            measure_watcher(runtime, receives, float(rest[0]) if rest else 25)


if __name__ == "__main__":
    main()
