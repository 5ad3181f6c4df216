"""The lines of Python scripts. MPIQ_TEST_PYTHONS names the prefixes of more interpreters."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    MPICHES,
    OPENMPIS,
    PRIVATE_NETWORK,
    PROGRAMS,
    Job,
    Mpi,
    mpiq,
    mpiq_json,
    wait_until,
)
from subjects import marked_line

PREFIXES = filter(None, os.environ.get("MPIQ_TEST_PYTHONS", "").split(":"))
PYTHONS = [Path(sys.executable), *(Path(prefix) / "bin/python3" for prefix in PREFIXES)]


def name_of(value):
    return value.parents[1].name if isinstance(value, Path) else str(value)


def python_frames(thread):
    frames = [frame for frame in thread["frames"] if frame.get("python") and frame.get("user")]
    return [(frame["function"].split(".")[-1], frame["location"]) for frame in frames]


@pytest.mark.parametrize("python", PYTHONS, ids=name_of)
@pytest.mark.parametrize("mpi", [mpi for mpi in MPICHES if not mpi.prefix], ids=str)
def test_each_release_gives_every_thread_its_lines(mpi, python):
    script = PROGRAMS / "libraries/without-mpi4py.py"
    with Job(mpi, 1, python, script, "libmpich.so.12") as job:

        def blocked():
            result = mpiq("stacks", *job.target, "--format=json", status=None)
            threads = json.loads(result.stdout)["ranks"][0].get("threads") if result.stdout else []
            calls = [thread.get("mpi_call", {}).get("name") for thread in threads or []]
            return calls.count("MPI_Probe") == 2

        wait_until(blocked, "both threads to block", timeout=60)
        threads = mpiq_json("stacks", *job.target)["ranks"][0]["threads"]
        text = mpiq("why", "--interval", 0.05, *job.target, status=None).stdout
    inner, outer, top = (
        marked_line(script, f"# {mark}") for mark in ("blocks", "constructs", "from")
    )
    frames = [("__init__", inner), ("échange", outer)]
    found = [python_frames(thread) for thread in threads if "mpi_call" in thread]
    assert found == [[*frames, ("<module>", top)], frames]
    assert f"  rank 0  {inner}  MPI_Probe" in text and "mpi.MPI_Probe(0, tag, WORLD" in text


def has_mpi4py(python):
    return subprocess.run([python, "-c", "import mpi4py"], capture_output=True).returncode == 0


def mpi_of(python):
    """A prefix with mpi4py has the Open MPI that it was built for."""
    if python == PYTHONS[0]:
        return [mpi for mpi in OPENMPIS if not mpi.prefix]
    prefix = python.parents[1]
    own = Mpi("openmpi-5", "openmpi", (5,), prefix / "bin/mpicc", prefix / "bin/mpiexec", prefix)
    return [own] if PRIVATE_NETWORK else []


WITH_MPI4PY = [(mpi, python) for python in PYTHONS if has_mpi4py(python) for mpi in mpi_of(python)]


@pytest.mark.parametrize("moment", ["import", "exit"])
@pytest.mark.parametrize(("mpi", "python"), WITH_MPI4PY, ids=name_of)
def test_script_comes_first_before_init_and_at_exit(mpi, python, moment):
    script = PROGRAMS / "libraries/life.py"
    if moment == "import":
        waiting = marked_line(script, "# before"), "MPI_Init_thread"
        own = {"function": "<module>", "location": marked_line(script, "__import__"), "through": ""}
    else:
        waiting = marked_line(script, "# after"), "MPI_Finalize"
        own = {"function": "<end of script>", "location": None, "through": ""}
    with Job(mpi, 2, "sh", "-c", '"$@"; true', "wrapper", python, script, moment) as job:

        def arrived():
            saved = mpiq("snapshot", "-o-", "--interval", 0.05, *job.target, status=None).stdout
            return (
                f'"{waiting[1]}"' in saved and 'wait","location":"threading.py' in saved and saved
            )

        saved = wait_until(arrived, "the ranks to wait", timeout=60)
    diagnosis = mpiq_json("why", "--snapshot=-", input=saved)
    assert (diagnosis["verdict"], diagnosis["waiting_for"]) == ("waiting", "0")
    assert diagnosis["ranks"][1]["calls"][0]["caller"] == own
    rows = mpiq("why", "--snapshot=-", input=saved, status=None).stdout.split("\n\n")[1]
    first, second = (row.split("  ") for row in rows.splitlines() if row.startswith("  rank"))
    assert waiting[0] in first and (own["location"] or own["function"]) in second
