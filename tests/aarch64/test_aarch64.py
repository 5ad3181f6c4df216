"""mpiq on aarch64, as a user who is not root. With MPIQ_KEEP_CAPTURES=1, the tests also write the
files tests/fixtures/aarch64-* anew."""

import contextlib
import json
import os
import re
from pathlib import Path

import pytest
import random_calls
from busy_pairs import is_possible
from hangs import HANGS
from harness import SCRATCH, SOURCE, Mpi, wait_until
from runtimes import Runtime
from settled import settle, why
from test_mpich import without_sends
from test_openmpi_queues import KNOWN_QUEUES, lines_of
from test_stacks import calls_in, marked_calls, program_frames
from test_why_hangs import check
from virtual_machine import FAMILIES, LAUNCHERS, PATIENCE, EmulatedJob, on_stand_in


def keep(name, text):
    if os.environ.get("MPIQ_KEEP_CAPTURES"):
        (SOURCE / f"tests/fixtures/aarch64-{name}").write_text(text)


def records_in(machine, *target):
    text = machine.mpiq("snapshot", "-o", "-", *target, status=None).stdout
    return [json.loads(line) for line in text.splitlines()]


def test_demo(machine):
    program = machine.install("openmpi", SOURCE / "examples/halo.c")
    with EmulatedJob(machine, "openmpi", 4, program) as job:
        job.wait_for("started").pids()
        settle(job, ["MPI_Recv", "MPI_Send", "MPI_Barrier", "MPI_Barrier"], timeout=PATIENCE)
        assert "unexpected" in machine.mpiq("queues").stdout
        assert "Likely cause: tag mismatch" in machine.mpiq(status=3).stdout


CASES = [
    ("receive-ring", "openmpi", False, "-O0"),
    ("allreduce-versus-bcast", "openmpi", False, "-O2"),
    ("waitall-one-unmatched-receive", "openmpi", True, "-O2"),
    ("mutex-held-over-receive", "openmpi", False, "-O2"),
    ("sendrecv-tags-crossed", "mpich", False, "-O2"),
    ("finalize-on-error-path", "mpich", False, "-O0"),
    ("send-send-past-eager-limit", "mpich", False, "-O2"),
    ("slow-sender", "mpich", False, "-O2"),
    ("bcast-roots-disagree", "mpich", True, "-O2"),
]
KEPT_HANGS = {"allreduce-versus-bcast", "sendrecv-tags-crossed"}


@pytest.mark.parametrize("name, family, recorded, optimisation", CASES)
def test_hang_gets_its_answer(machine, name, family, recorded, optimisation):
    hang = HANGS[name]
    runtime = Runtime(Mpi(family, family, (4,), Path(), Path()), recorded)
    program = machine.install(family, hang.source, optimisation, *hang.flags)
    with EmulatedJob(machine, family, hang.size, program, recorded) as job:
        job.pids()
        settle(job, hang.places(), timeout=PATIENCE)
        check(hang, runtime, why(*job.target), {hang.answer_on(runtime)})
        if name in KEPT_HANGS:
            keep(f"{name}.jsonl", machine.mpiq("snapshot", "-o", "-", *job.target).stdout)


def test_the_table_has_the_layout_of_this_mpich(machine):
    """What this prints is the row to add for another release."""
    program = machine.install("mpich", SOURCE / "scripts/print-mpich-layout.c", "-D_GNU_SOURCE")
    row = machine.run(f"{LAUNCHERS['mpich']} -n 3 {program}").stdout
    print(row)
    assert (
        ".series" in row and row in (SOURCE / "readers/mpich/layout_tables_aarch64.c").read_text()
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_known_queues_are_exact(machine, family):
    """UCX keeps less of a send than ob1 does."""
    known_part = lines_of if family == "openmpi" else without_sends
    expected = [known_part(text) for text in KNOWN_QUEUES]
    with EmulatedJob(machine, family, 3, machine.install(family, "known-queues.c")) as job:
        pids = job.wait_for().pids()

        def queues():
            return [known_part(machine.run(f"plugin_probe queues {pid}").stdout) for pid in pids]

        with contextlib.suppress(TimeoutError):
            wait_until(lambda: queues() == expected, "the last messages", timeout=30)
        assert queues() == expected
        capture = machine.run(f"plugin_probe capture {pids[0]}").stdout
        runtime = why(*job.target)["runtime"]
    release = re.search(r"\d+\.\d+", runtime)[0]
    keep(f"{family}-{release}-known-queues.capture", capture)


def test_calls_behind_tail_calls_inlining_and_callbacks(machine):
    expected = marked_calls("stacks/calls.c")
    program = machine.install("openmpi", "stacks/calls.c", "-O2", "-fno-plt")
    with EmulatedJob(machine, "openmpi", 10, program) as job:
        job.wait_for().pids()

        def read():
            return json.loads(machine.mpiq("stacks", "--format=json", *job.target).stdout)["ranks"]

        with contextlib.suppress(TimeoutError):
            wait_until(lambda: calls_in(read()) == expected, "the ranks to block", timeout=60)
        records = read()
    assert calls_in(records) == expected
    assert program_frames(records[3]) == ["finish", "finish_all"]


def test_stacks_pass_signed_returns_and_signals_live_and_in_a_core(machine):
    with on_stand_in(machine, machine.install(None, "stacks/signed-returns.c", "-O2"), 2) as pid:
        (live,) = records_in(machine, "--pid", pid)
        machine.run(f"kill -ABRT {pid}; while [ -e /proc/{pid}/exe ]; do sleep 0.2; done")
    (dumped,) = records_in(machine, "--core", "core")
    own = {"main", "exchange", "on_signal", "signalled", "varying_frame", "large_frame"}
    for record in live, dumped:
        threads = sorted(record["threads"], key=lambda thread: thread["id"])
        stacks = [[f["function"] for f in t["frames"] if f["function"] in own] for t in threads]
        assert stacks == [
            ["main"],
            ["exchange", "on_signal", "signalled"],
            ["exchange", "varying_frame", "large_frame"],
        ]
        assert not any(thread.get("cut_short") for thread in threads)
        assert [thread["mpi_call"]["arguments"]["send_tag"] for thread in threads[1:]] == [1, 2]
        assert threads[0]["joining"]


@pytest.mark.parametrize(
    "seed, flags, share",
    [(0, "-O0", 0.7), (1, "-O2 -g0", 0.7), (2, "-O3", 0.7), (3, "-Os -fno-plt", 0.1)],
)
def test_random_arguments_are_never_wrong(machine, seed, flags, share):
    """With -fno-plt, a call mostly goes through a register that was loaded long before."""
    calls, source = 100, SCRATCH / f"calls{seed}.c"
    source.write_text(random_calls.program(seed, calls))
    program = machine.install(None, source, "-w", "-fwrapv", *flags.split())
    with on_stand_in(machine, program, calls) as pid:
        (record,) = records_in(machine, "--pid", pid)
    counts = random_calls.count_arguments(record, machine.run("cat given").stdout, seed)
    assert counts["wrong"] == counts["wrong but marked"] == 0
    assert counts["sure"] + counts["marked"] > share * counts.total()


def test_recorder_shows_nothing_false_at_a_random_stop(machine):
    program = machine.install("openmpi", "busy-pairs.c", "-O2")
    with EmulatedJob(machine, "openmpi", 2, program, recorded=True) as job:
        output = machine.run(f"plugin_probe stops {job.wait_for().pids()[0]} 200").stdout
    operations = [line for line in output.splitlines() if line.endswith(" B")]
    assert len(set(operations)) > 10
    assert [line for line in operations if not is_possible(line)] == []
