"""The queues of real hung jobs, through `mpiq queues` and through the mqs_* functions."""

import re
import subprocess

import pytest
from busy_pairs import beyond_one_half_made, is_possible
from harness import (
    BUILD,
    MPICHES,
    OPENMPIS,
    PLUGIN,
    SAMPLE,
    SOURCE,
    Job,
    build,
    mpiq_json,
    wait_until,
)

KNOWN_QUEUES = [
    """MPI_COMM_WORLD receives: pending 1/1 tag 11 16 B
    MPI_COMM_WORLD receives: pending any/any tag 12 12 B
    MPI_COMM_WORLD receives: pending 1/1 tag 13 8 B
    MPI_COMM_WORLD receives: pending 1/1 tag 7 4 B
    MPI_COMM_WORLD unexpected: pending 1/1 tag 8 8 B
    MPI_COMM_WORLD unexpected: pending 1/1 tag 9 2097152 B
    reversed sends: pending 0/2 tag 21 4 B""",
    "MPI_COMM_WORLD sends: pending 0/0 tag 9 2097152 B",
    "reversed unexpected: pending 2/0 tag 21 4 B",
]

QUEUE_STATES = [
    """MPI_COMM_WORLD receives: matched any/any tag 1 16777216 B
    MPI_COMM_WORLD receives: complete 1/1 tag any 16 B
    MPI_COMM_WORLD receives: pending 3/3 tag 3 12 B
    half receives: pending 0/2 tag 5 4 B
    inter receives: pending 0/3 tag 4 4 B""",
    """MPI_COMM_WORLD sends: matched 0/0 tag 1 16777216 B
    MPI_COMM_WORLD sends: pending 2/2 tag 7 0 B
    MPI_COMM_WORLD sends: pending 2/2 tag 6 4 B
    MPI_COMM_WORLD sends: pending 3/3 tag 8 4 B
    inter sends: pending 0/2 tag 9 4 B""",
    """MPI_COMM_WORLD unexpected: pending 1/1 tag 7 0 B
    MPI_COMM_WORLD unexpected: pending 1/1 tag 6 4 B
    MPI_COMM_WORLD unexpected: pending 3/3 tag 11 20 B
    half receives: pending any/any tag 10 0 B
    inter unexpected: pending 1/1 tag 9 4 B""",
    """MPI_COMM_WORLD receives: pending 0/0 tag 12 4 B
    MPI_COMM_WORLD unexpected: pending 1/1 tag 8 4 B
    inter receives: pending 1/0 tag 13 0 B""",
]


