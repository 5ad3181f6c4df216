"""The recorder: programs behave as they do without it, and its records say what they did."""

import json
import os
import re
import subprocess
from collections import defaultdict

import pytest
from harness import BUILD, MPICHES, MPIS, PROGRAMS, SOURCE, Job, build, mpiq, wait_until

SYSTEM_MPIS = [mpi for mpi in MPIS if not mpi.prefix]
LAYERS = [pytest.param(mpi, False, id=str(mpi)) for mpi in MPIS] + [
    pytest.param(mpi, True, id=f"{mpi}-ucx")
    for mpi in MPIS
    if mpi.family == "openmpi" and mpi.version >= (5,)
]
UNSEEN_MATCHING = [layer for layer in LAYERS if layer.values[1] or layer.values[0] in MPICHES]


def recorder(family):
    return BUILD / "lib" / "mpiq" / f"libmpiq_record_{family}.so"


def recorded(mpi, ranks, *program, env=None, **options):
    """A job with a plain LD_PRELOAD in front of its launcher."""
    preload = {"LD_PRELOAD": str(recorder(mpi.family))}
    return Job(mpi, ranks, *program, env={**preload, **(env or {})}, **options)


def place_of(source, marker):
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = (i + 1 for i, line in enumerate(lines) if line.rstrip(" */").endswith(marker))
    return f"{os.path.basename(source)}:{number}"


def records_when(job, condition):
    """The ranks' records, from the first snapshot in which all of them meet the condition."""

    def look():
        assert job.process.poll() is None, job.output()
        pids = ",".join(map(str, job.pids()))
        result = mpiq("snapshot", "-o", "-", "--interval=0", "--pid", pids, status=None)
        assert result.returncode in (0, 1, 4), result  # a rank may not have loaded its MPI yet
        records = sorted(
            map(json.loads, result.stdout.splitlines()), key=lambda record: record["rank"]
        )
        return len(records) == job.size and condition(records) and records

    return wait_until(look, "the job to reach its hang", timeout=180)


def operations(record, queue):
    return [item for comm in record.get("communicators") or [] for item in comm[queue] or []]


def waits_for_99(record, queue="receives"):
    waited = {handle for call in record.get("calls") or [] for handle in call.get("requests") or []}
    return any(
        item["tag"] == 99 and item["request"] in waited for item in operations(record, queue)
    )


def all_wait_for_99(records):
    return all(map(waits_for_99, records))


def named(record, name):
    (comm,) = (comm for comm in record["communicators"] if comm["name"] == name)
    return comm


def in_use(record):
    return [c for c in record["communicators"] if not c.get("internal") and not c.get("destroyed")]


def assert_counters_balance(records):
    ends = defaultdict(lambda: {"sent": (0, 0), "received": (0, 0)})
    for record in records:
        for comm in in_use(record):
            for peer in comm["traffic"]["peers"]:
                pairs = {
                    "sent": (record["rank"], peer["world_peer"]),
                    "received": (peer["world_peer"], record["rank"]),
                }
                for way, pair in pairs.items():
                    ends[comm["id"], pair][way] = peer[way], int(peer[f"{way}_digest"], 16)
    assert ends
    assert {key: end for key, end in ends.items() if end["sent"] != end["received"]} == {}


def results(job):
    assert job.process.wait(timeout=240) == 0, job.output()
    return [(job.directory / f"result.{rank}").read_text() for rank in range(job.size)]


@pytest.mark.same_in_every_build
@pytest.mark.parametrize(("mpi", "ucx"), LAYERS)
def test_results_errors_and_handles_do_not_change(mpi, ucx):
    program = build(mpi, "recorder/tour.c", "-O2", "-w")
    with Job(mpi, 4, program, ucx=ucx) as plain:
        expected = results(plain)
    with recorded(mpi, 4, program, ucx=ucx) as job:
        assert results(job) == expected
        assert "mpiq" not in job.output()


@pytest.fixture(
    scope="module", params=[layer.values for layer in LAYERS], ids=[x.id for x in LAYERS]
)
def tour(request):
    """The records of tour.c at its hang."""
    mpi, ucx = request.param

    def hung(records):
        in_barrier = [[c["name"] for c in r.get("calls") or []] == ["MPI_Barrier"] for r in records]
        if not (waits_for_99(records[0]) and all(in_barrier[1:])):
            return False
        started = [named(r, "MPI_COMM_WORLD")["collectives"]["started"] for r in records]
        return started[1:] == [started[0] + 1] * 3

    with recorded(mpi, 4, build(mpi, "recorder/tour.c", "-O2", "-w"), "hang", ucx=ucx) as job:
        records = records_when(job, hung)
    assert ("matching" in records[0]["sees"]) == (mpi.family == "openmpi" and not ucx)
    return records


