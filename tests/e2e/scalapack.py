"""Runs Debian's ScaLAPACK test programs on two ranks, with their packaged inputs."""

import re
import tempfile
from pathlib import Path

from harness import MPIS, SCRATCH, Job

INPUTS = {
    "xdlu": "LU",
    "xdllt": "LLT",
    "xdqr": "QR",
    "xdinv": "INV",
    "xdbrd": "BRD",
    "xdhrd": "HRD",
    "xdtrd": "TRD",
    "xdls": "LS",
    "xzlu": "LU",
    "xddblu": "BLU",
    "xdgblu": "BLU",
    "xdpbllt": "BLLT",
}
DIRECTORIES = {
    mpi: directory
    for mpi in MPIS
    for directory in Path("/usr/lib").glob(f"*/scalapack/{mpi.family}-tests")
    if not mpi.prefix
}


def _with_two_rank_grids(text):
    text = re.sub(r"(?im)^.*number of process(or)? grids.*$", "2", text)
    text = re.sub(r"(?im)^.*values of P\b.*$", "1 2", text)
    return re.sub(r"(?im)^.*values of Q\b.*$", "2 1", text)


def results(mpi, test, before=()):
    """What a test program prints, without its times and speeds. It must end with status 0."""
    inputs = Path(tempfile.mkdtemp(dir=SCRATCH))
    name = INPUTS[test] + ".dat"
    (inputs / name).write_text(_with_two_rank_grids((DIRECTORIES[mpi] / name).read_text()))
    with Job(mpi, 2, "-wdir", inputs, DIRECTORIES[mpi] / test, before=before) as job:
        assert job.process.wait(600) == 0, job.output()
        # PDLACON compares a variable that it has not set, so this note depends on stale stack data.
        lines = [line for line in job.output().splitlines() if "IEEE_DENORMAL" not in line]
    return [re.sub(r"(\s*(\d+\.\d+|\*+))+", " ", x) if x.startswith("WALL") else x for x in lines]
