"""Every program in tests/programs/hangs gets the answer in its first comment.

By default each runs on one runtime of every kind of evidence, and on the others in turn.
MPIQ_TEST_EVERYTHING=1 runs each on all, and from cores on all that can be.
"""

import os
import re
import shutil

import pytest
from hangs import EACH_EVIDENCE, HANGS, RECORDED, STOCK, dump_cores, expand
from settled import why, why_settled

EVERYTHING = bool(os.environ.get("MPIQ_TEST_EVERYTHING"))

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


def check(hang, diagnosis, verdicts):
    assert diagnosis["verdict"] in verdicts, diagnosis
    assert len(diagnosis["ranks"]) == hang.size
    blocked = {rank for rank in range(hang.size) if hang.calls_of(rank)}
    for rank, found in enumerate(diagnosis["ranks"]):
        if rank in blocked:
            (call,) = found["calls"]
            assert found["state"] == "blocked" and call["name"] in hang.calls_of(rank)
            check_call(hang, rank, call)
        elif hang.ranks[rank].startswith("outside MPI"):
            assert found["state"] == "active"
    assert diagnosis["waiting_for"] == hang.waiting_for
    kinds = [finding["kind"] for finding in diagnosis["findings"]]
    if diagnosis["verdict"] == "deadlock":
        assert expand(diagnosis["deadlocked"]) == blocked
        assert kinds[: len(hang.findings)] == hang.findings
        assert diagnosis["behind"] in hang.behind
        assert diagnosis["cycles"]
    elif diagnosis["verdict"] == "stalled":
        assert any(not finding["cause"] for finding in diagnosis["findings"])
        assert hang.verdict == "deadlock" or set(hang.findings) <= set(kinds)


@pytest.mark.parametrize("hang, runtime, optimisation, from_cores", cases())
def test_hang_gets_its_answer(hang, runtime, optimisation, from_cores):
    verdicts = {hang.verdict}
    if "MPI_Win" in hang.text and not runtime.recorded:
        verdicts.add("stalled")  # only the recorder follows window calls
    with runtime.start(hang.size, hang.source, flags=[optimisation]) as job:
        diagnosis = why_settled(job, hang.places(), may_deadlock=hang.verdict == "deadlock")
        check(hang, diagnosis, verdicts)
        cores = dump_cores(job) if from_cores else []
    if cores:
        diagnosis = why("--core", *cores)
        shutil.rmtree(job.directory)
        check(hang, diagnosis, {"stalled"} if hang.name in NEEDS_TWO_LOOKS else verdicts)
