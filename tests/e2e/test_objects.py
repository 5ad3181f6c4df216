"""What mpiq says of datatypes, groups, ops, infos, windows, files, sessions and messages, against
what the MPI itself told the program. A member that a capability promises must be right, and any
other must be right or null."""

import json
import os
import signal
from dataclasses import dataclass, field

import pytest
from harness import mpiq, mpiq_json
from runtimes import RUNTIMES, Runtime, plugin_without_native_readers

RANKS = 3

# For each kind, the members that each capability promises. "basic" promises all the others.
PROMISES = {
    "datatype": {"names": "name", "contents": "combiner integers addresses datatypes"},
    "group": {"members": "members"},
    "op": {"contents": "function commutes"},
    "info": {"contents": "pairs"},
    "window": {
        "names": "name",
        "members": "members",
        "contents": "flavor base bytes displacement_unit",
        "state": "epochs locks",
    },
    "file": {
        "names": "name",
        "members": "members",
        "contents": "mode",
        "state": "displacement position representation etype filetype",
    },
    "session": {},
    "message": {"contents": "communicator source world_source tag bytes"},
}
KINDS = list(PROMISES)
NULL_NAMES = {kind: f"MPI_{kind.upper()}_NULL" for kind in KINDS} | {"window": "MPI_WIN_NULL"}


@dataclass(frozen=True)
class Row:
    """What is asked of the runtimes that have some traits."""

    traits: str
    claims: dict  # by kind, the capabilities that it must have at least, besides "basic"
    unknown: tuple = ()  # members that no capability covers, and that may be null: "file.atomic"
    left_out: tuple = ()  # kinds that the program is not to make
    env: dict = field(default_factory=dict)
    records_only: bool = False  # as if the plugin could not read the MPI itself


OPENMPI = {
    "datatype": "names freed contents",
    "group": "members",
    "op": "contents",
    "info": "contents",
    "window": "names members contents",
    "file": "names members contents state",
    "session": "",
    "message": "contents",
}
ROWS = [
    Row("ob1 stock shared-memory", OPENMPI),
    # ROMIO makes infos, ops and datatypes with the same calls as a program.
    Row(
        "ob1 stock tcp without-sessions",
        OPENMPI | {"file": "names members contents"},
        unknown=("file.atomic", "info.internal", "op.internal", "datatype.internal"),
        env={"OMPI_MCA_osc": "sm,pt2pt", "OMPI_MCA_io": "romio321"},
    ),
    Row(
        "openmpi ucx stock shared-memory",
        OPENMPI | {"datatype": "names contents", "message": ""},
        unknown=("receive.datatype_description",),
    ),
]

MPICH = {
    "datatype": "names contents",
    "group": "members",
    "op": "contents",
    "info": "contents",
    "window": "names members contents",
    "session": "",
    "message": "contents",
}
# What its MPI-IO makes for an open file looks like the program's.
NOT_KEPT_BY_MPICH = ("datatype.internal", "info.internal", "window.communicator", "lock.mode")
ROWS += [
    Row("mpich stock ch4 shared-memory", MPICH, NOT_KEPT_BY_MPICH),
    Row(
        "mpich stock ucx shared-memory", MPICH, (*NOT_KEPT_BY_MPICH, "receive.datatype_description")
    ),
]

EVERYTHING = {kind: " ".join([*PROMISES[kind], "freed"]) for kind in KINDS}
ROWS += [
    Row("sample", {kind: EVERYTHING[kind] for kind in ("datatype", "group", "op")}),
    Row("ob1 recorded", EVERYTHING),
    Row("ch4 recorded", EVERYTHING, ("datatype.internal", "info.internal")),
    Row("mpich ucx recorded", EVERYTHING, ("file.fortran_handle",), records_only=True),
    Row(
        "openmpi ucx recorded",
        EVERYTHING,
        tuple(f"{kind}.fortran_handle" for kind in KINDS),
        records_only=True,
    ),
]


def cases():
    for row in ROWS:
        for runtime in RUNTIMES:
            if runtime.fits(row.traits):
                yield pytest.param((runtime, row), id=str(runtime))


@dataclass
class Hung:
    """A job of objects.c: its own answers, and mpiq's."""

    runtime: Runtime
    row: Row
    target: tuple
    answers: list  # by rank, by kind, by label
    records: list  # by rank

    @classmethod
    def read(cls, runtime, row, job):
        job.wait_for()
        answers = [{} for _ in range(RANKS)]
        target = job.target
        if row.records_only:
            target = (*target, "--plugin", plugin_without_native_readers())
        for record in mpiq_json("comms", *target)["ranks"]:
            ids = {comm["handle"]: comm["id"] for comm in record["communicators"]}
            lines = (job.directory / f"answers.{record['rank']}").read_text().splitlines()
            for answer in map(json.loads, lines):
                if "comm_handle" in answer:
                    answer["communicator"] = ids[answer.pop("comm_handle")]
                of_kind = answers[record["rank"]].setdefault(answer.pop("type"), {})
                of_kind[answer.pop("label")] = answer
        return cls(runtime, row, target, answers, mpiq_json("objects", *target)["ranks"])

    def capabilities(self, kind, rank=0):
        return set(self.records[rank]["capabilities"].get(kind) or ())

    def needs(self, kind):
        if kind not in self.answers[0]:
            pytest.skip(f"the program makes no {kind} on this runtime")
        if "basic" not in self.capabilities(kind):
            pytest.skip(f"mpiq reads no {kind} of this runtime")

    def listed(self, kind, label, rank=0):
        handle = self.answers[rank][kind][label]["handle"]
        found = [item for item in self.records[rank][kind + "s"] if item["handle"] == handle]
        assert len(found) == 1, (kind, label, rank)
        return found[0]

    def handle(self, *words, status=0):
        """The record of `mpiq handle` on rank 0."""
        return mpiq_json("handle", *words, *self.target, "--ranks", 0, status=status)["ranks"][0]

    def check(self, kind, actual, expected, rank=0):
        lacking = PROMISES[kind].keys() - self.capabilities(kind, rank)
        optional = {member for name in lacking for member in PROMISES[kind][name].split()}
        for member, wanted in expected.items():
            value = actual.get(member, "" if member == "name" else None)
            where = (rank, expected.get("handle"), member)
            if value is None:
                assert member in optional or f"{kind}.{member}" in self.row.unknown, where
            elif member in ("etype", "filetype"):
                self.check("datatype", value, wanted, rank)
            elif member == "datatypes":
                for part, wanted_part in zip(value, wanted, strict=True):
                    self.check("datatype", part, wanted_part, rank)
            elif member == "function":
                assert {key: value[key] for key in wanted} == wanted, where
            elif member == "locks":
                if "lock.mode" in self.row.unknown:
                    unknown = [lock["target"] for lock in value if lock["mode"] is None]
                    wanted = [w | {"mode": None} if w["target"] in unknown else w for w in wanted]
                assert each_lock(value) == each_lock(wanted), where
            else:
                assert value == wanted, where


