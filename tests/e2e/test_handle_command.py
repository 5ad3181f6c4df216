"""`mpiq handle` on real jobs."""

import json
import re

import pytest
from harness import (
    BUILD,
    MPICHES,
    OPENMPIS,
    SAMPLE,
    SOURCE,
    Job,
    build,
    mpiq,
    mpiq_json,
    wait_until,
)

RUNTIMES = [SAMPLE, *OPENMPIS]


@pytest.fixture(scope="module", params=RUNTIMES, ids=str)
def job(request):
    with Job(request.param, 4, build(request.param, "named-handles.c")) as running:
        running.wait_for()
        settled = "4 sends, 4 receives, 4 unexpected messages"
        wait_until(lambda: settled in mpiq("queues", *running.target).stdout, "the sends to arrive")
        running.handles = {
            name: (value, int(fortran))
            for name, value, fortran in re.findall(
                r"^(\w+) (0x\w+) (-?\d+)$", running.output(), re.M
            )
        }
        running.saved = running.directory / "saved.jsonl"
        mpiq("snapshot", *running.target, "-o", running.saved)
        yield running


def find(target, kind, *words):
    return mpiq_json("handle", kind, *words, *target, "--ranks", 0)["ranks"][0]["object"]


def test_every_way_to_name_a_communicator_finds_the_same_one(job):
    value, fortran = job.handles["ring"]
    ring = find(job.target, "comm", value)
    assert (ring["name"], ring["handle"], ring["fortran_handle"]) == ("ring", value, fortran)
    assert ring["topology"] == {"kind": "cartesian", "dims": [4], "periods": [True]}
    assert [receive["tag"] for receive in ring["receives"]] == [5]
    for words in (
        ["ring"],
        [int(value, 16)],
        ["--fortran", fortran],
        ["--fortran", "fortran_ring"],
    ):
        assert find(job.target, "comm", *words) == ring


def test_a_request_is_found_in_an_array(job):
    value, fortran = job.handles["receive"]
    receive = find(job.target, "request", "halo")
    assert (receive["handle"], receive["kind"], receive["peer"]) == (value, "receive", 3)
    assert find(job.target, "request", "--fortran", fortran) == receive
    send = find(job.target, "request", "halo[1]")
    assert (send["kind"], send["peer"], send["tag"], send["bytes"]) == ("send", 1, 6, 12)
    assert find(job.target, "request", "idle")["state"] == "inactive"


def test_a_status_is_read_from_its_variable_or_address(job):
    status = find(job.target, "status", "statuses[1]")
    assert (status["source"], status["tag"], status["bytes"]) == (3, 41, 12)
    assert find(job.target, "status", status["address"]) == status
    text = mpiq("handle", "status", "statuses", *job.target, "--ranks", 2).stdout
    assert "rank 2: source 1, tag 40, 8 B" in text


def test_callbacks_are_shown_by_name_and_line(job):
    text = mpiq("handle", "errhandler", "handler", *job.target).stdout
    assert re.search(r'ranks 0-3: .* on_error at named-handles.c:2\d\n.*\n +used by +"ring"', text)
    assert re.search(r"on_error at named-handles.c:2\d", mpiq("errhandlers", *job.target).stdout)
    assert re.search(r"query_job at named-handles.c:2\d", mpiq("requests", *job.target).stdout)


def test_null_handles_are_named(job):
    assert "ranks 0-3: MPI_COMM_NULL" in mpiq("handle", "comm", "no_comm", *job.target).stdout
    for kind in ("request", "errhandler"):
        name = f"MPI_{kind.upper()}_NULL"
        assert f"ranks 0-3: {name}" in mpiq("handle", kind, name, *job.target).stdout


def test_a_snapshot_gives_the_same_objects(job):
    saved = ("--snapshot", job.saved)
    for words in [
        ("comm", "MPI_COMM_WORLD"),
        ("comm", "MPI_COMM_NULL"),
        ("comm", "--fortran", job.handles["ring"][1]),
        ("request", job.handles["receive"][0]),
        ("request", "MPI_REQUEST_NULL"),
        ("errhandler", job.handles["handler"][0]),
        ("errhandler", "MPI_ERRORS_RETURN"),
    ]:
        assert find(saved, *words) == find(job.target, *words)
    assert "holds no variables" in mpiq("handle", "request", "halo", *saved, status=1).stderr
    assert "holds no status" in mpiq("handle", "status", "statuses", *saved, status=1).stderr


def test_what_is_no_such_object_is_refused(job):
    for kind, value, words in [
        ("comm", "0x1234", "0x1234 is no live communicator"),
        ("comm", job.handles["receive"][0], "is no live communicator"),
        ("request", "ring", "is no live request"),
        ("comm", "missing", "missing is no variable"),
        ("request", "halo[x]", "there is no variable x"),
        ("status", "0x18", "0x18 holds no status"),
    ]:
        assert words in mpiq("handle", kind, value, *job.target, "--ranks", 0, status=1).stderr
    assert "no kind of handle" in mpiq("handle", "keyval", "1", *job.target, status=2).stderr


def test_variables_are_read_without_debug_information():
    mpi = RUNTIMES[min(1, len(RUNTIMES) - 1)]
    with Job(mpi, 2, build(mpi, "named-handles.c", "-g0")) as running:
        assert find(running.wait_for().target, "request", "halo[1]")["tag"] == 6


@pytest.mark.parametrize("mpi", MPICHES[:1], ids=str)
def test_an_integer_handle_is_found_however_it_was_printed(mpi):
    recorder = {"LD_PRELOAD": str(BUILD / "lib/mpiq/libmpiq_record_mpich.so")}
    with Job(mpi, 1, build(mpi, "named-handles.c"), env=recorder) as running:
        widened, signed = re.search(r"ring (\S+) (\S+)", running.wait_for().output()).groups()
        assert int(signed) < 0
        for value in (widened, signed, hex(int(signed) % 2**32), int(signed) % 2**32):
            found = mpiq("handle", "comm", value, *running.target)
            assert 'rank 0: "ring"' in found.stdout


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, "0x1234 is no live communicator (no rank has it)\n"),
        ({"error": "no permission"}, "(no rank that could be read has it)\n"),
        ({"communicators": None, "problem": "damaged"}, "cannot tell: damaged\n"),
        ({"incomplete": ["communicators"]}, "cannot tell: the plugin does not list them all\n"),
        ({"unmodelled": True}, "calls that the recorder does not follow\n"),
        ({"changing": True}, "cannot tell: the rank was changing its records\n"),
    ],
)
def test_a_handle_is_called_absent_only_if_every_rank_can_tell(change, words):
    lines = (SOURCE / "tests/fixtures/snapshot-1-openmpi.jsonl").read_text().splitlines()
    lines[-1] = json.dumps(json.loads(lines[-1]) | change)
    arguments = ("handle", "comm", "0x1234", "--snapshot", "-")
    assert mpiq(*arguments, input="\n".join(lines) + "\n", status=1).stderr.endswith(words)
