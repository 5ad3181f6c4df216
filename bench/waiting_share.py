"""The share of stops at which a blocked rank shows as "waiting". Usage: waiting_share.py [STOPS]"""

import json
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MPIS, Job, Mpi, build, mpiq

CALLS = ["Recv", "Probe", "Waitany", "Allreduce"]
OVER_LIBFABRIC = {"MPIR_CVAR_CH4_NETMOD": "ofi", "MPIR_CVAR_NOLOCAL": "1", "FI_PROVIDER": "tcp"}


def measure(mpi: Mpi, label: str, stops: int, env: dict[str, str]) -> None:
    waiting: Counter[str] = Counter()
    program = build(mpi, "stacks/waits.c", "-O2", "-w")
    with Job(mpi, len(CALLS), program, *CALLS, ucx=True, env=env) as job:
        job.wait_for()
        for _ in range(stops):
            saved = mpiq("snapshot", "-o", "-", "--interval", "0.01s", *job.target).stdout
            for record in map(json.loads, saved.splitlines()):
                waiting[CALLS[record["rank"]]] += "waiting" in record["threads"][0]["mpi_state"]
    print(f"{label}: " + ", ".join(f"{call} {waiting[call]}/{stops}" for call in CALLS), flush=True)


def main() -> None:
    stops = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for mpi in MPIS:
        measure(mpi, mpi.name, stops, {})
        if mpi.family == "mpich" and mpi.prefix:
            measure(mpi, f"{mpi.name} over libfabric", stops, OVER_LIBFABRIC)


if __name__ == "__main__":
    main()
