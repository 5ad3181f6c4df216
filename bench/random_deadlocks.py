"""Holds the diagnosis against a simulator, on seeded random programs.

It gives the shares of true deadlocks that were proved, called probable and missed, and counts the
false ones. It fails on a false proof, and on a false probable deadlock unless what held the job up
was a polling loop or a wait for input, of which mpiq says that it assumes that they never end.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from random_jobs import Result, batches, run_batch  # noqa: E402
from random_programs import FEATURES, HOLDS, RandomProgram  # noqa: E402
from runtimes import Runtime, named  # noqa: E402


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runtime",
        nargs="?",
        default="ob1 stock, mpich recorded",
        help="a name, or traits as in tests/e2e/runtimes.py (default: %(default)s)",
    )
    parser.add_argument("--programs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many run at once")
    parser.add_argument("--overload", type=int, default=0, help="busy processes to run beside them")
    parser.add_argument("--verbose", action="store_true", help="show each deadlock not proved")
    return parser.parse_args()


@contextlib.contextmanager
def overload(count: int) -> Iterator[None]:
    """Each process has a session, and so a share of the processors, like a job's."""
    spin = ["nice", "sh", "-c", "while kill -0 $PPID; do :; done"]
    processes = [subprocess.Popen(spin, start_new_session=True) for _ in range(count)]
    try:
        for process in processes:
            with contextlib.suppress(OSError):
                Path(f"/proc/{process.pid}/autogroup").write_text("10")
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def describe(result: Result, what: str, diagnosis: dict) -> None:
    program = result.program
    features = " ".join(sorted(program.features))
    print(f"seed {program.seed} [{features}; {program.hold}]: {what}: {json.dumps(diagnosis)}")


def shares(results: list[Result]) -> str:
    outcomes = Counter(result.outcome for result in results if result.outcome != "ended")
    total = sum(outcomes.values())
    parts = [
        f"{outcomes[name]} {name} ({outcomes[name] / max(total, 1):.1%})"
        for name in ("proved", "probable", "missed")
    ]
    return f"{total} deadlocks: {', '.join(parts)}"


def summarise(results: list[Result]) -> None:
    found = [result for result in results if result.outcome in ("proved", "probable")]
    print(f"  {shares(results)}")
    print(f"    of those found, {sum(not r.whole for r in found)} without every rank", end="")
    print(f", and {sum(not r.has_cause for r in found)} without a cause")
    print(f"    plain: {shares([r for r in results if not r.program.features])}")
    for feature in FEATURES:
        print(f"    {feature}: {shares([r for r in results if feature in r.program.features])}")
    print(f"  false proofs: {sum(bool(r.false_proofs) for r in results)}")
    print(f"  false probable deadlocks: {sum(bool(r.false_probables) for r in results)}")
    for hold in HOLDS:
        held = [result for result in results if result.program.hold == hold]
        verdicts = dict(Counter(result.while_held for result in held))
        print(f"    {hold}: {sum(bool(r.false_probables) for r in held)}; while held: {verdicts}")


def check(runtime: Runtime, options: argparse.Namespace) -> bool:
    def run(batch: list[RandomProgram]) -> list[Result]:
        try:
            results = run_batch(runtime, batch)
        except AssertionError as error:
            print(f"seeds {[program.seed for program in batch]}: not checked: {error}")
            return []
        for result in results:
            if result.is_wrong:
                describe(result, "FALSE", (result.false_proofs + result.false_probables)[0])
            elif options.verbose and result.outcome in ("probable", "missed"):
                describe(result, result.outcome, result.last_diagnosis)
        return results

    seeds = range(options.first_seed, options.first_seed + options.programs)
    began = time.monotonic()
    with ThreadPoolExecutor(options.jobs) as pool:
        results = [result for some in pool.map(run, batches(runtime, seeds)) for result in some]
    seconds = time.monotonic() - began
    print(f"{runtime}: {len(results)} of {len(seeds)} programs checked in {seconds:.0f} s")
    summarise(results)
    return len(results) == len(seeds) and not any(result.is_wrong for result in results)


def main() -> int:
    options = parse_options()
    with overload(options.overload):
        passed = [check(runtime, options) for runtime in named(options.runtime)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
