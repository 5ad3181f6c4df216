"""The share of blocked calls' arguments that mpiq recovers in the C and Fortran programs of
tests/programs/hangs, and whether the builds of a program agree on the numbers among them.

usage: arguments_recovered.py [PART_OF_AN_MPI'S_NAME [PATTERN_FOR_PROGRAMS]]
"""

import json
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from hangs import HANGS, Hang  # noqa: E402
from harness import MPIS, mpiq, wait_until  # noqa: E402
from runtimes import Runtime  # noqa: E402

NUMBERS = ["destination", "send_tag", "source", "receive_tag", "root", "count"]


def blocked_calls(runtime: Runtime, hang: Hang, level: str) -> dict[int, dict[str, Any]]:
    """The calls of the ranks that are blocked for good, by rank."""
    blocked = [rank for rank in range(hang.size) if hang.calls_of(rank)]

    def read() -> dict[int, dict[str, Any]]:
        result = mpiq("snapshot", "-o", "-", "--interval", 0.02, *job.target, status=None)
        calls = {
            record["rank"]: thread["mpi_call"]
            for record in map(json.loads, result.stdout.splitlines())
            for thread in record.get("threads") or []
            if thread.get("mpi_call", {}).get("name") in hang.calls_of(record["rank"])
            and not record.get("looks", {}).get("moved")
        }
        return calls if len(calls) == len(blocked) else {}

    with runtime.start(hang.size, hang.source, flags=(level,), busy=True) as job:
        job.pids()
        return dict(wait_until(read, f"the ranks of {hang} to block"))


def count(arguments: dict[str, Any]) -> Counter[str]:
    present = [name for name in [*NUMBERS, "communicator", "requests"] if name in arguments]
    return Counter(
        arguments=len(present),
        recovered=sum(arguments[name] is not None for name in present),
        marked=len(arguments.get("may_have_changed", [])),
    )


def main(wanted_mpi: str = "", wanted_program: str = "") -> int:
    disagreements = 0
    for runtime in (Runtime(mpi) for mpi in MPIS if wanted_mpi in str(mpi)):
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for hang in HANGS.values():
            suffix = hang.source.suffix
            if (
                not re.search(wanted_program, hang.name)
                or suffix == ".py"
                or not hang.runs_on(runtime)
            ):
                continue
            values: dict[tuple[int, str, str], object] = {}
            for level in "-O0", "-O2":
                for rank, call in blocked_calls(runtime, hang, level).items():
                    arguments = call.get("arguments", {})
                    totals[f"*{suffix} {level}"] += count(arguments)
                    for name, value in arguments.items():
                        place = f"{hang} {level}, rank {rank}: {name} of {call['name']}"
                        key = rank, call["name"], name
                        if value is None:
                            print(f"  {place} is unknown", flush=True)
                        elif name in NUMBERS and values.setdefault(key, value) != value:
                            print(f"  {place} is {value}, and was {values[key]}", flush=True)
                            disagreements += 1
        for build, total in sorted(totals.items()):
            print(f"{runtime} {build}: {dict(total)}", flush=True)
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
