"""Diagnoses healthy jobs that are nearly always in blocking calls, and counts the verdicts.

It fails on a deadlock, proved or probable, and on a cause.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from healthy import FALSE_ALARMS, PATTERNS, answers_on_healthy_job  # noqa: E402
from runtimes import named  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runtime",
        nargs="?",
        default="ob1 stock, sample, mpich recorded, mpich ucx stock, ch4 stock, openmpi ucx stock",
        help="a name, or traits as in tests/e2e/runtimes.py (default: %(default)s)",
    )
    parser.add_argument("--tries", type=int, default=1000, help="shared among the patterns")
    parser.add_argument("--pattern", action="append", choices=PATTERNS, help="default: all")
    parser.add_argument("--interval", type=float, default=0.02, help="mpiq's pause, in seconds")
    options = parser.parse_args()
    patterns = options.pattern or list(PATTERNS)
    alarms = 0
    for runtime in named(options.runtime):
        total: Counter[str] = Counter()
        for index, pattern in enumerate(patterns):
            tries = len(range(index, options.tries, len(patterns)))
            answers = answers_on_healthy_job(runtime, pattern, tries, options.interval)
            print(f"{runtime}, {pattern}: {dict(answers)}", flush=True)
            total += answers
        false = sum(total[answer] for answer in FALSE_ALARMS)
        print(
            f"{runtime}: {false} false alarms in {options.tries} tries: {dict(total)}", flush=True
        )
        alarms += false
    return 1 if alarms else 0


if __name__ == "__main__":
    sys.exit(main())
