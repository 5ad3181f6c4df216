"""Stacks, each rank's MPI call, and `mpiq stacks`."""

import contextlib
import ctypes
import json
import re
import shutil
import signal
import subprocess

import pytest
from harness import BUILD, MPIS, OPENMPIS, PROGRAMS, SAMPLE, Job, build, mpiq, mpiq_json, wait_until
from settled import TRIES
from subjects import dump_core, marked_line

SYSTEM_MPIS = [mpi for mpi in MPIS if not mpi.prefix]
PYTHON = "/usr/bin/python3"
HAS_MPI4PY = subprocess.run([PYTHON, "-c", "import mpi4py"], capture_output=True).returncode == 0


def marked_calls(source):
    """What the comments of a program say: (member, name, location) by rank."""
    path, calls = PROGRAMS / source, {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if mark := re.search(r"(\d+) (mpi_call|in_callback) (MPI_\w+)", line):
            calls[int(mark[1])] = (mark[2], mark[3], f"{path.name}:{number}")
    return calls


def calls_in(records):
    return {
        record["rank"]: (member, thread[member]["name"], thread[member]["location"])
        for record in records
        for thread in record["threads"]
        for member in ("mpi_call", "in_callback")
        if member in thread
    }


def expect_calls(job, expected):
    """Ranks say "ready" just before they block. Once all have arrived, every answer is right."""

    def read():
        return mpiq_json("stacks", *job.target)["ranks"]

    job.wait_for()
    with contextlib.suppress(TimeoutError):
        wait_until(lambda: calls_in(read()) == expected, "the ranks to block")
    for _ in range(TRIES):
        records = read()
        assert calls_in(records) == expected
    return records


def program_frames(record):
    """The functions from the one that made the MPI call out to main."""
    (thread,) = (thread for thread in record["threads"] if "mpi_call" in thread)
    names = [frame["function"] for frame in thread["frames"][thread["mpi_call"]["frame"] :]]
    return names[: names.index("main")] if "main" in names else names


def recorder_for(mpi):
    library = BUILD / f"lib/mpiq/libmpiq_record_{mpi.family}.so"
    return {"LD_PRELOAD": str(library.resolve(strict=True))}


C_CASES = [(mpi, "-O2", False) for mpi in [*MPIS, SAMPLE]] + [(SAMPLE, "-O0", False)]
C_CASES += [(mpi, "-O0", False) for mpi in SYSTEM_MPIS[:1]]
C_CASES += [(mpi, "-O2 -fno-plt", False) for mpi in SYSTEM_MPIS[-1:]]
C_CASES += [(mpi, "-O2 -fcf-protection -Wl,-z,ibtplt", True) for mpi in SYSTEM_MPIS]


@pytest.mark.parametrize(("mpi", "flags", "recorded"), C_CASES, ids=str)
def test_c_calls_behind_tail_calls_inlining_and_callbacks(mpi, flags, recorded):
    expected = marked_calls("stacks/calls.c")
    program = build(mpi, "stacks/calls.c", *flags.split())
    with Job(mpi, 10, program, env=recorder_for(mpi) if recorded else None) as job:
        records = expect_calls(job, expected)
        assert program_frames(records[3]) == ["finish", "finish_all"]
        assert program_frames(records[4]) == ["mpi_inlined_helper"]
        for record in records:
            main, *others = record["threads"]
            assert (main["id"], main["role"]) == (record["pid"], "application")
            assert {thread["role"] for thread in others} <= {"runtime"}
            assert not any("cut_short" in thread for thread in record["threads"])

        # A signal for the whole process may go to one of the MPI's threads.
        pid = job.pids()[7]
        assert ctypes.CDLL(None).tgkill(pid, pid, int(signal.SIGUSR1)) == 0
        expect_calls(job, {**expected, 7: ("in_callback", *expected[7][1:])})


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
@pytest.mark.parametrize(("flags", "recorded"), [("-O0", False), ("-O2", False), ("-O2", True)])
@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_fortran_bindings(mpi, flags, recorded):
    program = build(mpi, "stacks/calls.f90", flags)
    with Job(mpi, 4, program, env=recorder_for(mpi) if recorded else None) as job:
        records = expect_calls(job, marked_calls("stacks/calls.f90"))
    assert program_frames(records[1]) == ["exchange::with_f08", "bindings"]
    assert program_frames(records[3]) == ["with_include", "bindings"]


@pytest.mark.skipif(not HAS_MPI4PY, reason="needs mpi4py")
@pytest.mark.parametrize("mpi", [mpi for mpi in OPENMPIS if not mpi.prefix], ids=str)
def test_mpi4py_call_has_its_python_line(mpi):
    path = PROGRAMS / "stacks/calls.py"
    with Job(mpi, 2, PYTHON, path) as job:
        expect_calls(job, marked_calls("stacks/calls.py"))
        text = mpiq("stacks", *job.target).stdout
    outer, inner = marked_line(path, "Halo()"), marked_line(path, "comm.Recv")
    assert f"rank 0\n  <module> at {outer}\n  Halo.exchange at {inner}\n  MPI_Recv\n" in text


@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_cplusplus_threads_and_joins(mpi):
    with Job(mpi, 1, build(mpi, "stacks/threads.cc", "-O2")) as job:

        def settled():
            (record,) = expect_calls(job, marked_calls("stacks/threads.cc"))
            text = json.dumps(record)
            return "idle(void*)" in text and "joining" in text and record

        record = wait_until(settled, "the main thread to join")
    threads = [thread for thread in record["threads"] if thread["role"] == "application"]
    assert [thread.get("joining", False) for thread in threads] == [True, False, False, False]
    assert len(record["threads"]) > len(threads)
    assert program_frames(record)[0] == "solver::Halo<int>::receive(int)"


@pytest.mark.parametrize("mpi", OPENMPIS, ids=str)
def test_blocked_call_holds_its_own_request_and_no_other(mpi):
    source = PROGRAMS / "stacks/ring.c"
    expected = {
        0: ("mpi_call", "MPI_Wait", marked_line(source, "MPI_Wait(")),
        1: ("mpi_call", "MPI_Recv", marked_line(source, "MPI_Recv(")),
    }
    with Job(mpi, 2, build(mpi, "stacks/ring.c", "-O2")) as job:
        expect_calls(job, expected)

        def waiting():
            lines = mpiq("snapshot", "-o", "-", *job.target).stdout.splitlines()
            return all("sched_yield" in line for line in lines) and lines

        lines = wait_until(waiting, "the ranks to poll")
    for record in map(json.loads, lines):
        (ring,) = (comm for comm in record["communicators"] if comm["name"] == "ring")
        (awaited,) = (receive["request"] for receive in ring["receives"] if receive["tag"] == 2)
        holds, stack = record["threads"][0]["holds"], record["threads"][0]["stack"]
        assert holds["in_registers"] == [awaited]
        assert record["rank"] == 0 or holds["communicators"] == [ring["id"]]
        assert (
            int(stack["low"], 16) < int(ring["receives"][0]["buffer"], 16) < int(stack["high"], 16)
        )


def test_like_ranks_merge_alike_from_job_snapshot_and_core(tmp_path):
    source = PROGRAMS / "stacks/ring.c"
    wait, receive = marked_line(source, "MPI_Wait("), marked_line(source, "MPI_Recv(")
    calls = [("mpi_call", "MPI_Wait", wait), ("mpi_call", "MPI_Recv", receive)]
    with Job(SAMPLE, 6, build(SAMPLE, "stacks/ring.c", "-O2")) as job:
        expect_calls(job, {rank: calls[rank % 2] for rank in range(6)})
        text = mpiq("stacks", *job.target).stdout
        mpiq("snapshot", "-o", tmp_path / "saved", *job.target)
        core = dump_core(type("Rank", (), {"pid": job.pids()[3]}), tmp_path, "gcore")
    assert (
        f"ranks 0,2,4\n  main at {wait}\n  MPI_Wait\n\nranks 1,3,5\n  main at {receive}\n" in text
    )
    assert mpiq("stacks", "--snapshot", tmp_path / "saved").stdout == text
    assert f"rank 3\n  main at {receive}\n" in mpiq("stacks", "--core", core, status=None).stdout
    assert "poll in libc" in mpiq("stacks", "--all", "--snapshot", tmp_path / "saved").stdout


def stacks_of(tmp_path, stacks, *options, status=0):
    """The report for made-up ranks, each given by its functions, outermost first."""
    with open(tmp_path / "made-up", "w") as file:
        for rank, names in enumerate(stacks):
            frames = names and [{"function": name, "location": "a.c:1"} for name in names[::-1]]
            threads = [{"id": 1, "role": "application", "frames": frames}]
            record = {"type": "rank", "format": 1, "job": "j", "rank": rank, "size": len(stacks)}
            print(json.dumps({**record, "threads": threads}), file=file)
    return mpiq("stacks", "--snapshot", tmp_path / "made-up", *options, status=status).stdout


def test_tree_shows_forks_recursion_and_what_is_unknown(tmp_path):
    stacks = [["main", "f", "f", "f"], ["main", "g\x1b[2J"], ["main"], None]
    text = stacks_of(tmp_path, stacks, status=4)
    tree = """
ranks 0-2
  main at a.c:1
  +- rank 0
  |  f at a.c:1 (3 frames)
  +- rank 1
  |  g\\x1b[2J at a.c:1
  `- rank 2
     (no deeper)

rank 3: cannot tell"""
    assert tree in text


def test_ten_thousand_ranks_stay_legible_and_show_the_odd_one(tmp_path):
    stacks = [["main", f"phase{rank % 7}", f"step{rank % 101}"] for rank in range(10000)]
    stacks[4711] = ["main", "write_checkpoint"]
    text = stacks_of(tmp_path, stacks)
    assert "+- rank 4711\n  |  write_checkpoint" in text or "`- rank 4711\n" in text
    assert len(text.splitlines()) < 110 and max(map(len, text.splitlines())) <= 100
    assert "more stacks" in text and "--all" in text
    assert stacks_of(tmp_path, stacks, "--all").count("step") == 707
