"""Stock MPICH and MVAPICH, read with no recorder: their queues, handles, phases and progress."""

import ctypes
import json
import os
import re
import signal
import subprocess

import pytest
from harness import BUILD, MPICHES, PLUGIN, Job, build, mpiq, mpiq_json, wait_until
from test_handles import (
    RANKS,
    Hung,
    check_errhandlers,
    check_statuses,
    expand,
    like,
)
from test_openmpi_queues import KNOWN_QUEUES, as_lines, lines_of, named, probe

# These match the messages of one node in ch4's own lists. Debian's leaves even those to UCX.
WITH_OWN_LISTS = [mpi for mpi in MPICHES if mpi.version >= (4, 1)]
on_each = pytest.mark.parametrize("mpi", MPICHES, ids=str)
on_own_lists = pytest.mark.parametrize("mpi", WITH_OWN_LISTS, ids=str)


def start(mpi, ranks, *program, nodes=1, **options):
    """MPICH 4.1 cannot free a communicator over libfabric's shm, even on one node."""
    env = {"FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo", "MPIR_CVAR_NUM_CLIQUES": str(nodes)}
    return Job(mpi, ranks, *program, env=env, **options)


def in_state(mpi, mode, **options):
    return start(mpi, 2, build(mpi, "mpich-states.c"), mode, **options)


def records_of(job):
    """Everything that is known of each rank."""
    path = job.directory / "snapshot.jsonl"
    path.unlink(missing_ok=True)
    mpiq("snapshot", *job.target, "-o", path, status=None)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    return sorted((line for line in lines if "pid" in line), key=lambda record: record["rank"])


def without_sends(text):
    return [line for line in lines_of(text) if " sends: " not in line]


def wait_for_known_queues(job):
    pids = job.wait_for().pids()
    expected = [without_sends(text) for text in KNOWN_QUEUES]
    try:
        wait_until(lambda: [without_sends(probe("queues", p)) for p in pids] == expected, "queues")
    finally:
        assert [without_sends(probe("queues", pid)) for pid in pids] == expected
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    return pids


def check_known_queues(records):
    assert [without_sends("\n".join(as_lines(record))) for record in records] == [
        without_sends(text) for text in KNOWN_QUEUES
    ]
    for name, sender, receiver, peer, tag, size in [
        ("reversed", 0, 2, 0, 21, 4),
        ("MPI_COMM_WORLD", 1, 0, 0, 9, 2097152),
    ]:
        (send,) = named(records[sender], name)["sends"]
        for key, value in {"peer": peer, "world_peer": receiver, "tag": tag, "bytes": size}.items():
            assert send[key] in (value, None), (name, key)
        message = named(records[receiver], name)["unexpected"][-1]
        assert message["sender_waits"] and message["sequence"] == send["sequence"] is not None
    assert {named(record, "reversed")["group"] for record in records} == {"2-0"}
    assert len({named(record, "reversed")["id"] for record in records}) == 1


@on_each
def test_known_queues_live_and_from_cores(mpi):
    program = build(mpi, "known-queues.c")
    with start(mpi, 3, program) as job:
        pids = wait_for_known_queues(job)
        records = records_of(job)
        subprocess.run(["gcore", "-o", job.directory / "core", str(pids[0])], capture_output=True)
    check_known_queues(records)
    (from_core,) = mpiq_json("queues", "--core", job.directory / f"core.{pids[0]}")["ranks"]
    (job.directory / f"core.{pids[0]}").unlink()
    assert as_lines(from_core) == as_lines(records[0])

    barrier = named(records[2], "MPI_COMM_WORLD")["internal_operations"]["receives"]
    assert barrier and all(receive["world_peer"] in (0, 1) for receive in barrier)
    blocking = named(records[0], "MPI_COMM_WORLD")["receives"][-1]["request"]
    request = next(item for item in records[0]["requests"] if item["handle"] == blocking)
    assert int(request["address"], 16) > 0xFFFF and request["address"] != blocking


@on_own_lists
def test_own_lists_are_merged_with_those_of_the_network(mpi):
    def listed():
        """libfabric 1.18 cannot show that its unexpected messages are all, and says so."""
        lines = without_sends(probe("queues", job.pids()[0]))
        return [line for line in lines if not line.endswith("unexpected: ?")]

    with start(mpi, 3, build(mpi, "known-queues.c"), nodes=2) as job:
        job.wait_for()
        wait_until(lambda: listed() == without_sends(KNOWN_QUEUES[0]), "rank 0's queues")
        records = records_of(job)
    assert all(" over " in record["runtime"] for record in records)
    assert len([item for item in records[0]["requests"] if item.get("tag") == 12]) == 1


