"""Scores the first cause against the one mistake that is planted in each of some random programs.

Snapshots are kept in a directory, and a program that has one there is not run again. So a change to
the diagnosis can be scored without running a job.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from planted_jobs import SCORES, save_hang, score, write_source  # noqa: E402
from planted_programs import MISTAKES, PlantedProgram, planted_program  # noqa: E402
from runtimes import Runtime, named  # noqa: E402
from settled import causes_in, why  # noqa: E402


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runtime",
        nargs="?",
        default="ob1 recorded, ob1 stock",
        help="a name, or traits as in tests/e2e/runtimes.py (default: %(default)s)",
    )
    parser.add_argument("--programs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="the directory for snapshots and the C source")
    parser.add_argument("--verbose", action="store_true", help="show each that is not right")
    return parser.parse_args()


def shares(scores: Counter[str]) -> str:
    return ", ".join(
        f"{scores[name]} {name} ({scores[name] / scores.total():.1%})" for name in SCORES
    )


def measure(
    runtime: Runtime, programs: list[PlantedProgram], directory: Path, verbose: bool
) -> None:
    source = write_source(programs, directory)
    scores: dict[str, Counter[str]] = {mistake: Counter() for mistake in MISTAKES}
    for number, program in enumerate(programs):
        snapshot = directory / f"{runtime}.{program.seed}.json"
        if not snapshot.exists():
            save_hang(runtime, source, number, program, snapshot)
        diagnosis = why("--snapshot", snapshot)
        result = score(program.mistake, diagnosis)
        scores[program.mistake][result] += 1
        if verbose and result != "right":
            print(f"  seed {program.seed}, {program.mistake}: {result}: {causes_in(diagnosis)}")
    print(f"{runtime}, {len(programs)} programs: {shares(sum(scores.values(), Counter()))}")
    for mistake, counts in scores.items():
        if counts:
            print(f"  {mistake}: {shares(counts)}")


def main() -> None:
    options = parse_options()
    seeds = range(options.first_seed, options.first_seed + options.programs)
    programs = [planted_program(seed) for seed in seeds]
    with tempfile.TemporaryDirectory() as scratch:
        directory = (options.keep or Path(scratch)).resolve()
        directory.mkdir(parents=True, exist_ok=True)
        for runtime in named(options.runtime):
            measure(runtime, programs, directory, options.verbose)


if __name__ == "__main__":
    main()
