"""The programs of tests/programs/hangs, the answers in their comments, and ways to run them.

A program's first comment says what follows from its text, in these lines:

    ranks: 3
    verdict: deadlock
    finding: wrong-peer             the kind that names its mistake, or why there is no proof
    listed after: peer-finalized    a known shortcoming: kinds that mpiq puts before the true one
    behind: 1                       the ranks that are merely stuck behind a deadlock, or "none";
                                    "none or 1" where that depends on the MPI
    waiting for: rank 2             with the verdict `waiting`
    rank 0: blocked in MPI_Send     for each rank; or "outside MPI, sleeping", or "running"
    cause: ...                      the mistake, for the reader
"""

import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass

from harness import BUILD, MPIS, OPENMPIS, PROGRAMS, SAMPLE, Job, Mpi, build
from settled import ANYWHERE, ASLEEP, why


@dataclass(frozen=True)
class Runtime:
    mpi: Mpi
    recorded: bool = False
    ucx: bool = False

    def __str__(self):
        return f"{self.mpi}{'-ucx' * self.ucx}{'-recorded' * self.recorded}"

    def start(self, ranks, source, *arguments, flags=(), options=(), busy=False):
        """`flags` are the compiler's, and `options` the launcher's."""
        if str(source).endswith(".py"):
            program = [sys.executable, PROGRAMS / source]
        else:
            program = [build(self.mpi, source, *flags)]
        env = {}
        if self.recorded:
            env["LD_PRELOAD"] = str(BUILD / f"lib/mpiq/libmpiq_record_{self.mpi.family}.so")
        words = [*options, *program, *arguments]
        return Job(self.mpi, ranks, *words, env=env, ucx=self.ucx, busy=busy)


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
        self.size = int(self._line("ranks"))
        self.verdict = self._line("verdict")
        self.findings = [*self._line("listed after").split(), *self._line("finding").split()]
        self.behind = self._line("behind").split(";")[0].replace("none", "").split(" or ")
        self.waiting_for = self._line("waiting for").removeprefix("rank ")
        self.ranks = [self._line(f"rank {rank}") for rank in range(self.size)]
        required = {"deadlock": ["finding", "behind"], "stalled": ["finding"]}
        for label in required.get(self.verdict, ["waiting for"]):
            assert self._line(label), f"{path} needs a line with `{label}:`"

    def _line(self, label):
        found = re.search(rf"^\W+{label}: (.*)", self.text, re.M)
        return found[1] if found else ""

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

    def places(self):
        """Where the ranks come to rest, as `settle` takes it."""
        unblocked = {"outside": ASLEEP, "running": ANYWHERE}
        return [
            "|".join(self.calls_of(rank)) or unblocked[line.split()[0]]
            for rank, line in enumerate(self.ranks)
        ]


HANGS = {path.stem: Hang(path) for path in sorted((PROGRAMS / "hangs").glob("*.*"))}


def expand(ranks):
    runs = [[int(end) for end in run.split("-")] for run in ranks.split(",") if run]
    return {rank for run in runs for rank in range(run[0], run[-1] + 1)}


def verdicts_on_healthy_job(runtime, tries, ranks=4, interval=0.05):
    with runtime.start(ranks, "healthy.c", busy=True) as job:
        job.wait_for()
        return Counter(why(*job.target, interval=interval)["verdict"] for _ in range(tries))


def dump_cores(job):
    pids = job.pids()
    subprocess.run(["gcore", "-o", job.directory / "core", *map(str, pids)], capture_output=True)
    return [job.directory / f"core.{pid}" for pid in pids]
