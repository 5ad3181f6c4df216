"""The programs of tests/programs/correct end by themselves, so none may be called deadlocked.

Each breaks a guess that a proof might rest on, and stays in that state until the file "go" exists.
Its first comment has some lines that hangs.py explains, and these:

    cases: split, intercomm         it is run with each of these as its argument
    split lacking on: openmpi       where one case cannot run
    trap on: ob1 stock, ucx tcp     where the guess is most tempting
    library: libplugin.so           it is also built with -DLIBRARY, and finds that in $LIBRARY
    probable: never                 nor any cause; or "allowed", if what will release it is unseen

By default each runs where it is a trap, its cases taking turns. MPIQ_TEST_EVERYTHING=1 runs every
case on every runtime.
"""

import json
import os
import re
import shutil
import time
from pathlib import Path

import pytest
import settled
from hangs import Described
from harness import MPIQ, PROGRAMS, build, mpiq, wait_until
from runtimes import RUNTIMES, first_of_each
from settled import ANYWHERE, causes_in, place_of, settle, why

EVERYTHING = bool(os.environ.get("MPIQ_TEST_EVERYTHING"))
PAUSE_THAT_OUTLASTS_RETRIES = 8.5
LONGER_THAN_A_LOOK = 1.5


class Correct(Described):
    def __init__(self, path):
        super().__init__(path)
        self.cases = self.value("cases").split(", ")
        self.may_be_probable = {"allowed": True, "never": False}[self.value("probable")]
        self.runtimes = [r for r in RUNTIMES if not r.fits(self.value("lacking on"))]
        self.traps = first_of_each(self.value("trap on"), self.runtimes)

    def places(self):
        return [" ".join(self.calls_of(rank)) or ANYWHERE for rank in range(self.size)]

    def start(self, runtime, case, **options):
        env = {"OMP_WAIT_POLICY": "passive"}
        if name := self.value("library"):
            built = build(runtime.mpi, self.source, "-O2", "-DLIBRARY", "-shared", "-fPIC")
            env["LIBRARY"] = str(shutil.copy(built, built.with_name(name)))
        flags = ["-O2", *self.flags]  # so that functions end in jumps
        return runtime.start(self.size, self.source, *case.split(), flags=flags, env=env, **options)


CORRECT = [Correct(path) for path in sorted((PROGRAMS / "correct").glob("*.c"))]


def trials(wanted=lambda program, runtime: True):
    for program in CORRECT:
        pairs = [(case, runtime) for case in program.cases for runtime in program.runtimes]
        if not EVERYTHING:
            cases, traps = program.cases, program.traps
            turns = range(max(len(cases), len(traps)) if traps else 0)
            pairs = [(cases[turn % len(cases)], traps[turn % len(traps)]) for turn in turns]
        for case, runtime in pairs:
            if wanted(program, runtime) and not runtime.fits(program.value(f"{case} lacking on")):
                name = "-".join(filter(None, (program.name, case, str(runtime))))
                yield pytest.param(program, case, runtime, id=name)


def wait_for_hold(job):
    job.wait_for("holding", count=1)
    if refusal := re.search("not holding: (.*)", job.output()):
        pytest.skip(refusal[1])


def check_that_it_ends(job, runtime):
    def is_in_finalize():
        records = mpiq("snapshot", "-o", "-", *job.target, status=None).stdout.splitlines()
        places = {place_of(json.loads(record)) for record in records}
        return len(records) == job.size and places <= {"MPI_Finalize", "MPI_Session_finalize"}

    (job.directory / "go").touch()
    if runtime.finalize_may_hang:
        wait_until(lambda: job.process.poll() is not None or is_in_finalize(), "the job to end")
        assert job.process.poll() in (None, 0), job.output()
    else:
        assert job.process.wait(120) == 0, job.output()


@pytest.mark.parametrize("program, case, runtime", trials())
def test_correct_program_is_not_deadlocked(program, case, runtime):
    intervals = [0.05] * settled.TRIES
    if EVERYTHING and runtime.tcp and program.may_be_probable:
        intervals.append(PAUSE_THAT_OUTLASTS_RETRIES)
    with program.start(runtime, case) as job:
        wait_for_hold(job)
        settle(job, program.places(), may_deadlock=False)
        for diagnosis in (why(*job.target, interval=interval) for interval in intervals):
            assert diagnosis["verdict"] != "deadlock", diagnosis
            if program.may_be_probable:
                assert bool(diagnosis["assumptions"]) == bool(diagnosis["probable"]), diagnosis
            else:
                assert (diagnosis["probable"], causes_in(diagnosis)) == ("", []), diagnosis
        check_that_it_ends(job, runtime)


def wait_for_two_looks(job, rank):
    """A rank that is blocked in MPI gives up its processor only when mpiq stops it. A wrong alarm
    would have come, and been confirmed, before the next regular look."""
    status = Path(f"/proc/{job.pids()[rank]}/status")

    def stops():
        assert job.process.poll() is None and status.exists(), job.output()
        return re.search(r"^voluntary_ctxt_switches:\s+(\d+)", status.read_text(), re.M)[1]

    for pause in LONGER_THAN_A_LOOK, 0:
        before = stops()
        wait_until(lambda before=before: stops() != before, "mpiq run to look")
        time.sleep(pause)


def is_watched(program, runtime):
    return runtime.recorded and program.calls_of(1)


@pytest.mark.parametrize("program, case, runtime", trials(is_watched))
def test_run_lets_correct_program_finish(program, case, runtime):
    with program.start(runtime, case, before=(MPIQ, "run", "--")) as job:
        wait_for_hold(job)
        wait_for_two_looks(job, rank=1)
        check_that_it_ends(job, runtime)
        assert program.may_be_probable or "DEADLOCK" not in job.output()
