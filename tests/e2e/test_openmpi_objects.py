"""What is particular to Open MPI's objects: its components for windows and files, the datatypes
that it keeps no list of, and the requests that are neither sends nor receives."""

import re

import pytest
from harness import mpiq_json, wait_until
from runtimes import STOCK

# The one-sided components that make requests. pt2pt ended with Open MPI 4, and conda-forge's builds
# can use UCX only from 5.0 on.
COMPONENTS = [
    pytest.param(runtime, name, id=f"{runtime}-{name}")
    for runtime in STOCK
    for name in ("rdma", "pt2pt" if runtime.mpi.version < (5,) else "ucx")
]


@pytest.mark.parametrize(("runtime", "component"), COMPONENTS)
def test_requests_of_idup_files_and_windows_are_listed(runtime, component):
    env = {
        "OMPI_MCA_osc": component,
        "OMPI_MCA_osc_ucx_tls": "any",
        "OMPI_MCA_osc_ucx_devices": "any",
    }
    with runtime.start(2, "other-requests.c", env=env) as job:
        made = dict(re.findall(r"^(\S+) (0x\w+)$", job.wait_for().output(), re.M))
        record = mpiq_json("requests", *job.target, "--ranks", 0)["ranks"][0]
        comms = mpiq_json("comms", *job.target, "--ranks", 0)["ranks"][0]["communicators"]
        diagnosis = mpiq_json("why", *job.target, status=None)
    listed = {request["handle"]: request for request in record["requests"]}
    file, window, complete, pending = (
        listed.pop(made[label]) for label in ("file", "window", "complete-idup", "pending-idup")
    )
    ids = {comm["name"]: comm["id"] for comm in comms}
    assert (file["kind"], window["kind"]) == ("file", "window")
    assert not any(request.get("cancelled") for request in record["requests"])
    for idup, state, parent in (
        (complete, "complete", "MPI_COMM_WORLD"),
        (pending, "pending", "parent"),
    ):
        assert (idup["kind"], idup["state"]) == ("collective", state)
        assert (idup["origin"]["name"], idup["communicator"]) == ("MPI_Comm_idup", ids[parent])
    # What is left is the reduction in which the members agree on the new communicator's id.
    assert [other["kind"] for other in listed.values() if not other.get("internal")] == [
        "collective"
    ]
    assert not record.get("incomplete")
    assert diagnosis["verdict"] != "deadlock" and not diagnosis["probable"]


def objects_of(job, kind, rank=0):
    return mpiq_json("objects", kind, *job.target, "--ranks", rank)["ranks"][0]


def object_named(job, kind, variable, rank=0):
    return mpiq_json("handle", kind, variable, *job.target, "--ranks", rank)["ranks"][0]["object"]


@pytest.mark.parametrize("runtime", STOCK, ids=str)
def test_datatypes_of_another_thread_are_listed(runtime):
    with runtime.start(1, "openmpi-objects.c", "thread") as job:
        record = objects_of(job.wait_for(), "datatype")
    assert sorted(item["combiner"] for item in record["datatypes"]) == ["contiguous", "vector"]
    assert not record.get("incomplete")


@pytest.mark.parametrize("runtime", STOCK[:1], ids=str)
def test_a_datatype_beyond_the_search_is_found_by_its_handle(runtime):
    with runtime.start(1, "openmpi-objects.c", "large-heap") as job:
        record = objects_of(job.wait_for(), "datatype")
        found = object_named(job, "datatype", "hidden")
        other = mpiq_json("handle", "datatype", "block", *job.target, status=1)["ranks"][0]
    assert record["incomplete"] == ["datatypes"]
    assert found["handle"] not in [item["handle"] for item in record["datatypes"]]
    assert (found["name"], found["integers"]) == ("hidden", [3, 1, 2])
    assert found["datatypes"][0]["datatypes"][0]["name"] == "MPI_DOUBLE"
    assert "no " in other["not_found"]


@pytest.mark.parametrize("runtime", STOCK, ids=str)
def test_a_lock_that_a_rank_waits_for_is_not_shown_as_held(runtime):
    with runtime.start(2, "openmpi-objects.c", "contended") as job:
        job.wait_for()
        wait_until(lambda: object_named(job, "window", "contended", 1).get("vendor"), "the wait")
        waiting, quiet = (object_named(job, "window", name, 1) for name in ("contended", "quiet"))
    assert (waiting["locks"], waiting["epochs"]) == (None, None)
    assert "exclusive lock on 0" in str(waiting["vendor"])
    assert (quiet["locks"], quiet["epochs"]) == ([{"mode": "exclusive", "target": 1}], ["lock"])
