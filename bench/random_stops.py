"""Stops a busy job at 10,000 random moments on each reader, and counts impossible operations."""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from test_openmpi_queues import BUSY_RUNTIMES, invented_operations  # noqa: E402

STOPS = 10000


def main() -> None:
    for mpi, recorded in BUSY_RUNTIMES:
        invented, seen = invented_operations(mpi, recorded, STOPS)
        reader = "recorder" if recorded else "own queues"
        print(f"{mpi}, {reader}: {STOPS} stops, {seen} operations, {len(invented)} invented")
        print(*invented[:5], sep="\n", end="", flush=True)


if __name__ == "__main__":
    main()
