"""Waits until a job has come to rest, and only then asks why it hangs.

The sign of rest is in the ranks' stacks and progress counters, and never in the verdict. A test
that waited for the verdict that it wants would pass even if most of mpiq's answers were wrong.
"""

import json
import time

from harness import mpiq

# A rank's place is one of these, or the MPI function that it is in, as in "MPI_Send|MPI_Ssend".
ASLEEP = "asleep outside MPI"
ANYWHERE = "anywhere"
TRIES = 3


def why(*target, interval=0.05):
    """The diagnosis, whose exit status must fit its verdict."""
    looks = ["--interval", interval] if target[0] in ("--launcher", "--pid") else []
    return diagnosis_in(mpiq("why", *target, *looks, "--format", "json", status=None))


def diagnosis_in(result):
    assert result.stdout, result
    diagnosis = json.loads(result.stdout)
    assert result.returncode in ((3,) if diagnosis["verdict"] == "deadlock" else (0, 4)), result
    return diagnosis


def causes_in(diagnosis):
    return [finding["kind"] for finding in diagnosis["findings"] if finding["cause"]]


def place_of(record):
    threads = record.get("threads") or []
    calls = [thread["mpi_call"]["name"] for thread in threads if "mpi_call" in thread]
    if calls or not threads:
        return " ".join(map(str, calls))
    functions = [frame.get("function") or "" for frame in threads[0]["frames"] or []]
    return ASLEEP if any("sleep" in function for function in functions) else ""


def _rests_at(place, record):
    """Whether the rank is there, and did nothing with the processor time that it had."""
    looks = record.get("looks") or {}
    had_its_chance = looks.get("ran") or looks.get("stopped")
    return place_of(record) in place.split("|") and had_its_chance and not looks["moved"]


def settle(job, places, may_deadlock=True, timeout=120):
    """Returns once two snapshots in a row find each rank at rest in its place, with the same
    progress. Unless the job may deadlock, none of the snapshots on the way may say that it has."""
    deadline = time.monotonic() + timeout
    fixed = {rank: place for rank, place in enumerate(places) if place != ANYWHERE}
    if not job.has_started:
        job.pids()
    records, before, pause = {}, None, 0.05
    while True:
        result = mpiq("snapshot", "-o", "-", "--interval", 0.05, *job.target, status=None)
        # Until some rank has loaded its MPI library, there is nothing to read.
        too_early = result.returncode == 1 and "no MPI ranks" in result.stderr and not records
        assert too_early or result.returncode in (0, 4), (result, job.output())
        if not may_deadlock and not too_early:
            saved = mpiq("why", "--snapshot=-", "--format=json", input=result.stdout, status=None)
            assert diagnosis_in(saved)["verdict"] != "deadlock", saved.stdout
        records = {record["rank"]: record for record in map(json.loads, result.stdout.splitlines())}
        at_rest = all(_rests_at(place, records.get(rank, {})) for rank, place in fixed.items())
        now = at_rest and [records[rank].get("progress") for rank in fixed]
        if at_rest and now == before:
            return
        before = now
        if not at_rest:
            # Reading the ranks takes processor time that they need in order to arrive.
            time.sleep(pause := min(2 * pause, 1))
        found = {rank: (place_of(record), record.get("looks")) for rank, record in records.items()}
        assert time.monotonic() < deadline, f"not at rest in {places}: {found}\n{job.output()}"


def why_settled(job, places, may_deadlock=True):
    """The diagnosis of a job at rest in these places. It must be the same every time, except for
    the calls of ranks that may be anywhere."""

    def lasting_part(diagnosis):
        ranks = zip(diagnosis["ranks"], places, strict=True)
        return {**diagnosis, "ranks": [rank for rank, place in ranks if place != ANYWHERE]}

    settle(job, places, may_deadlock)
    first, *others = (why(*job.target) for _ in range(TRIES))
    for other in others:
        assert lasting_part(other) == lasting_part(first)
    assert may_deadlock or first["verdict"] != "deadlock", first
    return first