@on_each
def test_ten_thousand_receives_take_few_fetches(mpi):
    with start(mpi, 3, build(mpi, "known-queues.c"), 10000, 100) as job:
        pids = job.wait_for().pids()
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        command = [BUILD / "bench/count_fetches", PLUGIN, str(pids[0])]
        counts = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert probe("queues", pids[0]).count(" receives: pending ") >= 10003
    print(counts)
    assert int(re.search(r"\d+", counts)[0]) <= 3000


@on_own_lists
def test_the_library_for_the_standard_abi_is_refused_by_name(mpi):
    if not (mpi.prefix and (mpi.prefix / "lib/libmpi_abi.so").exists()):
        pytest.skip("this MPICH has no library for the standard ABI")
    with start(mpi, 3, build(mpi, "known-queues.c", "-mpi_abi")) as job:
        answer = probe("queues", job.wait_for().pids()[0])
    assert answer.startswith("? ") and "libmpi_abi" in answer


# ---- Handles, against what the MPI told the program ----


@pytest.fixture(scope="module", params=MPICHES, ids=str)
def hung(request):
    mpi = request.param
    is_mvapich = mpi.prefix and any(mpi.prefix.glob("conda-meta/mvapich-*"))
    flags = ["-w", "-DADJACENT_GRAPHS_ONLY"] if is_mvapich else ["-w"]
    with start(mpi, RANKS, build(mpi, "handles.c", *flags)) as job:
        for pid in job.wait_for().pids():
            os.kill(pid, signal.SIGSTOP)
        for answers in job.directory.glob("answers.*"):  # The program widens handles with a sign.
            answers.write_text(answers.read_text().replace("0xffffffff", "0x"))
        hung = Hung.read(mpi, job.directory, job.target)
        if mpi not in WITH_OWN_LISTS:  # There a pending receive keeps no communicator alive.
            for answers in hung.answers:
                del answers["comm"]["lingering"], answers["errhandler"]["lingering"]
                del answers["request"]["receive on a freed communicator"]["comm_handle"]
        yield hung


def test_communicators_are_as_mpich_describes_them(hung):
    holders = {}
    for rank, label, expected, comm in hung.pairs("comm"):
        actual = {key: expand(v) if key.endswith("group") else v for key, v in comm.items()}
        if label == "graph":  # MPICH 5.0.2 gives this one the group of its parent.
            expected.update(size=3, group=[0, 1, 2])
        # MPICH answers for the predefined attributes on any communicator.
        attributes = [a for a in expected.pop("attributes") if label == "world" or "name" not in a]
        asked = {attribute["keyval"] for attribute in attributes}
        shown = [a for a in actual["attributes"] if a["keyval"] in asked or "name" not in a]
        assert like(actual, expected) == expected, (rank, label)
        assert actual["topology"] == expected["topology"], (rank, label)
        assert shown == attributes, (rank, label)
        assert comm.get("freed", False) == (label == "lingering"), (rank, label)
        members = sorted(expected["group"] + expected.get("remote_group", []))
        holders.setdefault(comm["id"], ([], [(member, label) for member in members]))
        holders[comm["id"]][0].append((rank, label))
    assert all(found == members for found, members in holders.values())


def test_the_only_other_communicator_of_the_programs_is_its_files(hung):
    made = {answer["handle"] for answer in hung.answers[0]["comm"].values()}
    others = [comm for handle, comm in hung.objects[0]["comm"].items() if handle not in made]
    assert [comm["group"] for comm in others if not comm.get("internal")] == ["0-3"]


def test_requests_are_as_mpich_describes_them_or_unknown(hung):
    always = {"handle", "fortran_handle", "kind", "state", "persistent", "cancelled", "freed"}
    always |= {"status", "generalized"}
    for rank, label, expected, request in hung.pairs("request"):
        if "comm_handle" in expected:
            expected["communicator"] = hung.objects[rank]["comm"][expected.pop("comm_handle")]["id"]
        expected = dict.fromkeys(("persistent", "cancelled", "freed")) | expected
        required = set(always)
        if expected["kind"] == "receive" and expected["state"] == "pending":
            required |= {"peer", "tag", "bytes", "buffer", "communicator"}
        if expected["persistent"]:
            required |= expected.keys()
        known = {k: v for k, v in expected.items() if k in required or request.get(k) is not None}
        assert like(request, known) == known, (rank, label)
    for rank in range(RANKS):
        listed = {
            h for h, item in hung.objects[rank]["request"].items() if not item.get("internal")
        }
        assert listed == {answer["handle"] for answer in hung.answers[rank]["request"].values()}


