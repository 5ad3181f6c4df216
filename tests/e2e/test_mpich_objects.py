"""Objects that stock MPICH keeps in ways of its own. test_objects.py has the common ones."""

import json
import os
import shutil
import signal

import pytest
from harness import MPICHES, build, mpiq, mpiq_json, wait_until
from test_mpich import on_own_lists, start
from test_objects import RANKS, Hung, Row

MANY = 40


def found(job, *words, rank=0, status=0):
    return mpiq_json("handle", *words, *job.target, "--ranks", rank, status=status)["ranks"][0]


def stop(job):
    for pid in job.pids():
        os.kill(pid, signal.SIGSTOP)


@pytest.fixture(scope="module", params=MPICHES, ids=str)
def job(request):
    with start(request.param, 2, build(request.param, "mpich-objects.c")) as running:
        running.wait_for()
        wait_until(
            lambda: "next_waiting" in json.dumps(found(running, "window", "contested")),
            "rank 1 to ask for the lock",
        )
        stop(running)
        running.records = mpiq_json("objects", *running.target)["ranks"]
        yield running


def test_large_counts_and_unusual_parts_are_read(job):
    vector = found(job, "datatype", "large_vector")["object"]
    assert (vector["integers"], vector["large_counts"]) == ([], [3, 2, 5000000000])
    assert (vector["size"], vector["extent"]) == (6, 10000000002)
    darray = found(job, "datatype", "large_darray")["object"]
    assert (darray["integers"], darray["large_counts"]) == ([2, 0, 1, 0, -1, 2, 1], [10])
    real = found(job, "datatype", "real_of_kind")["object"]
    assert (real["combiner"], real["integers"], real["size"]) == ("f90_real", [10, 100], 8)
    (pair,) = found(job, "datatype", "pairs")["object"]["datatypes"]
    assert (pair["name"], pair["size"], pair["extent"]) == ("MPI_DOUBLE_INT", 12, 16)
    assert found(job, "datatype", "MPI_SHORT")["object"]["name"] == "renamed"


def test_freed_infos_and_windows_and_an_unfinished_window_are_not_listed(job):
    kept = list(range(1, MANY, 2))
    for record in job.records:
        pairs = [pair for info in record["infos"] for pair in info["pairs"]]
        assert sorted(int(pair["value"]) for pair in pairs if pair["key"] == "number") == kept
        assert sorted(window["bytes"] for window in record["windows"]) == [*kept, 1000]


def test_a_window_shows_who_waits_for_its_lock(job):
    holder, waiter = (found(job, "window", "contested", rank=rank)["object"] for rank in (0, 1))
    assert (holder["epochs"], holder["locks"]) == (["lock"], [{"mode": "exclusive", "target": 0}])
    assert holder["vendor"] == {"locks_granted": "1 exclusive", "next_waiting_for_lock": "1"}
    assert (waiter["epochs"], waiter["locks"]) == ([], [])


def envelope(message):
    return message["source"], message["tag"], message["bytes"]


def test_probed_messages_keep_their_envelopes(job):
    assert envelope(found(job, "message", "from_self")["object"]) == (0, 3, 20)
    assert envelope(found(job, "message", "large_message")["object"]) == (1, 4, 4 << 20)
    assert found(job, "message", "no_message")["object"]["name"] == "MPI_MESSAGE_NO_PROC"
    assert [len(record["messages"]) for record in job.records] == [2, 2]


@on_own_lists
def test_a_message_from_another_node_keeps_its_envelope(mpi):
    with start(mpi, 2, build(mpi, "mpich-objects.c"), nodes=2) as job:
        stop(job.wait_for())
        assert envelope(found(job, "message", "large_message")["object"]) == (1, 4, 4 << 20)


def test_a_closed_file_is_not_found(job):
    for index in (0, MANY // 2, MANY - 1):
        record = found(job, "file", f"closed_files[{index}]", status=1)
        assert record["object"] is None and "no live file" in record["not_found"]


@pytest.mark.parametrize("mpi", MPICHES, ids=str)
def test_files_are_found_by_handle_and_are_said_to_have_no_list(mpi):
    with start(mpi, RANKS, build(mpi, "objects.c", "-w")) as job:
        hung = Hung.read(None, Row("", {}, unknown=("file.communicator",)), job)
        answers = hung.answers[0]
        plain, some = (hung.handle("file", answers["file"][k]["handle"]) for k in ("plain", "some"))
        by_fortran = hung.handle("file", "--fortran", answers["fortran"]["file"]["value"])
        listing = mpiq("objects", "file", *job.target, status=None)
        assert hung.handle("file", "null_file")["object"]["name"] == "MPI_FILE_NULL"
        assert "no live file" in hung.handle("file", "0xdeadbeef", status=1)["not_found"]
    assert by_fortran["object"] == some["object"]
    assert hung.records[0]["files"] is None and "cannot tell" in listing.stdout

    # The view's filetype is a copy of the program's, and has holes that hide the position.
    assert some["object"]["position"] is None
    some["object"]["filetype"] = some["object"]["filetype"]["datatypes"][0]
    for label, record in [("plain", plain), ("some", some)]:
        file, expected = record["object"], answers["file"][label]
        hung.check("file", file, expected)
        unknown = {member for member in expected if file[member] is None}
        assert unknown == {"communicator"} | ({"position"} if label == "some" else set())


@pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")
@pytest.mark.parametrize("mpi", MPICHES, ids=str)
def test_a_fortran_op_shows_the_programs_function_and_not_a_relay(mpi):
    with start(mpi, 1, build(mpi, "fortran-op.f90", "-fc=gfortran")) as job:
        (op,) = mpiq_json("objects", "op", *job.wait_for().target)["ranks"][0]["ops"]
    assert op["function"]["name"].rstrip("_") == "keep_first" and op["commutes"] is False
    assert op["language"] in ("Fortran", None)
