"""Real programs under `mpiq run`: unchanged results, no alarm, and what the recorder and the watcher
cost. Also how soon a deadlock ends a job.

Needs Debian's hpcc, lammps and scalapack-mpi-test. Usage: real_programs.py [PAIRS]
"""

import re
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
import scalapack
from harness import MPIQ, MPIS, OPENMPIS, SAMPLE, SCRATCH, Job, build

WATCHED = (MPIQ, "run", "--")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
# Its checks that use no random seed and no timing.
HPCC_RESULTS = r"(?m)^(?:Success|HPL_[RXAB]norm.|MPIRandomAccess\w*_Errors|PTRANS_residual)=.*"
LAMMPS_INPUT = """
units lj
lattice fcc 0.8442
region box block 0 10 0 10 0 10
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 1
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
thermo 500
run 3000
"""


def run_on_open_mpi(directory: Path, before: Sequence[object], *program: str) -> str:
    with Job(OPENMPIS[0], 2, "-wdir", directory, *program, before=before) as job:
        status = job.process.wait(900)
        output: str = job.output()
    assert status == 0 and "mpiq" not in output, output
    return output


def hpcc(before: Sequence[object]) -> list[str]:
    directory = Path(tempfile.mkdtemp(dir=SCRATCH))
    (directory / "hpccinf.txt").write_text(re.sub(r"2( +Ps)", r"1\1", HPCC_INPUT.read_text()))
    run_on_open_mpi(directory, before, "hpcc")
    results = re.findall(HPCC_RESULTS, (directory / "hpccoutf.txt").read_text())
    assert "Success=1" in results, results
    return results


def lammps(before: Sequence[object]) -> tuple[list[str], float]:
    """The thermodynamic table, and the seconds of the main loop."""
    directory = Path(tempfile.mkdtemp(dir=SCRATCH))
    (directory / "in.melt").write_text(LAMMPS_INPUT)
    output = run_on_open_mpi(directory, before, "lmp", "-in", "in.melt", "-log", "none")
    found = re.search(r"Step(.*)Loop time of (\S+)", output, re.S)
    assert found, output
    return found[1].splitlines(), float(found[2])


def report_same(name: str, plain: list[str], watched: list[str]) -> None:
    assert plain == watched, [pair for pair in zip(plain, watched) if pair[0] != pair[1]]
    print(f"{name}: the same {len(plain)} lines of results, and no alarm", flush=True)


def measure_lammps(pairs: int) -> None:
    ratios = []
    for pair in range(pairs):
        order = [(), WATCHED] if pair % 2 else [WATCHED, ()]
        runs = {bool(before): lammps(before) for before in order}
        assert runs[True][0] == runs[False][0]
        ratios.append(runs[True][1] / runs[False][1] - 1)
    report_same(f"LAMMPS on {OPENMPIS[0]}", runs[False][0], runs[True][0])
    print(
        f"LAMMPS overhead: {statistics.median(ratios):+.1%} (target 2%), the median of {pairs} "
        f"pairs from {min(ratios):+.1%} to {max(ratios):+.1%}; {runs[False][1]:.1f} s without mpiq"
    )


def measure_reaction() -> None:
    for mpi in (SAMPLE, *MPIS):
        with Job(mpi, 3, build(mpi, "known-queues.c"), before=WATCHED) as job:
            job.wait_for()
            start = time.monotonic()
            job.wait_for("DEADLOCK", count=1)
            reported = time.monotonic() - start
            assert job.process.wait(60) == 3
            ended = time.monotonic() - start
        print(f"deadlock on {mpi}: reported in {reported:.1f} s, over in {ended:.1f} s (target 5)")


def main() -> None:
    measure_reaction()
    for mpi in scalapack.DIRECTORIES:
        for test in scalapack.INPUTS:
            plain = scalapack.results(mpi, test)
            assert any("PASSED" in line for line in plain), plain
            report_same(f"ScaLAPACK {test} on {mpi}", plain, scalapack.results(mpi, test, WATCHED))
    report_same(f"hpcc on {OPENMPIS[0]}", hpcc(()), hpcc(WATCHED))
    measure_lammps(int(sys.argv[1]) if len(sys.argv) > 1 else 9)


if __name__ == "__main__":
    main()
