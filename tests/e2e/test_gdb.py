"""mpiq-gdb.py in a real GDB."""

import json
import os
import re
import shutil
import signal

import pytest
from gdb_session import SCRIPT, gdb, gdb_command, sanitizer_preload, split_answers
from harness import (
    BUILD,
    MPICHES,
    OPENMPIS,
    PROGRAMS,
    SAMPLE,
    SCRATCH,
    Job,
    build,
    mpiq,
    mpiq_json,
    wait_until,
)

# GDB is slow to start, so one Open MPI of each series stands for the rest.
RUNTIMES = [SAMPLE, *{mpi.version[:2]: mpi for mpi in reversed(OPENMPIS)}.values()]
if sanitizer_preload():  # under which GDB takes minutes to read Open MPI 5's DWARF
    RUNTIMES = [mpi for mpi in RUNTIMES if mpi.version < (5,)]


@pytest.fixture(scope="module", params=RUNTIMES, ids=str)
def job(request):
    program = build(request.param, "named-handles.c")
    with Job(request.param, 2, program) as running:
        running.wait_for()
        settled = "2 sends, 2 receives, 2 unexpected messages"
        wait_until(lambda: settled in mpiq("queues", *running.target).stdout, "the sends to arrive")
        running.program = program
        for pid in running.pids():  # so that they do not spin while GDB starts
            os.kill(pid, signal.SIGSTOP)
        yield running


LISTS = ["queues", "comms", "requests", "errhandlers"]
PRINTED = {
    "print swap": r'comm = \w+ <"ring", rank 1 of 2, Cartesian 2 \(periodic\)>, requests = '
    r'\{\w+ <pending receive from rank 0 tag 5 12 B on "ring".*>, \w+ <MPI_REQUEST_NULL>\}',
    "print statuses": r"\{\{source 0, tag 40, 8 B.*\}, \{source 0, tag 41, 12 B.*\}\}",
    "print handler": r"<C communicator error handler on_error at named-handles.c:2\d>",
    "print no_comm": r"<MPI_COMM_NULL>",
    "print hostile": r'<"a\\x1b\[2J\\x0ab\\ufffd\\u009b%n", rank 1 of 2>',
    "print (MPI_Comm) 4660": r"<no live communicator>",
    "print/r no_comm": r"^(?!.*MPI_COMM_NULL)",
    "mpi handle comm swap.comm": r'rank 1: "ring", 2 members',
    "mpi handle comm MPI_COMM_WORLD": r"rank 1: MPI_COMM_WORLD, 2 members",
    "mpi handle comm --fortran fortran_ring": r'rank 1: "ring"',
    "mpi handle request halo[3 - 2]": r"pending send +to rank 0 +tag 6",
    "mpi handle status statuses[1]": r"source 0, tag 41, 12 B",
    "mpi handle status &statuses[0]": r"source 0, tag 40, 8 B",
    "mpi handle request ring": r"^mpiq: \w+ is no live request",
    "mpi handle comm 1.5": r"^mpiq: a value of type double is no handle",
    "mpi handle comm": r"^Usage",
    "mpi queues --wrong": r"^mpiq: no option --wrong",
    "mpi": r"mpi queues -- Show pending sends",
    "mpi why": r"^mpiq: there is no `mpi why`",
}


def test_a_process_and_its_core_show_what_mpiq_shows(job):
    core = job.directory / "core"
    commands = [f"mpi {name}" for name in LISTS] + ["mpi queues --json", *PRINTED]
    live = gdb([*commands, f"gcore {core}"], "-p", job.pids()[1])[:-1]
    for name, answer in zip(LISTS, live):
        assert answer == mpiq(name, *job.target, "--ranks", 1).stdout.strip()
    record = mpiq_json("queues", *job.target, "--ranks", 1)["ranks"][0]
    assert json.loads(live[len(LISTS)])["ranks"][0]["communicators"] == record["communicators"]
    for pattern, answer in zip(PRINTED.values(), live[len(LISTS) + 1 :]):
        assert re.search(pattern, answer), (pattern, answer)
    assert gdb(commands, job.program, core) == live
    core.unlink()


def test_each_inferior_is_read_as_itself(job):
    first, second = job.pids()
    commands = ["print ring", "add-inferior", "inferior 2", "mpi queues", f"attach {second}"]
    commands += ["print ring", "up", "frame", "mpi queues --inferiors", "frame"]
    commands += ["mpi handle status statuses[0] --inferiors", "inferior 1", "print ring"]
    answers = gdb(commands, "-p", first)
    assert "rank 0 of 2" in answers[0] and "rank 0 of 2" in answers[-1]
    assert "inferior 2 has no process" in answers[3]
    assert "rank 1 of 2" in answers[5]
    assert answers[8] == mpiq("queues", *job.target).stdout.strip()
    assert answers[7] == answers[9], "the selected frame has changed"
    assert "rank 0: source 1" in answers[10] and "rank 1: source 0" in answers[10]


