"""Stops a busy job at 10,000 random moments on each reader, and counts impossible operations.

usage: random_stops.py [STOPS [PART_OF_A_RUNTIME'S_NAME]]
"""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
import test_openmpi_queues  # noqa: E402
import test_random_stops  # noqa: E402
from native_runtimes import NATIVE_RUNTIMES  # noqa: E402


def main() -> int:
    stops = int(sys.argv[1]) if len(sys.argv) > 1 else 10000
    wanted = sys.argv[2] if len(sys.argv) > 2 else ""
    runs = {
        f"{mpi}, {'recorder' if recorded else 'own queues'}": partial(
            test_openmpi_queues.invented_operations, mpi, recorded
        )
        for mpi, recorded in test_openmpi_queues.BUSY_RUNTIMES
    }
    for runtime in NATIVE_RUNTIMES:
        runs[str(runtime)] = partial(test_random_stops.invented_operations, runtime)
    failed = False
    for name in (name for name in runs if wanted in name):
        invented, seen = runs[name](stops)
        print(f"{name}: {stops} stops, {seen} operations, {len(invented)} invented", flush=True)
        for line in sorted(set(invented))[:5]:
            print(f"  {line}", flush=True)
        failed = failed or bool(invented)
    return failed


if __name__ == "__main__":
    sys.exit(main())
