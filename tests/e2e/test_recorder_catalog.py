"""What the recorder alone knows of objects, beyond what test_objects.py asks of every runtime."""

import os
import re
import signal

import pytest
from harness import build, mpiq_json
from runtimes import RECORDED, first_of_each, plugin_without_native_readers
from test_recorder import SYSTEM_MPIS, all_wait_for_99, recorded, records_when


def ask(*words, status=0):
    plugin = plugin_without_native_readers()
    return mpiq_json(*words, "--plugin", plugin, status=status)["ranks"][0]


@pytest.fixture(scope="module", params=first_of_each("ob1, mpich", RECORDED), ids=str)
def record(request):
    with request.param.start(1, "recorder/catalog.c", flags=["-w"]) as job:
        os.kill(job.wait_for().pids()[0], signal.SIGSTOP)
        growth = int(re.findall(r"grew (\S+)", job.output())[0])
        facts = {"growth": growth, "family": request.param.mpi.family}
        return ask("objects", *job.target) | ask("queues", *job.target) | facts


def named(record, kind, name):
    (found,) = (item for item in record[kind] if item.get("name") == name)
    return found


def test_short_lived_objects_leave_nothing_behind(record):
    assert (record["groups"], record["ops"], record["infos"]) == ([], [], [])
    assert len(record["datatypes"]) < 10
    assert record["growth"] < 5000 * 8  # A leak would be 32 bytes or more in each round.


def test_a_datatype_of_very_many_blocks_keeps_its_shape_and_combiner(record):
    found = named(record, "datatypes", "long")
    assert (found["size"], found["combiner"], found["integers"]) == (70000, "indexed_block", None)


def test_freeing_a_part_from_get_contents_leaves_the_programs_own_handle(record):
    part = named(record, "datatypes", "held twice")
    assert not part.get("freed")
    assert [(item["name"], item["size"]) for item in part["datatypes"]] == [("MPI_REAL", 4)]
    assert named(record, "datatypes", "outer")["datatypes"][0]["handle"] == part["handle"]


def test_large_counts_are_kept_apart(record):
    if record["family"] != "mpich":
        pytest.skip("Open MPI has no large-count constructors")
    found = named(record, "datatypes", "large")
    assert (found["integers"], found["large_counts"]) == ([1, 0], [1 << 33, 4, 2])
    assert found["extent"] == 1 << 33


def test_epochs_end_and_an_unchecked_lock_is_not_held(record):
    states = [(item["name"], item["epochs"], item["locks"]) for item in record["windows"]]
    assert states == [("closed", [], []), ("unchecked", ["lock"], [])]


def test_a_position_is_known_while_asking_is_cheap(record):
    near, far = (named(record, "files", name) for name in ("near", "far"))
    assert (near["position"], far["position"]) == (16, None)
    assert (far["filetype"]["integers"], far["filetype"]["freed"]) == ([2, 1, 2], True)


def test_descriptions_outlive_their_types_and_lose_their_counts_when_too_many(record):
    receives = [item for comm in record["communicators"] for item in comm["receives"]]
    assert [item["datatype_description"] for item in receives] == [
        "vector of 5 x 3 MPI_INT",
        "vector of MPI_INT",
    ]


@pytest.mark.parametrize("binding", ["HEADER", "F08"])
@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_fortran_objects_have_the_programs_function_and_line(mpi, binding):
    with recorded(mpi, 2, build(mpi, "recorder/bindings.F90", f"-D{binding}", "-w")) as job:
        records_when(job, all_wait_for_99)
        record = ask("objects", *job.target, "--ranks", 0)
        search = ask("handle", "op", "--fortran", 77, *job.target, "--ranks", 0, status=1)
    assert search["not_found"].startswith("no live") == (mpi.family == "mpich"), search
    (op,), (datatype,) = record["ops"], record["datatypes"]
    assert (op["function"]["name"], op["language"], op["commutes"]) == ("keep", "Fortran", False)
    assert (datatype["integers"], datatype["datatypes"][0]["name"]) == ([2], "MPI_INTEGER")
    assert all(item["location"].startswith("bindings.F90:") for item in (op, datatype))
