"""Every program in tests/programs/hangs gets the answer in its first comment.

By default each runs on one runtime of every kind of evidence that has counters, on one that has
none, and on the others in turn. MPIQ_TEST_EVERYTHING=1 runs each on all, and from cores on all that
have no recorder.
"""

import os
import re
import shutil

import pytest
from hangs import HANGS, dump_cores, expand
from harness import mpiq
from runtimes import EACH_EVIDENCE, NATIVE, RUNTIMES, first_of_each
from settled import causes_in, settle, why, why_settled

EVERYTHING = bool(os.environ.get("MPIQ_TEST_EVERYTHING"))
TURNS = 16

# Open MPI's counters do not cover a freed communicator, a window, or the draining of a buffer.
NEEDS_TWO_LOOKS = {
    "sender-freed-communicator",
    "extra-fence-before-win-free",
    "buffer-detached-before-receive",
}


def runtimes_for(index, hang):
    if EVERYTHING:
        return list(filter(hang.runs_on, RUNTIMES))
    native = list(filter(hang.runs_on, NATIVE))
    others = [runtime for runtime in RUNTIMES if runtime not in EACH_EVIDENCE + NATIVE]
    chosen = [native[index % len(native)]] if native else []
    return list(filter(hang.runs_on, EACH_EVIDENCE + chosen + others[index % TURNS :: TURNS]))


def cases():
    for index, hang in enumerate(HANGS.values()):
        for turn, runtime in enumerate(runtimes_for(index, hang)):
            from_cores = not (runtime.recorded or runtime.tcp) and (EVERYTHING or index % 13 == 0)
            optimisation = "-O2" if (index + turn) % 2 else "-O0"
            name = f"{hang}-{runtime}{optimisation}"
            yield pytest.param(hang, runtime, optimisation, from_cores, id=name)


def check_call(hang, rank, call):
    expected = hang.ranks[rank].split(";")[0]
    in_python = hang.source.suffix == ".py"
    if not (in_python and call["name"] == "MPI_Finalize"):
        file, line = call["location"].rsplit(":", 1)
        assert file.endswith(hang.source.name)
        assert ("." if in_python else call["name"]) in hang.text.splitlines()[int(line) - 1]
    if "on MPI_COMM_WORLD" in expected:
        assert call["communicator"] == "0"
        peer = re.search(r"(?:source|dest) (\d+)", expected)
        if peer:
            assert call["waits_for"] == {"mode": "all", "ranks": peer[1]}
        if "MPI_ANY_SOURCE" in expected or "MPI_Waitany" in expected:
            assert call["waits_for"]["mode"] == "any"
            assert expand(call["waits_for"]["ranks"]) == set(range(hang.size)) - {rank}


def check_ranks(hang, diagnosis):
    assert len(diagnosis["ranks"]) == hang.size
    for rank, found in enumerate(diagnosis["ranks"]):
        if hang.calls_of(rank):
            (call,) = found["calls"]
            assert found["state"] == "blocked" and call["name"] in hang.calls_of(rank)
            check_call(hang, rank, call)
        elif hang.ranks[rank].startswith("outside MPI"):
            assert found["state"] == "active"


def answer_in(diagnosis):
    return "probable" if diagnosis["probable"] else diagnosis["verdict"]


def check_deadlock(hang, runtime, diagnosis):
    """Proved or probable, it has the same ranks, cycles and causes."""
    stuck = {rank for rank, line in enumerate(hang.ranks) if not line.startswith("running")}
    assert expand(diagnosis["deadlocked"] or diagnosis["probable"]) == stuck
    findings = hang.findings_on(runtime)
    assert causes_in(diagnosis)[: len(findings) or None] == findings
    assert diagnosis["behind"] in hang.behind
    assert diagnosis["cycles"] or not findings  # opaque calls alone name no rank
    assumed = [assumption["kind"] for assumption in diagnosis["assumptions"]]
    assert bool(assumed) == bool(diagnosis["probable"])
    assert set(hang.value("assumes").split()) <= set(assumed)
    for assumption in diagnosis["assumptions"]:
        assert assumption["text"] and set() < expand(assumption["ranks"]) <= stuck


