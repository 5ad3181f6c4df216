"""Every program in tests/programs/hangs gets the answer in its first comment.

By default each runs on one runtime of every kind of evidence, and on the others in turn.
MPIQ_TEST_EVERYTHING=1 runs each on all, and from cores on all that can be.
"""

import os
import re
import shutil

import pytest
from hangs import EACH_EVIDENCE, HANGS, RECORDED, STOCK, dump_cores, expand, why, why_once

EVERYTHING = bool(os.environ.get("MPIQ_TEST_EVERYTHING"))

# The first findings.
CAUSES = {
    "allreduce-skipped-by-early-return": "collective-mismatch",
    "allreduce-versus-bcast": "collective-mismatch",
    "barrier-on-world-instead-of-half": "collective-communicator-mismatch",
    "barriers-in-opposite-order": "collective-communicator-mismatch",
    "bcast-roots-disagree": "collective-root-mismatch",
    "collective-only-in-output-thread": "missing-send",
    "dup-skipped-by-one-rank": "collective-mismatch",
    "exception-on-one-rank": "peer-finalized",
    "file-write-all-skipped-by-empty-rank": "collective-skipped",
    "finalize-on-error-path": "peer-finalized",
    "halo-tags-differ": "tag-mismatch",
    "iallreduce-never-joined": "collective-skipped",
    "isend-waited-before-receive": "relies-on-buffering",
    "large-halo-with-one-wrong-tag": "tag-mismatch",
    "large-send-to-wrong-rank": "peer-finalized wrong-peer",
    "master-expects-one-result-too-many": "missing-send",
    "objects-received-before-sent": "receive-cycle",
    "pair-stuck-while-others-run": "relies-on-buffering",
    "persistent-send-not-restarted": "send-not-started",
    "receive-ring": "receive-cycle",
    "reduce-versus-bcast-then-barrier": "collective-mismatch",
    "send-on-duplicate-communicator": "wrong-communicator",
    "send-send-past-eager-limit": "relies-on-buffering",
    "sender-freed-communicator": "peer-finalized",
    "sendrecv-from-the-wrong-side": "wrong-peer",
    "sendrecv-tags-crossed": "tag-mismatch",
    "split-skipped-by-one-rank": "missing-send",
    "tag-mismatch-after-wraparound": "tag-mismatch",
    "waitall-one-unmatched-receive": "missing-send",
    "wildcard-probe-missing-stop": "peer-finalized",
    "win-fence-skipped": "collective-skipped",
    "win-lock-held-across-barrier": "lock-held",
    "win-locks-in-opposite-order": "lock-held",
    "world-collective-in-subgroup": "missing-send",
    "world-rank-used-in-subcomm": "wrong-peer",
}
BEHIND = {
    "isend-waited-before-receive": "0",
    "large-send-to-wrong-rank": "1",
    "waitall-one-unmatched-receive": "1,3",
    "world-rank-used-in-subcomm": "0,3",
}
# No counter shows whether the freed communicator carried a last message.
NEEDS_TWO_LOOKS = {"sender-freed-communicator"}


def cases():
    others = [runtime for runtime in STOCK + RECORDED if runtime not in EACH_EVIDENCE]
    for index, hang in enumerate(HANGS.values()):
        chosen = others if EVERYTHING else others[index % 6 :: 6]
        for turn, runtime in enumerate(filter(hang.runs_on, EACH_EVIDENCE + chosen)):
            from_cores = not runtime.recorded and (EVERYTHING or index % 12 == 0)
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


def check(hang, diagnosis):
    blocked = {rank for rank in range(hang.size) if hang.calls_of(rank)}
    for rank in blocked:
        assert diagnosis["ranks"][rank]["state"] == "blocked"
        check_call(hang, rank, diagnosis["ranks"][rank]["calls"][0])
    assert diagnosis["waiting_for"] == hang.waiting_for
    if diagnosis["verdict"] == "deadlock":
        assert expand(diagnosis["deadlocked"]) == blocked
        causes = CAUSES[hang.name].split()
        assert [finding["kind"] for finding in diagnosis["findings"]][: len(causes)] == causes
        assert diagnosis["behind"] == BEHIND.get(hang.name, diagnosis["behind"])
        assert diagnosis["cycles"]
    elif diagnosis["verdict"] == "stalled":
        assert any(not finding["cause"] for finding in diagnosis["findings"])


@pytest.mark.parametrize("hang, runtime, optimisation, from_cores", cases())
def test_hang_gets_its_answer(hang, runtime, optimisation, from_cores):
    verdicts = {hang.verdict}
    if "MPI_Win" in hang.text and not runtime.recorded:
        verdicts.add("stalled")

    def is_final(diagnosis):
        whole = diagnosis["verdict"] != "deadlock" or all(
            rank in expand(diagnosis["deadlocked"])
            for rank in range(hang.size)
            if hang.calls_of(rank)
        )
        return hang.has_come_to_rest(diagnosis) and diagnosis["verdict"] in verdicts and whole

    with runtime.start(hang.size, hang.source, flags=[optimisation]) as job:
        check(hang, why_once(job, is_final, may_deadlock=hang.verdict == "deadlock"))
        cores = dump_cores(job) if from_cores else []
    if cores:
        diagnosis = why("--core", *cores)
        shutil.rmtree(job.directory)
        if hang.name in NEEDS_TWO_LOOKS:
            verdicts = {"stalled"}
        assert hang.has_come_to_rest(diagnosis) and diagnosis["verdict"] in verdicts, diagnosis
        check(hang, diagnosis)
