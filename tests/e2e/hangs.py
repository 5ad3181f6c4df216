"""The programs of tests/programs/hangs, the answers in their comments, and ways to run them."""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass

from harness import BUILD, MPIS, OPENMPIS, PROGRAMS, SAMPLE, Job, Mpi, build, mpiq


@dataclass(frozen=True)
class Runtime:
    mpi: Mpi
    recorded: bool = False
    ucx: bool = False

    def __str__(self):
        return f"{self.mpi}{'-ucx' * self.ucx}{'-recorded' * self.recorded}"

    def start(self, ranks, source, *arguments, flags=(), options=()):
        """`flags` are the compiler's, and `options` the launcher's."""
        if str(source).endswith(".py"):
            program = [sys.executable, PROGRAMS / source]
        else:
            program = [build(self.mpi, source, *flags)]
        env = {}
        if self.recorded:
            env["LD_PRELOAD"] = str(BUILD / f"lib/mpiq/libmpiq_record_{self.mpi.family}.so")
        return Job(self.mpi, ranks, *options, *program, *arguments, env=env, ucx=self.ucx)


STOCK = [Runtime(mpi) for mpi in OPENMPIS]
RECORDED = [
    Runtime(mpi, recorded=True, ucx=mpi.family == "openmpi" and mpi.version >= (5,))
    for mpi in MPIS
    if (BUILD / f"lib/mpiq/libmpiq_record_{mpi.family}.so").exists()
]
ON_SAMPLE = Runtime(SAMPLE)
# One runtime for each kind of evidence: queues, queues and calls, calls.
EACH_EVIDENCE = [*STOCK[:1], ON_SAMPLE, *[r for r in RECORDED if r.mpi.family == "mpich"][:1]]


class Hang:
    def __init__(self, path):
        self.source = path.relative_to(PROGRAMS)
        self.name = path.stem
        self.text = path.read_text()
        self.size = int(re.search(r"ranks: (\d+)", self.text)[1])
        self.verdict = re.search(r"verdict: (\w+)", self.text)[1]
        self.waiting_for = "".join(re.findall(r"waiting for: rank (\d+)", self.text))
        self.ranks = re.findall(r"^\W+rank \d+: (.*)", self.text, re.M)

    def __str__(self):
        return self.name

    def runs_on(self, runtime):
        if runtime.mpi.family == "sample":
            missing = r"MPI_(Win|File|Iallreduce|Init_thread)"
            return self.source.suffix == ".c" and not re.search(missing, self.text)
        if self.source.suffix == ".py":
            return runtime.mpi.family == "openmpi" and not runtime.mpi.prefix
        return self.source.suffix == ".c" or not runtime.mpi.prefix

    def calls_of(self, rank):
        """The functions that the rank may be blocked in; none if it is not blocked."""
        return re.findall(r"(?:blocked|may block) in (MPI_\w+)", self.ranks[rank])

    def has_come_to_rest(self, diagnosis):
        for rank, found in enumerate(diagnosis["ranks"]):
            names = [call["name"] for call in found["calls"] or []]
            if self.calls_of(rank) and not (len(names) == 1 and names[0] in self.calls_of(rank)):
                return False
            if self.ranks[rank].startswith("outside MPI") and found["state"] != "active":
                return False
        return len(diagnosis["ranks"]) == self.size


HANGS = {path.stem: Hang(path) for path in sorted((PROGRAMS / "hangs").glob("*.*"))}


def expand(ranks):
    runs = [[int(end) for end in run.split("-")] for run in ranks.split(",") if run]
    return {rank for run in runs for rank in range(run[0], run[-1] + 1)}


def why(*target, interval=0.05):
    """The diagnosis, or None if the job cannot be read yet."""
    looks = ["--interval", interval] if target[0] in ("--launcher", "--pid") else []
    result = mpiq("why", *target, *looks, "--format", "json", status=None)
    if result.returncode == 1:
        return None
    diagnosis = json.loads(result.stdout)
    assert result.returncode in ((3,) if diagnosis["verdict"] == "deadlock" else (0, 4))
    return diagnosis


def why_once(job, condition, may_deadlock=True, timeout=60):
    """Asks until the diagnosis meets the condition. A healthy job is never called deadlocked."""
    deadline = time.monotonic() + timeout
    while True:
        diagnosis = why(*job.target)
        assert may_deadlock or not diagnosis or diagnosis["verdict"] != "deadlock", diagnosis
        if diagnosis and condition(diagnosis):
            return diagnosis
        if time.monotonic() > deadline or job.process.poll() is not None:
            raise AssertionError(job.output() + mpiq("why", *job.target, status=None).stdout)


def verdicts_on_healthy_job(runtime, tries, ranks=4):
    with runtime.start(ranks, "healthy.c") as job:
        job.wait_for()
        return Counter(why(*job.target)["verdict"] for _ in range(tries))


def dump_cores(job):
    pids = job.pids()
    subprocess.run(["gcore", "-o", job.directory / "core", *map(str, pids)], capture_output=True)
    return [job.directory / f"core.{pid}" for pid in pids]