def test_error_handlers_and_statuses_are_as_mpich_describes_them(hung):
    check_errhandlers(hung)
    check_statuses(hung)
    grid = hung.named("comm", "grid")["handle"]
    assert grid in hung.named("errhandler", "grid")["users"]
    assert hung.named("errhandler", "window")["users"] is None


def test_one_object_is_found_by_variable_or_value_and_a_freed_one_is_not(hung):
    for kind, label, variable in [
        ("comm", "grid", "grid"),
        ("request", "wildcard", "wildcard_receive"),
    ]:
        listed = hung.named(kind, label)
        widened = hex(ctypes.c_uint64(listed["fortran_handle"]).value)
        for words in ([variable], [widened], ["--fortran", listed["fortran_handle"]]):
            assert hung.handle(kind, *words)["object"]["handle"] in (listed["handle"], widened)
    for words in ("comm freed_comm", "request freed_request", "errhandler freed_handler"):
        assert hung.handle(*words.split(), status=1)["object"] is None


# ---- States of a process ----


@on_each
def test_messages_to_oneself_are_listed(mpi):
    with in_state(mpi, "self") as job:
        assert lines_of(probe("queues", job.wait_for().pids()[1])) == [
            "MPI_COMM_SELF sends: pending 0/1 tag 3 4 B",
            "MPI_COMM_SELF receives: pending 0/1 tag 4 4 B",
            "MPI_COMM_SELF unexpected: pending 0/1 tag 3 4 B",
        ]


@on_each
def test_freed_communicators_hide_no_later_one(mpi):
    """MPICH 5.0 leaves a reference in the inner communicators that it frees."""
    with in_state(mpi, "freed") as job:
        records = mpiq_json("comms", *job.wait_for().target)["ranks"]
    for record in records:
        assert not record.get("problem")
        assert [comm["name"] for comm in record["communicators"]][2:] == ["last"]


@on_each
def test_collectives_are_kept_apart_from_the_programs_messages(mpi):
    def rank_0_in_broadcast():
        record = records_of(job)[0]
        internal = named(record, "MPI_COMM_WORLD")["internal_operations"]["receives"]
        return any(receive["tag"] == 2 for receive in internal) and record

    with in_state(mpi, "collectives") as job:
        job.wait_for()
        record = wait_until(rank_0_in_broadcast, "the broadcast")
    world = named(record, "MPI_COMM_WORLD")
    assert world["receives"] == world["unexpected"] == []
    assert {receive["world_peer"] for receive in world["internal_operations"]["receives"]} == {1}
    kinds = [request["kind"] for request in record["requests"] if not request.get("internal")]
    assert kinds == ["collective"]


@on_each
@pytest.mark.parametrize(
    ("mode", "multiple"), [("self", False), ("threads", True), ("session", True)]
)
def test_thread_multiple_is_seen(mpi, mode, multiple):
    with in_state(mpi, mode) as job:
        record = records_of(job.wait_for())[0]
    assert record.get("thread_multiple", False) == multiple


@on_each
@pytest.mark.parametrize(("when", "phase"), [("before", "uninitialized"), ("after", "finalized")])
def test_phases_outside_mpi(mpi, when, phase):
    with start(mpi, 1, build(mpi, "phases.c"), when) as job:
        assert records_of(job.wait_for())[0]["phase"] == phase


@on_each
def test_finalize_counts_only_once_its_callbacks_have_run(mpi):
    with in_state(mpi, "callback") as job:
        record = records_of(job.wait_for())[0]
    assert record["phase"] == "initialized"
    assert len(named(record, "MPI_COMM_SELF")["attributes"]) == 1

    def is_past_callbacks():
        return records_of(job)[0]["phase"] in ("finalizing", "finalized")

    with in_state(mpi, "finalize") as job:
        job.wait_for()
        wait_until(is_past_callbacks, "MPI_Finalize")


@on_own_lists
def test_a_message_that_the_receiver_has_not_handled_is_noticed(mpi):
    with in_state(mpi, "unread") as job:
        before = records_of(job.wait_for(count=1))[1]
        (job.directory / "go").touch()
        after = records_of(job.wait_for())[1]
    assert (before.get("inbound"), after["inbound"]) == (None, "pending")
    assert before["progress_partial"]


@on_own_lists
@pytest.mark.parametrize("mode", ["ping-pong", "allreduce", "poll"])
def test_progress_changes_only_when_messages_move(mpi, mode):
    seen = set()

    def sample():
        seen.add(int(probe("progress", pid), 16))
        return len(seen)

    with in_state(mpi, mode, busy=True) as job:
        pid = job.wait_for().pids()[0]
        if mode == "poll":
            assert [sample() for _ in range(10)] == [1] * 10
        else:
            wait_until(lambda: sample() >= 10, "ten different values of progress")
