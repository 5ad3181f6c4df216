"""The facts that proofs rest on: a record claims each one when it holds, and only then."""

import pytest
from harness import MPICHES, MPIS, OPENMPIS, SAMPLE, Job, build, mpiq_json
from test_recorder import named, recorded, records_when, waits_for_99

MPICH = MPICHES[:1]
WITH_SESSIONS = [mpi for mpi in OPENMPIS if mpi.version >= (5,)]


def start(mpi, state, with_recorder=True):
    flags = ["-DSAMPLE"] if mpi == SAMPLE else []
    program = build(mpi, "recorder/claims.c", "-O2", "-w", *flags)
    return (recorded if with_recorder and mpi != SAMPLE else Job)(mpi, 2, program, state)


def records_in(mpi, state, condition, with_recorder=True):
    with start(mpi, state, with_recorder) as job:
        return records_when(job.wait_for(), condition)


def is_in(record, name):
    return [call.get("name") for call in record.get("calls") or []] == [name]


def has_ended(record):
    return record["phase"] in ("finalizing", "finalized")


def sent_by(record, name):
    return [peer["sent"] for peer in named(record, name)["traffic"]["peers"]]


@pytest.mark.parametrize("mpi", [*MPICHES, SAMPLE], ids=str)
def test_counters_outlive_their_communicator_and_the_callbacks_of_finalize(mpi):
    with start(mpi, "freed") as job:
        records = records_when(job.wait_for(), lambda r: waits_for_99(r[0]) and has_ended(r[1]))
        (shown,) = mpiq_json("comms", "--pid", job.pids()[0])["ranks"]
    work = named(records[1], "work")
    assert work["freed"] and work["destroyed"]
    assert work["id"] == named(records[0], "work")["id"]
    assert sent_by(records[1], "work") == [2]
    assert [comm["name"] for comm in shown["communicators"]] == ["MPI_COMM_WORLD", "MPI_COMM_SELF"]


@pytest.mark.parametrize(("mpi", "kept"), [*((mpi, 24) for mpi in MPICH), (SAMPLE, 16)], ids=str)
def test_only_the_latest_freed_communicators_are_kept(mpi, kept):
    records = records_in(mpi, "many-freed", lambda r: all(map(waits_for_99, r)))
    names = [comm["name"] for comm in records[1]["communicators"] if comm.get("destroyed")]
    assert names == ["other"] * kept


@pytest.mark.parametrize("mpi", MPICHES, ids=str)
def test_rank_in_a_callback_of_the_world_is_not_finalizing(mpi):
    records = records_in(mpi, "world-callback", lambda r: is_in(r[1], "MPI_Finalize"))
    assert records[1]["phase"] == "initialized"
    assert records[1]["calls"][0]["kind"] == "other"


@pytest.mark.parametrize("mpi", MPICH, ids=str)
def test_rank_with_a_callback_on_a_predefined_datatype_is_never_finalizing(mpi):
    records = records_in(
        mpi, "datatype-callback", lambda r: is_in(r[1], "MPI_Finalize") or has_ended(r[1])
    )
    assert records[1]["phase"] != "finalizing"


@pytest.mark.parametrize("with_recorder", [False, True], ids=["stock", "recorded"])
@pytest.mark.parametrize("mpi", WITH_SESSIONS, ids=str)
def test_session_has_its_own_thread_level(mpi, with_recorder):
    records = records_in(mpi, "session", lambda _: True, with_recorder)
    assert all(record["thread_multiple"] for record in records)


@pytest.mark.parametrize(
    ("state", "is_whole"), [("waitany", True), ("waitany-idup", False), ("waitany-file", False)]
)
@pytest.mark.parametrize("mpi", OPENMPIS, ids=str)
def test_list_of_requests_is_called_whole_only_if_it_is(mpi, state, is_whole):
    record = records_in(mpi, state, lambda r: waits_for_99(r[0]), with_recorder=False)[0]
    assert ("all-requests" in record["sees"]) == is_whole
    assert "collective-messages" in record["sees"]
    assert not record.get("thread_multiple") and not record.get("unmodelled")
    (call,) = record["calls"]
    assert (call["kind"], len(call["requests"])) == ("wait-any", 1 if "file" in state else 2)


@pytest.mark.parametrize("mpi", OPENMPIS[:1], ids=str)
def test_progress_changes_while_windows_are_made_and_freed(mpi):
    seen = set()

    def has_moved_often(records):
        assert records[0]["progress"], records[0]["problem"]
        seen.add(records[0]["progress"])
        return len(seen) == 5

    records_in(mpi, "window-loop", has_moved_often, with_recorder=False)


@pytest.mark.parametrize("mpi", [mpi for mpi in MPIS if not mpi.prefix], ids=str)
def test_only_locks_that_are_held_are_shown(mpi):
    asker, holder = records_in(mpi, "locks", lambda r: is_in(r[0], "MPI_Win_lock"))

    def locks(record):
        return [window.get("lock") for window in named(record, "MPI_COMM_WORLD")["windows"]]

    assert locks(holder) == [{"mode": "exclusive", "target": 0}, None]
    assert locks(asker) == [None, None]
    assert asker["calls"][0]["root"] == 0


@pytest.mark.parametrize("mpi", MPICH, ids=str)
def test_message_that_a_probe_holds_is_received_and_a_cancelled_one_is_not(mpi):
    record = records_in(mpi, "late-mrecv", lambda r: waits_for_99(r[0]))[0]
    (peer,) = named(record, "MPI_COMM_WORLD")["traffic"]["peers"]
    assert (peer["peer"], peer["received"]) == (1, 1)


@pytest.mark.parametrize("mpi", MPICH, ids=str)
def test_call_waits_for_nothing_while_its_error_handler_runs(mpi):
    records = records_in(mpi, "slow-handler", lambda r: is_in(r[1], "MPI_Recv"))
    assert records[1]["calls"][0]["kind"] == "other"


@pytest.mark.parametrize("mpi", MPICH, ids=str)
def test_send_from_an_error_handler_is_counted(mpi):
    records = records_in(mpi, "sending-handler", lambda r: waits_for_99(r[1]))
    assert sent_by(records[1], "MPI_COMM_WORLD") == [1]
