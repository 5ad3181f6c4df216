"""A live job, its cores and its snapshot give the same datatypes and other objects."""

import os
import signal

import pytest
from hangs import dump_cores
from harness import mpiq, mpiq_json
from runtimes import STOCK

LISTS = ["datatypes", "groups", "ops", "infos", "windows", "files", "messages"]

pytestmark = pytest.mark.skipif(not STOCK, reason="needs Open MPI")


@pytest.fixture(scope="module")
def job():
    with STOCK[0].start(3, "objects.c", flags=["-w"]) as running:
        for pid in running.wait_for().pids():
            os.kill(pid, signal.SIGSTOP)
        yield running


def objects(*target):
    record = mpiq_json("objects", *target, "--ranks", 0)["ranks"][0]
    assert all(record[name] for name in LISTS)
    return {name: record[name] for name in [*LISTS, "capabilities"]}


def test_cores_give_what_the_job_gives(job):
    assert objects("--core", *dump_cores(job)) == objects(*job.target)


def test_a_snapshot_has_them_only_if_asked(job):
    saved = job.directory / "saved.jsonl"
    mpiq("snapshot", *job.target, "-o", saved)
    assert '"datatypes"' not in saved.read_text() and '"capabilities"' not in saved.read_text()

    mpiq("snapshot", *job.target, "--objects", "-o", saved)
    live = objects(*job.target)
    assert objects("--snapshot", saved) == live
    for words in [
        ("datatype", "MPI_INT"),
        ("group", "MPI_GROUP_NULL"),
        ("file", live["files"][0]["handle"]),
        ("window", next(window["name"] for window in live["windows"] if "name" in window)),
    ]:
        first, second = (
            mpiq_json("handle", *words, *target, "--ranks", 0)["ranks"][0]["object"]
            for target in (job.target, ("--snapshot", saved))
        )
        assert first == second and first["type"] == words[0]
