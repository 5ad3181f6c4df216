"""A busy job that is stopped at a random moment may show less than it holds, but nothing false."""

import re

import pytest
from harness import build, wait_until
from native_runtimes import NATIVE_RUNTIMES
from test_openmpi_queues import probe

OPERATION = re.compile(r"\S* (\w+): (\w+) (\S+) tag (\w+) (-?\d+) B")


def is_possible(line):
    """busy-pairs.c says what its operations are like. These runtimes forget parts of some of them,
    which the message-queue interface shows as "any" and as -1 B. A message forgets nothing but its
    size, and a receive that still waits forgets nothing."""
    found = OPERATION.fullmatch(line)
    if not found:
        return False
    queue, state, peer, tag, size = found.groups()
    is_posted = (queue, state) == ("receives", "pending")
    if peer not in ("1/1", "any/any") or (queue == "unexpected" and peer != "1/1"):
        return False
    if tag == "any":
        sizes = {-1, *(4 * number**3 for number in range(1, 41))}
        return not is_posted and queue != "unexpected" and int(size) in sizes
    return 1 <= int(tag) <= 40 and (
        int(size) == 4 * int(tag) ** 3 or (size == "-1" and not is_posted)
    )


def invented_operations(runtime, stops):
    """Stops rank 0 of busy-pairs at random; gives the impossible lines, and how many had a tag.
    On a loaded host the job may rest between two exchanges for all of them, so then it goes on."""
    lines = []

    def tagged():
        return sum("tag any" not in line for line in lines)

    def stop_it(pid):
        lines.extend(line for line in probe("stops", pid, stops).splitlines() if line[-2:] == " B")
        return tagged() >= 10

    with runtime.job(2, build(runtime.mpi, "busy-pairs.c", "-O2"), busy=True) as job:
        pid = job.wait_for().pids()[0]
        wait_until(lambda: stop_it(pid), "a stop that finds operations")
    return [line for line in lines if not is_possible(line)], tagged()


@pytest.mark.parametrize("runtime", NATIVE_RUNTIMES, ids=str)
def test_a_busy_job_never_shows_an_invented_operation(runtime):
    invented, _ = invented_operations(runtime, 60)
    assert invented == []