def check(hang, runtime, diagnosis, answers):
    answer = answer_in(diagnosis)
    assert answer in answers, diagnosis
    check_ranks(hang, diagnosis)
    assert diagnosis["waiting_for"] == (hang.waiting_for if answer == "waiting" else "")
    if answer in ("deadlock", "probable"):
        check_deadlock(hang, runtime, diagnosis)
    elif hang.verdict in ("deadlock", "probable"):
        assert causes_in(diagnosis)[:1] in ([], hang.findings_on(runtime)[:1])
    else:
        assert causes_in(diagnosis) == []
    if answer in ("stalled", "unknown"):
        gaps = {finding["kind"] for finding in diagnosis["findings"] if not finding["cause"]}
        # Without counters, it is reason enough that a core is only one sample.
        assert gaps and (hang.verdict != "stalled" or gaps & {hang.value("finding"), "one-look"})


def answers_from_cores(hang, runtime, live):
    """A core is one sample, which proves something only where messages are counted."""
    if hang.verdict == "waiting":
        return {"waiting"} if runtime.fits("ob1, sample") else {"waiting", "unknown"}
    if live == "deadlock" and runtime.fits(
        "sample" if hang.name in NEEDS_TWO_LOOKS else "ob1, sample"
    ):
        return {"deadlock"}
    return {"probable", "stalled", "unknown"}


@pytest.mark.parametrize("hang, runtime, optimisation, from_cores", cases())
def test_hang_gets_its_answer(hang, runtime, optimisation, from_cores):
    answer = hang.answer_on(runtime)
    with hang.start(runtime, optimisation) as job:
        diagnosis = why_settled(job, hang.places(), may_deadlock=hang.verdict == "deadlock")
        check(hang, runtime, diagnosis, {answer})
        cores = dump_cores(job) if from_cores and hang.verdict != "probable" else []
    if cores:
        diagnosis = why("--core", *cores)
        shutil.rmtree(job.directory)
        check(hang, runtime, diagnosis, answers_from_cores(hang, runtime, answer))


@pytest.mark.parametrize("runtime", first_of_each("mpich stock"), ids=str)
def test_cores_do_not_show_that_nothing_moved(runtime):
    hang = HANGS["receive-ring"]
    with hang.start(runtime, "-O0") as job:
        settle(job, hang.places())
        cores = dump_cores(job)
    text = mpiq("why", "--core", *cores).stdout
    shutil.rmtree(job.directory)
    assert "The ranks were seen only once" in text and "Nothing moved" not in text, text


@pytest.mark.parametrize("runtime", first_of_each("ob1 stock"), ids=str)
def test_probable_deadlock_reads_like_a_proved_one_and_says_what_it_assumes(runtime):
    hang = HANGS["polling-with-wrong-tag"]
    with hang.start(runtime, "-O0") as job:
        diagnosis = why_settled(job, hang.places(), may_deadlock=False)
        # The vote on polling may miss, as in `why_settled`.
        texts = (mpiq("why", "--interval", 0.05, *job.target).stdout for _ in range(3))
        text = next((text for text in texts if not text.startswith("WAITING")), "")
    assert (diagnosis["verdict"], diagnosis["deadlocked"]) == ("stalled", "")
    assert (diagnosis["probable"], diagnosis["cycles"]) == ("0-2", [[0, 1]])
    assert [(each["kind"], each["ranks"]) for each in diagnosis["assumptions"]] == [
        ("polling", "0")
    ]
    assert text.startswith("PROBABLE DEADLOCK in job ")
    assert re.search(r"rank 0 .*polling-with-wrong-tag.c:\d+ +MPI_Test.* from rank 1, tag 7", text)
    for line in (
        "Cycle: 0 -> 1 -> 0",
        "Merely stuck behind: rank 2",
        "Likely cause: tag mismatch.",
        "Assumes: The polling loop goes on until a message comes (rank 0).",
    ):
        assert f"\n{line}" in text, text
