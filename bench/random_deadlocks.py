"""Checks the diagnosis on seeded random programs whose outcome a simulator knows.

usage: random_deadlocks.py [PROGRAMS [FIRST_SEED [PART_OF_A_RUNTIME'S_NAME]]]
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from hangs import ON_SAMPLE, RECORDED, STOCK  # noqa: E402
from random_programs import check_program  # noqa: E402


def main(programs: str = "200", first_seed: str = "0", wanted: str = "") -> int:
    failures = 0
    for runtime in (
        runtime for runtime in [ON_SAMPLE, *STOCK, *RECORDED] if wanted in str(runtime)
    ):
        paused: Counter[str] = Counter()
        outcomes: Counter[str] = Counter()
        for seed in range(int(first_seed), int(first_seed) + int(programs)):
            try:
                verdict, outcome = check_program(runtime, seed)
                paused[verdict] += 1
            except AssertionError as error:
                print(f"{runtime}, seed {seed}: {error}", flush=True)
                outcome = "WRONG"
                failures += 1
            outcomes[outcome] += 1
        print(f"{runtime}: {dict(outcomes)}; while one rank paused: {dict(paused)}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
