"""A busy job that is stopped at a random moment may show less than it holds, but nothing false."""

import pytest
from busy_pairs import beyond_one_half_made, is_possible
from harness import build, wait_until
from native_runtimes import NATIVE_RUNTIMES
from test_openmpi_queues import probe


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
    assert (beyond_one_half_made(invented) if runtime.matcher == "ucx" else invented) == []
