"""The watcher of `mpiq run` is never rash and never silent, and outlives its own failures."""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import (
    MPIQ,
    OPENMPIS,
    SAMPLE,
    SOURCE,
    Job,
    build,
    descendants,
    mpiq_json,
    process_state,
    wait_until,
)
from test_run import ONE_OF_EACH, SEVERAL_ROUNDS, diagnosis_of, run, status_of
from test_snapshots import IS_SANITIZED

ONE_PROCESSOR = ("taskset", "-c", min(os.sched_getaffinity(0)))


def watch(ranks, case, *options):
    program = build(SAMPLE, "watched.c", f"-I{SOURCE}/include")
    return Job(SAMPLE, ranks, program, case, before=(MPIQ, "run", *options, "--"), busy=True)


def last_line(job):
    return job.output().splitlines()[-1]


def test_proof_ends_the_job_only_once_a_second_look_finds_no_progress():
    with watch(2, "restless") as job:
        job.wait_for("moved", count=4)
        assert "DEADLOCK" not in job.output()
        (job.directory / "go").touch()
        assert status_of(job) == 3


@pytest.mark.parametrize("mpi", OPENMPIS[:1], ids=str)
def test_verdict_comes_below_the_complaints_of_the_launcher(mpi):
    wrapper = ("sh", "-c", 'trap "sleep 0.3; echo complaint; exit 1" TERM; "$@" & wait', "sh")
    program = build(mpi, "hangs/tag-mismatch-after-wraparound.c")
    with Job(mpi, 2, program, before=(MPIQ, "run", "--fail-fast", "--", *wrapper)) as job:
        job.pids()
        assert status_of(job) == 3
        assert "\ncomplaint\n" in job.output()
        assert last_line(job) == (
            "mpiq: ended the job: deadlock of ranks 0-1; likely cause: tag mismatch. "
            "The report is above."
        )


def test_lasting_probable_deadlock_is_printed_once_and_the_job_goes_on():
    with watch(2, "polling", "--probable-after=1") as job:
        job.wait_for("the job goes on", count=1)
        time.sleep(SEVERAL_ROUNDS)
        (job.directory / "go").touch()
        assert status_of(job) == 0
        assert job.output().count("PROBABLE DEADLOCK") == 1
        assert "ended the job" not in job.output()


def test_end_on_probable_reads_ranks_outside_mpi_too_and_waits_out_its_time():
    options = "--end-on=probable", "--probable-after=5", "--deadlock-status=42", "--format=json"
    began = time.monotonic()
    with watch(3, "beside", *options) as job:
        assert status_of(job) == 42
        assert time.monotonic() - began >= 5
        assert diagnosis_of(job)["probable"] == "0-1"
        assert last_line(job).startswith("mpiq: ended the job: probable deadlock")


@pytest.mark.parametrize("mpi", [mpi for mpi in OPENMPIS if mpi.version >= (5,)][:1], ids=str)
def test_deadlock_over_a_network_is_proved_by_the_watchers_own_long_pause(mpi):
    before = (*ONE_PROCESSOR, MPIQ, "run", "--recorder=none", "--save-snapshot=hang.jsonl", "--")
    program = build(mpi, "sampled.c", "-O2")
    with Job(mpi, 2, program, "receive", ucx=True, tcp=True, before=before, busy=True) as job:
        assert status_of(job.wait_for()) == 3
        saved = job.directory / "hang.jsonl"
        assert mpiq_json("why", "--snapshot", saved, status=3)["deadlocked"] == "0-1"
        records = map(json.loads, saved.read_text().splitlines())
        assert min(rank["looks"]["pause_ms"] for rank in records if "looks" in rank) >= 8000


# ---- Failures ----


@contextlib.contextmanager
def held_as_by_another_mpiq(pid):
    """mpiq waits some seconds for such a rank, which makes its read slow at no cost."""
    libc, set_name, seize = ctypes.CDLL(None), 15, 0x4206

    def hold():
        libc.prctl(set_name, b"mpiq")
        wait_until(lambda: libc.ptrace(seize, pid, None, None) == 0, "the watcher to let go")

    with ThreadPoolExecutor(1) as thread:
        thread.submit(hold).result()
        yield