@pytest.mark.parametrize("mpi", RUNTIMES, ids=str)
def test_nothing_is_stale_after_a_step(mpi):
    lines = (PROGRAMS / "named-handles.c").read_text().splitlines()
    start = 1 + next(i for i, line in enumerate(lines) if "walk from here" in line)
    steps = [
        ("print ring", r"^\$1 = \(?[^<]*$"),
        ("break main", ""),
        (f"break {start}", ""),
        ("run", ""),
        ("mpi queues", "cannot tell: .*MPI_Init"),
        ("continue", ""),
        ("print local", '<"before", rank 0 of 1>'),
        ("print request", "<MPI_REQUEST_NULL>"),
        ("print statuses[0]", "tag 40"),
        ("next", ""),
        ("print request", '<pending receive from rank 0 tag 77 4 B on "before"'),
        ("mpi queues", r'"before"\n +receive +from rank 0 +tag 77'),
        ("next", ""),
        ("print local", '<"after", rank 0 of 1>'),
        ("next", ""),
        ("print request", "<(matched|complete) receive"),
        ("next", ""),
        ("mpi queues", "nothing pending"),
        ("print statuses[0]", "tag 77, 4 B"),
        ("print $4", "tag 40"),
        ("set var statuses[0].MPI_TAG = 78", ""),
        ("print statuses[0]", "tag 78"),
        ("continue", "exited normally"),
        ("mpi queues", "has no process"),
    ]
    commands = [command for command, _ in steps]
    program = build(mpi, "named-handles.c")
    with Job(mpi, 1, *gdb_command(commands, program, "-ex", "set args walk")) as running:
        running.process.wait(timeout=300)
        answers = split_answers(running.output(), commands)
    for (command, pattern), answer in zip(steps, answers):
        assert re.search(pattern, answer), (command, answer)


IN_FORTRAN = {
    "print column": r"<datatype vector\(count 4, blocklength 2, stride 8\) of MPI_INTEGER",
    "mpi handle datatype plain_column": r"32 B, not committed",
    "print basic": r"<MPI_DOUBLE_PRECISION",
    "print members": r"<group of 1",
    "print total": r"<MPI_SUM>",
    "print hints": r'<info with 1 key: colour = "red">',
    "print halo": r'<window "halo"',
    "print input": r'<file "input"',
    "print none": r"<MPI_MESSAGE_NULL>",
}


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
@pytest.mark.parametrize("mpi", [mpi for mpi in OPENMPIS + MPICHES if not mpi.prefix], ids=str)
def test_fortran_handles_are_understood_in_a_fortran_frame(mpi):
    commands = ["frame function named_handles", "print ring", "mpi handle comm ring"]
    commands += ["mpi handle comm plain", "mpi queues", *IN_FORTRAN]
    with Job(mpi, 1, build(mpi, "named-handles.f90")) as running:
        wait_until(
            lambda: "1 receive" in mpiq("queues", *running.target, status=None).stdout,
            "its receive",
        )
        answers = gdb(commands, "-p", running.pids()[0])
    assert '<"ring", rank 0 of 1>' in answers[1]
    assert 'rank 0: "ring"' in answers[2] and 'rank 0: "ring"' in answers[3]
    assert re.search(r"receive +from rank 0 +tag 5", answers[4])
    for pattern, answer in zip(IN_FORTRAN.values(), answers[5:], strict=True):
        assert re.search(pattern, answer), (pattern, answer)


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "stock"])
@pytest.mark.parametrize("mpi", MPICHES[:1], ids=str)
def test_integer_handles_are_described(mpi, recorded):
    program = build(mpi, "named-handles.c")
    commands = ["print swap", "print statuses[1]", "print (MPI_Comm) 7", "mpi handle comm ring"]
    env = {"LD_PRELOAD": str(BUILD / "lib/mpiq/libmpiq_record_mpich.so")} if recorded else {}
    with Job(mpi, 1, program, env=env) as running:
        answers = gdb(commands, "-p", running.wait_for().pids()[0])
    assert re.search(r'comm = -\d+ <"ring", .*<pending receive from rank 0 tag 5', answers[0])
    assert "freed" not in answers[0]
    assert "{source 0, tag 41, 12 B" in answers[1]
    assert answers[2].endswith("= 7 <no live communicator>")
    assert 'rank 0: "ring"' in answers[3]


def test_a_stripped_program_and_a_front_end_get_answers_too():
    program = build(SAMPLE, "named-handles.c", "-s")
    with Job(SAMPLE, 1, program) as running:
        (text,) = gdb(["mpi queues"], "-p", running.wait_for().pids()[0])
    assert re.search(r"receive +from rank 0 +tag 5", text)

    commands = ["-enable-pretty-printing", "-var-create watched * ring"]
    with Job(SAMPLE, 1, build(SAMPLE, "named-handles.c")) as running:
        through_mi = [f'interpreter-exec mi "{command}"' for command in commands]
        answers = gdb(through_mi, "-p", running.wait_for().pids()[0])
    assert r"<\"ring\", rank 0 of 1" in answers[1]


def test_the_script_finds_its_libraries_after_a_move():
    moved = SCRATCH / "moved tree"
    script = moved / "share/mpiq/mpiq-gdb.py"
    script.parent.mkdir(parents=True)
    shutil.copy(SCRIPT, script)
    with Job(SAMPLE, 2, build(SAMPLE, "named-handles.c")) as running:
        attach = ("-p", running.wait_for().pids()[0])
        assert (
            "share/mpiq/ of an mpiq installation" in gdb(["mpi queues"], *attach, script=script)[0]
        )
        os.makedirs(moved / "lib/mpiq")
        for name in ("libmpiq_gdb.so", "libmpiq_dll.so"):
            shutil.copy(BUILD / "lib/mpiq" / name, moved / "lib/mpiq")
        assert "1 receive" in gdb(["mpi queues"], *attach, script=script)[0]
