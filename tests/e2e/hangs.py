"""The programs of tests/programs/hangs, and the answers in their comments.

A program's first comment says what follows from its text, in these lines. A semicolon begins a
remark, and runtimes are named by their traits, as runtimes.py explains.

    ranks: 3
    build: -fopenmp                 the compiler's flags
    lacking on: openmpi             where it cannot run, or does not hang
    tested on: recorded             the only runtimes for which it gives an answer
    verdict: deadlock               or `waiting`, `stalled`, or `probable` if none can prove it
    verdict on ucx stock: probable  where it differs, besides the runtimes in UNPROVABLE
    assumes: polling                the kind of assumption that `probable` needs on every runtime
    finding: wrong-peer             the kind that names its mistake, or why there is no proof;
                                    "none" if no kind does
    finding on ucx stock: none      where the runtime does not keep the facts for that
    behind: 1                       the ranks that are merely stuck behind a deadlock, or "none";
                                    "none or 1" where that depends on the MPI
    waiting for: rank 2             with the verdict `waiting`
    rank 0: blocked in MPI_Send     for each rank; or "polling in MPI_Test", "outside MPI,
                                    sleeping" or "running"
    cause: ...                      the mistake, for the reader
"""

import re
import subprocess

from harness import PROGRAMS
from settled import ANYWHERE, ASLEEP

# Nothing shows that no message is on its way: ch4 counts nothing, and over a network only a pause
# of many seconds would.
UNPROVABLE = "ch4 stock, ucx tcp"


class Described:
    """A test program whose first comment has lines of the form `label: value`."""

    def __init__(self, path):
        self.source = path.relative_to(PROGRAMS)
        self.name = path.stem
        self.text = path.read_text()
        self.size = int(self.line("ranks"))
        self.flags = self.value("build").split()
        self.ranks = [self.line(f"rank {rank}") for rank in range(self.size)]

    def __str__(self):
        return self.name

    def line(self, label):
        found = re.search(rf"^\W+{label}: (.*)", self.text, re.M)
        return found[1] if found else ""

    def value(self, label):
        return self.line(label).split(";")[0]

    def calls_of(self, rank):
        """The functions that the rank may be blocked in; none if it is not blocked."""
        return re.findall(r"(?:blocked|may block) in (MPI_\w+)", self.ranks[rank])


class Hang(Described):
    def __init__(self, path):
        super().__init__(path)
        self.verdict = self.value("verdict")
        self.behind = self.value("behind").replace("none", "").split(" or ")
        self.waiting_for = self.value("waiting for").removeprefix("rank ")
        required = {
            "deadlock": ["finding", "behind"],
            "probable": ["finding", "behind", "assumes"],
            "stalled": ["finding"],
        }
        for label in required.get(self.verdict, ["waiting for"]):
            assert self.line(label), f"{path} needs a line with `{label}:`"

    def runs_on(self, runtime):
        if runtime.fits(self.value("lacking on")):
            return False
        if self.value("tested on") and not runtime.fits(self.value("tested on")):
            return False
        if "blocked in MPI_Finalize" in self.text and runtime.fits("libfabric"):
            return False
        if runtime.mpi.family == "sample":
            missing = r"MPI_(Win|File|Iallreduce|Init_thread)"
            return self.source.suffix == ".c" and not re.search(missing, self.text)
        if "MPI_Win" in self.text and not runtime.fits("recorded, ob1 shared-memory"):
            return False
        if self.source.suffix == ".py":
            return runtime.mpi.family == "openmpi" and not runtime.mpi.prefix
        return self.source.suffix == ".c" or not runtime.mpi.prefix

    def start(self, runtime, *flags):
        env = {"OMP_WAIT_POLICY": "passive"}
        # On a busy host, mpiq cannot always tell a loop that yields from one that also computes.
        yields = "polling" not in self.value("assumes")
        flags = [*flags, *self.flags]
        return runtime.start(self.size, self.source, flags=flags, env=env, yields=yields)

    def _exception_on(self, runtime, label):
        lines = re.findall(rf"^\W+{label} on (.*?): ([^;\n]*)", self.text, re.M)
        return next((value for runtimes, value in lines if runtime.fits(runtimes)), None)

    def answer_on(self, runtime):
        """The verdict, or "probable" for a probable deadlock."""
        unprovable = self.verdict == "deadlock" and runtime.fits(UNPROVABLE)
        return self._exception_on(runtime, "verdict") or (
            "probable" if unprovable else self.verdict
        )

    def findings_on(self, runtime):
        """The kinds that the findings must begin with."""
        usual = self.value("finding")
        return (self._exception_on(runtime, "finding") or usual).replace("none", "").split()

    def places(self):
        """Where the ranks come to rest, as `settle` takes it."""
        unblocked = {"outside": ASLEEP, "running": ANYWHERE, "polling": ANYWHERE}
        return [
            "|".join(self.calls_of(rank)) or unblocked[line.split()[0]]
            for rank, line in enumerate(self.ranks)
        ]


HANGS = {path.stem: Hang(path) for path in sorted((PROGRAMS / "hangs").glob("*.*"))}


def expand(ranks):
    runs = [[int(end) for end in run.split("-")] for run in ranks.split(",") if run]
    return {rank for run in runs for rank in range(run[0], run[-1] + 1)}


def dump_cores(job):
    pids = job.pids()
    subprocess.run(["gcore", "-o", job.directory / "core", *map(str, pids)], capture_output=True)
    return [job.directory / f"core.{pid}" for pid in pids]