def test_later_deadlock_is_found_after_a_rank_took_too_long():
    with watch(3, "later", "--rank-timeout=1.5", "--format=json") as job:
        with held_as_by_another_mpiq(job.wait_for().pids()[0]):
            job.wait_for("took more than 1.5 s", count=1)
        (job.directory / "go").touch()
        assert status_of(job) == 3
        assert diagnosis_of(job)["deadlocked"] in ("1-2", "0-2")
        assert job.output().count("cannot watch") == 1


def test_stall_timeout_ends_a_job_none_of_whose_ranks_can_be_read_in_time():
    options = "--rank-timeout=0.01ms", "--stall-timeout=2"
    with run(SAMPLE, 2, "hangs/bcast-roots-disagree.c", options=options) as job:
        assert status_of(job) == 124
        assert job.output().count("cannot watch") == 1
        assert last_line(job).startswith("mpiq: ended the job: nothing has moved for 2 s")


@pytest.mark.parametrize("crash", [signal.SIGSEGV, signal.SIGABRT], ids=lambda crash: crash.name)
def test_watcher_that_crashes_starts_again_above_the_job(crash):
    with watch(2, "restless") as job:
        pids = job.wait_for("moved", count=1).pids()
        watcher = descendants(job.process.pid)[0]
        os.kill(watcher, crash)
        job.wait_for(f"({signal.strsignal(crash)})", count=1)
        assert set(pids) <= set(descendants(watcher)) and process_state(watcher) != "Z"
        (job.directory / "go").touch()
        assert status_of(job) == 3


def with_tools(directory, command, **scripts):
    """Starts `mpiq run` with these shell scripts in place of a cluster's tools. Those that are
    not given fail, so that no real one runs."""
    absent = dict.fromkeys(("srun", "squeue", "scontrol", "clush"), 'echo "no $0" >&2; exit 1')
    for name, script in (absent | scripts).items():
        (directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / name).chmod(0o755)
    with open(directory / "errors", "w") as errors:
        return subprocess.Popen(
            [MPIQ, "run", "--recorder=none", "--", directory / command],
            env={**os.environ, "PATH": f"{directory}:{os.environ['PATH']}"},
            cwd=directory,
            stderr=errors,
        )


UNTIL_GO = "while [ ! -e go ]; do sleep 0.1; done"


@pytest.mark.parametrize(
    ("answer", "said"),
    [("echo 'Unable to contact controller' >&2", 1), ("echo 'Job step 7 not found'", 0)],
    ids=["controller-is-down", "step-is-pending"],
)
def test_failed_look_at_a_cluster_is_told_once_with_its_reason(tmp_path, answer, said):
    asked = tmp_path / "asked"
    asked.touch()
    scontrol = f"echo >> asked; {answer}; exit 1"
    squeue = f"{answer}; exit 1" if said else "true"
    with with_tools(tmp_path, "srun", srun=UNTIL_GO, scontrol=scontrol, squeue=squeue) as process:
        try:
            wait_until(lambda: len(asked.read_text()) >= 5, "several looks")
        finally:
            (tmp_path / "go").touch()
    errors = (tmp_path / "errors").read_text()
    assert process.returncode == 0 and errors.count("\n") == said
    assert errors.count("cannot watch the job") == errors.count("Unable to contact") == said


def test_job_with_no_rank_on_this_host_is_said_to_be_unwatched(tmp_path):
    errors = tmp_path / "errors"
    with with_tools(tmp_path, "mpirun", mpirun="./ssh; true", ssh=UNTIL_GO) as process:
        try:
            wait_until(lambda: "none of its ranks runs on this host" in errors.read_text(), "it")
        finally:
            (tmp_path / "go").touch()
    assert process.returncode == 0


# ---- Long queues ----


@pytest.mark.parametrize("mpi", ONE_OF_EACH, ids=str)
def test_rank_with_long_queues_is_not_stopped_for_waiting_but_its_deadlock_is_found(mpi):
    with run(mpi, 2, "many-receives.c", 30000, busy=True) as job:
        job.wait_for()
        time.sleep(SEVERAL_ROUNDS)
        status = Path(f"/proc/{descendants(job.process.pid)[0]}/status").read_text()
        if not IS_SANITIZED:  # Reading these queues takes over 80 MB.
            assert int(status.partition("VmHWM:")[2].split()[0]) < 60000
        (job.directory / "go").touch()
        assert status_of(job) == 3, job.output()
