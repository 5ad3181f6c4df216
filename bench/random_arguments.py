"""Recovers random arguments from the code of several compilers. None may be wrong and unmarked.

usage: random_arguments.py [PROGRAMS]       for each compiler; a program has 100 calls
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from random_calls import try_calls  # noqa: E402

OPTIONS = ["-O0", "-O2", "-O2 -g", "-Os -g -fPIC", "-O3 -g -gdwarf-4 -march=native"]


def main(programs: str = "6") -> int:
    wrong = 0
    for compiler in (f"{name} {options}" for name in ("gcc", "clang") for options in OPTIONS):
        counts: Counter[str] = Counter()
        for seed in range(1, int(programs) + 1):
            counts += try_calls(compiler, seed, 100)
        wrong += counts["wrong"]
        print(f"{compiler}: {dict(sorted(counts.items()))}", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
