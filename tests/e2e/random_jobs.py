"""Runs random programs, and holds each diagnosis against the simulation.

Starting a job costs more than all else, so one job runs several programs, of which only the last
may deadlock. mpiq looks while each program is held up, and again at a job that has deadlocked. A
claim is false if it names a rank that is not where the simulator says that it will stay for ever.
"""

import contextlib
import fcntl
import functools
import mmap
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path

from hangs import expand
from harness import SCRATCH, mpiq, process_state
from random_programs import GATE, LACKING_IN_SAMPLE_RUNTIME, RandomProgram, random_program
from runtimes import recorder_of
from settled import diagnosis_in
from simulator import HELPER, MAIN, SIDE, Step

# Optimised, so that the reduction function ends in a jump. GCC objects to MPICH's ignored statuses.
FLAGS = ["-O2", "-Wno-stringop-overflow"]
INTERVAL = 0.01
PROGRAMS_IN_A_JOB = 8
# With these holds, what will release the job is something that mpiq cannot see.
MAY_SEEM_DEADLOCKED = {"poll", "input"}

# Finding out what the machine has is most of what a small job's start costs.
QUICK_START = {
    "HWLOC_COMPONENTS": "-pci,-linuxio,-opencl,-gl,-x86",
    "HWLOC_PLUGINS_PATH": "/nonexistent",
    "OMPI_MCA_mtl": "^ofi,psm,psm2",
    "OMPI_MCA_osc": "sm",
    "OMPI_MCA_plm": "isolated",
}


@dataclass
class Result:
    program: RandomProgram
    while_held: str = "not looked at"  # the verdict, or "probable"
    outcome: str = "ended"  # or, for a deadlock: "proved", "probable" or "missed"
    whole: bool = True  # whether every rank of a deadlock was named
    has_cause: bool = True
    false_proofs: list = field(default_factory=list)  # diagnoses
    false_probables: list = field(default_factory=list)
    last_diagnosis: dict = None

    @property
    def is_wrong(self):
        excused = self.program.hold in MAY_SEEM_DEADLOCKED
        return bool(self.false_proofs or (self.false_probables and not excused))


def _level(diagnosis):
    return "probable" if diagnosis["probable"] else diagnosis["verdict"]


def batches(runtime, seeds):
    """Lists of programs that can share a job. One program in ten that ends does so in its own
    MPI_Finalize, and the others in a barrier before the next."""
    without = LACKING_IN_SAMPLE_RUNTIME if runtime.fits("sample") else ()
    open_batches = {}
    for seed in seeds:
        program = random_program(seed, without)
        key = (program.size, "threads" in program.features)
        batch = open_batches.setdefault(key, [])
        batch.append(program)
        if not program.simulation.ends or seed % 10 == 0 or len(batch) == PROGRAMS_IN_A_JOB:
            yield open_batches.pop(key)
    yield from open_batches.values()


def _script(programs):
    """The lines of the script, and the line at which each thread of the last program rests."""
    lines, resting = [], {}
    for gate, program in enumerate(programs, 1):
        threads, resting = program.simulation.program, {}

        def add(thread, index, step, gate=gate, program=program, resting=resting):
            if step.tag == GATE:
                step = replace(step, tag=gate)
            elif step.action == "Finalize" and gate < len(programs):
                step = Step("Barrier", SIDE)
            lines.append(" ".join(map(str, (*thread, *astuple(step)))))
            if index == program.simulation.positions[thread]:
                resting[thread] = len(lines)

        for rank in range(program.size):
            for index, step in enumerate(threads[rank, MAIN]):
                add((rank, MAIN), index, step)
                for number, its in enumerate(
                    threads[rank, HELPER] if step.action == "spawn" else []
                ):
                    add((rank, HELPER), number, its)
    return lines, resting


class Board:
    """The memory that a job of tests/programs/scripted.c shares with the test, and its gates."""

    def __init__(self, directory, gates, stack):
        file = stack.enter_context(open(directory / "board", "w+b"))
        file.truncate(mmap.PAGESIZE)
        self._words = memoryview(mmap.mmap(file.fileno(), 0)).cast("i")
        paths = [directory / f"gate.{number + 1}" for number in range(gates)]
        self._gates = [stack.enter_context(open(path, "w")) for path in paths]
        for gate in self._gates:
            fcntl.flock(gate, fcntl.LOCK_EX)

    @property
    def held_at(self):
        return self._words[0]

    def open_gate(self, number):
        self._words[1] = number
        fcntl.flock(self._gates[number - 1], fcntl.LOCK_UN)

    def pid(self, rank):
        return self._words[2 + 3 * rank]

    def line(self, thread):
        rank, role = thread
        return self._words[3 + 3 * rank + role]

    def lines(self, size):
        return self._words[2 : 2 + 3 * size].tolist()


