"""What the recorder keeps of earlier calls reaches the record, also beside the MPI's own queues."""

import pytest
from harness import build
from test_recorder import SYSTEM_MPIS, named, place_of, recorded, records_when

SOURCE = "recorder/journals.c"
LAST_CALLS = [["MPI_Wait"], ["MPI_Intercomm_create"], ["MPI_Comm_create_group"]]


def at(marker):
    return place_of(SOURCE, marker)


def call_names(record):
    return [call["name"] for call in record.get("calls") or []]


@pytest.fixture(scope="module", params=SYSTEM_MPIS, ids=str)
def ranks(request):
    def hung(records):
        return [call_names(record) for record in records] == LAST_CALLS

    with recorded(request.param, 3, build(request.param, SOURCE, "-w")) as job:
        return records_when(job, hung)


def shares(record, comm):
    """For each recent collective, the bytes that it sends and receives."""

    def size(amount):
        if amount is None:
            return None
        if "count" in amount:
            return amount["count"] * amount["type_size"]
        counts = amount["counts"]
        return "dropped" if counts is None else [n * amount["type_size"] for n in counts]

    calls = named(record, comm)["collectives"]["recent"]
    return {
        call["name"][4:]: (size(call.get("sent")), size(call.get("received"))) for call in calls
    }


def test_each_member_has_its_shares_by_its_role(ranks):
    assert shares(ranks[0], "amounts") == {
        "Bcast": (None, 6),
        "Gather": (8, 8),
        "Reduce": (20, None),
        "Allgatherv": (4, "dropped"),  # Four later calls have had counts.
        "Gatherv": (4, [4, 0, 8]),
        "Scatterv": ([4, 0, 8], 4),
        "Reduce_scatter": ([4, 0, 8], 4),
        "Alltoallw": ([1, 4, 8], [1, 1, 1]),
    }
    assert shares(ranks[1], "amounts") == {
        "Bcast": (6, None),
        "Gather": (8, None),
        "Reduce": (20, None),
        "Allgatherv": (0, [4, 0, 8]),
        "Gatherv": (0, None),
        "Scatterv": (None, 0),
        "Reduce_scatter": ([4, 0, 8], 0),
        "Alltoallw": ([1, 4, 8], [4, 4, 4]),
    }
    assert shares(ranks[1], "ring") == {"Neighbor_alltoallv": ([8], [4])}
    calls = named(ranks[2], "amounts")["collectives"]["recent"]
    assert [call["bytes"] for call in calls] == [6, 8, 20, 0, 0, 0, 0, 0]
    assert (calls[2]["operation"], calls[2]["received"]["datatype"]) == ("MPI_MAX", "MPI_INT")


def test_sites_show_where_ranks_parted_long_ago(ranks):
    for record, turns in zip(ranks, (99, 100, 100), strict=True):
        collectives = named(record, "loops")["collectives"]
        assert [
            (s["location"], s["calls"], s["first"], s["last"]) for s in collectives["sites"]
        ] == [
            (at("LOOPS"), turns, 1, turns),
            (at("LOOPS AGAIN"), 150 - turns, turns + 1, 150),
        ]
        recent = [(call["sequence"], call["location"]) for call in collectives["recent"]]
        assert recent == [(sequence, at("LOOPS AGAIN")) for sequence in range(120, 151)]


def test_order_runs_across_communicators_messages_windows_and_files(ranks):
    world = named(ranks[0], "MPI_COMM_WORLD")
    events = [
        *named(ranks[0], "amounts")["collectives"]["recent"],
        *named(ranks[0], "loops")["collectives"]["recent"],
        *named(ranks[0], "messages")["history"],
        *world["freed_windows"][0]["recent"],
        *world["closed_files"][0]["recent"],
        *world["windows"][0]["recent"],
        *named(ranks[0], "last")["collectives"]["recent"],
    ]
    orders = [event["order"] for event in events]
    assert orders == sorted(set(orders))


def test_communicator_says_where_it_was_made(ranks):
    world = named(ranks[0], "MPI_COMM_WORLD")
    origin = {"name": "MPI_Comm_dup", "location": at("COPIES"), "communicator": world["id"]}
    assert named(ranks[0], "loops")["origin"] == origin
    assert "origin" not in world


