"""The first cause of hangs in sends and receives, on real jobs."""

import pytest
from harness import PROGRAMS, mpiq
from planted_jobs import save_hang, score, write_source
from planted_programs import MISTAKES, planted_program
from random_jobs import QUICK_START
from runtimes import first_of_each
from settled import causes_in, settle, why
from synthetic import write_snapshot

SOURCE = "message-mistakes.c"
STOCK, RECORDED = "ob1 stock", "mpich recorded"
BOTH = f"{STOCK}, {RECORDED}"


def line(comment):
    lines = (PROGRAMS / SOURCE).read_text().splitlines()
    (number,) = (number for number, text in enumerate(lines, 1) if f"/* {comment} */" in text)
    return f"{SOURCE}:{number}"


# The mistake, its runtimes, each rank's call, the first cause, and words that its text must have.
CASES = [
    (
        "send_after_barrier",
        BOTH,
        "Recv Barrier",
        "call-order",
        [line("early receive"), line("barrier between"), line("late send")],
    ),
    ("no_send_before_barrier", STOCK, "Recv Barrier", "missing-send", ["tag 22 from rank 1"]),
    ("no_receive_before_barrier", RECORDED, "Ssend Barrier", "missing-receive", ["to rank 1"]),
    ("ring_of_sends_with_one_tag", BOTH, "Send Send Send", "relies-on-buffering", []),
    ("late_send_to_wrong_rank", "ch4 tcp", "Send Recv Finalize", "wrong-peer", ["at rank 2"]),
    ("tags_received_in_other_order", STOCK, "Ssend Recv", "relies-on-buffering", []),
    ("posted_receive_has_other_tag", BOTH, "Send Send", "tag-mismatch", ["tag 22", "tag 21"]),
    (
        "receive_on_rotated_communicator",
        STOCK,
        "Recv Finalize Finalize",
        "wrong-communicator",
        ['"rotated"', "rank 1 sent it on MPI_COMM_WORLD"],
    ),
    (
        "wildcard_takes_named_message",
        f"ob1 recorded, {RECORDED}",
        "Recv Finalize Finalize",
        "wildcard-took-message",
        [f"MPI_ANY_SOURCE at {line('greedy receive')} took rank 1's message"],
    ),
    (
        "posted_wildcard_takes_message",
        BOTH,
        "Finalize Recv",
        "wildcard-took-message",
        ["MPI_ANY_TAG", "took rank 0's message with tag 21"],
    ),
    (
        "wildcard_takes_next_round",
        RECORDED,
        "Recv Finalize Finalize",
        "wildcard-took-message",
        [line("round receive"), "2 messages with tag 21 from rank 1, and 0 from rank 2"],
    ),
    (
        "buffers_detached_in_a_ring",
        BOTH,
        "Buffer_detach Buffer_detach Buffer_detach",
        "buffer-detached",
        ["send to rank 1 with tag 23"],
    ),
    ("receive_not_started", RECORDED, "Ssend Finalize", "receive-not-started", ["never started"]),
    ("wait_on_freed_request", STOCK, "Finalize Waitall", "freed-request", ["no pending request"]),
    (
        "wait_on_freed_request",
        "ob1 recorded",
        "Finalize Waitall",
        "freed-request",
        [f"freed at {line('early free')}"],
    ),
]


def snapshot_of(runtime, mistake, calls, directory):
    places = [f"MPI_{call}" for call in calls.split()]
    with runtime.start(len(places), SOURCE, mistake, flags=["-O0"], env=QUICK_START) as job:
        settle(job, places)
        path = directory / "hang.json"
        mpiq("snapshot", "-o", path, "--interval", 0.1, *job.target, status=None)
    return path


@pytest.mark.parametrize(
    "mistake, runtime, calls, kind, words",
    [
        pytest.param(mistake, runtime, *rest, id=f"{mistake}-{runtime}")
        for mistake, runtimes, *rest in CASES
        for runtime in first_of_each(runtimes)
    ],
)
def test_first_cause_names_the_mistake(mistake, runtime, calls, kind, words, tmp_path):
    diagnosis = why("--snapshot", snapshot_of(runtime, mistake, calls, tmp_path))
    first = diagnosis["findings"][0]
    assert (first["kind"], first["cause"]) == (kind, True), diagnosis["findings"]
    assert first["support"] in ("likely", "shown", "certain")
    assert [word for word in words if word not in first["text"]] == [], first
    if runtime.recorded:
        assert not any("mpiq run" in finding["fix"] for finding in diagnosis["findings"])


@pytest.mark.parametrize("runtime", first_of_each(STOCK), ids=str)
def test_causes_that_the_evidence_does_not_tell_apart_are_listed(runtime, tmp_path):
    path = snapshot_of(runtime, "send_behind_pointer", "Recv Barrier", tmp_path)
    diagnosis = why("--snapshot", path)
    lead, *rest = causes_in(diagnosis)
    assert lead == "undecided" and diagnosis["findings"][0]["candidates"] == rest
    assert set(rest) == {"call-order", "missing-send", "collective-skipped"}
    for form in "text", "html":
        report = " ".join(
            mpiq("why", "--snapshot", path, "--format", form, status=3).stdout.split()
        )
        for words in "Cause unclear:", "To tell them apart:", "Either:", "Or:", "Against:":
            assert words in report
        assert "Likely cause" not in report


@pytest.mark.parametrize("runtime", first_of_each(STOCK), ids=str)
def test_posted_wildcard_may_have_a_wrong_tag_or_be_meant_to_stay(runtime, tmp_path):
    path = snapshot_of(runtime, "posted_wildcard_has_other_tag", "Barrier Ssend", tmp_path)
    assert causes_in(why("--snapshot", path)) == ["undecided", "tag-mismatch", "missing-receive"]


@pytest.mark.parametrize("runtime", first_of_each("ob1 recorded"), ids=str)
def test_one_planted_mistake_of_each_kind_gets_no_wrong_cause(runtime, tmp_path):
    programs = [planted_program(seed) for seed in range(len(MISTAKES))]
    source = write_source(programs, tmp_path)
    scores = {}
    for number, program in enumerate(programs):
        save_hang(runtime, source, number, program, tmp_path / "hang.json")
        scores[program.mistake] = score(program.mistake, why("--snapshot", tmp_path / "hang.json"))
    assert "wrong" not in scores.values() and list(scores.values()).count("right") >= 8, scores


@pytest.mark.parametrize("runtime", first_of_each("ob1 recorded"), ids=str)
def test_wrong_peer_is_a_candidate_beside_a_missing_call(runtime, tmp_path):
    programs = [planted_program(seed) for seed in (3181, 3281)]
    source = write_source(programs, tmp_path)
    for number, program in enumerate(programs):
        save_hang(runtime, source, number, program, tmp_path / "hang.json")
        assert program.mistake == "peer"
        assert "wrong-peer" in causes_in(why("--snapshot", tmp_path / "hang.json"))[:2]


def test_advice_on_unread_ranks_fits_how_the_job_was_read(tmp_path):
    def advice(*target):
        (finding,) = (each for each in why(*target)["findings"] if each["kind"] == "unread")
        return finding["fix"]

    whole = write_snapshot(tmp_path / "whole", "wildcard", 4)
    (tmp_path / "part").write_text(whole.read_text().splitlines()[0])
    assert advice("--snapshot", whole, "--ranks", "0-1") == "Leave out --ranks."
    assert advice("--snapshot", tmp_path / "part").startswith("Give the snapshots of all")
