"""`mpiq objects` and `mpiq print` on aarch64, against what the programs themselves say."""

from pathlib import Path

import pytest
import test_objects
import test_print
from harness import Mpi
from runtimes import Runtime
from virtual_machine import EmulatedJob


@pytest.mark.parametrize(
    "family, recorded", [("openmpi", False), ("mpich", False), ("openmpi", True)]
)
def test_objects_are_as_the_mpi_describes_them(machine, family, recorded, tmp_path):
    runtime = Runtime(Mpi(family, family, (4,), Path(), Path()), recorded)
    row = next(row for row in test_objects.ROWS if runtime.fits(row.traits))
    program = machine.install(family, "objects.c", "-w")
    with EmulatedJob(machine, family, test_objects.RANKS, program, recorded) as job:
        machine.run(f"kill -STOP {' '.join(map(str, job.wait_for().pids()))}")
        job.directory = tmp_path
        for name in (f"answers.{rank}" for rank in range(job.size)):
            (tmp_path / name).write_text(machine.run(f"cat {name}").stdout)
        hung = test_objects.Hung.read(runtime, row, job)
    test_objects.test_capabilities_are_those_of_the_runtime(hung)
    kinds = hung.answers[0].keys() & row.claims.keys()
    assert len(kinds) >= 6
    for kind in kinds:
        test_objects.test_objects_are_as_the_mpi_describes_them(hung, kind)


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_values_are_those_that_the_program_prints(machine, optimisation):
    optimised = optimisation == "-O2"
    # GCC 12's DWARF puts this variable 96 bytes above the place where its code keeps it.
    misdescribed = ["*depth"] if optimised else []
    library = test_print.SOURCES / "library.c"
    program = machine.install("openmpi", "variables/solver.c", optimisation, library)
    with EmulatedJob(machine, "openmpi", 1, program) as job:
        test_print.blocked(job)
        found = test_print.check_claims(job, optimised, misdescribed=misdescribed)[0]
    assert (found["token"]["function"], found["step"]["function"]) == ("exchange", "solve")