def each_lock(locks):
    """A runtime may keep MPI_Win_lock_all as a lock on each rank."""
    return sorted(
        (target, lock["mode"])
        for lock in locks
        for target in (range(RANKS) if lock["target"] == "any" else [lock["target"]])
    )


@pytest.fixture(scope="module", params=list(cases()))
def hung(request):
    runtime, row = request.param
    with runtime.start(RANKS, "objects.c", *row.left_out, flags=["-w"], env=row.env) as job:
        for pid in job.wait_for().pids():  # so that they do not spin through all the tests
            os.kill(pid, signal.SIGSTOP)
        yield Hung.read(runtime, row, job)


each_kind = pytest.mark.parametrize("kind", KINDS)


def test_capabilities_are_those_of_the_runtime(hung):
    for kind in hung.answers[0].keys() & hung.row.claims.keys():
        assert hung.capabilities(kind) >= {"basic", *hung.row.claims[kind].split()}, kind
    for kind in KINDS:
        assert (hung.records[0][kind + "s"] is not None) == ("basic" in hung.capabilities(kind))


@each_kind
def test_objects_are_as_the_mpi_describes_them(hung, kind):
    hung.needs(kind)
    for rank in range(RANKS):
        for label, answer in hung.answers[rank][kind].items():
            if not answer.get("predefined"):
                actual = hung.listed(kind, label, rank)
                hung.check(kind, actual, answer, rank)
                assert not actual.get("freed"), (rank, label)


@each_kind
def test_nothing_else_is_listed(hung, kind):
    hung.needs(kind)
    if f"{kind}.internal" in hung.row.unknown:
        pytest.skip("this runtime does not tell its own objects from the program's")
    for rank in range(RANKS):
        made = {answer["handle"] for answer in hung.answers[rank][kind].values()}
        others = [item for item in hung.records[rank][kind + "s"] if item["handle"] not in made]
        assert [item for item in others if not item.get("freed")] == []


@pytest.mark.parametrize("kind", ["datatype", "group", "op"])
def test_predefined_objects_are_found_by_name(hung, kind):
    hung.needs(kind)
    for label, answer in hung.answers[0][kind].items():
        if answer.get("predefined"):
            hung.check(kind, hung.handle(kind, label)["object"], answer)


@each_kind
def test_one_object_is_found_by_variable_and_fortran_handle(hung, kind):
    hung.needs(kind)
    listed = hung.listed(kind, "some")
    ways = [[f"some_{kind}"]]
    fortran = hung.answers[0].get("fortran", {}).get(kind)
    if fortran and f"{kind}.fortran_handle" not in hung.row.unknown:
        ways.append(["--fortran", fortran["value"] & 0xFFFFFFFF])
    for words in ways:
        assert hung.handle(kind, *words)["object"] == listed | {"type": kind}, words


@each_kind
def test_null_handles_are_named(hung, kind):
    hung.needs(kind)
    found = hung.handle(kind, f"null_{kind}")["object"]
    assert (found["name"], found["null"]) == (NULL_NAMES[kind], True)


@each_kind
def test_freed_garbage_and_wrong_kind_handles_find_nothing(hung, kind):
    hung.needs(kind)
    other = "some_op" if kind == "group" else "some_group"
    for value in (f"freed_{kind}", "0xdeadbeef", other):
        record = hung.handle(kind, value, status=1)
        assert record["object"] is None, value
        assert "no " in record["not_found"], value


def test_a_freed_datatype_that_is_part_of_another_is_not_shown_as_live(hung):
    hung.needs("datatype")
    if "freed" not in hung.capabilities("datatype"):
        pytest.skip("this runtime does not tell which datatypes were freed")
    found = hung.handle("datatype", "lingering_datatype", status=None)["object"]
    assert found is None or found["freed"]


def test_a_queue_describes_an_unnamed_datatype(hung):
    hung.needs("datatype")
    if "receive.datatype_description" in hung.row.unknown:
        pytest.skip("this runtime's queues do not tell the datatype")
    assert "vector of 4 x 2 MPI_INT" in mpiq("queues", *hung.target, "--ranks", 0).stdout