def test_history_has_modes_and_what_wildcards_matched(ranks):
    def summary(messages):
        flags = ("any_source", "any_tag", "synchronous", "buffered")
        return [(m["peer"], m["tag"], m["bytes"], *filter(m.get, flags)) for m in messages]

    receiver, sender = (named(record, "messages") for record in ranks[:2])
    assert summary(sender["history"]) == [
        (0, 5, 4, "buffered"),
        (0, 6, 8, "synchronous"),
        (0, 7, 12),
        (2, 8, 16, "synchronous"),
    ]
    assert summary(receiver["history"]) == [
        (1, 5, 4, "any_source"),
        (1, 6, 8, "any_tag"),
        (1, 7, 12),
    ]
    assert [message["sequence"] for message in receiver["history"]] == [1, 2, 3]
    assert receiver["history"][0]["location"] == at("TAKES ANY")
    assert summary(receiver["probed"]) == [(1, 7, 12, "any_source", "any_tag")]
    assert receiver["probed"][0]["location"] == at("PROBES")


def test_freed_request_is_kept_with_both_its_lines(ranks):
    (freed,) = ranks[1]["freed_requests"]
    assert (freed["kind"], freed["world_peer"], freed["tag"], freed["state"]) == (
        "send",
        2,
        8,
        None,
    )
    assert (freed["location"], freed["freed_location"]) == (at("STARTS"), at("FREES"))
    assert freed["communicator"] == named(ranks[1], "messages")["id"]
    assert "awaited" not in freed
    assert ranks[0]["freed_requests"] == []


@pytest.mark.parametrize("mpi", [m for m in SYSTEM_MPIS if m.family == "openmpi"], ids=str)
def test_wait_on_a_stale_handle_marks_the_freed_request(mpi):
    with recorded(mpi, 1, build(mpi, SOURCE, "-w"), "stale") as job:
        (record,) = records_when(job, lambda found: call_names(found[0]) == ["MPI_Waitall"])
    (freed,) = record["freed_requests"]
    assert (freed["origin"]["name"], freed["tag"], freed["awaited"]) == ("MPI_Recv_init", 3, True)


def test_freed_windows_and_closed_files_are_kept(ranks):
    world = named(ranks[1], "MPI_COMM_WORLD")
    (window,), (file,) = world["freed_windows"], world["closed_files"]
    assert (window["name"], window["location"], window["fences"]) == (
        "first",
        at("FIRST WINDOW"),
        2,
    )
    assert [(call["name"], call["sequence"]) for call in window["recent"]] == [
        ("MPI_Win_fence", 1),
        ("MPI_Win_fence", 2),
        ("MPI_Win_free", 3),
    ]
    assert file["name"] == "..." + "x" * 120 + ".tmp"
    assert [call["name"] for call in file["recent"]] == ["MPI_File_close"]


def test_open_epochs_have_their_groups(ranks):
    windows = [named(record, "MPI_COMM_WORLD")["windows"][0] for record in ranks]
    groups = [(window.get("exposure_group"), window.get("access_group")) for window in windows]
    assert groups == [("2-1", None), (None, None), (None, "0")]
    names = [call["name"] for call in windows[0]["recent"]]
    assert names == ["MPI_Win_post", "MPI_Win_test", "MPI_Win_post"]


def test_calls_in_progress_have_their_details(ranks):
    (waited,) = ranks[0]["calls"][0]["requests"]
    (origin,) = (item["origin"] for item in ranks[0]["requests"] if item["handle"] == waited)
    assert (origin["nonblocking"], origin["operation"]) == (True, "MPI_MIN")
    assert origin["sent"] == {"count": 7, "datatype": "MPI_FLOAT", "type_size": 4}
    (bridge,), (subset,) = ranks[1]["calls"], ranks[2]["calls"]
    assert bridge["tag"] == 11
    assert bridge["leaders"] == {
        "local_leader": 0,
        "peer_communicator": named(ranks[1], "MPI_COMM_WORLD")["id"],
        "remote_leader": 2,
        "world_remote_leader": 2,
    }
    assert (subset["tag"], subset["group"]) == (12, "2,0")
