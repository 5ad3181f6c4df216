"""The user's own line behind libraries and wrappers, its text, and where the ranks run."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from harness import MPICHES, MPIS, OPENMPIS, PROGRAMS, SAMPLE, Job, build, mpiq
from runtimes import Runtime
from settled import settle, why
from subjects import marked_line

SOURCES = PROGRAMS / "libraries"
SYSTEM_OPENMPI = [mpi for mpi in OPENMPIS if not mpi.prefix]


def save(job, places, path):
    settle(job, places)
    mpiq("snapshot", "-o", path, "--interval", 0.05, *job.target)
    return path


def text_of(snapshot, *options):
    return mpiq("why", "--snapshot", snapshot, *options, status=None).stdout


def callers_in(snapshot):
    return [rank["calls"][0]["caller"] for rank in why("--snapshot", snapshot)["ranks"]]


def caller(source, marker, through, function="main"):
    location = marked_line(SOURCES / source, marker)
    return {"function": function, "location": location, "through": through}


def flags_of(package):
    found = subprocess.run(["pkg-config", "--cflags", "--libs", package], capture_output=True)
    if found.returncode:
        pytest.skip(f"needs {package}")
    return ["-Wl,--no-as-needed", *found.stdout.decode().split()]


# ---- Real libraries ----


@pytest.mark.parametrize("mpi", SYSTEM_OPENMPI, ids=str)
def test_petsc_shows_the_users_line_and_what_it_called(mpi, tmp_path):
    with Job(mpi, 3, build(mpi, "libraries/petsc.c", *flags_of("PETSc"))) as job:
        saved = save(job, ["MPI_Allreduce", "MPI_Barrier", "MPI_Barrier"], tmp_path / "saved")
        pids = job.pids()
    norm, barrier = (caller("petsc.c", name, name) for name in ("VecNorm", "PetscBarrier"))
    assert callers_in(saved) == [norm, barrier, barrier]
    host, text = socket.gethostname(), text_of(saved)
    ranks = why("--snapshot", saved)["ranks"]
    assert [(rank["host"], rank["pid"]) for rank in ranks] == [(host, pid) for pid in pids]
    assert f"  rank 0     {norm['location']}  VecNorm > MPI_Allreduce on communicator " in text
    assert f"  ranks 1-2  {barrier['location']}  PetscBarrier > MPI_Barrier on " in text
    assert " (same ranks as MPI_COMM_WORLD)" in text
    assert "The ranks part ways in main:" in text
    assert f"{norm['location']}  in main  PetscCall(VecNorm(vector, NORM_2, &norm));\n" in text
    for report in (text, text_of(saved, "--format=html")):
        assert f"rank 0 (pid {pids[0]} on {host})" in report


@pytest.mark.parametrize("mpi", SYSTEM_OPENMPI, ids=str)
def test_hdf5_shows_its_public_function(mpi, tmp_path):
    with Job(mpi, 2, build(mpi, "libraries/hdf5.c", "-O2", *flags_of("hdf5-openmpi"))) as job:
        saved = save(job, ["MPI_Barrier|MPI_Allreduce", "MPI_Bcast"], tmp_path / "saved")
    expected = [caller("hdf5.c", "H5Fflush", "H5Fflush"), caller("hdf5.c", "MPI_Bcast", "")]
    assert callers_in(saved) == expected


@pytest.mark.skipif(not Path("/usr/include/boost/mpi").exists(), reason="needs Boost.MPI")
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O0 -g0"])
@pytest.mark.parametrize("mpi", SYSTEM_OPENMPI, ids=str)
def test_boosts_templates_are_not_the_users_code(mpi, flags, tmp_path):
    program = build(mpi, "libraries/boost.cc", *flags.split(), "-Wl,--no-as-needed", "-lboost_mpi")
    with Job(mpi, 2, program) as job:
        saved = save(job, ["MPI_Recv", "MPI_Allreduce"], tmp_path / "saved")
    text = text_of(saved)
    for found, name in zip(callers_in(saved), ("recv", "all_reduce"), strict=True):
        line = None if "-g0" in flags else marked_line(SOURCES / "boost.cc", f"{name}(")
        assert (found["function"], found["location"]) == ("main", line)
        assert name in found["through"]
        assert re.search(rf"{line or 'main'} +boost::mpi::(communicator::)?{name} > MPI_", text)
    assert ".hpp" not in text


# ---- A library that mpiq does not know ----


# The library's directory, files that mark a directory, how it is built, and whose code it is. The
# program is work/app/exchange-user.c.
LAYOUTS = {
    "beside the program": ("work/app", [], "-g", "user"),
    "beside it, as a shared library": ("work/app", [], "-g -shared", "user"),
    "in the same repository": ("work/lib/halo", ["work/.git"], "-g -shared", "user"),
    "in the same build": ("work/halo", ["work/CMakeLists.txt"], "-g -shared", "user"),
    "without -g": ("work/app", [], "-g0", "library"),
    "copied into the project": ("work/app/halo", ["work/app/halo/LICENSE"], "-g", "library"),
    "in another repository": ("work/halo/src", ["work/halo/.git"], "-g", "library"),
    "built elsewhere": ("other/halo", [], "-g -shared", "library"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_library_is_known_by_where_and_how_it_was_built(layout, tmp_path):
    directory, markers, flags, owner = LAYOUTS[layout]
    app, library = tmp_path / "work/app", tmp_path / directory
    for place, source in ((app, "exchange-user.c"), (library, "exchange.c")):
        place.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCES / source, place)
    for marker in markers:
        (tmp_path / marker).touch()

    def compile_in(place, *words):
        command = [MPIS[0].compiler, f"-I{SOURCES}", *words]
        subprocess.run(command, cwd=place, env=MPIS[0].environment(), check=True)

    built = library / ("libhalo.so" if "-shared" in flags else "halo.o")
    only_compile = ["-c"] * ("-shared" not in flags)
    compile_in(library, *flags.split(), *only_compile, "-fPIC", "exchange.c", "-o", built)
    compile_in(app, "-g", "exchange-user.c", built, "-o", "program")
    with Job(MPIS[0], 1, app / "program") as job:
        saved = save(job, ["MPI_Recv"], tmp_path / "saved")
    if owner == "user":
        assert callers_in(saved) == [caller("exchange.c", "MPI_Recv", "", "exchange_wait")]
        (call,) = why("--snapshot", saved)["ranks"][0]["calls"]
        outer = marked_line(SOURCES / "exchange-user.c", "exchange_wait")
        assert call["outer_callers"] == [{"function": "main", "location": outer}]
    else:
        assert callers_in(saved) == [caller("exchange-user.c", "exchange_wait", "exchange_wait")]


# ---- Wrappers inside the program ----


def wrapped_job(tmp_path, runtime, *flags):
    with runtime.start(4, "libraries/wrapped.c", flags=flags) as job:
        return save(job, ["MPI_Allreduce"] * 4, tmp_path / "saved")


@pytest.fixture(scope="module")
def wrapped(tmp_path_factory):
    return wrapped_job(tmp_path_factory.mktemp("wrapped"), Runtime(SAMPLE))


def at(marker):
    return marked_line(SOURCES / "wrapped.c", marker)


def test_report_names_the_frame_at_which_the_ranks_part_ways(wrapped):
    lines = [line.split(None) for line in text_of(wrapped).split("\n\n")[3].splitlines()]
    call = "in sum MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT,"
    expected = [
        "The ranks part ways in main (outermost call first):",
        f"ranks 0-1,3 {at('sum(grid)')} in main sum(grid);",
        f"{at('MPI_Allreduce')} {call}",
        f"rank 2 {at('write_log(copy)')} in main write_log(copy);",
        f"{at('in the log')} in write_log sum(comm); /* in the log */",
        f"{at('MPI_Allreduce')} {call}",
    ]
    for line, start in zip(lines, expected, strict=True):
        assert " ".join(line).startswith(start)


def test_equal_rows_fold_in_rank_order_and_communicators_are_described(wrapped):
    first, second = text_of(wrapped).split("\n\n")[1].splitlines()
    assert first.startswith("  ranks 0-1,3  ") and "(Cartesian 2 x 2" in first
    assert second.startswith("  rank 2  ") and "(same ranks as MPI_COMM_WORLD" in second


def test_stacks_run_outermost_first_in_the_page(wrapped):
    stack = f"main  {at('write_log(copy)')}\nwrite_log  {at('in the log')}\n"
    assert f"{stack}sum  {at('MPI_Allreduce')}\nMPI_Allreduce\n" in text_of(
        wrapped, "--format=html"
    )


def test_without_lines_functions_are_named(tmp_path):
    saved = wrapped_job(tmp_path, Runtime(MPIS[0]), "-g0")
    assert callers_in(saved) == [{"function": "sum", "location": None, "through": ""}] * 4
    text = text_of(saved)
    assert re.search(r"\n  rank 2 +sum  MPI_Allreduce on ", text)
    assert re.search(r"part ways in main.*\n.* in main +calls sum\n", text)
    assert re.search(r"\n  rank 2 +in main +calls write_log\n", text)


def test_json_is_one_line(wrapped):
    assert text_of(wrapped, "--format=json").count("\n") == 1


# ---- The text of a line, from a path that a snapshot gives ----


def report_with_source(wrapped, path, *options, built=2**40):
    """The report if `main` were at line 2 of this file."""
    records = list(map(json.loads, wrapped.read_text().splitlines()))
    for frame in (frame for record in records for frame in record["threads"][0]["frames"]):
        if frame["function"] == "main":
            frame.update(source=str(path), location=f"{path.name}:2", built=built)
    lines = "".join(json.dumps(record) + "\n" for record in records)
    return mpiq("why", "--snapshot=-", *options, input=lines, status=3).stdout


def test_source_text_stays_text_and_is_cut_to_the_screen(wrapped, tmp_path):
    source = tmp_path / "odd.F90"
    source.write_bytes(b"first\r\n\t <b>\x1b[2J\xff\x00 \t" + "é".encode() * 9000 + b"\r\n")
    text = report_with_source(wrapped, source)
    line = next(line for line in text.splitlines() if "<b>" in line)
    assert "  <b>\\x1b[2J\\xff ééé" in line and line.endswith("é...") and len(line) == 100
    assert "&#60;b&#62;\\x1b[2J" in report_with_source(wrapped, source, "--format=html")


def test_only_source_files_are_quoted(wrapped, tmp_path):
    for name in ("notes", "notes.c"):
        (tmp_path / name).write_text("first\nprivate\n")
    (tmp_path / "script").write_text("#!/usr/bin/env python3\nprivate\n")
    (tmp_path / "link.c").symlink_to(tmp_path / "notes")
    os.mkfifo(tmp_path / "pipe.c")
    (tmp_path / "folder.c").mkdir()
    names = ["notes", "notes.c", "script", "link.c", "pipe.c", "folder.c", "missing.c"]
    quoted = [name for name in names if "private" in report_with_source(wrapped, tmp_path / name)]
    assert quoted == ["notes.c", "script"]


def test_a_file_that_is_newer_than_the_code_is_not_quoted(wrapped, tmp_path):
    (tmp_path / "edited.c").write_text("first\nanother line\n")
    text = report_with_source(wrapped, tmp_path / "edited.c", built=1)
    assert "another line" not in text and "edited.c is newer than the running code" in text


def test_a_time_out_names_the_file_whose_debug_information_took_the_time(tmp_path):
    slow, source = tmp_path / "slow.so", SOURCES / "slow-libdwarf.c"
    subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", slow], check=True)
    options = f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    env = {**os.environ, "LD_PRELOAD": str(slow), "ASAN_OPTIONS": options}
    program = build(SAMPLE, "stacks/ring.c", "-O2")
    with Job(SAMPLE, 1, program) as job:
        target = job.wait_for().target
        result = mpiq("stacks", *target, "--rank-timeout=4", env=env, status=None)
    assert "timed out after 4 s" in result.stdout + result.stderr
    assert f"debug information of {program}." in result.stdout + result.stderr


@pytest.mark.parametrize("mpi", MPICHES, ids=str)
def test_heading_has_the_plain_name_of_a_recorded_mpi(mpi):
    with Runtime(mpi, recorded=True).start(1, "stacks/ring.c", flags=["-O2"]) as job:
        heading = mpiq("stacks", *job.wait_for().target).stdout.splitlines()[0]
    assert re.search(r"\(1 rank, (MPICH|MVAPICH) \d[\d.]*[,) ]", heading), heading
