"""Real programs under `mpiq run`: unchanged results, no alarm, and what the recorder and the
watcher cost.

Needs Debian's hpcc, lammps, scalapack-mpi-test and linux-perf.
Usage: real_programs.py [scalapack] [hpcc] [lammps] [pairs]
"""

import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
import scalapack
from harness import MPIQ, OPENMPIS, SCRATCH, Job

WATCHED = (MPIQ, "run", "--")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
# Its checks that use no random seed and no timing.
HPCC_RESULTS = r"(?m)^(?:Success|HPL_[RXAB]norm.|MPIRandomAccess\w*_Errors|PTRANS_residual)=.*"
LAMMPS_PAIRS = 15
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
run 2500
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


def profile(name: str, program: Callable[[Sequence[object]], object]) -> None:
    """Wall times vary by more than the target, so also count where the processor's time goes."""
    samples = Path(tempfile.mkdtemp(dir=SCRATCH)) / "perf.data"
    program(
        ("perf", "record", "--quiet", "--no-buildid", "-e", "cpu-clock", "-o", samples, *WATCHED)
    )
    script = ["perf", "script", "-i", str(samples), "-F", "comm,ip,dso"]
    lines = subprocess.check_output(script, text=True).splitlines()
    watcher = sum(line.split()[0] == "mpiq" for line in lines) / len(lines)
    recorder = sum("libmpiq_record" in line for line in lines) / len(lines)
    print(
        f"{name}: of {len(lines)} samples, {recorder:.2%} in the recorder and {watcher:.2%} in "
        "mpiq run (target 2%)",
        flush=True,
    )


def check_scalapack() -> None:
    for mpi in scalapack.DIRECTORIES:
        for test in scalapack.INPUTS:
            plain = scalapack.results(mpi, test)
            assert any("PASSED" in line for line in plain), plain
            report_same(f"ScaLAPACK {test} on {mpi}", plain, scalapack.results(mpi, test, WATCHED))


def main() -> None:
    chosen = sys.argv[1:] or ["scalapack", "hpcc", "lammps", "pairs"]
    if "scalapack" in chosen:
        check_scalapack()
    if "hpcc" in chosen:
        report_same(f"hpcc on {OPENMPIS[0]}", hpcc(()), hpcc(WATCHED))
        profile("hpcc", hpcc)
    if "lammps" in chosen:
        profile("LAMMPS", lammps)
    if "pairs" in chosen:
        measure_lammps(LAMMPS_PAIRS)


if __name__ == "__main__":
    main()
