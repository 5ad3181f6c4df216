"""What debug information costs: `mpiq why` on a program with much of it, against its stripped copy.
Arguments name Python interpreters that have mpi4py for an Open MPI in their own prefix."""

import resource
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from harness import OPENMPIS, PROGRAMS, SCRATCH, Job, Mpi, mpiq
from settled import settle

RANKS = 4
UNITS = 1000

# Its functions are local, so that one object file can be linked many times.
FILLER = """
#include <map>
#include <mpi.h>
#include <string>
#include <vector>
__attribute__((used)) static int count(std::map<std::string, std::vector<int>> &table)
{
    MPI_Status status;
    MPI_Probe(0, 0, MPI_COMM_WORLD, &status);
    table["tags"].push_back(status.MPI_TAG);
    return table.size();
}
"""


def processor_seconds(job: Job) -> float:
    """The median over several runs, for mpiq and its worker."""
    runs = []
    for _ in range(7):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        mpiq("why", "--interval", 0.05, *job.target, status=None)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return statistics.median(runs)


def compare(title: str, mpi: Mpi, ranks: int, program: Path, *arguments: Path) -> None:
    # The copy lies beside the original, where an interpreter finds its libraries.
    stripped = program.with_name(f"{program.name}-stripped")
    subprocess.run(["strip", "-o", stripped, program], check=True)
    seconds = []
    try:
        for each in (program, stripped):
            with Job(mpi, ranks, each, *arguments) as job:
                settle(job, ["MPI_Wait|MPI_Recv|MPI_Barrier|MPI_Mprobe"] * ranks)
                seconds.append(processor_seconds(job))
    finally:
        stripped.unlink()
    print(
        f"{title}, {program.stat().st_size >> 20} MiB: {seconds[0]:.3f} s, stripped "
        f"{seconds[1]:.3f} s: {seconds[0] / seconds[1]:.2f}x (target: at most 2x)"
    )


def compare_large_program(mpi: Mpi, compiler: str) -> None:
    """The unit with `main` comes last, where it takes longest to reach."""
    directory = Path(SCRATCH)
    (directory / "filler.cc").write_text(FILLER)
    cxx = mpi.compiler.with_name(mpi.compiler.name.replace("mpicc", "mpicxx"))
    env = {**mpi.environment(), "OMPI_CC": compiler, "OMPI_CXX": compiler}
    commands: list[list[object]] = [
        [cxx, "-g", "-O2", "-DOMPI_SKIP_MPICXX", "-c", "filler.cc"],
        [mpi.compiler, "-g", "-O2", "-c", PROGRAMS / "stacks/ring.c"],
        [mpi.compiler, *["filler.o"] * UNITS, "ring.o", "-lstdc++", "-o", "large"],
    ]
    for command in commands:
        subprocess.run(list(map(str, command)), cwd=directory, env=env, check=True)
    compare(f"{UNITS} C++ units by {compiler}", mpi, RANKS, directory / "large")


def compare_python(python: Path) -> None:
    prefix = python.parents[1]
    mpi = Mpi("openmpi", "openmpi", (5,), prefix / "bin/mpicc", prefix / "bin/mpiexec", prefix)
    compare(python.name, mpi, 2, python, PROGRAMS / "stacks/calls.py")


if __name__ == "__main__":
    for name in filter(shutil.which, ("gcc", "clang")):
        compare_large_program(OPENMPIS[0], name)
    for argument in sys.argv[1:]:
        compare_python(Path(argument).resolve())