def test_call_names_its_site_and_what_it_waits_on(tour):
    (call,) = tour[0]["calls"]
    (receive,) = operations(tour[0], "receives")
    place = place_of("recorder/tour.c", "HANGS")
    assert (call["name"], call["kind"], call["location"]) == ("MPI_Recv", "wait-all", place)
    assert call["requests"] == [receive["request"]]
    assert (receive["peer"], receive["bytes"], receive["datatype"]) == (1, 8, "MPI_INT")
    (barrier,) = tour[1]["calls"]
    world = named(tour[1], "MPI_COMM_WORLD")
    assert (barrier["kind"], barrier["communicator"]) == ("collective", "0")
    assert barrier["sequence"] == world["collectives"]["started"]


def test_the_mpis_own_queues_show_what_the_recorder_cannot_see(tour):
    world = named(tour[0], "MPI_COMM_WORLD")
    assert len({"matching", "queues"} & set(tour[0]["sees"])) == 1
    assert world["unexpected"] == []
    assert world["receives"][0]["state"] == "pending"


def test_every_message_and_request_is_accounted_for(tour):
    assert not any(record.get("unmodelled") for record in tour)
    assert not any(operations(record, "sends") for record in tour)
    if "matching" not in tour[0]["sees"]:
        assert_counters_balance(tour)
        assert [item for item in tour[1]["requests"] if not item.get("internal")] == []


def test_members_agree_on_ids_that_no_other_communicator_has(tour):
    views = defaultdict(dict)
    for record in tour:
        for comm in in_use(record):
            groups = frozenset((comm["group"], comm.get("remote_group", comm["group"])))
            views[comm["id"]][record["rank"]] = comm["name"], groups
    assert all(len(set(members.values())) == 1 for members in views.values())
    found = sorted((next(iter(m.values()))[0], sorted(m)) for m in views.values())
    everyone, three, halves = [0, 1, 2, 3], [0, 1, 3], ([0, 2], [1, 3])
    shared = "MPI_COMM_WORLD", "at exit", "inter", "merged", "node", "grid", "graph", "ring"
    assert found == sorted(
        [(name, everyone) for name in shared]
        + [(name, three) for name in ("group", "group again", "created")]
        + [(name, half) for name in ("half", "idup", "column") for half in halves]
        + [("MPI_COMM_SELF", [rank]) for rank in everyone]
    )


def test_topologies_attributes_and_handlers(tour):
    record = tour[1]
    assert named(record, "grid")["topology"] == {
        "kind": "cartesian",
        "dims": [2, 2],
        "periods": [True, False],
    }
    assert named(record, "graph")["topology"]["edges"] == [1, 0, 3, 2]
    ring = named(record, "ring")["topology"]
    assert (ring["sources"], ring["destinations"], ring["source_weights"]) == ([0], [2], [5])
    half, copy = named(record, "half"), named(record, "idup")
    assert [item["value"] for item in copy["attributes"] if "name" not in item] == ["0x1234"]
    assert "MPI_TAG_UB" in {a.get("name") for a in named(record, "MPI_COMM_WORLD")["attributes"]}
    (handler,) = (item for item in record["errhandlers"] if item["handle"] == half["errhandler"])
    assert handler["callback"]["name"] == "count_error"
    assert {half["handle"], copy["handle"]} <= set(handler["users"])


def test_windows_and_files(tour):
    world = named(tour[2], "MPI_COMM_WORLD")
    (window,), (file,) = world["windows"], world["files"]
    assert (window["name"], window["collectives"]) == ("cells", 2)
    assert window["lock"] == {"mode": "shared", "target": 1}
    assert (file["name"], file["collectives"]) == ("tour.tmp", 2)
    assert window["id"] == named(tour[0], "MPI_COMM_WORLD")["windows"][0]["id"] != file["id"]


def repeats_hang(records):
    """Whether repeats.c is in the third and last of each rank's final calls."""
    if not all(record.get("communicators") for record in records):
        return False
    sender, receiver = (named(record, "MPI_COMM_WORLD") for record in records)
    tags = [[item["tag"] for item in comm.get("history") or []] for comm in (sender, receiver)]
    return tags[0].count(98) == 3 and tags[1].count(99) == 2 and waits_for_99(records[1])


