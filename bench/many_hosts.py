"""What a job on very many hosts costs the host that collects it.

Usage: many_hosts.py RANKS [PEER_MPIQ PEER_RANKS]

Each simulated host is this mpiq, asked as `mpiq why --hosts` asks, with 64 synthetic ranks in place
of processes. The answers are made beforehand, and a stand-in for clush gives them in random order.
So the figures leave out the launcher. The peer, such as a build of commit 47a4e40, collects from
such hosts too, and gets whole records. Needs GNU time. The answers of a million ranks take minutes
to make.
"""

import functools
import multiprocessing
import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import MPIQ, SCRATCH
from scale import DEADLOCK, Cost, cost
from synthetic import RANKS_PER_HOST, host_lines

ASKED, ANSWERS = SCRATCH / "asked", SCRATCH / "answers"
CLUSH = f"""#!/bin/sh
for word; do echo "$word" >"{ASKED}"; done
exec cat "{ANSWERS}"
"""


def answer_of(command: list[str], size: int, host: int) -> str:
    records = "".join(host_lines("halo", size, host))
    answer = subprocess.run(command, input=records, text=True, stdout=subprocess.PIPE, check=True)
    return "".join(f"n{host}: {line}\n" for line in answer.stdout.splitlines())


def prepare_hosts(mpiq: str, size: int) -> list[str]:
    """Gives the options that choose them."""
    hosts = list(range(-(-size // RANKS_PER_HOST)))
    target = ["--hosts", f"n[0-{hosts[-1]}]"]
    ANSWERS.write_text("")
    subprocess.run([mpiq, "why", *target], capture_output=True)
    command = [*shlex.split(ASKED.read_text()), "--snapshot=-"]
    random.Random(0).shuffle(hosts)
    with ANSWERS.open("w") as out, multiprocessing.Pool() as pool:
        out.writelines(pool.imap(functools.partial(answer_of, command, size), hosts, 16))
    wire = ANSWERS.stat().st_size / size
    print(f"{mpiq}, {size} ranks on {len(hosts)} hosts: {wire:.0f} bytes a rank on the wire")
    return target


def measure(mpiq: str, command: str, target: list[str], size: int) -> Cost:
    one = cost(mpiq, command, *target, status=DEADLOCK if command == "why" else 0)
    assert f"{size} ranks" in one.output, one.output
    assert command != "why" or "tag mismatch" in one.output, one.output
    print(
        f"  {command:7}{one.processor_seconds:.2f} s of processor, {one.megabytes:.0f} MB,", end=" "
    )
    print(f"{one.megabytes * 1e6 / size:.0f} bytes a rank", flush=True)
    return one


def main() -> None:
    (SCRATCH / "clush").write_text(CLUSH)
    (SCRATCH / "clush").chmod(0o755)
    os.environ["PATH"] = f"{SCRATCH}:{os.environ['PATH']}"
    os.environ["MPIQ_REMOTE"] = str(MPIQ)
    size = int(sys.argv[1])
    target = prepare_hosts(str(MPIQ), size)
    ours, *_ = (measure(str(MPIQ), name, target, size) for name in ("why", "queues", "stacks"))
    print("  (targets for `why` on a million ranks: 1000 bytes a rank on the wire, and 2000 MB)")
    if sys.argv[2:]:
        peer, size = sys.argv[2], int(sys.argv[3])
        target = prepare_hosts(peer, size)
        theirs = measure(peer, "why", target, size)
        ratio = ours.processor_seconds / theirs.processor_seconds
        print(f"why: {ratio:.2f}x the peer's time (target, for ten times its ranks: at most 1x)")


if __name__ == "__main__":
    main()
