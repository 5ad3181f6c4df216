"""Intel MPI's runtime and MVAPICH, run as their users run them: with their own launchers, stock and
under `mpiq run`. MPIQ_TEST_INTEL_MPI and MPIQ_TEST_MVAPICH name their conda-forge prefixes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from hangs import HANGS, expand
from harness import MPICHES, MPIQ, SCRATCH, Job, Mpi, build, mpiq
from runtimes import Runtime
from settled import causes_in, why_settled
from test_stacks import expect_calls, marked_calls
from test_why_hangs import answer_in, check


class IntelMpi(Mpi):
    def environment(self, tcp=False):
        """What its activation script sets, for a job on one node."""
        variables = {"I_MPI_ROOT": str(self.prefix), "I_MPI_FABRICS": "shm", "I_MPI_PIN": "0"}
        return {**os.environ, **variables, "FI_PROVIDER_PATH": str(self.prefix / "lib")}


def intel_mpi(prefix):
    """The runtime has no header or wrapper, and runs programs that are built with MPICH's."""
    shown = subprocess.check_output([MPICHES[0].compiler, "-show"], text=True).split()
    headers = " ".join(word for word in shown if word.startswith("-I"))
    compiler = SCRATCH / "mpicc-for-intel"
    compiler.write_text(f'#!/bin/sh\nexec gcc {headers} "$@" -L{prefix}/lib -lmpi\n')
    compiler.chmod(0o755)
    return IntelMpi("intel", "mpich", (2021,), compiler, prefix / "bin/mpiexec", prefix)


def mvapich(prefix):
    return Mpi("mvapich", "mpich", (4, 3), prefix / "bin/mpicc", prefix / "bin/mpiexec", prefix)


INTEL = intel_mpi(Path(os.environ["MPIQ_TEST_INTEL_MPI"]))
MVAPICH = mvapich(Path(os.environ["MPIQ_TEST_MVAPICH"]))
on_each = pytest.mark.parametrize("mpi", [INTEL, MVAPICH], ids=str)
DEADLOCKS = ["receive-ring", "sendrecv-tags-crossed", "finalize-on-error-path"]


@on_each
def test_stacks_name_each_call_and_its_line(mpi):
    expected = marked_calls("stacks/calls.c")
    if mpi is INTEL:
        # Rank 8 calls through a pointer, and no frame of this library has the function's name.
        expected[8] = ("mpi_call", None, expected[8][2])
    with Job(mpi, 10, build(mpi, "stacks/calls.c", "-O2")) as job:
        expect_calls(job, expected)


@pytest.mark.parametrize("name", [*DEADLOCKS, "slow-sender"])
@pytest.mark.parametrize(
    "runtime", [Runtime(INTEL, True), Runtime(MVAPICH, True), Runtime(MVAPICH)], ids=str
)
def test_hang_gets_its_answer(runtime, name):
    hang = HANGS[name]
    with hang.start(runtime, "-O2") as job:
        diagnosis = why_settled(job, hang.places(), may_deadlock=hang.verdict == "deadlock")
    check(hang, runtime, diagnosis, {hang.answer_on(runtime)})


@pytest.mark.parametrize("name", DEADLOCKS)
def test_stock_intel_mpi_gets_a_probable_deadlock_from_its_stacks(name):
    hang = HANGS[name]
    with hang.start(Runtime(INTEL), "-O2") as job:
        diagnosis = why_settled(job, hang.places(), may_deadlock=False)
        queues = mpiq("queues", *job.target, status=None)
    assert answer_in(diagnosis) == "probable" and diagnosis["assumptions"]
    assert expand(diagnosis["probable"]) == set(range(hang.size))
    assert causes_in(diagnosis)[:1] in ([], hang.findings_on(Runtime(INTEL))[:1])
    assert queues.returncode != 0 and "mpiq run" in queues.stdout + queues.stderr


def test_stock_intel_mpi_gets_no_deadlock_for_a_slow_rank():
    hang = HANGS["slow-sender"]
    # In this program's optimised code, the source of each receive cannot be told.
    with hang.start(Runtime(INTEL), "-O0") as job:
        diagnosis = why_settled(job, hang.places(), may_deadlock=False)
    check(hang, Runtime(INTEL), diagnosis, {"waiting", "unknown"})


@on_each
def test_run_explains_a_deadlock_and_ends_the_job(mpi):
    program = build(mpi, "hangs/tag-mismatch-after-wraparound.c")
    with Job(mpi, 2, program, before=(MPIQ, "run", "--")) as job:
        assert job.process.wait(120) == 3, job.output()
        assert "tag mismatch" in job.output()


@on_each
def test_run_leaves_a_correct_job_alone(mpi):
    with Job(mpi, 2, build(mpi, "run-cases.c"), "buffered", before=(MPIQ, "run", "--")) as job:
        assert job.process.wait(120) == 0, job.output()
        assert "mpiq:" not in job.output()