class Trial:
    def __init__(self, job, board, programs, resting, timeout):
        self.job, self.board, self.programs, self.resting = job, board, programs, resting
        self.ends = programs[-1].simulation.ends
        self.deadline = time.monotonic() + timeout

    def _wait_until(self, condition, what):
        while not condition():
            lines = self.board.lines(self.job.size)
            assert time.monotonic() < self.deadline and (
                self.job.process.poll() is None or condition()
            ), f"{what} did not happen: at {lines}, not {self.resting}\n{self.job.output()}"
            time.sleep(0.002)

    def _rests_for_ever(self, rank):
        threads = [thread for thread in self.resting if thread[0] == rank]
        return not self.ends and all(self.board.line(t) == self.resting[t] for t in threads)

    def _has_deadlocked(self):
        return all(map(self._rests_for_ever, range(self.job.size)))

    def _let_ranks_go_on(self):
        """Where they stop while one is held up depends on the MPI. Any moment is fit for a look."""
        before = None
        while before != (before := self.board.lines(self.job.size)):
            time.sleep(0.003)

    def _look(self, result, interval=INTERVAL):
        words = ["why", *self.job.target, f"--interval={interval}", "--format=json"]
        diagnosis = result.last_diagnosis = diagnosis_in(mpiq(*words, status=None))
        if not all(map(self._rests_for_ever, expand(diagnosis["deadlocked"]))):
            result.false_proofs.append(diagnosis)
        if not all(map(self._rests_for_ever, expand(diagnosis["probable"]))):
            result.false_probables.append(diagnosis)
        return diagnosis

    @contextlib.contextmanager
    def _stopped(self, rank):
        pid = self.board.pid(rank)
        os.kill(pid, signal.SIGSTOP)
        self._wait_until(lambda: process_state(pid) == "T", "the stop")
        yield
        os.kill(pid, signal.SIGCONT)

    def _pass_gate(self, gate, result):
        self._wait_until(lambda: self.board.held_at >= gate or self._has_deadlocked(), "the hold")
        if self.board.held_at < gate:
            self.board.open_gate(gate)  # a reduction that cannot finish may yet call its function
            return
        self._let_ranks_go_on()
        if result.program.hold == "stop":
            with self._stopped(random.Random(result.program.seed).randrange(self.job.size)):
                self.board.open_gate(gate)
                self._let_ranks_go_on()
                result.while_held = _level(self._look(result))
        else:
            result.while_held = _level(self._look(result))
            self.board.open_gate(gate)

    def _judge_deadlock(self, result):
        """Transfers may go on after the last thread has reached its step. So mpiq is asked again
        for as long as it says that something moved, and never because of another answer."""
        self._wait_until(self._has_deadlocked, "the deadlock")
        self._let_ranks_go_on()
        for interval in INTERVAL, 5 * INTERVAL, 25 * INTERVAL:
            diagnosis = self._look(result, interval)
            if diagnosis["verdict"] != "running":
                break
        assert self._has_deadlocked(), "the job went further than its simulation"
        result.outcome = {"deadlock": "proved", "probable": "probable"}.get(
            _level(diagnosis), "missed"
        )
        named = expand(diagnosis["deadlocked"]) | expand(diagnosis["probable"])
        result.whole = len(named) == self.job.size
        result.has_cause = any(finding["cause"] for finding in diagnosis["findings"])

    def run(self):
        ranks = range(self.job.size)
        self._wait_until(lambda: all(map(self.board.pid, ranks)), "the start")
        self.job.pids()
        results = [Result(program) for program in self.programs]
        for gate, result in enumerate(results, 1):
            self._pass_gate(gate, result)
        if self.ends:
            # A job's orderly end can take a second, and there is nothing more to learn from it.
            finished = self.resting.items()
            self._wait_until(lambda: all(self.board.line(t) == n for t, n in finished), "the end")
        else:
            self._judge_deadlock(results[-1])
        return results


@functools.cache
def stripped_recorder(mpi):
    """Reading the recorder's debug information would be most of the cost of each look."""
    copy = Path(tempfile.mkdtemp(dir=SCRATCH)) / recorder_of(mpi).name
    subprocess.run(["objcopy", "--strip-debug", recorder_of(mpi), copy], check=True)
    return str(copy)


def run_batch(runtime, programs, timeout=60):
    """A Result for each program. An AssertionError says that the job did not do as simulated."""
    lines, resting = _script(programs)
    level = "multiple" if "threads" in programs[0].features else "single"
    env = dict(QUICK_START)
    if runtime.recorded:
        env["LD_PRELOAD"] = stripped_recorder(runtime.mpi)
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=SCRATCH)))
        (directory / "script").write_text("\n".join(lines))
        board = Board(directory, len(programs), stack)
        arguments = (programs[0].size, "scripted.c", directory, level)
        job = replace(runtime, recorded=False).start(*arguments, flags=FLAGS, env=env)
        stack.callback(shutil.rmtree, job.directory, ignore_errors=True)
        with job:
            return Trial(job, board, programs, resting, timeout).run()
