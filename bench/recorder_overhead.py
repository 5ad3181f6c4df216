"""What the recorder costs: latency between two ranks, and memory over 10^8 messages.

Needs two idle cores. Usage: recorder_overhead.py [latency|memory] [MPI...]
"""

import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import BUILD, MPIS, SOURCE, Job, Mpi, build

JOBS = 9
MESSAGES = 10**8


class Spinning(Mpi):
    """The tests' ranks yield while they wait, which would lengthen the latency to compare with."""

    def command(
        self, ranks: int, ucx: bool = False, tcp: bool = False, yields: bool = True
    ) -> list[str]:
        words: list[str] = super().command(ranks, ucx, tcp, yields=False)
        return words


def run(mpi: Mpi, recorded: bool, *arguments: object) -> dict[str, list[tuple[float, float]]]:
    """The pairs of numbers that pingpong.c prints, by the word before them."""
    program = build(mpi, SOURCE / "bench" / "pingpong.c", "-O2", "-w")
    recorder = BUILD / "lib" / "mpiq" / f"libmpiq_record_{mpi.family}.so"
    environment = {"LD_PRELOAD": str(recorder)} if recorded else {}
    with Job(Spinning(**vars(mpi)), 2, program, *arguments, env=environment) as job:
        assert job.process.wait(900) == 0, job.output()
        lines = job.output().splitlines()
    pairs: dict[str, list[tuple[float, float]]] = {}
    for word, first, second in map(str.split, lines):
        pairs.setdefault(word, []).append((float(first), float(second)))
    return pairs


def measure_latency(mpi: Mpi) -> None:
    jobs = [run(mpi, True, "latency") for _ in range(JOBS)]
    for way in jobs[0]:
        target = " (target 10%)" if way == "blocking" else ""
        pairs = [pair for job in jobs for pair in job[way]]
        plain = [statistics.median(own for own, _ in job[way]) for job in jobs]
        added = statistics.median(recorded - own for own, recorded in pairs)
        by_job = [statistics.median(b / a - 1 for a, b in job[way]) for job in jobs]
        print(
            f"{mpi}, {way}: {min(plain):.0f} to {max(plain):.0f} ns, {added:+.1f} ns, "
            f"{statistics.median(by_job):+.1%}{target}; "
            f"{JOBS} jobs from {min(by_job):+.1%} to {max(by_job):+.1%}",
            flush=True,
        )


def measure_memory(mpi: Mpi) -> None:
    for recorded in (True, False):
        sizes = run(mpi, recorded, "memory", MESSAGES)
        heap, resident = (
            (sum(size[i] for size in sizes["late"]) - sum(size[i] for size in sizes["early"])) / 2
            for i in (0, 1)
        )
        print(
            f"{mpi}, {'with' if recorded else 'without'} the recorder: from message 10^6 to 10^8, "
            f"heap {heap:+.0f} B, resident {resident:+.0f} B a rank",
            flush=True,
        )


def main() -> None:
    measures = {"latency": measure_latency, "memory": measure_memory}
    names = [word for word in sys.argv[1:] if word not in measures]
    for measure in [
        measures[word] for word in sys.argv[1:] if word in measures
    ] or measures.values():
        for mpi in MPIS:
            if not names or str(mpi) in names:
                measure(mpi)


if __name__ == "__main__":
    main()
