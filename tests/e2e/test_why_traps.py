"""Jobs that look deadlocked and are not, and deadlocks that are seen only in part."""

import os
import shlex
import signal
import subprocess

import pytest
from hangs import dump_cores
from harness import build, mpiq, process_state, wait_until
from healthy import FALSE_ALARMS, PATTERNS, answers_on_healthy_job
from random_jobs import batches, run_batch
from runtimes import EACH_EVIDENCE, NATIVE, ON_SAMPLE, RECORDED, STOCK, first_of_each
from settled import ANYWHERE, ASLEEP, causes_in, why, why_settled

RECV, SET_INFO = "MPI_Recv", "MPI_Comm_set_info"


def calls(diagnosis):
    return [" ".join(call["name"] or "?" for call in r["calls"] or []) for r in diagnosis["ranks"]]


def check_waiting(job, *places):
    """The ranks that are asleep can release the others."""
    diagnosis = why_settled(job, places, may_deadlock=False)
    assert calls(diagnosis) == [place.replace(ASLEEP, "") for place in places]
    assert diagnosis["verdict"] == "waiting"


def kinds(diagnosis):
    return [finding["kind"] for finding in diagnosis["findings"]]


def save(job, rank, name):
    path = job.directory / name
    mpiq("snapshot", "-o", path, "--interval", 0.05, "--pid", job.pids()[rank], status=None)
    return path


@pytest.mark.parametrize("runtime", EACH_EVIDENCE, ids=str)
def test_healthy_job_is_running(runtime):
    # The pause is long enough for some call to return even on a busy machine.
    assert answers_on_healthy_job(runtime, "mixed", tries=6, interval=0.5) == {"running": 6}


@pytest.mark.parametrize("pattern", [pattern for pattern in PATTERNS if pattern != "mixed"])
@pytest.mark.parametrize("runtime", NATIVE, ids=str)
def test_healthy_job_that_always_looks_the_same_raises_no_alarm(runtime, pattern):
    answers = answers_on_healthy_job(runtime, pattern, tries=4)
    assert not FALSE_ALARMS & set(answers), answers


def why_in_set_info(runtime, who, places):
    library = build(runtime.mpi, "set-info.c", "-O2", "-DLIBRARY", "-shared", "-fPIC")
    with runtime.start(2, "set-info.c", who, env={"LD_PRELOAD": str(library)}) as job:
        diagnosis = why_settled(job, places, may_deadlock=False)
    assert calls(diagnosis) == places
    assert [rank["state"] for rank in diagnosis["ranks"]] == ["blocked"] * 2
    return diagnosis


@pytest.mark.parametrize("runtime", first_of_each("mpich recorded"), ids=str)
def test_set_info_on_some_ranks_is_a_probable_deadlock(runtime):
    diagnosis = why_in_set_info(runtime, "some", [SET_INFO, RECV])
    assert (diagnosis["probable"], diagnosis["cycles"]) == ("0-1", [[0, 1]])
    assumed = [(each["kind"], each["ranks"]) for each in diagnosis["assumptions"]]
    assert assumed == [("opaque-call", "0")]


@pytest.mark.parametrize("runtime", first_of_each("mpich recorded"), ids=str)
def test_job_whose_every_rank_is_stuck_in_set_info_is_not_running(runtime):
    assert why_in_set_info(runtime, "all", [SET_INFO] * 2)["verdict"] == "stalled"


@pytest.mark.parametrize("runtime", EACH_EVIDENCE[1:], ids=str)
def test_job_whose_only_blocked_rank_is_unread_is_not_running(runtime):
    with runtime.start(2, "gated.c", "transit") as job:
        check_waiting(job, RECV, ASLEEP)
        diagnosis = why(*job.target, "--ranks", 1)
    assert (diagnosis["verdict"], diagnosis["unread"]) == ("unknown", "0")


@pytest.mark.parametrize("runtime", EACH_EVIDENCE, ids=str)
def test_healthy_ranks_saved_one_after_another_are_not_deadlocked(runtime):
    with runtime.start(2, "healthy.c") as job:
        job.wait_for()
        files = [[save(job, rank, f"{rank}.{turn}") for turn in range(3)] for rank in range(2)]
        for pair in ((first, second) for first in files[0] for second in files[1]):
            assert why("--snapshot", *pair)["verdict"] != "deadlock"


@pytest.mark.parametrize("runtime", EACH_EVIDENCE, ids=str)
def test_deadlocked_ranks_saved_one_after_another_are_deadlocked(runtime):
    with runtime.start(3, "ring.c", "hang") as job:
        assert why_settled(job, [RECV] * 3)["deadlocked"] == "0-2"
        files = [save(job, rank, str(rank)) for rank in range(3)]
    assert why("--snapshot", *files)["cycles"] == [[0, 2, 1]]
    partial = why("--snapshot", *files[:2])
    assert (partial["verdict"], partial["unread"]) == ("stalled", "2")
    assert "unread" in kinds(partial)


@pytest.mark.parametrize("runtime", EACH_EVIDENCE + NATIVE, ids=str)
def test_stopped_receiver_with_a_message_on_its_way(runtime):
    with runtime.start(2, "gated.c", "transit") as job:
        check_waiting(job, RECV, ASLEEP)
        receiver = job.pids()[0]
        os.kill(receiver, signal.SIGSTOP)
        wait_until(lambda: process_state(receiver) == "T", "the receiver to stop")
        (job.directory / "1").touch()
        diagnosis = why_settled(job, [RECV, RECV], may_deadlock=False)
        assert calls(diagnosis) == [RECV, RECV]
        assert diagnosis["verdict"] == "stalled" and "stopped" in kinds(diagnosis)
        assert (diagnosis["probable"], causes_in(diagnosis)) == ("", [])
        os.kill(receiver, signal.SIGCONT)
        assert job.process.wait(60) == 0


