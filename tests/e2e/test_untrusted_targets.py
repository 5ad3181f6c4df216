"""What a target names is never run, and its text stays text."""

import html
import os
import shutil
import subprocess

import pytest
from gdb_session import gdb
from harness import OPENMPIS, PROGRAMS, SAMPLE, Job, build, mpiq, mpiq_json
from settled import why_settled

REPORTS = [
    ["queues"],
    ["comms"],
    ["requests"],
    ["errhandlers"],
    ["stacks"],
    ["why"],
    ["handle", "comm", "MPI_COMM_WORLD"],
]
HANDLES = [("comm", "comm"), ("request", "request"), ("errhandler", "handler")]


def is_plain(text):
    return text.replace("\n", "").isprintable()


def gcore(job, rank):
    pid = job.pids()[rank]
    subprocess.run(
        ["gcore", "-o", job.directory / "core", str(pid)], capture_output=True, check=True
    )
    return job.directory / f"core.{pid}"


@pytest.fixture(scope="module", params=[SAMPLE, *OPENMPIS[:1]], ids=str)
def hostile(request, tmp_path_factory):
    program = tmp_path_factory.mktemp("hostile") / "program\033[2J\n<script>"
    shutil.copy(build(request.param, "hostile-names.c"), program)
    with Job(request.param, 1, program) as job:
        assert why_settled(job.wait_for(), ["MPI_Wait"])["verdict"] == "deadlock"
        yield job


def test_hostile_names_are_shown_escaped(hostile):
    def shown(*words):
        return mpiq(*words, *hostile.target).stdout

    name = '"comm\\x1b[2J\\x07\\x0d\\x0a\\u009b\\u202e\ufffd<script>%n"'
    assert name in shown("queues")
    assert shown("comms").startswith("program\\x1b[2J\\x0a<script> (1 rank")
    assert "at file\\x1b[2J<script>.c:" in shown("errhandlers")
    comm = mpiq_json("handle", "comm", "comm", *hostile.target)["ranks"][0]["object"]
    assert comm["name"] == "comm\033[2J\a\r\n\x9b\u202e\ufffd<script>%n"


@pytest.mark.parametrize("form", ["text", "json"])
def test_no_command_prints_a_control_character(hostile, form):
    commands = [*REPORTS, ["check-plugin"], *(["handle", *words] for words in HANDLES)]
    for words in [*commands, ["handle", "comm", "no\033such"]]:
        result = mpiq(*words, *hostile.target, "--format", form, status=None)
        assert result.stdout + result.stderr and is_plain(result.stdout + result.stderr), words


def test_a_snapshot_a_graph_and_a_page_hold_none_either(hostile):
    saved = mpiq("snapshot", "-o", "-", *hostile.target).stdout
    assert is_plain(saved) and saved.count("\n") == 1
    graph, page = (
        mpiq("why", "--snapshot", "-", "--format", form, input=saved, status=3).stdout
        for form in ("dot", "html")
    )
    assert is_plain(graph) and is_plain(page)
    assert "<script>%n" in html.unescape(page)
    assert "<script>%n" not in page and "<script>.c" not in page


def test_gdb_shows_them_escaped_too(hostile):
    commands = [f"mpi {name}" for name in ("queues", "comms", "requests", "errhandlers")]
    commands += [f"mpi handle {kind} {variable}" for kind, variable in HANDLES]
    commands += [f"print {variable}" for _, variable in HANDLES]
    for command, answer in zip(commands, gdb(commands, "-p", hostile.pids()[0]), strict=True):
        assert is_plain(answer) and "\\x1b[2J" in answer, command
    (answer,) = gdb(["mpi comms --json"], "-p", hostile.pids()[0])
    assert answer.isprintable() and "\\u001B[2J" in answer


def test_code_that_a_core_or_a_snapshot_names_is_never_run(tmp_path):
    library, tripped = tmp_path / "libtripwire.so", tmp_path / "tripped"
    flags = ["-shared", "-fPIC", f'-DTRIPWIRE="{tripped}"']
    subprocess.run(["gcc", *flags, PROGRAMS / "plugins/tripwire.c", "-o", library], check=True)
    program, saved = build(SAMPLE, "named-handles.c"), tmp_path / "saved.jsonl"
    # The rank both maps the library and names it as its plugin.
    naming = ("env", f"LD_PRELOAD={library}", f"MPIQ_SAMPLE_PLUGIN={library}")
    with Job(SAMPLE, 1, *naming, program) as job:
        core = gcore(job.wait_for(), 0)
        tripped.unlink()
        mpiq("snapshot", "-o", saved, *job.target)
        assert not tripped.exists()
        mpiq("queues", *job.target, "--plugin", "target", status=1)
        tripped.unlink()  # asked for, and in a live process: so the wire does trip

    for target in (["--core", core], ["--snapshot", saved]):
        for words in REPORTS:
            assert mpiq(*words, *target, status=None).returncode in (0, 3)
        for command in ("queues", "check-plugin"):
            mpiq(command, *target, "--plugin", "target", status=2)
    assert mpiq("check-plugin", "--core", core).stdout.startswith("PASSED")
    assert "1 receive" in gdb(["mpi queues"], program, core)[0]
    assert not tripped.exists()

    # Opening a pipe would wait for a writer.
    library.unlink()
    os.mkfifo(library)
    text = mpiq("queues", "--core", core, timeout=60).stdout
    assert "1 receive" in text and f"cannot find the library {library}" in text
