"""The instructions that the recorder adds to a halo exchange, counted by callgrind.

Needs Debian's valgrind. Usage: recorder_instructions.py [--beside BUILD] [MPI or PROGRAM]...
BUILD is the build directory of another commit, whose recorder is then measured too.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import BUILD, MPIS, SCRATCH, SOURCE, Job, Mpi, build

STEPS = 2000
TARGETS = {"blocking": 300, "nonblocking": 450}
# The source, the thread level and the ways to exchange.
PROGRAMS = {
    "c": ("halo.c", "single", ("blocking", "nonblocking", "polling")),
    "threads": ("halo.c", "multiple", ("blocking", "nonblocking", "polling")),
    "fortran": ("halo.f90", "single", ("blocking", "nonblocking")),
}


def count(mpi: Mpi, name: str, recorder_build: Path | None) -> dict[str, float]:
    """For each way, the instructions of a message or a poll, the MPI's own included."""
    source, level, all_ways = PROGRAMS[name]
    # MPICH's blocking send to the rank itself waits for the receive.
    ways = [way for way in all_ways if way != "blocking" or mpi.family != "mpich"]
    program = build(mpi, SOURCE / "bench" / source, "-O0", "-w")
    counts = Path(tempfile.mkdtemp(dir=SCRATCH)) / "callgrind"
    command = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={counts}"]
    command += ["--zero-before=measured", "--dump-after=measured", program]
    if recorder_build:
        recorder = recorder_build / "lib" / "mpiq" / f"libmpiq_record_{mpi.family}.so"
        command = ["env", f"LD_PRELOAD={recorder}", *command]
    with Job(mpi, 1, *command, STEPS, level, *ways) as job:
        assert job.process.wait(900) == 0, job.output()
    dumps = (Path(f"{counts}.{number}").read_text() for number in range(1, len(ways) + 1))
    totals = (int(re.findall(r"(?m)^totals: (\d+)", dump)[0]) for dump in dumps)
    return {way: total / (2 * STEPS) for way, total in zip(ways, totals, strict=True)}


def measure(mpi: Mpi, name: str, beside: Path | None) -> None:
    plain, recorded = count(mpi, name, None), count(mpi, name, BUILD)
    other = count(mpi, name, beside.resolve()) if beside else {}
    for way, own in plain.items():
        line = f"{mpi}, {name}, {way}: {recorded[way] - own:+.0f} on the MPI's {own:.0f}"
        if other:
            line += f"; {other[way] - own:+.0f} with {beside}"
        if name == "c" and way in TARGETS:
            line += f" (target {TARGETS[way]})"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("chosen", nargs="*")
    options = parser.parse_args()
    mpis = [mpi for mpi in MPIS if str(mpi) in options.chosen]
    for mpi in mpis or [mpi for mpi in MPIS if not mpi.prefix]:
        for name in [name for name in PROGRAMS if name in options.chosen] or PROGRAMS:
            measure(mpi, name, options.beside)


if __name__ == "__main__":
    main()