@pytest.mark.parametrize("runtime", EACH_EVIDENCE, ids=str)
def test_waits_at_different_times_make_no_cycle(runtime):
    """On Open MPI the two communicators have one id, and their counters are all zero."""
    with runtime.start(4, "gated.c", "rounds") as job:
        check_waiting(job, RECV, ASLEEP, ASLEEP, ASLEEP)
        files = [save(job, rank, f"early.{rank}") for rank in range(3)]
        (job.directory / "1").touch()
        check_waiting(job, ASLEEP, ASLEEP, ASLEEP, RECV)
        late = save(job, 3, "late")
    for early in (files, files[:1]):
        diagnosis = why("--snapshot", *early, late)
        assert calls(diagnosis)[::3] == ["MPI_Recv", "MPI_Recv"]
        assert diagnosis["verdict"] == "stalled"


@pytest.mark.parametrize("runtime", STOCK[:1], ids=str)
def test_join_of_a_thread_that_has_just_ended_releases(runtime):
    with runtime.start(2, "gated.c", "worker") as job:
        diagnosis = why_settled(job, [RECV, RECV], may_deadlock=False)
        assert (diagnosis["verdict"], calls(diagnosis)) == ("stalled", [RECV, RECV])
        pids, cores = job.pids(), dump_cores(job)
        only_the_worker_runs = [
            "python max(gdb.selected_inferior().threads(), key=lambda t: t.num).switch()",
            "set scheduler-locking on",
            f"shell touch {job.directory}/1",
            "continue",
            "thread 1",
            f"gcore {cores[0]}",
        ]
        commands = [word for command in only_the_worker_runs for word in ("-ex", command)]
        gdb = ["gdb", "-nx", "-batch", "-p", str(pids[0]), *commands]
        subprocess.run(gdb, capture_output=True, timeout=120)
        assert job.process.wait(60) == 0
    assert " work at " not in mpiq("stacks", "--core", *cores).stdout
    diagnosis = why("--core", *cores)
    assert calls(diagnosis) == ["MPI_Recv", "MPI_Recv"]
    assert (diagnosis["verdict"], kinds(diagnosis)[-1]) == ("stalled", "other-threads")


def test_idle_thread_prevents_a_proof_whatever_its_library_is_called(tmp_path):
    source = "#include <unistd.h>\nvoid *serve(void *unused) { for (;;) pause(); }"
    library = tmp_path / "libopenblas.so"
    compiler = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(compiler, input=source, text=True, check=True)
    with ON_SAMPLE.start(2, "gated.c", "pool", library) as job:
        diagnosis = why_settled(job, [RECV, RECV], may_deadlock=False)
    assert (diagnosis["verdict"], calls(diagnosis)) == ("stalled", [RECV, RECV])
    assert diagnosis["probable"] == "0-1"
    assert [assumption["kind"] for assumption in diagnosis["assumptions"]] == ["other-threads"]


def test_peer_that_has_died_is_named():
    with ON_SAMPLE.start(2, "gated.c", "transit", options=["--keep-going"]) as job:
        check_waiting(job, RECV, ASLEEP)
        sender = job.pids()[1]
        os.kill(sender, signal.SIGKILL)
        wait_until(lambda: not process_state(sender), "the sender to be reaped")
        diagnosis = why_settled(job, [RECV, ANYWHERE])
    assert diagnosis["verdict"] == "deadlock"
    assert [rank["state"] for rank in diagnosis["ranks"]] == ["blocked", "exited"]
    assert (diagnosis["deadlocked"], kinds(diagnosis)) == ("0", ["peer-died"])


@pytest.mark.parametrize("runtime", first_of_each("ch4 stock"), ids=str)
def test_mpi_whose_queues_cannot_be_read_gets_a_cycle_and_the_command(runtime):
    unreadable = {"MPIR_CVAR_CH4_NETMOD": "ofi", "MPIR_CVAR_NOLOCAL": "1", "FI_PROVIDER": "udp"}
    with runtime.start(2, "ring.c", "hang", "two words", env=unreadable) as job:
        diagnosis = why_settled(job, [RECV, RECV], may_deadlock=False)
        text = mpiq("why", "--interval", 0.05, *job.target).stdout
    assert (diagnosis["probable"], diagnosis["cycles"]) == ("0-1", [[0, 1]])
    assert {"receive-cycle", "no-queues", "arguments"} <= set(kinds(diagnosis))
    assert shlex.split(diagnosis["relaunch"]) == ["mpiq", "run", "--", *job.process.args]
    assert "ring.c:22" in text and f"\n    {diagnosis['relaunch']}\n" in text


@pytest.mark.parametrize(
    ("runtime", "seeds"),
    [(ON_SAMPLE, range(30))]
    + [
        (runtime, range(30 + 4 * turn, 34 + 4 * turn))
        for turn, runtime in enumerate(STOCK + NATIVE + RECORDED)
    ],
    ids=str,
)
def test_random_programs_end_as_simulated(runtime, seeds):
    results = [result for batch in batches(runtime, seeds) for result in run_batch(runtime, batch)]
    assert len(results) == len(seeds)
    for result in results:
        assert not result.is_wrong, (result.program.seed, result)
        if runtime.fits("ob1, sample") and not result.program.features:
            assert result.outcome in ("ended", "proved"), (result.program.seed, result)
            assert result.whole and result.has_cause, (result.program.seed, result)
    assert len(seeds) < 10 or {"ended", "proved"} <= {result.outcome for result in results}