@pytest.mark.parametrize(("mpi", "ucx"), UNSEEN_MATCHING)
def test_calls_that_differ_in_one_argument_are_told_apart(mpi, ucx):
    source = "recorder/repeats.c"
    with recorded(mpi, 2, build(mpi, source, "-w"), ucx=ucx) as job:
        records = records_when(job, repeats_hang)
        buffers = dict(re.findall(r"rank (\d): buffer (\w+)", job.output()))
    runs = [(1, 4), (1, 8), (1, 4), (2, 4), (3, 4), (4, 12), (4, 16)]
    messages = [(0, 4)] * 300 + [run for run in runs for _ in range(3)] + [(5, 4), (6, 4)] * 3
    endings = [(99, 4)] * 2 + [(98, 4)] * 3, [(99, 4)] * 2
    for rank, marker, queue in ((0, "SENDS", "sends"), (1, "RECEIVES", "receives")):
        world = named(records[rank], "MPI_COMM_WORLD")
        expected = list(enumerate(messages + endings[rank], 1))[-127:]
        found = [(item["sequence"], (item["tag"], item["bytes"] or 4)) for item in world["history"]]
        assert found == expected
        (call,), last = records[rank]["calls"], world[queue][-1]
        assert call["name"] == ("MPI_Ssend", "MPI_Recv")[rank]
        assert call["location"] == last["location"] == place_of(source, marker)
        assert (call["requests"], last["buffer"]) == ([last["request"]], buffers[str(rank)])
        assert len(named(records[rank], "second")["history"]) == 3
    sent, received = (named(record, "second")["traffic"]["peers"][0] for record in records)
    assert (sent["sent"], sent["sent_digest"]) == (3, received["received_digest"])
    (peer,) = named(records[0], "MPI_COMM_WORLD")["traffic"]["peers"]
    assert peer["sent"] == len(messages) + 5


@pytest.mark.parametrize("mpi", MPICHES[:1], ids=str)
def test_call_left_by_a_jump_is_taken_back_and_ends_the_proofs(mpi):
    with recorded(mpi, 2, build(mpi, "recorder/repeats.c", "-w"), "jump") as job:
        records = records_when(job, repeats_hang)
    assert [record.get("unmodelled", False) for record in records] == [False, True]
    assert [item["tag"] for item in operations(records[1], "receives")] == [98, 98, 99]


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_memory_does_not_grow_with_the_messages(mpi):
    program = build(mpi, SOURCE / "bench/pingpong.c", "-O2", "-w")
    with recorded(mpi, 2, program, "memory", 10000) as job:
        assert job.process.wait(240) == 0, job.output()
        early, late = (
            sum(map(int, re.findall(rf"{when} (\d+)", job.output()))) for when in ("early", "late")
        )
    # The MPI's own pools still grow a little. A leak would be 32 bytes or more for each message.
    assert early and late - early < 30 * 10000


@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_fortran_calls_have_their_own_sites(mpi, binding):
    source = "recorder/bindings.F90"
    with recorded(mpi, 2, build(mpi, source, f"-D{binding}", "-w")) as job:
        records = records_when(job, all_wait_for_99)
    comm = named(records[0], "copy")
    (call,) = records[0]["calls"]
    assert (call["name"], call["location"]) == ("MPI_Waitall", place_of(source, "HANGS"))
    assert comm["receives"][0]["location"] == place_of(source, "POSTS")
    assert comm["collectives"]["name"] == "MPI_Allreduce"
    assert [item["value"] for item in comm["attributes"] if "name" not in item] == ["123456789"]
    if mpi.family == "mpich":
        assert_counters_balance(records)
        sends = [item["location"] for item in comm["history"] if item["direction"] == "sent"]
        assert sends == [place_of(source, "SENDS")] * 3


@pytest.mark.parametrize("mpi", [m for m in SYSTEM_MPIS if m.family == "openmpi"], ids=str)
def test_mpi_loaded_late_by_python(mpi):
    with recorded(mpi, 2, "/usr/bin/python3", PROGRAMS / "recorder/late.py") as job:
        records = records_when(job, all_wait_for_99)
    assert [call["name"] for call in records[0]["calls"]] == ["MPI_Mprobe"]


