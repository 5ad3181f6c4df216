"""What other systems bring: Open MPI 6, DWARF in zstd, an old libdwarf, and aarch64's records."""

import contextlib
import os
import subprocess

import pytest
from hangs import HANGS
from harness import PROGRAMS, SOURCE, mpiq, mpiq_json, process_state, wait_until
from settled import causes_in, why
from test_why_hangs import check_ranks


@contextlib.contextmanager
def on_openmpi_6(directory, *flags):
    """Gives the pid of a rank that is blocked in a stand-in."""
    common = ["gcc", "-g", PROGRAMS / "openmpi-6.c", "-L.", f"-Wl,-rpath,{directory}"]
    for words in (
        "-DCORE -shared -fPIC -o libopen_mpi.so.0 -Wl,-soname,libopen_mpi.so.0",
        "-DENTRIES -shared -fPIC -o libmpi.so.0 -l:libopen_mpi.so.0",
        f"{' '.join(flags)} -o program -l:libmpi.so.0 -l:libopen_mpi.so.0",
    ):
        subprocess.run([*common, *words.split()], cwd=directory, check=True)
    environment = {**os.environ, "OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "1"}
    with subprocess.Popen(directory / "program", stdout=subprocess.PIPE, env=environment) as rank:
        try:
            assert rank.stdout.readline() == b"ready\n"
            wait_until(lambda: process_state(rank.pid) == "S", "the rank to block")
            yield rank.pid
        finally:
            rank.kill()


def test_openmpi_6_has_stacks_and_its_queues_are_refused_by_name(tmp_path):
    with on_openmpi_6(tmp_path) as pid:
        (record,) = mpiq_json("stacks", "--pid", pid, status=None)["ranks"]
        queues = mpiq("queues", "--pid", pid, status=None)
    (thread,) = record["threads"]
    assert "in_callback" not in thread  # as it would be, if libopen_mpi were the program's
    assert thread["mpi_call"]["name"] == "MPI_Recv"
    assert thread["mpi_call"]["location"].startswith("openmpi-6.c:")
    said = " ".join((queues.stdout + queues.stderr).split())
    assert queues.returncode != 0
    assert "not those of Open MPI 6" in said and "mpiq run" in said


def test_dwarf_in_zstd_gives_lines_or_says_why_not(tmp_path):
    """That depends on the libelf that mpiq is built with."""
    with on_openmpi_6(tmp_path, "-Wl,--compress-debug-sections=zstd") as pid:
        result = mpiq("stacks", "--pid", pid, status=None)
    said = result.stdout + result.stderr
    assert ("openmpi-6.c:" in said) != ("compressed with zstd" in said), said


@pytest.mark.parametrize("name", ["allreduce-versus-bcast", "sendrecv-tags-crossed"])
def test_snapshot_from_aarch64_gets_its_diagnosis(name):
    """One is of Open MPI, and one of MPICH. tests/aarch64 makes them."""
    hang = HANGS[name]
    diagnosis = why("--snapshot", SOURCE / f"tests/fixtures/aarch64-{name}.jsonl")
    assert diagnosis["verdict"] == "deadlock"
    assert causes_in(diagnosis)[0] == hang.value("finding")
    check_ranks(hang, diagnosis)


@pytest.mark.same_in_every_build
def test_configure_names_the_functions_that_an_old_libdwarf_lacks(tmp_path):
    old = "int dwarf_get_ranges_b(void) { return 0; }"
    subprocess.run("gcc -c -xc - -o old.o".split(), input=old.encode(), cwd=tmp_path, check=True)
    (tmp_path / "source").mkdir()
    # configure refuses to run beside a source tree that is itself configured.
    for entry in SOURCE.iterdir():
        if entry.name != "config.status":
            (tmp_path / "source" / entry.name).symlink_to(entry)
    command = ["source/configure", "DWARF_CFLAGS=-I.", f"DWARF_LIBS={tmp_path}/old.o"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "lacks: dwarf_dealloc_attribute dwarf_dealloc_die" in result.stderr
    assert "dwarf_get_ranges_b" not in result.stderr