def probe(*arguments):
    command = [BUILD / "tests/tools/plugin_probe", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def lines_of(text):
    return [line.strip() for line in text.splitlines()]


def as_lines(record):
    form = "{state} {peer}/{world_peer} tag {tag} {bytes} B"
    return [
        f"{comm['name']} {queue}: {form.format(**operation)}"
        for comm in record["communicators"]
        for queue in ("sends", "receives", "unexpected")
        for operation in comm[queue]
    ]


def settled_records(job, expected):
    """Waits for the last messages to arrive, then checks both interfaces."""
    expected = [lines_of(text) for text in expected]
    pids = job.wait_for().pids()
    try:
        wait_until(lambda: [lines_of(probe("queues", pid)) for pid in pids] == expected, "queues")
    finally:
        assert [lines_of(probe("queues", pid)) for pid in pids] == expected
    records = mpiq_json("queues", *job.target)["ranks"]
    assert [as_lines(record) for record in records] == expected
    return records


def named(record, name):
    return next(comm for comm in record["communicators"] if comm["name"] == name)


@pytest.mark.parametrize("mpi", [*OPENMPIS, SAMPLE], ids=str)
def test_known_queues_are_exact(mpi):
    with Job(mpi, 3, build(mpi, "known-queues.c")) as job:
        records = settled_records(job, KNOWN_QUEUES)
    first = named(records[0], "MPI_COMM_WORLD")["receives"][0]
    assert (first["count"], first["datatype"]) == (4, "MPI_INT")
    assert {named(record, "reversed")["group"] for record in records} == {"2-0"}
    assert len({named(record, "reversed")["id"] for record in records}) == 1
    assert len({named(record, "MPI_COMM_SELF")["id"] for record in records}) == 3


@pytest.mark.parametrize("mpi", OPENMPIS, ids=str)
def test_states_probes_and_intercommunicators(mpi):
    with Job(mpi, 4, build(mpi, "queue-states.c")) as job:
        records = settled_records(job, QUEUE_STATES)
    matched, complete, _ = named(records[0], "MPI_COMM_WORLD")["receives"]
    assert matched["datatype"] == "strided"
    assert matched["actual"] == {"peer": 1, "world_peer": 1, "tag": 1, "bytes": 16777216}
    assert complete["actual"] == {"peer": 1, "world_peer": 1, "tag": 2, "bytes": 8}
    assert named(records[2], "half")["receives"][0]["probe"]
    assert [comm["name"] for comm in records[0]["communicators"]][2:] == ["half", "inter"]
    assert len({named(record, "inter")["id"] for record in records}) == 1
    halves = [named(record, "half")["id"] for record in records]
    assert halves[0] == halves[2] != halves[1] == halves[3]


@pytest.mark.parametrize("mpi", OPENMPIS, ids=str)
@pytest.mark.parametrize("pool_limit", ["-1", "3030"])
def test_many_receives_keep_their_order_on_each_communicator(mpi, pool_limit):
    env = {"OMPI_MCA_pml_ob1_free_list_max": pool_limit}
    with Job(mpi, 3, build(mpi, "known-queues.c"), 3020, 7, env=env) as job:
        record = mpiq_json("queues", *job.wait_for().target, "--ranks", 0)["ranks"][0]
    duplicates = [comm for comm in record["communicators"] if not comm["name"]]
    tags = [[receive["tag"] for receive in comm["receives"]] for comm in duplicates]
    assert tags == [list(range(1000 + first, 4020, 7)) for first in range(7)]


@pytest.mark.parametrize("mpi", OPENMPIS, ids=str)
@pytest.mark.parametrize("when, words", [("before", "MPI_Init"), ("after", "MPI_Finalize")])
def test_a_process_outside_mpi_says_which_side(mpi, when, words):
    with Job(mpi, 1, build(mpi, "phases.c"), when) as job:
        (pid,) = job.wait_for().pids()
        assert re.fullmatch(rf"\? .*{words}.*\n", probe("queues", pid))
        record = mpiq_json("queues", "--pid", pid, status=4)["ranks"][0]
    assert words in record["problem"] and record["communicators"] is None


BUSY_RUNTIMES = [(mpi, False) for mpi in (*OPENMPIS, SAMPLE)] + [(mpi, True) for mpi in MPICHES]


def invented_operations(mpi, recorded, stops):
    """Stops rank 0 of busy-pairs at random; gives the impossible lines, and how many were seen."""
    env = (
        {"LD_PRELOAD": str(PLUGIN.with_name(f"libmpiq_record_{mpi.family}.so"))} if recorded else {}
    )
    with Job(mpi, 2, build(mpi, "busy-pairs.c", "-O2"), env=env, busy=True) as job:
        looks = probe("stops", job.wait_for().pids()[0], stops)
    lines = [line for line in looks.splitlines() if line.endswith(" B")]
    if recorded:  # Where the recorder cannot tell which request is which, MPICH's own is shown.
        return [line for line in lines if not is_possible(line)], len(lines)
    form = re.compile(r"\S* \w+: \w+ (?:1/1|any/any) tag (\d+) (\d+) B")
    matches = [(line, form.fullmatch(line)) for line in lines]
    return [line for line, m in matches if not m or int(m[2]) != 4 * int(m[1]) ** 3], len(lines)


@pytest.mark.parametrize("mpi, recorded", BUSY_RUNTIMES, ids=str)
def test_a_busy_job_never_shows_an_invented_operation(mpi, recorded):
    invented, seen = invented_operations(mpi, recorded, 500)
    assert (beyond_one_half_made(invented) if recorded else invented) == [] and seen > 100


def test_the_plugin_exports_only_the_interfaces_and_needs_only_libc():
    def symbols(option):
        listing = subprocess.check_output(["nm", "-D", option, PLUGIN], text=True)
        return {line.split()[-1].partition("@")[0] for line in listing.splitlines()}

    headers = "".join(path.read_text() for path in (SOURCE / "include").glob("*_interface.h"))
    functions = re.findall(r"^(?:int |void |(?:const )?char \*)(\w+)\(", headers, re.M)
    variables = re.findall(r"^extern [\w ]+ (\w+)[;\[]", headers, re.M)
    exported = {name for name in symbols("--defined-only") if not name.startswith("__")}
    assert exported == {*functions, *variables}
    assert len([name for name in exported if name.startswith("mqs_")]) == 18 + 2  # padb's two
    assert not symbols("--undefined-only") & {"malloc", "calloc", "free", "qsort", "stderr", "puts"}
    dynamic = subprocess.check_output(["readelf", "-d", PLUGIN], text=True)
    assert set(re.findall(r"NEEDED.*\[(\w+)", dynamic)) - {"libasan", "libubsan"} == {"libc"}