@pytest.mark.parametrize(("mpi", "ucx"), UNSEEN_MATCHING)
def test_threads_keep_the_records_exact(mpi, ucx):
    def hung(records):
        return all_wait_for_99(records) and len(records[0]["calls"]) == 2

    with recorded(mpi, 2, build(mpi, "recorder/threads.c", "-w"), ucx=ucx) as job:
        records = records_when(job, hung)
    assert_counters_balance(records)
    assert {call["name"] for call in records[0]["calls"]} == {"MPI_Barrier", "MPI_Recv"}
    assert len({call["thread"] for call in records[0]["calls"]}) == 2
    assert all(r["thread_multiple"] and not r.get("unmodelled") for r in records)
    assert [len(operations(r, "receives") + operations(r, "sends")) for r in records] == [1, 1]


@pytest.mark.parametrize("mpi", [m for m in MPIS if m in MPICHES or m.version >= (5,)], ids=str)
def test_sessions_need_no_init(mpi):
    with recorded(mpi, 2, build(mpi, "recorder/sessions.c")) as job:
        records = records_when(job, all_wait_for_99)
    assert named(records[0], "set")["id"] == named(records[1], "set")["id"]


@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_sync_sends_expose_reliance_on_buffering(mpi):
    program = build(mpi, "recorder/buffering.c")
    with recorded(mpi, 2, program, env={"MPIQ_SYNC_SENDS": "1"}) as job:
        records = records_when(job, lambda found: all(waits_for_99(r, "sends") for r in found))
    assert all(operations(record, "sends")[0]["synchronous"] for record in records)


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_recorder_of_the_wrong_abi_says_so_and_stands_aside(mpi):
    other = {"mpich": "openmpi", "openmpi": "mpich"}[mpi.family]
    program = build(mpi, "recorder/tour.c", "-O2", "-w")
    with recorded(mpi, 4, program, env={"LD_PRELOAD": str(recorder(other))}) as job:
        assert all(results(job))
        assert job.output().count(f"try {recorder(mpi.family).name}") == 4


@pytest.mark.parametrize("mpi", SYSTEM_MPIS, ids=str)
def test_another_profiling_tool_still_gets_its_calls(mpi):
    tool = build(mpi, "recorder/tool.c", "-shared", "-fPIC")
    program = build(mpi, "recorder/threads.c", "-w")
    preload = {"LD_PRELOAD": f"{recorder(mpi.family)} {tool}"}
    with recorded(mpi, 2, program, env=preload) as job:
        records = records_when(job, lambda r: all_wait_for_99(r) and len(r[0]["calls"]) == 2)
        assert job.output().count("the tool saw a barrier") == 1
    (barrier,) = (call for call in records[0]["calls"] if call["name"] == "MPI_Barrier")
    assert barrier["sequence"] == 1
    assert barrier["location"].startswith("threads.c:")


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("family", sorted({mpi.family for mpi in SYSTEM_MPIS}))
def test_harmless_where_there_is_no_mpi(family):
    environment = {**os.environ, "LD_PRELOAD": str(recorder(family)), "LD_BIND_NOW": "1"}
    shown = subprocess.run(["cat", "/proc/self/maps"], env=environment, capture_output=True)
    assert (shown.returncode, shown.stderr) == (0, b"")
    assert set(re.findall(rb"libmpi\w*", shown.stdout)) == {f"libmpiq_record_{family}".encode()}


def preprocess(command, text):
    result = subprocess.run(
        [*command, "-E", "-P", "-xc", "-"], input=text, text=True, capture_output=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.same_in_every_build
@pytest.mark.parametrize("mpi", MPICHES, ids=str)
def test_table_agrees_with_the_prototypes(mpi, monkeypatch):
    monkeypatch.setenv("MPICH_CC", "gcc")
    header = preprocess([mpi.compiler], "#include <mpi.h>")
    prototypes = dict(re.findall(r"\bint MPI_(\w+)\s*\(([^)]*)\)", header))
    table = """
        #define ONE(...) @__VA_ARGS__
        #define TWO ONE
        #define UNWRAPPED(...)
        #define LOCAL_FAMILY(...)
        #include <mpi_functions/table.h>
    """
    rows = preprocess(["gcc", f"-I{SOURCE}"], table).split("@")[1:]
    roles = {"object": "MPI_(Comm|Win|File) ", "root": "int (root|rank)", "root_count": "count"}
    assert len(rows) > 200
    for row in rows:
        name, arity = (word.strip() for word in row.split(",")[:2])
        parameters = prototypes[name].split(",")
        assert len(parameters) - (parameters == ["void"]) == int(arity), name
        for role, position in re.findall(r"\.(object|root|count|root_count) = \(?(\d+)", row):
            pattern = roles.get(role, r"count|MPI_Comm \*")
            assert re.search(pattern, parameters[int(position) - 1]), (name, role)
